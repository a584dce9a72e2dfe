"""A four-armed bandit in oTree's fastest form: one live page, and one message and one row a trial."""

import random

from otree.api import BaseConstants, BaseGroup, BasePlayer, BaseSubsession, ExtraModel, Page, models


class C(BaseConstants):
    NAME_IN_URL = "bandit"
    PLAYERS_PER_GROUP = None
    NUM_ROUNDS = 1


class Subsession(BaseSubsession):
    pass


class Group(BaseGroup):
    pass


class Player(BasePlayer):
    done = models.IntegerField(initial=0)
    points = models.IntegerField(initial=0)


class Trial(ExtraModel):
    player = models.Link(Player)
    trial = models.IntegerField()
    arm = models.IntegerField()
    rt_ms = models.FloatField()
    reward = models.IntegerField()


def creating_session(subsession):
    # Every live message queries the sender's whole group, and by default that is everyone.
    subsession.set_group_matrix([[player] for player in subsession.get_players()])


class Task(Page):
    @staticmethod
    def live_method(player, data):
        reward = int(random.random() < 0.5)
        Trial.create(player=player, trial=player.done, arm=data["arm"], rt_ms=data["rt_ms"], reward=reward)
        player.done += 1
        player.points += reward
        return {player.id_in_group: {"done": player.done, "points": player.points, "reward": reward}}


page_sequence = [Task]

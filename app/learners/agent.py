"""A learner as a participant: it answers prompts and takes in feedback, in simulations and as a bot."""

from collections.abc import Mapping

import numpy as np
from numpy.random import Generator

from ..errors import PolyarmError
from ..tasks.record import NOTHING
from ..tasks.stepping import Feedback, Prompt, Response
from ..tasks.task import Task
from .learner import Learner
from .player import Player

Constants = Mapping[str, Mapping[str, float]]
"""A learner's constants, for each block type."""


class Agent:
    def __init__(
        self,
        task: Task,
        learner: Learner,
        values: Mapping[str, float],
        rng: Generator,
        constants: Constants = NOTHING,
    ) -> None:
        self._task, self._name, self._constants = task, learner.name, constants
        self._player = Player(learner, task.choice_rule, values, rng, task.time_limit_s)

    def respond(self, prompt: Prompt, values: Mapping[str, float] = NOTHING) -> Response:
        """Return the learner's response to a prompt, after setting any new parameter `values`.

        Only a model of response times gives a response time.
        """
        task, player = self._task, self._player
        if prompt.rating:
            return Response(
                rating=player.rate(next(rating for rating in task.ratings if rating.name == prompt.rating))
            )
        if prompt.step:
            action = player.choose_second(prompt.offer)
            return Response(action, clicks=action)
        if prompt.starts_afresh:
            player.start_block(self._constants.get(prompt.block_type, NOTHING))
        if values:
            player.take(values)
        action = player.choose(prompt.offer)
        if action == task.withheld or 0 < task.time_limit_s < (player.seconds or 0):
            return Response()
        if player.seconds == np.inf:
            raise PolyarmError(
                f"A race of {self._name} never ended; give the task a time limit, or raise urgency."
            )
        rt_ms = None if player.seconds is None else round(1000 * player.seconds, 1)
        return Response(action, rt_ms, task.fewest_clicks(prompt.offer, action))

    def take_in(self, feedback: Feedback) -> None:
        """Learn from the action as it was counted. A missed trial teaches nothing."""
        if feedback.action is not None and self._task.choices == 1:
            self._player.count_as(feedback.action)
        if feedback.action is not None and not feedback.is_pending:
            self._player.learn(feedback.reward, feedback.shown, feedback.loss or 0)

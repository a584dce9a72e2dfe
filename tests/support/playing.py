"""Taking single steps of a task, without a server."""

from polyarm.tasks import stepping
from polyarm.tasks.task import ScheduledTrial


def take(task, due, action, state=None):
    """`due` is a dealt trial, or only its draws."""
    due, state = due if isinstance(due, ScheduledTrial) else ScheduledTrial(1, 1, due), state or {}
    clicks = [] if action is None else task.fewest_clicks(task.offer(due.draws, state), action)
    return stepping.step(task, due, state, stepping.Response(action, clicks=clicks))


def play_by(task, schedule, rule):
    """Each trial's cells. `rule` gives the action from the offer and the means that hold now."""

    def respond(position, prompt, state):
        action = rule(prompt.offer, task.current(schedule[position].draws, state)["means"])
        return stepping.Response(action, clicks=action or ())

    return [step.cells for step in stepping.play(task, schedule, respond)]


def best(offer, means):
    return [offer.forced_arm or max(offer.on_offer, key=lambda arm: means[arm - 1])]


def worst(offer, means):
    return [offer.forced_arm or min(offer.on_offer, key=lambda arm: means[arm - 1])]

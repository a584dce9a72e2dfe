"""The rules behind a table of subset choices. What choosing no arm would have paid depends on them."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ...design.schema import Design
from ...tasks import task_kinds
from ...tasks.task import Draws, State, Task
from ..behaviour import arm_values, chosen_arms

CHECKED_TRIALS = 3000
UNKNOWN = "the rules that paid these trials are not known; name the study file with --study"


def find_rules(trials: pd.DataFrame, design: Design | None) -> Task | None:
    """The study's task, or else a task's defaults, but only if it pays one condition's trials as recorded."""
    if not {"chosen_1", "mean_1", "draw_1", "default_value"} <= set(trials):
        return None
    candidates = design.tasks.values() if design else [task(kind=kind) for kind, task in task_kinds().items()]
    trials = trials.head(CHECKED_TRIALS)
    return next((task for task in candidates if task.choice_rule == "subset" and _pays(task, trials)), None)


def recorded_draws(trials: pd.DataFrame) -> list[Draws]:
    """Each trial's means, and what each arm would have paid.

    Where one arm is picked, only its reward is on record, so every arm is given that trial's noise.
    """
    means = arm_values(trials, "mean")
    if "draw_1" in trials:
        rewards = arm_values(trials, "draw")
    else:
        paid = np.where(chosen_arms(trials, means.shape[1]), means, 0).sum(axis=1)
        rewards = means + (trials["reward"].to_numpy() - paid)[:, None]
    return [
        {"means": own[~np.isnan(own)].tolist(), "rewards": draws.tolist()}
        for own, draws in zip(means, rewards, strict=True)
    ]


def default_earnings(task: Task, draws: Draws, chances: Sequence[float]) -> float:
    """The exact mean a trial that the default pays to someone who takes it with these chances in turn."""
    states: dict[tuple[tuple[str, int], ...], float] = {(): 1}
    total = 0.0
    for chance in chances:
        before, states = states, {}
        for state, weight in before.items():
            taken, left = (task.pay(draws, dict(state), action) for action in ([], [1]))
            total += weight * chance * taken.expected_reward
            for outcome, share in (taken, chance), (left, 1 - chance):
                if share:
                    after = tuple(outcome.state.items())
                    states[after] = states.get(after, 0) + weight * share
    return total / len(chances)


def _pays(task: Task, trials: pd.DataFrame) -> bool:
    for _, block in trials.groupby(["participant", "block"]):
        state: State = {}
        chosen, records = chosen_arms(block, task.n_arms), block.to_dict("records")
        for draws, arms, row in zip(recorded_draws(block), chosen, records, strict=True):
            if (
                len(draws["means"]) != task.n_arms
                or task.pay(draws, state, []).reward != row["default_value"]
            ):
                return False
            if row["timed_out"]:
                state = task.time_out(draws, state).state
                continue
            reward, _, state = task.pay(draws, state, (1 + np.flatnonzero(arms)).tolist())
            if reward != row["reward"]:
                return False
    return True

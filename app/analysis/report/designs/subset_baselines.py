"""What the combinatorial task pays to strategies that take no learning."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from ....tables.facts import arm_values, chosen_arms
from ....tasks.combinatorial.rules import Combinatorial
from ....tasks.task import BlockState, Draws, Task

CHECKED_TRIALS = 3000
LONGEST_CYCLE = 10


def baselines(trials: pd.DataFrame, task: Task | None) -> Iterator[tuple[str, str, float]]:
    """Yield the name, the rule and the mean reward of each strategy that needs no learning.

    Without a study file, the preset's rules are used if they reproduce the table's default values.
    """
    if "default_value" not in trials or "chosen_1" not in trials:
        return
    means = pd.DataFrame(arm_values(trials, "mean")).dropna(axis="columns", how="all")
    task = task or Combinatorial(kind="combinatorial")
    draws = {"means": [0] * task.n_arms, "rewards": [0] * task.n_arms}
    if means.shape[1] != task.n_arms or not _gives_the_defaults(task, draws, trials.head(CHECKED_TRIALS)):
        return
    all_on = means.sum(axis=1).mean()

    def from_default(chances: list[float]) -> float:
        return _default_earnings(task, draws, np.resize(chances, trials["trial"].max()).tolist())

    yield "chance", "any subset, evenly", all_on / 2 + from_default([0.5**task.n_arms])
    if "initial_1" in trials:
        initial = pd.DataFrame(arm_values(trials, "initial"))
        from_arms, all_off = (initial * means).sum(axis=1).mean(), (initial.sum(axis=1) == 0).mean()
        yield "never clicking", "confirm the panel as it opens", from_arms + from_default([all_off])
    cycles = {rest: [1.0] + [0.0] * rest for rest in range(1, LONGEST_CYCLE)}
    pay = {rest: from_default(cycle) + all_on * rest / (rest + 1) for rest, cycle in cycles.items()}
    rest = max(pay, key=pay.__getitem__)
    yield "best fixed cycle", f"the default, then all ON {rest} times", pay[rest]


def _default_earnings(task: Task, draws: Draws, chances: Sequence[float]) -> float:
    """Return the default's exact mean pay a trial, if it is taken with these chances in turn."""
    states: dict[tuple[tuple[str, int], ...], float] = {(): 1}
    total = 0.0
    for chance in chances:
        before, states = states, {}
        for state, weight in before.items():
            taken, left = (task.pay(draws, dict(state), action) for action in ([], [1]))
            total += weight * chance * taken.expected_reward
            for paid, share in (taken, chance), (left, 1 - chance):
                if share:
                    after = tuple(paid.state.items())
                    states[after] = states.get(after, 0) + weight * share
    return total / len(chances)


def _gives_the_defaults(task: Task, draws: Draws, trials: pd.DataFrame) -> bool:
    state: BlockState = {}
    took_it = ~chosen_arms(trials, task.n_arms).any(axis=1) & (trials["timed_out"] == 0)
    begins = trials.groupby(["participant", "block"]).cumcount() == 0
    for begun, took, value in zip(begins, took_it, trials["default_value"], strict=True):
        state = {} if begun else state
        if task.pay(draws, state, []).reward != value:
            return False
        state = task.pay(draws, state, [] if took else [1]).state
    return True

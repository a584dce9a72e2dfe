"""Plausible parameters for a simulated participant."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from ..tasks.task import PRACTICE_BLOCK, Draws, Task
from .contract import Rewards
from .learner import Learner
from .responses.rating import PER_RATING

SAMPLED_TRIALS = 3000


def sd_of_means(task: Task) -> float:
    """Return the SD of the arms' means, to which plausible ranges are scaled."""
    if task.choices > 1:  # a first arm's mean is an average over the states, and hardly varies
        return float(np.std([task.pay(draws, {}, [1]).reward or 0 for draws in _sample(task)])) or 1.0
    means = ((draws if "means" in draws else task.current(draws, {}))["means"] for draws in _sample(task))
    return float(np.std([row for row in means if len(row) == task.n_arms])) or 1.0


def in_units_of(learner: Learner, task: Task) -> Learner:
    """Return the learner with its weights scaled to the task's variables and ratings."""
    names = {parameter.per for parameter in learner.declared.values()} - {""}
    offers = [task.offer(draws, {}) for draws in _sample(task)] if names else []
    values = {name: np.array([offer.variables.get(name, 0) for offer in offers], float) for name in names}
    spreads = {name: float(np.nanstd(seen)) or 1.0 for name, seen in values.items()}
    for scale in (rating for rating in task.ratings if rating.name == "rating"):
        spreads[PER_RATING] = 1 / max(abs(scale.lowest), abs(scale.highest))
    return replace(learner, spreads=spreads)


def constants_by_block_type(
    learner: Learner, task: Task, of_design: Mapping[str, float]
) -> dict[str, dict[str, float]]:
    """Return the learner's constants for each block type.

    A constant that the study does not state is derived, as in a fit, from the rewards of random choices.
    """
    rng = np.random.default_rng(0)
    paid: dict[str, list[tuple[float, int]]] = {}
    for draws in _sample(task):
        arms = np.array(task.offer(draws, {}).on_offer)
        action = rng.choice(arms, 1) if task.choice_rule == "one" else arms[rng.random(len(arms)) < 0.5]
        reward = task.pay(draws, {}, action.tolist()).reward
        paid.setdefault(task.block_type(draws), []).extend([] if reward is None else [(reward, len(action))])
    constants = {}
    for block_type, rewards in paid.items():
        start = task.starting_value(block_type)
        given = {**of_design, **({} if start is None else {"q0": start})}
        constants[block_type] = learner.constants_for(
            Rewards(*np.array(rewards, float).reshape(-1, 2).T), given
        )
    return constants


def _sample(task: Task) -> Iterator[Draws]:
    rng = np.random.default_rng(0)
    for _ in range(min(50, 1 + SAMPLED_TRIALS // task.n_trials)):
        yield from (trial.draws for trial in task.deal(rng) if trial.block != PRACTICE_BLOCK)


def draw_parameters(
    learner: Learner, sd: float, rng: Generator, given: Mapping[str, float] | None = None
) -> dict[str, float]:
    """Return each parameter's value: from `given`, or else uniform over its plausible range.

    `sd` is the SD of the rewards, to which the ranges are scaled.
    """
    drawn = {
        name: rng.uniform(*parameter.plausible_for(sd)) for name, parameter in learner.parameters.items()
    }
    return {name: float(value) for name, value in {**drawn, **(given or {})}.items()}

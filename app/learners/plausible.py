"""Plausible parameters for a simulated participant."""

from collections.abc import Mapping

import numpy as np
from numpy.random import Generator

from ..tasks.task import Task
from .learner import Learner

SAMPLED_TRIALS = 3000


def reward_scale(task: Task) -> float:
    """The SD of the arms' means: about 22 in the combinatorial preset, and 0.5 in the contextual ones."""
    rng = np.random.default_rng(0)
    blocks = [task.deal_block(rng)[: task.trials] for _ in range(min(50, 1 + SAMPLED_TRIALS // task.trials))]
    return float(np.std([draws["means"] for block in blocks for draws in block])) or 1.0


def draw_parameters(
    learner: Learner, scale: float, rng: Generator, given: Mapping[str, float] | None = None
) -> dict[str, float]:
    """A value for each parameter and constant: as `given`, else drawn evenly from its plausible range.

    `scale` is the task's `reward_scale`. Names in `given` that the learner lacks are ignored, so a
    study's constants can be passed as they are.
    """
    drawn = {name: rng.uniform(*each.plausible_for(scale)) for name, each in learner.parameters.items()}
    values = {**drawn, **learner.constants, **(given or {})}
    return {name: float(values[name]) for name in learner.declared}

"""Drawing studies from a fitted population, and judging whether each finds its answer."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy import stats

from ...learners.contract import Floats

STUDIES, REDRAWS, STUDIES_A_REDRAW = 4000, 20, 400
LEVEL = 0.05


class Question(NamedTuple):
    name: str
    succeeds: Callable[[NDArray[np.int64]], Floats]
    """From a row of people for each study, to 1 for each study that finds the answer."""
    bonus_pennies: float


def picks_truth(won: Floats, truth: int, studies: NDArray[np.int64]) -> Floats:
    counts = np.stack([own[studies].sum(axis=1) for own in won.T], axis=1)
    leaders = counts >= counts.max(axis=1, keepdims=True) - 1e-9
    shares: Floats = leaders[:, truth] / leaders.sum(axis=1)
    return shares


def differ(first: Floats, second: Floats, studies: NDArray[np.int64]) -> Floats:
    half = studies.shape[1] // 2
    test = stats.mannwhitneyu(
        first[studies[:, :half]], second[studies[:, half:]], axis=1, method="asymptotic", use_continuity=False
    )
    return np.asarray(test.pvalue < LEVEL, float)


def chance_of_success(
    question: Question, population: int, participants: int, rng: Generator
) -> tuple[float, float]:
    """With its standard error, which comes from drawing the population anew from itself."""
    redrawn = [
        question.succeeds(
            rng.choice(rng.choice(population, population), (STUDIES_A_REDRAW, participants))
        ).mean()
        for _ in range(REDRAWS)
    ]
    chance = question.succeeds(rng.integers(population, size=(STUDIES, participants))).mean()
    return float(chance), float(np.std(redrawn, ddof=1))

"""Drawing studies from a simulated population, and judging each by the report's own test."""

from collections.abc import Callable, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from ...learners.contract import Floats
from ..fitting.comparison import DECISIVE_PXP, gain_beyond_chance, select_models

STUDIES, REDRAWS, STUDIES_A_REDRAW = 2000, 20, 100
Studies = Sequence[NDArray[np.int64]]
"""For each group of a study, a row of people for each study."""


class PlannedTest(NamedTuple):
    name: str
    groups: Floats
    """A row for each group of a study, with how often each simulated person is drawn for it."""
    share: float
    """The share of the recruits that is in each group."""
    succeeds: Callable[[Studies], NDArray[np.bool_]]
    bootstrap: Floats
    """A row for each redraw, with a factor for each person: a bootstrap sample of the population."""
    bonus_pennies: float
    effect_size: float = np.nan
    redrawn: Sequence[Callable[[Studies], NDArray[np.bool_]]] = ()
    """The test in each redraw, if it has an error of its own."""


def picks_truth(
    bic: Floats, aic: Floats, nll: Floats, beats_chance: Floats, truth: int, studies: Studies
) -> NDArray[np.bool_]:
    """Return whether the true model wins each study, in every condition and level.

    The arrays are indexed by person and level, and the first three by model too.
    """
    wins = []
    for people, level in product(studies, range(bic.shape[1])):
        sums = aic[people, level].sum(axis=1), nll[people, level].sum(axis=1)
        wins += [
            select_models(-bic[people, level] / 2).protected_exceedance[:, truth] > DECISIVE_PXP,
            sums[0].argmin(axis=1) == truth,
            ~gain_beyond_chance(sums[0][:, [truth]], sums[1][:, [truth]], *sums).any(axis=1),
            beats_chance[people, level].mean(axis=1) > 0.5,
        ]
    return np.all(wins, axis=0)


def chance_of_success(question: PlannedTest, recruits: int, rng: Generator) -> tuple[float, float]:
    """Return the power of a study of this size, and its standard error.

    The error includes the power's SD over the plausible populations.
    """
    size = max(int(recruits * question.share), 1)

    def draw(weights: Floats, count: int) -> Studies:
        return [rng.choice(len(shares), (count, size), p=shares / shares.sum()) for shares in weights]

    chance = float(question.succeeds(draw(question.groups, STUDIES)).mean())
    tests = question.redrawn or [question.succeeds] * REDRAWS
    redrawn = [
        succeeds(draw(question.groups * weights, STUDIES_A_REDRAW)).mean()
        for succeeds, weights in zip(tests, question.bootstrap, strict=True)
    ]
    monte_carlo_variance = np.mean([share * (1 - share) for share in redrawn]) / (STUDIES_A_REDRAW - 1)
    return chance, float(
        np.sqrt(max(np.var(redrawn, ddof=1) - monte_carlo_variance, 0) + chance * (1 - chance) / STUDIES)
    )

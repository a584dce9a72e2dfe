"""Choosing the best picture against avoiding the worst, in new pairs (Frank et al., 2004)."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ....tables import facts
from ...behaviour import chose_best, offered_means
from ...presentation.parts import Part
from ..results import Results
from .contrasts import Contrast, cell_means, draw_cells, tested, trials_of

CHOOSE, AVOID = "choose A", "avoid B"
BIAS = Contrast(
    "choose A − avoid B",
    {CHOOSE: 1, AVOID: -1},
    "In new pairs, accuracy at choosing the best picture was {} than at avoiding the worst",
    is_main=True,
    caveat="A plain delta rule favours A too, so only a difference between groups speaks of two rates.",
)


def choose_and_avoid(results: Results) -> Iterator[Part]:
    """Yield a test and a figure of choosing the best picture against avoiding the worst."""
    trials = trials_of(results)
    means, offered = pd.DataFrame(facts.arm_values(trials, "mean")), offered_means(trials)
    has_a, has_b = (
        (offered == ends.to_numpy()[:, None]).any(axis=1) for ends in (means.max(axis=1), means.min(axis=1))
    )
    # A and B are one pair of the training, which is not so where some pairs win and others lose.
    if not (has_a & has_b & ~facts.is_test(trials)).any():
        return
    is_new = facts.is_test(trials) & (has_a != has_b) & ((~np.isnan(offered)).sum(axis=1) == 2)
    cells = pd.Series(np.where(has_a, CHOOSE, AVOID), trials.index).where(is_new)
    if (people := cell_means(trials, chose_best(trials), cells))["cell"].nunique() < 2:
        return
    yield from tested("choose-avoid", people, [BIAS])
    yield draw_cells(
        "choose-avoid",
        people,
        [CHOOSE, AVOID],
        "Share of better choices",
        "Transfer trials that pair the best picture, A, or the worst, B, with any of the others. Frank et "
        "al. (2004) read these as learning from wins and from losses. Any learner knows the worse "
        "pictures less well, as it seldom tries them.",
    )

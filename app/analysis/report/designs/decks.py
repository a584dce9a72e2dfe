"""Four decks, good or bad in the long run, with frequent or rare losses (Bechara et al., 1994)."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ....tables import facts
from ...presentation.parts import Part
from ..results import Results
from .contrasts import Contrast, cell_means, draw_cells, tested, trials_of

DECKS, RARE = 4, 0.25
"""A deck's losses are rare if they come with less than that share of its cards."""
EARLY, LATE = "first half", "second half"
LEARNING = Contrast(
    "good decks, second half − first",
    {LATE: 1, EARLY: -1},
    "The share of choices from the two good decks was {} in the second half of a block than in the first",
    is_main=True,
    caveat="A plain delta rule comes to prefer the good decks too.",
)
FREQUENCY = Contrast(
    "rare losses − frequent",
    {"rare": 1, "frequent": -1},
    "The share of choices was {} for the decks that seldom lose than for those that often do",
    caveat="A plain delta rule tells such decks apart too, as one large loss can drive it away.",
)


def by_deck(results: Results) -> Iterator[Part]:
    """Yield tests and a figure of choices from the good decks, and from decks with rare losses."""
    trials = trials_of(results)
    trials = trials[facts.is_free(trials)]
    means = facts.arm_values(trials, "mean")
    is_good = means > np.median(means, axis=1, keepdims=True)
    blocks = pd.Series(facts.played_blocks(trials), trials.index)
    if results.arms != DECKS or (is_good.sum(axis=1) != 2).any() or not _is_steady(means, blocks):
        return
    chosen = facts.chosen_arms(trials, DECKS)
    is_late = trials["trial"] > trials["trial"].groupby(blocks).transform("max") / 2
    took_good = pd.Series((is_good & chosen).any(axis=1), trials.index, float)
    halves = cell_means(trials, took_good, is_late.map({False: EARLY, True: LATE}))
    yield from tested("decks", halves, [LEARNING])
    caption = "Healthy people come to prefer the decks that gain in the long run (Bechara et al., 1994)."
    yield draw_cells("decks", halves, [EARLY, LATE], "Share of choices from good decks", caption)

    # Count only drawn cards, since an undrawn card stays on top and would count again and again.
    has_loss = np.where(chosen, facts.arm_values(trials, "loss", DECKS) > 0, np.nan)
    is_rare = (pd.DataFrame(has_loss).mean() < RARE).to_numpy()
    if is_rare.sum() == 2:
        took_rare = pd.Series(chosen[:, is_rare].any(axis=1), trials.index, float)
        shares = {"rare": took_rare, "frequent": 1 - took_rare}
        people = [cell_means(trials, took, pd.Series(name, trials.index)) for name, took in shares.items()]
        yield from tested("loss-frequency", pd.concat(people), [FREQUENCY])


def _is_steady(means: np.ndarray, blocks: pd.Series) -> bool:
    return bool((pd.DataFrame(means, blocks.index).groupby(blocks).nunique() == 1).all(axis=None))

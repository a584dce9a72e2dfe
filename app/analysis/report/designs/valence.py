"""Gains and losses by partial and full feedback, and their transfer (Palminteri et al., 2015)."""

from collections.abc import Iterator
from itertools import product

import numpy as np
import pandas as pd

from ....tables import facts
from ...behaviour import chose_best, offered_means
from ...presentation.parts import Part
from ..results import Results
from .contrasts import Contrast, cell_means, draw_cells, tested, trials_of

CELLS = [f"{valence} {shown}" for shown, valence in product(("partial", "full"), ("gain", "loss"))]
RANKS = ("better", "worse")
PICTURES = [f"{rank} {cell}" for cell in CELLS for rank in RANKS]


def _over_cells(*weights: float) -> dict[str, float]:
    return dict(zip(CELLS, weights, strict=True))


def _inversion(shown: str) -> dict[str, float]:
    return {f"better loss {shown}": 1, f"worse gain {shown}": -1}


LEARNING = [
    Contrast(
        "gain − loss",
        _over_cells(0.5, -0.5, 0.5, -0.5),
        "Accuracy was {} with gains than with losses",
        caveat="A plain delta rule that expects the same of every new picture gives such a difference too.",
    ),
    Contrast(
        "full − partial",
        _over_cells(-0.5, -0.5, 0.5, 0.5),
        "Accuracy was {} with full feedback than with partial",
        is_main=True,
    ),
    Contrast(
        "interaction",
        _over_cells(-1, 1, 1, -1),
        "The benefit of full feedback was {} with gains than with losses",
    ),
]
TRANSFER = [
    Contrast(
        f"better loss − worse gain, {shown}",
        _inversion(shown),
        f"After {shown} feedback, the transfer test's choice rate was {{}} for the better picture of a "
        "losing pair than for the worse of a winning pair",
        is_main=shown == "full",
    )
    for shown in ("partial", "full")
]


def by_valence_and_feedback(results: Results) -> Iterator[Part]:
    """Yield tests and figures of accuracy by valence and feedback, and of the transfer test."""
    trials = trials_of(results)
    means = pd.DataFrame(offered_means(trials), trials.index)
    valence = pd.Series("gain", trials.index).where(means.min(axis=1) >= 0, "loss")
    is_full = (~np.isnan(facts.arm_values(trials, "shown"))).sum(axis=1) > 1
    is_pure = (means.min(axis=1) >= 0) | (means.max(axis=1) <= 0)
    cells = (valence + np.where(is_full, " full", " partial")).where(is_pure & facts.gives_feedback(trials))
    if set(cells.dropna()) != set(CELLS):
        return
    people = cell_means(trials, chose_best(trials), cells)
    yield from tested("valence", people, LEARNING)
    caption = "Learning in pairs that win or lose, with the chosen outcome shown (partial) or both (full)."
    yield draw_cells("valence", people, CELLS, "Share of better choices", caption)
    if len(rates := _choice_rates(trials, means, cells)):
        yield from tested("valence-transfer", rates, TRANSFER)
        yield draw_cells(
            "valence-transfer",
            rates,
            PICTURES,
            "Choice rate",
            "Each picture in the transfer test. By absolute value, any gain beats any loss. By value "
            "relative to its pair, the better loss can beat the worse gain (Palminteri et al., 2015).",
        )


def _choice_rates(trials: pd.DataFrame, means: pd.DataFrame, cells: pd.Series) -> pd.DataFrame:
    """Return each participant's choice rate for each kind of picture in the transfer test.

    A picture's kind comes from the last training trial that offered it.
    """
    blocks, is_test = facts.learning_blocks(trials), facts.is_test(trials) & facts.is_free(trials)
    offers = []
    for arm, (_, of_arm) in enumerate(means.items(), 1):
        rank = pd.Series(np.where(of_arm == means.max(axis=1), *RANKS), trials.index)
        kind = (rank + " " + cells).where(of_arm.notna()).groupby(blocks).ffill()
        rows = trials[["condition", "participant"]].assign(kind=kind, chosen=trials["choice"] == arm)
        offers.append(rows[is_test & of_arm.notna()])
    table = pd.concat(offers, ignore_index=True)
    return cell_means(table, table["chosen"].astype(float), table["kind"])

"""Whether a parameter ranks people alike in two halves of their trials, and on two occasions."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations, product
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ..learners.contract import Floats
from ..progress import Progress, equal_stages, no_progress
from ..tables.facts import Flags
from .fitting import Selection, fit
from .fitting.histories import History
from .parallel import ALL_CORES, Workers
from .statistics import correlation, correlation_interval

if TYPE_CHECKING:
    from .pooling.hierarchy import Hierarchy

COLUMNS = ["model", "parameter", "kind", "of", "n_participants", "reliability", "low", "high"]


def reliability(
    selection: Selection, fits: pd.DataFrame, workers: Workers = ALL_CORES, progress: Progress = no_progress
) -> pd.DataFrame:
    """Return each parameter's split-half and test–retest reliability, as rank correlations.

    Separate fits are used, since hierarchical estimates borrow from each other and would inflate it.
    """
    first, second = (
        fit(replace(selection, histories=_halves(selection, half)), workers=workers, progress=its_progress)
        for half, its_progress in enumerate(equal_stages(progress, 2))
    )
    rows = []
    for model in selection.models:
        pairs = list(
            _pairs(selection, *(table[table["model"] == model.name] for table in (fits, first, second)))
        )
        for name, (kind, label, one, other) in product(model.columns, pairs):
            both = pd.concat(
                [table.set_index("participant")[name] for table in (one, other)], axis=1
            ).dropna()
            rho = correlation(both.iloc[:, 0], both.iloc[:, 1], ranks=True)[0]
            measures = np.array([rho, *correlation_interval(rho, len(both))])
            if kind == "split-half":  # Spearman–Brown, from half the trials to all
                measures = np.where(measures > 0, 2 * measures / (1 + np.abs(measures)), measures)
            rows.append([model.name, name, kind, label, len(both), *measures])
    return pd.DataFrame(rows, columns=COLUMNS)


def _halves(selection: Selection, half: int) -> list[History]:
    factors = [predictor.name for predictor in selection.within if predictor.levels]
    halves = (
        history.scoring(_is_in_second_half(history, factors) == half) for history in selection.histories
    )
    return [history for history in halves if history.n_trials]


def _is_in_second_half(history: History, factors: list[str]) -> Flags:
    """Return whether each trial belongs to the second half of a split-half analysis.

    That half is every other block of each kind, or the later trials of a block that is the only one of its
    kind. Odd and even trials would not do. They share one run of luck, and so agree even among identical
    people.
    """
    is_second = np.zeros(len(history.trials), bool)
    kinds: dict[frozenset[int], list[Flags]] = {}
    levels = np.zeros(history.n_cells, int)
    for name in factors:
        levels = levels * history.n_cells + np.unique(history.cells[name], return_inverse=True)[1]
    levels = levels[history.cell_of_trial]
    for block in np.unique(history.blocks[history.is_fitted]):
        in_block = history.is_fitted & (history.blocks == block)
        kinds.setdefault(frozenset(levels[in_block]), []).append(in_block)
    for kind, blocks in kinds.items():
        for in_block in blocks[1::2]:
            is_second |= in_block
        for level in kind if len(blocks) == 1 else ():
            places = np.flatnonzero(blocks[0] & (levels == level))
            is_second[places[len(places) // 2 :]] = True
    return is_second


def _pairs(
    selection: Selection, fits: pd.DataFrame, first_half: pd.DataFrame, second_half: pd.DataFrame
) -> Iterator[tuple[str, str, pd.DataFrame, pd.DataFrame]]:
    seconds = dict(list(second_half.groupby(selection.groups)))
    for key, first_fits in first_half.groupby(selection.groups):
        if key in seconds:
            yield "split-half", " / ".join(filter(None, key)), first_fits, seconds[key]
    if selection.by:
        between = fits["condition"] if selection.by != "condition" else [""] * len(fits)
        for condition, first_fits in fits.groupby(np.array(between)):
            for (one, first), (other, second) in combinations(first_fits.groupby(selection.by), 2):
                yield (
                    "test–retest",
                    " / ".join(filter(None, [condition, f"{one} and {other}"])),
                    first,
                    second,
                )


def hierarchical_retest(hierarchy: "Hierarchy", population: Floats) -> pd.DataFrame:
    """Return the population correlation of people's true values between each two factor levels.

    The noise of the estimates does not lower it. The model assumes the same variance at either level.
    """
    model, rows = hierarchy.model, []
    variances = hierarchy.split(population.reshape(-1, *population.shape[2:]))[1] ** 2
    for name in model.free:
        if not ((factor := model.factor_of(name)) and factor.levels):
            continue
        for (place, condition), levels in product(
            enumerate(hierarchy.conditions), combinations(factor.levels, 2)
        ):
            one, other = (hierarchy.weights_at(name, {factor.name: level}) for level in levels)
            shared, first, second = (
                variances[..., place] @ (a * b) for a, b in ((one, other), (one, one), (other, other))
            )
            label = " / ".join(filter(None, [condition, " and ".join(levels)]))
            count = int((hierarchy.people["condition"] == condition).sum())
            measures = np.quantile(shared / np.sqrt(first * second), [0.5, 0.025, 0.975])
            rows.append([model.name, name, "test–retest, hierarchical", label, count, *measures])
    return pd.DataFrame(rows, columns=COLUMNS)

"""Each finding beside its value with other participants, and with each rival explanation."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ...errors import PolyarmError
from ...learners.contract import Floats
from ..fitting import Selection, select
from .effects import INTERVAL
from .hierarchy import Hierarchy
from .members import hierarchy_of
from .reweighting import Measure, most_influential
from .rivals import Rivals, starting_points
from .sampling import Posterior
from .summaries import flat
from .variational import QuickFit, quick_fit

COLUMNS = ["finding", "analysis", "n_participants", "mean", "low", "high", "holds"]
AS_REPORTED = "as reported"


class Claim(NamedTuple):
    """An effect or a contrast that stands out."""

    name: str
    parameters: list[str]
    measure: Measure
    is_positive: bool


def robustness(
    selection: Selection, hierarchy: Hierarchy, posterior: Posterior, rivals: Rivals, claims: list[Claim]
) -> pd.DataFrame:
    """Return a row for each claim and analysis, with NaN where the analysis could not be fitted."""
    start = starting_points(hierarchy, posterior.people.mean(axis=(0, 1)))
    without = cache(partial(_refit, selection, hierarchy, start))
    others: dict[str, QuickFit | None] = {}
    if len(selection.kept) < len(selection.trials):
        others["with those who were excluded"] = _with_everyone(selection, hierarchy)
    if rivals.guessers:
        others["without those who do not beat chance"] = without(rivals.guessers)
    rows = []
    for claim in claims:
        fits = dict(others)
        if whole := without(()):
            person = most_influential(whole, claim.measure)
            fits[f"without {person}, who weighs most"] = without((person,))
        fits["every parameter may differ"] = rivals.adding(()).fit
        added = [*((name,) for name in rivals.against(claim.parameters)), *rivals.fitted]
        usable = set(rivals.against(claim.parameters))
        for parts in (extra for extra in added if extra and usable.issuperset(extra)):
            fits[f"and with +{'+'.join(parts)}"] = rivals.adding(parts).fit
        rows.append([claim.name, AS_REPORTED, *_measured(claim, hierarchy, flat(posterior.population))])
        rows += [[claim.name, name, *_of_fit(claim, fit)] for name, fit in fits.items()]
    return pd.DataFrame(rows, columns=COLUMNS)


def _refit(
    selection: Selection, hierarchy: Hierarchy, start: Mapping[Any, pd.Series], without: tuple[str, ...]
) -> QuickFit | None:
    histories = [history for history in selection.histories if history.participant not in without]
    try:
        fewer = hierarchy_of(replace(selection, histories=histories), hierarchy.model)
    except PolyarmError:  # too few are left
        return None
    fit = quick_fit(
        fewer, {coordinate: values[fewer.people.index].to_numpy() for coordinate, values in start.items()}
    )
    return fit if fit.has_converged else None


def _with_everyone(selection: Selection, hierarchy: Hierarchy) -> QuickFit | None:
    trials, settings = selection.trials.assign(excluded="", overruled=1), selection.settings
    try:
        everyone = select(trials, settings.asking(by=selection.by), selection.covariates)
        model = replace(hierarchy.model, within={predictor.name: predictor for predictor in everyone.within})
        fit = quick_fit(hierarchy_of(everyone.serving(model.learner), model), {})
    except PolyarmError:  # as when the excluded people lack a column that the formula needs
        return None
    return fit if fit.has_converged else None


def _of_fit(claim: Claim, fit: QuickFit | None) -> Iterator[float]:
    try:
        yield from _measured(claim, fit.hierarchy, fit.population_draws()) if fit else [np.nan] * 5
    except ValueError:  # a whole group was left out
        yield from [np.nan] * 5


def _measured(claim: Claim, hierarchy: Hierarchy, population: Floats) -> list[float]:
    draws = claim.measure(hierarchy, population)
    low, high = np.quantile(draws, INTERVAL)
    return [
        len(hierarchy.histories),
        draws.mean(),
        low,
        high,
        int(low > 0 if claim.is_positive else high < 0),
    ]

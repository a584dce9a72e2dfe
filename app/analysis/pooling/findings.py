"""Which effects a report may state. An interval that leaves out 0 is not enough.

An effect must be the best-supported model's, and stand out among all that model's effects. It must then hold
under each of the `rivals`, because a parameter bends to make up for any mechanism that the model lacks.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from ...learners.contract import Floats
from ...learners.learner import family_of
from ..fitting import Selection
from ..parallel import Progress, Workers
from ..statistics import LEVEL
from .effects import Effect, effect_draws, effects_of
from .hierarchy import Hierarchy
from .rivals import Rival, Rivals, fit_rivals
from .sampling import Posterior
from .summaries import typical_draws

OTHER_PARAMETERS = "other parameters"
"""In `explained_by`, for the rival that adds no part."""
Measure = Callable[[Hierarchy, Floats], Floats]
"""Gives a finding's size in each draw of a hierarchy's population."""


class Judged(NamedTuple):
    effects: pd.DataFrame
    contrasts: pd.DataFrame
    """Both with the columns `stands_out`, `stated`, `explained_by` and `not_checked`."""
    rivals: Rivals


def judge(
    selection: Selection,
    best: tuple[Hierarchy, Posterior] | None,
    effects: pd.DataFrame,
    contrasts: pd.DataFrame,
    workers: Workers,
    progress: Progress,
) -> Judged:
    """Decide which of the best-supported model's effects and contrasts are stated."""
    name = best[0].model.name if best else ""
    own = effects[effects["model"] == name].dropna(subset="mean")
    p = pd.Series(2 * stats.norm.sf((own["mean"] / own["sd"]).abs().to_numpy(float)), own.index)
    p = p.where((own["low"] > 0) | (own["high"] < 0), 1)  # a skewed posterior is no normal one
    tails = 2 * np.minimum(contrasts["p_positive"], 1 - contrasts["p_positive"])[contrasts["model"] == name]
    effects, contrasts = (
        table.assign(
            stands_out=_holm(each).reindex(table.index, fill_value=False).astype(int),
            stated=0,
            explained_by="",
            not_checked="",
        )
        for table, each in ((effects, p), (contrasts, tails))
    )
    if not (best and (effects["stands_out"].any() or contrasts["stands_out"].any())):
        return Judged(effects, contrasts, Rivals())

    hierarchy, posterior = best
    rivals = fit_rivals(selection, hierarchy, posterior, workers, progress)
    by_name = {(each.coordinate.parameter, each.name): each for each in effects_of(hierarchy)}
    for table in effects, contrasts:
        for row in table[table["stands_out"] == 1].itertuples():
            if table is effects:
                parameters, measure = [row.parameter], partial(_effect, by_name[row.parameter, row.effect])
            else:
                parameters, measure = [row.first, row.second], partial(_contrast, row)
            verdict = _verdict(measure, row.p_positive > 0.5, _rivals_of(parameters, hierarchy, rivals))
            table.loc[row.Index, ["stated", "explained_by", "not_checked"]] = verdict
    return Judged(effects, contrasts, rivals)


def _holm(p: pd.Series) -> pd.Series:
    """Holm's (1979) step-down test, which errs on any of them no more often than one test would."""
    ordered = p.sort_values()
    return (ordered * np.arange(len(ordered), 0, -1) < LEVEL).cummin().astype(bool)


def _rivals_of(parameters: list[str], hierarchy: Hierarchy, rivals: Rivals) -> list[Rival]:
    """Leave out other forms of the finding's own mechanism: a choice kernel is no rival of staying."""
    parts = hierarchy.model.learner.parts
    own = {
        family_of(name)
        for name, part in parts.items()
        if set(parameters) & set(getattr(part, "PARAMETERS", ()))
    }
    return [each for each in rivals.fitted if own.isdisjoint(map(family_of, each.parts))]


def _verdict(measure: Measure, is_positive: bool, rivals: list[Rival]) -> tuple[int, str, str]:
    """Return whether the finding is stated, the rivals that explain it, and those that gave no answer.

    Those that explain it come in the order of how little they leave of it.
    """
    support, unchecked = {}, []
    for parts, fit in rivals:
        name = "".join(f"+{part}" for part in parts) or OTHER_PARAMETERS
        try:
            draws = measure(fit.hierarchy, fit.population_draws()) if fit and fit.has_converged else None
        except ValueError:  # a whole group was left out as guessers
            draws = None
        if draws is None:
            unchecked.append(name)
        else:
            support[name] = ((draws > 0) == is_positive).mean()
    explaining = sorted((name for name in support if support[name] <= 1 - LEVEL / 2), key=support.__getitem__)
    explaining = [OTHER_PARAMETERS] if OTHER_PARAMETERS in explaining else explaining
    return int(not (explaining or unchecked)), ", ".join(explaining), ", ".join(unchecked)


def _effect(effect: Effect, hierarchy: Hierarchy, population: Floats) -> Floats:
    """Average over the parameters that stand for the effect's own, as two rates do for one."""
    names = hierarchy.model.learner.standing_for(effect.coordinate.parameter)
    heirs = (effect._replace(coordinate=effect.coordinate._replace(parameter=name)) for name in names)
    return np.mean([effect_draws(hierarchy, each, population) for each in heirs], axis=0)


def _contrast(row: Any, hierarchy: Hierarchy, population: Floats) -> Floats:
    first, second = (
        np.mean([typical_draws(hierarchy, population, row.condition, name) for name in names], axis=0)
        for names in map(hierarchy.model.learner.standing_for, (row.first, row.second))
    )
    return first - second

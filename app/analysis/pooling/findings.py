"""Which effects a report may state. An interval that leaves out 0 is not enough.

An effect must be the best-supported model's, and stand out among all that model's effects. It must then hold
under each of the `rivals`, because a parameter bends to make up for any mechanism that the model lacks.
"""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from ...learners.contract import Floats
from ...progress import Progress
from ..fitting import Selection
from ..parallel import Workers
from ..presentation.parts import in_condition
from ..statistics import SIGNIFICANCE
from .effects import Effect, effect_draws, effects_of
from .hierarchy import Hierarchy
from .reweighting import Measure
from .rivals import Parts, Rivals
from .robustness import Claim, robustness
from .sampling import Posterior
from .summaries import typical_draws

OTHER_PARAMETERS = "other parameters"
"""The entry of `explained_by` for the rival that adds no part, but lets every parameter differ."""
DECISIVE = 10
"""A rival whose log evidence is this far below the best rival's cannot explain the data alone."""


class Judged(NamedTuple):
    effects: pd.DataFrame
    contrasts: pd.DataFrame
    """Both tables have the columns `stands_out`, `stated`, `explained_by` and `not_checked`."""
    rivals: Rivals | None
    robustness: pd.DataFrame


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
            stands_out=_holm(p_values).reindex(table.index, fill_value=False).astype(int),
            stated=0,
            explained_by="",
            not_checked="",
        )
        for table, p_values in ((effects, p), (contrasts, tails))
    )
    if not (best and (effects["stands_out"].any() or contrasts["stands_out"].any())):
        return Judged(effects, contrasts, None, pd.DataFrame())

    hierarchy, posterior = best
    rivals = Rivals(selection, hierarchy, posterior.people.mean(axis=(0, 1)), workers, progress)
    by_name, claims = (
        {(effect.coordinate.parameter, effect.name): effect for effect in effects_of(hierarchy)},
        [],
    )
    for table in effects, contrasts:
        for row in table[table["stands_out"] == 1].itertuples():
            if table is effects:
                name, parameters = f"{row.parameter}: {row.effect}", [row.parameter]
                measure = measure_of(by_name[row.parameter, row.effect])
            else:
                name = f"{row.first} − {row.second}{in_condition(row.condition)}"
                parameters, measure = [row.first, row.second], partial(_contrast, row)
            claims.append(Claim(name, parameters, measure, row.p_positive > 0.5))
            verdict = _verdict(measure, row.p_positive > 0.5, rivals, rivals.against(parameters))
            table.loc[row.Index, ["stated", "explained_by", "not_checked"]] = verdict
    return Judged(effects, contrasts, rivals, robustness(selection, hierarchy, posterior, rivals, claims))


def measure_of(effect: Effect) -> Measure:
    """Return a function that gives the effect's size in each draw of a population."""
    return partial(_effect, effect)


def _holm(p: pd.Series) -> pd.Series:
    """Return which p values are significant after Holm's (1979) correction for multiple tests."""
    ordered = p.sort_values()
    return (ordered * np.arange(len(ordered), 0, -1) < SIGNIFICANCE).cummin().astype(bool)


def _verdict(measure: Measure, is_positive: bool, rivals: Rivals, names: list[str]) -> tuple[int, str, str]:
    """Return whether the finding is stated, the rivals that explain it, and the rivals that failed."""

    def holds(parts: Parts) -> bool | None:
        fit = rivals.adding(parts).fit
        try:
            return fit and bool(
                ((measure(fit.hierarchy, fit.population_draws()) > 0) == is_positive).mean()
                > 1 - SIGNIFICANCE / 2
            )
        except ValueError:  # a whole group was left out as guessers
            return None

    if not (alone := holds(())):
        return (0, "", OTHER_PARAMETERS) if alone is None else (0, OTHER_PARAMETERS, "")
    best = rivals.best_of(names)
    answers = {best: holds(best)}
    for name in names:
        answer, is_far_behind = (
            holds((name,)),
            rivals.adding([name]).log_evidence < rivals.adding(best).log_evidence - DECISIVE,
        )
        if answer or not (best and is_far_behind):
            answers[(name,)] = answer
        elif answers[best]:
            # Alone, the part may only mimic the true mechanism, so try it together with the best parts.
            answers[(name,)] = answer if (together := holds((*best, name))) is None else together
    explaining, unchecked = (
        ", ".join("+".join(parts) for parts in answers if answers[parts] is wanted)
        for wanted in (False, None)
    )
    return int(all(answers.values())), explaining, unchecked


def _effect(effect: Effect, hierarchy: Hierarchy, population: Floats) -> Floats:
    """Return the effect's draws, averaged over any parameters that replace its own (two rates)."""
    names = hierarchy.model.learner.standing_for(effect.coordinate.parameter)
    heirs = (effect._replace(coordinate=effect.coordinate._replace(parameter=name)) for name in names)
    return np.mean([effect_draws(hierarchy, heir, population) for heir in heirs], axis=0)


def _contrast(row: Any, hierarchy: Hierarchy, population: Floats) -> Floats:
    first, second = (
        np.mean([typical_draws(hierarchy, population, row.condition, name) for name in names], axis=0)
        for names in map(hierarchy.model.learner.standing_for, (row.first, row.second))
    )
    return first - second

"""Which effects a report may state. An interval that leaves out 0 is not enough.

An effect must be the best-supported model's, and stand out among all that model's effects. It must also hold
when the usual causes of false effects are taken away: people who guess, habits that the model lacks, and
starting values that were guessed to differ.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from ...errors import PolyarmError
from ..fitting import Model, Selection, fit
from ..fitting.habits import missed_habits, with_habits
from ..parallel import Workers
from ..statistics import LEVEL

Repool = Callable[[Selection, Model], tuple[pd.DataFrame, pd.DataFrame]]
"""Gives the effects and the contrasts of one model."""


class Recheck(NamedTuple):
    """The second pooled fit, in which a finding must hold."""

    guessers: tuple[str, ...] = ()
    """It leaves out these participants, for whom the model does not beat chance."""
    habits: tuple[str, ...] = ()
    """It has these add-ons, which fit better than the model without them."""
    frees_start: bool = False
    """It fits `q0`, since the rewards gave the groups or the blocks different ones, which may be wrong."""


def judge(
    selection: Selection,
    model: Model,
    effects: pd.DataFrame,
    contrasts: pd.DataFrame,
    repool: Repool,
    workers: Workers,
) -> tuple[pd.DataFrame, pd.DataFrame, Recheck]:
    """Adds `stands_out` and `stated` to the effects and to the contrasts. `model` is the best supported."""
    of_model = effects[effects["model"] == model.name].dropna(subset="mean")
    p = pd.Series(
        2 * stats.norm.sf((of_model["mean"] / of_model["sd"]).abs().to_numpy(float)), of_model.index
    )
    p = p.where((of_model["low"] > 0) | (of_model["high"] < 0), 1)  # a skewed posterior is no normal one
    effects = effects.assign(stands_out=_holm(p).reindex(effects.index, fill_value=False))
    tails = (
        2 * np.minimum(contrasts["p_positive"], 1 - contrasts["p_positive"])[contrasts["model"] == model.name]
    )
    contrasts = contrasts.assign(stands_out=_holm(tails).reindex(contrasts.index, fill_value=False))
    recheck, again = Recheck(), (effects, contrasts)
    if effects["stands_out"].any() or contrasts["stands_out"].any():
        recheck, again = _recheck(replace(selection, models=[model]), repool, workers) or (Recheck(), again)
    holds = (
        _holds(effects, again[0], ["parameter", "effect"]),
        _holds(contrasts, again[1], ["condition"]),
    )
    effects, contrasts = (
        table.assign(stated=table["stands_out"] & it_holds).astype({"stands_out": int, "stated": int})
        for table, it_holds in zip((effects, contrasts), holds, strict=True)
    )
    return effects, contrasts, recheck


def _holm(p: pd.Series) -> pd.Series:
    """Holm's (1979) step-down test, which errs on any of them no more often than one test would."""
    ordered = p.sort_values()
    return (ordered * np.arange(len(ordered), 0, -1) < LEVEL).cummin().astype(bool)


def _recheck(
    selection: Selection, repool: Repool, workers: Workers
) -> tuple[Recheck, tuple[pd.DataFrame, pd.DataFrame]] | None:
    (model,), fits = selection.models, fit(selection, workers=workers)
    gains = (fits["pseudo_r2"] * fits["chance_nll"] - fits["n_params"]).groupby(fits["participant"]).sum()
    guessers, habits = tuple(gains.index[~(gains > 0)]), missed_habits(selection, fits, workers)
    recheck = Recheck(guessers, habits, _has_guessed_starts_that_differ(selection, model))
    if not any(recheck):
        return None
    selection = with_habits(selection, model, recheck.habits)
    if recheck.frees_start:
        selection = replace(selection, models=[_with_free_start(selection.models[0])])
    learners = [history for history in selection.histories if history.participant not in recheck.guessers]
    try:
        return recheck, repool(replace(selection, histories=learners), selection.models[0])
    except PolyarmError:  # too few are left
        return recheck, (pd.DataFrame(), pd.DataFrame())


def _has_guessed_starts_that_differ(selection: Selection, model: Model) -> bool:
    if "q0" not in model.learner.constants or "q0" in {*model.fixed, *model.freed}:
        return False
    guessed = [each.trials["q0"] for each in selection.histories if "q0" not in each.units.stated]
    return bool(guessed and np.ptp(np.concatenate(guessed)))


def _with_free_start(model: Model) -> Model:
    """It may differ by whatever any parameter does."""
    terms = tuple(dict.fromkeys(term for formula in model.formulas.values() for term in formula))
    return replace(model, freed=model.freed | {"q0"}, formulas={**model.formulas, "q0": terms})


def _holds(first: pd.DataFrame, again: pd.DataFrame, keys: list[str]) -> pd.Series:
    """Whether the second fit's interval leaves out 0 too, on the same side."""
    if first is again or first.empty:
        return pd.Series(True, first.index)
    if again.empty:
        return pd.Series(False, first.index)
    second = first[keys].merge(again, how="left", on=keys)["p_positive"].to_numpy(float)
    return pd.Series(np.where(first["p_positive"] > 0.5, second, 1 - second) > 1 - LEVEL / 2, first.index)

"""Habits that people often have and a learner may lack. Its parameters then bend to make up for them."""

from collections.abc import Sequence

import pandas as pd

from ...learners import Learner
from ...learners.finding import with_add_ons
from ..parallel import Workers
from .fits import fit
from .model import Model
from .selection import Selection


def lacking(selection: Selection, learner: Learner) -> list[str]:
    """Of staying with an arm, and of preferring a side or the squares as they opened."""
    habits = [] if "kernel" in learner.add_ons else ["repeat"]
    if selection.choice_rule == "one":
        habits.append("side")
    elif "initial" in selection.provides:
        habits.append("panel")
    taken = {"stay": "repeat", "side": "side", "pull": "panel"}
    has = {taken[name] for name in learner.declared if name in taken} | set(
        getattr(learner.equations, "HABITS", ())
    )
    return [name for name in habits if name not in has]


def with_habits(selection: Selection, model: Model, habits: Sequence[str]) -> Selection:
    return selection.with_learners([with_add_ons(model.learner, [*model.learner.add_ons, *habits])])


def missed_habits(selection: Selection, fits: pd.DataFrame, workers: Workers) -> tuple[str, ...]:
    """Those that lower the summed AIC of the selection's one model, in any condition."""
    (model,), missed = selection.models, []
    for habit in lacking(selection, model.learner):
        richer = fit(with_habits(selection, model, [habit]), workers=workers, known=(selection, fits))
        with_it, without = (each.groupby("condition")["aic"].sum() for each in (richer, fits))
        if (with_it < without).any():
            missed.append(habit)
    return tuple(missed)

"""The table of fits: a row for each participant and model."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ...errors import PolyarmError
from ...learners.choice import count_actions
from ..parallel import ALL_CORES, Progress, Workers, no_progress
from .landscape import Landscape
from .model import Model
from .prediction import replay
from .runs import Run
from .search import Estimate, Search
from .selection import Selection

COLUMNS = [
    "participant",
    "condition",
    "model",
    "n_trials",
    "n_params",
    "nll",
    "aic",
    "bic",
    "chance_nll",
    "pseudo_r2",
]
FLAGS = ["at_bound", "which_at_bound", "not_pinned_down"]
INDISTINGUISHABLE = 1.92
"""The rise in NLL that bounds a 95% profile-likelihood interval."""


def fit(
    selection: Selection,
    *,
    cross_validate: bool = False,
    workers: Workers = ALL_CORES,
    progress: Progress = no_progress,
) -> pd.DataFrame:
    """Fit each model to each participant by maximum likelihood. With nobody to fit, there are no rows.

    Beside COLUMNS, there is one for each parameter and constant; `at_bound` (0 or 1); the names, between
    spaces, in `which_at_bound` and `not_pinned_down`; `test_nll` where there is a test phase; and, if asked
    for, `cv_nll`: the summed NLL of each block under the fit to the others.
    """
    runs = selection.runs
    if cross_validate and not any(len(np.unique(run.blocks)) > 1 for run in runs):
        raise PolyarmError(
            "Cross-validation scores each block from the others, so it needs two blocks or more."
        )
    rows = workers.map(partial(_fit_run, selection.models, cross_validate), runs, progress)
    parameters = dict.fromkeys(name for model in selection.models for name in model.learner.declared)
    held_out = {"test_nll": any(run.test_arms.any() for run in runs), "cv_nll": cross_validate}
    columns = [*COLUMNS, *(name for name, wanted in held_out.items() if wanted), *FLAGS, *parameters]
    return pd.DataFrame([row for own in rows for row in own], columns=columns)


def _fit_run(models: list[Model], cross_validate: bool, run: Run) -> list[dict[str, Any]]:
    models = [model for model in models if model.learner.needs <= run.shown]
    search = Search(run)
    rows = [_describe(model, run, search.best(model)) for model in models]
    if cross_validate:
        rows = [row | {"cv_nll": nll} for row, nll in zip(rows, _cross_validate(models, run), strict=True)]
    return rows


def _describe(model: Model, run: Run, estimate: Estimate) -> dict[str, Any]:
    nll, values = estimate
    n_params, declared = len(model.free), model.learner.declared
    chance_nll = run.n_trials * np.log(count_actions(run.rule, run.arms))
    at_bound = [name for name in model.free if values[name] in (declared[name].low, declared[name].high)]
    tested = run.test_arms > 0
    return {
        "participant": run.participant,
        "condition": run.condition,
        "model": model.name,
        "n_trials": run.n_trials,
        "n_params": n_params,
        "nll": nll,
        "aic": 2 * nll + 2 * n_params,
        "bic": 2 * nll + n_params * np.log(run.n_trials),
        "chance_nll": chance_nll,
        "pseudo_r2": 1 - nll / chance_nll,
        "test_nll": replay(run, model.learner, values)[1][tested].sum() if tested.any() else np.nan,
        "at_bound": int(bool(at_bound)),
        "which_at_bound": " ".join(at_bound),
        "not_pinned_down": " ".join(
            name for name in model.free if not _is_pinned_down(name, model, run, estimate)
        ),
        **{name: float(value) for name, value in values.items()},
    }


def _is_pinned_down(name: str, model: Model, run: Run, estimate: Estimate) -> bool:
    """Whether the data rule out values a whole plausible range away, the others being refitted."""
    parameter = model.learner.declared[name]
    low, high = parameter.plausible_for(run.reward_scale)
    reach = min(high - low, (parameter.high - parameter.low) / 2)
    for value in estimate.values[name] - reach, estimate.values[name] + reach:
        if parameter.low <= value <= parameter.high:
            profile = Landscape(model.fixing({name: value}), run)
            nll, _ = profile.descend(profile.point_of(estimate.values), step=0.05, tolerance=0.02)
            if not nll[0] > estimate.nll + INDISTINGUISHABLE:
                return False
    return True


def _cross_validate(models: list[Model], run: Run) -> list[float]:
    blocks = np.unique(run.blocks[run.test_arms == 0])
    if len(blocks) < 2:
        return [np.nan] * len(models)
    totals = [0.0] * len(models)
    for block in blocks:
        search, held_out = Search(run.keeping(run.blocks != block)), run.keeping(run.blocks == block)
        for index, model in enumerate(models):
            totals[index] += Landscape(model, held_out).nll(search.best(model).values)
    return totals

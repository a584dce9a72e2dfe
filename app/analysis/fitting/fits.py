"""The table of fits: a row for each participant and model, and for each level if parameters differ by one."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ...errors import PolyarmError
from ...learners.contract import Floats
from ...progress import Progress, no_progress
from ...tables.facts import Flags
from ..parallel import ALL_CORES, Workers
from .comparison import ALSO_EXPLAINS
from .histories import History
from .latents import estimates_in, trace
from .maximising import Estimate, Fitter
from .model import Model, parameter_of
from .objective import Objective
from .selection import Selection

MEASURES = ["model", "n_trials", "n_params", "nll", "aic", "bic", "chance_nll", "pseudo_r2"]
HELD_OUT = ["test_nll", "cv_nll"]
FLAGS = ["at_bound", "which_at_bound", "not_pinned_down"]
INDISTINGUISHABLE = 1.92
"""The rise in NLL that bounds a 95% profile-likelihood interval."""
Known = list[tuple[Model, dict[str, float]]]


def fit(
    selection: Selection,
    *,
    cross_validate: bool = False,
    workers: Workers = ALL_CORES,
    progress: Progress = no_progress,
    known: tuple[Selection, pd.DataFrame] | None = None,
) -> pd.DataFrame:
    """Fit each model to each participant by maximum likelihood. With nobody to fit, there are no rows.

    The manual lists the columns. `known` are earlier fits of the same trials: a model that is simpler
    than one of these is then not fitted again.
    """
    histories = selection.histories
    if cross_validate and not any(len(set(run.blocks[run.is_fitted])) > 1 for run in histories):
        raise PolyarmError(
            "Cross-validation scores each block from the others, so it needs two blocks or more."
        )
    earlier: dict[str, Known] = {history.participant: [] for history in histories}
    for history, model, values in estimates_in(*known) if known else ():
        earlier[history.participant].append((model, values))
    work = [(history, earlier[history.participant]) for history in histories]
    found = workers.map(partial(_fit_history, selection.models, cross_validate), work, progress)
    rows = [
        selection.identity(history, level) | row
        for history, its_fits in zip(histories, found, strict=True)
        for level, row in sorted(its_fits, key=lambda level_and_row: selection.levels.index(level_and_row[0]))
    ]
    parameters = dict.fromkeys(
        column
        for model in selection.models
        for name in model.learner.declared
        for column in (model.coefficients_of(name) if name in model.estimated and not model.by else [name])
    )
    is_wanted = {
        "test_nll": any(history.is_held_out.any() for history in histories),
        "cv_nll": cross_validate,
    }
    wanted = [name for name in HELD_OUT if is_wanted[name]]
    wanted += [ALSO_EXPLAINS] * any(model.learner.also_explains for model in selection.models)
    columns = ["participant", *selection.groups, *MEASURES, *wanted, *FLAGS, *parameters, "reward_sd"]
    return pd.DataFrame(rows, columns=columns)


def as_flagged(name: str) -> str:
    """Return a name as the columns of FLAGS write it: with underscores, as spaces separate names."""
    return name.replace(" ", "_")


def _fit_history(
    models: Sequence[Model], cross_validate: bool, work: tuple[History, Known]
) -> list[tuple[str, dict[str, Any]]]:
    history, known = work
    models = [model for model in models if model.learner.needs <= history.provides]
    fitter = Fitter(history, models)
    for model, values in known:
        fitter.remember(model, values)
    held_out = _cross_validate(models, history) if cross_validate else [None] * len(models)
    return [
        row
        for model, cv_nll in zip(models, held_out, strict=True)
        for row in _rows(model, fitter.objective(model), history, fitter.best(model), cv_nll)
    ]


def _rows(
    model: Model, objective: Objective, history: History, estimate: Estimate, cv_nll: Floats | None
) -> Iterator[tuple[str, dict[str, Any]]]:
    values = estimate.values
    is_traced = model.by or model.learner.also_explains or history.is_held_out.any()
    traced = trace(history, model, values) if is_traced else None
    for level, in_level in history.by_level(model.by).items():
        names = {name: name for name in values}
        if model.by:
            names = {name: parameter_of(name) for name in values if name.endswith(f"[{level}]")}
            names = {name: bare for name, bare in names.items() if name == f"{bare}[{level}]"}
        free, scored = [name for name in names if name in objective.free], in_level & history.is_fitted
        nll = choice_nll = estimate.nll
        tested, test_nll = in_level & history.is_held_out, np.nan
        if traced is not None:
            nll, choice_nll = traced["nll"][scored].sum(), traced["choice_nll"][scored].sum()
            test_nll = traced["choice_nll"][tested].sum() if tested.any() else np.nan
        chance_nll = float(np.log(history.trials["actions"][scored]).sum())
        chance_nll += np.log(history.variables["second_arms"][scored]).sum() if model.learner.has_steps else 0
        at_bound = [names[name] for name in free if values[name] in objective.bounds[name]]
        left_open = [names[name] for name in free if not _is_pinned_down(name, objective, estimate)]
        row = {
            "model": model.name,
            "n_trials": int(scored.sum()),
            "n_params": len(free),
            "nll": nll,
            "aic": 2 * nll + 2 * len(free),
            "bic": 2 * nll + len(free) * np.log(scored.sum()),
            "chance_nll": chance_nll,
            "pseudo_r2": 1 - choice_nll / chance_nll if chance_nll else np.nan,
            "test_nll": test_nll,
            "cv_nll": np.nan if cv_nll is None else cv_nll[scored].sum(),
            ALSO_EXPLAINS: model.learner.also_explains,
            "at_bound": int(bool(at_bound)),
            "which_at_bound": " ".join(map(as_flagged, at_bound)),
            "not_pinned_down": " ".join(map(as_flagged, left_open)),
            "reward_sd": history.units.reward_sd,
        }
        yield level, row | _held(objective, history, in_level) | {names[name]: values[name] for name in names}


def _held(objective: Objective, history: History, trials: Flags) -> dict[str, float]:
    """Return the values that were not fitted. `q0` is NaN only if it differs between the trials."""
    held, starts = objective.coding.held, history.trials["q0"][trials]
    return held | {"q0": starts[0]} if np.isnan(held.get("q0", 0)) and not np.ptp(starts) else held


def _is_pinned_down(name: str, objective: Objective, estimate: Estimate) -> bool:
    """Return whether the profile likelihood rules out values a whole plausible range away."""
    (least, most), (low, high) = objective.bounds[name], objective.plausible[name]
    distance, level = min(high - low, (most - least) / 2), name.partition("[")[2]
    # Other levels' values hardly make up for this one, and refitting them all would be slow.
    others = {
        other: value for other, value in estimate.values.items() if other.partition("[")[2] not in ("", level)
    }
    for value in estimate.values[name] - distance, estimate.values[name] + distance:
        if least <= value <= most:
            profile = objective.pinning({name: value} | (others if level else {}))
            nll, _ = profile.descend(profile.point_of(estimate.values), step=0.05, tolerance=0.02)
            if not nll[0] > estimate.nll + INDISTINGUISHABLE:
                return False
    return True


def _cross_validate(models: Sequence[Model], history: History) -> list[Floats]:
    """Return, for each model, each trial's NLL under the fit to the other blocks.

    A block's trials are NaN if it has a level that no other block has.
    """
    scores = [np.full(len(history.trials), np.nan) for _ in models]
    blocks = np.unique(history.blocks[history.is_fitted])
    for block in blocks if len(blocks) > 1 else ():
        fitter, held_out = Fitter(history.keeping(history.blocks != block)), history.blocks == block
        for model, model_scores in zip(models, scores, strict=True):
            values, unseen = fitter.best(model).values, history.keeping(held_out)
            if set(Objective(model, unseen).coding.names) <= values.keys():
                model_scores[held_out] = trace(unseen, model, values)["nll"]
    return scores

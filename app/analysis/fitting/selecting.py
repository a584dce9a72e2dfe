"""Making a Selection from a table and the settings, and refusing settings that cannot apply to it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from ...design.analysis import QualityMeasures, block_ranges
from ...design.formulas import Term
from ...errors import Option, PolyarmError
from ...importing.cells import some
from ...importing.reading import understood
from ...learners import Learner, find_learner
from ...learners.contract import MAX_CONTEXTS
from ...tables import facts
from ...tasks import all_inputs
from ...tasks.record import needs_variable
from ..presentation.parts import counted
from .formulas import (
    check_order_of_events,
    check_size,
    find_columns,
    terms_by_parameter,
    with_derived_columns,
)
from .histories import History, try_out
from .model import Model, make_models
from .selection import Selection, are_in_blocks, find_spreads
from .settings import FitSettings


def select(trials: pd.DataFrame, settings: FitSettings, covariates: pd.DataFrame | None = None) -> Selection:
    """Apply the settings to a trial table. Raise an error if a model cannot be fitted to it."""
    read, asked = understood(trials), settings.asked
    trials = trials.reset_index(drop=True)
    trials.attrs = {}
    trials["excluded"] = _exclusions(trials, settings)
    _check_blocks(trials, asked.blocks)
    by = read.by or (asked.by if asked.by in trials else "")
    selection = _with_columns(
        Selection(settings, with_derived_columns(trials, settings), by, read.notes, read.first_trials),
        covariates,
    )
    if asked.reference:
        _check_references(selection)
    selection = selection.with_histories(settings.learners)
    provided = selection.provides
    learners = settings.learners or [find_learner(name) for name in _usual_models(trials, provided)]
    selection = selection.with_histories(learners)
    for learner in learners if selection.histories else []:
        learner.require(provided, "this table")
        _check_contexts(learner, selection.histories)
        if learner.path:
            try_out(learner, trials, selection.histories)
    if any(learner.is_timed for learner in learners) and selection.histories:
        check_time_limit(selection.fitted, settings)
    learners = [replace(learner, spreads=find_spreads(learner, selection.histories)) for learner in learners]
    formulas = terms_by_parameter(settings, selection.columns, learners)
    models = [
        selection.completed(_following(model, formulas[model.learner]))
        for model in make_models(learners, settings)
    ]
    choices = [history.n_trials for history in selection.histories]
    for model in models if selection.histories else []:
        check_order_of_events(model, selection.columns)
        check_size(
            model, selection.columns, max(choices), len(choices), selection.kept["condition"].nunique()
        )
        _check_coefficients(model)
    return replace(selection, models=models)


def _with_columns(selection: Selection, covariates: pd.DataFrame | None) -> Selection:
    is_telling = facts.is_answered(selection.fitted)
    if selection.settings.asked.score and selection.is_scored.any():
        # An episode without a scored choice does not count when the predictors' levels are found.
        episodes = facts.episodes(selection.fitted)
        is_telling = is_telling & np.isin(episodes, episodes[selection.is_scored])
    rows = selection.fitted[is_telling]
    columns, notes = find_columns(selection.kept, rows, selection.by, selection.settings, covariates)
    return replace(selection, columns=columns, notes=[*selection.notes, *notes], covariates=covariates)


def _following(model: Model, formulas: Mapping[str, list[Term]]) -> Model:
    """Return the model with these formulas. A constant that follows a formula is freed."""
    freed = model.freed | (formulas.keys() & model.learner.constants.keys()) - model.fixed.keys()
    return replace(model, freed=freed, formulas={name: tuple(terms) for name, terms in formulas.items()})


def _check_references(selection: Selection) -> None:
    assert selection.people is not None
    levels = [
        *selection.kept["condition"].unique(),
        *(name for predictor in selection.within for name in predictor.levels),
    ]
    levels += list(pd.unique(selection.people.select_dtypes(exclude="number").stack().dropna()))
    for level in selection.settings.asked.reference:
        if level not in levels:
            known = some(filter(None, levels))
            raise PolyarmError(
                Option("reference", value=level), f": no group or level is called that. There are {known}."
            )


def _check_coefficients(model: Model) -> None:
    known = [
        *model.learner.declared,
        *(coefficient for name in model.estimated for coefficient in model.coefficients_of(name)),
    ]
    for name in sorted(model.fixed.keys() - set(known)):
        raise PolyarmError(
            Option("fix", name, f"{model.fixed[name]:g}"),
            f": {model.name} has no {name}; it has {', '.join(dict.fromkeys(known))}.",
        )


def _check_contexts(learner: Learner, histories: Sequence[History]) -> None:
    if learner.sees_contexts and any(
        history.trials["context"].max() >= MAX_CONTEXTS for history in histories
    ):
        raise PolyarmError(f"{learner.name} takes at most {MAX_CONTEXTS} contexts in a block.")


def _usual_models(trials: pd.DataFrame, provided: set[str]) -> Sequence[str]:
    if facts.choice_rule(trials) == "subset":
        return ["pg", "rw"]
    if "steps" in provided:
        return ["two-step+repeat", "model-free+repeat", "model-based+repeat"]
    if "grid" in provided:
        return ["gp-ucb", "gp-ucb+near", "rw+near"]
    by_input = (arm_input.usual_learners for name, arm_input in all_inputs().items() if name in provided)
    usual = next(filter(None, by_input), ["rw", "rw+repeat", "decay", "pg"])
    if needs_variable("amount", True) in provided:
        weighing = ["rw+amount", "rw+product", "rw-amounts"]
        return [*usual, *(name for name in weighing if find_learner(name).needs <= provided)]
    return usual


def _check_blocks(trials: pd.DataFrame, blocks: str) -> None:
    if block_ranges(blocks) and not pd.api.types.is_numeric_dtype(trials["block"]):
        raise PolyarmError(
            "The table's blocks have names and no numbers; pick them with ",
            Option("keep", "block", "NAME"),
            ".",
        )
    if (trials["excluded"] == "").any() and not are_in_blocks(trials, blocks).any():
        first, last = trials["block"].min(), trials["block"].max()
        raise PolyarmError(
            f"Blocks {blocks} are to be fitted, but the table has "
            f"{f'only block {first}' if first == last else f'blocks {first} to {last}'}; name other blocks, "
            "or all."
        )


def _exclusions(trials: pd.DataFrame, settings: FitSettings) -> pd.Series:
    measures = trials.reindex(columns=["clicks", "timed_out"])
    measures["is_fast"] = pd.to_numeric(trials.get("rt_ms", np.nan), errors="coerce") < settings.rules.fast_ms
    people = measures.groupby(trials["participant"]).mean()
    reasons = {
        participant: settings.rules.exclusion(QualityMeasures(clicks, timeouts, fast_share=fast))
        for participant, clicks, timeouts, fast in people.itertuples()
    }
    is_open = (trials["excluded"] == "") & (trials["overruled"] != 1 if "overruled" in trials else True)
    return trials["excluded"].mask(is_open, trials["participant"].map(reasons))


LATE, MOST_LATE = 1.2, 0.05
"""A time limit is wrong if over MOST_LATE of the responses took over LATE times as long."""
FAR_SOONER = 5
"""If people missed a time limit, it cannot be over this many times their slowest response."""


def check_time_limit(trials: pd.DataFrame, settings: FitSettings) -> None:
    """Raise an error if the time limit is needed but unknown, or if the responses contradict it."""
    for condition, rows in trials.groupby("condition"):
        limit, times = settings.time_limit_of(str(condition)), facts.response_times(rows).dropna()
        unanswered = (~facts.is_answered(rows) | facts.is_no_go(rows)).sum()
        if limit is None and unanswered:
            raise PolyarmError(
                f"The table has {counted(int(unanswered), 'trial')} without a response. A model of response "
                "times needs to know how long people had, or it takes slow people for hasty ones. Give that "
                "with ",
                Option("time_limit_ms", value="N"),
                f"; the slowest response took {times.max():,.0f} ms. If there was no limit, give 0.",
            )
        if limit and (late := (times > 1000 * LATE * limit).mean()) > MOST_LATE:
            raise PolyarmError(
                f"The time limit is {1000 * limit:,g} ms, but {late:.0%} of the responses took much longer. "
                "Give the right one, in milliseconds, with ",
                Option("time_limit_ms", value="N"),
                ".",
            )
        if (given := settings.asked.time_limit_ms) and unanswered and given > FAR_SOONER * times.max():
            raise PolyarmError(
                Option("time_limit_ms", value=f"{given:g}"),
                f": no response took over {times.max():,.0f} ms, so slowness cannot explain the trials "
                "without one. Correct the limit or, if people only looked away on those, give 0 to skip "
                "them.",
            )

"""Which participants, trials and models an analysis takes."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from ...design.analysis import QualityMeasures, block_ranges
from ...design.formulas import Term
from ...errors import Option, PolyarmError
from ...importing.cells import is_among
from ...importing.reading import understood
from ...importing.rows import some
from ...learners import Learner, find_learner
from ...learners.contract import MAX_CONTEXTS
from ...tables import facts
from ...tasks import all_inputs
from ...tasks.record import TRAINING, needs_variable
from ...tasks.task import ChoiceRule
from .formulas import (
    Columns,
    check_order_of_events,
    check_size,
    column_of,
    find_columns,
    terms_by_parameter,
    with_derived_columns,
)
from .histories import History
from .model import Model, make_models, owners
from .offers import try_out
from .packing import pack_histories
from .settings import FitSettings
from .starts import starting_values
from .terms import Predictor
from .time_limits import check_time_limit
from .units import find_units


@dataclass(frozen=True)
class Selection:
    settings: FitSettings
    trials: pd.DataFrame
    """Every row of the table, with the study's exclusion rules applied to `excluded`."""
    by: str = ""
    """The column for each of whose values a participant has parameters of their own, if any."""
    notes: Sequence[str] = ()
    """The reader's."""
    columns: Columns = field(default_factory=Columns)
    histories: Sequence[History] = ()
    """What is fitted. There may be none."""
    models: Sequence[Model] = ()

    @property
    def within(self) -> Sequence[Predictor]:
        return self.columns.within

    @property
    def people(self) -> pd.DataFrame | None:
        return self.columns.people

    @property
    def choice_rule(self) -> ChoiceRule:
        return facts.choice_rule(self.trials)

    @property
    def groups(self) -> list[str]:
        """The columns within whose values learners are compared."""
        return list(dict.fromkeys(["condition", *filter(None, [self.by])]))

    @cached_property
    def levels(self) -> Sequence[str]:
        return next((each.levels for each in self.within if each.name == self.by), [""])

    @cached_property
    def kept(self) -> pd.DataFrame:
        """The rows that are not excluded, of every block."""
        return self.trials[self.trials["excluded"] == ""]

    @cached_property
    def fitted(self) -> pd.DataFrame:
        """The rows of `kept` in the fitted blocks, and in earlier ones from which learning carried on."""
        kept = self.kept
        is_asked = pd.Series(_is_in_blocks(kept, self.settings.asked.blocks), kept.index)
        if is_asked.all():
            return kept
        return kept[is_asked[::-1].groupby(facts.learning_blocks(kept)[::-1]).cummax()[::-1]]

    @cached_property
    def is_in_blocks(self) -> facts.Flags:
        """For each row of `fitted`, whether its block was asked for."""
        return _is_in_blocks(self.fitted, self.settings.asked.blocks)

    @cached_property
    def is_scored(self) -> facts.Flags:
        """For each row of `fitted`."""
        return self._is_wanted & facts.is_answered(self.fitted)

    @cached_property
    def _is_wanted(self) -> facts.Flags:
        """For each row of `fitted`, whether it is scored or would be if it had been answered."""
        rows, asked = self.fitted, self.settings.asked.score
        has_test = "phase" in asked and facts.is_test(rows).any()
        if TRAINING in asked.get("phase", ()) and not has_test:  # perhaps nobody has reached it yet
            asked = {name: picked for name, picked in asked.items() if name != "phase"}
        wanted = {
            column_of(name, rows, Option("score", name, picked[0])): picked for name, picked in asked.items()
        }
        scored = self.is_in_blocks & ~facts.is_forced(rows) & (("phase" in wanted) | ~facts.is_test(rows))
        for column, values in wanted.items():
            if absent := [
                value for value in values if len(rows) and not is_among(rows[column], [value]).any()
            ]:
                known = some(rows[column].dropna().unique())
                raise PolyarmError(
                    Option("score", column, absent[0]),
                    f": no trial has that. It has {known}; give each value by itself.",
                )
            scored = scored & is_among(rows[column], values).to_numpy()
        return scored

    @property
    def is_pooled(self) -> bool:
        """Effects between people and priors are of the population, and so ask for pooling."""
        asked = self.settings.asked
        return asked.pool or bool(
            asked.prior or asked.effects or (self.people is not None and self.people.size)
        )

    @cached_property
    def followed(self) -> list[str]:
        """The formulas, as they were written, that a parameter of some model follows."""
        models = {model.learner: model for model in self.models}

        def is_followed(target: str) -> bool:
            takers = [each for each in models if "." in target or not each.label]
            pairs = owners(Option("formula"), target, takers, self.settings)
            return any(name in models[learner].estimated for learner, name in pairs)

        written = zip(self.settings.formula_texts, self.settings.formulas, strict=True)
        return [text for text, formula in written if any(map(is_followed, formula.parameters))]

    @cached_property
    def provides(self) -> set[str]:
        return set().union(*(history.provides for history in self.histories))

    def identity(self, history: History, level: str = "") -> dict[str, str]:
        """The first cells of its rows in any table of results."""
        level_cell = {self.by: level} if self.by else {}
        return {"participant": history.participant, "condition": history.condition, **level_cell}

    def can_fit(self, learner: Learner) -> bool:
        return any(learner.needs <= history.provides for history in self.histories)

    def with_learners(self, learners: Sequence[Learner]) -> Self:
        """The same trials under other learners, which share these models' constants and formulas."""
        selected = {model.name: model for model in self.models}
        fixed = {name: value for model in self.models for name, value in model.fixed.items()}
        models = []
        for learner in learners:
            alike = next((each for each in self.models if each.learner.base == learner.base), None)
            shared = {name: fixed[name] for name in learner.constants if name in fixed}
            model = Model(learner, shared | dict(alike.fixed if alike else {}))
            model = replace(model, freed=alike.freed, formulas=alike.formulas) if alike else model
            models.append(selected.get(learner.name) or self._completed(model))
        return replace(self, models=models)._with_histories(learners)

    def serving(self, learner: Learner) -> Self:
        """Return the selection with histories that hold all that the learner reads."""
        return self._with_histories([*(model.learner for model in self.models), learner])

    def with_parts(self, model: Model, parts: Iterable[str], compiled_with: tuple[str, ...] = ()) -> Model:
        """Return the model with exactly these parts. The selection must be `serving` them."""
        learner = replace(model.learner.with_parts(parts), compiled_with=compiled_with)
        return self._completed(model.carried_to(replace(learner, spreads=_spreads(learner, self.histories))))

    def with_blocks(self, blocks: str) -> Self:
        selection = replace(self, settings=self.settings.asking(blocks=blocks), histories=())
        return selection._with_histories([model.learner for model in self.models])

    def _with_histories(self, learners: Sequence[Learner]) -> Self:
        reads = tuple(dict.fromkeys(each for learner in learners for each in learner.reads))
        if self.histories and {name for name, _ in reads} <= self.histories[0].variables.keys():
            return self
        kept, fitted, settings = self.kept, self.fitted, self.settings
        arms = {
            condition: facts.count_arms(self.trials, self.trials.index.isin(rows))
            for condition, rows in kept.groupby("condition").groups.items()
        }
        about = pd.DataFrame({"arms": fitted["condition"].map(arms), "scored": self._is_wanted}, fitted.index)
        about["tested"] = self.is_in_blocks
        about["q0"] = starting_values(kept, self.by, settings.design_of) if len(kept) else 0
        histories: list[History] = []
        for condition, rows in kept.groupby(
            kept["condition"] if self.by != "condition" else [""] * len(kept)
        ):
            units = find_units(rows, settings.design_of(condition), learners)
            fitted_rows = rows.index.intersection(fitted.index)
            limits = {name: settings.time_limit_of(name) or 0 for name in rows["condition"].unique()}
            its_about = about.loc[fitted_rows].assign(limit=rows["condition"].map(limits))
            histories += pack_histories(
                fitted.loc[fitted_rows], its_about, condition, units, self.within, reads
            )
        order = {participant: place for place, participant in enumerate(kept["participant"].unique())}
        return replace(self, histories=sorted(histories, key=lambda history: order[history.participant]))

    def _completed(self, model: Model) -> Model:
        """Hold what is idle on this table. Give every parameter `by`, the effects and their interactions."""
        idle = {
            name: each.idle_without for name, each in model.learner.parameters.items() if each.idle_without
        }
        held = {name: value for name, (need, value) in idle.items() if need not in self.provides}
        model = replace(model, fixed={**held, **model.fixed})
        effects = [(name,) for name in self.settings.asked.effects if name not in self.groups]
        shared = [*effects, *((self.by, *each) for each in [(), *effects] if self.by)]
        formulas = {
            name: tuple(dict.fromkeys([*shared, *model.formulas.get(name, ())])) for name in model.estimated
        }
        within = {each.name: each for each in self.within}
        return replace(model, formulas=formulas, within=within, by=self.by)


def select(trials: pd.DataFrame, settings: FitSettings, covariates: pd.DataFrame | None = None) -> Selection:
    """Apply the settings to a trial table. Refuses a model that cannot apply."""
    read, asked = understood(trials), settings.asked
    trials = trials.reset_index(drop=True)
    trials.attrs = {}
    trials["excluded"] = _exclusions(trials, settings)
    _check_blocks(trials, asked.blocks)
    by = read.by or (asked.by if asked.by in trials else "")
    selection = _with_columns(
        Selection(settings, with_derived_columns(trials, settings), by, read.notes), covariates
    )
    if asked.reference:
        _check_references(selection)
    selection = selection._with_histories(settings.learners)
    provided = selection.provides
    learners = settings.learners or [find_learner(name) for name in _usual_models(trials, provided)]
    selection = selection._with_histories(learners)
    for learner in learners if selection.histories else []:
        learner.require(provided, "this table")
        _check_contexts(learner, selection.histories)
        if learner.path:
            try_out(learner, trials, selection.histories)
    if any(learner.is_timed for learner in learners) and selection.histories:
        check_time_limit(selection.fitted, settings)
    learners = [replace(each, spreads=_spreads(each, selection.histories)) for each in learners]
    formulas = terms_by_parameter(settings, selection.columns, learners)
    models = [
        selection._completed(_following(model, formulas[model.learner]))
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
        # A problem in which no choice is scored says nothing of its levels.
        episodes = facts.episodes(selection.fitted)
        is_telling = is_telling & np.isin(episodes, episodes[selection.is_scored])
    rows = selection.fitted[is_telling]
    columns, notes = find_columns(selection.kept, rows, selection.by, selection.settings, covariates)
    return replace(selection, columns=columns, notes=[*selection.notes, *notes])


def _following(model: Model, formulas: Mapping[str, list[Term]]) -> Model:
    """A constant that follows a formula is thereby freed."""
    freed = model.freed | (formulas.keys() & model.learner.constants.keys()) - model.fixed.keys()
    return replace(model, freed=freed, formulas={name: tuple(terms) for name, terms in formulas.items()})


def _check_references(selection: Selection) -> None:
    assert selection.people is not None
    levels = [
        *selection.kept["condition"].unique(),
        *(name for each in selection.within for name in each.levels),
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
        *(each for name in model.estimated for each in model.coefficients_of(name)),
    ]
    for name in sorted(model.fixed.keys() - set(known)):
        raise PolyarmError(
            Option("fix", name, f"{model.fixed[name]:g}"),
            f": {model.name} has no {name}; it has {', '.join(dict.fromkeys(known))}.",
        )


def _check_contexts(learner: Learner, histories: Sequence[History]) -> None:
    if learner.sees_contexts and any(each.trials["context"].max() >= MAX_CONTEXTS for each in histories):
        raise PolyarmError(f"{learner.name} takes at most {MAX_CONTEXTS} contexts in a block.")


def _spreads(learner: Learner, histories: Sequence[History]) -> dict[str, float]:
    served, spreads = [history for history in histories if learner.needs <= history.provides], {}
    for name in {each.per for each in learner.declared.values()} & learner.variables.keys() if served else ():
        variables = (each.variables[name] for each in served)
        values = [
            each[history.trials["offered"] == 1] if each.ndim == 2 else each
            for each, history in zip(variables, served, strict=True)
        ]
        spreads[name] = float(np.nanstd(np.concatenate(values))) or 1.0
    return spreads


def _usual_models(trials: pd.DataFrame, provided: set[str]) -> Sequence[str]:
    if facts.choice_rule(trials) == "subset":
        return ["pg", "rw"]
    by_input = (each.usual_learners for name, each in all_inputs().items() if name in provided)
    usual = next(filter(None, by_input), ["rw", "rw+repeat", "decay", "pg"])
    if needs_variable("amount", True) in provided:
        weighing = ["rw+amount", "rw+product", "rw-amounts"]
        return [*usual, *(name for name in weighing if find_learner(name).needs <= provided)]
    return usual


def _is_in_blocks(trials: pd.DataFrame, blocks: str) -> facts.Flags:
    within = [trials["block"].between(first, last) for first, last in block_ranges(blocks)]
    return np.any(within, axis=0) if within else np.ones(len(trials), bool)


def _check_blocks(trials: pd.DataFrame, blocks: str) -> None:
    if block_ranges(blocks) and not pd.api.types.is_numeric_dtype(trials["block"]):
        raise PolyarmError(
            "The table's blocks have names and no numbers; pick them with ",
            Option("keep", "block", "NAME"),
            ".",
        )
    if (trials["excluded"] == "").any() and not _is_in_blocks(trials, blocks).any():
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

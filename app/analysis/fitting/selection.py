"""Which participants, trials and models an analysis takes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from ...design.analysis import block_ranges
from ...errors import Option, PolyarmError
from ...importing.cells import is_among, some
from ...importing.first_trials import FirstTrials
from ...learners import Learner
from ...learners.responses.rating import PER_RATING
from ...tables import facts
from ...tasks.record import TRAINING
from ...tasks.task import ChoiceRule
from .formulas import (
    Columns,
    column_of,
)
from .histories import History
from .model import Model, owners
from .packing import pack_histories
from .settings import FitSettings
from .starts import starting_values
from .terms import Predictor
from .units import find_units


@dataclass(frozen=True)
class Selection:
    settings: FitSettings
    trials: pd.DataFrame
    """Every row of the table, with the study's exclusion rules applied to `excluded`."""
    by: str = ""
    """The column for each of whose values a participant has parameters of their own, if any."""
    notes: Sequence[str] = ()
    """Notes for the user on how the table was read."""
    first_trials: FirstTrials | None = None
    columns: Columns = field(default_factory=Columns)
    histories: Sequence[History] = ()
    """The trials to fit, as one history for each participant. There may be none."""
    models: Sequence[Model] = ()
    covariates: pd.DataFrame | None = None
    """The table of participants, as it was given."""

    @property
    def within(self) -> Sequence[Predictor]:
        """Return the predictors that change within a person."""
        return self.columns.within

    @property
    def people(self) -> pd.DataFrame | None:
        """Return each participant's values of the between-person predictors."""
        return self.columns.people

    @property
    def choice_rule(self) -> ChoiceRule:
        return facts.choice_rule(self.trials)

    @property
    def groups(self) -> list[str]:
        """Return the columns that define the groups within which learners are compared."""
        return list(dict.fromkeys(["condition", *filter(None, [self.by])]))

    @cached_property
    def levels(self) -> Sequence[str]:
        """Return the levels of the column `by`, or one empty level if there is no such column."""
        return next((predictor.levels for predictor in self.within if predictor.name == self.by), [""])

    @cached_property
    def kept(self) -> pd.DataFrame:
        """Return the rows that are not excluded, from every block."""
        return self.trials[self.trials["excluded"] == ""]

    @cached_property
    def fitted(self) -> pd.DataFrame:
        """Return the kept rows of the fitted blocks, and of earlier blocks whose learning carries on."""
        kept = self.kept
        is_asked = pd.Series(are_in_blocks(kept, self.settings.asked.blocks), kept.index)
        if is_asked.all():
            return kept
        return kept[is_asked[::-1].groupby(facts.learning_blocks(kept)[::-1]).cummax()[::-1]]

    @cached_property
    def is_in_blocks(self) -> facts.Flags:
        """Return whether each row of `fitted` is in a block that was asked for."""
        return are_in_blocks(self.fitted, self.settings.asked.blocks)

    @cached_property
    def is_scored(self) -> facts.Flags:
        """Return whether each row of `fitted` counts in the likelihood."""
        return self._is_wanted & facts.is_answered(self.fitted)

    @cached_property
    def _is_wanted(self) -> facts.Flags:
        """Return whether each row of `fitted` is scored, or would be if it had been answered."""
        rows, asked = self.fitted, self.settings.asked.score
        has_test = "phase" in asked and facts.is_test(rows).any()
        if TRAINING in asked.get("phase", ()) and not has_test:  # perhaps nobody has reached the test yet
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
        """Return whether a hierarchical fit is asked for, or needed by priors or between-person effects."""
        asked = self.settings.asked
        return asked.pool or bool(
            asked.prior or asked.effects or (self.people is not None and self.people.size)
        )

    @cached_property
    def followed(self) -> list[str]:
        """Return the formulas, as they were written, that a parameter of some model follows."""
        models = {model.learner: model for model in self.models}

        def is_followed(target: str) -> bool:
            takers = [learner for learner in models if "." in target or not learner.label]
            pairs = owners(Option("formula"), target, takers, self.settings)
            return any(name in models[learner].estimated for learner, name in pairs)

        written = zip(self.settings.formula_texts, self.settings.formulas, strict=True)
        return [text for text, formula in written if any(map(is_followed, formula.parameters))]

    @cached_property
    def provides(self) -> set[str]:
        """Return the needs of learners that at least one participant's trials meet."""
        return set().union(*(history.provides for history in self.histories))

    def identity(self, history: History, level: str = "") -> dict[str, str]:
        """Return the cells that identify a participant's row in any table of results."""
        level_cell = {self.by: level} if self.by else {}
        return {"participant": history.participant, "condition": history.condition, **level_cell}

    def can_fit(self, learner: Learner) -> bool:
        """Return whether at least one participant's trials meet the learner's needs."""
        return any(learner.needs <= history.provides for history in self.histories)

    def with_learners(self, learners: Sequence[Learner]) -> Self:
        """Return a selection of the same trials with other learners.

        The new models take this selection's fixed constants, and the formulas of a model with the same base.
        """
        selected = {model.name: model for model in self.models}
        fixed = {name: value for model in self.models for name, value in model.fixed.items()}
        models = []
        for learner in learners:
            alike = next((other for other in self.models if other.learner.base == learner.base), None)
            shared = {name: fixed[name] for name in learner.constants if name in fixed}
            model = Model(learner, shared | dict(alike.fixed if alike else {}))
            model = replace(model, freed=alike.freed, formulas=alike.formulas) if alike else model
            models.append(selected.get(learner.name) or self.completed(model))
        return replace(self, models=models).with_histories(learners)

    def serving(self, learner: Learner) -> Self:
        """Return the selection with histories that hold every variable that the learner reads."""
        return self.with_histories([*(model.learner for model in self.models), learner])

    def with_parts(self, model: Model, parts: Iterable[str], compiled_with: tuple[str, ...] = ()) -> Model:
        """Return the model with exactly these parts. Call `serving` first, to load their variables."""
        learner = replace(model.learner.with_parts(parts), compiled_with=compiled_with)
        return self.completed(
            model.carried_to(replace(learner, spreads=find_spreads(learner, self.histories)))
        )

    def with_blocks(self, blocks: str) -> Self:
        """Return a selection that fits other blocks, given as in "2-4" or "all"."""
        selection = replace(self, settings=self.settings.asking(blocks=blocks), histories=())
        return selection.with_histories([model.learner for model in self.models])

    def with_histories(self, learners: Sequence[Learner]) -> Self:
        """Return the selection with each participant's trials packed for these learners."""
        reads = tuple(dict.fromkeys(variable for learner in learners for variable in learner.reads))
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

    def completed(self, model: Model) -> Model:
        """Return the model with the terms for `by` and the effects, and its idle parameters fixed.

        A parameter is idle if these trials give it nothing to act on. The effects also act on changes within
        people.
        """
        idle = {
            name: parameter.idle_without
            for name, parameter in model.learner.parameters.items()
            if parameter.idle_without
        }
        held = {name: value for name, (need, value) in idle.items() if need not in self.provides}
        model = replace(model, fixed={**held, **model.fixed})
        effects = [(name,) for name in self.settings.asked.effects if name not in self.groups]
        shared = [*effects, *((self.by, *term) for term in [(), *effects] if self.by)]
        within, formulas = {predictor.name: predictor for predictor in self.within}, {}
        for name in model.estimated:
            own = model.formulas.get(name, ())
            changes = (term for term in own if within.keys() >= set(term))
            terms = [*shared, *own, *((*change, *effect) for change in changes for effect in effects)]
            formulas[name] = tuple({frozenset(term): term for term in terms}.values())
        return replace(model, formulas=formulas, within=within, by=self.by)


def find_spreads(learner: Learner, histories: Sequence[History]) -> dict[str, float]:
    """Return the scale of each variable, and of ratings, in whose units a parameter is declared."""
    served, spreads = [history for history in histories if learner.needs <= history.provides], {}
    for name in (
        {parameter.per for parameter in learner.declared.values()} & learner.variables.keys()
        if served
        else ()
    ):
        variables = (history.variables[name] for history in served)
        values = [
            variable[history.trials["offered"] == 1] if variable.ndim == 2 else variable
            for variable, history in zip(variables, served, strict=True)
        ]
        spreads[name] = float(np.nanstd(np.concatenate(values))) or 1.0
    if learner.rating_rule and served:
        largest = max(np.nanmax(np.abs(history.variables["_rating"])) for history in served)
        spreads[PER_RATING] = 1 / (float(largest) or 1.0)
    return spreads


def are_in_blocks(trials: pd.DataFrame, blocks: str) -> facts.Flags:
    within = [trials["block"].between(first, last) for first, last in block_ranges(blocks)]
    return np.any(within, axis=0) if within else np.ones(len(trials), bool)

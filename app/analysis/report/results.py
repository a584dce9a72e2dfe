"""What the sections of a report are made from."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
import pandas as pd

from ...design.schema import Design
from ...importing.cells import as_text
from ...learners import find_learner
from ...learners.contract import Floats
from ...progress import Progress, no_progress
from ...tables import facts
from ..analysing import Analysed
from ..fitting import Model, Selection, fit
from ..fitting.comparison import explained, explaining_most
from ..fitting.latents import traces
from ..parallel import ALL_CORES, Workers
from ..presentation.drawing import MODEL_COLOURS, MUTED, line_style
from ..presentation.parts import Part

if TYPE_CHECKING:
    from ..pooling import Pooled


@dataclass(frozen=True)
class Results:
    """An analysis, prepared for the report's sections.

    In its tables, `condition` names a group as figures do: with its level, if parameters differ by one.
    """

    analysed: Analysed
    trials: pd.DataFrame
    """The trials that are not excluded. `block` and `trial` count from 1, whatever the file's labels."""
    workers: Workers = ALL_CORES
    progress: Progress = no_progress
    """The progress callback of the section being made."""

    @classmethod
    def of(cls, analysed: Analysed, workers: Workers = ALL_CORES) -> Self:
        trials = analysed.selection.kept
        if not pd.api.types.is_numeric_dtype(trials["block"]):
            played = pd.Series(facts.played_blocks(trials), trials.index).groupby(trials["participant"])
            trials = trials.assign(block=played.rank(method="dense").astype(int))
        trials = trials.assign(trial=_places_in_blocks(trials))
        return cls(analysed, grouped(trials, analysed.selection.by), workers)

    @property
    def selection(self) -> Selection:
        return self.analysed.selection

    @property
    def pooled(self) -> "Pooled | None":
        return self.analysed.pooled

    @property
    def design(self) -> Design | None:
        return self.selection.settings.design

    @cached_property
    def fits(self) -> pd.DataFrame:
        return self.grouped(self.analysed.fits).drop(columns=self.selection.groups[1:])

    @cached_property
    def comparison(self) -> pd.DataFrame:
        return self.grouped(self.analysed.comparison).drop(columns=self.selection.groups[1:])

    @cached_property
    def ranked(self) -> list[Model]:
        """Return the models, best supported first. Models that explain more than choices lead."""
        scores = self.comparison["looic" if self.pooled else "aic"]
        behind = scores - scores.groupby(
            [self.comparison["condition"], explained(self.comparison)]
        ).transform("min")
        totals = behind.groupby(self.comparison["model"]).sum()
        most = explaining_most(model.learner.also_explains for model in self.selection.models)
        best = self.pooled.best if self.pooled else ""
        return sorted(
            self.selection.models,
            key=lambda model: (
                model.name != best,
                model.learner.also_explains != most,
                totals.get(model.name, float("inf")),
            ),
        )

    @cached_property
    def training(self) -> pd.DataFrame:
        """Return the trials that are not in a test phase."""
        return self.trials[~facts.is_test(self.trials)]

    @cached_property
    def arms(self) -> int:
        return facts.count_arms(self.trials, facts.is_answered(self.trials))

    @property
    def model_names(self) -> list[str]:
        return [model.name for model in self.selection.models]

    def colour_of(self, name: str) -> str:
        """Return the colour that a model keeps throughout."""
        return self.line_of(name)["color"] if name in self.model_names else MUTED

    def line_of(self, name: str) -> dict[str, Any]:
        """Return the colour and dashes that a model's line keeps throughout the report."""
        return line_style(self.model_names.index(name), MODEL_COLOURS)

    def expected_by(self, name: str) -> Floats | None:
        """Return each arm's probability on each trial, under separate fits of the named learner.

        Return None if the learner cannot be fitted to these trials.
        """
        learner = find_learner(name)
        if not (self.selection.histories and self.selection.can_fit(learner)):
            return None
        selection = self.selection.serving(learner)
        selection = replace(
            selection, models=[replace(selection.completed(Model(learner)), formulas={}, by="")], by=""
        )
        return self.probabilities(selection, fit(selection, workers=self.workers))[name]

    def probabilities(self, selection: Selection, fits: pd.DataFrame) -> dict[str, Floats]:
        """Return each model's choice probabilities, trials by arms, with NaN for unfitted trials."""
        found = {model.name: np.full((len(self.trials), self.arms), np.nan) for model in selection.models}
        for history, learner, rows in traces(selection, fits):
            places = self.trials.index.get_indexer(history.rows[history.is_fitted])
            found[learner.name][places] = 0
            found[learner.name][places, : history.arms] = rows["probabilities"][history.is_fitted]
        return found

    def grouped(self, table: pd.DataFrame) -> pd.DataFrame:
        """Return the table with the level of `by` added to each label in `condition`."""
        return grouped(table, self.selection.by)


class Topic(NamedTuple):
    """A section of the report. It is made for any table that has values in the columns that it needs."""

    title: str
    parts: Callable[[Results], Iterable[Part]]
    needs: Sequence[str] = ()
    is_of_models: bool = False


def _places_in_blocks(trials: pd.DataFrame) -> pd.Series:
    """Return each trial's place in its block, from 1. A file may count from 0, or across blocks."""
    numbers = trials["trial"]
    if (numbers.groupby(trials["participant"]).diff() <= 0).any() or trials["block"].nunique() < 2:
        return numbers + int(numbers.min() == 0)
    return numbers - numbers.groupby(facts.played_blocks(trials)).transform("min") + 1


def grouped(table: pd.DataFrame, by: str) -> pd.DataFrame:
    """Return the table with the level of `by` added to each label in `condition`."""
    if by in ("", "condition") or by not in table:
        return table
    levels = as_text(table[by])
    return table.assign(
        condition=(table["condition"] + ", " + levels).where(table["condition"] != "", levels)
    )


def by_fit(fits: pd.DataFrame, measure: str = "aic") -> pd.DataFrame:
    """Return a measure with a row for each condition and participant, and a column for each model."""
    return fits.pivot(index=["condition", "participant"], columns="model", values=measure)

"""A finding's rival explanations: its model with every parameter free to change, and with more parts."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...design.formulas import Term
from ...errors import PolyarmError
from ...learners.assembly import parameters_of_learning
from ...learners.contract import Floats
from ...learners.finding import conflicts, further_parts
from ...learners.part_names import family_of, in_order, part_named
from ...progress import Progress
from ..fitting import Model, Selection, fit
from ..parallel import Workers
from .hierarchy import Coordinate, Hierarchy
from .members import hierarchy_of
from .variational import QuickFit, quick_fit

HELPS = 3
"""The gain in log evidence for which a part joins the best-supported rival."""
Parts = tuple[str, ...]
"""The parts that a rival adds to the model."""


class Rival(NamedTuple):
    fit: QuickFit | None = None
    """The fit, or None if it did not converge, is too large, or has too few people left."""
    log_evidence: float = -np.inf


@dataclass(frozen=True)
class _Refit:
    """Fits the model with further parts. It is an object so that it can travel to a cluster."""

    selection: Selection
    model: Model
    shared: Parts
    """All the parts of the compiled loop that the rivals share."""
    start: Mapping[Coordinate, pd.Series]

    def __call__(self, parts: Parts) -> Rival:
        model = self.model
        terms = tuple(dict.fromkeys(term for formula in model.formulas.values() for term in formula))
        if "start" in parts:  # a start that the user fixed may be wrong too
            model = replace(model, fixed={name: value for name, value in model.fixed.items() if name != "q0"})
        model = self.selection.with_parts(model, [*model.learner.parts, *parts], self.shared)
        try:
            hierarchy = hierarchy_of(
                self.selection, _following_all(model, terms, self.selection.columns.outcomes)
            )
        except PolyarmError:
            return Rival()
        people = {
            coordinate: values[hierarchy.people.index].to_numpy() for coordinate, values in self.start.items()
        }
        found = quick_fit(hierarchy, people)
        return Rival(found, found.log_evidence()) if found.has_converged else Rival()


class Rivals:
    """The model with each part that the table can serve. Combinations are fitted when first wanted."""

    def __init__(
        self,
        selection: Selection,
        hierarchy: Hierarchy,
        people: Floats,
        workers: Workers,
        progress: Progress,
    ) -> None:
        """Fit each rival, starting from `people`, which has a row of the hierarchy's axes for each person."""
        self.learner, model = hierarchy.model.learner, hierarchy.model
        selection = replace(selection, models=[model])
        self.guessers = _guessers(selection, workers)
        """The participants for whom the model does not beat chance. Every rival leaves them out."""
        provided = frozenset.intersection(*(history.provides for history in hierarchy.histories))
        self.parts = [
            name for name in further_parts(self.learner, provided) if hasattr(part_named(name), "NO_EFFECT")
        ]
        shared = (*self.learner.parts, *self.parts)
        selection = selection.serving(self.learner.with_parts(shared))
        histories = [history for history in selection.histories if history.participant not in self.guessers]
        start = starting_points(hierarchy, people)
        self._refit = _Refit(replace(selection, histories=histories), model, shared, start)
        first: list[Parts] = [(), *((name,) for name in self.parts)]
        self.fitted = dict(zip(first, workers.map(self._refit, first, progress), strict=True))

    def adding(self, parts: Iterable[str]) -> Rival:
        """Return the rival with these parts added, and fit it if it has not been fitted yet."""
        parts = in_order(parts)
        if parts not in self.fitted:
            is_possible = not any(conflicts(self.learner.with_parts([*self.learner.parts, *parts])))
            self.fitted[parts] = self._refit(parts) if is_possible else Rival()
        return self.fitted[parts]

    def against(self, parameters: Iterable[str]) -> list[str]:
        """Return the parts that are rival explanations for an effect on these parameters.

        Other forms of the parameters' own mechanism are left out: a choice kernel is a form of staying.
        """
        owners = (
            name
            for name, part in self.learner.parts.items()
            if set(getattr(part, "PARAMETERS", ())) & set(parameters)
        )
        own = set(map(family_of, owners))
        return [name for name in self.parts if family_of(name) not in own]

    def best_of(self, names: Iterable[str]) -> Parts:
        """Return the parts that each raise the evidence further, trying the best single parts first."""
        best: Parts = ()
        for name in sorted(names, key=lambda name: -self.adding([name]).log_evidence):
            if self._gain((), name) > HELPS and self._gain(best, name) > HELPS:
                best = in_order([*best, name])
        return best

    def _gain(self, parts: Parts, further: str) -> float:
        return self.adding([*parts, further]).log_evidence - self.adding(parts).log_evidence


def starting_points(hierarchy: Hierarchy, people: Floats) -> dict[Coordinate, pd.Series]:
    """Return each person's value of each coordinate, from which a similar model's fit can start."""
    rows = zip(hierarchy.coordinates, (people @ hierarchy.rotation).T, strict=True)
    return {coordinate: pd.Series(row, hierarchy.people.index) for coordinate, row in rows}


def _guessers(selection: Selection, workers: Workers) -> tuple[str, ...]:
    fits = fit(selection, workers=workers)
    gains = (fits["pseudo_r2"] * fits["chance_nll"] - fits["n_params"]).groupby(fits["participant"]).sum()
    return tuple(gains.index[~(gains > 0)])


def _following_all(model: Model, terms: tuple[Term, ...], outcomes: frozenset[str]) -> Model:
    """Return the model with every term on every parameter.

    A parameter that acts before a trial's outcome gets no term with that outcome.
    """
    learning, known_before = parameters_of_learning(model.learner), tuple(filter(outcomes.isdisjoint, terms))
    return replace(
        model, formulas={name: terms if name in learning else known_before for name in model.estimated}
    )

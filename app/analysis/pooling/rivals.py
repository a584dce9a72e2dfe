"""A finding's rival explanations: its model with every parameter free to change, and with more parts."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import pandas as pd

from ...design.formulas import Term
from ...errors import PolyarmError
from ...learners import Learner
from ...learners.assembly import parameters_of_learning
from ...learners.finding import conflicts, further_parts
from ...learners.learner import family_of, part_named
from ..fitting import Model, Selection, fit
from ..parallel import Progress, Workers
from ..stages import stage
from .hierarchy import Coordinate, Hierarchy
from .members import hierarchy_of
from .sampling import Posterior
from .variational import QuickFit, quick_fit

HELPS = 3
"""The gain in log evidence from which a part is also tried together with the others that help."""


class Rival(NamedTuple):
    parts: tuple[str, ...]
    """Those that it adds; none for the model itself."""
    fit: QuickFit | None
    """None if it is too large to be fitted, or too few people are left."""


class Rivals(NamedTuple):
    guessers: tuple[str, ...] = ()
    """The participants for whom the model does not beat chance. Every rival leaves them out."""
    fitted: Sequence[Rival] = ()


def fit_rivals(
    selection: Selection, hierarchy: Hierarchy, posterior: Posterior, workers: Workers, progress: Progress
) -> Rivals:
    """Fit the model alone, with each part that the table can serve, and with all of those that help."""
    model, means = hierarchy.model, posterior.people.mean(axis=(0, 1)) @ hierarchy.rotation
    start = {
        each: pd.Series(means[:, place], hierarchy.people.index)
        for place, each in enumerate(hierarchy.coordinates)
    }
    selection = replace(selection, models=[model])
    guessers = _guessers(selection, workers)
    served = [each.provides for each in selection.histories if model.learner.needs <= each.provides]
    names = further_parts(model.learner, frozenset.intersection(*served))
    names = [name for name in names if hasattr(part_named(name), "NO_EFFECT")]
    shared = (*model.learner.parts, *names)
    selection = selection.serving(model.learner.with_parts(shared))
    selection = replace(
        selection, histories=[each for each in selection.histories if each.participant not in guessers]
    )
    rival = partial(_rival, selection, model, shared, start)
    fitted = workers.map(rival, [(), *((name,) for name in names)], stage(progress, 0, 0.9))
    if len(helping := _helping(model.learner, fitted)) > 1:
        fitted.append(rival(helping))
    return Rivals(guessers, fitted)


def _guessers(selection: Selection, workers: Workers) -> tuple[str, ...]:
    fits = fit(selection, workers=workers)
    gains = (fits["pseudo_r2"] * fits["chance_nll"] - fits["n_params"]).groupby(fits["participant"]).sum()
    return tuple(gains.index[~(gains > 0)])


def _rival(
    selection: Selection,
    model: Model,
    shared: tuple[str, ...],
    start: Mapping[Coordinate, pd.Series],
    parts: tuple[str, ...],
) -> Rival:
    terms = tuple(dict.fromkeys(term for formula in model.formulas.values() for term in formula))
    if "start" in parts:  # a start that the user fixed may be wrong too
        model = replace(model, fixed={name: value for name, value in model.fixed.items() if name != "q0"})
    richer = selection.with_parts(model, [*model.learner.parts, *parts], shared)
    try:
        hierarchy = hierarchy_of(selection, _following_all(richer, terms, selection.columns.outcomes))
    except PolyarmError:
        return Rival(parts, None)
    people = {coordinate: values[hierarchy.people.index].to_numpy() for coordinate, values in start.items()}
    return Rival(parts, quick_fit(hierarchy, people))


def _following_all(model: Model, terms: tuple[Term, ...], outcomes: frozenset[str]) -> Model:
    """Give every term to every parameter, except a trial's outcome to one that acts before it."""
    learning, known_before = parameters_of_learning(model.learner), tuple(filter(outcomes.isdisjoint, terms))
    return replace(
        model, formulas={name: terms if name in learning else known_before for name in model.estimated}
    )


def _helping(learner: Learner, fitted: Sequence[Rival]) -> tuple[str, ...]:
    """Return the parts that raise the evidence: the best of each family, as far as they go together."""
    evidence = {each.parts: each.fit.log_evidence() for each in fitted if each.fit and each.fit.has_converged}
    found: dict[str, str] = {}
    for parts in sorted(evidence, key=lambda parts: -evidence[parts]) if () in evidence else ():
        together = learner.with_parts([*learner.parts, *found.values(), *parts])
        if evidence[parts] > evidence[()] + HELPS and not any(conflicts(together)):
            found.setdefault(family_of(parts[0]), parts[0])
    return tuple(found.values())

"""One learner's hierarchical model of a group of people, and its data as the sampler takes them.

On the unbounded scale, a person has a *coordinate* for each parameter's mean over their trials, and one for
each change that its formula allows within them. Each coordinate is normal in the population, around a mean
that follows the person's predictors, with an SD for each condition.

Two rates that a report contrasts go together in people, so the sampler's two *axes* for them are their sum
and their gap. Every other axis is a coordinate. All weights here are weights of the axes.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ...design.formulas import Term
from ...errors import Option, PolyarmError
from ...learners.compiled import Likelihood, as_pointer, likelihood, value_names
from ...learners.contract import Floats
from ...tables.facts import Flags
from ..fitting import Model
from ..fitting.coding import AS_IT_IS, Coding, Link
from ..fitting.histories import History
from ..fitting.model import parameter_of
from ..fitting.scales import Scale
from ..fitting.terms import Cells, crossed
from .densities import Data
from .predictors import levels_of, predictors_of

MEAN_PRIOR_SD, EFFECT_PRIOR_SD, SD_PRIOR_SD = 1.5, 1.0, 1.0
MAX_COORDINATES, MAX_EFFECTS = 60, 40


class Coordinate(NamedTuple):
    parameter: str
    term: Term = ()
    """The columns that change within a person; none for the parameter's mean."""
    contrast: tuple[str, ...] = ()
    """For each of them, the name of a level or of its slope."""
    at: tuple[Any, ...] = ()
    """For each of them, that level, or the value one SD above its mean."""


class Estimand(NamedTuple):
    """What a column of `pooled.csv` estimates: a weighted sum of coordinates, in the parameter's units."""

    name: str
    level: str
    """Of the column `by`."""
    weights: Floats
    scale: Scale


@dataclass(frozen=True)
class Hierarchy:
    """The population is a matrix with a row for each axis: its mean, the effect of each predictor, and
    then its SD in each condition."""

    model: Model
    histories: Sequence[History]
    people: pd.DataFrame
    """A row for each history: the `condition`, and the other columns that can have effects."""
    reward_sd: float
    priors: Mapping[str, tuple[float, float]]
    """The user's, for the means of some parameters."""
    references: Sequence[str] = ()
    """Levels that the user wants the others to be compared with."""

    def __post_init__(self) -> None:
        if partly := [name for name in self.model.fixed if parameter_of(name) in self.model.free]:
            raise PolyarmError(
                Option("fix"),
                f": for a hierarchical fit, fix all of {parameter_of(partly[0])} or none of it.",
            )
        if len(self.coordinates) > MAX_COORDINATES or self.predictors.shape[1] > MAX_EFFECTS:
            raise PolyarmError(
                f"That gives each person {len(self.coordinates)} values of {self.model.name}, with "
                f"{self.predictors.shape[1]} effects on them. A hierarchical fit takes at most "
                f"{MAX_COORDINATES} and {MAX_EFFECTS}; merge some levels."
            )

    @cached_property
    def scales(self) -> dict[str, Scale]:
        return {name: Scale.of(self.model.learner.declared[name], self.reward_sd) for name in self.model.free}

    @cached_property
    def coordinates(self) -> list[Coordinate]:
        model, found = self.model, []
        no_cells = {name: each.no_values() for name, each in model.within.items()}
        for name in model.free:
            found.append(Coordinate(name))
            for term in model.within_terms(name):
                places = product(*(model.within[column].contrasted for column in term))
                contrasts = zip(model.contrasts(term, no_cells), places, strict=True)
                found += [Coordinate(name, term, contrast, at) for contrast, at in contrasts]
        return found

    @cached_property
    def rotation(self) -> Floats:
        """A row for each coordinate, with its weights of the axes. It is its own inverse.

        Rates whose priors or effects differ are left apart, since their sum and gap could not keep those.
        """
        coordinates, prior_sds = self.coordinates, self._prior_sds
        rotation = np.eye(len(coordinates))
        for first, second in self.model.learner.contrasts:
            for one, coordinate in enumerate(coordinates):
                twin = coordinate._replace(parameter=second)
                if coordinate.parameter == first and twin in coordinates:
                    pair = [one, coordinates.index(twin)]
                    is_alike = (
                        self.scales[first] == self.scales[second] and not np.ptp(prior_sds[pair], 0).any()
                    )
                    if is_alike and (rotation[pair, pair] == 1).all():
                        rotation[np.ix_(pair, pair)] = np.array([[1, 1], [1, -1]]) / np.sqrt(2)
        return rotation

    def weights(self, parameter: str, cells: Cells, count: int) -> Floats:
        """Return the weights that give the parameter in each cell, averaged over columns that they lack."""
        columns = [
            self.model.contrasts(each.term, cells)[each.contrast]
            if each.parameter == parameter and set(each.term) <= cells.keys()
            else 0
            for each in self.coordinates
        ]
        return np.column_stack([np.broadcast_to(each, count) for each in columns]) @ self.rotation

    def weights_at(self, parameter: str, values: Mapping[str, Any]) -> Floats:
        """Return the weights that give the parameter, where some columns have these values."""
        cell = {
            name: np.array([value], object if isinstance(value, str) else float)
            for name, value in values.items()
        }
        return self.weights(parameter, cell, 1)[0]

    def weights_of(self, coordinate: Coordinate) -> Floats:
        return self.rotation[self.coordinates.index(coordinate)]

    @cached_property
    def estimands(self) -> list[Estimand]:
        found, model = [], self.model
        for name, scale in self.scales.items():
            if factor := model.factor_of(name):
                for level in factor.levels:
                    label = (name, level) if model.by else (f"{name}[{level}]", "")
                    found.append(Estimand(*label, self.weights_at(name, {factor.name: level}), scale))
            else:
                for weights, each in zip(self.rotation, self.coordinates, strict=True):
                    if each.parameter == name:
                        label = ":".join([name, *each.contrast]), ""
                        found.append(Estimand(*label, weights, AS_IT_IS if each.term else scale))
        return found

    def _between_terms(self, coordinate: Coordinate) -> list[Term]:
        formula = self.model.formulas.get(coordinate.parameter, ())
        matching = (term for term in formula if self.model.within_part(term) == coordinate.term)
        terms = (tuple(name for name in self.people if name in term) for term in matching)
        return list(dict.fromkeys([("condition",), *filter(None, terms)]))

    @cached_property
    def _between(self) -> dict[Term, dict[str, pd.Series]]:
        """The predictors of each term. An interaction is of centred columns, so main effects are averages."""
        terms = dict.fromkeys(term for each in self.coordinates for term in self._between_terms(each))
        found = {}
        for term in sorted(terms, key=len):
            columns = [predictors_of(self.people[name], self.references) for name in term]
            if len(term) > 1:
                columns = [
                    {name: column - column.mean() for name, column in each.items()} for each in columns
                ]
            found[term] = {" × ".join(names): values for names, values in crossed(columns).items()}
        return found

    @cached_property
    def predictors(self) -> pd.DataFrame:
        columns = {name: values for of_term in self._between.values() for name, values in of_term.items()}
        return pd.DataFrame(columns, self.people.index, dtype=float)

    def term_of(self, predictor: str) -> Term:
        return next((term for term, of_term in self._between.items() if predictor in of_term), ())

    @property
    def between(self) -> list[str]:
        """The columns that have effects between people."""
        return list(dict.fromkeys(name for each in self.predictors for name in self.term_of(each)))

    def levels_of(self, column: str) -> Sequence[str]:
        """Effects are against the first. A number has none."""
        if column in self.model.within:
            return self.model.within[column].levels
        values = self.people[column]
        return () if pd.api.types.is_numeric_dtype(values) else levels_of(values, self.references)

    @cached_property
    def conditions(self) -> list[str]:
        return levels_of(self.people["condition"], self.references)

    @property
    def arms(self) -> int:
        return max(history.arms for history in self.histories)

    @property
    def likelihood(self) -> Likelihood:
        return as_pointer(likelihood(self.model.learner, self.histories[0].rule, self.arms))

    def prior_of(self, parameter: str) -> tuple[float, float]:
        """Of its population mean. That of a freed constant is centred where the constant would be held."""
        declared, scale, first = (
            self.model.learner.declared[parameter],
            self.scales[parameter],
            self.histories[0],
        )
        centre = declared.prior_mean
        if declared.constant is not None:
            usual = first.units.constants(self.model.learner)[parameter]
            usual = first.trials["q0"].mean() if np.isnan(usual) else usual
            centre = float(np.nan_to_num(scale.unbounded(np.float64(usual)), posinf=3, neginf=-3))
        return self.priors.get(parameter, (centre, MEAN_PRIOR_SD * scale.width))

    @cached_property
    def _prior_sds(self) -> Floats:
        """For each coordinate, of its mean and of each effect; 0 for an effect that it does not have."""
        terms, found = [self.term_of(name) for name in self.predictors], []
        for each in self.coordinates:
            usual, own_terms = EFFECT_PRIOR_SD * self.scales[each.parameter].width, self._between_terms(each)
            of_mean = usual if each.term else self.prior_of(each.parameter)[1]
            found.append([of_mean, *(usual * (term in own_terms) for term in terms)])
        return np.array(found, float)

    @cached_property
    def data(self) -> Data:
        model, histories, coordinates = self.model, self.histories, self.coordinates
        packed = [history.widened(self.arms).packed(model.learner).numbers for history in histories]
        codings = [Coding(model, history) for history in histories]
        values = [each.values(dict.fromkeys(each.names, 0.5) | dict(model.fixed)) for each in codings]
        first_cells = np.cumsum([0, *(history.n_cells for history in histories)])
        cells = {name: np.concatenate([each.cells[name] for each in histories]) for name in model.within}
        places, links, weights = value_names(model.learner), [], np.empty((first_cells[-1], 0))
        for name, scale in self.scales.items():
            axes = np.flatnonzero(self.rotation[[each.parameter == name for each in coordinates]].any(axis=0))
            first, end = axes[0], axes[-1] + 1
            links.append(Link(*scale[:4], places.index(name), first, end, shift=weights.shape[1] - first))
            weights = np.hstack([weights, self.weights(name, cells, len(weights))[:, first:end]])
        widths = np.array([self.scales[each.parameter].width for each in coordinates])
        prior_means = [0 if each.term else self.prior_of(each.parameter)[0] for each in coordinates]
        return Data(
            np.concatenate(packed),
            np.cumsum([0, *map(len, packed)]),
            first_cells,
            np.ascontiguousarray(weights),
            np.array(links, float),
            np.concatenate(values),
            np.ascontiguousarray(np.column_stack([np.ones(len(histories)), self.predictors.to_numpy(float)])),
            self.people["condition"].map(self.conditions.index).to_numpy(np.int64, copy=True),
            self.rotation @ prior_means,
            self._prior_sds,
            SD_PRIOR_SD * widths,
        )

    @property
    def is_sampled(self) -> Flags:
        """For each entry of the population: it is not an effect that a formula leaves out."""
        has_effect = self.data.prior_sds > 0
        return np.column_stack([has_effect, np.ones((len(has_effect), len(self.conditions)), bool)])

    def split(self, population: Floats) -> tuple[Floats, Floats]:
        """Its coefficients, and its SDs."""
        return population[..., : -len(self.conditions)], population[..., -len(self.conditions) :]

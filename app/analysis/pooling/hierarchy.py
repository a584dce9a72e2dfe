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
from ..fitting.coding import AS_IT_IS, Coding, LinkFunction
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
    """For each column of the term, the name of a level or of its slope."""
    at: tuple[Any, ...] = ()
    """For each column of the term, that level, or the value one SD above the column's mean."""


class Estimand(NamedTuple):
    """What a column of `pooled.csv` estimates: a weighted sum of coordinates, in the parameter's units."""

    name: str
    level: str
    """The level of the column `by`, or "" if there is none."""
    weights: Floats
    scale: Scale


@dataclass(frozen=True)
class Hierarchy:
    """A hierarchical model of one learner, with its people and priors.

    The population is a matrix with a row for each axis: its mean, the effect of each predictor, and then its
    SD in each condition.
    """

    model: Model
    histories: Sequence[History]
    people: pd.DataFrame
    """A row for each history: the `condition`, and the other columns that can have effects."""
    reward_sd: float
    priors: Mapping[str, tuple[float, float]]
    """The user's priors for the population means of some parameters, as a mean and an SD."""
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
        """Return the unbounded scale of each free parameter."""
        return {name: Scale.of(self.model.learner.declared[name], self.reward_sd) for name in self.model.free}

    @cached_property
    def coordinates(self) -> list[Coordinate]:
        """Return a person's coordinates: each free parameter's mean, and its within-person changes."""
        model, found = self.model, []
        no_cells = {name: predictor.no_values() for name, predictor in model.within.items()}
        for name in model.free:
            found.append(Coordinate(name))
            for term in model.within_terms(name):
                places = product(*(model.within[column].contrasted for column in term))
                contrasts = zip(model.contrasts(term, no_cells), places, strict=True)
                found += [Coordinate(name, term, contrast, at) for contrast, at in contrasts]
        return found

    @cached_property
    def rotation(self) -> Floats:
        """Return the matrix that turns axes into coordinates. It is its own inverse.

        Rates whose priors or effects differ are not rotated, since their sum and gap could not keep them.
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
        """Return the weights of the axes that give the parameter in each cell.

        The parameter is averaged over any columns that `cells` lacks.
        """
        columns = [
            self.model.contrasts(coordinate.term, cells)[coordinate.contrast]
            if coordinate.parameter == parameter and set(coordinate.term) <= cells.keys()
            else 0
            for coordinate in self.coordinates
        ]
        return np.column_stack([np.broadcast_to(column, count) for column in columns]) @ self.rotation

    def weights_at(self, parameter: str, values: Mapping[str, Any]) -> Floats:
        """Return the weights of the axes that give the parameter at these values of some columns."""
        cell = {
            name: np.array([value], object if isinstance(value, str) else float)
            for name, value in values.items()
        }
        return self.weights(parameter, cell, 1)[0]

    def weights_of(self, coordinate: Coordinate) -> Floats:
        """Return the weights of the axes that give this coordinate."""
        return self.rotation[self.coordinates.index(coordinate)]

    @cached_property
    def estimands(self) -> list[Estimand]:
        """Return the quantities that `pooled.csv` reports for each person."""
        found, model = [], self.model
        for name, scale in self.scales.items():
            if factor := model.factor_of(name):
                for level in factor.levels:
                    label = (name, level) if model.by else (f"{name}[{level}]", "")
                    found.append(Estimand(*label, self.weights_at(name, {factor.name: level}), scale))
            else:
                for weights, coordinate in zip(self.rotation, self.coordinates, strict=True):
                    if coordinate.parameter == name:
                        label = ":".join([name, *coordinate.contrast]), ""
                        found.append(Estimand(*label, weights, AS_IT_IS if coordinate.term else scale))
        return found

    def _between_terms(self, coordinate: Coordinate) -> list[Term]:
        formula = self.model.formulas.get(coordinate.parameter, ())
        matching = (term for term in formula if self.model.within_part(term) == coordinate.term)
        terms = (tuple(name for name in self.people if name in term) for term in matching)
        return list(dict.fromkeys([("condition",), *filter(None, terms)]))

    @cached_property
    def _between(self) -> dict[Term, dict[str, pd.Series]]:
        """Return the predictors of each between-person term.

        Interactions multiply centred columns, so that main effects are averages.
        """
        terms = dict.fromkeys(
            term for coordinate in self.coordinates for term in self._between_terms(coordinate)
        )
        found = {}
        for term in sorted(terms, key=len):
            columns = [predictors_of(self.people[name], self.references) for name in term]
            if len(term) > 1:
                columns = [
                    {name: column - column.mean() for name, column in predictors.items()}
                    for predictors in columns
                ]
            found[term] = {" × ".join(names): values for names, values in crossed(columns).items()}
        return found

    @cached_property
    def predictors(self) -> pd.DataFrame:
        """Return the between-person predictors, with a row for each person."""
        columns = {name: values for of_term in self._between.values() for name, values in of_term.items()}
        return pd.DataFrame(columns, self.people.index, dtype=float)

    def term_of(self, predictor: str) -> Term:
        """Return the columns from which a between-person predictor is made."""
        return next((term for term, of_term in self._between.items() if predictor in of_term), ())

    @property
    def between(self) -> list[str]:
        """Return the columns that have effects between people."""
        return list(dict.fromkeys(name for predictor in self.predictors for name in self.term_of(predictor)))

    def levels_of(self, column: str) -> Sequence[str]:
        """Return a column's levels, with the reference level first. A numeric column has none."""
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
        """Return the mean and the SD of the prior on a parameter's population mean.

        The prior of a freed constant is centred on the value at which the constant would be held.
        """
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
        """Return the prior SDs of each coordinate's mean and effects; 0 for an effect that it lacks."""
        terms, found = [self.term_of(name) for name in self.predictors], []
        for coordinate in self.coordinates:
            usual, own_terms = (
                EFFECT_PRIOR_SD * self.scales[coordinate.parameter].width,
                self._between_terms(coordinate),
            )
            of_mean = usual if coordinate.term else self.prior_of(coordinate.parameter)[1]
            found.append([of_mean, *(usual * (term in own_terms) for term in terms)])
        return np.array(found, float)

    @cached_property
    def data(self) -> Data:
        """Return the trials, predictors and priors as the arrays that the compiled sampler takes."""
        model, histories, coordinates = self.model, self.histories, self.coordinates
        packed = [history.widened(self.arms).packed(model.learner).numbers for history in histories]
        codings = [Coding(model, history) for history in histories]
        values = [coding.values(dict.fromkeys(coding.names, 0.5) | dict(model.fixed)) for coding in codings]
        first_cells = np.cumsum([0, *(history.n_cells for history in histories)])
        cells = {
            name: np.concatenate([history.cells[name] for history in histories]) for name in model.within
        }
        places, links, weights = value_names(model.learner), [], np.empty((first_cells[-1], 0))
        for name, scale in self.scales.items():
            axes = np.flatnonzero(
                self.rotation[[coordinate.parameter == name for coordinate in coordinates]].any(axis=0)
            )
            first, end = axes[0], axes[-1] + 1
            links.append(
                LinkFunction(*scale[:4], places.index(name), first, end, shift=weights.shape[1] - first)
            )
            weights = np.hstack([weights, self.weights(name, cells, len(weights))[:, first:end]])
        widths = np.array([self.scales[coordinate.parameter].width for coordinate in coordinates])
        prior_means = [
            0 if coordinate.term else self.prior_of(coordinate.parameter)[0] for coordinate in coordinates
        ]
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
        """Return whether each entry of the population is sampled. Effects that a formula omits are not."""
        has_effect = self.data.prior_sds > 0
        return np.column_stack([has_effect, np.ones((len(has_effect), len(self.conditions)), bool)])

    def split(self, population: Floats) -> tuple[Floats, Floats]:
        """Split a population matrix into its coefficients and its SDs."""
        return population[..., : -len(self.conditions)], population[..., -len(self.conditions) :]

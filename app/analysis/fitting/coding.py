"""From a person's coefficients to the values of the parameters in each of their cells."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numba import types

from ...learners.assembly import switches
from ...learners.compiled import value_names
from ...learners.contract import Floats
from ...learners.jit import compiled
from .histories import History
from .model import Model
from .scales import EXPONENTIAL, LINEAR, LOGISTIC, Scale

MATRIX = types.float64[:, ::1]
AS_IT_IS = Scale(LINEAR, 1, -np.inf, np.inf)


class LinkFunction(NamedTuple):
    """How one parameter follows from some coefficients. Compiled code gets a row of floats for each."""

    kind: int
    unit: float
    low: float
    high: float
    place: int
    """The parameter's index among the likelihood's values."""
    first: int
    end: int
    """The parameter's coefficients run from `first` up to, but not including, this index."""
    starts_in_own_units: bool = False
    """Whether the first coefficient is the parameter's value. The others add on the unbounded scale."""
    shift: int = 0
    """The offset of the weights' columns from the coefficients, for parameters that share some."""


@compiled(error_model="numpy", _nrt=False)  # it allocates nothing, so it need not count references
def fill_values(coefficients: Floats, weights: Floats, links: Floats, values: Floats) -> None:
    """Compute every parameter's value in every cell from the coefficients, into `values`.

    `weights` has a row for each cell and a column for each coefficient. `values` has the cells in turn.
    """
    n_values = len(values) // len(weights)
    for row in range(len(links)):
        kind, unit, low, high = links[row, 0], links[row, 1], links[row, 2], links[row, 3]
        place, first, start = int(links[row, 4]), int(links[row, 5]), 0.0
        if links[row, 7]:
            start, first = coefficients[first] / unit, first + 1
            if kind == LOGISTIC:
                start = np.log((start - low / unit) / (high / unit - start))
            elif kind == EXPONENTIAL:
                start = np.log(start)
        for cell in range(len(weights)):
            z = start
            for column in range(first, int(links[row, 6])):
                z += weights[cell, column + int(links[row, 8])] * coefficients[column]
            if kind == LOGISTIC:
                value = low + unit / (1 + np.exp(-z))
            else:
                value = min(max(unit * (np.exp(z) if kind == EXPONENTIAL else z), low), high)
            values[cell * n_values + place] = value


class Coding:
    """The mapping from a separate fit's coefficients to the parameters' values in each cell.

    With one factor, each level has a value of its own. With any other formula, the parameter has a value for
    an average trial, and slopes on its unbounded scale.
    """

    def __init__(self, model: Model, history: History) -> None:
        self.held, places = model.held(history.units), value_names(model.learner)
        self.scales: dict[str, Scale] = {}
        """The unbounded scale of each slope."""
        columns: dict[str, Floats] = {}
        links = []
        for name in model.estimated:
            first, scale, terms = len(columns), AS_IT_IS, model.within_terms(name)
            if model.factor_of(name):
                columns |= _level_columns(model, name, history)
            else:
                columns[name] = np.ones(history.n_cells)
            if has_slopes := bool(terms and not model.factor_of(name)):
                scale = Scale.of(model.learner.declared[name], history.units.reward_sd)
                for term in terms:
                    for names, weights in model.contrasts(term, history.cells).items():
                        columns[slope := ":".join([name, *names])], self.scales[slope] = weights, scale
            links.append(LinkFunction(*scale[:4], places.index(name), first, len(columns), has_slopes))
        self.names = list(columns)
        self.weights = np.ascontiguousarray(
            np.reshape(list(columns.values()), (-1, history.n_cells)).T, float
        )
        self.links = np.array(links, float).reshape(-1, len(LinkFunction._fields))
        known = self.held | switches(model.learner)
        self.blank = np.array([known.get(name, 0) for name in places] * history.n_cells, float)

    def values(self, estimates: Mapping[str, float]) -> Floats:
        """Return the parameters' values in every cell, as the flat array that the likelihood takes."""
        coefficients, values = np.array([estimates[name] for name in self.names], float), self.blank.copy()
        fill_values(coefficients, self.weights, self.links, values)
        return values


def _level_columns(model: Model, parameter: str, history: History) -> dict[str, Floats]:
    """Return an indicator column over the cells for each level of the parameter's factor.

    A level that cannot be estimated for this person takes the value of the first that can.
    """
    factor = model.factor_of(parameter)
    assert factor
    levels, matters = history.cells[factor.name], history.is_fitted
    if not model.by:
        matters = matters | ~np.isnan(history.trials["reward"])
    met = set(levels[history.cell_of_trial[matters]])
    met_levels = [level for level in factor.levels if level in met] or [factor.levels[0]]
    columns = {f"{parameter}[{level}]": levels == level for level in met_levels}
    columns[f"{parameter}[{met_levels[0]}]"] = ~np.isin(levels, met_levels[1:])
    return {name: np.where(levels == "", 1 / len(columns), flags) for name, flags in columns.items()}

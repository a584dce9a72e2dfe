"""The densities of the hierarchical model, as the compiled sampler evaluates them."""

from typing import NamedTuple

import numpy as np
from numba import types
from numpy.typing import NDArray

from ...learners.compiled import SIGNATURE, VECTOR, Likelihood
from ...learners.contract import Floats
from ...learners.jit import compiled_at_first_call, small_step
from ..fitting.coding import MATRIX, fill_values


class Data(NamedTuple):
    trials: Floats
    """Everyone's packed trials, end to end."""
    first_trials: NDArray[np.int64]
    first_cells: NDArray[np.int64]
    """Where each person's trials and cells begin, and where the last person's end."""
    weights: Floats
    links: Floats
    values: Floats
    """These three are arguments of `fill_values`, for everyone's cells. Each chain copies `values`."""
    predictors: Floats
    """The design matrix: a row for each person, with 1 and then their predictors."""
    conditions: NDArray[np.int64]
    prior_means: Floats
    """The prior mean of each coordinate's population mean."""
    prior_sds: Floats
    """The prior SDs of each coordinate's mean and effects; 0 for an effect that it does not have."""
    sd_priors: Floats
    """The scale of the half-normal prior of each coordinate's SDs."""

    def for_one_thread(self) -> "Data":
        """Return a copy with its own `values` array, which the likelihood writes to."""
        return self._replace(values=self.values.copy())


CUBE, PLACES, LIKELIHOOD = types.float64[:, :, ::1], types.int64[::1], types.FunctionType(SIGNATURE)
DATA = types.NamedTuple(
    [VECTOR, PLACES, PLACES, MATRIX, MATRIX, VECTOR, MATRIX, PLACES, VECTOR, MATRIX, VECTOR], Data
)


@small_step
def nll_of(nll: Likelihood, data: Data, person: int, z: Floats) -> float:
    """Return a person's NLL at the point `z` on the unbounded scale."""
    first, end = data.first_cells[person], data.first_cells[person + 1]
    n_values = len(data.values) // len(data.weights)
    values = data.values[first * n_values : end * n_values]
    fill_values(z, data.weights[first:end], data.links, values)
    return nll(
        values, data.trials[data.first_trials[person] : data.first_trials[person + 1]], np.inf, values[:0]
    )


@small_step
def mean_of(data: Data, population: Floats, person: int, axis: int) -> float:
    """Return the population's mean on one axis, for someone with this person's predictors."""
    mean = 0.0
    for column in range(data.predictors.shape[1]):
        mean += population[axis, column] * data.predictors[person, column]
    return mean


@small_step
def sd_of(data: Data, population: Floats, person: int, axis: int) -> float:
    """Return the population's SD on one axis, in this person's condition."""
    return population[axis, data.predictors.shape[1] + data.conditions[person]]


@small_step
def log_prior(data: Data, population: Floats, person: int, z: Floats) -> float:
    """Return the log density of a person's point in the population, up to a constant.

    It omits the log of the SDs, which `log_hyperprior` counts for everyone at once.
    """
    total = 0.0
    for axis in range(len(z)):
        total -= (
            (z[axis] - mean_of(data, population, person, axis)) / sd_of(data, population, person, axis)
        ) ** 2
    return total / 2


@small_step
def log_hyperprior(data: Data, population: Floats) -> float:
    """Return the population's log prior, plus the log-SD terms that `log_prior` omits.

    The result is NaN if an SD is below 0.
    """
    total, size = 0.0, data.predictors.shape[1]
    for condition in range(population.shape[1] - size):
        count = 0
        for person in range(len(data.conditions)):
            count += data.conditions[person] == condition
        for axis in range(len(population)):
            sd = population[axis, size + condition]
            total -= (sd / data.sd_priors[axis]) ** 2 / 2 + count * np.log(sd)
    for axis in range(len(population)):
        for column in range(size):
            if data.prior_sds[axis, column]:
                deviation = population[axis, column] - (data.prior_means[axis] if column == 0 else 0)
                total -= (deviation / data.prior_sds[axis, column]) ** 2 / 2
    return total


@compiled_at_first_call(MATRIX(LIKELIHOOD, DATA, CUBE))
def negative_log_likelihoods(nll: Likelihood, data: Data, points: Floats) -> Floats:
    """Return each person's NLL at each of their points."""
    found = np.empty(points.shape[:2])
    for person in range(len(points)):
        for point in range(points.shape[1]):
            found[person, point] = nll_of(nll, data, person, points[person, point])
    return found

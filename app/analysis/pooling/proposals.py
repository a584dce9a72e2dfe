"""A person's Gaussian proposal: the approximation of their likelihood, times the population's density."""

from typing import NamedTuple

import numpy as np
from numba import types
from numpy.typing import NDArray

from ...learners.compiled import Likelihood
from ...learners.contract import Floats
from ...learners.jit import compiled_at_first_call, small_step
from ..fitting.coding import MATRIX
from .densities import CUBE, DATA, LIKELIHOOD, PLACES, Data, log_prior, mean_of, nll_of, sd_of

DEGREES_OF_FREEDOM = 6.0
"""The degrees of freedom of the t distribution that makes an independence proposal."""


class Approximation(NamedTuple):
    precisions: Floats
    information: Floats
    """For each person, the log-likelihood is about information·z − z·precisions·z / 2."""
    archive: Floats
    """Earlier draws of each person. Their differences are jumps along a ridge or between peaks."""
    population_root: Floats
    """Its rows, times standard normals, add up to a random-walk step of the population."""
    slow_axes: NDArray[np.int64] = np.zeros(0, np.int64)
    """The coordinates that get the ensemble move."""


APPROXIMATION = types.NamedTuple([CUBE, MATRIX, CUBE, MATRIX, PLACES], Approximation)


@small_step
def cholesky(matrix: Floats, information: Floats) -> float:
    """Turn a precision into its lower root R, and the information into R⁻¹ times it. Return det R.

    A normal variate is then R⁻ᵀ·(information + standard normals).
    """
    determinant = 1.0
    for row in range(len(information)):
        for column in range(row + 1):
            rest = matrix[row, column]
            for inner in range(column):
                rest -= matrix[row, inner] * matrix[column, inner]
            matrix[row, column] = np.sqrt(rest) if column == row else rest / matrix[column, column]
        for inner in range(row):
            information[row] -= matrix[row, inner] * information[inner]
        information[row] /= matrix[row, row]
        determinant *= matrix[row, row]
    return determinant


@small_step
def proposal(
    data: Data, approximation: Approximation, population: Floats, person: int, root: Floats, shift: Floats
) -> float:
    """Fill `root` and `shift` with the person's Gaussian proposal, in the form that `cholesky` leaves."""
    for axis in range(len(shift)):
        for other in range(axis + 1):
            root[axis, other] = approximation.precisions[person, axis, other]
        precision = 1 / sd_of(data, population, person, axis) ** 2
        root[axis, axis] += precision
        shift[axis] = approximation.information[person, axis] + precision * mean_of(
            data, population, person, axis
        )
    return cholesky(root, shift)


@small_step
def from_standard(root: Floats, shift: Floats, standard: Floats, z: Floats) -> None:
    """Write into `z` the point of the proposal that has these standardised coordinates."""
    for axis in range(len(z) - 1, -1, -1):
        rest = shift[axis] + standard[axis]
        for later in range(axis + 1, len(z)):
            rest -= root[later, axis] * z[later]
        z[axis] = rest / root[axis, axis]


@small_step
def to_standard(root: Floats, shift: Floats, z: Floats, standard: Floats) -> float:
    """Write the standardised `z` into `standard`, and return its log t density, up to a constant."""
    squares = 0.0
    for axis in range(len(z)):
        standard[axis] = -shift[axis]
        for later in range(axis, len(z)):
            standard[axis] += root[later, axis] * z[later]
        squares += standard[axis] ** 2
    return -(DEGREES_OF_FREEDOM + len(z)) / 2 * np.log1p(squares / DEGREES_OF_FREEDOM)


@compiled_at_first_call(MATRIX(LIKELIHOOD, DATA, APPROXIMATION, MATRIX, MATRIX))
def log_importance_weights(
    nll: Likelihood, data: Data, approximation: Approximation, population: Floats, standard: Floats
) -> Floats:
    """Return log(likelihood × prior × Jacobian) for each person and each standardised point."""
    size, people = standard.shape[1], len(data.conditions)
    root, shift, z = np.empty((size, size)), np.empty(size), np.empty(size)
    found = np.empty((people, len(standard)))
    for person in range(people):
        constant = np.log(proposal(data, approximation, population, person, root, shift))
        for axis in range(size):
            constant += np.log(np.sqrt(2 * np.pi) * sd_of(data, population, person, axis))
        for point in range(len(standard)):
            from_standard(root, shift, standard[point], z)
            found[person, point] = log_prior(data, population, person, z) - nll_of(nll, data, person, z)
            found[person, point] -= constant
    return found

"""The sampler's compiled chain. It needs no gradient, so any learner's likelihood serves as it is.

The warm-up learns a Gaussian approximation of each person's likelihood. Together with the population it gives
a Gaussian proposal for that person. The true likelihood accepts or refuses every move, so a poor
approximation only slows the chain. An iteration of this Metropolis-within-Gibbs sampler has three parts:

1. Each person moves twice, given the population: by an independence proposal (Tierney, 1994), and then by a
   random walk, by differential evolution (ter Braak and Vrugt, 2008) or to a draw from the population.
2. The population is drawn given the people, which mixes well if each person's data say much.
3. Both move together, as `joint_move` explains, which mixes well if their data say little.

A coordinate that still mixes badly also gets the costlier `ensemble_move`, in half of the iterations.
"""

import numpy as np
from numba import typeof, types
from numpy.random import Generator

from ...learners.compiled import Likelihood
from ...learners.contract import Floats
from ...learners.jit import compiled_at_first_call, step
from ..fitting.coding import MATRIX
from .densities import CUBE, DATA, LIKELIHOOD, Data, log_prior, mean_of, nll_of, sd_of
from .ensemble_move import move_ensemble
from .joint_move import copy_into, move_together
from .proposals import (
    APPROXIMATION,
    DEGREES_OF_FREEDOM,
    Approximation,
    cholesky,
    from_standard,
    proposal,
    to_standard,
)

TARGET_ACCEPTANCE, MAX_STEP_SIZE = 0.25, 1.5
"""The tuning target and the largest step of the joint move."""
FEW_COORDINATES = 3
"""With more coordinates, the population mixes slowest, so an iteration has two joint moves."""
RNG = typeof(np.random.default_rng(0))


@step
def _move_people(
    nll: Likelihood,
    data: Data,
    approximation: Approximation,
    population: Floats,
    people: Floats,
    scores: Floats,
    rng: Generator,
) -> None:
    size, archive = people.shape[1], approximation.archive
    root, shift, standard, tried = np.empty((size, size)), np.empty(size), np.empty(size), np.empty(size)
    for person in range(len(people)):
        z = people[person]
        proposal(data, approximation, population, person, root, shift)
        for move in range(2):
            prior, density = log_prior(data, population, person, z), to_standard(root, shift, z, standard)
            kind, hastings = rng.random(), 0.0
            if move == 0:  # independence, from the proposal
                stretch = np.sqrt(DEGREES_OF_FREEDOM / rng.chisquare(DEGREES_OF_FREEDOM))
                for axis in range(size):
                    standard[axis] = stretch * rng.standard_normal()
                from_standard(root, shift, standard, tried)
                hastings = density - to_standard(root, shift, tried, standard)
            elif kind < 0.5:  # a random walk, with a random step size
                step_size = 2.8 / np.sqrt(size) * rng.random()
                for axis in range(size):
                    standard[axis] += step_size * rng.standard_normal()
                from_standard(root, shift, standard, tried)
            elif kind < 0.8:  # differential evolution
                one, other = int(rng.random() * archive.shape[1]), int(rng.random() * archive.shape[1])
                for axis in range(size):
                    tried[axis] = z[axis] + archive[person, one, axis] - archive[person, other, axis]
            else:  # independence, from the population
                for axis in range(size):
                    deviation = sd_of(data, population, person, axis) * rng.standard_normal()
                    tried[axis] = mean_of(data, population, person, axis) + deviation
                hastings = prior - log_prior(data, population, person, tried)
            score = nll_of(nll, data, person, tried)
            log_ratio = scores[person] - score + log_prior(data, population, person, tried) - prior + hastings
            if -rng.standard_exponential() < log_ratio:
                scores[person] = score
                for axis in range(size):
                    z[axis] = tried[axis]


@step
def _draw_population(data: Data, population: Floats, people: Floats, rng: Generator) -> None:
    """Update the population given the people.

    The coefficients are conjugate and get a Gibbs draw. Each SD gets an independence proposal.
    """
    size = data.predictors.shape[1]
    for axis in range(len(population)):
        root, information, standard = np.zeros((size, size)), np.zeros(size), np.zeros(size)
        for row in range(size):
            root[row, row], prior_sd = 1, data.prior_sds[axis, row]
            if prior_sd > 0:
                root[row, row], standard[row] = 1 / prior_sd**2, rng.standard_normal()
                information[row] = (row == 0) * data.prior_means[axis] / prior_sd**2
                for person in range(len(people)):
                    weight = data.predictors[person, row] / sd_of(data, population, person, axis) ** 2
                    information[row] += weight * people[person, axis]
                    for column in range(row + 1):
                        if data.prior_sds[axis, column]:
                            root[row, column] += weight * data.predictors[person, column]
        cholesky(root, information)
        from_standard(root, information, standard, population[axis, :size])

        for condition in range(population.shape[1] - size):
            squares, count = 0.0, 0.0
            for person in range(len(people)):
                if data.conditions[person] == condition:
                    squares += (people[person, axis] - mean_of(data, population, person, axis)) ** 2
                    count += 1
            # Proposed as under the prior 1 / SD, and accepted by the half-normal one.
            now, tried = population[axis, size + condition], np.sqrt(squares / rng.chisquare(count))
            log_ratio = np.log(tried / now) + (now**2 - tried**2) / (2 * data.sd_priors[axis] ** 2)
            if -rng.standard_exponential() < log_ratio:
                population[axis, size + condition] = tried


@compiled_at_first_call(
    types.float64(
        LIKELIHOOD,
        DATA,
        APPROXIMATION,
        MATRIX,
        MATRIX,
        types.float64,
        types.int64,
        types.int64,
        RNG,
        CUBE,
        CUBE,
    )
)
def run_chain(
    nll: Likelihood,
    data: Data,
    approximation: Approximation,
    population: Floats,
    people: Floats,
    step_size: float,
    tuning: int,
    thinning: int,
    rng: Generator,
    population_draws: Floats,
    people_draws: Floats,
) -> float:
    """Move `population` and `people` on, fill the draws, and return the joint move's step size.

    That size is tuned to the approximation in the first `tuning` iterations, of which no draw is kept.
    """
    scores = np.empty(len(people))
    for person in range(len(people)):
        scores[person] = nll_of(nll, data, person, people[person])
    for draw in range(-tuning, len(people_draws)):
        for _ in range(thinning if draw >= 0 else 1):
            _move_people(nll, data, approximation, population, people, scores, rng)
            _draw_population(data, population, people, rng)
            for _ in range(1 + (len(population) > FEW_COORDINATES)):
                length = step_size * 2 ** (2 * rng.random() - 1)  # no one length suits every region
                accepted = move_together(nll, data, approximation, population, people, scores, length, rng)
                if draw < 0:  # Robbins–Monro
                    step_size *= np.exp((accepted - TARGET_ACCEPTANCE) / np.sqrt(10.0 + tuning + draw))
                    step_size = min(step_size, MAX_STEP_SIZE)
            if len(approximation.slow_axes) and rng.random() < 0.5:
                axis = approximation.slow_axes[int(rng.random() * len(approximation.slow_axes))]
                move_ensemble(nll, data, approximation.archive, population, people, scores, axis, rng)
        if draw >= 0:
            copy_into(population, population_draws[draw])
            copy_into(people, people_draws[draw])
    return step_size

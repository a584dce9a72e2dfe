"""The population and everyone in it move at once.

The population takes a surrogate transition (Liu, 2001, section 9.4), and each person keeps their standardised
place in their proposal. This partial non-centring (Papaspiliopoulos, Roberts and Sköld, 2007) mixes well if
people's data say little, where an SD would else stick near 0.
"""

import numpy as np
from numpy.random import Generator

from ...learners.compiled import Likelihood
from ...learners.contract import Floats
from ...learners.jit import small_step, step
from .densities import Data, log_hyperprior, log_prior, mean_of, nll_of, sd_of
from .proposals import Approximation, from_standard, proposal, to_standard

MAX_SURROGATE_STEPS = 16


@step
def move_together(
    nll: Likelihood,
    data: Data,
    approximation: Approximation,
    population: Floats,
    people: Floats,
    scores: Floats,
    step_size: float,
    rng: Generator,
) -> bool:
    """Propose a joint move of the population and all people, and return whether it was accepted."""
    size, moved = people.shape[1], population.copy()
    root, shift, standard = np.empty((size, size)), np.empty(size), np.empty(size)
    carried, new_scores = np.empty_like(people), np.empty_like(scores)
    log_ratio = -_surrogate_transition(data, approximation, moved, step_size, rng)
    if log_ratio == 0:  # the population has not moved
        return False
    log_ratio += log_hyperprior(data, moved) - log_hyperprior(data, population)
    for person in range(len(people)):
        before = proposal(data, approximation, population, person, root, shift)
        to_standard(root, shift, people[person], standard)
        log_ratio += np.log(before / proposal(data, approximation, moved, person, root, shift))  # Jacobian
        from_standard(root, shift, standard, carried[person])
        new_scores[person] = nll_of(nll, data, person, carried[person])
        log_ratio += scores[person] - new_scores[person] + log_prior(data, moved, person, carried[person])
        log_ratio -= log_prior(data, population, person, people[person])
    if not -rng.standard_exponential() < log_ratio:
        return False
    copy_into(moved, population)
    copy_into(carried, people)
    for person in range(len(people)):
        scores[person] = new_scores[person]
    return True


@step
def _surrogate_transition(
    data: Data, approximation: Approximation, population: Floats, step_size: float, rng: Generator
) -> float:
    """Move the population by a random walk on the surrogate, and return the rise in the surrogate's log.

    The surrogate costs no likelihood, but its errors add up over people and can hold a large population back.
    A step size that has been tuned short shows such errors, so the surrogate is then flattened.
    """
    size, steps = len(population), approximation.population_root
    root, shift, tried = np.empty((size, size)), np.empty(size), np.empty_like(population)
    first = now = _log_surrogate(data, approximation, population, root, shift)
    flat, trust = tried.reshape(-1), min(step_size, 1.0) ** 2
    for _ in range(min(2 * len(steps), MAX_SURROGATE_STEPS)):
        copy_into(population, tried)
        for direction in range(len(steps)):
            length = step_size * rng.standard_normal()
            for place in range(len(flat)):
                flat[place] += length * steps[direction, place]
        density = _log_surrogate(data, approximation, tried, root, shift)
        if -rng.standard_exponential() < trust * (density - now):
            now = density
            copy_into(tried, population)
    return trust * (now - first)


@small_step
def _log_surrogate(
    data: Data, approximation: Approximation, population: Floats, root: Floats, shift: Floats
) -> float:
    """Return the population's log marginal posterior, with the approximations as likelihoods."""
    total, determinants = log_hyperprior(data, population), 1.0
    for person in range(len(data.conditions)):
        determinants *= proposal(data, approximation, population, person, root, shift)
        if not 1e-100 < determinants < 1e100:  # a logarithm for each person would take longer
            total, determinants = total - np.log(determinants), 1.0
        for axis in range(len(shift)):
            mean, sd = mean_of(data, population, person, axis), sd_of(data, population, person, axis)
            total += (shift[axis] ** 2 - (mean / sd) ** 2) / 2
    total -= np.log(determinants)
    return total


@small_step
def copy_into(source: Floats, target: Floats) -> None:
    for row in range(source.shape[0]):
        for column in range(source.shape[1]):
            target[row, column] = source[row, column]

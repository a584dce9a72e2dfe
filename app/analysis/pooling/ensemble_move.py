"""The ensemble move (Neal, 2011), for a coordinate in which a few people's likelihoods have a second peak.

Each person stands at several points along the coordinate at once. Its mean and SD in the population move with
those points summed over, and then each person settles on one of them.
"""

import numpy as np
from numpy.random import Generator

from ...learners.compiled import Likelihood
from ...learners.contract import Floats
from ...learners.jit import small_step, step
from .densities import Data, log_hyperprior, log_prior, mean_of, nll_of, sd_of

ENSEMBLE, ENSEMBLE_STEPS = 8, 64


@step
def move_ensemble(
    nll: Likelihood,
    data: Data,
    archive: Floats,
    population: Floats,
    people: Floats,
    scores: Floats,
    axis: int,
    rng: Generator,
) -> None:
    """Update the population, the people and their NLL `scores` in place, by one ensemble move."""
    points = np.empty((len(people), ENSEMBLE, people.shape[1]))
    weights, tried_scores = np.empty((len(people), ENSEMBLE)), np.empty((len(people), ENSEMBLE))
    for person in range(len(people)):
        log_weights = weights[person]
        _fill_ensemble(archive[person], people[person], axis, points[person], log_weights)
        mean, sd = mean_of(data, population, person, axis), sd_of(data, population, person, axis)
        for place in range(ENSEMBLE):
            z = points[person, place]
            tried_scores[person, place] = nll_of(nll, data, person, z) if place else scores[person]
            of_other_axes = log_prior(data, population, person, z) + ((z[axis] - mean) / sd) ** 2 / 2
            log_weights[place] += of_other_axes - tried_scores[person, place]
        highest = log_weights.max()
        for place in range(ENSEMBLE):
            log_weights[place] = np.exp(log_weights[place] - highest)

    now, size = _log_ensemble(data, population, axis, points, weights), data.predictors.shape[1]
    for _ in range(ENSEMBLE_STEPS):  # random-walk Metropolis, on the log for an SD
        column = int(rng.random() * population.shape[1])
        was, length = population[axis, column], rng.standard_normal() * np.exp(-2.5 * rng.random())
        if column >= size:
            population[axis, column] *= np.exp(length)
        elif data.prior_sds[axis, column]:
            population[axis, column] += length * data.sd_priors[axis]
        tried = _log_ensemble(data, population, axis, points, weights)
        if -rng.standard_exponential() < tried - now + length * (column >= size):
            now = tried
        else:
            population[axis, column] = was

    for person in range(len(people)):
        mean, sd = mean_of(data, population, person, axis), sd_of(data, population, person, axis)
        noisy = weights[person] * np.exp(-(((points[person, :, axis] - mean) / sd) ** 2) / 2)
        for place in range(ENSEMBLE):  # the Gumbel-max trick draws one by its weight
            noisy[place] /= rng.standard_exponential()
        chosen = noisy.argmax()
        scores[person] = tried_scores[person, chosen]
        for other in range(people.shape[1]):
            people[person, other] = points[person, chosen, other]


@step
def _fill_ensemble(archive: Floats, z: Floats, axis: int, points: Floats, log_weights: Floats) -> None:
    """Fill `points` with an ensemble through `z`, and `log_weights` with its log weights.

    The points are at even steps of the CDF of a t distribution with 2 degrees of freedom. They lie along the
    archive's regression on that axis. Starting from any of them would give the same set.
    """
    centre, width = archive[:, axis].mean(), archive[:, axis].std() + 1e-9
    x = (z[axis] - centre) / width
    first = 0.5 + x / (2 * np.sqrt(2 + x**2))
    for place in range(ENSEMBLE):
        share = (first + place / ENSEMBLE) % 1
        x = (2 * share - 1) / np.sqrt(2 * share * (1 - share))
        log_weights[place] = 1.5 * np.log(2 + x**2)
        points[place, axis] = centre + width * x
    for other in range(len(z)):
        if other != axis:
            slope = 0.0
            for draw in range(len(archive)):
                slope += (archive[draw, axis] - centre) * archive[draw, other] / (len(archive) * width**2)
            for place in range(ENSEMBLE):
                points[place, other] = z[other] + slope * (points[place, axis] - z[axis])


@small_step
def _log_ensemble(data: Data, population: Floats, axis: int, points: Floats, weights: Floats) -> float:
    total = log_hyperprior(data, population)
    for person in range(len(points)):
        mean, sd, summed = mean_of(data, population, person, axis), sd_of(data, population, person, axis), 0.0
        for place in range(ENSEMBLE):
            summed += weights[person, place] * np.exp(-(((points[person, place, axis] - mean) / sd) ** 2) / 2)
        total += np.log(summed)
    return total

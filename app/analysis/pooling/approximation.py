"""Learning, from earlier draws, the Gaussian approximations from which the sampler proposes its moves."""

import numpy as np

from ...learners.contract import Floats
from .densities import negative_log_likelihoods
from .hierarchy import Hierarchy
from .proposals import Approximation

ARCHIVED_DRAWS = 64
REGRESSED_DRAWS, MOST_REGRESSED = 200, 8
"""A quadratic in more coordinates would have too many coefficients for so many draws."""


def blank_approximation(hierarchy: Hierarchy) -> Approximation:
    """Return the approximation that the warm-up starts with, in which every likelihood is flat."""
    people, widths, is_sampled = len(hierarchy.histories), hierarchy.data.sd_priors, hierarchy.is_sampled
    size = len(widths)
    archive = np.random.default_rng(0).normal(0, 0.1 * widths, (people, ARCHIVED_DRAWS, size))
    root = np.diag(widths.repeat(is_sampled.shape[1]))[is_sampled.ravel()] / (5 * np.sqrt(people))
    return Approximation(np.zeros((people, size, size)), np.zeros((people, size)), archive, root)


def learn_approximation(hierarchy: Hierarchy, population: Floats, people: Floats) -> Approximation:
    """Fit the sampler's approximations to earlier draws. The first axis of both arrays is the draw."""
    if people.shape[2] <= MOST_REGRESSED:
        precisions, information = _by_regression(hierarchy, _spaced(people, REGRESSED_DRAWS))
    else:
        precisions, information = _by_moments(hierarchy, population, people)
    is_sampled = hierarchy.is_sampled
    spread = np.cov(population[:, is_sampled].T) + 1e-10 * np.eye(count := is_sampled.sum())
    root = np.zeros((count, is_sampled.size))
    root[:, is_sampled.ravel()] = np.linalg.cholesky(spread).T / np.sqrt(count)
    parts = precisions, information, _spaced(people, ARCHIVED_DRAWS), root
    return Approximation(*map(np.ascontiguousarray, parts))


def _spaced(people: Floats, count: int) -> Floats:
    """Return `count` evenly spaced draws of each person, with the person as the first axis."""
    return np.ascontiguousarray(people[np.linspace(0, len(people) - 1, count).astype(int)].transpose(1, 0, 2))


def _by_regression(hierarchy: Hierarchy, points: Floats) -> tuple[Floats, Floats]:
    """Return each person's precision and information, from a quadratic fit to their NLL.

    The fit is by least squares (Salimans and Knowles, 2013). Unlike moments, it finds no curvature along a
    flat ridge, so the population can move along the ridge.
    """
    scores = negative_log_likelihoods(hierarchy.likelihood, hierarchy.data.for_one_thread(), points)
    scores = np.where(np.isfinite(scores).all(axis=1, keepdims=True), scores, 0)
    count, size = points.shape[1:]
    centres = points.mean(axis=1)
    deviations = points - centres[:, None]
    whitening = np.linalg.inv(np.linalg.cholesky(deviations.mT @ deviations / count + 1e-8 * np.eye(size)))
    x, (rows, columns) = deviations @ whitening.mT, np.triu_indices(size)
    terms = np.concatenate([x, x[..., rows] * x[..., columns]], axis=2)
    terms -= terms.mean(axis=1, keepdims=True)
    fitted = np.linalg.solve(terms.mT @ terms + 1e-6 * np.eye(terms.shape[2]), terms.mT @ scores[..., None])
    upper = np.zeros((len(points), size, size))
    upper[:, rows, columns] = fitted[:, size:, 0]
    curvatures, directions = np.linalg.eigh(upper + upper.mT)
    precisions = whitening.mT @ (directions * curvatures.clip(0)[:, None]) @ directions.mT @ whitening
    return precisions, (precisions @ centres[..., None] - whitening.mT @ fitted[:, :size])[..., 0]


def _by_moments(hierarchy: Hierarchy, population: Floats, people: Floats) -> tuple[Floats, Floats]:
    """Return each person's precision and information, from the moments of their draws.

    A person's likelihood is their posterior with the population's distribution divided out.
    """
    size, centres = people.shape[2], people.mean(axis=0)
    deviations = (people - centres).transpose(1, 2, 0)
    covariances = deviations @ deviations.transpose(0, 2, 1) / len(people) + 1e-8 * np.eye(size)

    data, (coefficients, sds) = hierarchy.data, hierarchy.split(population)
    expected = data.predictors @ coefficients.mean(axis=0).T
    variances = (sds**2).mean(axis=0).T[data.conditions] + coefficients[:, :, 0].var(axis=0)
    # In units of the population's SD, a direction in which the posterior is no narrower holds no information.
    units = np.sqrt(variances[:, :, None] * variances[:, None])
    spreads, directions = np.linalg.eigh(covariances / units)
    precisions = (
        (directions * np.maximum(1 / spreads - 1, 0)[:, None]) @ directions.transpose(0, 2, 1) / units
    )
    information = np.einsum("pij,pj->pi", precisions, centres) + (centres - expected) / variances
    return precisions, information

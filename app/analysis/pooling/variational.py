"""A hierarchical fit in about a second, for when dozens of models must be tried.

Each person's log-likelihood is replaced by the quadratic that fits it best where their posterior lies
(Salimans and Knowles, 2013). Given those, the people integrate out exactly, as in a linear mixed model, and
the population's coefficients have a normal posterior. The two steps alternate until nothing moves. Unlike
Laplace's method, the quadratic covers the posterior's whole width, which matters near a bound.
"""

from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from scipy import special, stats

from ...learners.contract import Floats
from ...tables.facts import Flags
from .densities import Data, negative_log_likelihoods
from .hierarchy import Coordinate, Hierarchy

MAX_ROUNDS, ROUNDS_WITH_SDS_HELD = 150, 3
FIRST_SD = 0.3
"""How far around each person's start the first points lie, in widths of the scale."""
LEAST_SD = 0.3
"""Points lie as if people differed by at least this many widths."""
LARGEST_STEP, LONGEST_MOVE = 0.6, 0.7
"""The share of a new quadratic that is taken, and how far that may move a population's mean, in widths."""
WORST_SCORE = 60
"""A point's NLL counts as at most this far above the person's median, so that no wild point rules."""
HIGHER = 1
"""Someone is moved to a point whose log posterior is this much above that of where they have settled."""
DRAWS, EVIDENCE_POINTS = 8000, 256


class Care(NamedTuple):
    points: float
    """Pairs of points for each curvature that is estimated."""
    settled: float
    """A fit has converged once a whole step would move no coefficient by more than this share of its SD."""


FOR_EFFECTS = Care(2, 0.03)
FOR_EVIDENCE = Care(1.25, 0.6)
"""The evidence is at its peak near the end, and so hardly changes there."""


class Quadratics(NamedTuple):
    """For each person, the log-likelihood is about information·z − z·precisions·z / 2."""

    precisions: Floats
    information: Floats

    def toward(self, other: "Quadratics", share: float) -> "Quadratics":
        return Quadratics(*(own + share * (new - own) for own, new in zip(self, other, strict=True)))


class Gaussian(NamedTuple):
    """The posterior that follows from some quadratics. All of it is in terms of the hierarchy's axes."""

    coefficients: Floats
    covariance: Floats
    """Of the flattened coefficients."""
    sds: Floats
    informed: Floats
    """For each SD, the number of people's worth of data that bear on it."""
    people: Floats
    own_covariances: Floats
    """Each person's covariance, given the population."""
    covariances: Floats
    """Each person's covariance, including the uncertainty of the population."""


class QuickFit(NamedTuple):
    hierarchy: Hierarchy
    posterior: Gaussian
    has_converged: bool
    quadratics: Quadratics

    @property
    def people(self) -> dict[Coordinate, Floats]:
        return dict(
            zip(self.hierarchy.coordinates, self.hierarchy.rotation @ self.posterior.people.T, strict=True)
        )

    def population_draws(self) -> Floats:
        """Draw populations as the sampler gives them. Their t distribution allows for unknown SDs."""
        coefficients, covariance, sds = self.posterior[:3]
        rng, freedom = np.random.default_rng(0), max(len(self.posterior.people) - coefficients.shape[1], 3)
        normal = rng.multivariate_normal(np.zeros(len(covariance)), covariance, DRAWS, method="eigh")
        deviations = normal * np.sqrt(freedom / rng.chisquare(freedom, (DRAWS, 1)))
        drawn = coefficients + deviations.reshape(DRAWS, *coefficients.shape)
        return np.concatenate([drawn, np.broadcast_to(sds, (DRAWS, *sds.shape))], axis=2)

    def log_evidence(self) -> float:
        """Return the log probability of the data, with the people and the population integrated out.

        Each person is integrated by importance sampling, and the population by Laplace's method.
        """
        data, (coefficients, covariance, sds, informed, people, own_covariances, _) = (
            self.hierarchy.data,
            self.posterior,
        )
        standard = _pairs_of_points(people.shape[1], EVIDENCE_POINTS // 2) @ _turns(*people.shape).mT
        roots = np.linalg.cholesky(own_covariances)
        points = people[:, None] + standard @ roots.mT
        expected, spreads = data.predictors @ coefficients.T, sds.T[data.conditions]
        weights = (standard**2 - ((points - expected[:, None]) / spreads[:, None]) ** 2).sum(axis=2) / 2
        weights -= negative_log_likelihoods(self.hierarchy.likelihood, data.for_one_thread(), points)
        of_people = special.logsumexp(weights, axis=1, b=1 / weights.shape[1]).sum()
        of_people += np.log(np.diagonal(roots, axis1=1, axis2=2) / spreads).sum()

        has, deviations = data.prior_sds > 0, coefficients - _prior_means(data)
        of_coefficients = (
            -((deviations[has] / data.prior_sds[has]) ** 2).sum() / 2 - np.log(data.prior_sds[has]).sum()
        )
        of_coefficients += np.linalg.slogdet(covariance[np.ix_(has.ravel(), has.ravel())])[1] / 2
        relative = sds / data.sd_priors[:, None]
        curvatures = 1 + relative**2 + 2 * informed**2 / np.bincount(data.conditions)  # of the log of each SD
        of_sds = np.log(2 * relative) - relative**2 / 2 - np.log(curvatures) / 2
        return float(of_people + of_coefficients + of_sds.sum())


def quick_fit(hierarchy: Hierarchy, start: Mapping[Coordinate, Floats], care: Care = FOR_EFFECTS) -> QuickFit:
    """Fit a hierarchical model by a Gaussian approximation, starting from a similar model's estimates."""
    data, widths = hierarchy.data.for_one_thread(), hierarchy.data.sd_priors
    quadratics = _around(_starting_people(hierarchy, start), widths)
    sds = np.outer(widths / 2, np.ones(len(hierarchy.conditions)))
    fit = _settle(hierarchy, data, quadratics, sds, care)
    is_stuck, peaks = _higher_peaks(hierarchy, data, fit.posterior)
    if not is_stuck.any():
        return fit
    for own, moved in zip(fit.quadratics, _around(peaks, widths), strict=True):
        own[is_stuck] = moved[is_stuck]
    return _settle(hierarchy, data, fit.quadratics, fit.posterior.sds, care)


def _around(people: Floats, widths: Floats) -> Quadratics:
    """Return quadratics that hold each person near this point, until measured ones take their place."""
    precisions = (FIRST_SD * widths) ** -2
    return Quadratics(np.tile(np.diag(precisions), (len(people), 1, 1)), people * precisions)


def _higher_peaks(hierarchy: Hierarchy, data: Data, posterior: Gaussian) -> tuple[Flags, Floats]:
    """Return which people are stuck on a lesser peak, and each person's best of many trial points."""
    expected, spreads = data.predictors @ posterior.coefficients.T, posterior.sds.T[data.conditions]
    standard = _pairs_of_points(expected.shape[1], EVIDENCE_POINTS // 2) @ _turns(*expected.shape).mT
    standard = np.concatenate([((posterior.people - expected) / spreads)[:, None], 1.3 * standard], axis=1)
    points = expected[:, None] + spreads[:, None] * standard
    scores = negative_log_likelihoods(hierarchy.likelihood, data, points) + (standard**2).sum(axis=2) / 2
    return scores.min(axis=1) < scores[:, 0] - HIGHER, points[np.arange(len(points)), scores.argmin(axis=1)]


def _settle(hierarchy: Hierarchy, data: Data, quadratics: Quadratics, sds: Floats, care: Care) -> QuickFit:
    """Measure the quadratics and solve for the posterior in turn. Steps shrink if they overshoot."""
    posterior, widths = solve_mixed_model(data, quadratics, sds, 0), data.sd_priors
    step, last_move = LARGEST_STEP, np.zeros(posterior.coefficients.shape)
    for number in range(MAX_ROUNDS):
        if (measured := _measure(hierarchy, data, posterior, care)) is None:
            break
        sd_updates, taken = 2 * (number >= ROUNDS_WITH_SDS_HELD), step
        while True:
            tried = solve_mixed_model(data, quadratics.toward(measured, taken), posterior.sds, sd_updates)
            shift = np.sqrt((((tried.people - posterior.people) / widths) ** 2).mean(axis=0)).max()
            if shift < LONGEST_MOVE or taken < 1e-3:
                break
            taken /= 2
        errors = np.sqrt(np.diag(tried.covariance)).reshape(last_move.shape)
        move = (tried.coefficients - posterior.coefficients) / (errors + 1e-12)
        change = max(np.abs(move).max(), np.abs(np.log(tried.sds / posterior.sds)).max()) / taken
        quadratics, posterior = quadratics.toward(measured, taken), tried
        if change < care.settled and number > 2 * ROUNDS_WITH_SDS_HELD:
            return QuickFit(hierarchy, posterior, True, quadratics)
        overshot = (move * last_move).sum() < 0
        step, last_move = max(0.6 * step, 0.05) if overshot else min(1.15 * step, LARGEST_STEP), move
    return QuickFit(hierarchy, posterior, False, quadratics)


def _starting_people(hierarchy: Hierarchy, start: Mapping[Coordinate, Floats]) -> Floats:
    """Start a new part's parameters near where it has no effect."""
    learner, columns = hierarchy.model.learner, []
    known = {
        coordinate._replace(parameter=heir): values
        for coordinate, values in start.items()
        for heir in learner.standing_for(coordinate.parameter)
    }
    for axis in hierarchy.coordinates:
        scale, neutral = hierarchy.scales[axis.parameter], learner.gathered("NO_EFFECT").get(axis.parameter)
        usual = 0.0 if axis.term else hierarchy.prior_of(axis.parameter)[0]
        if isinstance(neutral, int | float) and not axis.term:
            usual = float(np.clip(scale.unbounded(np.float64(neutral)), -2, 2))
        columns.append(np.broadcast_to(known.get(axis, usual), len(hierarchy.histories)))
    return np.column_stack(columns) @ hierarchy.rotation


def _measure(hierarchy: Hierarchy, data: Data, posterior: Gaussian, care: Care) -> Quadratics | None:
    """Fit a quadratic to each person's NLL, at points that cover their posterior.

    Negative curvature is set to zero. The result is None if someone's NLL is mostly infinite.
    """
    count, size = posterior.people.shape
    pairs = round(care.points * (8 + size * (size + 1) / 2))
    regression, turns = _regression(size, pairs), _turns(count, size)
    # Noise in a curvature narrows the points, which adds to that noise. A least SD stops the spiral.
    narrow = posterior.sds.T[data.conditions]
    spreads = np.maximum(narrow, LEAST_SD * data.sd_priors)
    eased = np.linalg.inv(posterior.own_covariances) + np.eye(size) * (spreads**-2 - narrow**-2)[:, None]
    roots = (
        np.linalg.cholesky(posterior.covariances - posterior.own_covariances + np.linalg.inv(eased)) @ turns
    )
    points = posterior.people[:, None] + _pairs_of_points(size, pairs) @ roots.mT
    scores = negative_log_likelihoods(hierarchy.likelihood, data, points)
    if not np.isfinite(medians := np.median(scores, axis=1, keepdims=True)).all():
        return None
    # A matrix product would wake BLAS's threads, which then spin beside the likelihood.
    fitted = np.einsum("np,pc->nc", np.minimum(scores - medians, WORST_SCORE), regression)
    upper, whitening = np.zeros((count, size, size)), np.linalg.inv(roots)
    upper[:, *np.triu_indices(size)] = fitted[:, size:]
    units = spreads[:, :, None] * spreads[:, None]
    curvatures, directions = np.linalg.eigh(whitening.mT @ (upper + upper.mT) @ whitening * units)
    precisions = (directions * curvatures.clip(0)[:, None]) @ directions.mT / units
    return Quadratics(
        precisions, np.matvec(precisions, posterior.people) - np.vecmat(fitted[:, :size], whitening)
    )


def solve_mixed_model(data: Data, quadratics: Quadratics, sds: Floats, sd_updates: int) -> Gaussian:
    """Solve the linear mixed model, and move its SDs toward their mode by MacKay's (1992) fixed point."""
    (precisions, information), (size, columns) = quadratics, data.prior_sds.shape
    spreads = sds.T[data.conditions]
    own_covariances: Any = np.linalg.inv(precisions + np.eye(size) / spreads[:, None] ** 2)
    pulls = own_covariances / spreads[:, None] ** 2  # how far a person follows the population's mean

    # The coefficients, with the people integrated out. One whose prior SD is 0 stays at 0.
    outer = data.predictors[:, :, None] * data.predictors[:, None]
    total = np.tensordot(precisions @ pulls, outer, (0, 0)).transpose(0, 2, 1, 3).reshape(size * columns, -1)
    units, prior_means = np.outer(data.prior_sds, data.prior_sds), _prior_means(data)
    covariance = np.linalg.inv(np.eye(len(total)) + total * units) * units
    slopes = np.vecmat(information - precisions @ data.prior_means, pulls).T @ data.predictors
    coefficients = prior_means + (covariance @ slopes.ravel()).reshape(size, columns)

    expected = data.predictors @ coefficients.T
    people = np.matvec(own_covariances, information) + np.matvec(pulls, expected)
    of_means = np.tensordot(outer, covariance.reshape(size, columns, size, columns), ((1, 2), (1, 3)))
    lags = pulls - np.eye(size)
    variances = np.diagonal(own_covariances + lags @ of_means @ lags.mT, axis1=1, axis2=2)
    members = np.eye(sds.shape[1])[data.conditions]
    informed = ((1 - variances / spreads**2).T @ members).clip(0)
    if sd_updates:
        squares = ((people - expected) ** 2).T @ members
        moved = np.sqrt((squares + sds**2) / (informed + (sds / data.sd_priors[:, None]) ** 2)).clip(
            sds / 1.5, 1.5 * sds
        )
        return solve_mixed_model(data, quadratics, moved, sd_updates - 1)
    covariances = own_covariances + pulls @ of_means @ pulls.mT
    return Gaussian(coefficients, covariance, sds, informed, people, own_covariances, covariances)


def _prior_means(data: Data) -> Floats:
    return np.outer(data.prior_means, np.arange(data.prior_sds.shape[1]) == 0)


@cache
def _pairs_of_points(size: int, pairs: int) -> Floats:
    """Return opposite pairs of quasi-random points, with exactly the covariance of a standard normal."""
    half = special.ndtri(stats.qmc.Sobol(size, rng=0).random_base2(pairs.bit_length())[:pairs])
    half = half @ np.linalg.inv(np.linalg.cholesky(half.T @ half / pairs)).T
    return np.concatenate([half, -half])


@cache
def _turns(count: int, size: int) -> Floats:
    """Return a rotation for each person, so that the errors of one set of points cancel over people."""
    return np.linalg.qr(np.random.default_rng(0).normal(size=(count, size, size)))[0]


@cache
def _regression(size: int, pairs: int) -> Floats:
    """Return the matrix that takes scores at those points to their slopes and then their curvatures."""
    points, (rows, columns) = _pairs_of_points(size, pairs), np.triu_indices(size)
    terms = np.hstack([points, points[:, rows] * points[:, columns]])
    return np.linalg.pinv(terms - terms.mean(axis=0)).T

"""What a quick fit would find with other people: some of its own left out, or drawn again and again.

Each person's likelihood stays the quadratic that the fit measured, so no likelihood is computed again.
"""

from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ...learners.contract import Floats
from .hierarchy import Hierarchy
from .variational import Quadratics, QuickFit, solve_mixed_model

Measure = Callable[[Hierarchy, Floats], Floats]
"""A function that gives a finding's size in each draw of a hierarchy's population."""
SD_UPDATES, NUDGE = 12, 1e-4


class Contributions(NamedTuple):
    """What each person adds to the posterior of the coefficients, which is normal given the SDs."""

    fit: QuickFit
    precisions: Floats
    slopes: Floats
    """The gradients at the fit's coefficients. Both arrays omit the coefficients that are held at 0."""

    @classmethod
    def of(cls, fit: QuickFit, sds: Floats | None = None) -> Self:
        """Compute each person's contribution, given these population SDs or else the fit's own."""
        data, (precisions, information) = fit.hierarchy.data, fit.quadratics
        spreads = (fit.posterior.sds if sds is None else sds).T[data.conditions]
        pulls = np.linalg.inv(precisions + np.eye(spreads.shape[1]) / spreads[:, None] ** 2)
        pulls /= spreads[:, None] ** 2
        expected = data.predictors @ fit.posterior.coefficients.T
        slopes = np.vecmat(information - np.matvec(precisions, expected), pulls)
        axes, columns = np.nonzero(data.prior_sds)
        predictors = data.predictors[:, columns]
        marginal = (precisions @ pulls)[:, axes][:, :, axes] * predictors[:, :, None] * predictors[:, None]
        return cls(fit, marginal, slopes[:, axes] * predictors)

    def estimates(self, measure: Measure, counts: Floats) -> tuple[Floats, Floats]:
        """Return a finding's posterior mean and SD for each row of `counts`.

        A row says how many times each person is in the sample.
        """
        data, coefficients = self.fit.hierarchy.data, self.fit.posterior.coefficients
        axes, columns = np.nonzero(data.prior_sds)
        prior_precisions = data.prior_sds[axes, columns] ** -2
        from_prior = data.prior_means[axes] * (columns == 0) - coefficients[axes, columns]
        precisions = np.tensordot(counts, self.precisions, 1) + np.diag(prior_precisions)
        size, gradient = self._linearised(measure)
        weights = np.linalg.solve(precisions, np.broadcast_to(gradient[:, None], (len(counts), len(axes), 1)))
        moves = np.vecdot(weights[..., 0], counts @ self.slopes + prior_precisions * from_prior)
        return size + moves, np.sqrt(weights[..., 0] @ gradient)

    def _linearised(self, measure: Measure) -> tuple[float, Floats]:
        axes, columns = np.nonzero(self.fit.hierarchy.data.prior_sds)
        population = np.hstack([self.fit.posterior.coefficients, self.fit.posterior.sds])
        nudged = np.tile(population, (len(axes) + 1, 1, 1))
        nudged[np.arange(1, len(nudged)), axes, columns] += NUDGE
        size, *others = measure(self.fit.hierarchy, nudged)
        return size, (np.array(others) - size) / NUDGE


def sds_among(fit: QuickFit, people: NDArray[np.int64]) -> Floats:
    """Return the population's SDs as a fit to only these people would find them."""
    data = fit.hierarchy.data
    data = data._replace(predictors=data.predictors[people], conditions=data.conditions[people])
    quadratics = Quadratics(*(array[people] for array in fit.quadratics))
    return solve_mixed_model(data, quadratics, fit.posterior.sds, SD_UPDATES).sds


def most_influential(fit: QuickFit, measure: Measure) -> str:
    """Return the participant without whom a finding would lie the fewest SDs from 0."""
    count = len(fit.hierarchy.histories)
    counts = np.vstack([np.ones(count), 1 - np.eye(count)])
    sizes, sds = Contributions.of(fit).estimates(measure, counts)
    return fit.hierarchy.histories[int((np.sign(sizes[0]) * sizes / sds)[1:].argmin())].participant

"""Finding the chains that have settled on a negligible peak of the posterior, during the warm-up.

The valley between two peaks deepens with every participant. In a large study no chain crosses it, so a chain
that began near a low peak would stay there, and the chains would never agree. Such a chain starts again from
the best one, as outlier chains do in DREAM (Vrugt et al., 2009). Chains on peaks of similar height are left
apart, so that R-hat shows their disagreement.
"""

import numpy as np
from scipy import special

from ...learners.contract import Floats
from ...tables.facts import Flags
from .densities import negative_log_likelihoods
from .hierarchy import Hierarchy

POINTS = 128
"""Each person's integral uses this many points near their draws, and as many from the population."""
NEGLIGIBLE, ERROR_A_PERSON = 20, 0.05
"""A peak is negligible if its log height is this far below the best, beyond the error of the integrals."""


def negligible(heights: Floats, people: int) -> Flags:
    """Return whether each of these log heights is negligible beside the greatest."""
    return heights < heights.max() - NEGLIGIBLE - ERROR_A_PERSON * people


def log_height(hierarchy: Hierarchy, population: Floats, people: Floats) -> float:
    """Return the log probability of the data at the mean of one chain's draws of the population.

    The people are integrated out by defensive importance sampling (Hesterberg, 1995), which also covers the
    peaks of a person's likelihood that the chain has not visited.
    """
    data, (count, size) = hierarchy.data.for_one_thread(), people.shape[1:]
    coefficients, sds = hierarchy.split(population.mean(axis=0))
    deviations = (people - people.mean(axis=0)).transpose(1, 0, 2)
    own_covariances = 1.5 * deviations.mT @ deviations / len(people) + 1e-8 * np.eye(size)
    # The first axis runs over the mixture's two parts: the population, and the person's own draws.
    centres = np.stack([data.predictors @ coefficients.T, people.mean(axis=0)])[:, :, None]
    roots = np.stack([sds.T[data.conditions, None] * np.eye(size), np.linalg.cholesky(own_covariances)])
    normals = np.random.default_rng(0).normal(size=(2, count, POINTS, size))
    points = np.concatenate(centres + normals @ roots.mT, axis=1)
    densities = -(((points - centres) @ np.linalg.inv(roots).mT) ** 2).sum(axis=3) / 2
    densities -= np.linalg.slogdet(roots)[1][..., None]
    weights = densities[0] - np.logaddexp(*densities)
    weights -= np.nan_to_num(negative_log_likelihoods(hierarchy.likelihood, data, points), nan=np.inf)
    return float(special.logsumexp(weights, axis=1, b=1 / POINTS).sum())

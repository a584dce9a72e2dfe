"""How well a hierarchical model predicts each participant, with their parameters integrated out."""

from typing import NamedTuple

import numpy as np
from scipy import special, stats

from ...learners.contract import Floats
from ...tables.facts import Flags
from .hierarchy import Hierarchy
from .proposals import DEGREES_OF_FREEDOM as TAILS
from .proposals import log_importance_weights
from .sampling import CHAINS, Posterior

FINE, COARSE = 512, 8
"""Points for the integral at the population's posterior mean, and for how it changes with each draw."""
DRAWS_A_CHAIN = 100
MAX_PARETO_K = 1 - 1 / np.log10(CHAINS * DRAWS_A_CHAIN)
"""ArviZ's limit on Pareto k for this number of draws (Vehtari et al., 2024)."""


class Evidence(NamedTuple):
    """Measures of a model's predictions. Each field has a value for each person."""

    log_marginal: Floats
    """The log marginal likelihood, at the posterior mean of the population."""
    left_out: Floats
    """The log probability of their choices, from the others alone (PSIS-LOO; Vehtari et al., 2017)."""
    is_unreliable: Flags


def weigh(hierarchy: Hierarchy, posterior: Posterior) -> Evidence:
    """Return each person's marginal and leave-one-out log likelihood, by importance sampling."""
    from arviz_stats.base import array_stats  # slow to import

    nll, data, size = hierarchy.likelihood, hierarchy.data.for_one_thread(), posterior.people.shape[-1]
    uniform = stats.qmc.Sobol(size + 1, rng=0).random(FINE)
    points = special.ndtri(uniform[:, 1:]) * np.sqrt(TAILS / stats.chi2.ppf(uniform[:, :1], TAILS))
    densities = stats.multivariate_t(np.zeros(size), df=TAILS).logpdf(points)

    def integrate(population: Floats, count: int) -> Floats:
        weights = log_importance_weights(nll, data, posterior.approximation, population, points[:count])
        weights -= densities[:count]
        return np.logaddexp.reduce(weights, axis=1) - np.log(count)

    centre = posterior.population.mean(axis=(0, 1))
    at_centre = integrate(centre, FINE)
    # The same few points serve every draw, so their error is nearly the same in all, and can be taken off.
    by_draw = np.array(
        [
            [integrate(draw, COARSE) for draw in chain[:: -(-len(chain) // DRAWS_A_CHAIN)]]
            for chain in posterior.population
        ]
    )
    with np.errstate(all="ignore"):
        by_draw += at_centre - integrate(centre, COARSE)
        is_finite = np.isfinite(by_draw).all(axis=(0, 1)) & (np.ptp(by_draw, axis=(0, 1)) > 1e-9)
    left_out, pareto_k = at_centre.copy(), np.where(np.isfinite(by_draw).all(axis=(0, 1)), 0, np.inf)
    if is_finite.any():
        with np.errstate(all="ignore"):
            left_out[is_finite], pareto_k[is_finite], _ = array_stats.loo(
                by_draw[..., is_finite], chain_axis=0, draw_axis=1
            )
    # Smoothing fails where one draw has all the weight, and a sum would silently leave that person out.
    has_failed = np.isnan(left_out)
    is_unreliable = has_failed | ~(pareto_k <= MAX_PARETO_K)
    return Evidence(at_centre, np.where(has_failed, at_centre, left_out), is_unreliable)

"""The choice and its response time come from a drift diffusion (Ratcliff, 1978; Pedersen et al., 2017).

Evidence starts halfway between two bounds, with noise of SD 1, and drifts toward an arm by that arm's logit
less the other's. From halfway, both series of Navarro and Fuss (2009) for the time to reach a bound take the
form 1 − 3q + 5q³ − 7q⁶, with q under 0.002, so three terms are exact to seven digits.
"""

import numpy as np
from numpy.random import Generator

from ..contract import Arms, Floats, Parameter, Params
from . import exp_minus, timed
from .timed import wald_survival

TITLE = "a drift diffusion"
EQUATION = (
    "The choice and its time come from a diffusion with noise of SD 1, which starts halfway between two "
    "bounds that are `boundary` apart, and drifts at the difference of the two logits. `non_decision` "
    "seconds are added, and a share `outliers` of responses are strays, even over the arms and over time"
)
PARAMETERS = {
    "boundary": Parameter(0.05, 20, (0.9, 2), "distance between the bounds", between_people=0.25)
} | timed.PARAMETERS
NEEDS = {"one", "two", "times"}
EARLY = 1 / (2 * np.pi)
"""Before this time, in units of the boundary squared, the series for short times is the quicker."""
TIMES = np.geomspace(1e-4, 5, 600)
"""The grid from which decision times are drawn, in units of the boundary squared."""


def density(params: Params, logits: Floats, offer: Arms, arm: int, time: float) -> tuple[float, float]:
    return first_passage(time, drift_toward(arm, logits, offer), params.boundary)


def first_passage(time: float, drift: float, boundary: float) -> tuple[float, float]:
    """Return the density of first reaching, at this time, the bound that the drift is toward."""
    scaled = time / boundary**2
    decay = 1 / (8 * scaled) if scaled < EARLY else np.pi**2 * scaled / 2
    height = 1 / np.sqrt(8 * np.pi * scaled**3) if scaled < EARLY else np.pi
    q = exp_minus(8 * decay)
    series = 1 - 3 * q + 5 * q**3 - 7 * q**6
    return decay + drift * (drift * time - boundary) / 2, height * series / boundary**2


def survival(params: Params, logits: Floats, offer: Arms, time: float) -> float:
    """Return the probability that neither bound has been reached by this time.

    Either series is integrated term by term. Each term of the series for short times is a Wald distribution.
    """
    scaled, total = time / params.boundary**2, 0.0
    drift = abs(drift_toward(offer.offered.argmax(), logits, offer)) * params.boundary
    for term in range(4):
        odd, sign = 2 * term + 1, 1 - 2 * (term % 2)
        if scaled < EARLY:
            total += sign * exp_minus(drift * term) * (1 - wald_survival(scaled, drift, odd / 2))
        else:
            decay = (drift**2 + (odd * np.pi) ** 2) / 2
            total += sign * odd * np.pi / decay * exp_minus(decay * scaled - drift / 2)
    total *= 1 + exp_minus(drift)  # for both bounds
    return 1 - total if scaled < EARLY else total


def drift_toward(arm: int, logits: Floats, offer: Arms) -> float:
    """Return the drift toward an arm: its logit less that of the other arm on offer."""
    drift = 2 * logits[arm]
    for other in range(offer.arms):
        drift -= offer.offered[other] * logits[other]
    return drift


def chance(params: Params, logits: Floats, offer: Arms, arm: int) -> float:
    """Return the probability that the diffusion ends at this arm's bound."""
    drift = drift_toward(arm, logits, offer)
    odds = exp_minus(abs(drift) * params.boundary)
    return (1.0 if drift > 0 else odds) / (1 + odds)


def decide(params: Params, logits: Floats, offer: Arms, rng: Generator) -> tuple[int, float]:
    """Draw the chosen arm and the decision time. From a start halfway, the two are independent."""
    first, second = np.flatnonzero(offer.offered)[[0, -1]]
    drift = (logits[first] - logits[second]) * params.boundary
    arm = first if rng.logistic() < drift else second
    log_masses = _LOG_MASSES_WITHOUT_DRIFT - drift**2 * TIMES / 2
    masses = np.exp(log_masses - log_masses.max())
    shares = masses.cumsum() - masses / 2
    return arm, np.interp(rng.random() * shares[-1], shares, TIMES) * params.boundary**2


_LOG_MASSES_WITHOUT_DRIFT = np.array(
    [np.log(time * factor) - gap for time in TIMES for gap, factor in [first_passage(time, 0, 1)]]
)

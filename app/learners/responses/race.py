"""Each arm on offer has an accumulator, and the first to reach the bound is chosen (Tillman et al., 2020)."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from ..contract import Arms, Floats, Parameter, Params
from . import exp_minus, timed
from .timed import wald_density, wald_survival, wald_time

TITLE = "a race of accumulators"
EQUATION = (
    "Each arm on offer has an accumulator with the drift `urgency + z[i]`, noise of SD 1 and the bound "
    "`boundary`, and the first to arrive is chosen. `non_decision` seconds are added, and a share "
    "`outliers` of responses are strays, even over the arms and over time"
)
PARAMETERS = {
    "urgency": Parameter(-50, 50, (1, 3), "drift that all accumulators share", prior_mean=1.5),
    "boundary": Parameter(0.05, 20, (1.2, 2.4), "distance to the bound", between_people=0.25),
} | timed.PARAMETERS
NEEDS = {"one", "times", "pressed"}
TIMES = np.geomspace(1e-3, 100, 96)
"""The grid over which a density is integrated, in units of the boundary squared."""


def racing(
    arrival: Callable[..., tuple[float, float]], is_running: Callable[..., float]
) -> tuple[Callable[..., tuple[float, float]], Callable[..., float], Callable[..., float]]:
    """Return a race's `density`, `survival` and `chance`, built from one arm's two functions."""

    def density(params: Params, logits: Floats, offer: Arms, arm: int, time: float) -> tuple[float, float]:
        gap, factor = arrival(params, logits, offer, arm, time)
        for other in range(offer.arms):
            if offer.offered[other] and other != arm:
                factor *= is_running(params, logits, offer, other, time)
        return gap, factor

    def survival(params: Params, logits: Floats, offer: Arms, time: float) -> float:
        probability = 1.0
        for arm in range(offer.arms):
            if offer.offered[arm]:
                probability *= is_running(params, logits, offer, arm, time)
        return probability

    def chance(params: Params, logits: Floats, offer: Arms, arm: int) -> float:
        """Return the arm's share of the races that end."""
        own, everyone = 1e-300, 1e-300 * offer.offered.sum()
        for winner in range(offer.arms):
            for time in TIMES[: len(TIMES) * int(offer.offered[winner])]:
                gap, factor = density(params, logits, offer, winner, time * params.boundary**2)
                mass = time * factor * exp_minus(gap)
                own, everyone = own + mass * (winner == arm), everyone + mass
        return own / everyone

    return density, survival, chance


def arrival(params: Params, logits: Floats, offer: Arms, arm: int, time: float) -> tuple[float, float]:
    """Return the density of the arm's finishing time, as a `(gap, factor)` that means factor·exp(−gap)."""
    return wald_density(time, params.urgency + logits[arm], params.boundary)


def is_running(params: Params, logits: Floats, offer: Arms, arm: int, time: float) -> float:
    """Return the probability that the arm's accumulator has not arrived by this time."""
    return wald_survival(time, params.urgency + logits[arm], params.boundary)


density, survival, chance = racing(arrival, is_running)


def decide(params: Params, logits: Floats, offer: Arms, rng: Generator) -> tuple[int, float]:
    arms = np.flatnonzero(offer.offered)
    time, arm = min((wald_time(params.urgency + logits[arm], params.boundary, rng), arm) for arm in arms)
    return int(arm), time

"""A race in which accumulators weigh an arm's advantage over another (Miletić et al., 2021, RL-ARD).

Each arm has an accumulator against each other arm on offer, and wins once all of its own have arrived.
"""

import numpy as np
from numpy.random import Generator

from ..contract import Arms, Floats, Parameter, Params
from . import exp_minus, race
from .timed import wald_density, wald_survival, wald_time

TITLE = "a race of advantages"
EQUATION = (
    "An arm has an accumulator against each other arm `j`, with the drift `urgency + z[i] − z[j] + "
    "sum_weight·(z[i] + z[j])`, noise of SD 1 and the bound `boundary`. It is chosen once all of its own "
    "have arrived. `non_decision` seconds are added, and a share `outliers` of responses are strays, even "
    "over the arms and over time"
)
PARAMETERS = race.PARAMETERS | {
    "sum_weight": Parameter(-10, 10, (0, 0.3), "weight of two arms' sum against their difference")
}
NEEDS = race.NEEDS


def drift(params: Params, own: float, other: float) -> float:
    return params.urgency + own - other + params.sum_weight * (own + other)


def arrival(params: Params, logits: Floats, offer: Arms, arm: int, time: float) -> tuple[float, float]:
    """Return the density of the time at which the last of the arm's accumulators arrives.

    The density comes as a pair `(gap, factor)`, which means factor·exp(−gap).
    """
    last, all_arrived = 0.0, 1.0
    for other in range(offer.arms):
        if offer.offered[other] and other != arm:
            speed = drift(params, logits[arm], logits[other])
            gap, factor = wald_density(time, speed, params.boundary)
            arrived = 1 - wald_survival(time, speed, params.boundary)
            last, all_arrived = last * arrived + all_arrived * factor * exp_minus(gap), all_arrived * arrived
    return 0.0, last


def is_running(params: Params, logits: Floats, offer: Arms, arm: int, time: float) -> float:
    """Return the probability that at least one of the arm's accumulators has not yet arrived."""
    running = 0.0
    for other in range(offer.arms):
        if offer.offered[other] and other != arm:
            speed = drift(params, logits[arm], logits[other])
            running += (1 - running) * wald_survival(time, speed, params.boundary)
    return running


density, survival, chance = race.racing(arrival, is_running)


def decide(params: Params, logits: Floats, offer: Arms, rng: Generator) -> tuple[int, float]:
    arms, finishes = np.flatnonzero(offer.offered), []
    for arm in arms:
        drifts = [drift(params, logits[arm], logits[other]) for other in arms if other != arm]
        finishes.append(max((wald_time(speed, params.boundary, rng) for speed in drifts), default=0.0))
    return arms[np.argmin(finishes)], min(finishes)

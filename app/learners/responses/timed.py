"""What all rules of response times share: non-decision time, stray responses and the time limit.

A rule's file has four functions, each of which takes the parameters, the logits and the offer first:

- `density(..., arm, time)`: the density of deciding for that arm at that time, as `(gap, factor)`, which
  stands for factor·exp(−gap).
- `survival(..., time)`: the probability of no decision by then.
- `chance(..., arm)`: the probability of deciding for that arm, whatever the time.
- `decide(..., rng)`: a drawn arm and decision time.
"""

from collections.abc import Callable
from math import erfc
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from ..contract import Arms, Floats, Parameter, Params
from . import exp_minus

PARAMETERS = {
    "non_decision": Parameter(0, 10, (0.2, 0.4), "non-decision time in seconds", between_people=0.25),
    "outliers": Parameter(0, 1, (0.005, 0.05), "share of stray response times", constant=0.02),
}
STRAY_SPAN = 2
"""Stray times reach this many time limits, so half of them are misses. One lapse then bends no estimate."""
NODES, WEIGHTS = np.polynomial.legendre.leggauss(12)
NODES, WEIGHTS = (NODES + 1) / 2, WEIGHTS / 2
"""Quadrature for averaging over the range of non-decision times, in shares of that range."""


class Timing(NamedTuple):
    """The timing of a trial, in seconds."""

    seconds: float
    """The response time; NaN if there is none."""
    slowest: float
    """How far stray times reach."""
    waited: float
    """The time limit on a trial that had no response; else 0."""
    jitter: float
    """The range of non-decision times."""


def scoring(rule: ModuleType) -> tuple[Callable[..., tuple[float, float]], Callable[..., None]]:
    """Return the rule's `score` and `fill_probabilities`, which can both be compiled."""
    density, survival, chance = rule.density, rule.survival, rule.chance

    def score(
        params: Params, logits: Floats, offer: Arms, chosen: Floats, timing: Timing
    ) -> tuple[float, float]:
        """Score the choice and its time together, or the choice alone if the time is not known."""
        arm, stray = chosen.argmax(), params.outliers / offer.offered.sum()
        if timing.waited:
            unseen = 1 - responded(params, logits, offer, timing) * seen_share(params, logits, offer, chosen)
            in_time = timing.waited / timing.slowest * (params.outliers - stray * chosen.sum())
            return 0.0, 1 / ((1 - params.outliers) * max(unseen, 1e-16) + params.outliers - in_time)
        if np.isnan(timing.seconds):
            return 0.0, 1 / ((1 - params.outliers) * chance(params, logits, offer, arm) + stray)
        time, gap, factor = timing.seconds - params.non_decision, 0.0, 0.0
        if time > 0 and timing.jitter:
            span = min(timing.jitter, time)
            for node in range(len(NODES)):
                its_gap, its_factor = density(params, logits, offer, arm, time - span * NODES[node])
                factor += WEIGHTS[node] * span / timing.jitter * its_factor * exp_minus(its_gap)
        elif time > 0:
            gap, factor = density(params, logits, offer, arm, time)
        if stray == 0:
            return (gap, 1 / factor) if factor > 0 else (np.inf, 1.0)
        return 0.0, 1 / ((1 - params.outliers) * factor * exp_minus(gap) + stray / timing.slowest)

    def responded(params: Params, logits: Floats, offer: Arms, timing: Timing) -> float:
        """Return the probability of a decision in time."""
        time, total = timing.waited - params.non_decision, 0.0
        if time <= 0 or not timing.jitter:
            return 1 - survival(params, logits, offer, time) if time > 0 else 0.0
        span = min(timing.jitter, time)
        for node in range(len(NODES)):
            total += WEIGHTS[node] * (1 - survival(params, logits, offer, time - span * NODES[node]))
        return total * span / timing.jitter

    def seen_share(params: Params, logits: Floats, offer: Arms, chosen: Floats) -> float:
        """Return the share of decisions that end in a key press. A decision for no-go looks like none."""
        return 1 - chance(params, logits, offer, chosen.argmax()) if chosen.sum() else 1.0

    def fill_probabilities(params: Params, logits: Floats, offer: Arms, probabilities: Floats) -> None:
        stray = params.outliers / offer.offered.sum()
        for arm in range(offer.arms):
            decided = chance(params, logits, offer, arm) if offer.offered[arm] else 0.0
            probabilities[arm] = (1 - params.outliers) * decided + offer.offered[arm] * stray

    return score, fill_probabilities


def sample(
    rule: ModuleType, params: Params, logits: Floats, offer: Any, slowest: float, rng: Generator
) -> tuple[Floats, float]:
    """Draw a response: 1 for the chosen arm, and the seconds taken (infinite if a race never ends)."""
    chosen = np.zeros(len(logits))
    if rng.random() < params.outliers:
        chosen[rng.choice(np.flatnonzero(offer.offered))] = 1
        return chosen, slowest * rng.random()
    arm, time = rule.decide(params, logits, offer, rng)
    chosen[arm] = 1
    jitter = params.jitter * rng.random() if hasattr(params, "jitter") else 0
    return chosen, params.non_decision + jitter + time


def wald_survival(time: float, drift: float, distance: float) -> float:
    """Return the probability that an accumulator with noise of SD 1 has not yet gone this far."""
    root = np.sqrt(2 * time)
    ahead, mirrored = (drift * time - distance) / root, (drift * time + distance) / root
    if mirrored > 20:  # the factors below would overflow and underflow
        returned = exp_minus(ahead**2) / (np.sqrt(np.pi) * (mirrored + 0.5 / mirrored))
    else:
        returned = np.exp(2 * drift * distance) * erfc(mirrored)
    return max((erfc(ahead) - returned) / 2, 0.0)


def wald_density(time: float, drift: float, distance: float) -> tuple[float, float]:
    """Return the density of an accumulator's first-passage time, as `(gap, factor)`."""
    return (distance - drift * time) ** 2 / (2 * time), distance / np.sqrt(2 * np.pi * time**3)


def wald_time(drift: float, distance: float, rng: Generator) -> float:
    """Draw an accumulator's first-passage time. With a drift below 0, it may be infinite."""
    if drift < 0 and rng.random() > np.exp(2 * drift * distance):
        return np.inf
    return float(rng.wald(distance / max(abs(drift), 1e-6), distance**2))

"""Any subset of the arms is chosen, by a softmax over all subsets."""

from functools import cache
from itertools import product

import numpy as np
from numpy.random import Generator

from ..contract import Floats
from . import exp_minus, softmax


def score(logits: Floats, chosen: Floats, probabilities: Floats) -> tuple[float, float]:
    """Fill in each arm's probability, and return the chosen subset's as `(gap, normaliser)`.

    A softmax over all subsets, scored by their summed logits, is a logistic choice for each arm.
    """
    gap, normaliser = 0.0, 1.0
    for arm in range(len(logits)):
        odds = exp_minus(abs(logits[arm]))
        probabilities[arm] = (1.0 if logits[arm] > 0 else odds) / (1 + odds)
        normaliser *= 1 + odds
        against = (1 - 2 * chosen[arm]) * logits[arm]
        gap += 0.0 if against < 0 else against
    return gap, normaliser


def score_with_default(
    logits: Floats, empty_logit: float, chosen: Floats, probabilities: Floats
) -> tuple[float, float]:
    """Score a subset as `score` does, but give the empty action the logit `empty_logit`, not 0."""
    gap, normaliser = score(logits, chosen, probabilities)
    highest, gains = logits[0], 0.0
    for arm in range(len(logits)):
        highest, gains = max(highest, logits[arm]), gains + max(logits[arm], 0.0)
    # Weigh the empty action against all the others together, both relative to the best of the others.
    shift = min(highest, 0.0)
    lead = empty_logit - gains - shift
    others, none_so_far = 0.0, 1.0
    for arm in range(len(logits)):
        share = probabilities[arm]
        if shift < 0:
            probabilities[arm] = exp_minus(shift - logits[arm]) * (1 - share)
        others += probabilities[arm] * none_so_far
        none_so_far *= 1 - share
    odds = exp_minus(abs(lead))
    discount = odds if lead > 0 else 1.0
    total = others * discount + (1.0 if lead > 0 else odds) / normaliser
    for arm in range(len(logits)):
        probabilities[arm] *= discount / total
    gap = max(gap + shift, 0.0) + max(lead, 0.0) if chosen.sum() else max(-lead, 0.0)
    return gap if np.isfinite(lead) else np.inf, normaliser * total


def sample(logits: Floats, empty_logit: float, rng: Generator) -> Floats:
    """Draw a subset from the softmax over all subsets, and return 1 for each chosen arm."""
    subsets = _all_subsets(len(logits))
    scores = subsets @ logits
    scores[0] = empty_logit
    return softmax.sample(scores, rng) @ subsets


@cache
def _all_subsets(arms: int) -> Floats:
    """Return a row of 0s and 1s for each subset of the arms, the empty subset first."""
    return np.array(list(product([0.0, 1.0], repeat=arms)))

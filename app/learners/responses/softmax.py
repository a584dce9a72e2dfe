"""One arm is picked, by a softmax over those on offer."""

import numpy as np
from numpy.random import Generator

from ..contract import Floats
from . import exp_minus


def score(logits: Floats, chosen: Floats, probabilities: Floats) -> tuple[float, float]:
    """Fill in the softmax probabilities, and return the chosen arm's as `(gap, normaliser)`."""
    gap, normaliser, highest = 0.0, 0.0, logits[0]
    for arm in range(len(logits)):
        highest = max(highest, logits[arm])
    for arm in range(len(logits)):
        probabilities[arm] = exp_minus(highest - logits[arm])
        normaliser += probabilities[arm]
        gap += chosen[arm] * (highest - logits[arm])
    for arm in range(len(logits)):
        probabilities[arm] /= normaliser
    return gap, normaliser


def score_two(logits: Floats, chosen: Floats, probabilities: Floats) -> tuple[float, float]:
    """Score a choice between two arms as `score` does, but with only one exponential."""
    lead = logits[0] - logits[1]
    odds = exp_minus(abs(lead))
    probabilities[0] = (1.0 if lead > 0 else odds) / (1 + odds)
    probabilities[1] = (odds if lead > 0 else 1.0) / (1 + odds)
    return (abs(lead) + (chosen[1] - chosen[0]) * lead) / 2, 1 + odds


def sample(logits: Floats, rng: Generator) -> Floats:
    """Draw an arm from the softmax by the Gumbel-max trick, and return a one-hot array."""
    chosen = np.zeros(len(logits))
    chosen[(logits + rng.gumbel(size=len(logits))).argmax()] = 1
    return chosen

"""The choice rules: from logits to the probability of each arm, and of the action that was taken.

Each fills in `probabilities` and returns `(gap, normaliser)`, where the action's probability is
exp(-gap) / normaliser. Neither number can underflow, and a loop over trials can multiply normalisers
where it would otherwise take a logarithm on every trial.
"""

import numpy as np

from ..tasks.task import ChoiceRule
from .contract import Floats


def pick_one(logits: Floats, chosen: Floats, probabilities: Floats) -> tuple[float, float]:
    """A softmax over the arms."""
    gap, normaliser, highest = 0.0, 0.0, logits[0]
    for arm in range(len(logits)):
        highest = max(highest, logits[arm])
    for arm in range(len(logits)):
        probabilities[arm] = np.exp(logits[arm] - highest)
        normaliser += probabilities[arm]
        gap += chosen[arm] * (highest - logits[arm])
    for arm in range(len(logits)):
        probabilities[arm] /= normaliser
    return gap, normaliser


def any_subset(logits: Floats, chosen: Floats, probabilities: Floats) -> tuple[float, float]:
    """A softmax over all subsets, scored by their summed logits, which is a logistic choice for each arm."""
    gap, normaliser = 0.0, 1.0
    for arm in range(len(logits)):
        odds = np.exp(-abs(logits[arm]))
        probabilities[arm] = (1.0 if logits[arm] > 0 else odds) / (1 + odds)
        normaliser *= 1 + odds
        gap += max(logits[arm], 0.0) - chosen[arm] * logits[arm]
    return gap, normaliser


def any_subset_or_default(
    logits: Floats, empty_logit: float, chosen: Floats, probabilities: Floats
) -> tuple[float, float]:
    """The same, where the empty action scores `empty_logit` and not 0."""
    score, taken, log_all, log_some = 0.0, 0.0, 0.0, -np.inf
    for arm in range(len(logits)):
        # log_all sums over the subsets of the arms so far, and log_some over those that are not empty.
        log_some = np.logaddexp(log_some, log_all + logits[arm])
        either = np.logaddexp(0.0, logits[arm])
        log_all += either
        probabilities[arm] = logits[arm] - either
        score += chosen[arm] * logits[arm]
        taken += chosen[arm]
    log_total = np.logaddexp(log_some, empty_logit)
    for arm in range(len(logits)):
        probabilities[arm] = np.exp(probabilities[arm] + log_all - log_total)
    return log_total - (score if taken else empty_logit), 1.0


def with_lapse(gap: float, normaliser: float, lapse: float, actions: float) -> tuple[float, float]:
    """With probability `lapse`, the action is drawn evenly from all actions."""
    return -np.log((1 - lapse) * np.exp(-gap) / normaliser + lapse / actions), 1.0


def count_actions(rule: ChoiceRule, arms: int) -> float:
    return float(arms if rule == "one" else 2**arms)

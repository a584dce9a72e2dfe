"""Response rules: how logits become what was seen. Each file scores a response, and samples one.

A `score` fills in `probabilities` and returns `(gap, normaliser)`, where the response's probability is
exp(-gap) / normaliser. Neither number can underflow, and a loop over trials can multiply normalisers
where it would otherwise take a logarithm on every trial.
"""

import numpy as np

NOT_OFFERED = -1e300
"""The logit of an arm that cannot be chosen. It is finite, so that 0 times it is 0."""


def exp_minus(x: float) -> float:
    """Return exp(-x), for x over -700. Compiled loops use a faster version, in compiled.py."""
    return float(np.exp(-x))

"""Now and then, the whole action is drawn evenly from all actions."""

import numpy as np

from ..contract import Parameter
from . import exp_minus

TITLE = "lapses"
EQUATION = "With probability `lapse`, the whole action is drawn evenly from all actions"
PARAMETERS = {"lapse": Parameter(0, 1, (0, 0.2), "share of actions taken at random", prior_mean=-2.5)}
NO_EFFECT = {"lapse": 0}
EXCLUDES = {"ddm", "race", "advantage"}  # which have lapses of their own, their outliers


def score(gap: float, normaliser: float, lapse: float, actions: float) -> tuple[float, float]:
    """Mix another rule's score with that of choosing at random among `actions` actions."""
    if lapse == 0:
        return gap, normaliser
    return -np.log((1 - lapse) * exp_minus(gap) / normaliser + lapse / actions), 1.0

"""Outcome-representation learning: values and frequencies of wins are learned apart (Haines et al., 2018)."""

import numpy as np

from ..contract import PER_ARM, Arms, Outcome, Parameter, Params, State
from . import rw

TITLE = "Learner of values and of frequencies"
EQUATION = (
    "`z[i] = beta·Q[i] + frequency·F[i] + recency·S[i]`. The chosen arm's `Q` and `F` move toward `R` and "
    "its sign, at `alpha_win` if `R` is 0 or more, else at `alpha_loss`. The other arms' `F` share the "
    "opposite sign, at the other rate. The chosen arm's `S` becomes 1, and then every `S` is multiplied by "
    "`lasting`. All start at 0"
)
PARAMETERS = {
    "alpha_win": Parameter(0, 1, (0.1, 0.5), "learning rate after a win"),
    "alpha_loss": Parameter(0, 1, (0.05, 0.3), "learning rate after a loss"),
    "beta": rw.PARAMETERS["beta"],
    "frequency": Parameter(-50, 50, (0, 3), "weight of how often an arm wins"),
    "recency": Parameter(-50, 50, (-3, 3), "pull toward arms that were chosen lately"),
    "lasting": Parameter(0, 1, (0.2, 0.8), "share of that pull that lasts a trial"),
}
STATE = dict.fromkeys(["values", "frequencies", "recencies"], PER_ARM)
NEEDS = {"one"}
MEANT_FOR = {"losses"}
INCLUDES = {"repeat"}
CONTRAST = "alpha_win", "alpha_loss"


def logit(state: State, params: Params, offer: Arms, arm: int) -> float:
    learned = params.beta * state.values[arm] + params.frequency * state.frequencies[arm]
    return learned + params.recency * state.recencies[arm]


def learn(state: State, params: Params, offer: Arms, outcome: Outcome) -> None:
    """Update the chosen arm's value, win frequency and recency.

    The other arms share the opposite outcome, and learn it at the opposite rate.
    """
    sign, others = np.sign(outcome.reward), max(offer.offered.sum() - 1, 1.0)
    rate, opposite = (
        (params.alpha_win, params.alpha_loss) if sign >= 0 else (params.alpha_loss, params.alpha_win)
    )
    for arm in range(offer.arms):
        if outcome.chosen[arm]:
            state.values[arm] += rate * (outcome.reward - state.values[arm])
            state.frequencies[arm] += rate * (sign - state.frequencies[arm])
            state.recencies[arm] = 1.0
        elif offer.offered[arm]:
            state.frequencies[arm] += opposite * (-sign / others - state.frequencies[arm])
        state.recencies[arm] *= params.lasting

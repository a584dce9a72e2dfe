"""A fading pull toward chosen arms, with one size for wins and one for losses (Worthy et al., 2013)."""

from dataclasses import replace

import numpy as np

from ..contract import PER_ARM, Arms, Outcome, Parameter, Params, State
from ..units import Q0

TITLE = "perseverance that follows outcomes"
EQUATION = (
    "Adds `S[i]`. After each outcome, `S[i]` of the arms on offer is multiplied by `lasting`, and that of a "
    "chosen arm grows by `after_win` if `R` is `win_from` or more, else by `after_loss`"
)
PARAMETERS = {
    "after_win": Parameter(-20, 20, (0.5, 1.5), "pull toward an arm after a win"),
    "after_loss": Parameter(-20, 20, (-1.5, 0), "pull toward an arm after a loss"),
    "lasting": Parameter(0, 1, (0.1, 0.5), "share of that pull that lasts a trial", prior_mean=-1),
    "win_from": replace(Q0, meaning="least reward that is a win"),
}
NO_EFFECT = {"after_win": 0, "after_loss": 0}
STATE = {"perseverance": PER_ARM}
INCLUDES = {"repeat"}
FAMILY = "staying"


def logit(state: State, params: Params, offer: Arms, arm: int) -> float:
    return state.perseverance[arm]


def after_choice(state: State, params: Params, offer: Arms, outcome: Outcome) -> None:
    """Update the pull toward chosen arms.

    This is not done in `learn`, so that no other part changes what counts as a win.
    """
    if not np.isnan(outcome.reward):
        pull = params.after_win if outcome.reward >= params.win_from else params.after_loss
        for arm in range(offer.arms):
            kept = params.lasting if offer.offered[arm] else 1.0
            state.perseverance[arm] = kept * state.perseverance[arm] + outcome.chosen[arm] * pull

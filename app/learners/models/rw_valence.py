"""Wins and losses are learned apart, each with a rate and a sensitivity (Aylward et al., 2019)."""

from dataclasses import replace

import numpy as np

from ..contract import PER_ARM, Arms, Outcome, Parameter, Params, State
from ..units import inverse_temperature

# A value grows by rate × sensitivity, so a small rate needs more room than an inverse temperature has.
_SENSITIVITY = replace(inverse_temperature((1, 5)), high=50_000)

TITLE = "Delta rule for wins and for losses"
EQUATION = (
    "`z[i] = W[i] − L[i]`, both from 0. After the outcome, `W[i] += alpha_win·(a[i]·sensitivity_win·won − "
    "W[i])`, and `L` alike with `alpha_loss`, `sensitivity_loss` and what was lost. For other arms the rate"
    " is `fading·alpha_win + decay`, which is `alpha_win` unless those constants are changed"
)
PARAMETERS = {
    "alpha_win": Parameter(0, 1, (0.1, 0.5), "learning rate of wins"),
    "alpha_loss": Parameter(0, 1, (0.1, 0.5), "learning rate of losses"),
    "sensitivity_win": replace(_SENSITIVITY, meaning="sensitivity to wins"),
    "sensitivity_loss": replace(_SENSITIVITY, meaning="sensitivity to losses"),
    "fading": Parameter(0, 1, (0.5, 1), "share of each rate at which other arms fade", constant=1),
    "decay": Parameter(0, 1, (0.05, 0.4), "further decay rate of other arms", constant=0),
}
STATE = {"wins": PER_ARM, "losses": PER_ARM}
NEEDS = {"one"}
MEANT_FOR = {"losses"}
INCLUDES = {"utility", "sensitivity"}
CONTRAST = "alpha_win", "alpha_loss"


def logit(state: State, params: Params, offer: Arms, arm: int) -> float:
    return state.wins[arm] - state.losses[arm]


value = logit


def learn(state: State, params: Params, offer: Arms, outcome: Outcome) -> None:
    """Update every arm's wins and losses. An unchosen arm counts as paying nothing, so it fades."""
    win, loss = (
        params.sensitivity_win * (outcome.reward + outcome.loss),
        params.sensitivity_loss * outcome.loss,
    )
    for arm in range(offer.arms):
        share, decay = (1.0, 0.0) if outcome.chosen[arm] else (params.fading, params.decay)
        state.wins[arm] += (share * params.alpha_win + decay) * (outcome.chosen[arm] * win - state.wins[arm])
        state.losses[arm] += (share * params.alpha_loss + decay) * (
            outcome.chosen[arm] * loss - state.losses[arm]
        )


def expectation(state: State, params: Params, offer: Arms, outcome: Outcome) -> float:
    return np.nan  # it has an error for wins and one for losses, and neither is in the rewards' units

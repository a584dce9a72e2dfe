"""People also learn from what other arms are shown to pay (Palminteri et al., 2017)."""

import numpy as np

from ..contract import Arms, Outcome, Parameter, Params, State

TITLE = "counterfactual learning"
EQUATION = "Every other arm whose reward was shown moves by `alpha_unchosen·(shown[i] − Q[i])`"
PARAMETERS = {"alpha_unchosen": Parameter(0, 1, (0.1, 0.5), "learning rate of unchosen arms")}
NO_EFFECT = {"alpha_unchosen": 0}
CONTRAST = "alpha", "alpha_unchosen"
MEANT_FOR = {"unchosen"}
USES = {"_rate"}


def learn(state: State, params: Params, offer: Arms, outcome: Outcome) -> None:
    for arm in range(offer.arms):
        if not outcome.chosen[arm] and not np.isnan(outcome.shown[arm]):
            state.values[arm] += params.alpha_unchosen * (outcome.shown[arm] - state.values[arm])

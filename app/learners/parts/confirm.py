"""One rate for news that confirms the choice, and another for the rest (Palminteri et al., 2017)."""

import numpy as np

from ..contract import Arms, Outcome, Parameter, Params, State

TITLE = "a confirmation bias"
EQUATION = (
    "The chosen arm learns at `alpha_confirm` if its error is above 0, and another shown arm if its error is "
    "below 0; else at `alpha_disconfirm`"
)
PARAMETERS = {
    "alpha_confirm": Parameter(0, 1, (0.1, 0.5), "learning rate after confirming news"),
    "alpha_disconfirm": Parameter(0, 1, (0.1, 0.5), "learning rate after disconfirming news"),
}
CONTRAST = "alpha_confirm", "alpha_disconfirm"
NEEDS = {"one"}
MEANT_FOR = {"unchosen"}
USES = {"_rate"}
REPLACES = {"alpha", "find_rate"}
EXCLUDES = {"unchosen"}


def find_rate(state: State, params: Params, offer: Arms, outcome: Outcome) -> None:
    state._rate = params.alpha_confirm if state._error > 0 else params.alpha_disconfirm


def learn(state: State, params: Params, offer: Arms, outcome: Outcome) -> None:
    for arm in range(offer.arms):
        error = outcome.shown[arm] - state.values[arm]
        if not outcome.chosen[arm] and not np.isnan(error):
            state.values[arm] += (params.alpha_confirm if error < 0 else params.alpha_disconfirm) * error

"""Losses have a sensitivity of their own, even beside a win (Guitart-Masip et al., 2012)."""

from ..contract import PER_ARM, Arms, Outcome, Params, State
from ..units import LOSS_AVERSION

TITLE = "a sensitivity to losses"
EQUATION = "`R` becomes what was won, less `loss_aversion` times what was lost"
PARAMETERS = {"loss_aversion": LOSS_AVERSION}
NO_EFFECT = {"loss_aversion": 1}
STATE = {"_shown_weighted": PER_ARM}
MEANT_FOR = {"losses"}
FAMILY = "utility"


def perceive(state: State, params: Params, offer: Arms, outcome: Outcome) -> Outcome:
    for arm in range(offer.arms):
        state._shown_weighted[arm] = outcome.shown[arm] * (
            params.loss_aversion if outcome.shown[arm] < 0 else 1
        )
    won, lost = outcome.reward + outcome.loss, params.loss_aversion * outcome.loss
    return Outcome(outcome.chosen, outcome.probabilities, won - lost, state._shown_weighted, lost)

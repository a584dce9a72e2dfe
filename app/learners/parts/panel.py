"""A reluctance to click: squares tend to stay as the trial opened them."""

from ..contract import Arms, Parameter, Params, State

TITLE = "a reluctance to click"
EQUATION = "Adds `pull·(2·initial[i] − 1)`"
PARAMETERS = {"pull": Parameter(-10, 10, (0, 1.5), "reluctance to click a square")}
NO_EFFECT = {"pull": 0}
NEEDS = {"initial"}


def logit(state: State, params: Params, offer: Arms, arm: int) -> float:
    return params.pull * (2 * offer.initial[arm] - 1)

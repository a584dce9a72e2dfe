"""A tendency to choose again an arm that was chosen when it was last on offer (Lau and Glimcher, 2005)."""

from ..contract import Arms, Parameter, Params, State

TITLE = "a tendency to stay"
EQUATION = "Adds `stay` to each arm that was chosen the last time that it was on offer"
PARAMETERS = {"stay": Parameter(-10, 10, (0, 1.5), "tendency to choose an arm again")}
NO_EFFECT = {"stay": 0}
FAMILY = "staying"


def logit(state: State, params: Params, offer: Arms, arm: int) -> float:
    return params.stay * offer.previous[arm]

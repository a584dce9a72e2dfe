"""A preference for the first place on the screen, or for arm 1 where places are not known."""

from ..contract import PER_ARM, Arms, Parameter, Params, State

TITLE = "a preference for one side"
EQUATION = "Adds `side` to the arm in the first place on the screen; to arm 1 where places are not known"
PARAMETERS = {"side": Parameter(-10, 10, (-1.5, 1.5), "preference for the first place")}
NO_EFFECT = {"side": 0}
READS = {"in_first_place": PER_ARM}
UNFIT_FOR = {"subset"}
FAMILY = "bias"


def logit(state: State, params: Params, offer: Arms, arm: int) -> float:
    return params.side * offer.in_first_place[arm]

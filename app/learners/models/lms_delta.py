"""A mixture of feature learning and the delta rule (Stojic et al., 2015)."""

from ..contract import Offer, Outcome, Parameter, Params, State
from . import lms, rw

PARAMETERS = {
    "alpha_lms": lms.PARAMETERS["alpha"],
    "mix": Parameter(0, 1, (0.2, 0.9), "weight of the features against the arms' own values"),
} | rw.PARAMETERS
STATE = lms.STATE | rw.STATE
NEEDS = lms.NEEDS
CONTAINS = {"rw": {"mix": 0}}
start = rw.start


def logit(state: State, params: Params, offer: Offer, arm: int) -> float:
    by_features = lms.prediction(state, offer, arm)
    return params.beta * (params.mix * by_features + (1 - params.mix) * state.values[arm])


def learn(state: State, params: Params, offer: Offer, outcome: Outcome) -> None:
    lms.update(state, params.alpha_lms, offer, outcome, with_intercept=True)
    rw.learn(state, params, offer, outcome)

"""A mixture of feature learning and the decay rule (Stojic et al., 2015)."""

from ..contract import Offer, Outcome, Parameter, Params, State
from . import decay, lms, lms_delta

PARAMETERS = {
    "alpha_lms": lms.PARAMETERS["alpha"],
    "mix": lms_delta.PARAMETERS["mix"],
    "retention": decay.PARAMETERS["retention"],
    "beta": Parameter(0, 100, (0.5, 2.5), "inverse temperature", reward_power=-1),
}
STATE = lms.STATE | decay.STATE
NEEDS = lms.NEEDS
CONTAINS = {"decay": {"mix": 0}}
logit = lms_delta.logit


def learn(state: State, params: Params, offer: Offer, outcome: Outcome) -> None:
    lms.update(state, params.alpha_lms, offer, outcome, with_intercept=True)
    decay.learn(state, params, offer, outcome)

"""Rescorla-Wagner that also learns what choosing no arm is worth."""

from ..contract import NUMBER, Offer, Outcome, Parameter, Params, State
from . import rw

PARAMETERS = rw.PARAMETERS | {
    "v0": Parameter(-1e6, 1e6, (-3, 3), "where the default's value starts", reward_power=1, constant=50),
}
STATE = rw.STATE | {"default": NUMBER}
logit = rw.logit


def start(state: State, params: Params) -> None:
    rw.start(state, params)
    state.default = params.v0


def empty_logit(state: State, params: Params) -> float:
    return params.beta * state.default


def learn(state: State, params: Params, offer: Offer, outcome: Outcome) -> None:
    rw.learn(state, params, offer, outcome)
    if outcome.chosen.sum() == 0:
        state.default += params.alpha * (outcome.reward - state.default)

"""People also learn what choosing no arm is worth."""

from dataclasses import replace

from ..contract import NUMBER, Arms, Outcome, Params, Rewards, State
from ..units import Q0, neutral_start


def best_default(rewards: Rewards) -> float:
    paid = rewards.amounts[rewards.arms_chosen == 0]
    return paid.max() if len(paid) else neutral_start(rewards)


TITLE = "a learned default"
EQUATION = "The empty subset scores `beta·V`. After it, `V`, from `v0`, moves by `rate·(R − V)`"
PARAMETERS = {"v0": replace(Q0, meaning="starting value of the default", constant=best_default)}
STATE = {"default": NUMBER}
NEEDS = {"subset"}
USES = {"_rate"}


def start(state: State, params: Params) -> None:
    state.default = params.v0


def empty_logit(state: State, params: Params) -> float:
    return params.beta * state.default


def find_error(state: State, params: Params, offer: Arms, outcome: Outcome) -> None:
    if outcome.chosen.sum() == 0:
        state._error -= state.default


def learn(state: State, params: Params, offer: Arms, outcome: Outcome) -> None:
    if outcome.chosen.sum() == 0:
        state.default += state._rate * state._error


def expectation(state: State, params: Params, offer: Arms, outcome: Outcome) -> float:
    return (outcome.chosen * state.values).sum() if outcome.chosen.sum() else state.default

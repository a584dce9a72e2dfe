"""The decay rule: each arm's rewards add up, and all the sums fade."""

from ..contract import PER_ARM, Offer, Outcome, Parameter, Params, State

PARAMETERS = {
    "retention": Parameter(0, 1, (0.4, 0.9), "share of each sum that is kept on each trial"),
    "beta": Parameter(0, 100, (0.1, 0.6), "inverse temperature", reward_power=-1),
}
STATE = {"values": PER_ARM}


def logit(state: State, params: Params, offer: Offer, arm: int) -> float:
    return params.beta * state.values[arm]


def learn(state: State, params: Params, offer: Offer, outcome: Outcome) -> None:
    for arm in range(offer.arms):
        state.values[arm] = params.retention * state.values[arm] + outcome.chosen[arm] * outcome.reward

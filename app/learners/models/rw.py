"""Rescorla-Wagner, or the delta rule: the chosen arms all learn from one prediction error."""

from ..contract import PER_ARM, Offer, Outcome, Parameter, Params, State

PARAMETERS = {
    "alpha": Parameter(0, 1, (0.1, 0.5), "learning rate of the values"),
    "beta": Parameter(0, 100, (1, 5), "inverse temperature", reward_power=-1),
    "q0": Parameter(-1e6, 1e6, (-3, 3), "where the values start", reward_power=1, constant=0),
}
STATE = {"values": PER_ARM}


def start(state: State, params: Params) -> None:
    for arm in range(len(state.values)):
        state.values[arm] = params.q0


def logit(state: State, params: Params, offer: Offer, arm: int) -> float:
    return params.beta * state.values[arm]


def learn(state: State, params: Params, offer: Offer, outcome: Outcome) -> None:
    update(state, params.alpha, offer, outcome)


def update(state: State, rate: float, offer: Offer, outcome: Outcome) -> None:
    error = outcome.reward
    for arm in range(offer.arms):
        error -= outcome.chosen[arm] * state.values[arm]
    for arm in range(offer.arms):
        state.values[arm] += rate * error * outcome.chosen[arm]

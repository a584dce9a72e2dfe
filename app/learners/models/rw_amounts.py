"""A learned probability of which arm pays, mixed with the amounts that are shown (Gagne et al., 2020)."""

import numpy as np

from ..contract import NUMBER, PER_ARM, Arms, Outcome, Parameter, Params, Rewards, State


def full_scale(rewards: Rewards) -> float:
    """Return the power of ten that covers the largest reward, such as 100 for amounts of 1 to 99."""
    return 10 ** np.ceil(np.log10(np.abs(rewards.amounts).max(initial=0) or 1))


TITLE = "Learner of probabilities that weighs the amounts"
EQUATION = (
    "The first arm's logit leads by `beta·(mix·(2·P − 1) + (1 − mix)·sign(d)·abs(d)^power)`, where `d` is "
    "its lead in `amount`, over `amount_unit`. `P`, from 0.5, moves at `alpha` toward 1 if the first arm "
    "was the one that paid (or, with losses, that did not), and else toward 0. Exactly one of the two pays"
)
PARAMETERS = {
    "alpha": Parameter(0, 1, (0.1, 0.5), "learning rate"),
    "beta": Parameter(0, 1000, (3, 10), "inverse temperature"),
    "mix": Parameter(0, 1, (0.4, 0.8), "weight of probability against amount"),
    "power": Parameter(0.1, 10, (0.5, 1.2), "power of the difference in amounts", between_people=0.3),
    "amount_unit": Parameter(1e-6, 1e9, (1, 100), "amount that counts as 1", constant=full_scale),
}
STATE = {"values": PER_ARM, "_error": NUMBER}  # each arm's probability of paying its amount, and its error
READS = {"amount": PER_ARM}
NEEDS = {"one", "two"}
INCLUDES = {"utility", "sensitivity", "amount"}


def start(state: State, params: Params) -> None:
    for arm in range(len(state.values)):
        state.values[arm] = 0.5


def logit(state: State, params: Params, offer: Arms, arm: int) -> float:
    lead = 2 * offer.amount[arm]  # over the other arm on offer
    for other in range(offer.arms):
        lead -= offer.offered[other] * offer.amount[other]
    amount = (lead / params.amount_unit) ** params.power if lead > 0 else 0.0
    probability = (
        state.values[arm] if offer.amount[arm] >= 0 else 1 - state.values[arm]
    )  # of the better outcome
    return params.beta * (params.mix * probability + (1 - params.mix) * amount)


def find_error(state: State, params: Params, offer: Arms, outcome: Outcome) -> None:
    state._error = 1.0 if outcome.reward else 0.0
    for arm in range(offer.arms):
        state._error -= outcome.chosen[arm] * state.values[arm]


def learn(state: State, params: Params, offer: Arms, outcome: Outcome) -> None:
    for arm in range(offer.arms):
        paid = (outcome.reward != 0) == (outcome.chosen[arm] == 1)  # exactly one of the two does
        state.values[arm] += offer.offered[arm] * params.alpha * (paid - state.values[arm])


def expectation(state: State, params: Params, offer: Arms, outcome: Outcome) -> float:
    chosen = outcome.chosen.argmax()
    return state.values[chosen] * offer.amount[chosen]

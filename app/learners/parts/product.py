"""People learn how often an arm pays, and multiply that by the amount on show (Behrens et al., 2007).

The values hold each probability plus `q0 − 0.5`, so that other parts still find their neutral point at `q0`.
"""

import numpy as np

from ..contract import PER_ARM, Arms, Outcome, Params, State

TITLE = "probability times amount"
EQUATION = "The probability `P[i]` that an arm pays is learned from 0.5. The logit is `beta·P[i]·amount[i]`"
STATE = {"_shown_payments": PER_ARM}
READS = {"amount": PER_ARM}
NEEDS = {"one"}
USES = {"_rate"}
REPLACES = {"logit"}
EXCLUDES = {"start", "utility", "sensitivity", "range", "relative", "decay"}


def logit(state: State, params: Params, offer: Arms, arm: int) -> float:
    return params.beta * value(state, params, offer, arm) * offer.amount[arm]


def value(state: State, params: Params, offer: Arms, arm: int) -> float:
    return state.values[arm] - params.q0 + 0.5


def perceive(state: State, params: Params, offer: Arms, outcome: Outcome) -> Outcome:
    for arm in range(offer.arms):
        state._shown_payments[arm] = whether_paid(outcome.shown[arm], params)
    paid = whether_paid(outcome.reward, params)
    return Outcome(outcome.chosen, outcome.probabilities, paid, state._shown_payments, 0.0)


def whether_paid(reward: float, params: Params) -> float:
    return params.q0 + abs(np.sign(reward)) - 0.5


def expectation(state: State, params: Params, offer: Arms, outcome: Outcome) -> float:
    return state.values[outcome.chosen.argmax()]

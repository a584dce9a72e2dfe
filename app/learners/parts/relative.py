"""Rewards count against what their pair of arms usually pays (Palminteri et al., 2015, RELATIVE).

The values hold each relative value plus `q0`, so that other parts still find their neutral point there.
"""

import numpy as np

from ..contract import PER_ARM, Arms, Outcome, Parameter, Params, State

TITLE = "relative values"
EQUATION = (
    "`Q` starts at 0 and learns from each reward less the pair's value `V`. Then `V`, from `q0`, moves at "
    "`alpha_context` toward the mean of the two rewards; `q0 + Q[i]` stands in for one that was not shown"
)
PARAMETERS = {"alpha_context": Parameter(0, 1, (0.1, 0.6), "learning rate of the context's value")}
NO_EFFECT = {"alpha_context": 0}
STATE = {"context_values": PER_ARM, "_shown_relative": PER_ARM}  # arms on offer together learn the same
NEEDS = {"one", "two"}
MEANT_FOR = {"unchosen"}
USES = {"_rate"}
FAMILY = "context"


def start(state: State, params: Params) -> None:
    for arm in range(len(state.values)):
        state.context_values[arm] = params.q0


def perceive(state: State, params: Params, offer: Arms, outcome: Outcome) -> Outcome:
    average, felt = 0.0, outcome.reward + params.q0
    for arm in range(offer.arms):
        seen = outcome.reward if outcome.chosen[arm] else outcome.shown[arm]
        average += offer.offered[arm] * (state.values[arm] if np.isnan(seen) else seen) / 2
        felt -= outcome.chosen[arm] * state.context_values[arm]
        state._shown_relative[arm] = outcome.shown[arm] + params.q0 - state.context_values[arm]
    for arm in range(offer.arms):
        rate = offer.offered[arm] * params.alpha_context
        state.context_values[arm] += rate * (average - state.context_values[arm])
    return Outcome(outcome.chosen, outcome.probabilities, felt, state._shown_relative, max(-felt, 0.0))


def value(state: State, params: Params, offer: Arms, arm: int) -> float:
    return state.values[arm] - params.q0


def expectation(state: State, params: Params, offer: Arms, outcome: Outcome) -> float:
    return state.values[outcome.chosen.argmax()]

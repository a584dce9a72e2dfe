"""Rewards count against the range that their pair of arms has paid (Bavard et al., 2021, RANGE)."""

import numpy as np

from ..contract import PER_ARM, Arms, Outcome, Parameter, Params, State

TITLE = "range adaptation"
EQUATION = (
    "`high` and `low`, from `q0`, move at `alpha_range` toward any reward seen beyond them. Then `R` becomes "
    "`q0 + (R − low) / (1 + (high − low) / range_unit)`"
)
PARAMETERS = {
    "alpha_range": Parameter(0, 1, (0.05, 0.4), "learning rate of the range", prior_mean=-2),
    "range_unit": Parameter(1e-9, 1e9, (1, 100), "amount to which the range is scaled", constant=1),
}
NO_EFFECT = {"alpha_range": 0}
STATE = {"highest": PER_ARM, "lowest": PER_ARM, "_shown_scaled": PER_ARM}  # the ends, less q0
NEEDS = {"one"}
MEANT_FOR = {"pairs"}
USES = {"_rate"}
EXCLUDES = {"relative"}
FAMILY = "context"


def perceive(state: State, params: Params, offer: Arms, outcome: Outcome) -> Outcome:
    most = least = outcome.reward
    for arm in range(offer.arms):
        if not np.isnan(outcome.shown[arm]):
            most, least = max(most, outcome.shown[arm]), min(least, outcome.shown[arm])
    for arm in range(offer.arms):  # arms on offer together learn the same range
        rate = offer.offered[arm] * params.alpha_range
        state.highest[arm] += rate * max(most - params.q0 - state.highest[arm], 0.0)
        state.lowest[arm] += rate * min(least - params.q0 - state.lowest[arm], 0.0)
        state._shown_scaled[arm] = scaled(outcome.shown[arm], state, params, arm)
    felt = scaled(outcome.reward, state, params, int(outcome.chosen.argmax()))
    return Outcome(outcome.chosen, outcome.probabilities, felt, state._shown_scaled, max(-felt, 0.0))


def scaled(reward: float, state: State, params: Params, arm: int) -> float:
    width = 1 + (state.highest[arm] - state.lowest[arm]) / params.range_unit
    return params.q0 + (reward - params.q0 - state.lowest[arm]) / width

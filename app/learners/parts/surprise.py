"""An arm that has surprised is learned about faster (Pearce and Hall, 1980; Li et al., 2011)."""

import numpy as np

from ..contract import PER_ARM, Arms, Outcome, Parameter, Params, Rewards, State


def reward_range(rewards: Rewards) -> float:
    return float(np.ptp(rewards.amounts) if len(rewards.amounts) else 0) or 1.0


TITLE = "a rate that follows surprise"
EQUATION = (
    "The rate is multiplied by the chosen arm's associability, which starts at 1 and then moves at "
    "`alpha_surprise` toward the size of the error over `surprise_unit`, or toward 1 if that is less"
)
PARAMETERS = {
    "alpha_surprise": Parameter(0, 1, (0.2, 0.7), "learning rate of associability", prior_mean=-1),
    "surprise_unit": Parameter(1e-9, 1e9, (1, 100), "error that surprises fully", constant=reward_range),
}
NO_EFFECT = {"alpha_surprise": 0}
STATE = {"associability": PER_ARM}
NEEDS = {"one"}
USES = {"_rate"}
FAMILY = "changing rate"


def start(state: State, params: Params) -> None:
    for arm in range(len(state.values)):
        state.associability[arm] = 1.0


def find_rate(state: State, params: Params, offer: Arms, outcome: Outcome) -> None:
    surprise, associability = min(abs(state._error) / params.surprise_unit, 1.0), 0.0
    for arm in range(offer.arms):
        associability += outcome.chosen[arm] * state.associability[arm]
        rate = outcome.chosen[arm] * params.alpha_surprise
        state.associability[arm] += rate * (surprise - state.associability[arm])
    state._rate *= associability

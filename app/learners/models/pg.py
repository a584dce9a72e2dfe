"""Policy gradient: REINFORCE with a running baseline (Deng et al., 2024)."""

from ..contract import NUMBER, PER_ARM, Offer, Outcome, Parameter, Params, State

PARAMETERS = {
    "eta": Parameter(0, 1, (0.2, 1.5), "step size of the preferences", reward_power=-1),
    "alpha": Parameter(0, 1, (0.05, 0.5), "learning rate of the baseline"),
}
STATE = {"preferences": PER_ARM, "baseline": NUMBER}


def logit(state: State, params: Params, offer: Offer, arm: int) -> float:
    return state.preferences[arm]


def learn(state: State, params: Params, offer: Offer, outcome: Outcome) -> None:
    reinforce(state, params.eta, params.alpha, offer, outcome)


def reinforce(state: State, eta: float, alpha: float, offer: Offer, outcome: Outcome) -> None:
    state.baseline += alpha * (outcome.reward - state.baseline)
    step = eta * (outcome.reward - state.baseline)
    for arm in range(offer.arms):
        state.preferences[arm] += step * (outcome.chosen[arm] - outcome.probabilities[arm])

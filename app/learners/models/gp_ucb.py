"""A Gaussian process over the features, with a bonus for uncertainty (Wu et al., 2018).

The arms are fixed, so a reward updates the posterior as in a Kalman filter. For any features x, with k the
kernel between x and the arms that have been tried, the mean is q0 + k·weights and the variance
1 − k·explained·k. Only those arms have a row in `_kernel` and `_explained`, so a large grid costs little.
"""

import numpy as np

from ..contract import NUMBER, PER_ARM, PER_PAIR_OF_ARMS, Arms, Outcome, Parameter, Params, State
from ..responses import exp_minus
from . import kalman_ucb, rw

TITLE = "Gaussian process with an uncertainty bonus"
EQUATION = (
    "`z[i] = beta·mean[i] + bonus·sd[i]`, from a Gaussian process over the features with the prior mean "
    "`q0`, the kernel `exp(−d² / (2·length_scale²))` and the noise variance `noise_ratio`. Its posterior "
    "takes in each reward. The arms must keep their features through a block"
)
PARAMETERS = {
    "length_scale": Parameter(0.001, 100, (0.2, 1), "distance over which it generalises"),
    "beta": rw.PARAMETERS["beta"],
    "bonus": kalman_ucb.PARAMETERS["bonus"],
    "q0": rw.PARAMETERS["q0"],
    "noise_ratio": Parameter(1e-4, 1e4, (0.1, 1), "variance of a reward, against the prior's", constant=0.25),
}
STATE = {
    **dict.fromkeys(["values", "variances", "_tried", "_x1", "_x2", "_weights", "_step", "_shared"], PER_ARM),
    **dict.fromkeys(["_kernel", "_explained"], PER_PAIR_OF_ARMS),
    "_n_tried": NUMBER,
}
UNCLEARED = {"_kernel", "_explained"}  # each row is filled when its arm is first tried
NEEDS = {"one", "features", "fixed"}
GENERALISES = True


def start(state: State, params: Params) -> None:
    for arm in range(len(state.values)):
        state.values[arm], state.variances[arm] = params.q0, 1.0


def logit(state: State, params: Params, offer: Arms, arm: int) -> float:
    variance = state.variances[arm]
    if offer.new_arms:
        variance = 1.0
        for one in range(int(state._n_tried)):
            for other in range(int(state._n_tried)):
                both = kernel(state, params, offer, arm, one) * kernel(state, params, offer, arm, other)
                variance -= both * state._explained[one, other]
    return params.beta * value(state, params, offer, arm) + params.bonus * np.sqrt(max(variance, 0.0))


def value(state: State, params: Params, offer: Arms, arm: int) -> float:
    if not offer.new_arms:
        return state.values[arm]
    mean = params.q0
    for known in range(int(state._n_tried)):
        mean += kernel(state, params, offer, arm, known) * state._weights[known]
    return mean


def kernel(state: State, params: Params, offer: Arms, arm: int, known: int) -> float:
    return similarity(params, offer.x1[arm] - state._x1[known], offer.x2[arm] - state._x2[known])


def similarity(params: Params, across: float, down: float) -> float:
    return exp_minus((across**2 + down**2) / (2 * params.length_scale**2))


def learn(state: State, params: Params, offer: Arms, outcome: Outcome) -> None:
    chosen = 0.0
    for arm in range(offer.arms):  # which is quicker than argmax
        chosen += arm * outcome.chosen[arm]
    arm_chosen = int(chosen)
    place, tried = place_among_tried(state, params, offer, arm_chosen), int(state._n_tried)
    error = outcome.reward - state.values[arm_chosen]
    variance = state.variances[arm_chosen] + params.noise_ratio
    for known in range(tried):
        step = 1.0 if known == place else 0.0
        for other in range(tried):
            step -= state._explained[known, other] * state._kernel[place, int(state._tried[other])]
        state._step[known] = step
    for arm in range(offer.arms):
        state._shared[arm] = 0.0  # the posterior covariance of each arm with the chosen one
    for known in range(tried):
        step = state._step[known]
        state._weights[known] += step / variance * error
        for other in range(tried):
            state._explained[known, other] += step / variance * state._step[other]
        for arm in range(offer.arms):
            state._shared[arm] += state._kernel[known, arm] * step
    for arm in range(offer.arms):
        state.values[arm] += state._shared[arm] / variance * error
        state.variances[arm] -= state._shared[arm] ** 2 / variance


def place_among_tried(state: State, params: Params, offer: Arms, chosen: int) -> int:
    """Return the chosen arm's row in the kernel, and add a row if it is tried for the first time."""
    count = int(state._n_tried)
    for known in range(count):
        if state._tried[known] == chosen:
            return known
    state._n_tried += 1
    x1, x2 = offer.x1[chosen], offer.x2[chosen]
    state._tried[count], state._x1[count], state._x2[count] = chosen, x1, x2
    for known in range(count + 1):
        state._explained[count, known] = state._explained[known, count] = 0.0
    for arm in range(offer.arms):
        state._kernel[count, arm] = similarity(params, offer.x1[arm] - x1, offer.x2[arm] - x2)
    return count

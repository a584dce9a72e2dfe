"""The binary hierarchical Gaussian filter with three levels, as pyhgf computes it (Mathys et al., 2011).

Each arm has a filter. Level 2 is the log odds that the arm wins, and level 3 the log of how fast those odds
drift. Of two arms on offer, exactly one is taken to win, so both learn from every outcome. Among more arms,
only the chosen one learns, and the others grow less certain.
"""

import numpy as np

from ..contract import PER_ARM, Arms, Outcome, Parameter, Params, State
from ..units import Q0

TITLE = "Hierarchical Gaussian filter"
EQUATION = (
    "`z[i]` is `beta` times the believed log odds that the arm wins; of two arms, that is the first one's "
    "lead. Each arm has the binary hierarchical Gaussian filter with three levels, as pyhgf 0.2 updates it "
    "by default, with the tonic volatilities `omega` and `omega_top` and the coupling `kappa`. Means start "
    "at 0, and variances at 1. Of two arms on offer, exactly one is taken to win. Among more, only the "
    "chosen arm learns, and the others' variances grow"
)
PARAMETERS = {
    "omega": Parameter(-10, 2, (-4, -1), "tonic volatility", between_people=0.4),
    "beta": Parameter(0, 1000, (1, 4), "inverse temperature"),
    "omega_top": Parameter(-12, 2, (-6, -2), "tonic volatility of level 3", constant=-3),
    "kappa": Parameter(0, 4, (0.5, 1.5), "coupling of level 3 to level 2", constant=1),
    "classic": Parameter(0, 1, (0, 1), "1 for the classic update of level 3", constant=0),
    "q0": Q0,  # a reward above it is a win
}
STATE = dict.fromkeys(["log_odds", "variance", "volatility", "volatility_variance"], PER_ARM)
NEEDS = {"one", "binary"}
INCLUDES = {"start", "utility", "sensitivity"}  # none changes which rewards are wins
MANY_PEAKS = True  # near where its precision turns negative


def start(state: State, params: Params) -> None:
    for arm in range(len(state.log_odds)):
        state.variance[arm] = state.volatility_variance[arm] = 1.0


def logit(state: State, params: Params, offer: Arms, arm: int) -> float:
    """Return `beta` times the arm's log odds of winning.

    With two arms on offer the log odds are halved, so that one arm's lead over the other equals them.
    """
    return params.beta * state.log_odds[arm] * (0.5 if offer.offered.sum() == 2 else 1.0)


def value(state: State, params: Params, offer: Arms, arm: int) -> float:
    """Return the probability that the arm wins."""
    return 1 / (1 + np.exp(-state.log_odds[arm]))


def learn(state: State, params: Params, offer: Arms, outcome: Outcome) -> None:
    won, is_pair = outcome.reward > params.q0, offer.offered.sum() == 2
    for arm in range(offer.arms):
        if outcome.chosen[arm] or (is_pair and offer.offered[arm]):
            update(state, params, offer, arm, won == (outcome.chosen[arm] == 1))
        elif offer.offered[arm]:
            state.variance[arm] += np.exp(params.omega + params.kappa * state.volatility[arm])


def update(state: State, params: Params, offer: Arms, arm: int, won: bool) -> None:
    expected = min(max(value(state, params, offer, arm), 1e-6), 1 - 1e-6)
    drift = np.exp(params.omega + params.kappa * state.volatility[arm])
    predicted = state.variance[arm] + drift
    state.variance[arm] = 1 / (1 / predicted + expected * (1 - expected))
    step = state.variance[arm] * (won - expected)
    state.log_odds[arm] += step

    surprise, weight = (state.variance[arm] + step**2) / predicted - 1, params.kappa * drift / predicted
    top = state.volatility_variance[arm] + np.exp(params.omega_top)
    precision = 1 / top + weight**2 / 2 + (weight - params.kappa / 2) * weight * surprise
    state.volatility_variance[arm] = 1 / precision if precision > 0 else np.nan
    state.volatility[arm] += (
        (state.volatility_variance[arm] if params.classic else top) * weight * surprise / 2
    )


def expectation(state: State, params: Params, offer: Arms, outcome: Outcome) -> float:
    return np.nan  # it predicts which arm wins, and no amount

"""Large outcomes count for less, and losses for more (Tversky and Kahneman, 1992; Ahn et al., 2008)."""

import numpy as np

from ..contract import PER_ARM, Arms, Outcome, Parameter, Params, Rewards, State
from ..units import FEW_AMOUNTS, LOSS_AVERSION, neutral_start


def unchanged_amount(rewards: Rewards) -> float:
    """Return the amount that is its own utility, chosen so that the starting value stays neutral."""
    sizes = np.abs(rewards.amounts[rewards.amounts != 0])
    if len(np.unique(rewards.amounts)) > FEW_AMOUNTS and np.ptp(np.sign(rewards.amounts)) < 2:
        return abs(neutral_start(rewards)) or 1.0
    return 10 ** np.floor(np.log10(np.median(sizes))) if len(sizes) else 1.0


TITLE = "a utility curve"
EQUATION = "`R` becomes `R^curvature`, or `−loss_aversion·(−R)^curvature` below 0, in units of `utility_unit`"
PARAMETERS = {
    "curvature": Parameter(0, 2, (0.3, 0.8), "curvature of utility"),
    "loss_aversion": LOSS_AVERSION,
    "utility_unit": Parameter(
        1e-9, 1e9, (1, 100), "amount that is its own utility", constant=unchanged_amount
    ),
}
NO_EFFECT = {"curvature": 1, "loss_aversion": 1}
STATE = {"_shown_utilities": PER_ARM}
UNFIT_FOR = {"binary"}
FAMILY = "utility"


def perceive(state: State, params: Params, offer: Arms, outcome: Outcome) -> Outcome:
    for arm in range(offer.arms):
        state._shown_utilities[arm] = utility(outcome.shown[arm], params)
    felt = utility(outcome.reward, params)
    return Outcome(outcome.chosen, outcome.probabilities, felt, state._shown_utilities, max(-felt, 0.0))


def utility(reward: float, params: Params) -> float:
    if reward == 0 or np.isnan(reward):
        return reward
    size = params.utility_unit * (abs(reward) / params.utility_unit) ** params.curvature
    return size if reward > 0 else -params.loss_aversion * size

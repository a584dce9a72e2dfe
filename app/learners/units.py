"""Parameters that several learners share, in the units of the rewards."""

import numpy as np

from .contract import Floats, Parameter, Rewards

FEW_AMOUNTS = 3


def neutral_start(rewards: Rewards) -> float:
    """Return a neutral starting value for these rewards.

    A fixed 0 would not do: among rewards of 1 to 100, it would be very pessimistic.
    """
    amounts = rewards.amounts
    if not len(amounts) or (rewards.arms_chosen != 1).any():
        return 0.0
    if len(np.unique(amounts)) > FEW_AMOUNTS:
        return usual_reward(amounts)
    return 0.0 if amounts.min() < 0 < amounts.max() else (amounts.min() + amounts.max()) / 2


def usual_reward(amounts: Floats) -> float:
    """Return 0 if 0 lies within the middle half of the amounts, and otherwise their mean.

    No single reward moves the result far.
    """
    low, high = np.quantile(amounts, [0.25, 0.75])
    return 0.0 if low <= 0 <= high else float(amounts.mean())


def inverse_temperature(plausible: tuple[float, float], meaning: str = "inverse temperature") -> Parameter:
    return Parameter(0, 5000, plausible, meaning, reward_power=-1, scaled_bounds=True)


LOSS_AVERSION = Parameter(0, 50, (0.5, 2.5), "weight of losses against wins", idle_without=("losses", 1))
Q0 = Parameter(
    -1e6, 1e6, (-3, 3), "starting value", reward_power=1, constant=neutral_start, scaled_bounds=True
)

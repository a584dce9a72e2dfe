"""What a study is expected to pay and to cost, in pennies."""

from statistics import mean
from typing import NamedTuple

from .pay import pennies
from .schema import Design

PROLIFIC_MINIMUM_AN_HOUR = {"GBP": 600, "USD": 800}


class Cost(NamedTuple):
    """The cost with fees, if nobody earns a bonus and if everybody earns the greatest."""

    least: float
    most: float


def reward(design: Design) -> int:
    """Return the highest base pay of any condition, in pennies, since Prolific pays everyone the same."""
    return max(pennies(design.under(name).pay.base) for name in design.condition_names)


def minutes(design: Design) -> float:
    """Return the expected duration of the longest condition."""
    return max(design.under(name).pay.minutes for name in design.condition_names)


def cost(design: Design, participants: int) -> Cost:
    pays = [design.under(name).pay for name in design.condition_names]
    least = mean(reward(design) * (1 + pay.fee_share) for pay in pays)
    most = mean((reward(design) + pennies(pay.bonus_max)) * (1 + pay.fee_share) for pay in pays)
    return Cost(least * participants, most * participants)


def hourly_rate(design: Design, real_minutes: float | None = None) -> float:
    """Return the base pay an hour in pennies, by the expected duration if the real one is unknown."""
    return reward(design) * 60 / (real_minutes or minutes(design))


def is_underpaid(design: Design, real_minutes: float | None = None) -> bool:
    return hourly_rate(design, real_minutes) < PROLIFIC_MINIMUM_AN_HOUR[design.pay.currency]

"""What a study pays. A study file gives whole units, such as pounds; all arithmetic is in hundredths."""

from decimal import Decimal
from typing import Annotated, Self

from babel.numbers import format_currency, is_currency
from pydantic import AfterValidator, Field, ValidationInfo, field_validator, model_validator

from ..tasks.settings import Settings


def most_in(currency: str) -> int:
    """Return the greatest amount that one person can be paid in this currency, as a guard against typos."""
    return 1000 if currency in ("GBP", "USD", "EUR") else 100_000


def pennies(amount: float) -> int:
    return round(amount * 100)


def written(pennies: float, currency: str) -> str:
    """Return an amount as an experimenter reads it, such as £1.20."""
    return format_currency(round(pennies) / 100, currency, locale="en")


def _whole_pennies(amount: float, info: ValidationInfo) -> float:
    if amount > (most := most_in(info.data.get("currency", ""))):
        raise ValueError(f"is {amount:g}; give a number of at most {most}")
    if pennies(amount) / 100 != amount:
        raise ValueError(f"is {amount}; give an amount with at most two decimals, such as 0.80")
    return amount


Money = Annotated[float, Field(ge=0), AfterValidator(_whole_pennies)]


class Pay(Settings):
    currency: str = "GBP"
    """A code such as GBP, USD or EUR."""
    base: Money = Field(0, title="Base pay")
    """What each finisher is paid, or 0 for nothing."""
    bonus_step: Money = Field(0, title="Bonus for each step")
    """What each step adds to the bonus."""
    points_per_step: float = Field(1, ge=0.001, le=1e9, title="Points in a step")
    """The points that make one full step."""
    bonus_max: Money = Field(0, title="Greatest bonus")
    """The greatest bonus, or 0 for none."""
    starting_points: int = Field(0, ge=0, le=1_000_000_000, title="Points to start with")
    """What everyone has before the first trial, so that a task of losses has something to lose."""
    minutes: float = Field(gt=0, le=600, title="Expected minutes")
    """How long the study is expected to take."""
    fee_share: float = Field(0.4, ge=0, le=2, title="Fees and VAT, as a share of pay")
    """For estimates of cost. Prolific's academic fee is 0.333, or 0.4 with the UK's VAT on it."""

    @field_validator("currency")
    @classmethod
    def _is_known(cls, currency: str) -> str:
        if not is_currency(currency):
            raise ValueError(f'is "{currency[:20]}"; give a currency\'s code, such as GBP, USD or EUR')
        return currency

    @model_validator(mode="after")
    def _bonus_is_whole(self) -> Self:
        needed = {"bonus_step", "points_per_step", "bonus_max"}
        if (self.bonus_step or self.bonus_max) and (lacking := needed - self.model_fields_set):
            raise ValueError(f"has a bonus, but no {min(lacking)}; give that too")
        return self

    @property
    def has_bonus(self) -> bool:
        return bool(self.bonus_max and self.bonus_step)

    @property
    def per_point(self) -> float:
        return self.bonus_step / self.points_per_step

    def written(self, pennies: float) -> str:
        return written(pennies, self.currency)

    def bonus_pennies(self, points: float) -> int:
        """Return the bonus for these points, in pennies. It adds the starting points and stays within the
        cap.
        """
        # In decimal, where 1.2 holds three full steps of 0.4.
        steps = int(
            Decimal(str(max(round(self.starting_points + points, 6), 0)))
            // Decimal(str(self.points_per_step))
        )
        return min(steps * pennies(self.bonus_step), pennies(self.bonus_max))

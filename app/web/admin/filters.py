"""How the dashboard writes money, times and names."""

from datetime import datetime

from flask import g

from ...design.pay import written


def money(pennies: float, currency: str = "") -> str:
    """Format pennies as money, in `currency` or by default in the design's currency."""
    return written(pennies, currency or g.design.pay.currency)


def typed(pennies: int) -> str:
    """Format pennies as a form's field takes them, such as 1.50."""
    return f"{pennies // 100}.{pennies % 100:02}"


def when(time: datetime | None) -> str:
    return f"{time:%Y-%m-%d %H:%M} UTC" if time else "–"


def duration(seconds: float | None) -> str:
    return "–" if seconds is None else f"{seconds / 60:.1f} min"


def number(value: float | None, decimals: int = 2) -> str:
    if value is None:
        return "–"
    return f"{round(value, decimals) + 0:,}".removesuffix(".0").replace("-", "−")


def words(name: str) -> str:
    return name.replace("_", " ")


FILTERS = {function.__name__: function for function in (money, typed, when, duration, number, words)}

"""How the dashboard writes money, times and names."""

from datetime import datetime

from flask import g


def money(pennies: float) -> str:
    return str(g.design.pay.written(pennies))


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


FILTERS = {each.__name__: each for each in (money, when, duration, number, words)}

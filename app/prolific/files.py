"""The lists that are pasted into Prolific's forms."""

from collections import Counter
from collections.abc import Iterable

BONUS_LINES = 200
"""Prolific's advised size of one bulk bonus."""


def bonus_lines(bonuses: Iterable[tuple[str, int]]) -> str:
    """From pairs of an ID and pennies. Prolific takes one line an ID, and no amount of zero."""
    totals: Counter[str] = Counter()
    for person, pennies in bonuses:
        totals[person] += pennies
    return "".join(f"{person},{total // 100}.{total % 100:02}\n" for person, total in totals.items() if total)


def approval_list(participants: Iterable[str]) -> str:
    return ",".join(dict.fromkeys(participants))

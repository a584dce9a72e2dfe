"""The lists that are pasted into Prolific's forms."""

from collections import Counter
from collections.abc import Iterable

BONUS_LINES = 200
"""Prolific's advised size of one bulk bonus."""


def bonus_lines(bonuses: Iterable[tuple[str, int]]) -> str:
    """Return the text of a bulk bonus, from pairs of an ID and pennies.

    Amounts for one ID are summed and zeros are left out, as Prolific requires.
    """
    totals: Counter[str] = Counter()
    for person, pennies in bonuses:
        totals[person] += pennies
    return "".join(f"{person},{total // 100}.{total % 100:02}\n" for person, total in totals.items() if total)


def approval_list(participants: Iterable[str]) -> str:
    return ",".join(dict.fromkeys(participants))

"""Reading a number as a participant typed it."""

import re

from babel import Locale
from babel.numbers import get_decimal_symbol

PLAIN = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)")
GROUPED = re.compile(r"([+-]?(?!0)\d{1,3}(?P<mark>[., '])\d{3}(?:(?P=mark)\d{3})*)((?!(?P=mark))[.,]\d+)?")
SPELLINGS = str.maketrans("−–’\u066b\u066c\uff0c\uff0e\u00a0\u202f", "--'.',.  ")


def read_number(typed: str, locale: Locale) -> float:
    """Parse a number that a participant typed, with a decimal point or a decimal comma.

    If one mark stands before exactly three digits, the study's language decides what it means. A text that is
    still ambiguous raises ValueError.
    """
    typed = typed.strip().translate(SPELLINGS)
    if grouped := GROUPED.fullmatch(typed):
        whole, mark, fraction = grouped.groups("")
        if fraction or whole.count(mark) > 1 or mark != get_decimal_symbol(locale):
            typed = whole.replace(mark, "") + fraction
        elif typed.endswith("0"):  # 1.000 in English: more likely a thousand than three decimals
            raise ValueError(typed)
    if not PLAIN.fullmatch(typed):
        raise ValueError(typed)
    return float(typed.replace(",", "."))

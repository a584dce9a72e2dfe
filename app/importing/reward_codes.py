"""Rewards that a file gives in words, such as win and lose, or leaves empty."""

import pandas as pd

from ..errors import Option, PolyarmError
from .cells import TableOrigin, as_label, as_number, as_text, is_among, some
from .doubts import Blank, Doubt
from .options import Reading

MOST_WORDS = 8


def decoded_rewards(cells: pd.Series, missed: pd.Series, reading: Reading, source: TableOrigin) -> pd.Series:
    """Return the cells with the user's number in place of each word. An empty missed trial stays empty."""
    decoded = cells.astype(object) if reading.reward_code else cells
    for word, number in reading.reward_code.items():
        is_word = is_among(cells, [word])
        if word and not is_word.any():  # a typo would leave a number that was meant to be replaced
            known = some(as_label(cells).dropna().unique())
            problem = f": no reward is {word}. The table has {known}."
            raise PolyarmError(Option("reward_code", value=f"{word}={number:g}"), problem)
        spelled = f"{number:.15g}".replace(".", source.decimal_mark or ".")
        decoded = decoded.mask(is_word & (~missed | bool(word)), spelled)
    if decoded.dtype.kind != "O":
        return decoded
    is_word = as_label(decoded).notna() & as_number(decoded).isna()
    if reading.reward_code:  # what a missed trial's feedback said needs no number
        decoded, is_word = decoded.mask(is_word & missed), is_word & ~missed
    words = as_text(decoded[is_word & ~missed]).groupby(as_label(decoded), sort=False).first().tolist()
    is_usual = bool(reading.reward_code) or is_word.sum() > 0.1 * as_label(decoded).count()
    if 0 < len(words) <= MOST_WORDS and is_usual and not any(map(str.isdigit, "".join(words))):
        codes = [Option("reward_code", value=Blank(f"{word}=N")) for word in words]
        raise Doubt(f"The reward is given in words: {some(words)}.", {"each stands for a number N": codes})
    return decoded

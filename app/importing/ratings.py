"""A column of ratings: the code for a rating that was not given, and a sign that only restates the choice."""

import numpy as np
import pandas as pd

from ..errors import Option
from .cells import TableOrigin, as_label, as_number, is_among
from .doubts import Doubt, column
from .missed import looks_like_a_code
from .options import Reading

FEWEST_POINTS, MOST_AT_ZERO, FEWEST_SIGNS = 4, 0.4, 20


def read_ratings(trials: pd.DataFrame, heading: str, reading: Reading, source: TableOrigin) -> pd.Series:
    """Return the column `rating` without its codes. A code for a missed choice may well be a true rating."""
    cells = trials["rating"]
    is_code = _could_be_a_code(as_number(cells)) | as_number(cells).isna()
    cells = cells.mask(is_code & is_among(cells, reading.missed))
    numbers, confirming = as_number(cells), column("confirmed", heading)
    if not reading.confirms(heading):
        source.refuse(
            _could_be_a_code(numbers),
            f'{heading} is "{{}}", which is unlike the other ratings.',
            cells,
            lambda code: {
                "it marks that none was given": Option("missed", value=code),
                "it is a rating": confirming,
            },
        )
        if "choice" in trials and _sign_is_the_choice(numbers, as_label(trials["choice"])):
            finding = (
                f"The sign of {heading} is the choice. If its size is the rating, give a column of that."
            )
            raise Doubt(finding, {"the sign is part of the rating": confirming}, reads_on=False)
    return source.numbers(cells) if "rating" in reading.roles else cells


def _could_be_a_code(ratings: pd.Series) -> pd.Series:
    """Return whether each rating may be a code: far out, the only value below 0, or a very common 0."""
    is_lowest = ratings == ratings.min()
    others = ratings[~is_lowest].dropna()
    is_apart = ratings.min() < 0 <= others.min() or (ratings.min() == 0 and is_lowest.mean() > MOST_AT_ZERO)
    return looks_like_a_code(ratings) | (is_lowest & is_apart & (others.nunique() >= FEWEST_POINTS))


def _sign_is_the_choice(ratings: pd.Series, choices: pd.Series) -> bool:
    pairs = pd.DataFrame({"sign": np.sign(ratings.replace(0, np.nan)), "choice": choices}).dropna()
    return len(pairs) >= FEWEST_SIGNS and len(pairs.drop_duplicates()) == 2 == pairs.nunique().min()

"""What a person's expected parameters depend on: their condition, and covariates such as a score."""

from collections.abc import Collection, Iterator
from itertools import combinations

import pandas as pd

from ...errors import Option, PolyarmError
from ..fitting.terms import references_first

MAX_LEVELS = 32
CLOSE_CORRELATION = 0.7


def levels_of(values: pd.Series, references: Collection[str] = ()) -> list[str]:
    """Return a column's levels in alphabetical order, with any reference level first."""
    return references_first(sorted(sorted(values.unique()), key=str.casefold), references)


def predictors_of(values: pd.Series, references: Collection[str] = ()) -> dict[str, pd.Series]:
    """Return a column's predictors: a standardised number, or an indicator for each later level."""
    name = str(values.name)
    if values.nunique() < 2 and name != "condition":
        raise PolyarmError(Option("effects", value=name), ": everyone who is fitted has the same value.")
    if pd.api.types.is_numeric_dtype(values):
        return {name: (values - values.mean()) / values.std()}
    if values.nunique() > MAX_LEVELS:
        raise PolyarmError(f"{name} has more than {MAX_LEVELS} levels, too many for effects; merge some.")
    return {f"{name}={level}": (values == level).astype(float) for level in levels_of(values, references)[1:]}


def overlaps(people: pd.DataFrame) -> Iterator[str]:
    """Yield a warning for each pair of highly correlated predictors.

    Each effect is estimated with the others held equal, so two correlated predictors hide each other.
    """
    columns = [
        (name, predictor) for name, values in people.items() for predictor in predictors_of(values).values()
    ]
    for (one, first), (other, second) in combinations(columns, 2):
        if one != other and (size := abs(first.corr(second))) >= CLOSE_CORRELATION:
            yield (
                f"{one} and {other} go so closely together (|r| = {size:.2f}) that their effects can hardly "
                "be told apart, and each may hide the other's. Look at each in an analysis without the "
                "other."
            )

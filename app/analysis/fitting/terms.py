"""Columns that change within a person, as a formula takes them."""

from collections.abc import Collection, Mapping, Sequence
from itertools import product
from math import prod
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...errors import PolyarmError
from ...importing.cells import as_text
from ...learners.contract import Floats

MAX_LEVELS = 1000
Cells = Mapping[str, NDArray[Any]]
"""A person's distinct combinations of predictor values (cells), as an array for each column."""


class Predictor(NamedTuple):
    """A factor, which has levels, or else a number, which is centred within each person and standardised.

    A trial without a value, such as the first under `lag`, counts as an average one.
    """

    name: str
    levels: tuple[str, ...] = ()
    mean: float = 0
    sd: float = 1
    """The SD of a numeric predictor within people."""
    own_means: dict[str, float] | None = None
    """Each participant's mean of a number."""

    @classmethod
    def factor(cls, values: pd.Series, references: Collection[str] = ()) -> Self:
        """Make a categorical predictor from a column, with any reference level first."""
        levels = list(filter(None, as_text(values.drop_duplicates().sort_values())))
        if len(levels) > MAX_LEVELS:
            raise PolyarmError(f"{values.name} has more than {MAX_LEVELS:,} different values; merge some.")
        levels = levels if pd.api.types.is_numeric_dtype(values) else sorted(levels, key=str.casefold)
        return cls(str(values.name), tuple(references_first(levels, references)))

    @classmethod
    def number(cls, values: pd.Series, participants: pd.Series) -> Self:
        """Make a numeric predictor from a column, with each participant's mean and the SD within people."""
        means = values.groupby(participants).mean()
        sd = (values - participants.map(means)).std()
        return cls(str(values.name), (), values.mean(), sd if sd > 0 else 1, means.to_dict())

    def read(self, rows: pd.DataFrame) -> pd.Series:
        """Return the column's levels, or its numbers shifted so that everyone has the same mean."""
        if self.levels:
            return as_text(rows[self.name]).astype(object)
        return (
            rows[self.name].astype(float)
            - rows["participant"].map(self.own_means or {}).astype(float)
            + self.mean
        )

    @property
    def contrasted(self) -> Sequence[str | float]:
        """Return the value that each contrast compares with the baseline."""
        return self.levels[1:] if self.levels else [self.mean + self.sd]

    @property
    def baseline(self) -> str | float:
        """Return the reference value: the first level, or the mean of a numeric predictor."""
        return self.levels[0] if self.levels else self.mean

    def no_values(self) -> NDArray[Any]:
        """Return an empty array of the predictor's type, for naming contrasts without any data."""
        return np.array([], object if self.levels else float)

    def contrasts(self, cells: Cells) -> dict[str, Floats]:
        """Return the design columns over the cells, by name.

        A factor has a centred indicator for each level but the first. A number has its standardised value.
        """
        values = cells[self.name]
        if not self.levels:
            return {self.name: np.nan_to_num((values - self.mean) / self.sd)}
        return {
            f"{self.name}={level}": (values == level) - (values != "") / len(self.levels)
            for level in self.levels[1:]
        }


def references_first(levels: Sequence[str], references: Collection[str]) -> list[str]:
    """Return the levels with any reference level first, since effects are against the first."""
    return sorted(levels, key=lambda level: level not in references)


def crossed(columns: Sequence[Mapping[str, Any]]) -> dict[tuple[str, ...], Any]:
    """Return an interaction's columns: every product of one contrast from each predictor."""
    return {
        tuple(name for name, _ in picked): prod(values for _, values in picked)
        for picked in product(*(contrasts.items() for contrasts in columns))
    }

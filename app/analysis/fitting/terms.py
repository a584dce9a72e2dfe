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
"""The combinations of these columns' values that a person met: for each column, its value in each."""


class Predictor(NamedTuple):
    """A factor, which has levels, or else a number, which is centred within each person and standardised.

    A trial without a value, such as the first under `lag`, counts as an average one.
    """

    name: str
    levels: tuple[str, ...] = ()
    mean: float = 0
    sd: float = 1
    """Within people."""
    own_means: dict[str, float] | None = None
    """Each participant's mean of a number."""

    @classmethod
    def factor(cls, values: pd.Series, references: Collection[str] = ()) -> Self:
        levels = list(filter(None, as_text(values.drop_duplicates().sort_values())))
        if len(levels) > MAX_LEVELS:
            raise PolyarmError(f"{values.name} has more than {MAX_LEVELS:,} different values; merge some.")
        levels = levels if pd.api.types.is_numeric_dtype(values) else sorted(levels, key=str.casefold)
        return cls(str(values.name), tuple(references_first(levels, references)))

    @classmethod
    def number(cls, values: pd.Series, participants: pd.Series) -> Self:
        means = values.groupby(participants).mean()
        sd = (values - participants.map(means)).std()
        return cls(str(values.name), (), values.mean(), sd if sd > 0 else 1, means.to_dict())

    def read(self, rows: pd.DataFrame) -> pd.Series:
        """Return the column's levels, or its numbers as if everyone had the same mean."""
        if self.levels:
            return as_text(rows[self.name]).astype(object)
        return (
            rows[self.name].astype(float)
            - rows["participant"].map(self.own_means or {}).astype(float)
            + self.mean
        )

    @property
    def contrasted(self) -> Sequence[str | float]:
        """For each contrast, the value that has it."""
        return self.levels[1:] if self.levels else [self.mean + self.sd]

    @property
    def baseline(self) -> str | float:
        """The value that the contrasts are against."""
        return self.levels[0] if self.levels else self.mean

    def no_values(self) -> NDArray[Any]:
        return np.array([], object if self.levels else float)

    def contrasts(self, cells: Cells) -> dict[str, Floats]:
        """The change from the first level to each other, around the mean over levels; or the slope."""
        values = cells[self.name]
        if not self.levels:
            return {self.name: np.nan_to_num((values - self.mean) / self.sd)}
        return {
            f"{self.name}={level}": (values == level) - (values != "") / len(self.levels)
            for level in self.levels[1:]
        }


def references_first(levels: Sequence[str], references: Collection[str]) -> list[str]:
    """The other levels have their effects against the first."""
    return sorted(levels, key=lambda level: level not in references)


def crossed(columns: Sequence[Mapping[str, Any]]) -> dict[tuple[str, ...], Any]:
    """An interaction: the product of one contrast of each column, for every way of picking them."""
    return {
        tuple(name for name, _ in picked): prod(values for _, values in picked)
        for picked in product(*(each.items() for each in columns))
    }

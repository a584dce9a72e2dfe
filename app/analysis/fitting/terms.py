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
    """A factor, which has levels, or else a number, which is standardised."""

    name: str
    levels: tuple[str, ...] = ()
    mean: float = 0
    sd: float = 1

    @classmethod
    def of(cls, values: pd.Series, is_factor: bool, references: Collection[str] = ()) -> Self:
        name, is_number = str(values.name), pd.api.types.is_numeric_dtype(values)
        if empty := (as_text(values.drop_duplicates()) == "").any() and (as_text(values) == "").sum():
            raise PolyarmError(f"{name} is empty on {empty:,} of the trials to be fitted; fill it in.")
        if is_number and not is_factor and values.nunique() > 2:
            return cls(name, (), values.mean(), values.std())
        levels = list(as_text(values.drop_duplicates().sort_values()))
        if len(levels) > MAX_LEVELS:
            raise PolyarmError(f"{name} has more than {MAX_LEVELS:,} different values; merge some.")
        levels = levels if is_number else sorted(levels, key=str.casefold)
        return cls(name, tuple(references_first(levels, references)))

    def read(self, values: pd.Series) -> pd.Series:
        return as_text(values).astype(object) if self.levels else values.astype(float)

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
        return {f"{self.name}={level}": (values == level) - 1 / len(self.levels) for level in self.levels[1:]}


def references_first(levels: Sequence[str], references: Collection[str]) -> list[str]:
    """The other levels have their effects against the first."""
    return sorted(levels, key=lambda level: level not in references)


def crossed(columns: Sequence[Mapping[str, Any]]) -> dict[tuple[str, ...], Any]:
    """An interaction: the product of one contrast of each column, for every way of picking them."""
    return {
        tuple(name for name, _ in picked): prod(values for _, values in picked)
        for picked in product(*(each.items() for each in columns))
    }

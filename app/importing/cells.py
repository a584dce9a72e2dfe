"""From a column's cells to numbers, flags or text, in the spellings of people and spreadsheets."""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from unicodedata import normalize

import numpy as np
import pandas as pd

from ..errors import PolyarmError
from .doubts import Answers, Doubt
from .numerals import readings

ROWS_A_FILE = 10**9
MISSING = {"", "na", "nan", "n/a", "#n/a", "<na>", "null", "none", ".", "-", "–", "—"}
FLAGS = {"true": 1, "false": 0, "yes": 1, "no": 0, "wahr": 1, "falsch": 0, "vrai": 1, "faux": 0}


def as_text(column: pd.Series) -> pd.Series:
    """Return the cells as trimmed text. A whole number that pandas holds as 7.0 becomes 7."""
    codes, values = pd.factorize(column)
    texts = [
        f"{value:.0f}" if isinstance(value, float) and value % 1 == 0 else normalize("NFC", str(value))
        for value in values
    ]
    return pd.Series(np.array([*map(str.strip, texts), ""], dtype=object)[codes], column.index, dtype="str")


def as_label(column: pd.Series) -> pd.Series:
    """Return the cells in the form in which they are compared: Left is left, 1.0 is 1, NA is None."""
    codes, values = pd.factorize(column)
    labels = [_label(value) for value in values]
    return pd.Series(np.array([*labels, None], dtype=object)[codes], column.index, object, column.name)


def as_name(column: pd.Series) -> pd.Series:
    """Return the cells as `as_label` does but in their own letter case, so that m and M differ."""
    codes, values = pd.factorize(column)
    names = [_name(value) for value in values]
    return pd.Series(np.array([*names, None], dtype=object)[codes], column.index, object, column.name)


def as_number(column: pd.Series) -> pd.Series:
    """Return a rough number for each cell, or NaN. It serves to try a column, and is never fitted."""
    codes, labels = pd.factorize(as_label(column))
    numbers = [FLAGS.get(label, next(iter(readings(label).values()), math.nan)) for label in labels]
    return pd.Series(np.clip([*numbers, math.nan], -1e15, 1e15)[codes], column.index, name=column.name)


def _label(value: object) -> str | None:
    name = _name(value)
    return name and name.casefold()


def _name(value: object) -> str | None:
    text = normalize("NFKC", str(value)).strip().replace("−", "-")
    return None if text.casefold() in MISSING else re.sub(r"(?<=\d)[.,]00?$|\.$", "", text)


def as_levels(column: pd.Series) -> pd.Series:
    """Return the cells as text, with each value that is typed in several ways in its commonest form."""
    texts = as_text(column)
    distinct = texts.value_counts(sort=False).sort_values(ascending=False, kind="stable").index.to_series()
    usual = distinct.groupby(as_label(distinct).fillna(distinct)).transform("first")
    return texts.map(usual).astype("str").rename(column.name)


def is_among(column: pd.Series, values: Iterable[str], as_spelled: bool = False) -> pd.Series:
    """Return whether each cell matches one of the values, compared as labels.

    With `as_spelled`, a value that some cell spells exactly matches only that spelling. A * stands for any
    text, unless a cell equals the value with its *.
    """
    texts, values = as_text(column), list(values)
    exact = set(values) & set(texts.unique()) if as_spelled else set()
    others = [_label(value) or "" for value in values if value not in exact]
    labels = as_label(column).fillna("")
    if patterns := [other for other in others if "*" in other and not labels.eq(other).any()]:
        others += [
            label for label in labels.unique() if any(fnmatchcase(label, pattern) for pattern in patterns)
        ]
    return texts.isin(exact) | labels.isin(others)


def some(values: Iterable[object], most: int = 8) -> str:
    """Return the first `most` values as a comma-separated list for a message, and count the rest."""
    texts = [" ".join(str(value)[:30].split()) for value in values]
    return ", ".join(texts[:most]) + (f", and {len(texts) - most:,} more" if len(texts) > most else "")


def changes(column: pd.Series, groups: pd.Series) -> pd.Series:
    """Return whether each cell differs from the one before it in its group."""
    codes = pd.Series(pd.factorize(column)[0], column.index)
    return codes.groupby(groups).diff().fillna(0) != 0


@dataclass(frozen=True)
class TableOrigin:
    """Where a table came from. Its index holds each row's number, plus ROWS_A_FILE for each earlier file."""

    names: Sequence[str]
    decimal_mark: str = ""
    is_written: bool = False
    """Whether Polyarm wrote it, so that two spellings are two levels."""

    def levels(self, column: pd.Series) -> pd.Series:
        """Return a column as text, merging the spellings of a level unless Polyarm wrote the table."""
        return as_text(column).rename(column.name) if self.is_written else as_levels(column)

    @property
    def name(self) -> str:
        return self.names[0] if (count := len(set(self.names))) == 1 else f"The table of {count:,} files"

    def refuse(
        self,
        faulty: pd.Series,
        problem: str,
        values: pd.Series | None = None,
        answers: Callable[[str], Answers] | None = None,
        is_settled: bool = False,
    ) -> None:
        """Raise an error that names the first faulty row, if there is one.

        The row's entry in `values` fills `{}` in `problem`. With `answers`, which is called with that entry,
        the error is a `Doubt`.
        """
        if faulty.any():
            file, row = divmod(faulty.idxmax(), ROWS_A_FILE)
            value = "" if values is None else as_text(values.loc[[faulty.idxmax()]]).iloc[0]
            place, problem = f"{self.names[file]}, row {row}", problem.replace("{}", value[:40])
            if answers:
                raise Doubt(problem, answers(value), is_settled, place=place)
            raise PolyarmError(f"{place}: {problem}")

    def numbers(self, column: pd.Series) -> pd.Series:
        """Return a column as floats, with NaN for a missing value. Refuse a cell that is no number."""
        if pd.api.types.is_numeric_dtype(column):
            numbers = column.astype(float)
        else:
            codes, values = pd.factorize(column)
            parsed = np.full(len(values) + 1, math.nan)
            if self.decimal_mark == ".":
                parsed[:-1] = pd.to_numeric(values.astype(object), errors="coerce")
            for code in np.flatnonzero(~np.isfinite(parsed[:-1])):
                try:
                    parsed[code] = self._number(str(values[code]).strip().lower())
                except ValueError as error:
                    faulty = pd.Series(codes == code, column.index)
                    self.refuse(faulty, f'{column.name} is "{{}}", which {error}.', column)
            numbers = pd.Series(parsed[codes], column.index, name=column.name)
        self.refuse(numbers.abs() > 1e15, f'{column.name} is "{{}}", which is too large.', column)
        return numbers

    def whole_numbers(self, column: pd.Series) -> pd.Series:
        numbers = self.numbers(column)
        self.refuse(numbers.isna(), f"{column.name} is empty; fill it in, or delete the row.")
        self.refuse(numbers % 1 != 0, f'{column.name} is "{{}}", which is not a whole number.', column)
        return numbers.astype(int)

    def flags(self, column: pd.Series) -> pd.Series:
        numbers = self.numbers(column)
        self.refuse(numbers.notna() & ~numbers.isin([0, 1]), f'{column.name} is "{{}}"; give 0 or 1.', column)
        return numbers

    def _number(self, text: str) -> float:
        if text in MISSING or text in FLAGS:
            return FLAGS.get(text, math.nan)
        found = readings(text)
        if not found:
            raise ValueError("is not a number")
        if self.decimal_mark in found:
            return found[self.decimal_mark]
        if len(set(found.values())) > 1:
            raise ValueError(
                f"could be {min(found.values(), key=abs):g} or {max(found.values(), key=abs):g}; "
                "save the file with commas between cells, decimal points and no thousands separators"
            )
        return next(iter(found.values()))

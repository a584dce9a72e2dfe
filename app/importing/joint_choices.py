"""Choices that take two columns: the two steps of a trial, or the two coordinates of a grid's cell.

Either column alone can be fitted, and gives a wrong result. So the reader asks, and advises neither.
"""

import re
from collections.abc import Iterator, Mapping
from itertools import permutations
from typing import NamedTuple

import pandas as pd

from ..errors import Option
from ..tasks.record import MAX_TILES
from .cells import as_label, as_number
from .doubts import NAME, column
from .headings import words

STEP_WORDS = r"\d+|first|second|st|nd|stage|step|level"
AXES = {"x": "y", "col": "row", "column": "row"}
MOST_COLUMNS = 60


class JointChoice(NamedTuple):
    headings: tuple[str, str]
    meaning: str
    options: list[Option]


def joint_choices(columns: Mapping[str, pd.Series]) -> Iterator[JointChoice]:
    """Yield each pair of columns that together seem to be one trial's choice."""
    for first, second in permutations(list(columns)[:MOST_COLUMNS], 2):
        if are_steps_in_order(first, second) and _differ_freely(columns[first], columns[second]):
            options = [column("choice", first), column("second_choice", second)]
            options += [] if names_state_too(columns[second]) else [column("state", NAME)]
            yield JointChoice((first, second), "the two choices of a two-step task", options)
        elif _are_axes(first, second) and _span_a_grid(columns[first], columns[second]):
            options = [column("grid", f"{first},{second}"), column("choice")]
            yield JointChoice((first, second), "the coordinates of a cell in a grid", options)


def are_steps_in_order(first: str, second: str) -> bool:
    """Return whether two headings differ only in that the second names a later step."""
    stems = [[word for word in words(name) if not re.fullmatch(STEP_WORDS, word)] for name in (first, second)]
    is_later = [bool({"2", "second"} & set(words(name))) for name in (first, second)]
    return stems[0] == stems[1] and is_later == [False, True]


def names_state_too(second_choices: pd.Series) -> bool:
    """Return whether the second choices run from 1 to 4, as hBayesDM numbers them across both states."""
    return set(as_label(second_choices).dropna()) == set("1234")


def _differ_freely(first: pd.Series, second: pd.Series) -> bool:
    labels = as_label(second)
    return bool(labels.notna().mean() > 0.5 and labels.groupby(as_label(first)).nunique().max() > 1)


def _are_axes(across: str, down: str) -> bool:
    return words(across) != words(down) and [AXES.get(word, word) for word in words(across)] == words(down)


def _span_a_grid(across: pd.Series, down: pd.Series) -> bool:
    cells = pd.concat([as_number(across), as_number(down)], axis=1).dropna()
    is_whole = len(cells) and (cells % 1 == 0).all(axis=None) and cells.nunique().min() > 2
    return bool(is_whole and (cells.max() - cells.min() + 1).prod() <= MAX_TILES)

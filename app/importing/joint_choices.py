"""Choices that take two columns: the two steps of a trial, or the two coordinates of a grid's cell.

Either column alone can be fitted, and gives a wrong result. So the reader asks, and advises neither.
"""

import re
from collections.abc import Iterator, Mapping
from itertools import permutations
from typing import NamedTuple

import pandas as pd

from ..errors import Option, PolyarmError
from ..tasks.record import GRID_SIZE, MAX_TILES
from .cells import TableOrigin, as_label, as_number, is_among
from .doubts import NAME, Blank, Doubt, column
from .headings import words
from .missed import if_missed
from .options import Reading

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


SMALLER, FEWEST_CLICKS = 0.7, 50
"""People who keep to this share of the cells for so many clicks seem to have had a smaller grid."""


def grid_columns(
    coordinates: pd.DataFrame, groups: pd.DataFrame, reading: Reading, source: TableOrigin
) -> dict[str, pd.Series]:
    """Return the choice and the grid's size. Its cells reach from the least coordinates to the greatest.

    `groups` has each row's participant and condition. A condition may have a smaller grid than the others.
    """
    if len(coordinates.columns) != 2:
        raise PolyarmError(column("grid", Blank("X,Y")), " takes two columns, with a comma between them.")
    is_missed = coordinates.apply(lambda cells: as_label(cells).isna() | is_among(cells, reading.missed))
    x, y = (source.whole_numbers(cells) for _, cells in coordinates[~is_missed.any(axis=1)].items())
    width, height = (int(numbers.max() - numbers.min() + 1) if len(numbers) else 0 for numbers in (x, y))
    if not 2 <= width * height <= MAX_TILES:
        raise PolyarmError(
            f"{source.name}: {' and '.join(coordinates)} span {width:,} by {height:,} cells, and a grid has "
            f"2 to {MAX_TILES}. Give the cells' columns and rows, and not pixels."
        )
    if min(x.min(), y.min()) < 0 and not ((x < 0) ^ (y < 0)).any():
        source.refuse(
            x < 0, 'The coordinate "{}" is negative, and so is the other whenever one is.', x, if_missed
        )
    cells = pd.concat([x - x.min() + 1, y - y.min() + 1], axis=1, keys=GRID_SIZE).reindex(groups.index)
    sizes = cells.groupby(groups["condition"]).transform("max")
    sizes.loc[~(sizes.prod(axis=1, skipna=False) <= SMALLER * width * height)] = width, height
    if not reading.confirms(str(coordinates.columns[0])):
        _check_people_had_one_grid(cells, sizes, groups["participant"], str(coordinates.columns[0]))
    choices = (cells["grid_height"] - 1) * sizes["grid_width"] + cells["grid_width"]
    return {
        "choice": choices.dropna().astype(int),
        **dict(sizes.astype(int).items()),
        "tile_x": x,
        "tile_y": y,
    }


def _check_people_had_one_grid(
    cells: pd.DataFrame, sizes: pd.DataFrame, people: pd.Series, heading: str
) -> None:
    own = cells.groupby(people).max()
    is_smaller = own.prod(axis=1) <= SMALLER * sizes.prod(axis=1).groupby(people).max()
    extents = own[is_smaller & (people.value_counts() >= FEWEST_CLICKS)].value_counts()
    if len(extents) and extents.iloc[0] >= max(2, len(own) / 10):
        width, height = extents.index[0]
        raise Doubt(
            f"{extents.iloc[0]:,} people never chose beyond the first {width:g} by {height:g} cells.",
            {
                "a column says who had a smaller grid": column("condition", NAME),
                "everyone had the same": column("confirmed", heading),
            },
        )

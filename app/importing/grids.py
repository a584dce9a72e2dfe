"""A choice that is a cell of a grid, given by its two coordinates."""

import pandas as pd

from ..errors import PolyarmError
from ..tasks.record import GRID_SIZE, MAX_TILES
from .cells import TableOrigin, as_label, is_among
from .doubts import NAME, Blank, Doubt, column
from .missed import if_missed
from .options import Reading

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

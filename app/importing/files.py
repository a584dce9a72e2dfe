"""From one file, several or a DataFrame to one table of cells."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..errors import PolyarmError
from .cells import ROWS_A_FILE, as_text
from .folders import BIDS_PEOPLE, JATOS, File, columns_in_name, stem, unpacked
from .folders import Paths as Paths
from .headings import ALIASES, expected_headings, has_word
from .numerals import readings
from .options import Reading
from .shapes import check_shape
from .sheets import Sheet, check_cells, column_key, read_sheet
from .written import parse_written, trials_of_events

FRAME = "The table"
CELLS_AT_ONCE = 100_000


class RawTable(NamedTuple):
    names: list[str]
    """The names of the files. A file that was joined from several is named once for each."""
    labels: list[str]
    """The value of the column `file` for each of those files."""
    header: list[str]
    rows: pd.DataFrame
    """The cells, with columns by position and the index of `Source`. NaN where a file lacks a column."""
    separator: str
    notes: list[str]

    def first_rows(self, count: int = 6) -> list[list[str]]:
        return self.rows.head(count).apply(lambda cells: as_text(cells).str[:40]).to_numpy().tolist()


def with_index_as_columns(frame: pd.DataFrame) -> pd.DataFrame:
    names = [name for name in frame.index.names if name and name not in frame]
    return (frame.reset_index(names) if names else frame).reset_index(drop=True)


def cells_of_frame(frame: pd.DataFrame) -> RawTable:
    table = with_index_as_columns(frame)
    for place, kind in enumerate(table.dtypes):
        if kind.kind == "O" and kind != "str":  # as from read_json, cells may be lists
            cells = [cell if isinstance(cell, Hashable) else str(cell) for cell in table.iloc[:, place]]
            table.isetitem(place, cells)
    header = [str(heading) for heading in table]
    table.index, table.columns, table.attrs = table.index + 1, range(len(header)), {}
    return RawTable([FRAME], [FRAME], header, table.dropna(how="all"), ",", [])


def cells_of_files(files: Iterable[File], reading: Reading) -> RawTable:
    """Read files into one table of cells, matching their columns by heading.

    Several files get a column `file`, which holds their names without the ending.
    """
    names, labels, tables, separators = list[str](), list[str](), list[pd.DataFrame](), set[str]()
    headings: dict[tuple[str, int], tuple[int, str]] = {}
    encodings, of_json, people, rows_read = dict[str, str](), list[int](), None, 0
    expected = set(map(column_key, expected_headings(reading)))
    contents = list(unpacked(files))  # so that a limit is met before the slow work begins
    for name, content in [joined] if (joined := trials_of_events(contents)) else contents:
        if name.rpartition("/")[2] == BIDS_PEOPLE:
            people = _frame(read_sheet(content, name, ["participant_id"], encoding=reading.encoding))
            continue
        if (table := parse_written(content)) is not None:
            sheet = Sheet(list(table), iter([]), ",", "", [])
        else:
            sheet = read_sheet(content, name, expected, encoding=reading.encoding)
            if expected.isdisjoint(map(column_key, sheet.header)) or readings(sheet.header[-1]):
                check_shape(sheet.header, name)
            table = _without_copied_columns(_frame(sheet))
        keys = {ALIASES.get(key, key) for key in map(column_key, table)}
        table = table.assign(
            **{key: value for key, value in columns_in_name(name).items() if key not in keys}
        )
        parts = np.searchsorted(_joins(table, sheet), table.index, side="right")
        count = parts.max(initial=0) + 1
        table.index += (len(names) + parts) * ROWS_A_FILE
        table.columns = [
            headings.setdefault(key, (len(headings), spelled))[0] for key, spelled in _keyed(table)
        ]
        check_cells((rows_read := rows_read + len(table)) * len(headings), name, len(headings))
        of_json += range(len(names), len(names) + count) if sheet.is_json or JATOS.search(name) else []
        names += [name] * count
        labels += [stem(name)] if count == 1 else [f"{stem(name)}#{part + 1}" for part in range(count)]
        tables.append(table)
        separators.add(sheet.separator)
        encodings.setdefault(sheet.encoding, name)
    if not tables:
        raise PolyarmError("Give a file with a row for each trial.")
    rows = tables[0] if len(tables) == 1 else pd.concat(tables).sort_index(axis="columns")
    if of_json and len(tables) > 1:  # what JSON or a component of JATOS lacks is only empty
        rows = rows.mask(rows.isna() & np.isin(rows.index // ROWS_A_FILE, of_json)[:, None], "")
    added = {"file": np.array(labels, dtype=object)[rows.index // ROWS_A_FILE]} if len(names) > 1 else {}
    if people is not None and "participant_id" in people and ("participant", 0) in headings:
        people = people.loc[:, ~people.columns.duplicated()].groupby("participant_id").first()
        added |= {
            key: rows[headings["participant", 0][0]].map(of_people).to_numpy()
            for key, of_people in people.items()
        }
    added = {heading: values for heading, values in added.items() if (column_key(heading), 0) not in headings}
    header = [heading for _, heading in headings.values()] + list(added)
    rows = pd.concat([rows, pd.DataFrame(added, rows.index)], axis="columns", ignore_index=True)
    notes = [f"{name} was read as {found} text." for found, name in encodings.items() if found]
    return RawTable(
        names, labels, header, rows, separators.pop() if len(separators) == 1 else "several", notes
    )


def _frame(sheet: Sheet) -> pd.DataFrame:
    """Return a sheet's rows as a DataFrame. Equal cells share one string, to keep a large file small."""
    width = len(sheet.header)
    numbers, grids = [np.empty(0, int)], [np.empty((0, width), object)]
    while rows := list(islice(sheet.rows, CELLS_AT_ONCE // width)):
        codes, texts = pd.factorize(np.array([row.cells for row in rows], dtype=object).ravel())
        numbers.append(np.array([row.number for row in rows]))
        grids.append(texts[codes].reshape(-1, width))
    return pd.DataFrame(np.concatenate(grids), np.concatenate(numbers), sheet.header, object, copy=False)


def _without_copied_columns(table: pd.DataFrame) -> pd.DataFrame:
    """Drop a column that repeats the heading and the cells of an earlier one, as some of PsychoPy's do."""
    header = list(table)
    is_copy = [
        (first := header.index(heading)) < place and table.iloc[:, first].equals(table.iloc[:, place])
        for place, heading in enumerate(header)
    ]
    return table.loc[:, ~np.array(is_copy)] if any(is_copy) else table


def _joins(table: pd.DataFrame, sheet: Sheet) -> list[int]:
    """Return the rows at which another person's file begins.

    Where the trials count on, a header only began a page, or a line of JSON is the same person's next part.
    """
    firsts = [row for row in np.unique(table.index.searchsorted(sheet.joins)) if 0 < row < len(table)]
    for place, heading in enumerate(table if firsts else ()):
        if has_word(heading, "trials?"):
            steps = pd.to_numeric(table.iloc[:, place], errors="coerce").diff()
            if column_key(heading) == "trial" or (steps == 1).sum() > len(table) / 2:
                firsts = [row for row in firsts if steps.iloc[row] != 1]
    return table.index[firsts].tolist()


def _keyed(header: Iterable[str]) -> Iterator[tuple[tuple[str, int], str]]:
    seen: Counter[str] = Counter()
    for heading in header:
        yield (column_key(heading), seen[column_key(heading)]), heading
        seen[column_key(heading)] += 1

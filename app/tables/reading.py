"""Reading a trial table from anywhere into the one form that analysis takes."""

import sys
from collections.abc import Mapping
from contextlib import suppress
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from ..errors import PolyarmError
from .cells import MISSING, Source, as_text, decimal_mark
from .choices import read_choices
from .headings import expected_headings, find_columns, is_ours
from .order import put_in_order
from .sheets import MAX_BYTES, read_sheet

FIRST_COLUMNS = ["participant", "condition", "block", "trial", "excluded", "timed_out"]
TEXT = ("participant", "condition", "excluded", "phase")
READ_LATER = ("block", "trial", "choice")
FLAGS = ("timed_out", "overruled", "features_shown", "initial_", "chosen_")
NUMBERS = ("reward", "expected_reward", "default_value", "clicks", "mean_", "x1_", "x2_")
NOT_EXCLUDED = MISSING | {"0", "0.0", "false", "no", "falsch", "faux"}


def read_trials(
    path: str | PathLike[str] | pd.DataFrame, columns: Mapping[str, str] | None = None
) -> pd.DataFrame:
    """Read a trial table from a file or a DataFrame, or say what is wrong with it.

    `columns` gives the file's name for any of ours, as in `{"reward": "payoff"}`; an empty name says that
    there is no such column. The result always has `participant`, `condition` and `excluded` as text (empty
    for none), and `block`, `trial` and `timed_out` as integers. It is sorted, its arms count from 1, a missed
    trial's choice is NaN, and excluded rows are still in it.
    """
    if isinstance(path, pd.DataFrame):
        table = path.reset_index(drop=not any(path.index.names))
        table.index += 1
        places = find_columns([str(heading) for heading in table], columns or {}, "The table")
        return _normalise(table.dropna(how="all"), places, "The table", ",")
    with Path(path).open("rb") as file:
        return parse_trials(file.read(MAX_BYTES + 1), Path(path).name, columns)


def parse_trials(content: bytes, name: str, columns: Mapping[str, str] | None = None) -> pd.DataFrame:
    """As `read_trials`, for a file's content. Messages call it by `name`."""
    sheet = read_sheet(content, name, expected_headings(columns or {}))
    places = find_columns(sheet.header, columns or {}, name)
    numbers: list[int] = []
    cells: list[str] = []
    for row in sheet.rows:
        numbers.append(row.number)
        cells += map(sys.intern, row.cells)  # most cells repeat, so this keeps a large file small
    grid = np.array(cells, dtype=object).reshape(-1, len(sheet.header))
    return _normalise(pd.DataFrame(grid, numbers, dtype=object, copy=False), places, name, sheet.separator)


def _normalise(table: pd.DataFrame, places: Mapping[str, int], name: str, separator: str) -> pd.DataFrame:
    if table.empty:
        raise PolyarmError(f"{name} has a header but no trials.")
    given = {column: table.iloc[:, place].rename(column) for column, place in places.items()}
    measures = [cells for column, cells in given.items() if is_ours(column) and column not in TEXT]
    source = Source(name, decimal_mark(measures, separator))
    absent = {"condition": "", "excluded": "", "timed_out": np.nan}
    trials = pd.DataFrame(absent | {column: _read_column(cells, source) for column, cells in given.items()})
    trials = put_in_order(read_choices(trials, source), source)
    return trials[FIRST_COLUMNS + [column for column in trials if column not in FIRST_COLUMNS]]


def _read_column(cells: pd.Series, source: Source) -> pd.Series:
    column = cells.name
    if column in TEXT:
        return _read_text(column, as_text(cells), source)
    if column in READ_LATER:
        return cells
    if is_ours(column) and column.startswith(FLAGS):
        return source.flags(cells)
    if is_ours(column) and column.startswith(NUMBERS):
        return source.numbers(cells)
    # No analysis reads the other columns, so nothing in them is a fault.
    if cells.dtype == object:
        with suppress(PolyarmError):
            return source.numbers(cells)
    return cells


def _read_text(column: str, texts: pd.Series, source: Source) -> pd.Series:
    if column == "participant":
        _check_names(texts, source)
    if column == "condition" and texts.str.lower().isin(MISSING).all():
        return texts.str[:0]
    if column == "excluded":
        return texts.mask(texts.str.lower().isin(NOT_EXCLUDED), "")
    if column == "phase":
        phases = texts.str.lower().replace({"train": "training", "learning": "training"})
        source.refuse(
            ~phases.isin(["training", "test"]),
            'phase is "{}"; give training or test, or add --column phase= to fit every row.',
            texts,
        )
        return phases
    return texts


def _check_names(participants: pd.Series, source: Source) -> None:
    """A spoiled cell would take a trial from its participant, and make another of it."""
    names = participants[participants != ""].drop_duplicates()
    spoiled = names.str.lower().isin(MISSING) | names.str.fullmatch(r"#.+[!?]")
    if names[~spoiled].str.isalpha().any():  # among initials, NA is a person
        spoiled &= names != "NA"
    source.refuse(
        spoiled, 'participant is "{}", which stands for no value; fill it in, or rename them.', names
    )
    twins = names.str.normalize("NFKC").duplicated()
    source.refuse(twins, 'participant "{}" looks like an earlier one in other characters; retype it.', names)

"""The rows and the files that a user keeps or leaves out."""

import pandas as pd

from ..errors import Option, PolyarmError
from .cells import ROWS_A_FILE, TableOrigin, as_label, as_text, is_among, some
from .doubts import Doubt
from .files import RawTable
from .headings import place_of, words
from .options import Reading


def wanted_rows(cells: RawTable, reading: Reading, source: TableOrigin) -> tuple[pd.Series, list[str]]:
    """Return whether each row passes `keep` and `drop`, and a note of how many were left out."""
    wanted, name = pd.Series(True, cells.rows.index), source.name
    for option, rules in ("keep", reading.keep), ("drop", reading.drop):
        for heading, values in rules.items():
            entries = cells.rows[place_of(heading, cells.header, name, f"by which to {option} rows")]
            for value in values:
                if not is_among(entries.drop_duplicates(), [value]).any():  # a typo would keep the wrong rows
                    known = some(as_label(entries).dropna().unique())
                    problem = f": no row of {name} has that value. It has {known}."
                    raise PolyarmError(Option(option, heading, value), problem)
            wanted &= is_among(entries, values, source.is_written) == (option == "keep")
    if not wanted.any():
        raise PolyarmError(f"{name} has no row left after ", Option("keep"), " and ", Option("drop"), ".")
    note = f"{(~wanted).sum():,} of {len(wanted):,} rows were left out, as asked."
    return wanted, [] if wanted.all() else [note]


def picking(action: str, heading: str, picked: list[str], others: list[str]) -> list[Option]:
    """Return the options that keep or drop the `picked` values of a column, and not the `others`.

    If only the picked values share a word, one pattern with that word stands for them all.
    """
    for word in words(picked[0]) if len(picked) > 1 else []:
        if all(word in value.lower() for value in picked) and not any(
            word in value.lower() for value in others
        ):
            return [Option(action, heading, f"*{word}*")]
    return [Option(action, heading, value) for value in picked]


def check_files_have_columns(table: pd.DataFrame, headings: dict[str, str]) -> None:
    """Raise a doubt if only some files have a needed column. `headings` are the file's, by role.

    A file with other headings would otherwise pass for missed trials.
    """
    if "file" not in table or table.index[-1] < ROWS_A_FILE:
        return
    for role, heading in headings.items():
        lacks = table[role].isna().groupby(as_text(table["file"]), sort=False).all()
        if lacks.any() and not lacks.all():
            files, others = list(lacks.index[lacks]), list(lacks.index[~lacks])
            raise Doubt(
                f"There is no column {heading} in {some(files)}. If it has another name there, rename it.",
                {"no trial is there": picking("drop", "file", files, others)},
            )

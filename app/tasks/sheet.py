"""A table that a task reads from one of the study's files. Its mistakes name their row and column."""

import math
import re
from typing import NamedTuple, NoReturn

from pydantic import ValidationInfo

NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d{1,2})?", re.ASCII | re.IGNORECASE)
COULD_BE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}")
EMPTY = {"", "na", "n/a", "#n/a", "nan", "null", "-", "–", "—"}
LARGEST = 1_000_000


class SheetRow(NamedTuple):
    file: str
    line: int
    cells: dict[str, str]
    decimal_mark: str
    """The decimal mark of the whole file, or "" if the file uses both."""

    def text(self, column: str) -> str:
        text = self.cells.get(column, "")
        return "" if text.lower() in EMPTY else text

    def number(self, column: str, required: bool = True) -> float | None:
        text = self.text(column).replace("−", "-")
        if not text and not required:
            return None
        if (unclear := COULD_BE_THOUSANDS.fullmatch(text)) and unclear[1] != self.decimal_mark:
            self.refuse(column, "write it with a decimal point, and no mark between thousands")
        number = float(text.replace(",", ".")) if NUMBER.fullmatch(text) else math.nan
        if not abs(number) <= LARGEST:
            self.refuse(column, f"give a number, of at most {LARGEST} either way")
        return number

    def whole(self, column: str) -> int:
        if (number := self.number(column)) is None or not number.is_integer():
            self.refuse(column, "give a whole number")
        return int(number)

    def refuse(self, column: str, cure: str) -> NoReturn:
        found = f'"{self.cells[column][:40]}"' if self.cells.get(column) else "empty"
        raise ValueError(f"has a mistake in {self.file}, row {self.line}: {column} is {found}; {cure}")


class TaskSheet(NamedTuple):
    file: str
    columns: list[str]
    """The headings, in small letters and with _ for a space."""
    rows: list[SheetRow]
    digest: str
    """The SHA-256 of the file."""

    def refuse(self, cure: str) -> NoReturn:
        raise ValueError(f"has a mistake in {self.file}: {cure}")


class Understanding(NamedTuple):
    """A description of how a task read a table, as pairs of a label and a sentence."""

    file: str
    facts: tuple[tuple[str, str], ...]
    columns: tuple[tuple[str, str], ...]


def sheet_named(name: str, info: ValidationInfo) -> TaskSheet:
    """Return the table in the study's file of this name, for use in a task's validator."""
    if name not in (sheets := info.context or {}):
        raise ValueError(f'names "{name}" as a table; give a .csv or .xlsx file beside the study file')
    return sheets[name]

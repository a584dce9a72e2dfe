"""A table of an export, and its CSV form."""

import codecs
import csv
import io
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from types import NoneType
from typing import Any

from ...tables.spreadsheets import defused
from ...tasks.record import Cells, Column

ROWS_AT_ONCE = 250


@dataclass(frozen=True)
class ExportedTable:
    name: str
    description: str
    columns: list[Column]
    rows: Iterable[Cells]
    """A cell without a column is left out, and a column without a cell is empty."""
    key: tuple[str, ...] = ()
    holds_any_language: bool = False
    """Whether to write a byte order mark. Excel needs one for UTF-8, and some other readers trip over it."""

    def csv(self) -> Iterator[bytes]:
        if self.holds_any_language:
            yield codecs.BOM_UTF8
        names, rows = [column.name for column in self.columns], iter(self.rows)
        yield _lines([map(_written, names)])
        while some := [list(map(row.get, names)) for row in islice(rows, ROWS_AT_ONCE)]:
            yield _lines(zip(*map(_written_column, zip(*some, strict=True)), strict=True))


def _lines(rows: Iterable[Iterable[str]]) -> bytes:
    return "\r\n".join([*map(",".join, rows), ""]).encode()


def _written_column(cells: tuple[Any, ...]) -> Iterable[str]:
    """Return a column's cells as CSV text. Most values repeat, so each is converted only once."""
    if not set(map(type, cells)) <= {str, int, float, datetime, NoneType}:
        return map(_written, cells)
    return map({cell: _written(cell) for cell in set(cells)}.__getitem__, cells)


def _written(cell: Any) -> str:
    if isinstance(cell, float):
        return str(int(cell) if cell.is_integer() else cell)
    if isinstance(cell, int):
        return str(cell)
    if isinstance(cell, datetime):
        return f"{cell.isoformat()[:19]}Z"
    return "" if cell in (None, "") else _quoted(defused(str(cell)))


def _quoted(text: str) -> str:
    csv.writer(line := io.StringIO()).writerow([text])
    return line.getvalue().removesuffix("\r\n")

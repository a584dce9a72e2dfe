"""From a file's bytes to its header and rows of text, however a person or a spreadsheet saved it."""

import csv
import io
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import reduce
from itertools import accumulate, chain, islice
from operator import or_
from typing import NamedTuple
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile, ZipFile
from zlib import error as ZlibError

from ..errors import Option, PolyarmError
from . import records
from .shapes import check_is_no_foreign_file

MAX_BYTES = 200_000_000
MAX_CELLS = 50_000_000
MAX_CELL_LENGTH = 20_000_000
MAX_COLUMNS = 2000
HEADER_WITHIN_ROWS = 50
MAX_WORKBOOK_ROWS = 1_048_576
SEPARATORS = ",;\t| "
JSON_LINE = re.compile(r'\[?\{"[^"]+":')
ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "cp1252", "cp1251", "mac_roman"]
"""What Excel writes in the West, in Cyrillic and on an older Mac. A few names cannot tell more apart."""


class Row(NamedTuple):
    number: int
    """The row's number, as a spreadsheet or an editor shows it."""
    cells: list[str]


class Sheet(NamedTuple):
    header: list[str]
    rows: Iterator[Row]
    """The rows, each as wide as the header and with trimmed cells. A faulty row raises when it is reached."""
    separator: str
    """Empty for a workbook."""
    encoding: str
    """Empty where there can be no doubt of it."""
    joins: list[int]
    """The rows at which another file was joined on, among those that have been read."""
    is_json: bool = False


def column_key(heading: str) -> str:
    """Return a heading in the form in which it is compared: `Participant ID` is `participant_id`."""
    return re.sub(r"[\s_-]+", "_", heading.strip().casefold())


def read_sheet(
    content: bytes, name: str, expected: Collection[str], max_bytes: int = MAX_BYTES, encoding: str = ""
) -> Sheet:
    """Read CSV-like text, JSON or a workbook. Its header is the row with most of the expected headings."""
    check_is_no_foreign_file(name)
    _check_size(len(content), name, max_bytes)
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise PolyarmError(f"{name} is an old or password-protected Excel file; save it as .xlsx or CSV.")
    keys = {column_key(heading) for heading in expected}
    if content.startswith(b"PK\x03\x04"):
        separator, rows = "", _workbook_rows(content, name, keys, max_bytes)
    else:
        encoding = encoding or encoding_of(content)
        first_lines = "".join(islice(_lines(content[:400], name, encoding, "ignore"), 9))
        check_is_no_foreign_file(name, first_lines)
        if records.OPENING.match(first_lines):
            _check_size(len(content), name, records.MAX_BYTES)
            return _json_sheet("".join(_lines(content, name, encoding)), name)
        check_cells(
            max(content.count(mark.encode()) for mark in SEPARATORS[:-1]) + content.count(b"\n"), name
        )
        separator, rows = _text_rows(content, name, encoding, keys)
    opening = list(islice(rows, HEADER_WITHIN_ROWS))
    if not opening:
        raise PolyarmError(f"{name} is empty.")
    # A trial may have cells such as "choice", but a header below the first row has few numbers.
    worded = [
        row for row in opening[1:] if 3 * sum(cell[:1].isdigit() for cell in row.cells) < len(row.cells)
    ]
    header = max([opening[0], *worded], key=lambda row: _likeness_to_header(row.cells, keys))
    check_cells(0, name, len(header.cells))
    first_rows = opening[opening.index(header) + 1 :]
    headings = (
        [""] if separator not in ("", ",") and _have_row_names(first_rows, header) else []
    ) + header.cells
    joins: list[int] = []
    body = _body(chain(first_rows, rows), headings, name, separator, joins)
    return Sheet(headings, body, separator, "" if re.match("(?i)utf|ascii", encoding) else encoding, joins)


def _json_sheet(text: str, name: str) -> Sheet:
    results = records.read_records(text, name)
    found = [record for result in results for record in result]
    # What many trials share is looked at once, so that the limits are checked before it is spread out.
    layers = {id(layer): layer for record in found for layer in record}
    header = list(dict.fromkeys(key for layer in layers.values() for key in layer))
    if not header:
        raise PolyarmError(f"{name} is JSON, but holds no list of trials.")
    check_cells(len(found) * len(header), name, len(header))
    empty = dict.fromkeys(header, "")
    rows = (Row(number, list(reduce(or_, record, empty).values())) for number, record in enumerate(found, 1))
    return Sheet(header, rows, ",", "", list(accumulate(map(len, results), initial=1)), is_json=True)


def _have_row_names(rows: list[Row], header: Row) -> bool:
    """Return whether each row begins with a name that has no heading, as R's write.table writes it."""
    are_longer = all(len(row.cells) == len(header.cells) + 1 for row in rows)
    return (
        are_longer and any(row.cells[-1] for row in rows) and len({row.cells[0] for row in rows}) == len(rows)
    )


def check_cells(count: int, name: str, columns: int = 0) -> None:
    if columns > MAX_COLUMNS:
        raise PolyarmError(f"{name} has more than {MAX_COLUMNS:,} columns; keep only those that are needed.")
    if count > MAX_CELLS:
        raise PolyarmError(f"{name} has more than {MAX_CELLS:,} cells; split it, or drop some columns.")


def _check_size(size: int, name: str, max_bytes: int) -> None:
    if size > max_bytes:
        raise PolyarmError(f"{name} holds more than {max_bytes / 1e6:g} MB; split it, or drop some columns.")


def _likeness_to_header(cells: list[str], keys: set[str]) -> tuple[int, int]:
    found = len(keys.intersection(map(column_key, cells[:MAX_COLUMNS])))
    return found, sum(cell[:1].isalpha() for cell in cells)


def _best_likeness(rows: Iterable[Row], keys: set[str]) -> tuple[int, int]:
    opening = islice(rows, HEADER_WITHIN_ROWS)
    return max((_likeness_to_header(row.cells, keys) for row in opening), default=(0, 0))


def encoding_of(content: bytes) -> str:
    # Plain lines say nothing of the encoding, and neither does HTML that a cell may hold.
    telling = b" ".join(islice((line for line in io.BytesIO(content) if not line.isascii()), 10_000)).replace(
        b"<", b" "
    )
    import chardet  # which few files need

    return chardet.detect(telling, include_encodings=ENCODINGS)["encoding"] or ""


def _lines(content: bytes, name: str, encoding: str, errors: str = "strict") -> Iterator[str]:
    try:
        for line in io.TextIOWrapper(io.BytesIO(content), encoding or "undefined", errors, newline=""):
            if "\0" in line:
                raise UnicodeError
            yield line.removeprefix("\ufeff")
    except (LookupError, UnicodeError):
        raise PolyarmError(
            f"{name} is neither text nor an .xlsx workbook; save it as CSV (UTF-8), or name its ",
            Option("encoding"),
            ".",
        ) from None


def _text_rows(content: bytes, name: str, encoding: str, keys: set[str]) -> tuple[str, Iterator[Row]]:
    csv.field_size_limit(MAX_CELL_LENGTH)

    def likeness(separator: str) -> tuple[int, int]:
        try:
            found, cells = _best_likeness(
                _split(_lines(content, name, encoding), separator, name, strict=False), keys
            )
        except PolyarmError:
            return 0, 0
        return (found, cells) if separator != " " else (found * (found > 1), 0)  # any title has spaces

    def widths(separator: str) -> set[int]:
        rows = _split(_lines(content, name, encoding), separator, name, strict=False)
        return {len(row.cells) for row in islice(rows, HEADER_WITHIN_ROWS)}

    separator = max(SEPARATORS, key=likeness)
    if not likeness(separator)[0] and widths(separator) == {1} and len(widths(" ")) == 1:
        separator = " "
    return separator, _split(_lines(content, name, encoding), separator, name, strict=True)


def _split(lines: Iterable[str], separator: str, name: str, strict: bool) -> Iterator[Row]:
    reader = csv.reader(
        _without_json(lines, name) if strict else lines,
        delimiter=separator,
        skipinitialspace=True,
        strict=strict,
    )
    number = 1
    try:
        for record in reader:
            if any(cells := list(map(str.strip, record))):
                yield Row(number, cells)
            number = reader.line_num + 1
    except csv.Error as error:
        raise PolyarmError(f"{name}, row {number}: {error}; look for a stray quotation mark.") from error


def _without_json(lines: Iterable[str], name: str) -> Iterator[str]:
    for number, line in enumerate(lines, 1):
        if JSON_LINE.match(line):
            raise PolyarmError(
                f"{name}, line {number}: this line is JSON, and those above it are a table, as when JATOS "
                "joins results that were saved in both ways. Put each kind in its own file, and give both."
            )
        yield line


def _workbook_rows(content: bytes, name: str, keys: set[str], max_bytes: int) -> Iterator[Row]:
    from openpyxl import load_workbook

    try:
        with ZipFile(io.BytesIO(content)) as archive:
            _check_size(sum(part.file_size for part in archive.infolist()), name, max_bytes)
        sheets = load_workbook(io.BytesIO(content), read_only=True, data_only=True).worksheets
        for sheet in sheets:
            sheet.reset_dimensions()  # some programs state them wrongly, which would drop rows
        likeness = [_best_likeness(_as_text(sheet.values, name), keys)[0] for sheet in sheets]
        best = [sheet for sheet, found in zip(sheets, likeness, strict=True) if found == max(likeness)]
        if len(best) > 1 and max(likeness):
            titles = ", ".join(f'"{sheet.title}"' for sheet in best)
            raise PolyarmError(f"{name} has the table on several sheets ({titles}); join them, or keep one.")
        yield from _as_text(best[0].values, name)
    except (BadZipFile, ZlibError, ParseError, LookupError, ValueError, OSError) as error:
        raise PolyarmError(
            f"{name} is not a readable .xlsx workbook; unzip it, or save it as CSV."
        ) from error


def _as_text(records: Iterable[Sequence[object]], name: str) -> Iterator[Row]:
    seen = 0
    for number, record in enumerate(records, 1):
        if number > MAX_WORKBOOK_ROWS or len(record) > MAX_COLUMNS:
            raise PolyarmError(
                f"{name} has a cell beyond row {MAX_WORKBOOK_ROWS:,} or column {MAX_COLUMNS:,}; delete it, "
                "or save the table as CSV."
            )
        check_cells(seen := seen + len(record), name)
        if record and any(cells := ["" if value is None else str(value).strip() for value in record]):
            yield Row(number, cells)


def _body(
    rows: Iterable[Row], header: list[str], name: str, separator: str, joins: list[int]
) -> Iterator[Row]:
    width, headings, order = len(header), set(header), list[int]()
    named = max(place for place, heading in enumerate(header, 1) if heading)
    for count, (number, cells) in enumerate(rows, 1):
        check_cells(count * width, name)
        if cells[0] == "END OF FILE" and not any(cells[1:]):  # Gorilla's last line
            continue
        if len(cells) != width:
            # A workbook leaves out empty cells at the end of a row. In text, a lost one shifts the rest.
            if any(cells[width:]) or (separator and len(cells) < named):
                raise PolyarmError(
                    f"{name}, row {number}: it has {len(cells)} cells and the header has {width}; "
                    "complete the row, quote a value that holds the separator, or delete the row."
                )
            cells = (cells + [""] * width)[:width]
        if cells[0] in headings and set(cells) == headings:  # files that were joined end to end repeat it
            order = [] if cells == header else [cells.index(heading) for heading in header]
            joins.append(number)
        else:
            yield Row(number, [cells[place] for place in order] if order else cells)

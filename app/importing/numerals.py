"""Numbers as people and spreadsheets spell them, with either decimal mark."""

import re
from collections.abc import Iterable

SPELLINGS = {
    mark: re.compile(
        rf"[+-]?((\d+|[1-9]\d{{0,2}}([{group} ']\d{{3}})+)([{mark}]\d*)?|[{mark}]\d+)(e[+-]?\d+)?", re.ASCII
    )
    for mark, group in (".,", ",.")
}
TYPOGRAPHY = str.maketrans("−–’\u00a0\u202f", "--'  ")


def readings(text: str) -> dict[str, float]:
    """Return the number that the text stands for under each decimal mark that allows it.

    `1,234` has two readings, and a text that is no number has none.
    """
    text = text.lower().translate(TYPOGRAPHY)
    return {
        mark: float(re.sub(rf"[^-+e\d{mark}]", "", text).replace(mark, "."))
        for mark, spelling in SPELLINGS.items()
        if spelling.fullmatch(text)
    }


def decimal_mark(cells: Iterable[str], separator: str) -> str:
    """Return the decimal mark that a file's numbers show it to use, or "" if they leave it open."""
    marked = {cell for cell in cells if "." in cell or "," in cell}
    shown = {next(iter(found)) for found in map(readings, marked) if len(found) == 1}
    if shown:
        return shown.pop() if len(shown) == 1 else ""
    is_workbook = not separator  # whose numbers are spelled with points
    return "." if separator == "," or (is_workbook and not any("," in cell for cell in marked)) else ""

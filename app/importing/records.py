"""From JSON to rows: jsPsych's list of trials, JSON Lines, or JATOS's results, a line for each person."""

import json
import re
from collections.abc import Iterator
from typing import Any

from ..errors import PolyarmError

OPENING = re.compile(r'\s*(\[\s*[\[{\]]|\{\s*["}])')
MAX_BYTES = 100_000_000
MAX_DEPTH = 50
LONGEST_HEADING = 200
OF_A_TRIAL = ("trial_type", "trial", "choice", "response", "rt", "sender")
PART = "part_id"
"""The column that tells several lists of trials in one document apart. They may be people, or blocks."""
BETWEEN = re.compile(r"[\s,\ufeff]*")

Record = tuple[dict[str, str], ...]
"""The cells of a trial in layers, from those that it shares with others to its own."""


def read_records(text: str, name: str) -> list[list[Record]]:
    """Parse JSON text into the rows of each result in it. What stands on one line is one result."""
    decoder = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str, strict=False)
    results: list[list[Record]] = []
    end = 0
    try:
        while (gap := BETWEEN.match(text, end)) and gap.end() < len(text):
            document, end = decoder.raw_decode(text, gap.end())
            if not results or "\n" in gap[0] or "\r" in gap[0]:
                results.append([])
            results[-1] += _records(document, 0)
    except json.JSONDecodeError as error:
        raise PolyarmError(
            f"{name}, line {error.lineno}: its JSON is cut short or spoiled; mend or delete the line."
        ) from None
    except RecursionError:
        raise PolyarmError(f"{name} nests its JSON more than {MAX_DEPTH} levels deep.") from None
    are_lines = all(len(result) <= 1 for result in results)
    return [[record for result in results for record in result]] if are_lines else list(filter(None, results))


def _records(document: Any, depth: int) -> list[Record]:
    """Return the trials in a JSON value.

    An object is one trial, unless it wraps trials, as in {"subject": 7, "data": [...]}, or holds columns.
    """
    if depth > MAX_DEPTH:
        raise RecursionError
    if isinstance(document, list):
        if not all(isinstance(item, list) for item in document):
            return [record for item in document for record in _records(item, depth + 1)]
        document = {str(place): item for place, item in enumerate(document, 1)}
    if not isinstance(document, dict):
        return []
    inner = {key: part for key, part in document.items() if isinstance(part, list | dict)}
    if not inner or any(not isinstance(document.get(key, []), list | dict) for key in OF_A_TRIAL):
        return [(dict(_cells(document, depth)),)]
    shared = dict(_cells({key: part for key, part in document.items() if key not in inner}, depth))
    if {"columns", "data"} <= inner.keys():  # as pandas writes with orient="split"
        names, rows = (
            list(map(str, inner["columns"])),
            (row for row in inner["data"] if isinstance(row, list)),
        )
        if own := [dict(_cells(dict(zip(names, row, strict=False)), depth)) for row in rows]:
            return [(cells,) for cells in own]
    tables = {key: _records(part, depth + 1) for key, part in inner.items()}
    if wrapped := {key: found for key, found in tables.items() if len(found) > 1}:
        parts = {key: {PART: key} if len(wrapped) > 1 else {} for key in wrapped}
        return [(shared, parts[key], *record) for key, found in wrapped.items() for record in found]
    # Trials may stand under numbers or, as Firebase stores them, under keys that it makes up.
    are_trials = len(inner) > 2 and all(
        isinstance(part, dict) and not part.keys().isdisjoint(OF_A_TRIAL) for part in inner.values()
    )
    if all(key.isdecimal() for key in document) or are_trials:
        return [(shared, *record) for found in tables.values() for record in found]
    columns = {key: part for key, part in inner.items() if isinstance(part, list) or "0" in part}
    if not depth and len(columns) > max(1, len(shared) / 2) and len(set(map(len, columns.values()))) == 1:
        cells = zip(
            *(column.values() if isinstance(column, dict) else column for column in columns.values()),
            strict=True,
        )
        return [(shared, dict(_cells(dict(zip(columns, row, strict=True)), depth))) for row in cells]
    return [(dict(_cells(document, depth)),)]


def _cells(record: dict[str, Any], depth: int, prefix: str = "") -> Iterator[tuple[str, str]]:
    """Yield an object's headings and cells. An inner object gives columns such as response.age."""
    if depth > MAX_DEPTH:
        raise RecursionError
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _cells(value, depth + 1, f"{prefix}{key}."[-LONGEST_HEADING:])
        else:
            yield (
                prefix + key,
                value.strip() if isinstance(value, str) else "" if value is None else json.dumps(value),
            )

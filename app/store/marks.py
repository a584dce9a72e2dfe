"""The list of the runs, results, studies and accounts that were deleted. As a file, it outlasts a restore."""

import re
from collections.abc import Iterable
from hashlib import sha256

from ..config import WITHDRAWALS_FILE
from ..errors import PolyarmError
from .engine import current_config


def mark_of(*facts: object) -> str:
    """Return a hash of the facts, for the list of deletions.

    The hash identifies a person only to someone who has a copy of the database.
    """
    return sha256(" ".join(map(str, facts)).encode()).hexdigest()


def listed_marks() -> set[str]:
    """Return the marks in this server's own list."""
    file = current_config().file(WITHDRAWALS_FILE)
    return read_marks(file.read_bytes(), str(file)) if file.exists() else set()


def note_marks(marks: Iterable[str]) -> None:
    """Append marks to this server's list of deletions."""
    with current_config().file(WITHDRAWALS_FILE).open("a") as file:
        file.writelines(f"{mark}\n" for mark in marks)


def read_marks(content: bytes, name: str) -> set[str]:
    marks = set(content.decode("utf-8-sig", "replace").split())
    if not all(re.fullmatch("[0-9a-f]{64}", mark) for mark in marks):
        raise PolyarmError(
            f"{name} is not a list of withdrawals; give the {WITHDRAWALS_FILE} of a data folder."
        )
    return marks

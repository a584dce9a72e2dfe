"""A study's assets: the pictures, tables and PDFs that its study file names."""

import re
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from hashlib import sha256
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple
from unicodedata import category, normalize

from ..errors import PolyarmError
from ..importing.numerals import decimal_mark
from ..importing.sheets import column_key, read_sheet
from ..tasks.sheet import SheetRow, TaskSheet
from .markdown import linked_files

MAX_ASSET_BYTES = 5_000_000
MAX_STUDY_BYTES = 50_000_000
MAX_ASSETS = 250
MAX_ROWS = 50_000
MAX_CELLS = 1_000_000

TABLE, PDF = "table", "application/pdf"
SUFFIXES = {
    **dict.fromkeys((".png", ".jpg", ".jpeg", ".webp", ".gif"), "picture"),
    **dict.fromkeys((".csv", ".tsv", ".xlsx"), TABLE),
    ".pdf": PDF,
}
NAME = re.compile(r"(\w[\w ().+-]*/){0,3}\w[\w ().+-]*")
JOINERS = "\u200c\u200d"
EXPORTED = ("trials.csv", "participants.csv", "events.csv")


class Asset(NamedTuple):
    digest: str
    """The SHA-256 of its content."""
    media_type: str
    """The type that a browser is told, or TABLE for a file that never leaves the server."""
    content: bytes
    """The file's bytes. They are empty for the pictures and PDFs of a design from the database."""

    @property
    def is_picture(self) -> bool:
        return self.media_type.startswith("image/")


Assets = Mapping[str, Asset]
Finder = Callable[[str], Asset | None]
"""A function that returns the asset which a study file means by a name, or None."""


def read_asset(name: str, content: bytes) -> Asset:
    """Check an uploaded file and return it as an asset. A picture is scaled down and loses its metadata."""
    check_name(name)
    if len(content) > MAX_ASSET_BYTES:
        raise PolyarmError(f"{name} holds more than {MAX_ASSET_BYTES // 1_000_000} MB; make it smaller.")
    media_type = SUFFIXES[_suffix(name)]
    if media_type == TABLE:
        _sheet(name, content)
    elif media_type != PDF:
        from .pictures import read_picture  # a server seldom needs Pillow

        media_type, content = read_picture(name, content)
    elif not content.startswith(b"%PDF-"):
        raise PolyarmError(f"{name} is not a PDF; save it as one.")
    elif b"%%EOF" not in content.rstrip(b"\0 \r\n")[-1024:]:
        raise PolyarmError(f"{name} is cut off before its end; save or download it again.")
    return Asset(sha256(content).hexdigest(), media_type, content)


def check_name(name: str) -> None:
    # Many scripts write vowels as marks, which are no letters to a regular expression.
    letters = "".join(letter for letter in name if category(letter)[0] != "M" and letter not in JOINERS)
    if len(name) > 100 or not NAME.fullmatch(letters):
        raise PolyarmError(
            f'"{name[:100]}" cannot be a file of the study; put it beside the study file, or in a folder '
            "there, and name it with letters, digits, spaces, - and _."
        )
    if _suffix(name) not in SUFFIXES:
        raise PolyarmError(f"{name} is of a kind that a study cannot hold; save it as {', '.join(SUFFIXES)}.")
    if name.lower() in EXPORTED:
        raise PolyarmError(f"{name} is also the name of a file of the export; rename it.")


def named_files(values: Any, key: str = "", in_task: bool = False) -> Iterator[str]:
    """Yield the name of each file that a task's setting names, or that a text shows or links to."""
    if isinstance(values, dict):
        for name, value in values.items():
            yield from named_files(value, name, in_task or name == "task")
    elif isinstance(values, list):
        for value in values:
            yield from named_files(value, key, in_task)
    elif isinstance(values, str):
        if in_task and key != "alt" and (key == "file" or _suffix(values) in SUFFIXES):
            yield values
        else:
            yield from (name for name, shown in linked_files(values) if shown or _suffix(name) in SUFFIXES)


def no_files(name: str) -> None:
    return None


def in_folder(folder: Path) -> Finder:
    def find(name: str) -> Asset | None:
        for path in (folder / spelling for spelling in _spellings(name)):
            if path.is_file():
                with path.open("rb") as file:
                    return read_asset(name, file.read(MAX_ASSET_BYTES + 1))
        return None

    return find


def among(assets: Assets) -> Finder:
    """Return a function that finds an asset by name. `fox.png` also serves as `pictures/fox.png`.

    A file loses its folder when it is uploaded.
    """

    def find(name: str) -> Asset | None:
        names = *_spellings(name), *_spellings(PurePosixPath(name).name)
        return next((assets[spelling] for spelling in names if spelling in assets), None)

    return find


def _spellings(name: str) -> tuple[str, ...]:
    """Return the Unicode spellings of a file name, since a Mac writes é as two characters."""
    return name, normalize("NFC", name), normalize("NFD", name)


def gather(values: dict[str, Any], find: Finder) -> Assets:
    """Return every file that a study file names, or raise an error if one is missing."""
    assets = {}
    for name in dict.fromkeys(named_files(values)):
        check_name(name)
        if (asset := find(name)) is None:
            raise PolyarmError(
                f"{name} is missing; put it beside the study file, or add it to the study's files."
            )
        assets[name] = asset
        check_room(assets)
    return assets


def check_room(assets: Assets) -> None:
    if len(assets) > MAX_ASSETS or sum(len(asset.content) for asset in assets.values()) > MAX_STUDY_BYTES:
        raise PolyarmError(
            f"A study holds at most {MAX_ASSETS} files, of {MAX_STUDY_BYTES // 1_000_000} MB in all."
        )


def sheets(assets: Assets) -> dict[str, TaskSheet]:
    return {name: _sheet(name, asset.content) for name, asset in assets.items() if asset.media_type == TABLE}


def _suffix(name: str) -> str:
    return PurePosixPath(name).suffix.lower()


@lru_cache(maxsize=4)
def _sheet(name: str, content: bytes) -> TaskSheet:
    sheet = read_sheet(content, name, ["block", "trial", "mean_1", "draw_1"], 10 * MAX_ASSET_BYTES)
    columns, rows = [column_key(heading) for heading in sheet.header], []
    if twice := [column for place, column in enumerate(columns) if column and column in columns[:place]]:
        raise PolyarmError(f"{name} has two columns named {twice[0]}; delete one.")
    for row in sheet.rows:
        rows.append(row)
        if len(rows) > MAX_ROWS or len(rows) * len(columns) > MAX_CELLS:
            raise PolyarmError(f"{name} has more than {MAX_ROWS:,} rows or {MAX_CELLS:,} cells; shorten it.")
    mark = decimal_mark((cell for row in rows for cell in row.cells), sheet.separator)
    return TaskSheet(
        name,
        columns,
        [SheetRow(name, line, dict(zip(columns, cells, strict=True)), mark) for line, cells in rows],
        sha256(content).hexdigest(),
    )

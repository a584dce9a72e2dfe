"""Which files of a folder or an archive are tables of trials, and what their names say."""

import bz2
import gzip
import io
import lzma
import re
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from os import PathLike
from pathlib import Path, PurePosixPath
from typing import IO, Any
from zipfile import BadZipFile, ZipFile

from ..errors import PolyarmError
from .shapes import check_is_no_foreign_file
from .sheets import MAX_BYTES

Paths = str | PathLike[str] | Iterable[str | PathLike[str]]
File = tuple[str, bytes]
SHEETS, OTHER_TABLES = (".csv", ".tsv", ".xlsx"), (".txt", ".dat", ".json", ".jsonl", ".ndjson")
ARCHIVES = (".zip", ".jrzip")
COMPRESSED: dict[str, Callable[[IO[bytes]], Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
MAX_FILES, MAX_ENTRIES = 20_000, 500_000
BIDS = re.compile(r"(?:^|/)(sub-[^_/]+)_[^/]*(?:events|beh)\.tsv")
BIDS_PEOPLE = "participants.tsv"
JATOS = re.compile(r"(study_result_\d+)/comp-result_\d+/(data\.txt|files/[^/]+)$")


def read_files(paths: Paths) -> Iterator[File]:
    """Yield the name and content of each file, with a folder standing for the tables in it.

    Files of the same name are named by their paths.
    """
    found: list[tuple[Path, str]] = []
    for path in map(Path, [paths] if isinstance(paths, str | PathLike) else paths):
        if path.is_dir():
            inside = [
                *path.glob("*.*"),
                *path.glob("sub-*/**/*.tsv*"),
                *path.glob("study_result_*/*/data.txt"),
                *path.glob("study_result_*/*/files/*"),
            ]
            if not any(_is_table(entry.name) for entry in inside):
                inside = list(islice(path.rglob("*"), MAX_ENTRIES + 1))
            names = _tables(
                [entry.relative_to(path).as_posix() for entry in inside if entry.is_file()], str(path)
            )
            found += [(path / name, name) for name in names]
        else:
            found.append((path, path.as_posix() if JATOS.search(path.as_posix()) else path.name))
        _check_size(str(path), len(found), 0)
    counts = Counter(dict(found).values())
    for path, name in dict(found).items():
        with path.open("rb") as file:
            yield name if counts[name] == 1 else path.as_posix(), file.read(MAX_BYTES + 1)


def unpacked(files: Iterable[File]) -> Iterator[File]:
    """Yield the files decompressed, with each archive replaced by the tables in it.

    The limits on size and number apply to the unpacked files.
    """
    size = count = 0
    for packed, whole in files:
        try:
            for name, file in _members(packed, whole):
                plain = COMPRESSED[_ending(name)](file) if _ending(name) in COMPRESSED else file
                content = plain.read(MAX_BYTES - size + 1)
                size, count = size + len(content), count + 1
                _check_size(packed, count, size)
                if content.strip() or not JATOS.search(name):  # JATOS has one for every component
                    yield _uncompressed(name), content
        except (BadZipFile, zlib.error, lzma.LZMAError, OSError, EOFError, RuntimeError, ValueError) as error:
            raise PolyarmError(f"{packed} is damaged or has a password; unpack it yourself.") from error


def _check_size(name: str, count: int, size: int) -> None:
    if size > MAX_BYTES or count > MAX_FILES:
        raise PolyarmError(
            f"{name} takes the table past {MAX_BYTES / 1e6:g} MB or {MAX_FILES:,} files; "
            "split it, or drop some columns."
        )


def _members(name: str, content: bytes) -> Iterator[tuple[str, IO[bytes]]]:
    if not is_archive(name):
        yield name, io.BytesIO(content)
        return
    with ZipFile(io.BytesIO(content)) as archive:
        members = _tables(archive.namelist(), name)
        _check_size(name, len(members), sum(archive.getinfo(member).file_size for member in members))
        for member in members:
            with archive.open(member) as file:
                yield member, file


def _tables(paths: list[str], place: str) -> list[str]:
    """Return the paths in a folder or an archive that are to be read as tables of trials.

    Of an export, that is its trial table. Otherwise it is the files of BIDS or JATOS if there are any, and
    else the tables nearest the top.
    """
    if len(paths) > MAX_ENTRIES:
        raise PolyarmError(f"{place} holds more than {MAX_ENTRIES:,} files; name the tables in it.")
    tables = list(filter(_is_table, paths))
    if not tables:
        for path in paths:
            check_is_no_foreign_file(f"{place}/{path}")
        raise PolyarmError(f"{place} has no file that ends in {', '.join(SHEETS + OTHER_TABLES)}.")
    depth = min(path.count("/") for path in tables)
    top = [path for path in tables if path.count("/") == depth]
    names = {PurePosixPath(path).name: path for path in top}
    if "trials.csv" in names and names["trials.csv"].replace("trials.csv", "study.toml") in paths:
        return [names["trials.csv"]]
    raw = [path for path in tables if not re.search(r"(^|/)(derivatives|sourcedata)/", path)]
    found = [path for path in raw if BIDS.search(path) or JATOS.search(path)]
    if found:
        found += [names[BIDS_PEOPLE]] if BIDS_PEOPLE in names else []
    elif any(_ending(_uncompressed(path)) in SHEETS for path in top):  # beside which JSON describes them
        top = [path for path in top if ".json" not in path.lower()]
    return sorted(found or top, key=lambda path: re.sub(r"\d+", lambda digits: digits[0].zfill(20), path))


def _is_table(path: str) -> bool:
    """Return whether a path has a table's ending, and is no hidden, lock or macOS helper file."""
    is_hidden = re.search(r"(^|/)(\.|~\$|__MACOSX/)", path)
    return not is_hidden and _ending(_uncompressed(path)) in SHEETS + OTHER_TABLES


def is_archive(name: str) -> bool:
    return _ending(name) in ARCHIVES


def _ending(name: str) -> str:
    return PurePosixPath(name).suffix.lower()


def _uncompressed(name: str) -> str:
    return stem(name) if _ending(name) in COMPRESSED else name


def stem(name: str) -> str:
    return name[: len(name) - len(_ending(name))]


def columns_in_name(name: str) -> dict[str, str]:
    """Return the participant, session, task and run that a BIDS or JATOS file name gives."""
    if not (found := BIDS.search(name) or JATOS.search(name)):
        return {}
    entities = dict(re.findall(r"_(ses|task|run)-([^_/]+)", found[0]))
    return {"participant": found[1]} | {
        key.replace("ses", "session"): entity for key, entity in entities.items()
    }

"""Finding the uploads and results under Fit a file that mention people, for the experimenter to decide on.

A mention proves nothing, since every study has a p0001. So this module only lists, and never deletes.
"""

import io
import re
import time
from collections.abc import Collection, Iterable, Iterator
from lzma import LZMAError
from pathlib import PurePosixPath
from typing import NamedTuple
from zipfile import BadZipFile, ZipFile
from zlib import error as ZlibError

from sqlalchemy import select

from ...importing.folders import COMPRESSED, stem
from ...importing.sheets import MAX_BYTES, encoding_of
from ...store.base import db
from ...store.jobs import Job, file_names, read_parts
from ...store.people import Person, id_key
from ...threads import in_a_thread

WORD = re.compile(r"[^\W_]+")
PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".svg", ".pdf")
UNREADABLE = (OSError, EOFError, BadZipFile, LZMAError, ZlibError, RuntimeError, LookupError, ValueError)
CHARACTERS_AT_ONCE = 256_000
FEW_NAMES = 20
MOST_NESTED = 3


class Copy(NamedTuple):
    """An upload or a result, with any sign that it holds the data of certain people."""

    job: Job
    why: str
    """The reason to think that it holds the people, or "" if none was found."""
    excerpt: str = ""


def uploads_and_results() -> list[Job]:
    kept = select(Job).filter_by(study_id=None).where(Job.kind != "reading").order_by(Job.id)
    return list(db.session.scalars(kept))


def possible_copies(people: Iterable[Person]) -> list[Copy]:
    """Return every upload and result, each with any sign that it holds one of these people."""
    names = {name: set(WORD.findall(name)) for person in people for name in _names_of(person)}
    copies: dict[int, Copy] = {}
    for job in uploads_and_results():
        copy, upload = _searched(job, names), copies.get(job.options.get("upload", 0))
        copies[job.id] = (
            Copy(job, "It was made from an upload above.") if upload and upload.why and not copy.why else copy
        )
    return list(copies.values())


def _names_of(person: Person) -> set[str]:
    """Return every ID and pseudonym by which a file may name the person.

    Numbers are also given without leading zeros, which a spreadsheet drops.
    """
    names = [
        person.pseudonym,
        person.external_id,
        *person.former_names,
        *(run.session_id for run in person.runs),
    ]
    names += [name.lstrip("0") for name in names if name.isdecimal()]
    return set(map(id_key, filter(None, names)))


def _searched(job: Job, names: dict[str, set[str]]) -> Copy:
    doubt = ""
    for file in file_names(job.id) if names else ():
        # The posterior's draws are binary, and name the same people as the tables beside them.
        if file.lower().endswith(PICTURES) or (job.kind != "table" and file.endswith(".nc")):
            continue
        if (content := read_parts(job.id, file)) is None:
            doubt = f"{file} was cut off, so it cannot be searched."
            continue
        named = "Its table of participants" if file.startswith("scores/") else file
        try:
            for text in _texts(file, content):
                time.sleep(0.001)  # participants are answered meanwhile
                if mention := _first_mention(text, names):
                    return Copy(job, f"{named} mentions {mention[0]}.", mention[1])
        except UNREADABLE:
            doubt = f"{named} cannot be opened, so it was not searched."
    return Copy(job, doubt)


def _texts(file: str, content: bytes) -> Iterator[str]:
    """Yield the name and the text of each member of a file, in stretches of whole lines."""
    for name, member in in_a_thread(lambda: _unpacked(file, content)):
        yield name
        is_markup = name.endswith((".xml", ".html"))
        stream = io.TextIOWrapper(io.BytesIO(member), encoding_of(member) or "latin-1", "replace")
        while stretch := stream.read(CHARACTERS_AT_ONCE) + stream.readline(CHARACTERS_AT_ONCE):
            yield re.sub(r"<[^<>]*>", " ", stretch) if is_markup else stretch


def _unpacked(file: str, content: bytes) -> list[tuple[str, bytes]]:
    """Return the plain files within a compressed file, an archive or a workbook, or else the file itself."""
    plain, packed, room = [], [(file, content, 0)], MAX_BYTES
    while packed:
        name, content, depth = packed.pop()
        if unpack := COMPRESSED.get(PurePosixPath(name).suffix.lower()):
            members = iter([(stem(name), unpack(io.BytesIO(content)))])
        elif content.startswith(b"PK\x03\x04"):
            archive = ZipFile(io.BytesIO(content))
            members = ((member, archive.open(member)) for member in archive.namelist())
        else:
            plain.append((name, b"" if name.lower().endswith(PICTURES) else content))
            continue
        for member, stream in members:
            packed.append((member, stream.read(room + 1), depth + 1))
            if (room := room - len(packed[-1][1])) < 0 or depth == MOST_NESTED:
                raise ValueError("It holds too much.")
    return plain


def _first_mention(text: str, names: dict[str, set[str]]) -> tuple[str, str] | None:
    """Return the first of `names` found in the text as whole words, with an excerpt, or None."""
    text = text.lower() if text.isascii() else id_key(text)
    candidates: Collection[str] = names
    if len(names) > FEW_NAMES:
        words = set(WORD.findall(text))
        candidates = [name for name, its_words in names.items() if its_words <= words]
    for name in candidates:
        # The name comes first in the pattern, which lets the search skip ahead.
        whole = rf"{re.escape(name)}(?<![^\W_].{{{len(name)}}})(?![^\W_])"
        if found := re.search(whole, text):
            before, after = text[max(found.start() - 30, 0) : found.start()], text[found.end() :][:60]
            return name, " ".join((before.rpartition("\n")[2] + name + after.partition("\n")[0]).split())
    return None

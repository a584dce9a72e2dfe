"""An export that is still in its zip archive, whose study file says how its trials are to be fitted."""

from dataclasses import dataclass
from pathlib import Path
from typing import IO, Self
from zipfile import BadZipFile, ZipFile
from zlib import error as ZlibError

from ..design.assets import MAX_ASSET_BYTES, read_asset
from ..design.loading import MAX_FILE_BYTES, decode_source, parse_as_stored
from ..design.schema import Design
from ..errors import PolyarmError
from ..importing import covariates

STUDY, PARTICIPANTS = "study.toml", "participants.csv"
IN_BIDS = "code"
"""The folder in which BIDS events have their study file."""


@dataclass(frozen=True)
class ZippedExport:
    archive: ZipFile
    name: str
    folder: str
    """The path of the study file within the archive, without its name."""

    @classmethod
    def of(cls, file: Path | IO[bytes], name: str) -> Self | None:
        """Return the export, or None if the archive is damaged or has no study file."""
        try:
            archive = ZipFile(file)
        except (BadZipFile, OSError):
            return None
        found = [path for path in archive.namelist() if path.rpartition("/")[2] == STUDY]
        return cls(archive, name, min(found, key=len).removesuffix(STUDY)) if found else None

    def design(self) -> Design:
        origin = f"{self.name}/{self.folder}{STUDY}"
        source = decode_source(self._read(STUDY, MAX_FILE_BYTES), origin)
        return parse_as_stored(
            source, origin, lambda file: read_asset(file, self._read(file, MAX_ASSET_BYTES))
        )

    def people(self) -> tuple[bytes, str] | None:
        """Return the content and the name of the export's table of participants, or None."""
        is_there = self.folder + PARTICIPANTS in self.archive.namelist()
        return (self._read(PARTICIPANTS, covariates.MAX_BYTES), PARTICIPANTS) if is_there else None

    def _read(self, path: str, most_bytes: int) -> bytes:
        """Read a file of the archive, up to one byte over the limit, so that its parser refuses it."""
        try:
            with self.archive.open(self.folder + path) as file:
                return file.read(most_bytes + 1)
        except (KeyError, BadZipFile, ZlibError, EOFError, RuntimeError) as error:
            raise PolyarmError(f"{self.name} has no readable {path}; export it again.") from error

"""Writing a command's output so that a failure leaves none of it half written."""

import shutil
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO


def write_files(folder: Path, files: Mapping[str, bytes | Iterable[bytes]]) -> None:
    """Make each file, named by its path within the folder, and only then put them all in place.

    They are made without names, so a command that is killed leaves no hidden copy of people's data.
    """
    folder.mkdir(parents=True, exist_ok=True)
    TemporaryFile(dir=folder).close()  # fails at once if the folder cannot be written
    with ExitStack() as stack:
        drafts: dict[Path, IO[bytes]] = {}
        for name, content in files.items():
            if isinstance(content, bytes):
                drafts[folder / name] = BytesIO(content)
            else:
                drafts[folder / name] = stack.enter_context(TemporaryFile(dir=folder))
                drafts[folder / name].writelines(content)
        for path, draft in drafts.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            stack.callback(_unfinished(path).unlink, missing_ok=True)
            draft.seek(0)
            with _unfinished(path).open("wb") as file:
                shutil.copyfileobj(draft, file)
        for path in drafts:
            _unfinished(path).replace(path)


def _unfinished(path: Path) -> Path:
    """Return the temporary path of a file being written. The next write of that file overwrites it."""
    return path.with_name(f"{path.name}.unfinished")

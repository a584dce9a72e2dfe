"""Writing a command's output so that a failure leaves none of it half written."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory


def write_files(folder: Path, files: Mapping[str, bytes | Iterable[bytes]]) -> None:
    """Write each file, named by its path within the folder, and only then move them all into place."""
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder, prefix=".writing-") as staging:
        for name, content in files.items():
            staged = Path(staging, name)
            staged.parent.mkdir(parents=True, exist_ok=True)
            with staged.open("wb") as file:
                file.writelines([content] if isinstance(content, bytes) else content)
        for name in files:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            Path(staging, name).replace(folder / name)

"""Where a lab keeps its own tasks and learners. Only whoever starts Polyarm can set it."""

import os
from pathlib import Path

from .errors import PolyarmError


def plugin_files(name: str) -> dict[str, Path]:
    """Return the file of this name in each folder under POLYARM_PLUGINS, by the folder's name."""
    if not (root := os.environ.get("POLYARM_PLUGINS")):
        return {}
    if not Path(root).is_dir():
        raise PolyarmError(f"POLYARM_PLUGINS is {root}, which is not a folder.")
    return {path.parent.name: path for path in sorted(Path(root).resolve().glob(f"*/{name}"))}

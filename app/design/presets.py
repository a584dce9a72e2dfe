"""The ready-made study files in the tasks' folders, each completed by what its task and all studies share."""

import re
import tomllib
from functools import cache
from pathlib import Path
from typing import Any

from ..errors import PolyarmError
from ..tasks import task_folders, task_kinds

OF_ALL_STUDIES = Path(__file__).with_name("shared.toml")
OF_ALL_TASKS = Path(__file__).parents[1] / "tasks"
OF_ITS_TASK = "_shared.toml"
INCLUDE = re.compile(r"^#include (\w+)\n", re.MULTILINE)
"""A line that stands for the file _NAME.toml beside the preset, or among those that all tasks share."""


@cache
def _presets() -> dict[str, Path]:
    presets: dict[str, Path] = {}
    for file in sorted(file for folder in task_folders().values() for file in folder.glob("[!_.]*.toml")):
        if presets.setdefault(file.stem, file) != file:
            raise PolyarmError(f"{file} and {presets[file.stem]} are presets of one name; rename one.")
    return presets


def preset_names() -> list[str]:
    return sorted(_presets())


def preset_folder(name: str) -> Path:
    if name not in _presets():
        raise PolyarmError(f'There is no preset "{name}"; choose from {", ".join(preset_names())}.')
    return _presets()[name].parent


def presets_of(kind: str) -> list[str]:
    return [name for name in preset_names() if preset_folder(name) == task_folders()[kind]]


def preset_source(name: str) -> str:
    """Return a preset's whole study file, with its comments and the parts that it shares with others."""
    parts = preset_folder(name) / f"{name}.toml", preset_folder(name) / OF_ITS_TASK, OF_ALL_STUDIES
    source = "\n".join(part.read_text("utf-8-sig") for part in parts if part.exists())
    return INCLUDE.sub(lambda line: _included(f"_{line[1]}.toml", preset_folder(name)), source)


def _included(file: str, folder: Path) -> str:
    return ((folder if (folder / file).exists() else OF_ALL_TASKS) / file).read_text("utf-8-sig")


@cache
def preset_values(kind: str) -> dict[str, Any]:
    """Return the values of the preset that supplies whatever a study file of this kind leaves out."""
    folder = task_folders()[kind]
    if not (of_kind := presets_of(kind)):
        raise PolyarmError(f"{folder} has no preset; add a study file to it, such as {kind}.toml.")
    name = task_kinds()[kind].default_preset or of_kind[0]
    try:
        return tomllib.loads(preset_source(name))
    except tomllib.TOMLDecodeError as error:
        raise PolyarmError(f"{folder / name}.toml is not valid TOML: {error}.") from None

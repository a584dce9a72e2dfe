"""From a study file to a checked design."""

import tomllib
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from ..errors import PolyarmError
from ..tasks import task_kinds
from .consistency import condition_mistakes, design_mistakes
from .mistakes import describe
from .presets import preset_names, preset_source, preset_values
from .schema import Design, overlay

MAX_FILE_BYTES = 256_000
INHERITED_WHOLE = ("title", "consent", "pay", "analysis", "instructions", "comprehension")
INHERITED_BY_KEY = ("words", "texts")


class DesignError(PolyarmError):
    """Each of `mistakes` names a key and the cure."""

    def __init__(self, origin: str, mistakes: list[str]) -> None:
        super().__init__("\n".join(f"{origin}: {mistake}" for mistake in mistakes))
        self.mistakes = mistakes


def load_design(preset_or_path: str | Path) -> Design:
    return parse_design(read_source(preset_or_path), str(preset_or_path))


def read_source(preset_or_path: str | Path) -> str:
    if preset_or_path in preset_names():
        return preset_source(str(preset_or_path))
    if not Path(preset_or_path).is_file():
        raise PolyarmError(f"{preset_or_path} is neither a file nor a preset ({', '.join(preset_names())}).")
    with Path(preset_or_path).open("rb") as file:
        return decode_source(file.read(MAX_FILE_BYTES + 1), str(preset_or_path))


def decode_source(content: bytes, origin: str) -> str:
    _check_size(len(content), origin)
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise DesignError(origin, ["the file is not UTF-8 text; save it with the encoding UTF-8."]) from None


def parse_design(source: str, origin: str = "study file") -> Design:
    _check_size(len(source.encode()), origin)
    try:
        values = tomllib.loads(source)
    except ValueError as error:
        raise DesignError(origin, [f"this is not valid TOML: {error}."]) from None
    except RecursionError:
        raise DesignError(origin, ["its brackets are nested too deeply; no setting needs that."]) from None
    design = build_design(values, origin)
    _check(design, origin)
    return design


def build_design(values: dict[str, Any], origin: str = "study file") -> Design:
    """Complete the values from the task's preset, and hold them to the schema."""
    kind = values["task"].get("kind") if isinstance(values.get("task"), dict) else None
    if kind not in list(task_kinds()):
        found = "missing" if kind is None else f'"{kind}"'
        raise DesignError(origin, [f"task.kind is {found}; give one of {', '.join(task_kinds())}."])
    preset = preset_values(kind)
    whole = {section: preset[section] for section in INHERITED_WHOLE}
    by_key = {section: preset[section] for section in INHERITED_BY_KEY}
    try:
        return Design.model_validate(whole | overlay(by_key, values))
    except ValidationError as error:
        raise DesignError(origin, describe(error, kind)) from None


def _check(design: Design, origin: str) -> None:
    """Hold the parts against each other, in each condition. A shared mistake is told once."""
    mistakes = list(design_mistakes(design))
    for name in () if mistakes else design.conditions:
        try:
            own = list(condition_mistakes(design.conditions[name])) or list(
                design_mistakes(design.under(name))
            )
        except ValidationError as error:
            own = describe(error, design.task.kind)
        mistakes += [f"conditions.{name}.{mistake}" for mistake in own]
    if mistakes:
        raise DesignError(origin, mistakes)


def _check_size(size: int, origin: str) -> None:
    if size > MAX_FILE_BYTES:
        raise DesignError(origin, [f"a study file holds at most {MAX_FILE_BYTES // 1000} kB; shorten it."])

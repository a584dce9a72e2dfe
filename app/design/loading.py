"""From a study file to a checked design."""

import re
import tomllib
from itertools import islice
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from ..errors import PolyarmError
from ..tasks import task_kinds
from .analysis import analysis_mistakes
from .assets import Assets, Finder, gather, in_folder, no_files
from .changes import task_differs
from .consistency import condition_mistakes, design_mistakes, empty_texts, page_number_mistakes
from .mistakes import MAX_MISTAKES, describe
from .presets import preset_folder, preset_names, preset_source, preset_values
from .schema import Design, overlay

MAX_FILE_BYTES = 256_000
MAX_DEPTH = 20
MAX_MISTAKE_LENGTH = 1000
# The time to parse a key grows with the square of its parts.
KEY_PART = r"""(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+\.[ \t]*+"""
LONG_KEY = re.compile(rf"(?:^|[\[{{,])[ \t]*+(?:{KEY_PART}){{{MAX_DEPTH}}}", re.MULTILINE)
TOO_DEEP = f"its keys or brackets are nested more than {MAX_DEPTH} deep; no setting needs that."
INHERITED_WHOLE = ("title", "consent", "pay", "analysis", "instructions", "comprehension")
INHERITED_BY_KEY = ("words", "texts")


class DesignError(PolyarmError):
    """The mistakes in a study file. Each message names a key and says how to mend it."""

    def __init__(self, origin: str, mistakes: list[str]) -> None:
        mistakes = [_shortened(mistake) for mistake in mistakes[:MAX_MISTAKES]]
        super().__init__("\n".join(f"{origin}: {mistake}" for mistake in mistakes))
        self.mistakes = mistakes


def _shortened(mistake: str) -> str:
    half = MAX_MISTAKE_LENGTH // 2
    return mistake if len(mistake) <= MAX_MISTAKE_LENGTH else f"{mistake[:half]}…{mistake[-half:]}"


def load_design(preset_or_path: str | Path) -> Design:
    """Load a preset or a study file for an analysis or a simulation, without checking its `[analysis]`."""
    return parse_as_stored(read_source(preset_or_path), str(preset_or_path), files_of(preset_or_path))


def files_of(preset_or_path: str | Path) -> Finder:
    """Return a function that finds the files beside a study file, or those that come with a preset."""
    is_preset = preset_or_path in preset_names()
    return in_folder(preset_folder(str(preset_or_path)) if is_preset else Path(preset_or_path).parent)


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


def parse_design(
    source: str, origin: str = "study file", files: Finder = no_files, before: Design | None = None
) -> Design:
    """Parse a study file that is to be saved, with stricter checks than for one that is only opened.

    A task that is unchanged since `before` is not checked again, as live runs may forbid any change to it.
    """
    design = parse_as_stored(source, origin, files)
    is_own = "analysis" in tomllib.loads(source)
    mistakes = list(analysis_mistakes(design.analysis, design.tasks, design.provided) if is_own else ())
    mistakes += design.source.flaws()
    mistakes += (shared := list(empty_texts(design)))
    for name in design.conditions:
        mistakes += [
            f"conditions.{name}.{mistake}"
            for mistake in empty_texts(design.under(name))
            if mistake not in shared
        ]
    for name, task in design.tasks.items() if before is None or task_differs(before, design) else ():
        key = f"conditions.{name}.task" if name else "task"
        mistakes += [f"{key} {flaw}." for flaw in task.flaws()]
    if mistakes:
        raise DesignError(origin, mistakes)
    return design


def parse_as_stored(source: str, origin: str, files: Finder) -> Design:
    _check_size(len(source.encode()), origin)
    if LONG_KEY.search(source):
        raise DesignError(origin, [TOO_DEEP])
    try:
        values = tomllib.loads(source)
    except ValueError as error:
        raise DesignError(origin, [f"this is not valid TOML: {error}."]) from None
    except RecursionError:
        raise DesignError(origin, [TOO_DEEP]) from None
    if _is_deeper(values, MAX_DEPTH):
        raise DesignError(origin, [TOO_DEEP])
    try:
        assets = gather(values, files)
    except PolyarmError as error:
        raise DesignError(origin, [str(error)]) from None
    design = build_design(values, origin, assets)
    _check(design, origin)
    return design


def build_design(values: dict[str, Any], origin: str = "study file", assets: Assets | None = None) -> Design:
    """Complete the values from the task's preset, and hold them to the schema."""
    kind = values["task"].get("kind") if isinstance(values.get("task"), dict) else None
    if kind not in list(task_kinds()):
        found = "missing" if kind is None else f'"{kind}"'
        raise DesignError(origin, [f"task.kind is {found}; give one of {', '.join(task_kinds())}."])
    preset = preset_values(kind)
    whole = {section: preset[section] for section in INHERITED_WHOLE if section in preset}
    by_key = {section: preset.get(section, {}) for section in INHERITED_BY_KEY}
    try:
        design = Design.of(whole | overlay(by_key, values), assets or {})
    except ValidationError as error:
        raise DesignError(origin, describe(error, kind)) from None
    if "analysis" not in values and design.analysis.by not in (
        column.name for column in design.task.columns()
    ):
        # The preset's analysis may be by a column that this task's settings do not make.
        return design.model_copy(update={"analysis": design.analysis.model_copy(update={"by": ""})})
    return design


def _check(design: Design, origin: str) -> None:
    """Raise a `DesignError` if the design's sections contradict each other in any condition."""
    mistakes = list(islice(design_mistakes(design), MAX_MISTAKES))
    for name in () if mistakes else design.conditions:
        try:
            of_condition = list(islice(condition_mistakes(design.conditions[name]), MAX_MISTAKES))
            of_condition = of_condition or list(
                islice(page_number_mistakes(design, design.conditions[name]), MAX_MISTAKES)
            )
            of_condition = of_condition or list(islice(design_mistakes(design.under(name)), MAX_MISTAKES))
        except ValidationError as error:
            of_condition = describe(error, design.task.kind)
        mistakes += [f"conditions.{name}.{mistake}" for mistake in of_condition]
    if mistakes:
        raise DesignError(origin, mistakes)


def _is_deeper(value: object, depth: int) -> bool:
    parts = value.values() if isinstance(value, dict) else value if isinstance(value, list) else []
    return depth < 0 or any(_is_deeper(part, depth - 1) for part in parts)


def _check_size(size: int, origin: str) -> None:
    if size > MAX_FILE_BYTES:
        raise DesignError(origin, [f"a study file holds at most {MAX_FILE_BYTES // 1000} kB; shorten it."])

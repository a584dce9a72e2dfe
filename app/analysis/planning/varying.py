"""Designs that differ from a study file in some settings."""

import tomllib
from collections.abc import Iterable, Mapping, Sequence
from itertools import product
from math import prod
from typing import Any

from ...design.loading import build_design
from ...design.schema import Design
from ...errors import Option, PolyarmError

MAX_DESIGNS = 24
Vary = Mapping[str, str | Sequence[object]]
"""For each setting, such as `task.trials`, a list of values or a text such as "50,100"."""


def combinations(vary: Vary) -> list[dict[str, object]]:
    """Return every combination of the settings' values."""
    values = {
        key: _read_values(listed) if isinstance(listed, str) else list(listed) for key, listed in vary.items()
    }
    if not 0 < prod(map(len, values.values())) <= MAX_DESIGNS:
        raise PolyarmError(Option("vary"), f": give values that make from 1 to {MAX_DESIGNS} designs.")
    return [dict(zip(values, combination, strict=True)) for combination in product(*values.values())]


def _read_values(text: str) -> list[object]:
    """Parse comma-separated values as TOML, or as plain words if that fails."""
    try:
        return tomllib.loads(f"values = [{text[:10_000]}]")["values"]
    except (ValueError, RecursionError):
        return [part.strip() for part in text.split(",")]


def with_settings(design: Design, changes: Mapping[str, object]) -> Design:
    """Return the design with these settings changed in every condition."""
    values = design.model_dump()
    for key, value in changes.items():
        *path, name = key.split(".")
        _table_at(values, path, key)[name] = value
        for overrides in values["conditions"].values() if path[:1] != ["conditions"] else ():
            for part in path:
                overrides = overrides.get(part, {})
            overrides.pop(name, None)
    return build_design(values, f"With {described(changes)}", design.assets)


def _table_at(values: Any, path: Iterable[str], key: str) -> dict[str, object]:
    for part in path:
        if isinstance(values, list) and part.isdecimal() and 0 < int(part) <= len(values):
            values = values[int(part) - 1]
        else:
            values = values.setdefault(part, {}) if isinstance(values, dict) else None
    if not isinstance(values, dict):
        raise PolyarmError(Option("vary"), f": the study file has no setting {key[:80]}.")
    return values


def described(changes: Mapping[str, object]) -> str:
    """Return changed settings as text, as in "task.trials = 40, task.blocks = 2"."""
    return ", ".join(
        f"{key} = {str(value).lower() if isinstance(value, bool) else value}"
        for key, value in changes.items()
    )

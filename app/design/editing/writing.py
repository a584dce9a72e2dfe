"""Writing a form's changes into the study file, whose comments and other settings stay as they are."""

import re
import tomllib
from collections.abc import Mapping
from copy import deepcopy
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from ...tasks.task import Task
from ..loading import DesignError
from ..schema import PAGE_LISTS, Design, own_pages
from .entries import count, entries_of, value_of
from .settings import Setting

Values = dict[str, Any]


def edited(
    source: str, design: Design, root: Setting, entered: Mapping[str, str], condition: str = ""
) -> str:
    """Return the study file with a form's changes written into it.

    With a `condition`, the form showed that condition's settings, and only that condition changes.
    """
    shown = design.under(condition).model_dump()
    entries = entries_of(root, shown)
    try:
        before, after = (value_of(root, form, before=shown) for form in (entries, {**entries, **entered}))
    except ValueError as error:
        raise DesignError("study file", [str(error)]) from None
    if not condition and design.conditions:
        for key in "block_types", "contexts":
            after["conditions"] = _following(key, after["conditions"], shown, {**entries, **entered})
        _renumber_pages(after["conditions"], {**entries, **entered})
    if condition:
        overrides, shared = (
            design.conditions[condition],
            value_of(root, entries_of(root, design.model_dump())),
        )
        before, after = (
            {"conditions": {condition: settings}}
            for settings in (overrides, _differences(overrides, shared, before, after))
        )
    values = tomllib.loads(source)
    if not (condition or after["task"].get("schedule")):  # a schedule decides such numbers
        before["task"] = _as_written(before["task"], values["task"], type(design.task), entered)
    _patch(values, before, after, lambda value: value)
    try:
        _patch(document := tomlkit.parse(source), before, after, _item)
        if repr(_in_order(tomllib.loads(written := tomlkit.dumps(document)))) == repr(_in_order(values)):
            return written
    except (TOMLKitError, ValueError, KeyError):
        pass  # tomlkit cannot change every layout in place, such as a table that is written in two places
    return tomlkit.dumps({name: _item(value) for name, value in values.items()})


def _as_written(shown: Values, written: Values, kind: type[Task], entered: Mapping[str, str]) -> Values:
    """Return the task without the numbers that the form showed though they only followed from others.

    These then count as typed, so that what is saved is what the form showed.
    """

    def follows(name: str) -> bool:
        in_file = written.get(name, kind.model_fields[name].default)
        return isinstance(shown[name], int) and f"task.{name}" in entered and shown[name] != in_file

    return {name: value for name, value in shown.items() if not follows(name)}


def _following(key: str, conditions: Values, shown: Values, entries: Mapping[str, str]) -> Values:
    """Return the conditions after renaming or removing the block types or contexts that the form did."""
    places = [f"task.{key}.{place}" for place in range(count(entries, f"task.{key}"))]
    names = dict.fromkeys(shown["task"].get(key, ()), "")
    names |= {entries.get(f"{place}.@was"): entries.get(f"{place}.@name", "").strip() for place in places}
    conditions = deepcopy(conditions)
    for task in (overrides.get("task", {}) for overrides in conditions.values()):
        if tables := task.get(key):
            task[key] = {new: settings for old, settings in tables.items() if (new := names.get(old, old))}
    return conditions


def _renumber_pages(conditions: Values, entries: Mapping[str, str]) -> None:
    """Renumber the conditions' changes to pages, after the form has moved or removed those pages."""
    for key in PAGE_LISTS:
        numbers = {entries.get(f"{key}.{place}.@was"): str(place + 1) for place in range(count(entries, key))}
        for overrides in conditions.values():
            if isinstance(pages := own_pages(overrides, key), dict):
                moved = {numbers[was]: changes for was, changes in pages.items() if was in numbers}
                pages.clear()
                pages.update(moved)


def _page_differences(
    overrides: Values, shared: list[Values], before: list[Values], after: list[Values]
) -> Values:
    """Return a condition's changes to a list of pages, by the pages' numbers.

    A form leaves out values that are at their default, but a condition must spell them out.
    """
    changes = {}
    for number, (usual, old, new) in enumerate(zip(shared, before, after, strict=True), 1):
        changed = {name for name in old | new if old.get(name) != new.get(name)}
        kept = {name: value for name, value in overrides.get(str(number), {}).items() if name not in changed}
        differing = sorted(name for name in changed if new.get(name) != usual.get(name))
        if page := kept | {name: new.get(name, False if name == "picture" else "") for name in differing}:
            changes[str(number)] = page
    return changes


def _differences(overrides: Values, shared: Values, before: Values, after: Values, table: str = "") -> Values:
    """Return the settings that a condition overrides, after its form went from `before` to `after`."""
    changes = dict(overrides)
    for name in {**before, **after}:
        old, new, usual = before.get(name), after.get(name), shared.get(name)
        if _names(old) != _names(new) and old == new:
            raise DesignError("study file", [f"A condition cannot change the order of {name}."])
        if old == new and repr(_in_order(old)) == repr(_in_order(new)):
            continue
        if new == usual and old != new:
            changes.pop(name, None)
        elif new is None:
            raise DesignError("study file", [f"A condition can change {name}, but cannot leave it out."])
        elif isinstance(new, dict) and isinstance(usual, dict):
            changes[name] = _differences(overrides.get(name, {}), usual, old or {}, new, f"{table}{name}.")
        elif f"{table}{name}" in PAGE_LISTS and isinstance(pages := overrides.get(name, {}), dict):
            if len(new) != len(shared[name]):
                raise DesignError(
                    "study file", [f"{table}{name} are added and removed for everyone at once."]
                )
            changes[name] = _page_differences(pages, shared[name], before[name], new)
        else:
            changes[name] = new
    return changes


def _patch(table: Any, before: Values, after: Values, item: Any) -> None:
    """Write the differences between `before` and `after` into a TOML table, in place."""
    for name in {**before, **after}:
        old, new = before.get(name), after.get(name)
        if old == new and _names(old) == _names(new):
            continue
        if new is None:
            table.pop(name, None)
        elif (
            name in table
            and isinstance(old, dict)
            and isinstance(new, dict)
            and (_names(old) == _names(new) or not _names(new))
        ):
            _patch(table[name], old, new, item)
        elif name in table and isinstance(old, list) and _are_tables(old) and _are_tables(new):
            # An item that has only moved stays as it was written, also in what a form cannot show.
            written = tomlkit.item(list(table[name])).unwrap()
            if len(old) == len(new) and not any(
                page in old and page != old[at] for at, page in enumerate(new)
            ):
                for stored, each_old, each_new in zip(table[name], old, new, strict=True):
                    _patch(stored, each_old, each_new, item)
            else:
                table[name] = item([written[old.index(page)] if page in old else page for page in new])
        else:
            table[name] = item(new)


def _names(value: Any) -> list[str]:
    """Return the names of named tables such as block types, in order, or nothing for any other value."""
    is_named = isinstance(value, dict) and all(isinstance(table, dict) for table in value.values())
    return list(value) if is_named else []


def _in_order(value: Any) -> Any:
    if isinstance(value, dict):
        return [(name, _in_order(value[name])) for name in _names(value) or sorted(value)]
    return list(map(_in_order, value)) if isinstance(value, list) else value


def _are_tables(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict)


def _item(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _item(part) for name, part in value.items()}
    if isinstance(value, list):
        return list(map(_item, value))
    is_passage = isinstance(value, str) and "\n" in value and not value.startswith("\n")
    return tomlkit.string(value, multiline=True) if is_passage else value


LABELS = {"by": "Parameters differ by", "formula": "Formulas", "score": "Score only the choices with"}


def without_lost_columns(source: str, before: Design, after: Design) -> tuple[str, list[str]]:
    """Remove the analysis settings that name a column which an edit took from the task.

    Returns the study file, and a sentence for each setting that was changed.
    """
    lost, notes = _columns(before) - _columns(after), []
    if not lost:
        return source, []
    document: Any = tomlkit.parse(source)
    for name, label in LABELS.items():
        given = getattr(after.analysis, name)
        texts = [given] if isinstance(given, str) else given
        named = {text: lost.intersection(re.findall(r"\w+", text)) for text in texts}
        if (gone := set().union(*named.values())) and name in document.get("analysis", {}):
            kept = [text for text in texts if not named[text]]
            document["analysis"][name] = "" if isinstance(given, str) else kept
            notes.append(f"The task has no {min(gone)} now, so that is removed from “{label}”.")
    return tomlkit.dumps(document) if notes else source, notes


def _columns(design: Design) -> set[str]:
    return {column.name for task in design.tasks.values() for column in task.columns()}

"""From a design's values to what its form's controls hold, and back.

Entries are flat, as a browser sends them: `questions.0.text`, with that list's length under `questions#`.
"""

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from markdown_it import MarkdownIt

from ...sources.settings import PLACEHOLDER
from ..schema import PAGE_LISTS
from .settings import Setting

Entries = dict[str, str]
MAX_ITEMS = 250
UNBOUNDED = 1e9


def entries_of(setting: Setting, value: Any, key: str = "") -> Entries:
    """Return the text for each form control of a setting and its parts, by the control's name."""
    if setting.kind == "table":
        entries = {f"{key}#": str(int(value is not None))} if setting.is_optional else {}
        for part in setting.parts:
            entries |= entries_of(
                part, (value or {}).get(part.name, part.default), f"{key}.{part.name}".lstrip(".")
            )
        return entries
    if setting.kind in ("tables", "named"):
        entries, table = {f"{key}#": str(len(value))}, Setting("", "", "", "table", setting.parts)
        for place, item in enumerate(value):
            if setting.kind == "named":
                entries |= {f"{key}.{place}.@name": item, f"{key}.{place}.@was": item}
            elif key in PAGE_LISTS:
                entries[f"{key}.{place}.@was"] = str(place + 1)
            entries |= entries_of(table, value[item] if setting.kind == "named" else item, f"{key}.{place}")
        return entries
    return {key: _text(setting, value)}


def _text(setting: Setting, value: Any) -> str:
    if value is None or value == PLACEHOLDER or (setting.kind == "number" and abs(value) == UNBOUNDED):
        return ""
    if isinstance(value, list):
        between = ", " if setting.kind == "numbers" else "\n"
        return between.join(
            ", ".join(map(_plain, item)) if isinstance(item, list) else _plain(item) for item in value
        )
    return joined_lines(value) if setting.kind == "passage" else _plain(value)


def _plain(value: Any) -> str:
    """Return a value as one line of text, since a browser drops the line ends of a one-line control."""
    return " ".join(value.splitlines()) if isinstance(value, str) else str(value).lower().removesuffix(".0")


def count(entries: Mapping[str, str], key: str) -> int:
    length = entries.get(f"{key}#", "0")
    return min(int(length), MAX_ITEMS) if re.fullmatch("[0-9]{1,4}", length) else 0


def value_of(setting: Setting, entries: Mapping[str, str], key: str = "", before: Any = None) -> Any:
    """Return a setting's value from the posted form, or None if the setting is to be left out.

    An entry of the wrong type stays text, for the schema to refuse.
    """
    if setting.kind == "table":
        return (
            None if setting.is_optional and not count(entries, key) else _table(setting, entries, key, before)
        )
    places = [f"{key}.{place}" for place in range(count(entries, key))]
    if setting.kind == "tables":
        defaults = {part.name: part.default for part in setting.parts}
        tables = (_table(setting, entries, place, None) for place in places)
        return [{name: value for name, value in table.items() if value != defaults[name]} for table in tables]
    if setting.kind == "named":
        named = {}
        for place in places:
            name = entries.get(f"{place}.@name", "").strip()
            if name in named:
                raise ValueError(f'{key} has two named "{name}"; give each its own name.')
            unlisted = {} if setting.parts else (before or {}).get(entries.get(f"{place}.@was"), {})
            named[name] = unlisted | _table(setting, entries, place, None)
        return named
    return _scalar(setting, entries, key)


def _table(setting: Setting, entries: Mapping[str, str], key: str, before: Any) -> dict[str, Any]:
    values = {
        part.name: value_of(part, entries, f"{key}.{part.name}".lstrip("."), (before or {}).get(part.name))
        for part in setting.parts
    }
    return {name: value for name, value in values.items() if value is not None}


def _scalar(setting: Setting, entries: Mapping[str, str], key: str) -> Any:
    entered = entries.get(key, "")
    text, lines = entered.strip(), [line.strip() for line in entered.splitlines() if line.strip()]
    if not text and (
        setting.is_optional or setting.kind in ("number", "switch") or setting.default == PLACEHOLDER
    ):
        return None
    match setting.kind:
        case "number":
            return _number(text)
        case "switch":
            return text == "true"
        case "numbers":
            return _numbers(text)
        case "groups":
            return [_numbers(line) for line in re.split(r"\]\s*,|\n", text) if line.strip()]
        case "answers" if entries.get(f"{key.rpartition('.')[0]}.kind") in ("scale", "number", "slider"):
            return list(map(_number, lines))
        case "lines" | "ticks" | "answers":
            return lines
        case "passage":
            return kept_lines(entered) if text else ""
    return text


def _number(text: str) -> float | str:
    plain = re.sub(
        r"^(-?\d+),(\d\d?)$|^(-?0),(\d+)$", lambda found: found[0].replace(",", "."), text.replace("−", "-")
    )
    for number in (int, float):
        with suppress(ValueError):
            return number(plain)
    return text


def _numbers(text: str) -> list[float | str]:
    """Parse a typed list of numbers. With decimal commas, semicolons must separate the numbers."""
    text = text.strip("[] \n")
    if ";" not in text and re.search(r"\d,\d", text) and " " in text:
        return [text]  # 0,8 0,2 could be two numbers or four
    return [
        _number(number.strip())
        for number in re.split(";" if ";" in text else r"[,\s]+", text)
        if number.strip()
    ]


def rearranged(root: Setting, entries: Entries, action: str) -> Entries:
    """Return the form's entries after a button that adds, removes or moves an item of a list.

    `action` is a text such as `add questions`, `remove questions.2` or `up questions.2`.
    """
    verb, _, key = action.partition(" ")
    if verb == "add" and (setting := setting_at(root, key)):
        if setting.kind == "table":
            return entries | entries_of(setting, {}, key)
        length, blank = count(entries, key), Setting("", "", "", "table", setting.parts)
        return (
            entries
            | {f"{key}#": str(length + 1)}
            | entries_of(blank, {}, f"{key}.{length}")
            | {f"{key}.{length}.@{part}": "" for part in ("name", "was")}
        )
    if verb == "remove" and f"{key}#" in entries:
        return entries | {f"{key}#": "0"}
    key, _, place = key.rpartition(".")
    order = [str(index) for index in range(count(entries, key))]
    if place in order:
        order.remove(place)
        if verb == "up":
            order.insert(max(int(place) - 1, 0), place)
    moved = {
        f"{key}.{new}.{name.removeprefix(f'{key}.{old}.')}": text
        for new, old in enumerate(order)
        for name, text in entries.items()
        if name.startswith(f"{key}.{old}.")
    }
    return entries | moved | {f"{key}#": str(len(order))}


def setting_at(root: Setting, key: str) -> Setting | None:
    setting: Setting | None = root
    for name in key.split("."):
        setting = setting if name.isdecimal() or not setting else setting.part(name)
    return setting


_markdown = MarkdownIt("commonmark").enable("table")


def joined_lines(markdown: str) -> str:
    """Return Markdown with each paragraph's wrapped lines joined, for editing in a text box."""
    lines, inner = markdown.split("\n"), _within_paragraphs(markdown)
    for number in sorted(inner, reverse=True):
        if lines[number].endswith(("  ", "\\")):
            lines[number] = lines[number].removesuffix("\\").rstrip()
        else:
            lines[number : number + 2] = [f"{lines[number].rstrip()} {lines[number + 1].lstrip(' >')}"]
    return "\n".join(lines)


def kept_lines(typed: str) -> str:
    """Return typed text as Markdown that keeps its line breaks. Indented text does not become code."""
    typed = re.sub(r"(?m)^[ \t]+(?![ \t]|[-*+] |\d+[.)] )", "", typed).strip("\n") + "\n"
    inner = _within_paragraphs(typed)
    return "\n".join(
        f"{line.rstrip()}  " if number in inner else line for number, line in enumerate(typed.split("\n"))
    )


def _within_paragraphs(markdown: str) -> set[int]:
    paragraphs = (token.map for token in _markdown.parse(markdown) if token.type == "paragraph_open")
    return {line for span in paragraphs if span for line in range(span[0], span[1] - 1)}

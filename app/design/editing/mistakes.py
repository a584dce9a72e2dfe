"""A design's mistakes, which name keys of the study file, as a form's words and as that file's lines."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from .settings import Setting

KEY = re.compile(r"[\w-]+(?:\.[\w-]+|\[\d+\])*")


class Mistake(NamedTuple):
    key: str
    """The name of the control that the mistake concerns, or "" if there is none."""
    text: str
    condition: str = ""


def in_words(mistake: str, root: Setting, entries: dict[str, str]) -> Mistake:
    """Reword a study file's mistake for the form, with the controls' labels in place of keys."""
    found = KEY.match(mistake)
    parts, condition = re.findall(r"[\w-]+", found[0]) if found else [], ""
    if parts[:1] == ["conditions"] and len(parts) > 2:
        _, condition, *parts = parts
    setting, keys, labels, rest = root, list[str](), list[str](), iter(parts)
    for name in rest:
        if not (part := setting.part(name)):
            break
        setting, keys, labels = part, [*keys, name], [*labels, part.label]
        if part.kind in ("tables", "named") and (item := next(rest, "")):
            places = (key for key, text in entries.items() if key.endswith("@name") and text.strip() == item)
            place = (
                str(int(item) - 1)
                if part.kind == "tables" and item.isdecimal()
                else next(places, "..").split(".")[-2]
            )
            keys, labels[-1] = [*keys, place], f"{part.label} {item}"
    if not (found and labels):
        return Mistake("", mistake[0].upper() + mistake[1:])
    is_of_a_blank = "} is unknown" in mistake  # such a message lists blanks, which keep their names
    known = {
        known_setting.name: known_setting.label
        for known_setting in _all_settings(root)
        if "_" in known_setting.name and not is_of_a_blank
    }
    said = re.sub(
        r"(?<![{\w\"])(?:\w+\.)?([a-z]+(?:_[a-z0-9]+)+)\b",
        lambda name: f"“{known[name[1]]}”" if name[1] in known else name[0],
        mistake[found.end() :],
    )
    place = ", ".join(labels[-2:] if len(keys) > 2 else labels[-1:])
    where = f"In {condition}, " if condition else ""
    return Mistake(".".join(keys), f"{where}“{place}”{said.replace(', without quotes', '')}", condition)


def _all_settings(setting: Setting) -> Iterator[Setting]:
    for part in setting.parts:
        if part.name not in ("words", "texts"):
            yield from (part, *_all_settings(part))


def line_of(mistake: str, source: str) -> int | None:
    """Return the study file's line for a mistake: that of its key, or else of the nearest table above it."""
    if found := re.search(r"\(at line (\d+), ", mistake):
        return int(found[1])
    key, lines = (found[0] if (found := KEY.match(mistake)) else ""), dict(_keys(source))
    while key and key not in lines:
        key = key[: max(key.rfind("."), key.rfind("["), 0)]
    return lines.get(key)


def _keys(source: str) -> Iterator[tuple[str, int]]:
    table, seen, in_text = "", Counter[str](), False
    for number, line in enumerate(source.split("\n"), 1):
        if not in_text and (heading := re.match(r"\s*(\[\[?)([\w.-]+)\]", line)):
            seen[heading[2]] += 1
            table = f"{heading[2]}[{seen[heading[2]]}]" if heading[1] == "[[" else heading[2]
            yield table, number
        elif not in_text and (setting := re.match(r"\s*([\w.-]+)\s*=", line)):
            yield f"{table}.{setting[1]}".lstrip("."), number
        in_text ^= (line.count('"""') + line.count("'''")) % 2 == 1

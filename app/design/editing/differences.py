"""Saying in words how a design differs from the one that a page showed."""

from difflib import SequenceMatcher
from typing import NamedTuple

from .entries import Entries, setting_at
from .settings import Setting


class Difference(NamedTuple):
    place: str
    """The label of a setting, or the number of a line."""
    text: str
    """The new text at that place, or "" if it was removed."""


def changed_settings(root: Setting, shown: Entries, latest: Entries) -> dict[str, Difference]:
    """Return the settings that differ, by their keys. A list that has another length counts as one."""
    lists = [key[:-1] for key in shown | latest if key.endswith("#") and shown.get(key) != latest.get(key)]
    differences = {}
    for key in shown | latest:
        if shown.get(key, "") != latest.get(key, "") and not key.endswith("@was"):
            whole = min(
                (name for name in lists if f"{key}.".startswith((f"{name}.", f"{name}#"))), default=key
            )
            text = latest.get(key, "") if whole == key else f"{latest.get(f'{whole}#', 0)} in all"
            differences[whole] = Difference(_label(root, whole), text)
    return differences


def _label(root: Setting, key: str) -> str:
    names, labels = key.split("."), list[str]()
    for end, name in enumerate(names, 1):
        if name.isdecimal():
            labels[-1] += f" {int(name) + 1}"
        elif setting := setting_at(root, ".".join(names[:end])):
            labels.append(setting.label)
    return ", ".join(labels[-2:]) or key


def changed_lines(shown: str, latest: str) -> list[Difference]:
    """Return the stretches of a study file that differ, each by its first line in the file that was shown."""
    after = latest.splitlines()
    steps = SequenceMatcher(None, shown.splitlines(), after).get_opcodes()
    return [
        Difference(f"Line {line + 1}", "\n".join(after[first:last]))
        for step, line, _, first, last in steps
        if step != "equal"
    ]

"""An analysis that names a column of the task stops naming it when an edit takes that column away."""

import re
from typing import Any

import tomlkit

from ..schema import Design

LABELS = {"by": "Parameters differ by", "formula": "Formulas", "score": "Score only the choices with"}


def without_lost_columns(source: str, before: Design, after: Design) -> tuple[str, list[str]]:
    """Return the study file of `after` without such settings, and a sentence for each that was changed."""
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

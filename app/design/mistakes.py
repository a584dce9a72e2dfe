"""The schema's objections, reworded to name the key and the cure."""

import json
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from typing import Any, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from ..tasks import task_kinds
from .presets import preset_values
from .schema import Design

MAX_MISTAKES = 20

WANTED = {
    "int_type": "a whole number, without quotes",
    "float_type": "a number, without quotes",
    "finite_number": "a finite number",
    "bool_type": "true or false, without quotes",
    "string_type": "text in quotes",
    "list_type": "a list in square brackets",
    "dict_type": "a table",
    "model_type": "a table",
    "literal_error": "{expected}",
    "greater_than": "a number above {gt:g}",
    "greater_than_equal": "a number of at least {ge:g}",
    "less_than": "a number below {lt:g}",
    "less_than_equal": "a number of at most {le:g}",
    "too_short": "at least {min_length} of them",
    "too_long": "at most {max_length} of them",
    "string_too_short": "some text",
    "string_too_long": "at most {max_length} characters",
}

WANTED_PATTERN = {
    "codes": "the code as Prolific shows it: 4 to 32 letters and digits",
    "conditions": "a name of up to 40 letters, digits, _ and -",
    "questions": "a name of up to 45 small letters, digits and _, starting with a letter",
    "questionnaires": "a name of up to 36 small letters, digits and _, starting with a letter",
    "task": "a name of up to 40 letters, digits, _ and -, starting with a letter",
    "ratings": "rating, or a name in small letters that begins so, such as rating_mood",
    "enrolment": "the 24 characters of a workspace's ID",
    "analysis": 'blocks as in "2-4" or "1,3"',
}

Location = Sequence[int | str]


def describe(error: ValidationError, kind: str) -> list[str]:
    return [_describe(details, kind) for details in error.errors()[:MAX_MISTAKES]]


def unknown(key: str, name: str, known: Iterable[str]) -> str:
    known = list(known)
    if similar := get_close_matches(name.lower(), known, n=1):
        return f'{key} is unknown; did you mean "{similar[0]}"?'
    return f"{key} is unknown; remove it, or use one of {', '.join(known)}."


def _describe(details: ErrorDetails, kind: str) -> str:
    location, problem, context = details["loc"], details["type"], details.get("ctx", {})
    key = _key(location)
    if problem == "value_error":
        return f"{key} {context['error']}."
    if problem == "extra_forbidden":
        return unknown(key, str(location[-1]), _table_at(location[:-1], kind).model_fields)
    example = _example(location, preset_values(kind))
    if problem == "missing":
        return f"{key} is missing; add it{example}."
    if problem == "string_pattern_mismatch":
        section = "ratings" if "ratings" in location else str(location[0])
        return f"{key} is {_shown(details['input'])}; give {WANTED_PATTERN[section]}."
    wanted = WANTED[problem].format(**context) if problem in WANTED else "another value"
    return f"{key} is {_shown(details['input'])}; give {wanted}{example}."


def _key(location: Location) -> str:
    named = (part for part in location if part not in ("[key]", ""))
    parts = (f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in named)
    return "".join(parts).removeprefix(".")


def _shown(value: object) -> str:
    if isinstance(value, dict):
        return "a table"
    text = json.dumps(value, default=str, ensure_ascii=False)
    return text if len(text) <= 60 else f"{text[:57]}..."


def _example(location: Location, preset: Any) -> str:
    try:
        for part in location:
            preset = preset[part]
    except (KeyError, IndexError, TypeError):
        return ""
    return "" if isinstance(preset, dict) or "..." in _shown(preset) else f", such as {_shown(preset)}"


def _table_at(location: Location, kind: str) -> type[BaseModel]:
    table: Any = Design
    for name in (part for part in location if isinstance(part, str)):
        annotation = task_kinds()[kind] if name == "task" else table.model_fields[name].annotation
        table = next(
            member for member in (annotation, *get_args(annotation)) if hasattr(member, "model_fields")
        )
    return table

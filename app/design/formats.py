"""The format of stored designs. A change to the schema that an older design would not meet is a step here."""

from collections.abc import Callable
from typing import Any

from ..errors import PolyarmError

Values = dict[str, Any]


def _expected_answers_are_lists(values: Values) -> Values:
    questions = [
        question | {"expected": [] if question["expected"] is None else [question["expected"]]}
        for question in values["questions"]
    ]
    return values | {"questions": questions}


def _later_sessions_dealt_afresh(values: Values) -> Values:
    is_later = values["enrolment"].get("follows")
    return values | {"enrolment": values["enrolment"] | {"later_condition": "afresh"}} if is_later else values


def _bandits_show_nothing_new(values: Values) -> Values:
    """Keep an older bandit from showing its schedule's further columns, or saying that pictures come back."""
    if values.get("task", {}).get("kind") != "bandit":
        return values
    words = {"pictures_again": ""} | values.get("words", {})
    return values | {"task": {"show_columns": False} | values["task"], "words": words}


STEPS: list[Callable[[Values], Values]] = [
    _expected_answers_are_lists,
    _later_sessions_dealt_afresh,
    _bandits_show_nothing_new,
]
"""The first step leads from format 1 to format 2, and so on."""
FORMAT = len(STEPS) + 1


def upgraded(values: Values, stored_format: int) -> Values:
    if stored_format > FORMAT:
        raise PolyarmError("This study was saved by a newer Polyarm, and is untouched. Upgrade Polyarm.")
    for step in STEPS[stored_format - 1 :]:
        values = step(values)
    return values

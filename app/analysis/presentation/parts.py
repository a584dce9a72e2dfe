"""What a page of results is made of."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import pandas as pd

if TYPE_CHECKING:  # a fit uses the phrases below, and draws nothing
    from matplotlib.figure import Figure


class Plot(NamedTuple):
    """A figure that is shown in the page, and saved as figures/NAME.svg and figures/NAME.pdf."""

    name: str
    figure: "Figure"
    caption: str
    """A sentence on how to read the figure."""


class Table(NamedTuple):
    """A table that is saved in full as tables/NAME.csv, and shown in the page if it has a caption."""

    name: str
    rows: pd.DataFrame
    caption: str = ""


class Markup(NamedTuple):
    """A template of templates/report/, with the values that it needs."""

    template: str
    values: dict[str, object]


class Finding(str):
    """A sentence that also stands at the top of the page, and on its card."""


Part = str | Plot | Table | Markup


class Section(NamedTuple):
    title: str
    parts: Sequence[Part]
    is_appendix: bool = False


def listing(words: Sequence[object], last: str = "and") -> str:
    """Join words into a phrase such as "a, b and c"."""
    *others, final = map(str, words)
    return f"{', '.join(others)} {last} {final}" if others else final


def counted(number: int, noun: str) -> str:
    """Return a number with its noun, as in "1 trial" or "1,200 trials"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def in_condition(condition: str) -> str:
    """Return " in CONDITION" to add to a sentence, or "" if the condition has no name."""
    return f" in {condition}" if condition else ""


def p_value(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"


def file_stem(name: str) -> str:
    """Return a participant's or learner's name in a form that any file system accepts."""
    return re.sub(r"[^\w+-]", "_", name)[:60]

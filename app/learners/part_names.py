"""From the name of a part to its file, its family and its place among the others."""

from collections.abc import Iterable
from difflib import get_close_matches
from functools import cache
from types import ModuleType

from .loading import load_equations
from .parts import PARTS, variable


@cache
def part_named(name: str) -> ModuleType:
    """Return the module of a built-in part, or make one that weighs the variable of this name.

    `name` must be a plain identifier: `find_learner` lets no other through.
    """
    return PARTS.get(name) or load_equations(name, f"weight_{name}", variable.SOURCE.format(name=name))


def part_summary(name: str) -> str:
    return (part_named(name).__doc__ or "").strip().partition("\n")[0]


def part_to_mean(typed: str) -> str:
    """Return a suggestion for a mistyped part name."""
    similar = get_close_matches(typed, PARTS, 1)
    return f"perhaps you meant +{similar[0]}" if similar else f"the parts are +{', +'.join(PARTS)}"


def family_of(part: str) -> str:
    """Return the mechanism that a part is a form of, or the part's own name if it declares none."""
    return getattr(part_named(part), "FAMILY", part)


def in_order(names: Iterable[str]) -> tuple[str, ...]:
    """Return each part once, in the order of PARTS, with any variables of the arms before the response."""
    known = list(PARTS)
    places = {name: known.index(name) if name in PARTS else known.index("lapse") - 0.5 for name in names}
    return tuple(sorted(places, key=lambda name: (places[name], name)))

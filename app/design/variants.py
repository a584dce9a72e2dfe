"""Variants such as `flat: rw; alpha ~ block_type; q0=0`: a model with formulas and values of its own."""

import re
from typing import NamedTuple

from ..declaration import read_numbers
from ..errors import Option, PolyarmError
from .formulas import parse_formula


class Variant(NamedTuple):
    name: str
    model: str
    formulas: list[str]
    fixed: dict[str, float]
    """Both name their parameters as `NAME.alpha`, as the options for one learner do."""


def parse_variant(text: str) -> Variant:
    name, _, rest = (each.strip() for each in text.partition(":"))
    model, *clauses = (each.strip() for each in rest.split(";"))
    if not (re.fullmatch(r"\w[\w -]{0,39}", name) and model) or {"~", "="} & set(model):
        raise PolyarmError(
            Option("variant", value=text[:80]),
            " cannot be read. Write a name of letters and digits, a colon and a model, and then any formulas "
            'and values after semicolons, as in "fast: rw+repeat; alpha ~ block_type; q0=0".',
        )
    formulas = []
    for clause in (each for each in clauses if "~" in each):
        parameters = ", ".join(f"{name}.{each}" for each in parse_formula(clause).parameters)
        formulas.append(f"{parameters} ~{clause.partition('~')[2]}")
    values = read_numbers(clause for clause in clauses if "~" not in clause)
    return Variant(name, model, formulas, {f"{name}.{each}": value for each, value in values.items()})

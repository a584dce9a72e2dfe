"""Parsing formulas such as `alpha ~ block_type`, and variants such as `flat: rw; q0=0`."""

import re
from collections.abc import Collection, Iterable
from itertools import combinations
from typing import NamedTuple

from ..declaration import read_numbers
from ..errors import Option, PolyarmError

MAX_COLUMNS = 6
Term = tuple[str, ...]
"""The columns of a main effect or an interaction."""


def derivation(column: str) -> tuple[str, str]:
    """Return `("lag", "reward")` for `lag(reward)`, and `("", "reward")` for `reward`."""
    derived = re.fullmatch(r"(lag|mean)\((.*)\)", column)
    return (derived[1], derived[2]) if derived else ("", column)


class Formula(NamedTuple):
    parameters: tuple[str, ...]
    terms: tuple[Term, ...]
    factors: frozenset[str]
    """Columns that are written as factor(name) or C(name), whose numbers are then levels."""

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(column for term in self.terms for column in term))


def parse_formula(text: str) -> Formula:
    """Read a formula. `a + b` are two effects, `a:b` is their interaction, and `a * b` is all three."""
    left, _, right = text.partition("~")
    parameters = tuple(name.strip() for name in left.split(","))
    right = re.sub(r"\b(lag|mean)\(\s*([^()+*:]*?)\s*\)", "\\1\0\\2\0", right)  # hides their brackets
    factors = frozenset(map(_column, re.findall(r"\b(?:C|factor)\(([^()]*)\)", right)))
    right = re.sub(r"\b(?:C|factor)\(([^()]*)\)", r"\1", right)
    products = [
        [[_column(column) for column in crossed.split(":")] for crossed in product.split("*")]
        for product in right.split("+")
        if product.strip() != "1"
    ]
    names = [*parameters, *(column for product in products for crossed in product for column in crossed)]
    if (
        not all(derivation(name)[1] for name in names)
        or re.search(r"[()|~^/]|(^|\+)\s*(0|-\s*1)\s*($|\+)", right)
        or len(names) > 4 * MAX_COLUMNS
    ):
        raise PolyarmError(
            f'The formula "{text[:80]}" cannot be read. Write a parameter, ~, and columns joined by +, * '
            'or :, as in "alpha ~ volatility * anxiety".'
        )
    if any(sum(map(len, product)) > MAX_COLUMNS for product in products):
        raise PolyarmError(f'The formula "{text[:80]}" crosses more than {MAX_COLUMNS} columns; use fewer.')
    terms = {
        frozenset(term): term
        for product in products
        for size in range(1, len(product) + 1)
        for some in combinations(product, size)
        for term in [tuple(dict.fromkeys(column for crossed in some for column in crossed))]
    }
    return Formula(parameters, tuple(sorted(terms.values(), key=len)), factors)


def _column(text: str) -> str:
    return re.sub("\0(.*)\0", r"(\1)", text.strip())


def with_margins(terms: Iterable[Term], factors: Collection[str]) -> list[Term]:
    """Add the terms that R implies. There `a:b` gives each level of a factor `a` its own effect of `b`."""
    found = list(terms)
    for term in found:
        for factor in (column for column in term if column in factors and len(term) > 1):
            margin = tuple(column for column in term if column != factor)
            if set(margin) not in map(set, found):
                found.append(margin)
    return sorted(found, key=len)


class Variant(NamedTuple):
    name: str
    model: str
    formulas: list[str]
    fixed: dict[str, float]
    """Both the formulas and the fixed values name their parameters as `VARIANT.alpha`."""


def parse_variant(text: str) -> Variant:
    name, _, rest = (part.strip() for part in text.partition(":"))
    model, *clauses = (part.strip() for part in rest.split(";"))
    if not (re.fullmatch(r"\w[\w -]{0,39}", name) and model) or {"~", "="} & set(model):
        raise PolyarmError(
            Option("variant", value=text[:80]),
            " cannot be read. Write a name of letters and digits, a colon and a model, and then any formulas "
            'and values after semicolons, as in "fast: rw+repeat; alpha ~ block_type; q0=0".',
        )
    formulas = []
    for clause in (part for part in clauses if "~" in part):
        parameters = ", ".join(f"{name}.{parameter}" for parameter in parse_formula(clause).parameters)
        formulas.append(f"{parameters} ~{clause.partition('~')[2]}")
    values = read_numbers(clause for clause in clauses if "~" not in clause)
    return Variant(
        name, model, formulas, {f"{name}.{parameter}": value for parameter, value in values.items()}
    )

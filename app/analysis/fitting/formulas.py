"""Finding the columns and terms that each parameter follows, and refusing any that come after the choice."""

import re
from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from math import prod
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...design.formulas import Term, derivation, with_margins
from ...errors import Option, PolyarmError
from ...importing.cells import as_text, some
from ...importing.covariates import find_covariates
from ...importing.sheets import column_key
from ...learners import Learner
from ...learners.assembly import parameters_of_learning
from ...tables import facts
from .model import Model, owners
from .settings import FitSettings
from .terms import Predictor

MAX_COEFFICIENTS, CHOICES_PER_COEFFICIENT = 100, 2
"""Limits on the number of coefficients that the formulas may give one person."""
LEAST_SPREAD_OF_MEANS = 0.1
"""People's means of a number become a covariate if their SD is this share of the SD within people."""


class Columns(NamedTuple):
    """The columns that parameters follow."""

    within: Sequence[Predictor] = ()
    """The columns of `by` and of the formulas that change within a person."""
    people: pd.DataFrame | None = None
    """Each participant's value of the between-person predictors; NaN if it is not known."""
    outcomes: frozenset[str] = frozenset()
    """The columns that are known only after the trial's choice."""

    def levels(self, conditions: int) -> dict[str, int]:
        """Return how many levels each factor has."""
        people = pd.DataFrame() if self.people is None else self.people.select_dtypes(exclude="number")
        within = {predictor.name: len(predictor.levels) for predictor in self.within if predictor.levels}
        return {"condition": conditions, **people.nunique().to_dict(), **within}


def heading_of(name: str, trials: pd.DataFrame) -> str | None:
    """Return the table's own spelling of a column's name, or None if it has no such column."""
    return next((str(heading) for heading in trials if column_key(str(heading)) == column_key(name)), None)


def column_of(name: str, trials: pd.DataFrame, option: Option) -> str:
    """Return the table's own spelling of a column's name, or raise an error about the option."""
    if not (heading := heading_of(name, trials)):
        similar = get_close_matches(name, list(map(str, trials)), 1)
        advice = f"Did you mean {similar[0]}?" if similar else f"It has {some(trials)}."
        raise PolyarmError(option, f": the table has no column {name[:40]}. {advice}")
    return heading


def with_derived_columns(trials: pd.DataFrame, settings: FitSettings) -> pd.DataFrame:
    """Add a column for each `lag(NAME)` and `mean(NAME)` of the formulas."""
    derived = {}
    for text, formula in zip(settings.formula_texts, settings.formulas, strict=True):
        for kind, name in (
            derived_from for derived_from in map(derivation, formula.columns) if derived_from[0]
        ):
            values = trials[column_of(name, trials, option := Option("formula", value=text))]
            if kind == "lag":
                derived[f"lag({values.name})"] = values.groupby(facts.learning_blocks(trials)).shift()
            elif pd.api.types.is_numeric_dtype(values):
                derived[f"mean({values.name})"] = values.groupby(trials["participant"]).transform("mean")
            else:
                raise PolyarmError(option, f": {name} is no number, and so has no mean.")
    return trials.assign(**derived)


def find_columns(
    kept: pd.DataFrame, rows: pd.DataFrame, by: str, settings: FitSettings, covariates: pd.DataFrame | None
) -> tuple[Columns, list[str]]:
    """Sort the predictors into within-person and between-person columns.

    The predictors' levels and scales are taken from `rows`. Also return notes on who lacks a value.
    """
    asked, people = settings.asked, kept.groupby("participant")
    within = {by: _predictor(rows, by, True, asked.reference)} if by else {}
    between = [name for name in asked.effects if name not in ("condition", by)]
    factors = {name for formula in settings.formulas for name in formula.factors}
    for name in (column for formula in settings.formulas for column in formula.columns):
        heading = heading_of(name, kept)
        if heading and (heading == by or people[heading].nunique().max() > 1):
            within.setdefault(heading, _predictor(rows, heading, name in factors, asked.reference))
        elif heading != "condition":
            between.append(name)
    if by and len(within) > 1:
        raise PolyarmError(
            Option("by", value=by),
            " cannot go with a formula of another column that changes within people. Leave it out, and "
            f'write it into the formulas, as in "alpha ~ {" * ".join(within)}".',
        )
    values, notes = find_covariates(
        kept, list(dict.fromkeys(between)), covariates, set(between) - set(asked.effects)
    )
    for name in factors.intersection(values):
        values[name] = values[name].map(
            lambda value: f"{value:g}" if isinstance(value, float) else value, "ignore"
        )
    outcomes = frozenset(name for name in within if is_outcome(name, rows))
    for predictor in within.values() if asked.pool or asked.prior or asked.effects or between else ():
        means = pd.Series(predictor.own_means, dtype=float)
        # A person's mean reward is a result of their parameters, and no trait that could explain them.
        is_trait = predictor.name not in outcomes and not derivation(predictor.name)[0]
        if (
            is_trait
            and means.std() > LEAST_SPREAD_OF_MEANS * predictor.sd
            and not heading_of(f"mean({predictor.name})", values)
        ):
            values[f"mean({predictor.name})"] = means
    return Columns(list(within.values()), values, outcomes), notes


def _predictor(rows: pd.DataFrame, name: str, is_factor: bool, references: Sequence[str]) -> Predictor:
    values = rows[name]
    if not derivation(name)[0] and (as_text(values.drop_duplicates()) == "").any():
        empty = (as_text(values) == "").sum()
        raise PolyarmError(f"{name} is empty on {empty:,} of the trials to be fitted; fill it in.")
    if pd.api.types.is_numeric_dtype(values) and not is_factor and values.nunique() > 2:
        return Predictor.number(values, rows["participant"])
    return Predictor.factor(values, references)


def terms_by_parameter(
    settings: FitSettings, columns: Columns, learners: Sequence[Learner]
) -> Mapping[Learner, dict[str, list[Term]]]:
    """Return each parameter's terms, with the columns named as the table names them."""
    between = [] if columns.people is None else list(columns.people)
    known = {
        column_key(name): name
        for name in ("condition", *between, *(predictor.name for predictor in columns.within))
    }
    formulas: dict[Learner, dict[str, list[Term]]] = {learner: {} for learner in learners}
    for text, formula in zip(settings.formula_texts, settings.formulas, strict=True):
        terms = [tuple(known.get(column_key(name), name) for name in term) for term in formula.terms]
        terms = with_margins(terms, columns.levels(2))
        of_means = [tuple(known.get(column_key(f"mean({name})"), name) for name in term) for term in terms]
        option = Option("formula", value=text)
        for target in formula.parameters:
            # A variant takes only its own formulas, so that it can be a model without the formula.
            if not (takers := [learner for learner in learners if "." in target or not learner.label]):
                raise PolyarmError(option, ": a variant has only its own formulas; write this into each.")
            for learner, name in owners(option, target, takers, settings):
                formulas[learner].setdefault(name, []).extend(dict.fromkeys([*terms, *of_means]))
    return formulas


def check_order_of_events(model: Model, columns: Columns) -> None:
    """Raise an error if a parameter that acts before the choice depends on that choice's outcome."""
    of_ratings = getattr(model.learner.rating_rule, "PARAMETERS", {})
    for name in (parameter for parameter in model.estimated if parameter in of_ratings):
        if "rating" in set().union(*model.formulas.get(name, ())):
            raise PolyarmError(f"{name} of {model.name} explains the rating, so it cannot depend on it.")
    for name in sorted(set(model.estimated) - parameters_of_learning(model.learner)):
        for column in sorted(columns.outcomes.intersection(set().union(*model.formulas.get(name, ())))):
            raise PolyarmError(
                f"{name} of {model.name} acts on a trial's choice, so it cannot depend on that trial's "
                f"{column}, which is known only after it. For the trial before, write ",
                Option("formula", value=f"{name} ~ lag({column})"),
                ".",
            )


def check_size(model: Model, columns: Columns, choices: float, people: int, conditions: int) -> None:
    """Raise an error if the formulas give more coefficients than the data can support.

    The coefficients are counted before any is made.
    """
    levels = columns.levels(conditions)

    def count(terms: set[frozenset[str]]) -> int:
        return sum(prod(levels.get(column, 2) - 1 for column in term) for term in terms if term)

    within = (set(map(frozenset, model.within_terms(name))) for name in model.estimated)
    slopes = sum(count(terms - {frozenset([model.by])}) for terms in within)
    if slopes > (most := int(min(MAX_COEFFICIENTS, choices / CHOICES_PER_COEFFICIENT))):
        raise PolyarmError(
            f"The formulas give {model.name} {slopes:,} coefficients for each person, whose {choices:,.0f} "
            f"choices can bear {most:,} at most. Merge levels, or leave out an interaction."
        )
    for name in model.estimated:
        between = {frozenset(term).difference(model.within) for term in model.formulas.get(name, ())}
        effects = count(between | {frozenset(["condition"]).difference(model.within)})
        if count(between) and effects > max(people - 2, 1):
            raise PolyarmError(
                f"The formulas give {name} of {model.name} {effects:,} effects between people, of whom there "
                f"are only {people:,}. Merge levels, or leave out an interaction."
            )


NAMES = re.compile(
    r"choice|go|reward|loss|expected_reward|regret|rt(_ms)?|clicks|total(_reward)?|(chosen|shown)_\d+"
    r"|(is_)?(correct|accuracy|acc|outcome|won|win|stay|stayed|switch|switched)|rating(_\w+)?"
)
OF_THE_SECOND_STEP = ("state", "transition", "second_choice", "second_place", "second_rt_ms")
LEAST_TRIALS = 40
"""With fewer trials, a column could match the choices or the rewards by chance."""


def is_named_as_outcome(column: str, rows: pd.DataFrame) -> bool:
    return bool(NAMES.fullmatch(column_key(column))) or (
        facts.has_steps(rows) and column in OF_THE_SECOND_STEP
    )


def is_outcome(column: str, rows: pd.DataFrame) -> bool:
    """Return whether the column is named as an outcome, or is a recoding of one."""
    if derivation(column)[0]:
        return False
    if is_named_as_outcome(column, rows):
        return True
    rows = rows[facts.is_free(rows)]
    values = rows[column]
    if len(rows) < LEAST_TRIALS or values.groupby(facts.episodes(rows)).nunique().max() < 2:
        return False
    outcomes = [rows["reward"]]
    if "choice" in rows:
        outcomes += [rows["choice"], rows["choice"].groupby(facts.episodes(rows)).diff().abs().clip(upper=1)]
        means = facts.arm_values(rows, "mean")
        if means.size:
            offered = np.where(facts.offered_arms(rows, means.shape[1]), np.nan_to_num(means), -np.inf)
            best = offered == offered.max(axis=1, keepdims=True)
            outcomes.append(
                pd.Series((best & facts.chosen_arms(rows, means.shape[1])).any(axis=1), rows.index)
            )
    return any(_says_the_same(values, outcome) for outcome in outcomes)


def _says_the_same(one: pd.Series, other: pd.Series) -> bool:
    """Return whether two columns' values map one to one.

    Columns with a new value on nearly every row would match each other trivially, and do not count.
    """
    pairs = pd.concat([one, other], axis=1, keys=[0, 1]).dropna()
    count = len(pairs.drop_duplicates())
    is_one_to_one = count == pairs[0].nunique() == pairs[1].nunique()
    return is_one_to_one and 1 < count < len(pairs) / 4

"""Giving simulated people the effects of a formula: a change within them, a score, and their interaction."""

from collections.abc import Mapping
from difflib import get_close_matches
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from ...errors import Option, PolyarmError
from ...learners import Learner
from ..fitting import Model
from ..fitting.scales import Scale
from ..fitting.terms import Predictor
from ..simulation import factors_of
from .simulated_study import Plan

SPREAD_OF_CHANGES = 0.5
"""The SD of people's within-person change, as a share of the SD of the parameter itself."""


class TrueEffect(NamedTuple):
    parameter: str
    term: frozenset[str]
    size: float


class TrueEffects(NamedTuple):
    sizes: Mapping[str, TrueEffect]
    """The effects, keyed by the names that the user gave."""
    factors: Mapping[str, Predictor]
    """The formulas' columns that the design has. Any other is a score, which is normal among people."""
    scales: Mapping[str, Scale]

    @classmethod
    def of(cls, plan: Plan, model: Model, asked: Mapping[str, float]) -> Self:
        task = plan.design.under(plan.conditions[0]).task
        columns = factors_of(task, task.deal(np.random.default_rng(0)))
        terms = {
            ":".join([name.rpartition(".")[2], *term]): frozenset(term)
            for formula in plan.settings.formulas
            for name in formula.parameters
            for term in formula.terms
        }
        sizes = {}
        for target, size in asked.items():
            parameter, *term = (name.strip() for name in target.split(":"))
            parameter = parameter.rpartition(".")[2]
            is_known = any(
                key.startswith(f"{parameter}:") and columns_of_term == set(term)
                for key, columns_of_term in terms.items()
            )
            if not (is_known and parameter in model.learner.parameters):
                known = (
                    f"name one of {', '.join(terms)}"
                    if terms
                    else 'give one, as in "alpha ~ block_type * anxiety"'
                )
                raise PolyarmError(
                    Option("effect_sizes", target, f"{size:g}"), f": no formula has that term; {known}."
                )
            sizes[target] = TrueEffect(parameter, frozenset(term), size)
        named = {name for effect in sizes.values() for name in effect.term}
        for name in named - set(columns):
            if similar := get_close_matches(
                name.lower(), [column for column in columns if columns[column].any()], 1, 0.8
            ):
                raise PolyarmError(
                    Option("formula"), f": the design has no {name}; did you mean {similar[0]}?"
                )
        factors = {
            name: Predictor.factor(columns[name])
            for name in sorted(named)
            if name in columns and columns[name].any()
        }
        if (
            len(factors) > 1
            or any(len(factor.levels) != 2 for factor in factors.values())
            or "condition" in named
        ):
            raise PolyarmError(
                Option("effect_sizes"),
                " takes scores, and one factor of two levels within people. For groups, use ",
                Option("differences"),
                ".",
            )
        population = plan.population_of(model.learner)
        return cls(sizes, factors, dict(zip(population.names, population.scales, strict=True)))

    def applied(self, people: pd.DataFrame, rng: np.random.Generator) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Return the people with the effects added to their parameters, and their simulated scores."""
        names = sorted(
            {name for true_effect in self.sizes.values() for name in true_effect.term} - self.factors.keys()
        )
        scores = pd.DataFrame(rng.normal(size=(len(people), len(names))), people["participant"], names)
        scores, people = (scores - scores.mean()) / scores.std(), people.copy()
        for parameter in dict.fromkeys(true_effect.parameter for true_effect in self.sizes.values()):
            scale, its_effects = (
                self.scales[parameter],
                [true_effect for true_effect in self.sizes.values() if true_effect.parameter == parameter],
            )
            z = scale.unbounded(people.pop(parameter).to_numpy())
            change = rng.normal(0, SPREAD_OF_CHANGES * z.std(), len(z))
            for _, term, size in its_effects:
                effect = size * scores[sorted(term - self.factors.keys())].prod(axis=1).to_numpy()
                z, change = (z, change + effect) if term & self.factors.keys() else (z + effect, change)
            factor = next(
                (
                    self.factors[name]
                    for true_effect in its_effects
                    for name in true_effect.term
                    if name in self.factors
                ),
                None,
            )
            if factor:
                for level, side in zip(factor.levels, (-0.5, 0.5), strict=True):
                    people[f"{parameter}[{level}]"] = scale.value(z + side * change)
            else:
                people[parameter] = scale.value(z)
        return people, scores


def with_changes(plan: Plan, learner: Learner, people: pd.DataFrame) -> pd.DataFrame:
    """Return the people with true values that differ by a design factor wherever the fit's may.

    The changes follow the pilot's, if there is one.
    """
    task, rng = plan.design.under(plan.conditions[0]).task, np.random.default_rng(plan.seed_for("changes"))
    columns, population = factors_of(task, task.deal(rng)), plan.population_of(learner)
    scales, people = dict(zip(population.names, population.scales, strict=True)), people.copy()
    followed = [(formula.parameters, formula.columns) for formula in plan.settings.formulas]
    for parameters, named in [*followed, (list(scales), [plan.settings.asked.by])]:
        factors = [name for name in named if name in columns and columns[name].nunique() > 1]
        for name in (target.rpartition(".")[2] for target in parameters) if len(factors) == 1 else ():
            if name in scales and name in people:
                z, levels = (
                    scales[name].unbounded(people.pop(name).to_numpy()),
                    Predictor.factor(columns[factors[0]]).levels,
                )
                if any((name, level) in population.changes for level in levels):
                    moves = [
                        rng.normal(*population.changes.get((name, level), (0, 0)), len(z)) for level in levels
                    ]
                    changes = moves - np.mean(moves, axis=0)
                else:
                    changes = rng.normal(0, SPREAD_OF_CHANGES * z.std() / np.sqrt(2), (len(levels), len(z)))
                for level, change in zip(levels, changes, strict=True):
                    people[f"{name}[{level}]"] = scales[name].value(z + change)
    return people

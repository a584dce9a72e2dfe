"""Effects between people, within people, and of the one on the other."""

from collections.abc import Iterator, Mapping
from itertools import product
from math import prod
from typing import Any, NamedTuple

import numpy as np

from ...learners.contract import Floats
from .hierarchy import Coordinate, Hierarchy
from .predictors import predictors_of
from .sampling import Posterior

INTERVAL = (0.025, 0.975)
EFFECT_COLUMNS = [
    *("model", "parameter", "effect", "mean", "low", "high", "p_positive"),
    *("difference", "difference_low", "difference_high", "sd"),
]


class Effect(NamedTuple):
    """An effect of a between-person predictor, a mean change within people, or their interaction."""

    coordinate: Coordinate
    predictor: str = ""

    @property
    def name(self) -> str:
        return " × ".join(filter(None, [self.predictor, *self.coordinate.contrast]))


def effects_of(hierarchy: Hierarchy) -> list[Effect]:
    """Return the model's effects: between people, then within people, then their interactions."""
    effects = [
        Effect(coordinate, predictor)
        for column, predictor in enumerate(["", *hierarchy.predictors])
        for axis, coordinate in enumerate(hierarchy.coordinates)
        if hierarchy.data.prior_sds[axis, column] and (predictor or coordinate.term)
    ]
    names = [effect.name for effect in effects]
    return sorted(
        effects,
        key=lambda effect: (
            bool(effect.coordinate.term) * (1 + bool(effect.predictor)),
            names.index(effect.name),
        ),
    )


def effect_draws(hierarchy: Hierarchy, effect: Effect, population: Floats) -> Floats:
    """Return the effect's size on the unbounded scale, in each draw of the population."""
    coefficients = hierarchy.weights_of(effect.coordinate) @ hierarchy.split(population)[0]
    if effect.predictor:
        return coefficients[..., 1 + list(hierarchy.predictors).index(effect.predictor)]
    return coefficients @ hierarchy.data.predictors.mean(axis=0)


def effect_rows(hierarchy: Hierarchy, posterior: Posterior) -> Iterator[dict[str, Any]]:
    """Yield a row of `effects.csv` for each effect, with NaN if the chains did not converge."""
    population = posterior.population.reshape(-1, *posterior.population.shape[2:])
    for effect in effects_of(hierarchy):
        name = effect.coordinate.parameter
        draws = effect_draws(hierarchy, effect, population)
        differences = _in_own_units(hierarchy, effect, population)
        measures = [draws.mean(), *np.quantile(draws, INTERVAL), (draws > 0).mean()]
        measures += [np.median(differences), *np.quantile(differences, INTERVAL), draws.std()]
        measures = measures if posterior.has_converged else [np.nan] * len(measures)
        yield dict(zip(EFFECT_COLUMNS, [hierarchy.model.name, name, effect.name, *measures], strict=True))


def _in_own_units(hierarchy: Hierarchy, effect: Effect, population: Floats) -> Floats:
    """Return draws of the effect for a typical person, in the parameter's own units.

    That is the value with the effect less the value without it. For an interaction, it is the difference of
    two such differences.
    """
    parameter, within, _, levels = effect.coordinate
    between = dict(zip(hierarchy.term_of(effect.predictor), effect.predictor.split(" × "), strict=False))
    coefficients, total = hierarchy.split(population)[0], np.zeros(len(population))
    for corner in product((True, False), repeat=len(within) + len(between)):
        has = dict(zip([*within, *between], corner, strict=True))
        cell = {
            column: level if has[column] else hierarchy.model.within[column].baseline
            for column, level in zip(within, levels, strict=True)
        }
        person = _typical_person(
            hierarchy, {column: name if has[column] else "" for column, name in between.items()}
        )
        unbounded = coefficients @ person @ hierarchy.weights_at(parameter, cell)
        total += (-1) ** corner.count(False) * hierarchy.scales[parameter].value(unbounded)
    return total


def _typical_person(hierarchy: Hierarchy, marked: Mapping[str, str]) -> Floats:
    """Return the design row of someone who is average except in the `marked` columns.

    In each marked column, the named predictor is 1 and the others are 0.
    """
    values, means = {}, {}
    for column in hierarchy.between:
        for name, of_people in predictors_of(hierarchy.people[column], hierarchy.references).items():
            means[name] = of_people.mean()
            values[name] = float(name == marked[column]) if column in marked else means[name]
    predictors = (
        values[name] if name in values else prod(values[part] - means[part] for part in name.split(" × "))
        for name in hierarchy.predictors
    )
    return np.array([1, *predictors], float)

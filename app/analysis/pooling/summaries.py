"""From a posterior's draws to rows of tables. Intervals are central 95% ones."""

from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np
from scipy import special

from ...learners.contract import Floats
from ..fitting import Selection
from .effects import INTERVAL
from .hierarchy import Hierarchy
from .sampling import Posterior

Row = dict[str, Any]


def people_rows(selection: Selection, hierarchy: Hierarchy, posterior: Posterior) -> Iterator[Row]:
    """Yield each person's rows of `pooled.csv`, with posterior means, SDs and intervals."""
    measures = []
    for estimand in hierarchy.estimands:
        draws = estimand.scale.value(flat(posterior.people) @ estimand.weights)
        measures.append((draws.mean(axis=0), draws.std(axis=0), *np.quantile(draws, INTERVAL, axis=0)))
    for person, history in enumerate(hierarchy.histories):
        for level in sorted(history.by_level(selection.by), key=selection.levels.index):
            cells = {
                estimand.name + ending: values[person]
                for estimand, measure in zip(hierarchy.estimands, measures, strict=True)
                if estimand.level == level
                for ending, values in zip(["", "_sd", "_low", "_high"], measure, strict=True)
            }
            yield selection.identity(history, level) | {"model": hierarchy.model.name} | cells


def group_draws(
    hierarchy: Hierarchy, population: Floats, condition: str, weights: Floats
) -> tuple[Floats, Floats]:
    """Return draws of the mean and the SD, in one condition, of a weighted sum of coordinates."""
    coefficients, sds = hierarchy.split(population)
    place = hierarchy.conditions.index(condition)
    predictors, weighted = (
        hierarchy.data.predictors[hierarchy.data.conditions == place],
        weights @ coefficients,
    )
    # Covariates spread people out too.
    explained = ((weighted @ np.atleast_2d(np.cov(predictors.T, ddof=0))) * weighted).sum(axis=-1).clip(0)
    return weighted @ predictors.mean(axis=0), np.sqrt(sds[..., place] ** 2 @ weights**2 + explained)


def group_rows(selection: Selection, hierarchy: Hierarchy, posterior: Posterior) -> Iterator[Row]:
    """Yield rows with each group's mean, SD and typical value, in the parameter's own units."""
    nodes, weights = special.roots_hermitenorm(32)
    weights /= weights.sum()
    for condition in sorted(hierarchy.conditions):
        members = [history for history in hierarchy.histories if history.condition == condition]
        for estimand in sorted(
            hierarchy.estimands, key=lambda estimand: selection.levels.index(estimand.level)
        ):
            if not (count := sum(estimand.level in history.by_level(selection.by) for history in members)):
                continue
            centres, sds = group_draws(hierarchy, flat(posterior.population), condition, estimand.weights)
            values = estimand.scale.value(centres + nodes[:, None] * sds)
            means, group = weights @ values, selection.identity(members[0], estimand.level)
            yield {name: group[name] for name in selection.groups} | {
                "model": hierarchy.model.name,
                "parameter": estimand.name,
                "n_participants": count,
                **_with_interval("mean", means),
                "sd": np.median(np.sqrt(weights @ (values - means) ** 2)),
                **_with_interval("typical", estimand.scale.value(centres)),
                "r_hat": posterior.r_hat[estimand.weights != 0].max(),
                "ess": posterior.ess[estimand.weights != 0].min(),
            }


def contrast_rows(hierarchy: Hierarchy, posterior: Posterior) -> Iterator[Row]:
    """Yield a row for each pair of rates and condition: a typical person's first less their second."""
    pairs = [pair for pair in hierarchy.model.learner.contrasts if set(pair) <= set(hierarchy.model.free)]
    for pair, condition in product(pairs if posterior.has_converged else [], hierarchy.conditions):
        first, second = (
            typical_draws(hierarchy, flat(posterior.population), condition, name) for name in pair
        )
        identity = {
            "condition": condition,
            "model": hierarchy.model.name,
            "first": pair[0],
            "second": pair[1],
        }
        yield (
            identity | _with_interval("difference", first - second) | {"p_positive": (first > second).mean()}
        )


def typical_draws(hierarchy: Hierarchy, population: Floats, condition: str, parameter: str) -> Floats:
    """Return a typical person's value of the parameter in one condition, in its own units."""
    centres, _ = group_draws(hierarchy, population, condition, hierarchy.weights_at(parameter, {}))
    return hierarchy.scales[parameter].value(centres)


def _with_interval(name: str, draws: Floats) -> Row:
    low, high = np.quantile(draws, INTERVAL)
    return {name: np.median(draws), f"{name}_low": low, f"{name}_high": high}


def flat(draws: Floats) -> Floats:
    """Merge the chain and draw axes, so that the chains follow one another."""
    return draws.reshape(-1, *draws.shape[2:])

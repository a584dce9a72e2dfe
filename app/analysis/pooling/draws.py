"""The posterior's draws, for ArviZ and for R's package posterior."""

import csv
import io
from itertools import product
from typing import TYPE_CHECKING, Any

import numpy as np

from ...learners.contract import Floats
from ..fitting.model import parameter_of
from .effects import effect_draws, effects_of
from .hierarchy import Hierarchy
from .sampling import Posterior
from .summaries import group_draws

if TYPE_CHECKING:
    from xarray import DataTree

MAX_COLUMNS_OF_PEOPLE = 500
TAKEN = {"mu", "sigma", "effects", "group_mu", "group_sigma", "sigma_change"}
TAKEN |= {"chain", "draw", "participant", "parameter", "level", "other_level", "effect", "condition"}
"""Reserved names. A learner's parameter with one of them is saved as own_NAME."""


def as_data_tree(hierarchy: Hierarchy, posterior: Posterior) -> "DataTree":
    """Return the draws as an ArviZ DataTree.

    People's parameters are in their own units, and everything else is on the unbounded scale.
    """
    from arviz_base import from_dict  # slow to import

    model, population = hierarchy.model, posterior.population
    coords: dict[str, Any] = {"participant": list(hierarchy.people.index), "parameter": model.free}
    coords["condition"] = hierarchy.conditions
    draws, dims = _of_people(hierarchy, posterior, coords)

    means = [hierarchy.weights_at(name, {}) for name in model.free]
    coefficients, sds = hierarchy.split(population)
    by_condition = ["condition"] if len(hierarchy.conditions) > 1 else []
    sds = sds.swapaxes(2, 3) if by_condition else sds[..., 0]
    draws |= {
        "mu": coefficients[..., 0] @ np.transpose(means),
        "sigma": np.sqrt(sds**2 @ np.transpose(means) ** 2),
    }
    dims |= {"mu": ["parameter"], "sigma": [*by_condition, "parameter"]}
    groups = [
        [group_draws(hierarchy, population, name, weights) for weights in means]
        for name in hierarchy.conditions
    ]
    draws["group_mu"], draws["group_sigma"] = np.transpose(groups, (2, 3, 4, 0, 1))
    dims["group_mu"] = dims["group_sigma"] = ["condition", "parameter"]

    effects = {
        (effect.name, effect.coordinate.parameter): effect_draws(hierarchy, effect, population)
        for effect in effects_of(hierarchy)
    }
    changes = {
        (coordinate.at[0] if model.by else " × ".join(coordinate.contrast), coordinate.parameter): np.sqrt(
            sds**2 @ hierarchy.weights_of(coordinate) ** 2
        )
        for coordinate in hierarchy.coordinates
        if coordinate.term
    }
    for name, dim, by_name in ("effects", "effect", effects), ("sigma_change", "other_level", changes):
        if by_name:
            coords[dim], draws[name] = _by_parameter(by_name, model.free)
            dims[name] = [*by_condition * (by_name is changes), dim, "parameter"]
    tree = from_dict({"posterior": draws}, coords=coords, dims=dims)
    tree["posterior"].attrs = {
        "inference_library": "polyarm",
        "reward_sd": hierarchy.reward_sd,
        "group_sizes": np.bincount(hierarchy.data.conditions),
    }
    return tree


def _of_people(
    hierarchy: Hierarchy, posterior: Posterior, coords: dict[str, Any]
) -> tuple[dict[str, Floats], dict[str, list[str]]]:
    by_parameter: dict[str, list[Floats]] = {}
    for estimand in hierarchy.estimands:
        name = (
            parameter_of(estimand.name)
            if hierarchy.model.factor_of(parameter_of(estimand.name))
            else estimand.name
        )
        by_parameter.setdefault(name, []).append(
            estimand.scale.value(posterior.people @ estimand.weights).astype(np.float32)
        )
    draws, dims = {}, {}
    for name, levels in by_parameter.items():
        saved = f"own_{name}" if name in TAKEN else name.replace("/", "_")
        draws[saved], dims[saved] = levels[0], ["participant"]
        if factor := hierarchy.model.factor_of(name):
            dim = "level" if hierarchy.model.by else f"level_of_{name}"
            draws[saved], dims[saved], coords[dim] = (
                np.stack(levels, -1),
                ["participant", dim],
                list(factor.levels),
            )
    return draws, dims


def _by_parameter(draws: dict[tuple[str, str], Floats], parameters: list[str]) -> tuple[list[str], Floats]:
    """Return the names, and the draws stacked by name and parameter, with NaN for a missing pair."""
    names, blank = list(dict.fromkeys(name for name, _ in draws)), next(iter(draws.values())) * np.nan
    rows = [np.stack([draws.get((name, parameter), blank) for parameter in parameters], -1) for name in names]
    return names, np.stack(rows, -2)


def as_csv(tree: "DataTree") -> bytes:
    """Return the draws as CSV, with a row for each draw and columns such as `mu[alpha]`.

    People's own parameters are left out if they need more than MAX_COLUMNS_OF_PEOPLE columns.
    """
    found, columns = tree["posterior"].to_dataset(), {}
    chains, length = found.sizes["chain"], found.sizes["draw"]
    of_people = sum(variable.size for variable in found.values() if "participant" in variable.dims) / (
        chains * length
    )
    for name, variable in found.items():
        if "participant" not in variable.dims or of_people <= MAX_COLUMNS_OF_PEOPLE:
            labels = product(*(map(str, found[dim].values) for dim in variable.dims[2:]))
            for label, values in zip(labels, variable.to_numpy().reshape(chains * length, -1).T, strict=True):
                if not np.isnan(values[0]):
                    columns[f"{name}[{','.join(filter(None, label))}]"] = values
    chain, iteration = np.divmod(draw := np.arange(chains * length), length)
    columns |= {".chain": chain + 1, ".iteration": iteration + 1, ".draw": draw + 1}
    csv.writer(text := io.StringIO(), lineterminator="\n").writerow(columns)
    np.savetxt(text, np.column_stack(list(columns.values())), "%.6g", ",")
    return text.getvalue().encode()

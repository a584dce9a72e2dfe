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
"""A learner's parameter of such a name is saved as own_NAME."""


def as_data_tree(hierarchy: Hierarchy, posterior: Posterior) -> "DataTree":
    """People's parameters are in their own units, and all the rest is on the unbounded scale."""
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
        [group_draws(hierarchy, population, name, each) for each in means] for name in hierarchy.conditions
    ]
    draws["group_mu"], draws["group_sigma"] = np.transpose(groups, (2, 3, 4, 0, 1))
    dims["group_mu"] = dims["group_sigma"] = ["condition", "parameter"]

    effects = {
        (each.name, each.coordinate.parameter): effect_draws(hierarchy, each, population)
        for each in effects_of(hierarchy)
    }
    changes = {
        (each.at[0] if model.by else " × ".join(each.contrast), each.parameter): np.sqrt(
            sds**2 @ hierarchy.weights_of(each) ** 2
        )
        for each in hierarchy.coordinates
        if each.term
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
    for each in hierarchy.estimands:
        name = parameter_of(each.name) if hierarchy.model.factor_of(parameter_of(each.name)) else each.name
        by_parameter.setdefault(name, []).append(
            each.scale.value(posterior.people @ each.weights).astype(np.float32)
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
    """The names, and an array whose last axes are the name and the parameter, with NaN for no such pair."""
    names, blank = list(dict.fromkeys(name for name, _ in draws)), next(iter(draws.values())) * np.nan
    rows = [np.stack([draws.get((name, each), blank) for each in parameters], -1) for name in names]
    return names, np.stack(rows, -2)


def as_csv(tree: "DataTree") -> bytes:
    """A row for each draw and a column for each number, as in `mu[alpha]`. Many people are left out."""
    found, columns = tree["posterior"].to_dataset(), {}
    chains, length = found.sizes["chain"], found.sizes["draw"]
    of_people = sum(each.size for each in found.values() if "participant" in each.dims) / (chains * length)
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

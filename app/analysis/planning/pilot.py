"""The population estimated from a pilot, with the uncertainty that the pilot's size leaves."""

from collections.abc import Iterator, Mapping
from itertools import product
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
import pandas as pd
from scipy import stats

from ...design.formulas import parse_formula
from ...errors import PolyarmError
from ...importing.sheets import column_key, read_sheet
from ...learners import Learner
from ...learners.contract import Floats
from ..analysing import folder_of, open_table
from ..fitting import FitSettings
from ..fitting.scales import Scale
from ..options import Fitting
from ..parallel import Workers
from ..pooling import Pooled, pool
from ..presentation.parts import counted, file_stem
from ..zipped_export import STUDY
from .population import Population

if TYPE_CHECKING:
    from xarray import Dataset, DataTree

MAX_BYTES = 500_000_000
DRAWS = 400
LEAST_IN_A_GROUP = 3
Pilot: TypeAlias = str | PathLike[str] | pd.DataFrame | Pooled
"""A trial table, or the results of fitting one."""


def read_pilot(
    pilot: Pilot, learners: list[Learner], settings: FitSettings, workers: Workers
) -> dict[str, Population]:
    """Return the pilot's population for each learner, by name, with only the fitted parameters."""
    if isinstance(pilot, Pooled):
        return {learner.name: _from_posteriors(learner, pilot.posteriors) for learner in learners}
    path = None if isinstance(pilot, pd.DataFrame) else Path(pilot)
    path = path / "fits.csv" if path and (path / "fits.csv").is_file() else path
    table = pilot if isinstance(pilot, pd.DataFrame) else _fits_in(path)
    if "model" not in table:
        names = [
            learner.path + "+".join(["", *learner.added])
            if learner.path.endswith(f"{learner.base}.py")
            else learner.name
            for learner in learners
        ]
        # A pilot's own study file says how it is to be fitted, as the planned design may be another.
        has_own = (folder := folder_of(pilot)) and (folder / STUDY).is_file()
        asked = Fitting.of(models=names, blocks=None if has_own else settings.asked.blocks)
        selection = open_table(pilot, asked)
        if not has_own and (changes := _changes_in(selection.trials, settings)):
            selection = open_table(pilot, asked.model_copy(update=changes))
        return read_pilot(pool(selection, workers), learners, settings, workers)
    posteriors = _posteriors_beside(path, table) if path else {}
    return {
        learner.name: _from_posteriors(learner, posteriors)
        if {learner.name, learner.base} & posteriors.keys()
        else _from_fits(learner, table)
        for learner in learners
    }


def _fits_in(path: Path | None) -> pd.DataFrame:
    """Read a table of fits, even if a spreadsheet saved it. Any other file gives an empty table."""
    if not path or path.is_dir():
        return pd.DataFrame()
    with path.open("rb") as file:
        sheet = read_sheet(
            file.read(MAX_BYTES + 1), str(path), ["participant", "model", "nll", "reward"], MAX_BYTES
        )
    header = [column_key(heading) for heading in sheet.header]
    if header.count("model") != 1 or "reward" in header:
        return pd.DataFrame()
    return pd.DataFrame.from_dict(dict(sheet.rows), orient="index", columns=header).astype(str)


def _posteriors_beside(path: Path, fits: pd.DataFrame) -> dict[str, "DataTree"]:
    """Load the posteriors that are saved beside the fits, by model name.

    A posterior with people who are not in the fits is skipped, as it is left from an older analysis.
    """
    from xarray import load_datatree

    files = {name: path.with_name(f"posterior-{file_stem(name)}.nc") for name in fits["model"].unique()}
    trees = {name: load_datatree(file, engine="h5netcdf") for name, file in files.items() if file.is_file()}
    people = set(fits.get("participant", ()))
    return {
        name: tree for name, tree in trees.items() if set(tree["posterior"]["participant"].values) <= people
    }


def _from_posteriors(learner: Learner, posteriors: Mapping[str, "DataTree"]) -> Population:
    found = next(
        (posteriors[name]["posterior"] for name in (learner.name, learner.base) if name in posteriors), None
    )
    if found is None:
        raise PolyarmError(f"The pilot has no fits of {learner.name}; it has {', '.join(posteriors)}.")
    names = [str(name) for name in found["parameter"].values if name in learner.parameters]
    found = found.to_dataset().sel(parameter=names)
    if "group_mu" in found:
        sizes = np.atleast_1d(found.attrs["group_sizes"])
        groups = dict(zip(map(str, found["condition"].values), sizes / sizes.sum(), strict=True))
        means, sds = found["group_mu"], found["group_sigma"]
    else:  # as version 0.2 saved it, with its first condition alone
        groups, means, sds = {"": 1.0}, found["mu"], found["sigma"]
    means, sds = (draws.to_numpy().reshape(-1, len(groups), len(names))[::10] for draws in (means, sds))
    scales = [Scale.of(learner.declared[name], found.attrs["reward_sd"]) for name in names]
    source = f"the fitted population of a pilot of {found.sizes['participant']:,}"
    return Population(names, scales, means, sds, groups, source, changes=dict(_changes(found)))


def _changes(posterior: "Dataset") -> Iterator[tuple[tuple[str, str], tuple[float, float]]]:
    """Yield, for each parameter and level, the mean and the SD of the change within people."""
    if "sigma_change" not in posterior:
        return
    effects, sds = (posterior[name] for name in ("effects", "sigma_change"))
    for level, name in product(map(str, sds["other_level"].values), map(str, sds["parameter"].values)):
        sd = float(sds.sel(other_level=level, parameter=name).to_numpy().mean())
        own = (
            label
            for label in map(str, effects["effect"].values)
            if "×" not in label and f"={label}".endswith(f"={level}")
        )
        if (effect := next(own, None)) and not np.isnan(sd):
            yield (
                (name, level.rpartition("=")[2]),
                (float(effects.sel(effect=effect, parameter=name).mean()), sd),
            )


def _from_fits(learner: Learner, fits: pd.DataFrame) -> Population:
    """Estimate a population from separate fits.

    These can be extreme where the data are few, so only their median and its MAD are used.
    """
    models = fits["model"].str.lower()
    rows = next(
        (matching for name in (learner.name, learner.base) if len(matching := fits[models == name.lower()])),
        None,
    )
    if rows is None:
        raise PolyarmError(
            f"The pilot has no fits of {learner.name}; it has {', '.join(fits['model'].unique()) or 'none'}."
        )
    values, rng = _numbers(rows, list(learner.parameters)), np.random.default_rng(0)
    spreads = (
        _numbers(rows, ["reward_sd"])["reward_sd"] if "reward_sd" in rows else pd.Series(1.0, rows.index)
    )
    flagged = rows.reindex(columns=["which_at_bound", "not_pinned_down"]).astype(str).fillna("")
    flags = flagged.agg(" ".join, axis=1).str.split()
    conditions = rows.get("condition", pd.Series("", rows.index)).astype(object).fillna("")
    conditions = conditions if conditions.value_counts().min() >= LEAST_IN_A_GROUP else conditions * 0
    scales, found, unsure = [Scale.of(learner.declared[name], 1) for name in values], [], []
    for (name, matching), scale in zip(values.items(), scales, strict=True):
        is_trusted = flags.map(lambda names, name=name: name not in names).astype(bool)
        if is_trusted.mean() < 0.5:
            unsure.append(str(name))
        standard = (matching / spreads ** learner.declared[name].reward_power).groupby(conditions)
        trusted = (group[is_trusted] if is_trusted[group.index].sum() > 2 else group for _, group in standard)
        found.append([_possible_normals(scale, group.to_numpy(), rng) for group in trusted])
    source = (
        f"a normal population with the median and spread of {counted(len(rows), 'separate fit')} of a pilot"
    )
    if unsure:
        source += f" (most leave {' and '.join(unsure)} open or at a bound, so fit it hierarchically)"
    if "reward_sd" not in rows:
        source += " whose rewards are taken to be in this design's units"
    means, sds = np.transpose(found, (2, 3, 1, 0))
    groups = conditions.value_counts(normalize=True).sort_index().to_dict()
    return Population(list(values), scales, means, sds, groups, source, "reward_sd" in rows)


def _possible_normals(scale: Scale, values: Floats, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Draw plausible population means and SDs, on the unbounded scale, given a small sample."""
    farthest = 1e6 if scale.low < 0 else 12
    z = np.nan_to_num(scale.unbounded(values)).clip(-farthest, farthest)
    sds = stats.median_abs_deviation(z, scale="normal") * np.sqrt(len(z) / rng.chisquare(len(z), DRAWS))
    return rng.normal(np.median(z), 1.25 * sds / np.sqrt(len(z))), sds


def _numbers(rows: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """Return the named columns as numbers, without any that is empty."""
    cells = rows.filter(names).astype(str).replace(["", "NA", "nan"], None).dropna(axis="columns", how="all")
    numbers = cells.replace(",", ".", regex=True).apply(pd.to_numeric, errors="coerce").astype(float)
    for name, values in numbers.items():
        if values.isna().any():
            raise PolyarmError(f"The pilot's fits, row {values.isna().idxmax()}: {name} is not a number.")
    if numbers.empty:
        raise PolyarmError(f"The pilot's fits have none of {', '.join(names) or 'the parameters'}.")
    return numbers


def _changes_in(trials: pd.DataFrame, settings: FitSettings) -> dict[str, Any]:
    """Return the options by which the planned fit lets parameters differ, if a pilot has their columns."""
    if settings.asked.by in trials:
        return {"by": settings.asked.by}
    formulas = [text for text in settings.asked.formula if set(parse_formula(text).columns) <= set(trials)]
    return {"formula": formulas} if formulas else {}

"""Polyarm from Python: DataFrames in, DataFrames and matplotlib figures out, with no server or database.

A `design` or `study` is a preset's name or a study file. Options are those of the command of the same name.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TypedDict, Unpack

import pandas as pd

from .analysis import fitting, planning, simulation
from .analysis.fitting import compare
from .analysis.fitting.pooling import Pooled
from .analysis.parallel import Workers
from .analysis.planning.pilot import read_pilot
from .analysis.planning.sample_size import POPULATION
from .analysis.presentation.page import Page
from .analysis.report import Options, build_report
from .design.loading import load_design
from .design.schema import Design
from .tables.reading import read_trials

__all__ = ["compare", "fit", "pool", "power", "read_trials", "recover", "report", "simulate"]

Models = str | Sequence[str] | None


class FitOptions(TypedDict, total=False):
    blocks: str
    fix: Mapping[str, float]
    free: Sequence[str]


def simulate(
    design: str | Path,
    model: str,
    parameters: simulation.Parameters = None,
    participants: int = 40,
    seed: int = 0,
) -> pd.DataFrame:
    """A trial table. `parameters` are values for everyone, or a table with a row for each participant."""
    if isinstance(parameters, pd.DataFrame):
        participants = len(parameters)
    return simulation.simulate(load_design(design), model, parameters, participants, seed)


def fit(
    trials: pd.DataFrame,
    models: Models = None,
    *,
    study: str | Path | None = None,
    cross_validate: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    **options: Unpack[FitOptions],
) -> pd.DataFrame:
    """A row for each participant and model, as in `fits.csv`."""
    selection, _ = _select(trials, models, study, options)
    return fitting.fit(selection, cross_validate=cross_validate, workers=Workers(jobs, scheduler))


def pool(
    trials: pd.DataFrame,
    models: Models = None,
    *,
    study: str | Path | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    **options: Unpack[FitOptions],
) -> Pooled:
    """Empirical-Bayes estimates, as the tables `.participants`, `.groups` and `.evidence`."""
    (selection, _), workers = _select(trials, models, study, options), Workers(jobs, scheduler)
    return fitting.pool(selection, fitting.fit(selection, workers=workers), workers=workers)


def report(
    trials: pd.DataFrame,
    models: Models = None,
    *,
    study: str | Path | None = None,
    cross_validate: bool = False,
    pool: bool = False,
    examples: Sequence[tuple[str, int]] = (),
    jobs: int | None = None,
    scheduler: str | None = None,
    **options: Unpack[FitOptions],
) -> Page:
    """Every analysis, with `.tables`, `.figures` and `.save(folder)`."""
    selection, design = _select(trials, models, study, options)
    return build_report(selection, design, Options(cross_validate, pool, examples, Workers(jobs, scheduler)))


def recover(
    design: str | Path,
    models: Models = None,
    *,
    generate: Models = None,
    participants: int = 100,
    pilot: pd.DataFrame | str | Path | None = None,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    **options: Unpack[FitOptions],
) -> Page:
    """Parameter and model recovery. Its `.tables` include `parameters` and `confusion`."""
    plan = _plan(design, models, generate, pilot, seed, Workers(jobs, scheduler), options)
    return planning.recover(plan, participants)


def power(
    design: str | Path,
    models: Models = None,
    *,
    participants: Sequence[int] = (),
    trials: Sequence[int] = (),
    differences: Mapping[str, float] | None = None,
    population: int = POPULATION,
    pilot: pd.DataFrame | str | Path | None = None,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    **options: Unpack[FitOptions],
) -> Page:
    """Power over sizes of study. Its `.tables` include `power`."""
    plan = _plan(design, models, None, pilot, seed, Workers(jobs, scheduler), options)
    return planning.power(plan, participants, trials, differences, population)


def _select(
    trials: pd.DataFrame, models: Models, study: str | Path | None, options: FitOptions
) -> tuple[fitting.Selection, Design | None]:
    design = load_design(study) if study else None
    settings = fitting.Settings.of(design, models=models, allow_files=True, **options)
    return fitting.select(read_trials(trials), settings), design


def _plan(
    design: str | Path,
    models: Models,
    generate: Models,
    pilot: pd.DataFrame | str | Path | None,
    seed: int,
    workers: Workers,
    options: FitOptions,
) -> planning.Plan:
    fits = None if pilot is None else read_pilot(pilot)
    return planning.Plan.of(
        load_design(design),
        models=models,
        generate=generate,
        seed=seed,
        pilot=fits,
        workers=workers,
        allow_files=True,
        **options,
    )

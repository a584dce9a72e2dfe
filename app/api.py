"""Polyarm from Python: DataFrames in, DataFrames and matplotlib figures out, with no server or database.

Each function takes the options of the command of the same name as keywords. A mistake raises `PolyarmError`.
"""

import logging
import warnings
from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import pandas as pd

from .analysis import analysing, fitting, simulation
from .analysis.analysing import Analysed
from .analysis.fitting import Selection
from .analysis.fitting.comparison import group_columns
from .analysis.options import Fitting, Power, Recovery
from .analysis.parallel import Workers
from .analysis.recipe import repeated
from .design.formulas import parse_variant
from .design.loading import load_design
from .importing.cells import some
from .importing.files import Paths
from .importing.options import Reading
from .importing.reading import read_table, understood
from .progress import progress_bar

if TYPE_CHECKING:  # drawing and sampling take longer to import than a usual fit takes
    from .analysis.pooling import Pooled
    from .analysis.presentation.page import Page

Trials: TypeAlias = pd.DataFrame | Paths
Names = str | Sequence[str] | None


def read_trials(path: Trials, columns: Mapping[str, str] | None = None, **options: Any) -> pd.DataFrame:
    """Read a table of trials into the form that every analysis takes.

    Args:
        path: A file, several, a folder of them, an export's folder, or a DataFrame.
        columns: The file's name for any of Polyarm's columns, as in `{"reward": "payoff"}`. An empty name
            says that there is no such column.
        **options: `arms`, `missed`, `reward_code`, `keep`, `drop`, `by` and `encoding`, as for `polyarm fit`.

    Returns:
        A row for each trial, in the order of play, with arms counted from 1. It remembers its folder, so
        a fit of it follows the `study.toml` that lay beside the file.

    Example:
        >>> trials = polyarm.read_trials("trials.csv", keep={"block": 1})
    """
    with progress_bar("Reading"):
        trials = read_table(path, Reading.of(columns=columns, **options))
    _log_new(understood(trials).notes, path)
    if folder := analysing.folder_of(path):
        trials.attrs[analysing.FOLDER] = str(folder)
    return trials


def simulate(
    design: str | Path,
    model: str,
    parameters: simulation.Parameters = None,
    participants: int = 40,
    seed: int = 0,
) -> pd.DataFrame:
    """Let simulated learners play a design, by the same rules as on the server.

    Args:
        design: A preset's name, or a study file.
        model: A learner, as in `"rw+repeat"` or `"./mine.py"`.
        parameters: Values for everyone, as in `{"alpha": 0.3}` or `{"alpha[stable]": 0.2, "alpha[volatile]":
            0.5}`; or a table with a row for each participant, such as one model's fits. What is not given is
            drawn from its plausible range.
        participants: How many, unless `parameters` is a table.
        seed: The same seed gives the same table.

    Returns:
        A trial table.

    Example:
        >>> trials = polyarm.simulate("restless", "rw", {"alpha": 0.3}, participants=5, seed=1)
    """
    if isinstance(parameters, pd.DataFrame):
        participants = len(parameters)
    with progress_bar("Simulating") as progress:
        return simulation.simulate(load_design(design), model, parameters, participants, seed, progress)


def analyse(trials: Trials, models: Names = None, **options: Any) -> Analysed:
    """Do all that `polyarm fit` does, and keep every table.

    Args:
        trials: As for `read_trials`.
        models: Learners, as a list or as in `"rw,rw+repeat"`. By default the study's, or the usual ones.
        **options: Any option of `polyarm fit`, such as `pool=True`, `formula="alpha ~ block_type"`,
            `latents=True` or `jobs=2`.

    Returns:
        The results. `.tables` has each by the name of its file, and `.save(folder)` writes those files.

    Example:
        >>> polyarm.analyse("trials.csv", "rw", latents=True).save("fits")
    """
    selection, workers = _selected(trials, models, options)
    with progress_bar("Fitting") as progress:
        return analysing.analyse(selection, workers, progress)


def fit(trials: Trials, models: Names = None, **options: Any) -> pd.DataFrame:
    """Fit learners to each participant by maximum likelihood.

    Args:
        trials: As for `read_trials`.
        models: As for `analyse`.
        **options: As for `analyse`, such as `blocks="2-4"`, `fix={"q0": 0}` or `cross_validate=True`.

    Returns:
        A row for each participant and learner, with its estimates, NLL, AIC and BIC, as in `fits.csv`.

    Example:
        >>> fits = polyarm.fit("trials.csv", ["pg", "rw"], blocks="1")
    """
    selection, workers = _searched(*_selected(trials, models, options))
    if not selection.histories:
        warnings.warn("Nothing was fitted: every trial is excluded, missed, forced or a test.", stacklevel=2)
    cross_validate = selection.settings.asked.cross_validate
    with progress_bar("Fitting") as progress:
        return fitting.fit(selection, cross_validate=cross_validate, workers=workers, progress=progress)


def compare(fits: pd.DataFrame) -> pd.DataFrame:
    """Compare learners by their separate fits, within each condition.

    Args:
        fits: What `fit` gave.

    Returns:
        A row for each condition and learner, as in `comparison.csv`. `wins` is 1 for a learner that wins.

    Example:
        >>> polyarm.compare(polyarm.fit("trials.csv", "pg,rw"))
    """
    return fitting.compare(fits)


def predict(
    trials: Trials, fits: pd.DataFrame | Names = None, models: Names = None, **options: Any
) -> pd.DataFrame:
    """Give what fitted learners expected on each trial.

    Args:
        trials: As for `read_trials`.
        fits: What `fit` gave, or the `participants` of what `pool` gave; or else the learners to fit first.
        models: Needed only to name a learner's own file, where `fits` is a table.
        **options: As for `analyse`. Give any `formula` or `variant` with which the fits were made.

    Returns:
        A row for each fit and answered trial, with its probabilities, values and prediction error, as in
        `latents.csv`.

    Example:
        >>> latents = polyarm.predict("trials.csv", polyarm.fit("trials.csv", "rw"))
    """
    if not isinstance(fits, pd.DataFrame):
        return analyse(trials, fits or models, **options | {"latents": True}).tables["latents"]
    if "condition" in fits and len(groups := group_columns(fits)) > 1:
        options.setdefault("by", groups[1])
    elif "condition" in fits and fits.groupby("participant")["condition"].nunique().max() > 1:
        options.setdefault("by", "condition")
    variants = {parse_variant(text).name for text in Fitting.of(variant=options.get("variant")).variant}
    selection, _ = _selected(
        trials, models or [name for name in fits["model"].unique() if name not in variants], options
    )
    if strangers := set(map(str, fits["participant"])) - set(selection.trials["participant"]):
        warnings.warn(
            f"The fits of {some(sorted(strangers))} match no participant of the trials. If you read them "
            'with pandas, give dtype={"participant": str}.',
            stacklevel=2,
        )
    return fitting.predict(selection, fits)


def pool(trials: Trials, models: Names = None, **options: Any) -> "Pooled":
    """Fit learners hierarchically, and estimate effects on their parameters.

    Args:
        trials: As for `read_trials`.
        models: As for `analyse`.
        **options: As for `analyse`, such as `effects=["anxiety"]`, `covariates="scores.csv"`,
            `by="block_type"` or `prior={"alpha": (-1, 0.5)}`.

    Returns:
        The tables `.participants`, `.groups`, `.effects`, `.contrasts` and `.evidence`, and each learner's
        draws for ArviZ in `.posteriors`.

    Example:
        >>> polyarm.pool("trials.csv", "rw").groups
    """
    from .analysis import pooling

    selection, workers = _searched(*_selected(trials, models, options | {"pool": True}))
    with progress_bar("Sampling") as progress:
        pooled = pooling.pool(selection, workers, progress)
    for warning in pooled.warnings:
        warnings.warn(warning, stacklevel=2)
    return pooled


def report(trials: Trials, models: Names = None, **options: Any) -> "Page":
    """Make the report: every analysis that the table has the columns for.

    Args:
        trials: As for `read_trials`.
        models: As for `analyse`.
        **options: As for `analyse`, and `examples=[("p0003", 2)]` to draw a block trial by trial.

    Returns:
        A page with `.tables`, matplotlib `.figures`, its `.text()`, and `.save(folder)`.

    Example:
        >>> polyarm.report("trials.csv", "rw").save("report")
    """
    from .analysis.report import make_report

    selection, workers = _selected(trials, models, options)
    with progress_bar("Analysing") as progress:
        return make_report(selection, workers, progress)


def recover(design: str | Trials, models: Names = None, **options: Any) -> "Page":
    """Simulate a design or a table's own trials, and see whether fits give back the learners and parameters.

    Args:
        design: A preset's name or a study file; or a trial table, as for `report`.
        models: The learners to fit. By default, the study's.
        **options: Any option of `polyarm recover`, such as `participants=50`, `generate="pg+panel"`,
            `pool=True` or `vary={"task.trials": [40, 80]}`.

    Returns:
        A page as from `report`. Its `.tables` include `parameters` and `confusion`.

    Example:
        >>> polyarm.recover("restless", "rw,decay", participants=5).tables["confusion"]
    """
    from .analysis import planning
    from .analysis.planning.on_own_trials import recovery_page

    if not (isinstance(design, str | PathLike) and planning.is_design(design)):
        selection, workers = _selected(design, models, options)
        with progress_bar("Simulating and fitting") as progress:
            return recovery_page(selection, workers, progress)
    return _planned(Path(design) if isinstance(design, PathLike) else design, Recovery, models, options)


def power(design: str | Path, models: Names = None, **options: Any) -> "Page":
    """Estimate how often studies of several sizes pick the true learner, or find an effect.

    Args:
        design: A preset's name, or a study file.
        models: The learners to fit. By default, the study's.
        **options: Any option of `polyarm power`, such as `participants=[20, 40]`,
            `differences={"alpha": 0.1}` or `pilot="pilot/fits.csv"`.

    Returns:
        A page as from `report`. Its `.tables` include `power`.

    Example:
        >>> plan = polyarm.power("restless", "rw,decay", participants=[20], trials=[20], population=20)
        >>> plan.tables["power"]
    """
    return _planned(design, Power, models, options)


def _planned(
    design: str | Path, kind: type[Recovery | Power], models: Names, options: dict[str, Any]
) -> "Page":
    from .analysis import planning

    workers = _workers(options)
    asked = kind.of(**repeated(kind, options | {"models": models})[0])
    with progress_bar("Simulating and fitting") as progress:
        return planning.plan(load_design(design), asked, workers, progress, allow_files=True)


def _workers(options: dict[str, Any]) -> Workers:
    return Workers(options.pop("jobs", None), options.pop("scheduler", None))


def _selected(trials: Trials, models: Names, options: dict[str, Any]) -> tuple[Selection, Workers]:
    workers = _workers(options)
    selection = analysing.open_declared(trials, options | {"models": models})
    _log_new(selection.notes, trials)
    return selection, workers


def _log_new(notes: Sequence[str], trials: Trials) -> None:
    """Log the reader's notes, except those that were logged when this table was first read."""
    told = understood(trials).notes if isinstance(trials, pd.DataFrame) else ()
    for note in (note for note in notes if note not in told):
        logging.getLogger("polyarm").warning(note)


def _searched(selection: Selection, workers: Workers) -> tuple[Selection, Workers]:
    if not selection.settings.asked.search:
        return selection, workers
    with progress_bar("Searching") as progress:
        searched = analysing.search_if_asked(selection, workers, progress)
    return searched.selection if searched else selection, workers

"""The one function that runs a declared analysis, for the command, for Python and for the dashboard."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from ..design.loading import load_design
from ..design.schema import Design
from ..importing.covariates import parse_covariates, read_covariates
from ..importing.files import Paths
from ..importing.folders import is_archive
from ..importing.reading import read_table
from ..progress import Progress, no_progress, progress_bar, stage
from . import fitting
from .fitting import FitSettings, Selection
from .fitting.comparison import with_winners
from .options import Fitting
from .parallel import ALL_CORES, Workers
from .recipe import digest_of, digest_of_design, recipe_files, repeated
from .reliability import hierarchical_retest, reliability
from .result_files import csv_bytes, save_files
from .zipped_export import IN_BIDS, PARTICIPANTS, STUDY, ZippedExport

if TYPE_CHECKING:
    from .pooling import Pooled
    from .searching import Misses, Searched

FOLDER = "polyarm_folder"
"""The key in a table's `attrs` that holds its folder, so that neighbouring files are found."""


@dataclass(frozen=True, repr=False)
class Analysed:
    """The results of `polyarm fit`."""

    selection: Selection
    fits: pd.DataFrame
    comparison: pd.DataFrame
    pooled: "Pooled | None" = None
    reliability: pd.DataFrame | None = None
    searched: "Searched | None" = None

    @cached_property
    def misses(self) -> "Misses":
        """Measure how much of the choices the search's best model leaves unexplained."""
        from .searching import find_misses  # slow to import

        assert self.searched
        return find_misses(self.selection, self.estimates[self.estimates["model"] == self.searched.best])

    @cached_property
    def estimates(self) -> pd.DataFrame:
        """Return each person's hierarchical estimates, or their separate fits where there are none."""
        if not self.pooled:
            return self.fits
        keys = ["participant", *self.selection.groups, "model"]
        pooled = self.pooled.participants.set_index(keys)
        estimates = self.fits.set_index(keys)
        estimates.update(pooled[pooled.columns.intersection(estimates.columns)])
        return estimates.reset_index()

    @cached_property
    def tables(self) -> dict[str, pd.DataFrame]:
        """Return the result tables, keyed by their file names without `.csv`."""
        tables = {"fits": self.fits, "comparison": self.comparison}
        if self.searched:
            tables["search"] = self.searched.steps
        if self.selection.settings.asked.latents and self.selection.histories:
            tables["latents"] = fitting.predict(self.selection, self.estimates)
        return tables | (self.pooled.tables | {"reliability": self.reliability} if self.pooled else {})

    def further_files(self) -> dict[str, bytes]:
        """Return the files of posterior draws, and the files needed to run the analysis again."""
        return (self.pooled.draw_files() if self.pooled else {}) | recipe_of(self.selection)

    def files(self) -> dict[str, bytes]:
        """Return the content of every result file, by its path."""
        return {f"{name}.csv": csv_bytes(table) for name, table in self.tables.items()} | self.further_files()

    def save(self, folder: str | PathLike[str]) -> None:
        save_files(folder, self.files())

    def __repr__(self) -> str:
        return f"Analysed\n  .tables: {', '.join(self.tables)}"


def analyse(selection: Selection, workers: Workers = ALL_CORES, progress: Progress = no_progress) -> Analysed:
    """Fit and compare the models, with a search and a hierarchical fit if the settings ask."""
    if searched := search_if_asked(selection, workers, stage(progress, 0, 0.4)):
        selection, progress = searched.selection, stage(progress, 0.4, 1)
    is_pooled = selection.is_pooled and bool(selection.histories)
    cross_validate = selection.settings.asked.cross_validate and bool(selection.histories)
    first = stage(progress, 0, 0.25 if is_pooled else 1)
    fits = fitting.fit(selection, cross_validate=cross_validate, workers=workers, progress=first)
    comparison = fitting.compare(fits)
    if not is_pooled:
        return Analysed(selection, fits, comparison, searched=searched)
    from .pooling import pool  # slow to import

    pooled = pool(selection, workers, stage(progress, 0.25, 0.8))
    comparison = with_winners(comparison.merge(pooled.evidence, how="left"))
    halves = reliability(selection, fits, workers, stage(progress, 0.8, 1))
    retests = (
        hierarchical_retest(hierarchy, draws.population)
        for hierarchy, draws in pooled.sampled
        if draws.has_converged
    )
    reliabilities = pd.concat([halves, *(table for table in retests if len(table))], ignore_index=True)
    return Analysed(selection, fits, comparison, pooled, reliabilities, searched)


def recipe_of(selection: Selection) -> dict[str, bytes]:
    """Return `analysis.toml` and copies of the user's learner files, keyed by path."""
    settings = selection.settings
    return recipe_files(settings.in_full, settings.learners, digests_of(selection))


def digests_of(selection: Selection) -> dict[str, str]:
    """Return a digest of each input. The study's digest covers only its tasks and [analysis]."""
    digests = {"trial_table": digest_of(selection.trials)}
    if selection.people is not None and selection.people.size:
        digests["table_of_participants"] = digest_of(selection.people)
    if design := selection.settings.design:
        digests["study"] = digest_of_design(design)
    return digests


def open_declared(table: Paths | pd.DataFrame, options: Mapping[str, Any]) -> Selection:
    """Open a table with the options of `polyarm fit`, among which may be an `analysis` to run again."""
    options, recipe = repeated(Fitting, options)
    with progress_bar("Reading"):
        selection = open_table(table, Fitting.of(**options))
    notes = recipe.differences(digests_of(selection)) if recipe else []
    return replace(selection, notes=[*selection.notes, *notes])


def search_if_asked(
    selection: Selection, workers: Workers, progress: Progress = no_progress
) -> "Searched | None":
    """Run the search over parts, or return None if it is not asked for or nobody can be fitted."""
    if not (selection.settings.asked.search and selection.histories):
        return None
    from .searching import search  # slow to import

    return search(selection, workers, progress)


def open_table(table: Paths | pd.DataFrame, asked: Fitting) -> Selection:
    """Read a local trial table, with the study file and the table of participants beside it."""
    folder = folder_of(table)
    export = ZippedExport.of(folder, folder.name) if folder and folder.is_file() else None
    folder = folder.parent if folder and folder.is_file() else folder
    if export and not asked.study:
        design: Design | None = export.design()
    else:
        study = asked.study or _beside(folder, STUDY) or _beside(folder, f"{IN_BIDS}/{STUDY}")
        design = load_design(study) if study else None
    settings = FitSettings.of(asked, design, allow_files=True)
    trials = read_table(table, asked.with_variables(settings.variables))
    scores = None
    if asked.covariates is not None:
        scores = read_covariates(asked.covariates, asked.id_column)
    elif settings.asked.effects or settings.formulas:
        if people := export and export.people():
            scores = parse_covariates(*people, asked.id_column)
        elif path := _beside(folder, PARTICIPANTS):
            scores = read_covariates(path, asked.id_column)
    return fitting.select(trials, settings, scores)


def folder_of(table: Paths | pd.DataFrame) -> Path | None:
    """Return the folder or the archive that contains the table."""
    if isinstance(table, pd.DataFrame):
        return Path(table.attrs[FOLDER]) if FOLDER in table.attrs else None
    first = Path(table if isinstance(table, str | PathLike) else next(iter(table), "")).resolve()
    return first if first.is_dir() or is_archive(first.name) else first.parent


def _beside(folder: Path | None, name: str) -> Path | None:
    return folder / name if folder and (folder / name).is_file() else None

"""What a design will and will not show, found by simulating it."""

from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from ...design.presets import preset_names
from ...design.schema import Design
from ...errors import Option, PolyarmError
from ...progress import Progress, no_progress
from ..options import Power, Recovery
from ..parallel import ALL_CORES, Workers
from ..presentation.page import Page
from ..recipe import digest_of_design, recipe_files
from .recovery import recover
from .sample_size import power
from .side_by_side import side_by_side
from .simulated_study import Plan


def plan(
    design: Design,
    asked: Recovery | Power,
    workers: Workers = ALL_CORES,
    progress: Progress = no_progress,
    allow_files: bool = False,
) -> Page:
    """Run a recovery or power analysis of a design, and return its page of results."""
    if isinstance(asked, Power) and asked.trials and "task.trials" in asked.vary:
        raise PolyarmError(
            Option("trials"), " and ", Option("vary"), " both give the trials in a block; empty one."
        )
    study = Plan.of(design, asked, workers, allow_files)
    question: Any = power if isinstance(asked, Power) else recover
    page = side_by_side(
        study, asked.vary, lambda varied, its_progress: question(varied, asked, its_progress), progress
    )
    learners = [*study.settings.learners, *study.generators]
    return replace(page, attached=recipe_files(asked, learners, {"study": digest_of_design(design)}))


def is_design(given: object) -> bool:
    """Return whether a command was given a preset or a study file, rather than a trial table."""
    return isinstance(given, str | PathLike) and (
        Path(given).suffix.lower() == ".toml" or str(given) in preset_names() or not Path(given).exists()
    )

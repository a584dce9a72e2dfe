"""What the sections of a report are made from."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

from ...design.schema import Design
from ..behaviour import in_phase
from ..fitting import Selection
from ..fitting.pooling import Pooled
from ..parallel import ALL_CORES, Progress, Workers
from ..presentation.parts import Part


@dataclass(frozen=True)
class Options:
    cross_validate: bool = False
    pool: bool = False
    examples: Sequence[tuple[str, int]] = ()
    """The participant and block of each trial-by-trial figure. If none, a typical one is picked."""
    workers: Workers = ALL_CORES


@dataclass(frozen=True)
class Results:
    selection: Selection
    design: Design | None
    options: Options
    fits: pd.DataFrame
    comparison: pd.DataFrame
    pooled: Pooled | None
    progress: Progress
    """That of the section being made."""

    @property
    def training(self) -> pd.DataFrame:
        """The trials with feedback, of every block, of those who are not excluded."""
        return in_phase(self.selection.kept, "training")

    @property
    def model_names(self) -> list[str]:
        return [model.name for model in self.selection.models]


class Analysis(NamedTuple):
    """A section of the report. It is made for any table that has the columns it needs."""

    title: str
    parts: Callable[[Results], Iterable[Part]]
    needs: Sequence[str] = ()


class DoesNotApplyError(Exception):
    """Leaves a section out. The message says why, as in "no trial is a test"."""


def by_fit(fits: pd.DataFrame, measure: str = "aic") -> pd.DataFrame:
    """A row for each condition and participant, and a column for each model."""
    return fits.pivot(index=["condition", "participant"], columns="model", values=measure)

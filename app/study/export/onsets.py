"""When each trial's outcome was painted."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from ...store.runs import Run


class Painted(NamedTuple):
    ms: float | None
    """Since the trial's offer was painted, unless a reload lost the clock."""
    is_late: bool


def with_outcomes(run: Run, trials: Sequence[Any]) -> Iterator[tuple[Any, Painted | None]]:
    """`trials` are the run's, in order. Each outcome is stored with the next, and the last with the run."""
    told = [*(trial.outcome_before for trial in trials[1:]), run.last_outcome]
    for trial, outcome in zip(trials, told, strict=False):
        yield trial, Painted(*outcome) if outcome else None

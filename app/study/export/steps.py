"""Reading the stored steps of a run, each with what the browser said of its outcome."""

from collections.abc import Iterator, Sequence
from typing import Any

from sqlalchemy import bindparam, select

from ...store.runs import Run, Trial
from ...tasks.task import PRACTICE_BLOCK
from .snapshot import Query, fetch


def steps_of_run(*columns: str) -> Query:
    """Return a query for these columns and `outcome_before`, in the order of play after the practice."""
    step = Trial.__table__.c
    return (
        select(*step[*columns, "outcome_before"])
        .where(step.run_id == bindparam("run_id"), step.position < bindparam("due"))
        .where(step.block != PRACTICE_BLOCK)
        .order_by(step.position)
    )


def steps_with_outcomes(run: Run, query: Query) -> Iterator[tuple[Sequence[Any], Sequence[Any] | None]]:
    """Yield each step with its outcome's milliseconds since the offer, and whether that was late.

    The browser tells of an outcome with the next step, and of the last by itself. A reload loses its time.
    """
    steps = fetch(query, run_id=run.id, due=run.position)
    return zip(steps, [*(step[-1] for step in steps[1:]), run.last_outcome], strict=False)

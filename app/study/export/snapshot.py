"""The runs as they stood when an export began, so that its files agree even in mid-study."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import Any

from sqlalchemy import Row, Select, bindparam, select

from ...design.schema import Design
from ...progress import Progress
from ...store.base import db
from ...store.runs import Run, Trial
from ...store.studies import Revision, Study
from ...tasks.task import PRACTICE_BLOCK
from ...threads import give_way
from ..managing.revisions import revision_design
from ..paying.payments import bonuses_owed

Query = Select[*tuple[Any, ...]]


@dataclass(frozen=True)
class Snapshot:
    name: str
    for_publication: bool
    runs: list[Run]
    revisions: dict[str, Revision]
    """By ID, the oldest first."""
    owed: dict[int, int]
    on_run: Callable[[], None] = lambda: None

    @property
    def design(self) -> Design:
        return revision_design(next(reversed(self.revisions)))

    def each_run(self) -> Iterator[Run]:
        """Yield the runs. Between them the progress is told, and a server answers its participants."""
        for run in _in_turn(self.runs):
            self.on_run()
            yield run


def with_progress(snapshots: list[Snapshot], passes: int, progress: Progress) -> list[Snapshot]:
    """Return the snapshots, made to tell the progress of so many passes through their runs."""
    done, total = count(), passes * sum(len(snapshot.runs) for snapshot in snapshots)
    return [replace(snapshot, on_run=lambda: progress(next(done), total)) for snapshot in snapshots]


def take_snapshot(study: Study, rehearsal: bool, for_publication: bool) -> Snapshot:
    exported = select(Run).where(Run.of(study.id, rehearsal), ~Run.withheld)
    if for_publication:
        exported = exported.where(Run.consented_at.is_not(None))
    runs = list(_in_turn(db.session.scalars(exported.execution_options(yield_per=100))))
    runs.sort(key=lambda run: run.number)
    revisions = db.session.scalars(select(Revision).filter_by(study_id=study.id).order_by(Revision.number))
    by_id = {revision.id: revision for revision in revisions}
    snapshot = Snapshot(study.name, for_publication, runs, by_id, bonuses_owed(study, rehearsal))
    for record in (*runs, *by_id.values()):
        db.session.expunge(record)  # so that nothing reads them afresh
    return snapshot


def _in_turn(runs: Iterable[Run]) -> Iterator[Run]:
    for run in runs:
        give_way()
        yield run


def fetch(query: Query, **values: object) -> Sequence[Row[*tuple[Any, ...]]]:
    """Return all rows at once, so that no connection is held while a slow download takes them."""
    if db.session().in_transaction():
        db.session.rollback()
    with db.engine.connect() as connection:
        return connection.execute(query, values).all()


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

"""Reading the runs and their steps as they stood when an export began, so that its files agree."""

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
    """The study's revisions by ID, the oldest first."""
    owed: dict[int, int]
    on_run: Callable[[], None] = lambda: None

    @property
    def design(self) -> Design:
        return revision_design(next(reversed(self.revisions)))

    def each_run(self) -> Iterator[Run]:
        """Yield the runs, reporting progress and letting the server answer participants between them."""
        for run in _in_turn(self.runs):
            self.on_run()
            yield run


def with_progress(snapshots: list[Snapshot], passes: int, progress: Progress) -> list[Snapshot]:
    """Return copies of the snapshots that report progress over `passes` passes through their runs."""
    done, total = count(), passes * sum(len(snapshot.runs) for snapshot in snapshots)
    return [replace(snapshot, on_run=lambda: progress(next(done), total)) for snapshot in snapshots]


def take_snapshot(study: Study, rehearsal: bool, for_publication: bool) -> Snapshot:
    """Read the study's runs, revisions and owed bonuses once, for all the files of an export.

    Runs with withdrawn consent are left out. For publication, so are runs that never consented.
    """
    exported = select(Run).where(Run.of(study.id, rehearsal), ~Run.may_have_withdrawn)
    if for_publication:
        exported = exported.where(Run.consented_at.is_not(None))
    runs = list(_in_turn(db.session.scalars(exported.execution_options(yield_per=100))))
    runs.sort(key=lambda run: run.number)
    revisions = db.session.scalars(select(Revision).filter_by(study_id=study.id).order_by(Revision.number))
    by_id = {revision.id: revision for revision in revisions}
    snapshot = Snapshot(study.name, for_publication, runs, by_id, bonuses_owed(study, rehearsal))
    for record in (*runs, *by_id.values()):
        db.session.expunge(record)  # so that nothing reloads them from the database
    return snapshot


def _in_turn(runs: Iterable[Run]) -> Iterator[Run]:
    for run in runs:
        give_way()
        yield run


def fetch(query: Query, **values: object) -> Sequence[Row[*tuple[Any, ...]]]:
    """Run a query and return all its rows at once, so that a slow download holds no connection."""
    if db.session().in_transaction():
        db.session.rollback()
    with db.engine.connect() as connection:
        return connection.execute(query, values).all()


def steps_of_run(*columns: str) -> Query:
    """Return a query for `columns` and `outcome_before` of a run's steps, in order, without practice."""
    step = Trial.__table__.c
    return (
        select(*step[*columns, "outcome_before"])
        .where(step.run_id == bindparam("run_id"), step.position < bindparam("due"))
        .where(step.block != PRACTICE_BLOCK)
        .order_by(step.position)
    )


def steps_with_outcomes(run: Run, query: Query) -> Iterator[tuple[Sequence[Any], Sequence[Any] | None]]:
    """Yield each step with its outcome's onset, in ms since the offer, and whether that was late.

    The browser reports an outcome's onset with the next step, and the last one separately. A reload loses the
    onset.
    """
    steps = fetch(query, run_id=run.id, due=run.position)
    return zip(steps, [*(step[-1] for step in steps[1:]), run.last_outcome], strict=False)

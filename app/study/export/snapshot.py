"""The runs as they stood when an export began, so that its files agree even in mid-study."""

import time
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Row, Select, select

from ...design.schema import Design
from ...store.base import db
from ...store.runs import Run
from ...store.studies import Revision, Study
from ..managing.revisions import revision_design
from ..paying.payments import bonuses_owed


@dataclass(frozen=True)
class Snapshot:
    name: str
    for_publication: bool
    runs: list[Run]
    revisions: dict[str, Revision]
    """By ID, the oldest first."""
    owed: dict[int, int]

    @property
    def design(self) -> Design:
        return revision_design(next(reversed(self.revisions)))


def take_snapshot(study: Study, rehearsal: bool, for_publication: bool) -> Snapshot:
    exported = select(Run).where(Run.of(study.id, rehearsal), ~Run.withheld)
    if for_publication:
        exported = exported.where(Run.consented_at.is_not(None))
    runs = [give_way(run) for run in db.session.scalars(exported.execution_options(yield_per=100))]
    runs.sort(key=lambda run: run.number)
    revisions = db.session.scalars(select(Revision).filter_by(study_id=study.id).order_by(Revision.number))
    by_id = {revision.id: revision for revision in revisions}
    snapshot = Snapshot(study.name, for_publication, runs, by_id, bonuses_owed(study, rehearsal))
    for record in (*runs, *by_id.values()):
        db.session.expunge(record)  # so that nothing reads them afresh
    return snapshot


def give_way(run: Run) -> Run:
    """Let the server answer participants now and then, while an export takes its time."""
    if run.number % 50 == 0:
        time.sleep(0.001)
    return run


def fetch(query: Select[*tuple[Any, ...]]) -> list[Row[*tuple[Any, ...]]]:
    """The rows of one run. No connection is held while a slow download takes them."""
    rows = list(db.session.execute(query))
    db.session.rollback()
    time.sleep(0.001)
    return rows

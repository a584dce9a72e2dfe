"""After a restore, deleting again what was deleted after the backup."""

from sqlalchemy import select

from ...store.base import db, new_mark
from ...store.jobs import Job
from ...store.ledger import PAID, Delivery
from ...store.people import Person
from ...store.runs import Run
from ...store.studies import Study
from ..paying.batches import batches_holding, take_out
from . import erasure, marks
from .runs import count_runs
from .series import Visit
from .studies import all_studies


def repeat_deletions(listed: set[str], who: str) -> int:
    """Delete the runs, uploads and results whose marks are `listed`, and return the number of runs.

    Each run goes by its own mark, since the backup may have it under the wrong person. A study that had been
    deleted is only closed and flagged, as the restore may be meant to get it back.
    """
    erasure.delete_copies({job.id for job in db.session.scalars(select(Job)) if marks.of_job(job) in listed})
    counts = {study: count_runs(study) for study in all_studies()}
    runs = db.session.scalars(select(Run).filter_by(rehearsal=False).order_by(Run.id)).all()
    discarded = [run for run in runs if marks.of_discard(run) in listed]
    withdrawn = [
        run for run in runs if run not in discarded and listed.intersection(marks.of_withdrawal(run))
    ]
    for run in discarded:
        _discard_again(db.session.get_one(Study, run.study_id), run, who)
    for run in withdrawn:
        erasure.withdraw_from_session(db.session.get_one(Study, run.study_id), run, who)
    for study in counts:
        _withdraw_those_without_runs(study, listed, who)
    deleted = {study: count - count_runs(study) for study, count in counts.items()}
    for study, count in deleted.items():
        study.repeated_deletions = (study.repeated_deletions or 0) + count
        if study.mark in listed:
            study.status = "draft" if study.status == "draft" else "closed"
            study.was_deleted, study.mark = True, new_mark()  # so that no later restore flags it again
    db.session.commit()
    return sum(deleted.values())


def _discard_again(study: Study, run: Run, who: str) -> None:
    """Discard a restored run, after taking it out of every batch that the backup has it in.

    A run that was paid since the restore is withdrawn instead.
    """
    paid_at = [batch.sent_at for batch in batches_holding(run, *PAID) if batch.sent_at]
    if any(study.backup_at is None or time > study.backup_at for time in paid_at):
        erasure.withdraw_from_session(study, run, who)  # it was paid since the restore
        return
    for batch in batches_holding(run, *Delivery):
        take_out(study, batch, [run], who)
    erasure.discard(study, run, who)


def _withdraw_those_without_runs(study: Study, listed: set[str], who: str) -> None:
    """Repeat the withdrawal of people without runs, if they withdrew from all that they took part in."""
    without_runs = select(Person).filter_by(series_id=study.series_id, is_withdrawn=False)
    for person in db.session.scalars(without_runs.where(~Person.runs.any())).all():
        visited = {Visit(**fields).mark for fields in person.past_sessions.values()}
        if person.mark in listed or (visited and visited <= listed):
            erasure.withdraw_records(study, [person], who)

"""After a restore, deleting again what was deleted after the backup."""

from sqlalchemy import select

from ...store.base import db
from ...store.jobs import Job
from ...store.ledger import Delivery
from ...store.people import Person
from ...store.runs import Run
from ...store.studies import Study
from ..paying.batches import batches_holding, take_out
from . import erasure, marks
from .runs import count_runs
from .series import visits_of
from .studies import all_studies


def repeat_deletions(listed: set[str], who: str) -> int:
    """Delete the runs, uploads and results whose marks are `listed`, and return the number of runs.

    A study that had been deleted is only closed and flagged, as the restore may be meant to get it back.
    """
    erasure.delete_copies({job.id for job in db.session.scalars(select(Job)) if marks.of_job(job) in listed})
    counts = {study: count_runs(study) for study in all_studies()}
    runs = db.session.scalars(select(Run).filter_by(rehearsal=False).order_by(Run.id)).all()
    discarded = [run.id for run in runs if marks.of_discard(run) in listed]
    withdrawn = [run.id for run in runs if not listed.isdisjoint(marks.of_withdrawal(run))]
    for run_id in (*discarded, *withdrawn):
        if run := db.session.get(Run, run_id):
            study = db.session.get_one(Study, run.study_id)
            if run_id not in discarded:
                erasure.withdraw_from_session(study, run, who)
            else:
                for batch in batches_holding(
                    run, *Delivery
                ):  # it had left them all, or it could not have gone
                    take_out(study, batch, [run], who)
                erasure.discard(study, run, who)
    for study in counts:
        _withdraw_those_without_runs(study, listed, who)
    deleted = {study: count - count_runs(study) for study, count in counts.items()}
    for study, count in deleted.items():
        study.repeated_deletions = (study.repeated_deletions or 0) + count
        if marks.of_study(study) in listed:
            study.was_deleted, study.status = True, "draft" if study.status == "draft" else "closed"
    db.session.commit()
    return sum(deleted.values())


def _withdraw_those_without_runs(study: Study, listed: set[str], who: str) -> None:
    """Withdraw again those of whom the backup has only their visit to a session that was deleted."""
    without_runs = select(Person).filter_by(series_id=study.series_id).where(~Person.runs.any())
    for person in db.session.scalars(without_runs).all():
        if any(visit.mark in listed for visit in visits_of(person).values()):
            erasure.withdraw(study, person, who)

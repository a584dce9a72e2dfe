"""Deleting a study's rehearsals, as a part of a larger transaction."""

from sqlalchemy import delete, select

from ...store.base import db
from ...store.jobs import Job
from ...store.ledger import Batch, Finding, Payment, Withdrawal
from ...store.runs import Run, Schedule
from ...store.studies import Study
from .audit import log
from .continuity import has_runs
from .people import forget_unneeded


def delete_rehearsals(study: Study, who: str) -> None:
    """Hold the lock first."""
    for table in (Payment, Batch, Finding, Withdrawal, Job, Run):
        db.session.execute(delete(table).filter_by(study_id=study.id, rehearsal=True))
    in_use = select(Run.id).where(Run.schedule_id == Schedule.id).exists()
    # Live runs may each have a copy of a yoked schedule, which those still to come need too.
    spare = ~in_use & Schedule.yoke.is_(None) if has_runs(study, rehearsal=False) else ~in_use
    db.session.execute(delete(Schedule).where(Schedule.study_id == study.id, spare))
    forget_unneeded(study.series_id)
    log(who, study, "cleared the rehearsals")

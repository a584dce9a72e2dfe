"""Whether someone may begin a session that needs the one before."""

import math
from datetime import timedelta

from sqlalchemy import select

from ...store.base import db, now
from ...store.people import Person
from ...store.standing import Hold, Payee
from ...store.studies import Study
from ..managing.revisions import current_design
from ..managing.series import visits_of
from .refusals import RefusalError


def check_turn_has_come(study: Study, person: Person | None) -> None:
    """Refuse someone who has not finished the earlier session, or who comes outside the time after it."""
    enrolment = current_design(study).enrolment
    if not enrolment.needs_earlier_session:
        return
    visit = visits_of(person).get(enrolment.follows) if person else None
    if not (visit and visit.finish):
        if person and _finished_unseen(person, enrolment.follows):
            return  # nobody knows when
        raise RefusalError("earlier_needed")
    hours = (now() - visit.finish) / timedelta(hours=1)
    if hours < enrolment.opens_after_hours:
        raise RefusalError("too_early", hours=math.ceil(enrolment.opens_after_hours - hours))
    if 0 < enrolment.closes_after_hours < hours:
        raise RefusalError("too_late")


def _finished_unseen(person: Person, session: str) -> bool:
    """Return whether the person finished that session between a backup and its restore."""
    study_id = db.session.scalar(select(Study.id).filter_by(name=session))
    payee: Payee | None = person.payee_in(study_id) if study_id else None
    return bool(payee and payee.has_finished and not (payee.hold == Hold.LOST and payee.is_refused))

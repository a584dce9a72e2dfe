"""Whether someone may begin a session that needs the one before."""

import math
from datetime import datetime, timedelta

from ...store.base import now
from ...store.people import Person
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
    if not (visit and visit.has_finished):
        raise RefusalError("earlier_needed")
    if not visit.finished_at:
        return  # the ending was lost in a restore
    hours = (now() - datetime.fromisoformat(visit.finished_at)) / timedelta(hours=1)
    if hours < enrolment.opens_after_hours:
        raise RefusalError("too_early", hours=math.ceil(enrolment.opens_after_hours - hours))
    if 0 < enrolment.closes_after_hours < hours:
        raise RefusalError("too_late")

"""Adding a session to a study, and who has done which."""

import tomlkit
from sqlalchemy import select
from sqlalchemy.orm import selectinload

from ...design.assets import among
from ...errors import PolyarmError
from ...sources.settings import PLACEHOLDER
from ...store.base import db
from ...store.people import Person
from ...store.runs import Hold
from ...store.studies import Study
from .launching import make_codes
from .revisions import current_design, current_revision
from .series import sessions_of
from .studies import add_study, study_files


def add_session(study: Study, name: str, later_condition: str, who: str, **settings: float) -> Study:
    """Add a copy of the study as the last session, with these further `settings` of its enrolment.

    No completion code of an earlier session completes it.
    """
    design, document = current_design(study), tomlkit.parse(current_revision(study).source)
    if not design.source.has_ids:
        raise PolyarmError(
            "People take part in this study without an ID, so no later session could know them."
        )
    enrolment = document.setdefault("enrolment", {})
    enrolment.update(follows=sessions_of(study)[-1].name, later_condition=later_condition, **settings)
    for ending in document.get("codes", ()):
        document["codes"][ending] = PLACEHOLDER
    if later_condition == "crossover":  # or else the link would name the condition
        enrolment.pop("condition_parameter", None)
    if "return_url" in enrolment:  # it would grant the earlier session's credit
        enrolment["return_url"] = ""
    session = add_study(name, tomlkit.dumps(document), who, study.name, among(study_files(study)))
    if design.source.pays:
        make_codes(session, who)
    return session


def people_of(study: Study, rehearsal: bool) -> list[Person]:
    """Return everyone of whom the series has data, with their runs loaded. Previews are left out."""
    people = (
        select(Person)
        .filter_by(series_id=study.series_id, rehearsal=rehearsal)
        .where(Person.number.is_not(None))
        .options(selectinload(Person.runs), selectinload(Person.withdrawals))
        .order_by(Person.number)
    )
    return [
        person
        for person in db.session.scalars(people)
        if all(run.hold != Hold.PREVIEW for run in person.runs)
    ]

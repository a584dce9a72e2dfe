"""An experimenter starts a run, or lets one go on."""

import secrets
from collections.abc import Mapping
from typing import NamedTuple

from ...errors import PolyarmError
from ...sources.source import Ids
from ...store.base import db
from ...store.people import Person
from ...store.runs import ENDINGS, Run
from ...store.studies import Study
from ..managing.audit import log
from ..managing.erasure import delete_as_mistake
from ..managing.people import person_with_id
from ..managing.revisions import current_design
from ..managing.series import broken_rule, conditions_had, open_conditions, visits_of
from ..managing.studies import lock, lock_person
from .enrolment import Arrival, join
from .later_sessions import check_turn_has_come
from .refusals import RefusalError


class Start(NamedTuple):
    """What the experimenter enters on the start page."""

    code: str
    condition: str = ""
    """The condition to give, or "" to have one assigned."""
    resumes: bool = False
    insists: bool = False
    """Whether to start the run even though it is unusual."""
    parameters: Mapping[str, str] = {}
    """The values of the study's `keep_parameters`. One that is left out is as in an earlier session."""


class UnusualStartError(PolyarmError):
    """The start may be a slip, and goes ahead only if the experimenter insists."""


def start_run(study: Study, start: Start, browser: str, who: str) -> Run:
    """Start or resume, in this browser, the run of the participant with the entered code.

    The start is checked so that a mistyped code cannot mix up two people.
    """
    if not (code := current_design(study).source.read_id(start.code)):
        raise PolyarmError("Give the participant's code, without brackets or %.")
    lock(study)
    person = person_with_id(study, False, code)
    if person:
        lock_person(study, person)
    run = person and person.run_in(study.id)
    doubt = ""
    if run and (run.consented_at or run.due_pennies):
        _check_going_on(run, start)
    elif start.resumes and not run:
        raise PolyarmError(f"Nobody with the code {code} has begun, so there is nothing to go on with.")
    elif not (start.resumes and run and run.stage not in ENDINGS and start.condition in ("", run.condition)):
        if run:  # it was declined or left at the consent page, and holds nothing
            delete_as_mistake(run)
        doubt = _check_other_sessions(study, person, start._replace(code=code))
    earlier = {name: value for other in (person.runs if person else ()) for name, value in other.link.items()}
    arrival = Arrival(
        Ids(code, "", ""),
        tab=secrets.token_hex(16),
        browser=browser,
        rehearsal=False,
        condition=start.condition,
        parameters=earlier | {name: value for name, value in start.parameters.items() if value},
        is_supervised=True,
    )
    try:
        run = join(study, arrival)
    except RefusalError as refusal:
        raise PolyarmError(str(refusal)) from None
    if doubt:
        log(who, study, f"started {run.label}, who {doubt}")
        db.session.commit()
    return run


def _check_going_on(run: Run, start: Start) -> None:
    code = run.external_id
    if run.stage in ENDINGS:
        raise PolyarmError(
            f"The run of {code} has ended, and each code takes part once. "
            "If that run was a mistake, correct or discard it on its page of the dashboard."
        )
    if not start.resumes:
        raise PolyarmError(f"{code} has begun already. Check the code, and tick the box if they go on.")
    if start.condition not in ("", run.condition):
        raise PolyarmError(f"{code} began in {run.condition}, and can go on only in that.")


def _check_other_sessions(study: Study, person: Person | None, start: Start) -> str:
    """Refuse a start that breaks a rule of the series, or return why it is unusual, or ""."""
    if person and person.is_withdrawn:
        raise PolyarmError(f"The person with the code {start.code} has withdrawn.")
    if person and person.payee_in(study.id):
        raise PolyarmError(f"{start.code} has come to this session before, and that run was deleted or lost.")
    had = {
        session: condition for session, condition in conditions_had(person).items() if session != study.name
    }
    if start.condition and start.condition not in open_conditions(study, had):
        if start.condition not in current_design(study).conditions:
            raise PolyarmError("The study has no such condition. Reload this page.")
        before = ", and ".join(f"in {condition} in {session}" for session, condition in had.items())
        rule = broken_rule(study, had | {study.name: start.condition})
        raise PolyarmError(f"{start.code} was {before}. They would be {rule}.")
    if (doubt := _doubt(study, person)) and not start.insists:
        raise UnusualStartError(f"{start.code} {doubt}. Check the code.")
    return doubt


def _doubt(study: Study, person: Person | None) -> str:
    """Return why it is unusual for this person to start this session, or ""."""
    earlier = current_design(study).enrolment.follows
    try:
        check_turn_has_come(study, person)
    except RefusalError as refusal:
        return {
            "earlier_needed": f"has not finished {earlier}",
            "too_early": f"comes up to {refusal.blanks.get('hours')} h too soon after {earlier}",
            "too_late": f"comes too long after {earlier}",
        }[refusal.reason]
    return "did no other session" if earlier and not (person and visits_of(person)) else ""

"""Arriving: a tab asks for a run, and resumes its own or starts a new one."""

from base64 import b32encode
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import timedelta
from hashlib import sha256
from hmac import compare_digest

from sqlalchemy import bindparam, select, update

from ...design.schema import Design
from ...sources.source import Ids
from ...store.base import commit_and_keep, db, now
from ...store.engine import current_config
from ...store.people import Person, id_key
from ...store.runs import ENDINGS, Event, Hold, Run, Stage
from ...store.studies import Study
from ..managing.corrections import MOVED
from ..managing.people import add_person, give_pseudonym, records_with_id
from ..managing.revisions import current_design, run_design
from ..managing.series import conditions_had, open_conditions
from ..managing.studies import lock
from .later_sessions import check_turn_has_come
from .places import is_full, next_condition
from .refusals import RefusalError

MAX_ARRIVALS_A_MINUTE = 6000
MAX_LOGGED_RELOADS = 1000

# Built once, as a crowd may arrive within seconds.
_RUN_OF_BROWSER = (
    select(Run)
    .filter_by(**{name: bindparam(name) for name in ("study_id", "rehearsal", "browser")})
    .order_by(Run.last_seen_at.desc())
    .limit(1)
)


@dataclass(frozen=True)
class Arrival:
    ids: Ids
    tab: str
    browser: str
    rehearsal: bool
    moving_token: str = ""
    """The token of a link with which an experimenter lets a run go on from another device."""
    device: str = "computer"
    signed_token: str = ""
    address: str = ""
    condition: str = ""
    """The condition that the link or the experimenter names, if any."""
    parameters: Mapping[str, str] = field(default_factory=dict)
    is_supervised: bool = False
    """Whether an experimenter has said who this is, which is proof enough to resume their run."""

    @property
    def variant(self) -> str:
        """Return the submission ID for a preview, or else "", so that each preview has its own record."""
        return self.ids.submission if self.ids.is_preview else ""

    def hold(self, design: Design) -> Hold:
        if self.ids.is_preview:
            return Hold.PREVIEW
        return Hold.NONE if design.source.is_confirmed(self.ids) else Hold.UNCONFIRMED


def is_rehearsal(study: Study, secret: str) -> bool:
    """Return whether a link has the study's rehearsal secret. Refuse a wrong secret."""
    if secret and not compare_digest(secret.encode(), study.secret.encode()):
        raise RefusalError("unknown")
    return bool(secret)


def join(study: Study, arrival: Arrival) -> Run:
    """Resume or start the arrival's run, and give it to the arrival's tab. This is safe to repeat."""
    source, is_of_visitor = current_design(study).source, not (arrival.rehearsal or arrival.is_supervised)
    if is_of_visitor and (source.is_supervised or not source.has_ids):
        arrival = replace(arrival, ids=Ids("", "", ""))  # only the browser says who this is
    run = _moved_run(study, arrival) or _own_run(study, arrival)
    if is_of_visitor and source.is_supervised and (run is None or run.stage in ENDINGS):
        raise RefusalError("hand_over")  # the next person never sees the last one's ending
    if run is None:
        if not (source.has_ids or arrival.ids.participant):
            arrival = replace(arrival, ids=Ids(_anonymous_id(arrival.tab), "", ""))
        _admit(study, arrival)
        lock(study)  # one at a time, so that conditions and pseudonyms are counted right
        records = records_with_id(study, arrival.rehearsal, arrival.ids.participant)
        run = _proven(_run_among(records, study, arrival), arrival) or _start(study, records, arrival)
    if run.tab != arrival.tab and not _claim(run, arrival):
        db.session.rollback()
        return join(study, arrival)
    commit_and_keep()
    return run


def _anonymous_id(tab: str) -> str:
    """Return a readable anonymous ID, derived from the tab so that a repeated request finds its run."""
    code = b32encode(sha256(tab.encode()).digest()).decode().translate(str.maketrans("IO", "89"))
    return f"{code[:4]}-{code[4:8]}-{code[8:12]}"


def _run_of_browser(study: Study, arrival: Arrival, browser: str) -> Run | None:
    place = {"study_id": study.id, "rehearsal": arrival.rehearsal, "browser": browser}
    return db.session.scalar(_RUN_OF_BROWSER, place)


def _moved_run(study: Study, arrival: Arrival) -> Run | None:
    if not arrival.moving_token:
        return None
    lock(study)  # so that only one browser can use the token
    if run := _run_of_browser(study, arrival, MOVED + arrival.moving_token):
        return run
    run = _run_of_browser(study, arrival, arrival.browser)
    if run is None and not arrival.ids.participant:
        raise RefusalError("already_taken")  # a used link must not start an anonymous person anew
    db.session.commit()
    return None


def _own_run(study: Study, arrival: Arrival) -> Run | None:
    if arrival.ids.participant:
        records = records_with_id(study, arrival.rehearsal, arrival.ids.participant)
        return _proven(_run_among(records, study, arrival), arrival)
    if current_design(study).source.shares_browsers:
        raise RefusalError("ask_id")
    return _proven(_run_of_browser(study, arrival, arrival.browser), arrival)


def _run_among(records: dict[str, Person], study: Study, arrival: Arrival) -> Run | None:
    """Return the run that this ID has in the study. Someone who has taken part cannot preview it."""
    people = (records[variant] for variant in dict.fromkeys(["", arrival.variant]) if variant in records)
    return next(filter(None, (person.run_in(study.id) for person in people)), None)


def _proven(run: Run | None, arrival: Arrival) -> Run | None:
    """Return the run, or refuse an arrival who has no right to it."""
    if run is None:
        return None
    # The run's code would complete a submission that it does not belong to. One that was begun with a typed
    # ID, and has given no code yet, becomes that of the first submission that it is opened under.
    if arrival.ids.submission not in ("", run.session_id) and (
        run.session_id or run.stage in ENDINGS or arrival.ids.is_preview
    ):
        raise RefusalError("taken_part")
    proofs = (run.browser, arrival.browser), (run.tab, arrival.tab), (run.session_id, arrival.ids.submission)
    is_proven = any(stored and compare_digest(stored, given) for stored, given in proofs)
    holds_nothing = run.stage == Stage.CONSENT and not run.session_id
    if not (is_proven or holds_nothing or arrival.is_supervised):
        raise RefusalError("already_taken")
    return run


def _admit(study: Study, arrival: Arrival) -> None:
    """Refuse an arrival who fails any check that needs no lock. One check may call Prolific."""
    design = current_design(study)
    _check_open(study, arrival)
    _check_device(design, arrival)
    if design.source.pays and design.enrolment.signed_links_workspace and not arrival.rehearsal:
        _check_signature(design.enrolment.signed_links_workspace, arrival)
    if not arrival.ids.participant:
        raise RefusalError("ask_id")
    held = None if arrival.is_supervised else _run_of_browser(study, arrival, arrival.browser)
    if held and id_key(arrival.ids.participant) in held.person.former_names:
        raise RefusalError("already_taken")  # the address still has the ID that was corrected
    if design.link_names_condition and not (arrival.rehearsal or _named_condition(design, arrival)):
        raise RefusalError("bad_link")


def _named_condition(design: Design, arrival: Arrival) -> str:
    """Return the condition that the arrival names, or "" if it names none or may not choose."""
    if not (arrival.rehearsal or arrival.is_supervised or design.link_names_condition):
        return ""
    alike = [name for name in design.conditions if name.lower() == arrival.condition.strip().lower()]
    return arrival.condition if arrival.condition in alike else alike[0] if len(alike) == 1 else ""


def _check_signature(workspace: str, arrival: Arrival) -> None:
    from ...prolific.signed_links import is_signed  # few studies need its 9 MB

    db.session.commit()  # gives back the connection while Prolific is asked
    url = current_config().prolific_url
    if not is_signed(
        arrival.signed_token, arrival.ids, workspace=workspace, address=arrival.address, prolific_url=url
    ):
        raise RefusalError("bad_link")


def _check_open(study: Study, arrival: Arrival) -> None:
    if study.status != "open" and not arrival.rehearsal:
        raise RefusalError("closed")


def _check_device(design: Design, arrival: Arrival) -> None:
    if arrival.device == "phone" and not design.enrolment.allow_phones:
        raise RefusalError("unsuitable_device")


def _check_not_barred(study: Study, person: Person, arrival: Arrival) -> None:
    """Refuse someone whose run here was deleted or lost, or who has withdrawn from the series."""
    if payee := person.payee_in(study.id):
        is_same_submission = arrival.ids.submission in ("", payee.session_id)
        raise RefusalError("not_invited" if is_same_submission else "taken_part")
    if person.is_withdrawn:
        raise RefusalError("not_invited")


def _start(study: Study, records: dict[str, Person], arrival: Arrival) -> Run:
    _check_open(study, arrival)
    design, person = current_design(study), records.get(arrival.variant)
    if "" in records:
        _check_not_barred(study, records[""], arrival)
    if not (arrival.rehearsal or arrival.is_supervised or arrival.ids.is_preview):
        check_turn_has_come(study, person)
    if is_full(study, arrival.rehearsal, design, arrival.ids.study):
        raise RefusalError("full")
    conditions, named = open_conditions(study, conditions_had(person)), _named_condition(design, arrival)
    condition = named if named in conditions else next_condition(study, arrival.rehearsal, design, conditions)
    if person is None:
        _check_rate(study, arrival.rehearsal)
        person = add_person(study, arrival.rehearsal, arrival.ids.participant, arrival.variant)
    give_pseudonym(study, person)
    run = Run(
        study_id=study.id,
        rehearsal=arrival.rehearsal,
        person=person,
        revision_id=study.revision_id,
        condition=condition,
        prolific_study_id=arrival.ids.study,
        session_id=arrival.ids.submission,
        link=_kept_parameters(design, arrival),
        hold=arrival.hold(design),
        restored_at=None if arrival.rehearsal else study.restored_at,
        device=arrival.device,
        browser=arrival.browser,
        tab=arrival.tab,
        openings=int(not arrival.is_supervised),  # its page is opened next
    )
    db.session.add(run)
    return run


def _kept_parameters(design: Design, arrival: Arrival) -> dict[str, str]:
    return {
        name: value for name, value in arrival.parameters.items() if name in design.enrolment.keep_parameters
    }


def _check_rate(study: Study, rehearsal: bool) -> None:
    people = study.series.rehearsal_people if rehearsal else study.series.live_people
    if people >= MAX_ARRIVALS_A_MINUTE:
        earlier = (
            select(Run.arrived_at)
            .join(Person)
            .where(Person.series_id == study.series_id, Person.rehearsal == rehearsal)
            .where(Person.number == people + 1 - MAX_ARRIVALS_A_MINUTE)
        )
        if (arrived_at := db.session.scalar(earlier)) and now() - arrived_at < timedelta(minutes=1):
            raise RefusalError("busy")


def _claim(run: Run, arrival: Arrival) -> bool:
    """Give the run to the arrival's tab and browser, and return whether that succeeded.

    It fails if the run has just been deleted or consented to.
    """
    if run.stage not in ENDINGS:
        _check_device(run_design(run), arrival)
    as_read = update(Run).filter_by(id=run.id, **{"stage": run.stage} if run.stage == Stage.CONSENT else {})
    if not db.session.scalar(as_read.values(tab=arrival.tab, browser=arrival.browser).returning(Run.id)):
        return False
    if not run.session_id:
        run.session_id, run.prolific_study_id = (
            arrival.ids.submission,
            arrival.ids.study or run.prolific_study_id,
        )
    db.session.flush()  # from here on the older tab can answer nothing, so what is read next stays true
    db.session.refresh(run)
    if run.stage in ENDINGS:
        return True
    if run.stage == Stage.CONSENT:
        run.device = arrival.device
    run.openings += 1
    run.last_seen_at = now()
    if run.stage in (Stage.PRACTICE, Stage.TASK):
        run.reloads += 1
    if 1 < run.openings <= MAX_LOGGED_RELOADS:
        db.session.add(Event(run_id=run.id, position=run.position, stage=run.stage, kind="reload"))
    return True

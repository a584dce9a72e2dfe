"""Deleting data. Each asks first, and shows the uploads and results that may hold the same people."""

from typing import Any

from flask import abort, flash, g, render_template, request, url_for
from flask.typing import ResponseReturnValue

from ...errors import PolyarmError
from ...store.jobs import file_names
from ...store.people import Person
from ...study.managing import erasure
from ...study.managing.copies import possible_copies, uploads_and_results
from ...study.managing.people import person_numbered
from ...study.managing.revisions import current_design
from ...study.managing.runs import last_arrival
from ...study.managing.series import sessions_of
from ...study.managing.sessions import people_of
from ...study.paying.batches import latest_batch
from .blueprints import done, study_pages
from .forms import confirmation
from .run_pay import PAYEE, find_payee
from .runs import RUN, find_run
from .stale import confirms

LOOK_AGAIN = "Nothing is deleted. Look at it again before you go on."


def _find_person(number: int, among: str = "runs") -> Person:
    """Return the person with this pseudonym number, or with this withdrawal ID, or abort with 404."""
    person = (
        person_numbered(g.study, g.rehearsal, number) if among == "runs" else find_payee(among, number).person
    )
    if person is None or person.is_withdrawn:
        abort(404, "There is no such person. Their data may have been deleted.")
    return person


def _copy_facts() -> object:
    """Return each upload's and result's ID and file names. A job that still runs has no files yet."""
    return [(job.id, file_names(job.id)) for job in uploads_and_results()]


def _person_facts(number: int, among: str = "runs") -> object:
    records = erasure.records_of(g.study, _find_person(number, among))
    runs = [(run.id, run.stage, run.consent, run.overruled_as) for record in records for run in record.runs]
    return records[0].external_id, runs, _copy_facts()


def _asking(template: str, people: list[Person], **shown: Any) -> str:
    """Draw a page that asks before it deletes these people's data."""
    live = [person for person in people if not person.rehearsal]
    sessions = {session.id: session for session in sessions_of(g.study)}
    return render_template(template, copies=possible_copies(live) if live else [], sessions=sessions, **shown)


def _copies_to_delete() -> set[int]:
    """Return the IDs of the ticked jobs. Each that was listed as a likely copy needs an answer."""
    answers = {int(job): request.form.get(f"copy-{job}") for job in request.form.getlist("listed", int)}
    if None in answers.values():
        raise PolyarmError(
            "Nothing is deleted. Say of each upload and result that is listed whether it goes."
        )
    return {job for job, answer in answers.items() if answer == "delete"} | {
        *request.form.getlist("also", int)
    }


def _of_copies(deleted: set[int]) -> str:
    """Return the sentences that say what became of the uploads and results."""
    kept = len({*request.form.getlist("listed", int)} - deleted)
    return f" Uploads and results deleted: {len(deleted):,}." * bool(deleted) + (
        f" Listed, and kept as you chose: {kept:,}." * bool(kept)
    )


@study_pages.route(f"{PAYEE}/withdraw", methods=["GET", "POST"])
@confirms(_person_facts, LOOK_AGAIN)
def withdraw(among: str, number: int) -> ResponseReturnValue:
    person = _find_person(number, among)
    name, records, here = (
        person.pseudonym or person.label,
        erasure.records_of(g.study, person),
        person.run_in(g.study.id),
    )
    if request.method == "GET":
        runs = [run for record in records for run in record.runs]
        keeps_id = any(
            current_design(session).source.pays
            for session in sessions_of(g.study)
            if person.payee_in(session.id)
        )
        return _asking("admin/withdraw.html", records, person=person, runs=runs, here=here, keeps_id=keeps_id)
    copies, has_sessions = _copies_to_delete(), len(sessions_of(g.study)) > 1
    if "only-here" in request.form and here and len(person.runs) > 1:
        erasure.withdraw_from_session(g.study, here, g.who, copies)
        message = f"The data of {name} in {g.study.name} is deleted. Their other sessions stay."
    else:
        erasure.withdraw(g.study, person, g.who, copies)
        message = f"The data of {name} is deleted{' from all sessions' * has_sessions}."
    return done(message + _of_copies(copies), ".runs")


@study_pages.route(f"{RUN}/discard", methods=["GET", "POST"])
@confirms(lambda number: (_person_facts(number), find_run(number).due_pennies), LOOK_AGAIN)
def discard(number: int) -> ResponseReturnValue:
    run = find_run(number)
    name = run.pseudonym
    if request.method == "GET":
        if obstacle := erasure.obstacle_to_discarding(run):
            raise PolyarmError(obstacle)
        return _asking("admin/discard.html", [run.person], run=run)
    erasure.discard(g.study, run, g.who, copies := _copies_to_delete())
    return done(f"The run of {name} is discarded, and its ID can start again.{_of_copies(copies)}", ".runs")


@study_pages.route("/clear-rehearsals", methods=["GET", "POST"])
@confirms(lambda: last_arrival(g.study, rehearsal=True))
def clear_rehearsals() -> ResponseReturnValue:
    if request.method == "GET":
        consequence = "All bots' runs and your own tries go, with their reports and batches. Live runs stay."
        return confirmation("Clear the rehearsals?", consequence, "Clear", url_for(".data"))
    erasure.clear_rehearsals(g.study, g.who)
    return done("The rehearsals are cleared.", ".watch", mode="rehearsal")


def _study_facts() -> object:
    return g.study.revision_id, last_arrival(g.study, False), latest_batch(g.study, False), _copy_facts()


@study_pages.route("/delete", methods=["GET", "POST"])
@confirms(_study_facts, LOOK_AGAIN)
def delete_study() -> ResponseReturnValue:
    name = g.study.name
    if request.method == "GET":
        if not g.study.was_deleted and (obstacle := erasure.obstacle_to_deleting(g.study)):
            flash(f"It cannot be deleted yet. {obstacle}", "warn")
        is_last = len(sessions_of(g.study)) == 1
        people = [person for person in people_of(g.study, False) if is_last or person.run_in(g.study.id)]
        return _asking("admin/delete_study.html", people)
    if request.form["retyped"].strip() != name:
        raise PolyarmError(f"Nothing is deleted. To confirm, type {name}.")
    erasure.delete_study(g.study, g.who, copies := _copies_to_delete())
    return done(f"{name} is deleted.{_of_copies(copies)}", "admin.studies")

"""Deleting a person's data, a run, the rehearsals or a study, with the copies that the server holds."""

from collections.abc import Collection

from sqlalchemy import delete, select, true

from ...errors import PolyarmError
from ...store.base import db, now
from ...store.jobs import Job
from ...store.ledger import UNSETTLED, Batch, Discrepancy, Withdrawal
from ...store.marks import note_marks
from ...store.people import Person
from ...store.runs import Run, Schedule
from ...store.standing import Hold, Payee
from ...store.studies import Series, Study
from ..paying.batches import is_in_ledger, leave_earlier_lists
from ..paying.holds import runs_on_hold
from ..paying.payments import payees, total_owed
from ..paying.restored import unchecked
from ..taking_part.places import is_playing
from . import marks
from .audit import forget_reasons, forget_reasons_about, log
from .people import commit_and_forget, give_pseudonym, records_with_id
from .rehearsals import delete_rehearsals
from .revisions import current_design
from .series import sessions_of, visits_of
from .studies import lock, lock_person


def records_of(study: Study, person: Person) -> list[Person]:
    """Return the person's record and any other with the same ID, such as that of a preview."""
    others = records_with_id(study, person.rehearsal, person.external_id).values()
    return [person, *(other for other in others if other is not person and other.number)]


def withdraw(study: Study, person: Person, who: str, copies: Collection[int] = ()) -> None:
    """Delete a person's data from all sessions, keeping the record of their pay.

    The uploads and results whose job IDs are in `copies` are deleted too.
    """
    lock_person(study, person)
    if person.is_withdrawn:
        raise PolyarmError("The data of this person was deleted a moment ago.")
    withdraw_records(study, records_of(study, person), who, copies)


def withdraw_records(study: Study, records: list[Person], who: str, copies: Collection[int] = ()) -> None:
    """Delete the data of these person records, which share one ID, from all sessions."""
    sessions, rehearsal, key = sessions_of(study), records[0].rehearsal, records[0].key
    findings = delete(Discrepancy).filter_by(rehearsal=rehearsal, prolific_pid=records[0].external_id)
    db.session.execute(findings.where(Discrepancy.study_id.in_([session.id for session in sessions])))
    for person in records:
        forget_reasons_about(sessions, person)
        marks.note_of(
            person, [person.mark, *(visit.mark for visit in visits_of(person).values() if visit.mark)]
        )
        if not person.runs:
            log(who, study, f"withdrew {person.label}")
        for run in person.runs:
            _replace_by_withdrawal(run, who)
        person.number, person.is_withdrawn, person.past_sessions, person.former_names = None, True, {}, []
    for other in db.session.scalars(select(Person).filter_by(series_id=study.series_id)):
        if key in other.former_names:  # someone else was once given their ID by mistake
            other.former_names = [name for name in other.former_names if name != key]
    _finish_deleting(study, rehearsal, copies)


def withdraw_from_session(study: Study, run: Run, who: str, copies: Collection[int] = ()) -> None:
    """Delete a person's data from this session alone.

    The other sessions still know which condition the person had.
    """
    lock_person(study, person := run.person)
    if len(person.runs) == 1 and not person.past_sessions:
        withdraw_records(study, [person], who, copies)
        return
    forget_reasons_about([study], person)
    _keep_visit(study, run)
    _replace_by_withdrawal(run, who)
    _finish_deleting(study, person.rehearsal, copies)


def obstacle_to_discarding(run: Run) -> str:
    """Return why the run cannot be discarded, or "" if it can."""
    if is_in_ledger(run):
        return f"{run.pseudonym} is in the ledger. Take them out of it under Payments, or delete their data."
    return ""


def discard(study: Study, run: Run, who: str, copies: Collection[int] = ()) -> None:
    """Delete a run that was begun by mistake, as if it had never been. Its ID can then start again."""
    lock_person(study, run.person)
    if obstacle := obstacle_to_discarding(run):
        raise PolyarmError(obstacle)
    rehearsal = run.rehearsal
    forget_reasons_about([study], run.person)
    log(who, study, f"discarded the run of {run.label}")
    leave_earlier_lists(run)
    delete_as_mistake(run)
    _finish_deleting(study, rehearsal, copies)


def delete_as_mistake(run: Run) -> None:
    """Add a run's deletion to the transaction, and list it so that a restore discards the run too."""
    marks.note_of(run.person, [marks.of_discard(run)])
    _delete_run(run)


def _delete_run(run: Run) -> None:
    """Add the deletion of a run, with its trials and its own schedule, to the transaction."""
    person, own_schedule = run.person, delete(Schedule).filter_by(id=run.schedule_id, yoke=None)
    db.session.execute(delete(Run).filter_by(id=run.id))
    db.session.execute(own_schedule)
    db.session.expire(person, ["runs"])


def _replace_by_withdrawal(run: Run, who: str) -> None:
    """Replace the run by a withdrawal, which is paid as the run would have been."""
    study = db.session.get_one(Study, run.study_id)
    marks.note_of(run.person, marks.of_withdrawal(run))
    if run.hold != Hold.PREVIEW:
        kept = (column.name for column in Withdrawal.__table__.columns if column.name != "id")
        db.session.add(Withdrawal(**{name: getattr(run, name) for name in kept}))
    log(who, study, f"withdrew {run.label}")
    study.changed_at = now()
    _delete_run(run)


def _keep_visit(study: Study, payee: Payee) -> None:
    """Note on the person's record what other sessions need to know of a run before it is deleted."""
    person, has_played = payee.person, payee.consented_at if isinstance(payee, Run) else payee.has_finished
    if has_played and payee.hold != Hold.PREVIEW and not person.is_withdrawn:
        give_pseudonym(study, person)  # by which they are listed under Sessions
        person.past_sessions = person.past_sessions | {study.name: visits_of(person)[study.name]._asdict()}


def _finish_deleting(study: Study, rehearsal: bool, copies: Collection[int]) -> None:
    """Delete the reports of the series, since any of them may be of all sessions, and commit."""
    sessions = [session.id for session in sessions_of(study)]
    reports = delete(Job).filter_by(rehearsal=rehearsal, kind="report")
    db.session.execute(reports.where(Job.study_id.in_(sessions)))
    delete_copies(copies)
    study.changed_at = now()
    commit_and_forget(study.series_id, deletes_live_data=not rehearsal)


def delete_copies(copies: Collection[int]) -> None:
    """Delete the uploads and results with these job IDs, and the stored readings of those uploads."""
    for job in db.session.scalars(select(Job).filter_by(study_id=None)).all() if copies else ():
        if job.id in copies or (job.kind == "reading" and job.options["upload"] in copies):
            note_marks([marks.of_job(job)])
            db.session.delete(job)


def clear_rehearsals(study: Study, who: str) -> None:
    lock(study)
    delete_rehearsals(study, who)
    db.session.commit()


def obstacle_to_deleting(study: Study) -> str:
    """Return why the study cannot be deleted yet, or "" if it can."""
    design = current_design(study)
    playing = select(Run.id).where(Run.of(study.id, rehearsal=False), is_playing(design))
    unsent = (
        select(Batch.id).filter_by(study_id=study.id, rehearsal=False).where(Batch.delivery.in_(UNSETTLED))
    )
    if study.status == "open":
        return f"{study.name} is open; close it first."
    if db.session.scalar(playing.limit(1)):
        return f"Someone is still playing {study.name}; wait until they have finished or left."
    if study.backup_at:
        return f"{study.name} was restored, and may owe people who came after the backup; finish the checks."
    if owed := total_owed(study, rehearsal=False):
        return f"{study.name} still owes {design.pay.written(owed)}; pay it first."
    if runs_on_hold(study, rehearsal=False, previews=False) or unchecked(study):
        return f"{study.name} has pay on hold; decide under Payments whether to pay it."
    if db.session.scalar(unsent.limit(1)):
        return f"{study.name} has a batch that is not marked as taken by Prolific; settle it under Payments."
    return ""


def delete_study(study: Study, who: str, copies: Collection[int] = ()) -> None:
    """Delete a study, and the uploads and results whose job IDs are in `copies`.

    The study's log entries stay, and so does what other sessions need to know of its participants.
    """
    lock(study)
    # A study that had been deleted had been paid for, whatever the backup that brought it back says.
    if not study.was_deleted and (obstacle := obstacle_to_deleting(study)):
        raise PolyarmError(obstacle)
    series_id, sessions = study.series_id, [session.id for session in sessions_of(study)]
    had_live_people = study.series.live_people > 0
    if len(sessions) > 1:
        for payee in payees(study, False, lambda kind: true()):
            _keep_visit(study, payee)
        if (enrolment := current_design(study).enrolment).follows:
            study.series.deleted_rules = study.series.deleted_rules | {study.name: enrolment.later_condition}
    for report in db.session.scalars(select(Job).where(Job.study_id.in_(sessions))).all():
        if study.id in report.options.get("sessions", ()):
            db.session.delete(report)
    delete_copies(copies)
    note_marks([study.mark])
    forget_reasons(study)
    log(who, study, "deleted the study")
    db.session.execute(delete(Run).filter_by(study_id=study.id))
    db.session.execute(delete(Study).filter_by(id=study.id))
    if len(sessions) == 1:
        db.session.execute(delete(Series).filter_by(id=series_id))
    commit_and_forget(series_id, deletes_live_data=had_live_people)

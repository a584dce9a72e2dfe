"""Finding a person's record, making one, and forgetting what is no longer needed of it."""

from sqlalchemy import bindparam, delete, select, text
from sqlalchemy.orm import selectinload

from ...store.accounts import SentForm
from ...store.base import db
from ...store.engine import current_config
from ...store.ledger import Withdrawal
from ...store.migration import upgrade_copies
from ...store.people import Person, id_key
from ...store.standing import Standing
from ...store.studies import Study
from .audit import forget_reasons_about
from .revisions import current_design

# Built once, as a crowd may arrive within seconds.
_WITH_KEY = select(Person).filter_by(**{name: bindparam(name) for name in ("series_id", "rehearsal", "key")})


def records_with_id(study: Study, rehearsal: bool, external_id: str) -> dict[str, Person]:
    """Return the records with this ID in the study's series, by their variant."""
    place = {"series_id": study.series_id, "rehearsal": rehearsal, "key": id_key(external_id)}
    return {person.variant: person for person in db.session.scalars(_WITH_KEY, place)}


def person_with_id(study: Study, rehearsal: bool, external_id: str) -> Person | None:
    return records_with_id(study, rehearsal, external_id).get("")


def person_numbered(study: Study, rehearsal: bool, number: int) -> Person | None:
    return db.session.scalar(
        select(Person).filter_by(series_id=study.series_id, rehearsal=rehearsal, number=number)
    )


def add_person(study: Study, rehearsal: bool, external_id: str, variant: str = "") -> Person:
    """Add a record without a pseudonym to the transaction, which must hold the lock."""
    person = Person(series_id=study.series_id, rehearsal=rehearsal, variant=variant)
    person.identify_as(external_id)
    db.session.add(person)
    return person


def give_pseudonym(study: Study, person: Person) -> None:
    """Give the person the next pseudonym of the series, unless they have one. Hold the lock first."""
    if not person.number:
        counter = "rehearsal_people" if person.rehearsal else "live_people"
        person.number = getattr(study.series, counter) + 1
        setattr(study.series, counter, person.number)


def forget_unneeded(series_id: int) -> bool:
    """Delete unused person records, and the IDs of withdrawn people that are no longer needed.

    Return whether the ID of a withdrawn live participant was deleted.
    """
    db.session.flush()
    db.session.expire_all()
    has_forgotten = False
    without_runs = select(Person).filter_by(series_id=series_id).where(~Person.runs.any())
    for person in db.session.scalars(without_runs.options(selectinload(Person.withdrawals))).all():
        withdrawals = list(person.withdrawals)
        if person.is_withdrawn and person.key and not any(map(_needs_id, withdrawals)):
            sessions = list(db.session.scalars(select(Study).filter_by(series_id=series_id)))
            forget_reasons_about(sessions, person)  # any that were typed since they withdrew
            person.identify_as("")
            has_forgotten |= not person.rehearsal
            for unpaid in [withdrawal for withdrawal in withdrawals if not withdrawal.entered_pennies]:
                withdrawals.remove(unpaid)
                db.session.delete(unpaid)
        if not (withdrawals or person.past_sessions):
            db.session.delete(person)
    return has_forgotten


def _needs_id(withdrawal: Withdrawal) -> bool:
    """Return whether a withdrawn person's ID is needed, for Prolific's blocklist or an unpaid bonus."""
    is_open = withdrawal.owed_pennies > 0 and withdrawal.standing != Standing.REFUSED
    source = current_design(db.session.get_one(Study, withdrawal.study_id)).source
    return source.pays or is_open or withdrawal.is_cut_short


def commit_and_forget(series_id: int, deletes_live_data: bool = False) -> None:
    """Delete person records and IDs that are no longer needed, and commit.

    If live data was deleted, also clear its traces from refused forms, pre-upgrade copies and SQLite's log.
    """
    leaves_traces = forget_unneeded(series_id) or deletes_live_data
    if leaves_traces:
        # A refused form may hold an ID or a typed reason.
        db.session.execute(delete(SentForm).where(SentForm.answer.is_not(None)))
    db.session.commit()
    if not leaves_traces:
        return
    for copy in upgrade_copies(db.engine, current_config().data):
        copy.unlink(missing_ok=True)
    if db.engine.dialect.name == "sqlite":
        db.session.execute(text("PRAGMA wal_checkpoint(TRUNCATE)"))  # its log would keep the old pages
        db.session.commit()

"""The log of who did what, and when."""

import re

from sqlalchemy import Select, func, select

from ...errors import PolyarmError
from ...store.base import db
from ...store.people import Person, id_key
from ...store.runs import Run
from ...store.studies import LogEntry, Study

MAX_REASON_LENGTH = 500
WITH_REASON = re.compile(
    r"((?:set the bonus of|corrected the pay of|included|excluded|kept the data of) [^:]+): .*"
)


def read_reason(text: str) -> str:
    """Return a typed reason with its white space tidied, or raise if it is empty or too long."""
    reason = " ".join(text.replace("\0", "").split())
    if not 0 < len(reason) <= MAX_REASON_LENGTH:
        raise PolyarmError(f"Give a reason for the log, in up to {MAX_REASON_LENGTH} characters.")
    return reason


def log(who: str, study: Study, action: str) -> None:
    """Add an entry to the transaction under way. Name a run by its pseudonym, never its person's ID."""
    db.session.add(LogEntry(who=who, study=study.name, action=action))


def forget_reasons(study: Study) -> None:
    """Remove the typed reasons from all of the study's log entries."""
    for entry in db.session.scalars(select(LogEntry).filter_by(study=study.name)):
        if found := WITH_REASON.fullmatch(entry.action):
            entry.action = found[1]


def forget_reasons_about(sessions: list[Study], person: Person) -> None:
    """Delete each typed reason that names the person by an ID, or by a pseudonym in these sessions."""
    # A code such as 7 or S1 means something else in another study.
    is_distinctive = len(person.external_id) > 4 and not person.external_id.isalpha()
    ids = {person.external_id, *(run.session_id for run in person.runs)} - {""}
    prefix = "rehearsal " * person.rehearsal
    labels = [re.escape(prefix + name) for name in filter(None, [person.pseudonym, *person.former_names])]
    by_id = re.compile(rf"(?<![^\W_])({'|'.join(re.escape(id_key(known)) for known in ids)})(?![^\W_])")
    by_pseudonym = re.compile(rf"(?<!rehearsal )\b({'|'.join(labels)})\b")

    def names_them(text: str, is_in_sessions: bool) -> bool:
        has_id = (is_in_sessions or is_distinctive) and by_id.search(id_key(text))
        return bool(has_id or (labels and is_in_sessions and by_pseudonym.search(id_key(text))))

    names, study_ids = {session.name for session in sessions}, {session.id for session in sessions}
    for entry in db.session.scalars(select(LogEntry).where(LogEntry.action.contains(": "))):
        if (found := WITH_REASON.fullmatch(entry.action)) and names_them(entry.action, entry.study in names):
            entry.action = found[1]
    for run in db.session.scalars(select(Run).where(Run.overrule_reason != "")):
        if names_them(run.overrule_reason, run.study_id in study_ids):
            run.overrule_reason = ""


def log_entries() -> Select[LogEntry]:
    return select(LogEntry).order_by(LogEntry.id.desc())


def latest_entry() -> int:
    """Return the ID of the newest log entry, or 0."""
    return db.session.scalar(select(func.max(LogEntry.id))) or 0


def entries_after(entry: int, study: Study | None) -> list[LogEntry]:
    """Return the last four log entries after the ID `entry`, the oldest first.

    The entries are those of the study, or those about accounts if `study` is None.
    """
    later = log_entries().filter_by(study=study.name if study else "").where(LogEntry.id > entry)
    return list(db.session.scalars(later.limit(4)))[::-1]

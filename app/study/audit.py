"""The log of who did what, and when."""

from sqlalchemy import Select, select

from ..store.base import db
from ..store.studies import LogEntry, Study


def log(who: str, study: Study, action: str) -> None:
    """Add an entry to the transaction under way. Name a run by its pseudonym, never its Prolific ID."""
    db.session.add(LogEntry(who=who, study=study.name, action=action))


def log_entries() -> Select[LogEntry]:
    return select(LogEntry).order_by(LogEntry.id.desc())

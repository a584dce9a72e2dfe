"""Copying a whole database to an SQLite file and back, which also moves a study to PostgreSQL."""

import sqlite3
from collections.abc import Callable
from contextlib import closing
from datetime import datetime
from pathlib import Path

from sqlalchemy import Column, Connection, Engine, MetaData, Table, func, insert, inspect, select

from ..errors import PolyarmError
from ..progress import Progress, no_progress
from .accounts import Invitation, SentForm, SignInAttempt
from .base import Record, UtcTime, begin_snapshot, now
from .copying import copy_rows, copy_rows_of_file, nameless_database, save
from .migration import migrate
from .runs import Run
from .studies import LogEntry

PASSING = {Invitation.__tablename__, SignInAttempt.__tablename__, SentForm.__tablename__}
TABLES = [table for table in Record.metadata.sorted_tables if table.name not in PASSING]
STAMP = Table("backup", MetaData(), Column("made_at", UtcTime))
"""Only a backup has this table."""


def back_up(source: Engine, file: Path, progress: Progress = no_progress) -> None:
    """Write a consistent copy of the database to a new SQLite file, while participants play on."""
    if file.exists():
        raise PolyarmError(f"{file} exists, and is left as it is; give a new name.")
    made_at = now()
    with nameless_database() as (target, draft):
        migrate(target)
        with source.connect() as reading, target.begin() as writing:
            if source.dialect.name == "sqlite":
                copy_rows_of_file(Path(str(source.url.database)), writing, TABLES, progress)
            else:
                begin_snapshot(reading)
                copy_rows(reading, writing, TABLES, progress)
            STAMP.create(writing)
            writing.execute(insert(STAMP).values(made_at=made_at))
        save(draft, file)


def restore(
    file: Path,
    target: Engine,
    before_commit: Callable[[Connection, datetime], None] | None = None,
    progress: Progress = no_progress,
) -> datetime:
    """Copy a backup into an empty database, and return the time at which the backup was made.

    `before_commit` is called with the connection and that time. The file may be of an earlier release, and is
    not changed.
    """
    if Path(f"{file}-wal").exists():
        raise PolyarmError(f"{file} is a database in use; make a copy of it with `polyarm backup`.")
    with nameless_database() as (source, draft):
        if not _load(file, draft):
            raise PolyarmError(f"{file} is not a whole backup; give a file that `polyarm backup` wrote.")
        migrate(source)
        with source.connect() as reading, target.begin() as writing:
            if any(writing.execute(select(table).limit(1)).first() for table in TABLES):
                raise PolyarmError(
                    "The database holds studies or accounts, and is left as it is. "
                    "Set POLYARM_DATA or DATABASE_URL to an empty one."
                )
            copy_rows(reading, writing, TABLES, progress)
            made_at = _made_at(reading)
            if before_commit:
                before_commit(writing, made_at)
    return made_at


def _made_at(backup: Connection) -> datetime:
    """Return the time of a backup: its stamp, or without one the latest activity that it holds."""
    is_stamped = inspect(backup).has_table(STAMP.name)
    columns = [STAMP.c.made_at] if is_stamped else [Run.last_seen_at, LogEntry.at]
    return max(filter(None, (backup.scalar(select(func.max(time))) for time in columns)), default=now())


def _load(file: Path, draft: sqlite3.Connection) -> bool:
    """Load a backup file into `draft`, and return whether the backup is complete and undamaged.

    Its size is checked too, because SQLite fills a last page that is cut short with zeros.
    """
    try:
        with closing(sqlite3.connect(f"{file.resolve().as_uri()}?immutable=1", uri=True)) as backup:
            (size,) = backup.execute(
                "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
            ).fetchone()
            backup.backup(draft)
        return bool(
            size == file.stat().st_size
            and draft.execute("SELECT version_num FROM alembic_version").fetchone()
            and draft.execute("PRAGMA integrity_check").fetchone() == ("ok",)
        )
    except sqlite3.DatabaseError:
        return False

"""Copying a whole database to an SQLite file and back, which also moves a study to PostgreSQL."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import Connection, Engine, Integer, func, insert, select
from sqlalchemy.exc import DatabaseError

from ..errors import PolyarmError
from .accounts import Invitation, SignInAttempt
from .base import Record
from .engine import open_engine, sqlite_url
from .migration import migrate, stored_version

ROWS_AT_ONCE = 2000
PASSING = {Invitation.__tablename__, SignInAttempt.__tablename__}
TABLES = [table for table in Record.metadata.sorted_tables if table.name not in PASSING]


def back_up(source: Engine, file: Path) -> None:
    """The database as it stood at one moment. Participants play on meanwhile."""
    if file.exists():
        raise PolyarmError(f"{file} exists, and is left as it is; give a new name.")
    with TemporaryDirectory(dir=file.parent, prefix=".writing-") as folder:
        draft = Path(folder, file.name)
        draft.touch(mode=0o600)
        target = open_engine(sqlite_url(draft))
        try:
            migrate(target)
            _copy(source, target)
        finally:
            target.dispose()
        draft.replace(file)


def restore(file: Path, target: Engine) -> None:
    """Into an empty database. The file may be of an earlier release, and is not changed."""
    with TemporaryDirectory() as folder:
        source = open_engine(sqlite_url(Path(shutil.copyfile(file, Path(folder, "backup")))))
        try:
            if Path(f"{file}-wal").exists():
                raise PolyarmError(f"{file} is a database in use; make a copy of it with `polyarm backup`.")
            if not _is_backup(source):
                raise PolyarmError(f"{file} is not a whole backup; give a file that `polyarm backup` wrote.")
            migrate(source)
            _copy(source, target)
        finally:
            source.dispose()


def _is_backup(engine: Engine) -> bool:
    try:
        with engine.connect() as connection:
            return (
                bool(stored_version(connection))
                and connection.exec_driver_sql("PRAGMA quick_check").scalar() == "ok"
            )
    except DatabaseError:
        return False


def _copy(source: Engine, target: Engine) -> None:
    with source.connect() as reading, target.begin() as writing:
        if any(writing.execute(select(table).limit(1)).first() for table in TABLES):
            raise PolyarmError(
                "The database holds studies or accounts, and is left as it is. "
                "Set POLYARM_DATA or DATABASE_URL to an empty one."
            )
        _hold_one_moment(reading)
        for table in TABLES:
            at_once = 1 if table.name == "job_file" else ROWS_AT_ONCE
            rows = reading.execute(select(table), execution_options={"yield_per": at_once})
            for some in rows.mappings().partitions():
                writing.execute(insert(table), list(map(dict, some)))
            if (
                writing.dialect.name == "postgresql"
                and "id" in table.c
                and isinstance(table.c.id.type, Integer)
            ):
                writing.execute(
                    select(func.setval(func.pg_get_serial_sequence(table.name, "id"), func.max(table.c.id)))
                )


def _hold_one_moment(connection: Connection) -> None:
    is_sqlite = connection.dialect.name == "sqlite"
    connection.exec_driver_sql("BEGIN" if is_sqlite else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")

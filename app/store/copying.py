"""Copying a database so that a process that is killed leaves no stray copy of people's data."""

import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from sqlalchemy import (
    Connection,
    Engine,
    Integer,
    LargeBinary,
    StaticPool,
    Table,
    TableClause,
    create_engine,
    func,
    insert,
    select,
    sql,
)

from ..progress import Progress, no_progress

ROWS_AT_ONCE = 2000
UNFINISHED = ".unfinished-backup"
ABANDONED_AFTER_S = 600


@contextmanager
def nameless_database() -> Iterator[tuple[Engine, sqlite3.Connection]]:
    """Yield a temporary SQLite database on disk, which the system removes however the process ends."""
    with closing(sqlite3.connect("")) as connection:
        yield (
            create_engine(
                "sqlite://", creator=lambda: connection, poolclass=StaticPool, hide_parameters=True
            ),
            connection,
        )


def copy_rows(
    reading: Connection, writing: Connection, tables: Sequence[Table], progress: Progress = no_progress
) -> None:
    done, total = 0, sum(reading.scalar(select(func.count()).select_from(table)) or 0 for table in tables)
    for table in tables:
        at_once = 1 if any(isinstance(column.type, LargeBinary) for column in table.c) else ROWS_AT_ONCE
        # Between two SQLite databases, JSON and times are copied as the text that they are stored as.
        copied = _untyped(table) if reading.dialect.name == writing.dialect.name == "sqlite" else table
        rows = reading.execute(select(copied), execution_options={"yield_per": at_once})
        names = table.c.keys()
        for some in rows.partitions():
            writing.execute(insert(copied), [dict(zip(names, row, strict=True)) for row in some])
            progress(done := done + len(some), total)
        if writing.dialect.name == "postgresql" and "id" in table.c and isinstance(table.c.id.type, Integer):
            writing.execute(
                select(func.setval(func.pg_get_serial_sequence(table.name, "id"), func.max(table.c.id)))
            )


def copy_rows_of_file(file: Path, writing: Connection, tables: Sequence[Table], progress: Progress) -> None:
    """Copy an SQLite file's rows, as they stand at one moment, without passing them through Python.

    Its pages are not copied whole, since their unused parts could hold what has been deleted.
    """
    writing.exec_driver_sql("ATTACH ? AS source", (str(file),))
    for done, table in enumerate(tables):
        progress(done, len(tables))
        writing.execute(insert(table).from_select(table.c.keys(), select(_untyped(table, "source"))))


def _untyped(table: Table, schema: str | None = None) -> TableClause:
    return sql.table(table.name, *map(sql.column, table.c.keys()), schema=schema)


def save(database: sqlite3.Connection, file: Path) -> None:
    """Write a database to a file, through a draft that is renamed once it is complete.

    If this is cut off, the draft stays in plain sight, and a later backup removes it.
    """
    for stray in file.parent.glob(f"*{UNFINISHED}"):
        with suppress(FileNotFoundError):
            if time.time() - stray.stat().st_mtime > ABANDONED_AFTER_S:
                stray.unlink()
    draft = file.with_name(file.name + UNFINISHED)
    draft.unlink(missing_ok=True)
    draft.touch(mode=0o600)
    try:
        with closing(sqlite3.connect(draft)) as target:
            target.execute("PRAGMA journal_mode=OFF")
            database.backup(target)
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)

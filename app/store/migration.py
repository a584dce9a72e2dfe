"""Bringing a database up to date, safely even when several servers start at once."""

import sqlite3
from contextlib import closing
from importlib.resources import files
from pathlib import Path

from sqlalchemy import Connection, Engine, inspect

from ..errors import PolyarmError

MIGRATIONS = str(files("polyarm.migrations"))
ADVISORY_LOCK = 0x706F6C79


def stored_version(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    return connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()


def migrate(engine: Engine) -> None:
    with engine.connect() as connection:
        if _is_current(connection):
            return
        connection.rollback()
        _lock(connection)
        if not _is_current(connection):  # another server may have been first
            if engine.dialect.name == "sqlite" and (version := stored_version(connection)):
                _keep_copy(Path(str(engine.url.database)), version)
            _upgrade(connection)
        connection.commit()


def _is_current(connection: Connection) -> bool:
    """A migration's file is named after its revision, which is a number."""
    known = [script.name.partition("_")[0] for script in Path(MIGRATIONS, "versions").glob("[0-9]*.py")]
    if (version := stored_version(connection)) and version not in known:
        raise PolyarmError("This database was written by a newer Polyarm, and is untouched. Upgrade Polyarm.")
    return version == max(known)


def _upgrade(connection: Connection) -> None:
    # Imported here, as it would take 12 MB in every serving worker.
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", MIGRATIONS.replace("%", "%%"))
    command.upgrade(config, "head")


def _lock(connection: Connection) -> None:
    if connection.dialect.name == "sqlite":
        connection.exec_driver_sql("BEGIN IMMEDIATE")
    else:
        connection.exec_driver_sql("SET LOCAL lock_timeout = 0")
        connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({ADVISORY_LOCK})")


def _keep_copy(path: Path, version: str) -> None:
    copy = path.with_name(f"{path.stem}-before-upgrade-from-{version}{path.suffix}")
    copy.touch(mode=0o600)
    with closing(sqlite3.connect(path)) as source, closing(sqlite3.connect(copy)) as target:
        source.backup(target)

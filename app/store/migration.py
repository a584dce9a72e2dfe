"""Bringing a database up to date, safely even when several servers start at once."""

import sqlite3
from contextlib import closing
from importlib.resources import files
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection, Engine

from ..errors import PolyarmError

MIGRATIONS = str(files("polyarm.migrations"))
ADVISORY_LOCK = 0x706F6C79


def alembic_config(connection: Connection) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", MIGRATIONS.replace("%", "%%"))
    return config


def stored_version(connection: Connection) -> str | None:
    return MigrationContext.configure(connection).get_current_revision()


def migrate(engine: Engine) -> None:
    with engine.connect() as connection:
        if _is_current(connection):
            return
        connection.rollback()
        _lock(connection)
        if not _is_current(connection):  # another server may have been first
            if engine.dialect.name == "sqlite" and (version := stored_version(connection)):
                _keep_copy(Path(str(engine.url.database)), version)
            command.upgrade(alembic_config(connection), "head")
        connection.commit()


def _is_current(connection: Connection) -> bool:
    scripts, version = ScriptDirectory.from_config(alembic_config(connection)), stored_version(connection)
    if version and version not in {script.revision for script in scripts.walk_revisions()}:
        raise PolyarmError("This database was written by a newer Polyarm, and is untouched. Upgrade Polyarm.")
    return version == scripts.get_current_head()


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

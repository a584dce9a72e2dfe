"""Bringing a database up to date, safely even when several servers start at once."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from importlib.resources import files
from pathlib import Path

from sqlalchemy import Connection, Engine, MetaData, inspect, text

from ..config import DATABASE_FILE, Config
from ..errors import PolyarmError
from .copying import copy_rows, nameless_database, save

MIGRATIONS = str(files("polyarm.migrations"))
ADVISORY_LOCK = 0x706F6C79


def stored_version(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    return connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()


def migrate(engine: Engine, config: Config | None = None) -> None:
    """Upgrade the database to the latest schema. With a `config`, first save a copy of it as it is."""
    with engine.connect() as connection:
        if _is_current(connection):
            return
        connection.rollback()
        with _without_cascades(connection):
            _lock(connection)
            if not _is_current(connection):  # another server may have been first
                if config and (version := stored_version(connection)):
                    _keep_copy(connection, version, _copy_path(engine, config.data, version), config)
                _upgrade(connection)
            connection.commit()


@contextmanager
def _without_cascades(connection: Connection) -> Iterator[None]:
    """Turn SQLite's foreign keys off within the block.

    SQLite alters a table by dropping it and making it anew, which would delete the rows that refer to it.
    """
    is_enforced = connection.dialect.name == "sqlite" and connection.scalar(text("PRAGMA foreign_keys"))
    if is_enforced:
        connection.execute(text("PRAGMA foreign_keys=OFF"))
    try:
        yield
    finally:
        connection.rollback()  # the setting cannot change within a transaction
        if is_enforced:
            connection.execute(text("PRAGMA foreign_keys=ON"))


def _is_current(connection: Connection) -> bool:
    """Return whether the database has the latest schema, or raise if a newer Polyarm wrote it.

    The versions are read from the names of the migrations' files, which begin with their numbers.
    """
    known = [script.name.partition("_")[0] for script in Path(MIGRATIONS, "versions").glob("[0-9]*.py")]
    if (version := stored_version(connection)) and version not in known:
        raise PolyarmError("This database was written by a newer Polyarm, and is untouched. Upgrade Polyarm.")
    return version == max(known)


def _upgrade(connection: Connection, version: str = "head") -> None:
    # Imported here, as it would take 12 MB in every serving worker.
    from alembic import command
    from alembic import config as alembic_config

    config = alembic_config.Config(attributes={"connection": connection})
    config.set_main_option("script_location", MIGRATIONS.replace("%", "%%"))
    command.upgrade(config, version)


def _lock(connection: Connection) -> None:
    if connection.dialect.name == "sqlite":
        connection.exec_driver_sql("BEGIN IMMEDIATE")
    else:
        connection.exec_driver_sql("SET LOCAL lock_timeout = 0")
        connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({ADVISORY_LOCK})")


def upgrade_copies(engine: Engine, data: Path) -> list[Path]:
    """Return the paths of the copies that were made before upgrades, including unfinished ones."""
    pattern = _copy_path(engine, data, "*")
    return list(pattern.parent.glob(f"{pattern.name}*"))


def _copy_path(engine: Engine, data: Path, version: str) -> Path:
    beside = Path(str(engine.url.database)) if engine.dialect.name == "sqlite" else data / DATABASE_FILE
    return beside.with_name(f"{beside.stem}-before-upgrade-from-{version}{beside.suffix}")


def _keep_copy(source: Connection, version: str, copy: Path, config: Config) -> None:
    """Save a copy of the database in its old schema, which the earlier release can restore."""
    if source.dialect.name == "sqlite":
        with closing(sqlite3.connect(str(source.engine.url.database))) as unlocked:
            return save(unlocked, copy)
    with nameless_database() as (engine, draft), engine.connect() as target:
        _upgrade(target, version)
        (tables := MetaData()).reflect(target, only=lambda name, _: name != "alembic_version")
        copy_rows(source, target, tables.sorted_tables)
        target.commit()
        return save(draft, config.file(copy.name))

"""Opening the database, with the settings on which durability rests."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from flask import Flask, current_app
from pydantic_core import from_json
from sqlalchemy import URL, Engine, create_engine, event, make_url, text
from sqlalchemy.exc import ArgumentError, DatabaseError, OperationalError

from ..config import DATABASE_FILE, Config
from ..errors import PolyarmError
from . import postgresql
from .base import as_json, db
from .migration import migrate
from .sqlite import connection_class

LOCK_WAIT_S = 5
SPARE_CONNECTIONS = 10
"""Two for each background job, and two for commands."""


def database_url(config: Config) -> URL:
    if not config.database_url:
        return sqlite_url(config.file(DATABASE_FILE))
    try:
        url = make_url(config.database_url)
    except (ArgumentError, ValueError):
        url = URL.create("unreadable")
    if url.get_backend_name() in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg")
    if url.get_backend_name() == "sqlite" and url.database:
        return sqlite_url(Path(url.database).resolve())
    raise PolyarmError(
        "DATABASE_URL is not one that Polyarm can use; give postgresql://USER:PASSWORD@HOST/NAME."
    )


def sqlite_url(path: Path) -> URL:
    return URL.create("sqlite", database=str(path))


def _options(url: URL, connections: int) -> dict[str, Any]:
    # Parameters hold Prolific IDs, which must not reach a log through an error.
    options = {"hide_parameters": True, "json_serializer": as_json, "json_deserializer": from_json}
    if url.get_backend_name() == "sqlite":
        return options | {"connect_args": {"timeout": LOCK_WAIT_S, "factory": connection_class()}}
    return options | {"connect_args": {"connect_timeout": 5}, "pool_size": connections, "max_overflow": 0}


def _prepare_sqlite(connection: sqlite3.Connection, _: object) -> None:
    # A commit is on disk before it returns, and what is deleted is overwritten.
    for pragma in ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON", "secure_delete=ON"):
        connection.execute(f"PRAGMA {pragma}")


def _prepared(engine: Engine) -> Engine:
    if engine.dialect.name == "sqlite":
        event.listen(engine, "connect", _prepare_sqlite)
    else:
        postgresql.prepare(engine, LOCK_WAIT_S)
    return engine


def open_engine(url: URL) -> Engine:
    return _prepared(create_engine(url, **_options(url, connections=1)))


def attach_database(app: Flask, config: Config) -> None:
    """Give the app its configuration and an up-to-date database."""
    url = database_url(config)
    options = _options(url, config.connections)
    app.config.update(POLYARM=config, SQLALCHEMY_DATABASE_URI=url, SQLALCHEMY_ENGINE_OPTIONS=options)
    db.init_app(app)
    with app.app_context(), explaining_outages():
        migrate(_prepared(db.engine), config)


def connections_for_each(workers: int) -> int:
    """Return the connections for each worker: the configured number, or fewer if PostgreSQL lacks room."""
    asked = current_config().connections
    if db.engine.dialect.name == "sqlite":
        return asked
    limit = text("""
        SELECT least(
            current_setting('max_connections')::int - current_setting('superuser_reserved_connections')::int,
            (SELECT nullif(rolconnlimit, -1) FROM pg_roles WHERE rolname = current_user),
            (SELECT nullif(datconnlimit, -1) FROM pg_database WHERE datname = current_database()))""")
    allowed: int = db.session.scalars(limit).one()
    if allowed < workers + SPARE_CONNECTIONS:
        raise PolyarmError(
            f"PostgreSQL allows {allowed} connections, and {workers} workers with their background jobs need "
            f"{workers + SPARE_CONNECTIONS}. Start fewer workers, or raise its limit."
        )
    return min(asked, (allowed - SPARE_CONNECTIONS) // workers)


def current_config() -> Config:
    config: Config = current_app.config["POLYARM"]
    return config


@contextmanager
def explaining_outages() -> Iterator[None]:
    """Turn database outages and damage within the block into a `PolyarmError`."""
    try:
        yield
    except OperationalError as error:
        raise PolyarmError(f"The database cannot be used: {error.orig}") from error
    except DatabaseError as error:
        if not is_damage(error):
            raise
        raise PolyarmError(
            f"The database is damaged ({error.orig}). Move it aside, and restore your latest backup."
        ) from error


def is_damage(error: DatabaseError) -> bool:
    """Return whether a database error means that the file is damaged.

    SQLite reports a broken file with the bare class, and a faulty query with a subclass.
    """
    return type(error) is DatabaseError


@contextmanager
def connected(config: Config | None = None) -> Iterator[None]:
    """Open the database for the length of the block, for a command or a job."""
    app = Flask(__name__)
    attach_database(app, config or Config.from_environment())
    with app.app_context(), explaining_outages():
        try:
            yield
        finally:
            db.session.remove()
            db.engine.dispose()

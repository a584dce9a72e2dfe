"""Opening the database, with the settings on which durability rests."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from sqlite3 import Connection
from typing import Any

from flask import Flask, current_app
from sqlalchemy import URL, Engine, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError, OperationalError

from ..config import DATABASE_FILE, Config
from ..errors import PolyarmError
from .base import db
from .migration import migrate

LOCK_WAIT_S = 5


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


def _options(url: URL) -> dict[str, Any]:
    # Parameters hold Prolific IDs, which must not reach a log through an error.
    options = {"hide_parameters": True, "json_serializer": partial(json.dumps, separators=(",", ":"))}
    if url.get_backend_name() == "sqlite":
        return options | {"connect_args": {"timeout": LOCK_WAIT_S}}
    limits = {"connect_timeout": 5, "options": f"-c lock_timeout={LOCK_WAIT_S}s"}
    return options | {"connect_args": limits, "pool_size": 10, "max_overflow": 0, "pool_pre_ping": True}


def _prepare_sqlite(connection: Connection, _: object) -> None:
    # A commit is on disk before it returns, and what is deleted is overwritten.
    for pragma in ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON", "secure_delete=ON"):
        connection.execute(f"PRAGMA {pragma}")


def _prepared(engine: Engine) -> Engine:
    if engine.dialect.name == "sqlite":
        event.listen(engine, "connect", _prepare_sqlite)
    return engine


def open_engine(url: URL) -> Engine:
    return _prepared(create_engine(url, **_options(url)))


def attach_database(app: Flask, config: Config) -> None:
    """Give the app its configuration and an up-to-date database."""
    url = database_url(config)
    app.config.update(POLYARM=config, SQLALCHEMY_DATABASE_URI=url, SQLALCHEMY_ENGINE_OPTIONS=_options(url))
    db.init_app(app)
    with app.app_context(), explaining_outages():
        migrate(_prepared(db.engine))


def current_config() -> Config:
    config: Config = current_app.config["POLYARM"]
    return config


@contextmanager
def explaining_outages() -> Iterator[None]:
    try:
        yield
    except OperationalError as error:
        raise PolyarmError(f"The database cannot be used: {error.orig}") from error


@contextmanager
def connected(config: Config | None = None) -> Iterator[None]:
    """The database, for a command or a job."""
    app = Flask(__name__)
    attach_database(app, config or Config.from_environment())
    with app.app_context(), explaining_outages():
        try:
            yield
        finally:
            db.session.remove()
            db.engine.dispose()

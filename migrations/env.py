"""Alembic's entry point: migrate on the connection that the caller has locked."""

from alembic import context
from sqlalchemy import Connection

from polyarm.config import Config
from polyarm.store.base import Record, UtcTime
from polyarm.store.engine import database_url, open_engine


def render_item(kind: str, item: object, _: object) -> str | bool:
    """Write plain types into a new script, so that it never depends on code that may change."""
    return "sa.DateTime()" if kind == "type" and isinstance(item, UtcTime) else False


def run(connection: Connection) -> None:
    context.configure(
        connection, target_metadata=Record.metadata, render_item=render_item, render_as_batch=True
    )
    context.run_migrations()


if locked := context.config.attributes.get("connection"):
    run(locked)
else:  # the `alembic` command, with which a developer writes a migration
    with open_engine(database_url(Config.from_environment())).begin() as own:
        run(own)

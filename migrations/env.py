"""Alembic's entry point: migrate on the connection that the caller has locked."""

from alembic import context

from polyarm.store.base import Record, UtcTime


def render_item(kind: str, item: object, _: object) -> str | bool:
    """Write plain types into a new script, so that it never depends on code that may change."""
    return "sa.DateTime()" if kind == "type" and isinstance(item, UtcTime) else False


context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=Record.metadata,
    render_item=render_item,
)
context.run_migrations()

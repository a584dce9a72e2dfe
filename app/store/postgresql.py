"""Connections to PostgreSQL. Each round trip costs as much as a small query, so none is made for nothing."""

import time
from typing import Any

from sqlalchemy import Engine, event
from sqlalchemy.exc import DisconnectionError
from sqlalchemy.pool import ConnectionPoolEntry

TRUSTED_FOR_S = 5


def prepare(engine: Engine, lock_wait_s: int) -> None:
    @event.listens_for(engine, "connect")
    def set_up(connection: Any, entry: ConnectionPoolEntry) -> None:
        """Set a new connection's lock timeout, and turn off prepared statements behind a pooler.

        PgBouncer takes no startup options, and before 1.21 no prepared statements.
        """
        connection.autocommit = True
        unless_given = "current_setting('lock_timeout') = '0'"
        connection.execute(f"SELECT set_config('lock_timeout', '{lock_wait_s}s', false) WHERE {unless_given}")
        if connection.execute("SELECT pg_backend_pid()").fetchone()[0] != connection.info.backend_pid:
            connection.prepare_threshold = None  # a pooler is in between

    event.listen(engine, "checkout", _ping_if_idle)
    event.listen(engine, "do_execute", _begin_unless_reading)
    event.listen(engine, "do_executemany", _begin_unless_reading)


def _ping_if_idle(connection: Any, entry: ConnectionPoolEntry, _: object) -> None:
    last_used, entry.info["used"] = entry.info.get("used"), time.monotonic()
    if last_used and entry.info["used"] - last_used > TRUSTED_FOR_S:
        try:
            connection.execute("")
        except connection.OperationalError as error:
            raise DisconnectionError from error


def _begin_unless_reading(cursor: Any, statement: str, _: object, context: Any) -> None:
    """Begin a transaction before the first write or streamed read, as SQLite does for a write.

    Beginning it earlier would change no result.
    """
    only_reads = statement.startswith("SELECT") and " UPDATE" not in statement
    is_streamed = context is not None and context.execution_options.get("stream_results")
    if (is_streamed or not only_reads) and cursor.connection.info.transaction_status.name == "IDLE":
        cursor.connection.execute("BEGIN")

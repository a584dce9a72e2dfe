"""What all tables share."""

import secrets
from datetime import UTC, datetime
from typing import Any, ClassVar

from flask_sqlalchemy import SQLAlchemy
from pydantic_core import to_json
from sqlalchemy import JSON, Connection, DateTime, Dialect, Double, MetaData, Text, TypeDecorator
from sqlalchemy.orm import DeclarativeBase


def now() -> datetime:
    return datetime.now(UTC)


def new_mark() -> str:
    """Return a name for a record in the list of deletions, which says nothing of the record."""
    return secrets.token_hex(32)


def as_json(value: object) -> str:
    return to_json(value, ensure_ascii=True).decode()


class UtcTime(TypeDecorator[datetime]):
    """A time that is stored as UTC without a zone, so that no machine's or database's zone matters."""

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and datetime.combine(value, value.time(), UTC)  # quicker than `replace`


class Record(DeclarativeBase):
    # Named constraints can be altered by a migration on SQLite too.
    metadata = MetaData(
        naming_convention={
            "pk": "pk_%(table_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
            "ck": "ck_%(table_name)s_%(constraint_name)s",
        }
    )
    type_annotation_map: ClassVar = {
        str: Text,
        float: Double,
        datetime: UtcTime,
        dict[str, Any]: JSON(none_as_null=True),
        list[Any]: JSON(none_as_null=True),
    }


db = SQLAlchemy(metadata=Record.metadata)


def commit_and_keep() -> None:
    """Commit, and let the records that were just written be used without reading them again."""
    session = db.session()
    session.expire_on_commit = False
    try:
        session.commit()
    finally:
        session.expire_on_commit = True


def begin_snapshot(connection: Connection) -> None:
    """Until the transaction ends, read the database as it stands at one moment."""
    is_sqlite = connection.dialect.name == "sqlite"
    connection.exec_driver_sql("BEGIN" if is_sqlite else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")


def holds_the_database() -> bool:
    """Return whether a transaction is open on SQLite, whose other writers would wait without yielding."""
    return bool(getattr(db.session.connection().connection.dbapi_connection, "in_transaction", False))

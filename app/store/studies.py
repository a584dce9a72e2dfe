"""Studies, the series that they form, the revisions of their designs, and the log of what was done."""

import secrets
from datetime import datetime
from typing import TYPE_CHECKING, Any

from sqlalchemy import ForeignKey, UniqueConstraint, select
from sqlalchemy.orm import Mapped, column_property, mapped_column, relationship

from .base import Record, new_mark, now


class Series(Record):
    """The sessions of one experiment, which share their people. A single study is a series of one."""

    __tablename__ = "series"
    __table_args__ = ({"sqlite_autoincrement": True},)

    id: Mapped[int] = mapped_column(primary_key=True)
    session_names: Mapped[list[Any]] = mapped_column(default=list)
    """The names of its studies in order, with any that have been deleted."""
    deleted_rules: Mapped[dict[str, Any]] = mapped_column(default=dict)
    """The `later_condition` of each session that was deleted, which still binds the others."""
    live_people: Mapped[int] = mapped_column(default=0)
    """With `rehearsal_people`, numbers the pseudonyms. Neither ever falls, so none is given twice."""
    rehearsal_people: Mapped[int] = mapped_column(default=0)


class Study(Record):
    __tablename__ = "study"
    __table_args__ = ({"sqlite_autoincrement": True},)

    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(unique=True)
    status: Mapped[str] = mapped_column(default="draft")
    """draft, open or closed."""
    secret: Mapped[str] = mapped_column(default=lambda: secrets.token_hex(16))
    """The secret of the rehearsal link."""
    yoke_seed: Mapped[str] = mapped_column(default=lambda: secrets.token_hex(16))
    mark: Mapped[str] = mapped_column(default=new_mark)
    series_id: Mapped[int] = mapped_column(ForeignKey("series.id", ondelete="CASCADE"), index=True)
    series: Mapped[Series] = relationship()
    created_at: Mapped[datetime] = mapped_column(default=now)
    changed_at: Mapped[datetime] = mapped_column(default=now)
    """When an experimenter last did something that changes the trial table or its analysis."""
    prolific_draft: Mapped[dict[str, Any] | None]
    """What Polyarm last set up on Prolific."""
    backup_at: Mapped[datetime | None]
    """The time of the backup that it was restored from, until an experimenter has dealt with that."""
    restored_at: Mapped[datetime | None]
    """The time of the restore, until its checks end, if bonuses may have been paid since the backup.

    Each new run inherits it.
    """
    repeated_deletions: Mapped[int | None]
    """How many of its runs were deleted again after the restore; None if no list of deletions was given."""
    was_deleted: Mapped[bool] = mapped_column(default=False)
    """Whether the study had been deleted, and came back with the backup."""
    reconciled_at: Mapped[datetime | None]
    """When its live runs were last held against Prolific's record. A restore clears it."""
    if TYPE_CHECKING:
        revision_id: Mapped[str]
        """The ID of the latest revision, which is read along with the study."""


class Revision(Record):
    """One version of a design. It never changes, and its random ID is never reused, so it can be cached."""

    __tablename__ = "revision"
    __table_args__ = (UniqueConstraint("study_id", "number"),)

    id: Mapped[str] = mapped_column(primary_key=True, default=lambda: secrets.token_hex(8))
    study_id: Mapped[int] = mapped_column(ForeignKey("study.id", ondelete="CASCADE"))
    number: Mapped[int]
    source: Mapped[str]
    """The study file as written."""
    settings: Mapped[dict[str, Any]]
    """The study file's settings with every default filled in, so that a later release changes no wording."""
    format: Mapped[int] = mapped_column(server_default="1")
    """The version of the format of `settings`; see `design/formats.py`."""
    assets: Mapped[dict[str, Any]] = mapped_column(server_default="{}")
    """The digest of each of the study's files, by its name. The design need not name them all."""
    created_at: Mapped[datetime] = mapped_column(default=now)


_latest = select(Revision.id).where(Revision.study_id == Study.id).order_by(Revision.number.desc()).limit(1)
Study.revision_id = column_property(_latest.scalar_subquery())


class LogEntry(Record):
    """A line of the log. It names its study and account as text, so that it outlives both."""

    __tablename__ = "log_entry"

    id: Mapped[int] = mapped_column(primary_key=True)
    at: Mapped[datetime] = mapped_column(default=now)
    who: Mapped[str]
    study: Mapped[str]
    action: Mapped[str]


class StoredAsset(Record):
    __tablename__ = "asset"

    digest: Mapped[str] = mapped_column(primary_key=True)
    """The SHA-256 of its content."""
    study_id: Mapped[int] = mapped_column(ForeignKey("study.id", ondelete="CASCADE"), primary_key=True)
    media_type: Mapped[str]
    content: Mapped[bytes]
    uploaded_at: Mapped[datetime | None]
    """Set if it came with a form, whose design may never be saved."""

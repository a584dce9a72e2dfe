"""Background jobs and their files. They are rows, so that any server can show them."""

import io
import time
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import ForeignKey, LargeBinary, delete, insert, select
from sqlalchemy.orm import Mapped, mapped_column

from .base import Record, db, now

SILENCE = timedelta(seconds=30)


class Job(Record):
    __tablename__ = "job"
    __table_args__ = ({"sqlite_autoincrement": True},)

    id: Mapped[int] = mapped_column(primary_key=True)
    study_id: Mapped[int | None] = mapped_column(ForeignKey("study.id", ondelete="CASCADE"), index=True)
    """None for the analysis of an uploaded table."""
    rehearsal: Mapped[bool]
    kind: Mapped[str]
    options: Mapped[dict[str, Any]]
    status: Mapped[str] = mapped_column(default="running")
    """running, done, failed or cancelled."""
    percent: Mapped[int] = mapped_column(default=0)
    message: Mapped[str] = mapped_column(default="")
    started_by: Mapped[str] = mapped_column(default="")
    """The name of the account, or "" if that was not recorded."""
    started_at: Mapped[datetime] = mapped_column(default=now)
    heartbeat_at: Mapped[datetime] = mapped_column(default=now)

    @property
    def state(self) -> str:
        """Return the job's status, or `failed` if its process has stopped sending heartbeats."""
        return "failed" if self.status == "running" and now() - self.heartbeat_at > SILENCE else self.status


class JobFile(Record):
    __tablename__ = "job_file"

    job_id: Mapped[int] = mapped_column(ForeignKey("job.id", ondelete="CASCADE"), primary_key=True)
    name: Mapped[str] = mapped_column(primary_key=True)
    content: Mapped[bytes] = mapped_column(LargeBinary)


PART_BYTES = 2_000_000
PAUSE_S = 0.02
"""Long enough for a worker that waits for SQLite's lock to get it."""


def store_in_parts(job_id: int, name: str, content: bytes) -> None:
    """Store a job's file in parts, committing each part separately.

    The first part is stored last, so that half a file is never found.
    """
    for part in reversed(range(max(-(-len(content) // PART_BYTES), 1))):
        piece = content[part * PART_BYTES : (part + 1) * PART_BYTES]
        db.session.execute(insert(JobFile).values(job_id=job_id, name=_part_name(name, part), content=piece))
        db.session.commit()
        time.sleep(PAUSE_S if part else 0)


def read_parts(job_id: int, name: str) -> bytes | None:
    """Return a job's file, whether stored in parts or whole, or None if any of it is missing."""
    stored = db.session.scalars(select(JobFile.name).filter_by(job_id=job_id))
    parts = sum(part_name.partition("//")[0] == name for part_name in stored)
    content = io.BytesIO()
    for part in range(max(parts, 1)):
        piece = db.session.scalar(
            select(JobFile.content).filter_by(job_id=job_id, name=_part_name(name, part))
        )
        if piece is None:
            return None
        content.write(piece)
        time.sleep(0.001)
    return content.getvalue()


def file_names(job_id: int) -> list[str]:
    stored = db.session.scalars(select(JobFile.name).filter_by(job_id=job_id))
    return sorted({name.partition("//")[0] for name in stored})


def delete_in_parts(job_id: int) -> None:
    """Delete a job's files one part at a time, beginning with each file's first part."""
    for name in sorted(db.session.scalars(select(JobFile.name).filter_by(job_id=job_id))):
        db.session.execute(delete(JobFile).filter_by(job_id=job_id, name=name))
        db.session.commit()
        time.sleep(PAUSE_S)


def _part_name(name: str, part: int) -> str:
    return f"{name}//{part}" if part else name

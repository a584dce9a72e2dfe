"""Background jobs and their files. They are rows, so that any server can show them."""

from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import ForeignKey, LargeBinary
from sqlalchemy.orm import Mapped, mapped_column

from .base import Record, now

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
        """The status, but `failed` for a job whose process has fallen silent."""
        return "failed" if self.status == "running" and now() - self.heartbeat_at > SILENCE else self.status


class JobFile(Record):
    __tablename__ = "job_file"

    job_id: Mapped[int] = mapped_column(ForeignKey("job.id", ondelete="CASCADE"), primary_key=True)
    name: Mapped[str] = mapped_column(primary_key=True)
    content: Mapped[bytes] = mapped_column(LargeBinary)

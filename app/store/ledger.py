"""The ledger of payments, and what reconciliation with Prolific found."""

from datetime import datetime
from enum import StrEnum
from typing import Any

from sqlalchemy import CheckConstraint, ForeignKey, Index, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from .base import Record, now


class Delivery(StrEnum):
    """How a batch reaches Prolific: as a file or through the API, and never both."""

    FILE = "file"
    WAITING = "waiting"
    """For the API, and not sent."""
    UNKNOWN = "unknown"
    """Sent, or about to be, and Prolific has not said that it took it."""
    SENT = "sent"


UNSETTLED = (Delivery.WAITING, Delivery.UNKNOWN)


class Batch(Record):
    """One bulk bonus on Prolific. Those recorded together share a number, and are its parts."""

    __tablename__ = "batch"
    __table_args__ = (UniqueConstraint("study_id", "rehearsal", "number", "part"),)

    id: Mapped[int] = mapped_column(primary_key=True)
    study_id: Mapped[int] = mapped_column(ForeignKey("study.id", ondelete="CASCADE"))
    rehearsal: Mapped[bool]
    number: Mapped[int]
    part: Mapped[int]
    prolific_study_id: Mapped[str]
    people: Mapped[int]
    pennies: Mapped[int]
    delivery: Mapped[str]
    recorded_at: Mapped[datetime] = mapped_column(default=now)
    recorded_by: Mapped[str]

    quote_id: Mapped[str] = mapped_column(default="")
    """Prolific's ID of a bulk bonus that is set up and has never been sent; or ""."""
    quoted_pennies: Mapped[float | None]
    """Prolific's total, with its fees and VAT."""
    earlier_bonuses: Mapped[dict[str, Any] | None]
    """What each submission had been paid before the batch was first sent."""

    @property
    def label(self) -> str:
        name = f"{'rehearsal ' * self.rehearsal}batch {self.number}"
        return name if self.part == 1 else f"{name}, part {self.part}"


class Payment(Record):
    """A line of the ledger. It names its person itself, so that it outlives a deleted run."""

    __tablename__ = "payment"
    __table_args__ = (
        Index(None, "study_id", "rehearsal", "prolific_pid"),
        Index(None, "batch_id", "study_id"),
        CheckConstraint("pennies >= 0", name="pennies"),
    )

    id: Mapped[int] = mapped_column(primary_key=True)
    study_id: Mapped[int] = mapped_column(ForeignKey("study.id", ondelete="CASCADE"))
    rehearsal: Mapped[bool]
    batch_id: Mapped[int | None] = mapped_column(ForeignKey("batch.id", ondelete="CASCADE"))
    """None while it waits for the next batch."""
    prolific_pid: Mapped[str]
    prolific_study_id: Mapped[str]
    session_id: Mapped[str]
    pennies: Mapped[int]
    approves: Mapped[bool]
    """Whether it puts the person on the approval list."""


class Finding(Record):
    """A submission about which Prolific's record and ours differ, or which needs a decision."""

    __tablename__ = "finding"
    __table_args__ = (UniqueConstraint("study_id", "rehearsal", "session_id"),)

    id: Mapped[int] = mapped_column(primary_key=True)
    study_id: Mapped[int] = mapped_column(ForeignKey("study.id", ondelete="CASCADE"))
    rehearsal: Mapped[bool]
    session_id: Mapped[str]
    prolific_pid: Mapped[str]
    run_number: Mapped[int | None]
    kind: Mapped[str]
    prolific_status: Mapped[str]
    found_at: Mapped[datetime] = mapped_column(default=now)

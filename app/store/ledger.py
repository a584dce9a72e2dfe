"""The ledger of payments, and what reconciliation with Prolific found."""

from datetime import datetime
from enum import StrEnum
from typing import Any

from sqlalchemy import CheckConstraint, ForeignKey, Index, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column, relationship

from ..errors import PolyarmError
from .base import Record, now
from .runs import Run
from .standing import Payee


class Delivery(StrEnum):
    """A batch's standing. It reaches Prolific as a file or through the API, and never both."""

    FILE = "file"
    """To be pasted. Polyarm cannot see whether it has been."""
    PASTED = "pasted"
    WAITING = "waiting"
    """For the API, and not sent."""
    UNKNOWN = "unknown"
    """It may have been paid: Prolific has not answered, or it was open in a backup that was restored."""
    SENT = "sent"
    CANCELLED = "cancelled"
    """It paid nothing, and its people are owed again."""


MOVES = {
    Delivery.FILE: (Delivery.PASTED, Delivery.CANCELLED),
    Delivery.PASTED: (Delivery.CANCELLED,),
    Delivery.WAITING: (Delivery.UNKNOWN, Delivery.FILE, Delivery.CANCELLED),
    Delivery.UNKNOWN: (Delivery.SENT, Delivery.PASTED, Delivery.WAITING, Delivery.CANCELLED),
    Delivery.SENT: (),
    Delivery.CANCELLED: (),
}
WORDS = {
    Delivery.FILE: "ready to paste",
    Delivery.PASTED: "pasted into Prolific",
    Delivery.WAITING: "not yet sent",
    Delivery.UNKNOWN: "perhaps paid",
    Delivery.SENT: "paid",
    Delivery.CANCELLED: "cancelled",
}
UNSENT = (Delivery.FILE, Delivery.WAITING)
PAID = (Delivery.PASTED, Delivery.SENT)
UNSETTLED = (*UNSENT, Delivery.UNKNOWN)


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
    is_on_word: Mapped[bool] = mapped_column(default=False)
    """Whether it counts as paid only because an experimenter said so."""

    quote_id: Mapped[str] = mapped_column(default="")
    """Prolific's ID of a bulk bonus that is set up and has never been sent; or ""."""
    quoted_pennies: Mapped[float | None]
    """Prolific's total, with its fees and VAT."""
    earlier_bonuses: Mapped[dict[str, Any] | None]
    """What each submission had been paid before the batch was sent."""
    sent_at: Mapped[datetime | None]
    """When it was sent through the API, or was said to have been pasted or paid."""
    left_out: Mapped[dict[str, Any]] = mapped_column(server_default="{}")
    """The pennies, by `Person.id`, of people who left the batch while its list may have been on a screen."""

    @property
    def state(self) -> str:
        """Return the batch's delivery state in words."""
        return WORDS[Delivery(self.delivery)]

    def require(self, *deliveries: str) -> None:
        """Raise unless the batch is in one of these delivery states."""
        if self.delivery not in deliveries:
            raise PolyarmError(f"{self.label.capitalize()} is {self.state}, so this changed nothing.")

    def move(self, to: Delivery) -> None:
        """Change the batch's delivery state, or raise if `MOVES` forbids that. Hold the study's lock."""
        if not (self.is_on_word and (self.delivery, to) == (Delivery.SENT, Delivery.CANCELLED)):
            self.require(*(before for before, allowed in MOVES.items() if to in allowed))
        self.delivery, self.quote_id = to, ""

    @property
    def label(self) -> str:
        name = f"rehearsal batch {self.number}" if self.rehearsal else f"batch {self.number}"
        return name if self.part == 1 else f"{name}, part {self.part}"


class Payment(Record):
    """A line of the ledger. It names its person and not their run, so that it outlives a deleted run."""

    __tablename__ = "payment"
    __table_args__ = (
        Index(None, "batch_id", "study_id"),
        CheckConstraint("pennies >= 0", name="pennies"),
    )

    id: Mapped[int] = mapped_column(primary_key=True)
    study_id: Mapped[int] = mapped_column(ForeignKey("study.id", ondelete="CASCADE"))
    rehearsal: Mapped[bool]
    batch_id: Mapped[int] = mapped_column(ForeignKey("batch.id", ondelete="CASCADE"))
    person_id: Mapped[int] = mapped_column(ForeignKey("person.id"), index=True)
    prolific_study_id: Mapped[str]
    session_id: Mapped[str]
    pennies: Mapped[int]
    approves: Mapped[bool]
    """Whether it puts the person on the approval list."""


class Withdrawal(Payee, Record):
    """What is kept of a run that was deleted, or lost in a restore: enough to pay the person."""

    __tablename__ = "withdrawal"
    __table_args__ = (UniqueConstraint("study_id", "rehearsal", "person_id"),)

    @property
    def label(self) -> str:
        return "a participant without data"


class Discrepancy(Record):
    """A submission about which Prolific's record and ours differ, or which needs a decision."""

    __tablename__ = "finding"
    __table_args__ = (UniqueConstraint("study_id", "rehearsal", "session_id"),)

    id: Mapped[int] = mapped_column(primary_key=True)
    study_id: Mapped[int] = mapped_column(ForeignKey("study.id", ondelete="CASCADE"))
    rehearsal: Mapped[bool]
    session_id: Mapped[str]
    prolific_pid: Mapped[str]
    run_id: Mapped[int | None] = mapped_column(ForeignKey("run.id", ondelete="CASCADE"), index=True)
    run: Mapped[Run | None] = relationship(viewonly=True)
    kind: Mapped[str]
    prolific_status: Mapped[str]
    found_at: Mapped[datetime] = mapped_column(default=now)

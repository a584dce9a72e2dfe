"""The record of a person, which all their runs in a series of sessions share."""

from typing import TYPE_CHECKING, Any
from unicodedata import normalize

from sqlalchemy import ForeignKey, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column, relationship

from .base import Record, new_mark

if TYPE_CHECKING:
    from .ledger import Withdrawal
    from .runs import Run
    from .standing import Payee


def id_key(external_id: str) -> str:
    """Return the form in which IDs are compared, whatever their letter case and their Unicode spelling."""
    return normalize("NFKC", normalize("NFKC", external_id).casefold())


class Person(Record):
    """Someone who came to any session of a series. Runs and the ledger name a person only by this record."""

    __tablename__ = "person"
    __table_args__ = (
        UniqueConstraint("series_id", "rehearsal", "key", "variant"),
        UniqueConstraint("series_id", "rehearsal", "number"),
        {"sqlite_autoincrement": True},
    )

    id: Mapped[int] = mapped_column(primary_key=True)
    series_id: Mapped[int] = mapped_column(ForeignKey("series.id", ondelete="CASCADE"))
    rehearsal: Mapped[bool]

    external_id: Mapped[str] = mapped_column(default="")
    """The ID by which the study's source knows them. It is emptied once they have withdrawn and are paid."""
    key: Mapped[str | None]
    """The `id_key` of `external_id`."""
    variant: Mapped[str] = mapped_column(default="")
    """Tells records with one ID apart. Each of an experimenter's previews has its submission here, and
    someone who took one session twice before revision 0011 has `#` and a number for the second time."""
    number: Mapped[int | None]
    """The number in their pseudonym. Someone who has withdrawn, or has never had a run, has none."""
    is_withdrawn: Mapped[bool] = mapped_column(default=False)
    mark: Mapped[str] = mapped_column(default=new_mark)

    past_sessions: Mapped[dict[str, Any]] = mapped_column(default=dict)
    """What the other sessions still need to know of each run that was deleted, by its study's name."""
    former_names: Mapped[list[Any]] = mapped_column(default=list)
    """The pseudonyms and IDs that their runs had before a correction, and that files may still use."""

    runs: Mapped[list["Run"]] = relationship(viewonly=True, order_by="Run.id")
    withdrawals: Mapped[list["Withdrawal"]] = relationship(viewonly=True)

    @property
    def pseudonym(self) -> str:
        return f"p{self.number:04d}" if self.number else ""

    @property
    def label(self) -> str:
        """Return the pseudonym, prefixed for a rehearsal so that it can stand beside live ones."""
        if not self.number:
            return "a participant without data"
        return f"rehearsal {self.pseudonym}" if self.rehearsal else self.pseudonym

    def identify_as(self, external_id: str) -> None:
        self.external_id, self.key = external_id, id_key(external_id) or None

    def run_in(self, study_id: int) -> "Run | None":
        return next((run for run in self.runs if run.study_id == study_id), None)

    def payee_in(self, study_id: int) -> "Payee | None":
        """Return the person's run in a study, or the withdrawal that replaced the run, or None."""
        payees: list[Payee] = [*self.runs, *self.withdrawals]
        return next((payee for payee in payees if payee.study_id == study_id), None)

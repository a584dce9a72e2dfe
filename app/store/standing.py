"""A run's standing: the states that decide whether it is paid and analysed, and how each can change.

Nothing else works these out. A batch's standing is `ledger.Delivery`.
"""

from datetime import datetime
from enum import StrEnum

from sqlalchemy import ColumnElement, ForeignKey, and_, case, column
from sqlalchemy.ext.hybrid import hybrid_property
from sqlalchemy.orm import Mapped, declared_attr, mapped_column, relationship

from .people import Person


class Stage(StrEnum):
    """A run's way through a study, in order, and then the two early endings."""

    CONSENT = "consent"
    FIRST_QUESTIONS = "first_questions"
    INSTRUCTIONS = "instructions"
    PRACTICE = "practice"
    CHECK = "check"
    TASK = "task"
    QUESTIONS = "questions"
    FINISHED = "finished"
    DECLINED = "declined"
    FAILED_CHECK = "failed_check"


ENDINGS = (Stage.FINISHED, Stage.DECLINED, Stage.FAILED_CHECK)


class Hold(StrEnum):
    """Why a run is not paid until someone vouches for it.

    A run has one hold, and a later member replaces an earlier one, never the reverse. The experimenter
    can end any hold. Reconciliation ends only `UNCONFIRMED`.
    """

    NONE = ""
    UNCONFIRMED = "unconfirmed"
    """Its link lacked Prolific's IDs."""
    DOUBTED = "doubted"
    """An experimenter doubts that a real participant made it."""
    TOO_FAST = "too_fast"
    """Its response times add up to more than the time that passed."""
    PREVIEW = "preview"
    """Its submission ID is not a real one."""
    LOST = "lost"
    """Only Prolific knows of it, as it came after the backup that was restored."""

    @property
    def weaker(self) -> list["Hold"]:
        """Return the holds that this hold may replace."""
        return list(Hold)[: list(Hold).index(self)]

    def unless_stronger(self) -> ColumnElement[str]:
        """Return an SQL value for `hold` that imposes this hold unless the row has a stronger one."""
        return case((column("hold").in_(self.weaker), self.value), else_=column("hold"))


UNANALYSED = (Hold.TOO_FAST, Hold.PREVIEW)
"""These holds also keep a run out of analyses."""


class Consent(StrEnum):
    """Whether a run's data may be used. It moves only down this list, so no older export undoes it."""

    STANDS = ""
    RETURNED = "returned"
    """The person returned the submission, which may mean that they withdrew."""
    RENEWED = "renewed"
    """They then told the experimenter that their data may be used."""
    REVOKED = "revoked"

    def after(self, news: "Consent") -> "Consent":
        """Return the later of this state and `news`, since consent never moves back."""
        return max(self, news, key=list(Consent).index)


WITHHELD = (Consent.RETURNED, Consent.REVOKED)


class LostEnding(StrEnum):
    """Whether a run that was unfinished in a backup was finished before that backup was restored."""

    NONE = ""
    POSSIBLE = "possible"
    CONFIRMED = "confirmed"
    """The experimenter has said so. The person is approved and paid, though their later trials are lost."""


class Standing(StrEnum):
    """What becomes of a person's pay. The first that applies."""

    REFUSED = "refused"
    """It is on hold, and the experimenter has decided not to pay it."""
    HELD = "held"
    UNCHECKED = "unchecked"
    """It came from a backup, and may have been paid since that was made."""
    OWED = "owed"
    """The next batch takes it."""
    SETTLED = "settled"


class Payee:
    """What paying someone needs. A run has it, and so has the withdrawal that replaces a run."""

    id: Mapped[int] = mapped_column(primary_key=True)
    study_id: Mapped[int] = mapped_column(ForeignKey("study.id", ondelete="CASCADE"))
    rehearsal: Mapped[bool]
    stage: Mapped[str]

    person_id: Mapped[int] = mapped_column(ForeignKey("person.id"), index=True)
    prolific_study_id: Mapped[str]
    session_id: Mapped[str]
    """Prolific's submission ID, or "" if the link had none."""
    prolific_status: Mapped[str] = mapped_column(default="")

    hold: Mapped[str]
    is_refused: Mapped[bool] = mapped_column(default=False)
    restored_at: Mapped[datetime | None]
    """Set by a restore, until Prolific or a person says what was paid after the backup."""
    lost_ending: Mapped[str] = mapped_column(default=LostEnding.NONE)

    bonus_pennies: Mapped[int] = mapped_column(default=0)
    """Fixed when the run finishes."""
    granted_pennies: Mapped[int] = mapped_column(default=0)
    """A bonus that the experimenter set. The run is due this or the one that it earned, whichever is more."""
    entered_pennies: Mapped[int] = mapped_column(default=0)
    """The sum of its lines in the ledger."""
    is_listed: Mapped[bool] = mapped_column(default=False)
    """Whether the ledger has put it on an approval list."""

    @declared_attr
    @classmethod
    def person(cls) -> Mapped[Person]:
        return relationship(lazy="joined", innerjoin=True, cascade="save-update, expunge")

    @property
    def external_id(self) -> str:
        return self.person.external_id

    @hybrid_property
    def has_finished(self) -> bool:
        return (self.stage == Stage.FINISHED) | (self.lost_ending == LostEnding.CONFIRMED)

    @property
    def is_cut_short(self) -> bool:
        """Return whether it is still unknown if the person finished between a backup and its restore."""
        return self.lost_ending == LostEnding.POSSIBLE and self.stage not in ENDINGS

    @property
    def label(self) -> str:
        """Return the name by which the log refers to this payee."""
        raise NotImplementedError

    @property
    def due_pennies(self) -> int:
        """Return the whole bonus: the greater of the earned one and the one that the experimenter set."""
        return max(self.bonus_pennies, self.granted_pennies)

    @property
    def owed_pennies(self) -> int:
        """Return the part of the bonus that is in no batch yet."""
        return self.due_pennies - self.entered_pennies

    @property
    def standing(self) -> Standing:
        if self.hold:
            return Standing.REFUSED if self.is_refused else Standing.HELD
        if not self.owed_pennies:
            return Standing.SETTLED
        return Standing.UNCHECKED if self.restored_at else Standing.OWED

    @classmethod
    def owed(cls) -> ColumnElement[int]:
        """Return the SQL expression for `owed_pennies`."""
        due = case((cls.granted_pennies > cls.bonus_pennies, cls.granted_pennies), else_=cls.bonus_pennies)
        return due - cls.entered_pennies

    @classmethod
    def stands(cls, standing: Standing) -> ColumnElement[bool]:
        """Return an SQL condition that is true of the payees with this standing."""
        held, free = cls.hold.in_(list(Hold)[1:]), cls.hold == Hold.NONE
        return {
            Standing.REFUSED: and_(held, cls.is_refused),
            Standing.HELD: and_(held, ~cls.is_refused),
            Standing.UNCHECKED: and_(free, cls.owed() > 0, cls.restored_at.is_not(None)),
            Standing.OWED: and_(free, cls.owed() > 0, cls.restored_at.is_(None)),
            Standing.SETTLED: and_(free, cls.owed() == 0),
        }[standing]

    @classmethod
    def of(cls, study_id: int, rehearsal: bool) -> ColumnElement[bool]:
        """Return an SQL condition for a study's live payees, or for its rehearsals.

        Every query starts here, so that live runs and rehearsals are never mixed.
        """
        return and_(cls.study_id == study_id, cls.rehearsal == rehearsal)

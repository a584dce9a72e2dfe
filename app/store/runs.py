"""Runs, their schedules, and all that happened in them."""

from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, ForeignKey, Index, UniqueConstraint
from sqlalchemy.ext.hybrid import hybrid_property
from sqlalchemy.orm import Mapped, mapped_column

from .base import Record, new_mark, now
from .standing import ENDINGS as ENDINGS
from .standing import WITHHELD, Consent, Payee
from .standing import Hold as Hold
from .standing import Stage as Stage


class Run(Payee, Record):
    __tablename__ = "run"
    __table_args__ = (
        UniqueConstraint("study_id", "rehearsal", "person_id"),
        Index(None, "study_id", "rehearsal", "stage", "condition", "hold", "prolific_status"),
        Index(None, "study_id", "rehearsal", "stage", "ended_at"),
        Index(None, "study_id", "rehearsal", "stage", "duration_s"),
        Index(
            "ix_run_pay",
            *("study_id", "rehearsal", "hold"),
            *("bonus_pennies", "granted_pennies", "entered_pennies", "restored_at"),
        ),
        {"sqlite_autoincrement": True},
    )

    revision_id: Mapped[str] = mapped_column(ForeignKey("revision.id"), index=True)
    condition: Mapped[str]
    mark: Mapped[str] = mapped_column(default=new_mark)

    # How it was opened.
    link: Mapped[dict[str, Any]] = mapped_column(server_default="{}")
    """The parameters of its link that the study keeps."""
    device: Mapped[str]
    bot: Mapped[dict[str, Any] | None]
    """If a bot played it: its `learner`, and its true `parameters`."""
    browser: Mapped[str] = mapped_column(index=True)
    """The proof of the one browser that may open it."""
    tab: Mapped[str]
    """The token of the one tab that may play it."""
    openings: Mapped[int] = mapped_column(default=1)

    # How far it has come.
    stage: Mapped[str] = mapped_column(default=Stage.CONSENT)
    schedule_id: Mapped[int | None] = mapped_column(ForeignKey("schedule.id"), index=True)
    version: Mapped[int] = mapped_column(server_default="0")
    """Which of its task's versions it was dealt at consent: an order of blocks, or a schedule of a file."""
    position: Mapped[int] = mapped_column(default=0)
    """The position of the trial that is due, among all that were dealt."""
    task_state: Mapped[dict[str, Any]] = mapped_column(default=dict)
    reloads: Mapped[int] = mapped_column(default=0)
    """The number of reloads during the trial that is due."""
    last_outcome: Mapped[list[Any] | None]
    """As `Trial.outcome_before`, for the task's last trial."""
    check_answers: Mapped[list[Any]] = mapped_column(default=list)
    """The options picked in each try of the comprehension check."""
    answers: Mapped[dict[str, Any]] = mapped_column(default=dict)
    arrived_at: Mapped[datetime] = mapped_column(default=now)
    consented_at: Mapped[datetime | None]
    last_seen_at: Mapped[datetime] = mapped_column(default=now)
    ended_at: Mapped[datetime | None]
    duration_s: Mapped[float | None]

    # Its sums, practice left out.
    trials: Mapped[int] = mapped_column(default=0)
    timeouts: Mapped[int] = mapped_column(default=0)
    clicks: Mapped[int] = mapped_column(default=0)
    total_reward: Mapped[float] = mapped_column(default=0)
    shown_reward: Mapped[float] = mapped_column(default=0)
    """The total without what trials that give no feedback have earned."""
    failed_attention_checks: Mapped[int] = mapped_column(default=0)

    # What the experimenter and Prolific have said of it.
    overruled_as: Mapped[str] = mapped_column(default="")
    """included or excluded, whatever the rules say; or ""."""
    overrule_reason: Mapped[str] = mapped_column(default="")
    consent: Mapped[str] = mapped_column(default=Consent.STANDS)
    demographics: Mapped[dict[str, Any]] = mapped_column(default=dict)

    @property
    def number(self) -> int:
        assert self.person.number
        return self.person.number

    @property
    def pseudonym(self) -> str:
        return self.person.pseudonym

    @property
    def label(self) -> str:
        return self.person.label

    @hybrid_property
    def may_have_withdrawn(self) -> bool:
        """Return whether the person may have withdrawn consent, which keeps the run out of exports.

        Such a run is left out of analyses too.
        """
        return self.consent in WITHHELD

    @may_have_withdrawn.inplace.expression
    @classmethod
    def _may_have_withdrawn(cls) -> ColumnElement[bool]:
        return cls.consent.in_(WITHHELD)


class Schedule(Record):
    __tablename__ = "schedule"
    __table_args__ = (UniqueConstraint("study_id", "yoke"),)

    id: Mapped[int] = mapped_column(primary_key=True)
    study_id: Mapped[int] = mapped_column(ForeignKey("study.id", ondelete="CASCADE"))
    yoke: Mapped[str | None]
    """Set on a schedule that yoked runs share: live or rehearsal, the version, and the condition."""


class Deal(Record):
    """The random draws of one step of a schedule. Most trials have one step."""

    __tablename__ = "deal"
    __table_args__ = ({"sqlite_with_rowid": False},)

    schedule_id: Mapped[int] = mapped_column(ForeignKey("schedule.id", ondelete="CASCADE"), primary_key=True)
    position: Mapped[int] = mapped_column(primary_key=True)
    block: Mapped[int]
    trial: Mapped[int]
    draws: Mapped[dict[str, Any]]


class Trial(Record):
    """An answered trial or, where a trial has several steps, one of those. It never changes."""

    __tablename__ = "trial"
    __table_args__ = ({"sqlite_with_rowid": False},)

    run_id: Mapped[int] = mapped_column(ForeignKey("run.id", ondelete="CASCADE"), primary_key=True)
    position: Mapped[int] = mapped_column(primary_key=True)
    block: Mapped[int]
    trial: Mapped[int]
    state: Mapped[dict[str, Any]]
    """The task's state as the trial began."""
    action: Mapped[list[Any] | None]
    rt_ms: Mapped[float | None]
    clicks: Mapped[list[Any]]
    """Each click's arm, and its milliseconds since the offer was painted."""
    reloads: Mapped[int]
    reward: Mapped[float | None]
    expected_reward: Mapped[float]
    answered_at: Mapped[datetime]
    cells: Mapped[dict[str, Any] | None]
    """The task's part of this trial's row in the trial table. A practice trial has none."""
    onset_ms: Mapped[float | None]
    """When its offer was painted, from the start of the block."""
    onset_block: Mapped[int | None]
    """The block that the onset counts from, if an earlier one, as when a scan spans an unmarked change."""
    outcome_before: Mapped[list[Any] | None]
    """The milliseconds from the offer to the outcome of the trial before, and whether that was late.

    A trial is stored before its outcome is painted, so the next brings the news.
    """


class Event(Record):
    """A reload, a hidden tab, a pause or a lost connection."""

    __tablename__ = "event"

    id: Mapped[int] = mapped_column(primary_key=True)
    run_id: Mapped[int] = mapped_column(ForeignKey("run.id", ondelete="CASCADE"), index=True)
    position: Mapped[int]
    """The position of the trial that was due."""
    stage: Mapped[str]
    kind: Mapped[str]
    ms: Mapped[float | None]
    """The milliseconds since that trial's offer was painted; negative if the event came before."""
    recorded_at: Mapped[datetime] = mapped_column(default=now)

"""A study's rehearsals: what they say of its pay, and deleting them."""

from statistics import mean, median
from typing import NamedTuple

from sqlalchemy import delete, select

from ...design.pay import pennies
from ...design.schema import Design
from ...store.base import db
from ...store.jobs import Job
from ...store.ledger import Batch, Discrepancy, Payment, Withdrawal
from ...store.runs import Run, Schedule, Stage
from ...store.studies import Study
from .audit import log
from .continuity import has_runs
from .people import forget_unneeded


def delete_rehearsals(study: Study, who: str) -> None:
    """Add the deletion of all the study's rehearsal data to the transaction. Hold the lock first."""
    for table in (Payment, Batch, Discrepancy, Withdrawal, Job, Run):
        db.session.execute(delete(table).filter_by(study_id=study.id, rehearsal=True))
    in_use = select(Run.id).where(Run.schedule_id == Schedule.id).exists()
    # Live runs may each have a copy of a yoked schedule, which those still to come need too.
    spare = ~in_use & Schedule.yoke.is_(None) if has_runs(study, rehearsal=False) else ~in_use
    db.session.execute(delete(Schedule).where(Schedule.study_id == study.id, spare))
    forget_unneeded(study.series_id)
    log(who, study, "cleared the rehearsals")


LATEST = 200


class Rehearsed(NamedTuple):
    """A summary of the bonuses and durations of finished rehearsals."""

    runs: int
    bonus: float
    """The mean bonus, in pennies."""
    bonus_with_fees: float
    earn_nothing: int
    earn_the_most: int
    """This and `earn_nothing` count the runs in conditions that have a bonus."""
    duration_s: float | None
    """The median duration of the runs that people played, as a bot takes no time."""


def rehearsed(study: Study, design: Design) -> Rehearsed | None:
    """Summarise the latest finished rehearsals under the design's present pay, or return None."""
    finished = select(Run).where(Run.of(study.id, rehearsal=True), Run.stage == Stage.FINISHED)
    if not (runs := db.session.scalars(finished.order_by(Run.ended_at.desc()).limit(LATEST)).all()):
        return None
    pays = [design.under(run.condition).pay for run in runs]
    earned = [(pay.bonus_pennies(run.total_reward), pay) for run, pay in zip(runs, pays, strict=True)]
    durations = [run.duration_s for run in runs if not run.bot and run.duration_s is not None]
    return Rehearsed(
        len(runs),
        mean(bonus for bonus, _ in earned),
        mean(bonus * (1 + pay.fee_share) for bonus, pay in earned),
        sum(0 == bonus < pay.bonus_max for bonus, pay in earned),
        sum(0 < bonus == pennies(pay.bonus_max) for bonus, pay in earned),
        median(durations) if durations else None,
    )

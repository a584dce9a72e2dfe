"""Telling a script from a person, who cannot have spent more time on the trials than has passed."""

from sqlalchemy import func, select, update

from ...store.base import db
from ...store.runs import Hold, Run, Trial
from ...tasks.task import PRACTICE_BLOCK, Task

# So wide that neither a slow first request nor a wrong clock makes a person look like a script.
SLACK_S = 10
SLACK_FACTOR = 2


def hold_if_too_fast(run_id: int, task: Task) -> None:
    """Put a live run's pay on hold if its trials claim far more time than really passed.

    Call this in the transaction that stores the run's last trial. Rehearsals are exempt, as bots play at any
    speed.
    """
    if _outran_the_clock(run_id, task):
        db.session.execute(
            update(Run).filter_by(id=run_id, rehearsal=False).values(hold=Hold.TOO_FAST.unless_stronger())
        )


def _outran_the_clock(run_id: int, task: Task) -> bool:
    """Return whether response times, feedback and waits add up to far more than the server saw pass."""
    trials = Trial.run_id == run_id, Trial.block != PRACTICE_BLOCK, Trial.position % task.steps == 0
    first, began, ended = db.session.execute(
        select(func.min(Trial.position), func.min(Trial.answered_at), func.max(Trial.answered_at)).where(
            *trials
        )
    ).one()
    waits_ms = sum(getattr(task, wait.name)[0] for wait in task.waits)
    each_ms = func.coalesce(Trial.rt_ms, task.time_limit_s * 1000) + task.feedback_ms + waits_ms
    claimed_ms = db.session.scalar(select(func.sum(each_ms)).where(*trials, Trial.position > first)) or 0
    return claimed_ms / 1000 > SLACK_FACTOR * (ended - began).total_seconds() + SLACK_S

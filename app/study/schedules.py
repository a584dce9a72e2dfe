"""Dealing and storing a run's schedule."""

from hashlib import sha256

from numpy.random import default_rng
from sqlalchemy import insert, select

from ..store.base import db
from ..store.runs import Deal, Run, Schedule
from ..store.studies import Study
from ..tasks.task import ScheduledTrial, Task
from .studies import lock


def deal_schedule(run: Run, task: Task) -> int:
    """Add the run's schedule to the transaction under way, and give its ID."""
    if not task.yoked:
        return _store(Schedule(study_id=run.study_id), task.deal(default_rng()))
    study = db.session.get_one(Study, run.study_id)
    lock(study)
    yoke = sha256(f"{run.rehearsal} {task.model_dump_json()}".encode()).hexdigest()
    if shared := db.session.scalar(select(Schedule.id).filter_by(study_id=study.id, yoke=yoke)):
        return shared
    # Conditions start from one seed, so that their schedules are as alike as their settings allow.
    rng = default_rng([int(study.yoke_seed, 16), run.rehearsal])
    return _store(Schedule(study_id=study.id, yoke=yoke), task.deal(rng))


def _store(schedule: Schedule, dealt: list[ScheduledTrial]) -> int:
    db.session.add(schedule)
    db.session.flush()
    rows = [
        {"schedule_id": schedule.id, "position": index, **trial._asdict()}
        for index, trial in enumerate(dealt)
    ]
    db.session.connection().execute(insert(Deal), rows)
    return schedule.id

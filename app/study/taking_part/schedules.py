"""Dealing and storing a run's schedule."""

from functools import cache

from numpy.random import default_rng
from sqlalchemy import JSON, Insert, Integer, Text, bindparam, cast, column, func, insert, select

from ...design.changes import conditions_alike
from ...design.schema import Design
from ...store.base import as_json, db
from ...store.runs import Deal, Hold, Run, Schedule
from ...store.studies import Study
from ...tasks.steps import as_trials, in_steps
from ...tasks.task import ScheduledTrial, Task
from ..managing.revisions import revision_design

_ADD_SCHEDULE = insert(Schedule).returning(Schedule.id)


def deal_schedule(run: Run, design: Design, version: int) -> int:
    """Add the run's schedule to the transaction, and return its ID. If yoked, lock the study first."""
    task = design.task.for_preview() if run.hold == Hold.PREVIEW else design.task
    if not task.yoked:
        return _store(run.study_id, task, task.deal(default_rng(), version))
    shared = _yoked(run, design, version)
    if not task.varies_by_run:
        return shared
    deals = select(Deal.block, Deal.trial, Deal.draws).filter_by(schedule_id=shared).order_by(Deal.position)
    dealt = as_trials(ScheduledTrial(*row) for row in db.session.execute(deals))
    return _store(run.study_id, task, task.for_one_run(dealt, default_rng()))


def _yoked(run: Run, design: Design, version: int) -> int:
    """Return the ID of the shared schedule, dealing it if there is none yet.

    Its key includes no setting, so that no upgrade deals it again.
    """
    study, task = db.session.get_one(Study, run.study_id), design.task
    alike = conditions_alike(revision_design(run.revision_id), run.condition)
    yokes = [f"{'rehearsal' if run.rehearsal else 'live'} {version} {name}" for name in alike]
    of_study = select(Schedule.id, Schedule.yoke).filter_by(study_id=study.id).where(Schedule.yoke.in_(yokes))
    dealt = {yoke: id for id, yoke in db.session.execute(of_study)}
    own = yokes[alike.index(run.condition)]
    if dealt:
        return int(dealt.get(own, min(dealt.values())))
    # Conditions start from one seed, so that their schedules are as alike as their settings allow.
    rng = default_rng([int(study.yoke_seed, 16), run.rehearsal] if task.seed is None else task.seed)
    return _store(study.id, task, task.deal(rng, version), own)


def _store(study_id: int, task: Task, dealt: list[ScheduledTrial], yoke: str | None = None) -> int:
    # Packed before the first write, from which on SQLite's other writers wait.
    packed = as_json([[position, *step] for position, step in in_steps(task, dealt, default_rng()).items()])
    connection = db.session.connection()
    schedule_id: int = connection.execute(_ADD_SCHEDULE, {"study_id": study_id, "yoke": yoke}).scalar_one()
    connection.execute(_unpacking(connection.dialect.name), {"schedule": schedule_id, "packed": packed})
    return schedule_id


@cache
def _unpacking(dialect: str) -> Insert:
    """Return a statement that inserts all of a schedule's rows from one JSON value.

    The database unpacks one JSON value far faster than its driver sends hundreds of rows.
    """
    packed = bindparam("packed", type_=Text)
    items = func.json_each(packed) if dialect == "sqlite" else func.json_array_elements(cast(packed, JSON))
    row = items.table_valued(column("value", JSON)).c.value
    rows = select(
        bindparam("schedule", type_=Integer), *(row[index].as_integer() for index in range(3)), row[3]
    )
    return insert(Deal).from_select(["schedule_id", "position", "block", "trial", "draws"], rows)

"""Store the trial table's row for each trial from before revision 0007, and list each upload's files.

Only the task's rules can say what such a row holds, so this migration alone calls Polyarm's own code.
"""

from functools import cache
from typing import Any

import sqlalchemy as sa
from alembic import op

from polyarm.design.assets import Asset, among, named_files
from polyarm.design.formats import upgraded
from polyarm.design.loading import build_design
from polyarm.tables.trial_table import played_columns
from polyarm.tasks import stepping
from polyarm.tasks.task import PRACTICE_BLOCK, Payout, ScheduledTrial, Task

revision = "0013"
down_revision = "0012"


def _table(name: str, plain: str, as_json: str = "") -> sa.TableClause:
    json_columns = (sa.column(column, sa.JSON) for column in as_json.split())
    return sa.table(name, *map(sa.column, plain.split()), *json_columns)


STUDY = _table("study", "id name")
REVISION = _table("revision", "id study_id format", "settings assets")
ASSET = _table("asset", "study_id digest media_type content")
RUN = _table("run", "id revision_id condition schedule_id")
DEAL = _table("deal", "schedule_id position", "draws")
TRIAL = _table("trial", "run_id position block trial reward expected_reward", "state action clicks cells")
JOB = _table("job", "id", "options")
LACKS_CELLS = sa.and_(TRIAL.c.cells.is_(None), TRIAL.c.block != PRACTICE_BLOCK)


def upgrade() -> None:
    _store_cells()
    for job_id, options in op.get_bind().execute(sa.select(JOB)).all():
        if "file" in options and not options.get("inputs"):
            listed = options | {"inputs": [options["file"]]}
            op.execute(JOB.update().where(JOB.c.id == job_id).values(options=listed))


def _store_cells() -> None:
    connection, task_of = op.get_bind(), cache(_task_of)
    runs = sa.select(RUN).where(RUN.c.id.in_(sa.select(TRIAL.c.run_id).where(LACKS_CELLS)))
    for run in connection.execute(runs).all():
        task, is_its_own = task_of(run.revision_id, run.condition), TRIAL.c.run_id == run.id
        as_dealt = sa.and_(DEAL.c.schedule_id == run.schedule_id, DEAL.c.position == TRIAL.c.position)
        trials = sa.select(TRIAL, DEAL.c.draws).join(DEAL, as_dealt).where(is_its_own, LACKS_CELLS)
        columns = played_columns(task)
        connection.execute(
            TRIAL.update().where(is_its_own, TRIAL.c.position == sa.bindparam("at")),
            [
                {"at": trial.position, "cells": _cells(task, trial, columns)}
                for trial in connection.execute(trials).all()
            ],
        )


def _task_of(revision_id: str, condition: str) -> Task:
    connection = op.get_bind()
    with_study = sa.select(REVISION, STUDY.c.name).join(STUDY, STUDY.c.id == REVISION.c.study_id)
    stored = connection.execute(with_study.where(REVISION.c.id == revision_id)).one()
    files = sa.select(ASSET.c.digest, ASSET.c.media_type, ASSET.c.content).filter_by(study_id=stored.study_id)
    by_digest = {
        digest: Asset(digest, kind, bytes(content)) for digest, kind, content in connection.execute(files)
    }
    find = among({name: by_digest[digest] for name, digest in stored.assets.items()})
    values = upgraded(stored.settings, stored.format)
    assets = {name: asset for name in named_files(values) if (asset := find(name))}
    origin = f"The upgrade needs the task of {stored.name}, so nothing is changed (is POLYARM_PLUGINS set?)"
    return build_design(values, origin, assets).under(condition).task


def _cells(task: Task, trial: Any, columns: list[str]) -> dict[str, Any]:
    due = ScheduledTrial(trial.block, trial.trial, task.current(trial.draws, trial.state))
    feedback = stepping.feedback(task, due.draws, trial.action, trial.reward)
    offer, paid = task.offer(due.draws, trial.state), Payout(trial.reward, trial.expected_reward, {})
    cells = stepping.cells(task, due, trial.state, offer, feedback, paid, len(trial.clicks))
    return {name: cells.get(name) for name in columns}

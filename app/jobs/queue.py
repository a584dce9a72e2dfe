"""Starting, listing and ending jobs."""

import os
import subprocess
import sys
from collections.abc import Mapping
from typing import Any

from sqlalchemy import delete, select, update

from ..errors import PolyarmError
from ..store.base import db, now
from ..store.engine import current_config
from ..store.jobs import SILENCE, Job, JobFile
from ..store.studies import Study
from .results import place_of
from .uploads import delete_old_uploads

MAX_RUNNING = 4


def start_job(
    kind: str,
    options: dict[str, Any],
    who: str,
    study: Study | None = None,
    rehearsal: bool = False,
) -> Job:
    tidy_up()
    running = db.session.scalars(select(Job).filter_by(status="running")).all()
    if len(running) >= MAX_RUNNING:
        raise PolyarmError(
            f"{MAX_RUNNING} jobs are running already: {', '.join(map(place_of, running))}. "
            "Wait for one to end, or cancel it there."
        )
    job = Job(study_id=study and study.id, rehearsal=rehearsal, kind=kind, options=options, started_by=who)
    db.session.add(job)
    db.session.commit()
    command = [sys.executable, "-P", "-m", __package__, str(job.id)]
    subprocess.Popen(command, env=os.environ | current_config().environment(), stdin=subprocess.DEVNULL)
    return job


def recent_jobs(study: Study | None, rehearsal: bool, kinds: list[str]) -> list[Job]:
    jobs = select(Job).filter_by(study_id=study and study.id, rehearsal=rehearsal).where(Job.kind.in_(kinds))
    return list(db.session.scalars(jobs.order_by(Job.id.desc()).limit(20)))


def report_progress(job_id: int, percent: int) -> bool:
    """Store a job's progress and heartbeat, and return False if it has been cancelled or deleted."""
    is_wanted = _update_running(job_id, percent=percent, heartbeat_at=now())
    db.session.commit()
    return is_wanted


def end_job(job_id: int, status: str, message: str = "", files: Mapping[str, bytes] | None = None) -> None:
    """Store a running job's final status, message and files.

    Only the first ending counts, so a job that was cancelled or deleted stores nothing.
    """
    if _update_running(job_id, status=status, message=message.replace("\0", "")):
        db.session.execute(delete(JobFile).filter_by(job_id=job_id))
        db.session.add_all(
            JobFile(job_id=job_id, name=name, content=content) for name, content in (files or {}).items()
        )
    db.session.commit()


def tidy_up() -> None:
    """End the jobs that a restart cut off, and delete old uploads."""
    delete_old_uploads()
    silent = select(Job.id).where(Job.status == "running", Job.heartbeat_at <= now() - SILENCE)
    for job_id in db.session.scalars(silent).all():
        end_job(job_id, "failed")


def delete_job(job: Job) -> None:
    db.session.delete(job)
    db.session.commit()


def _update_running(job_id: int, **values: Any) -> bool:
    running = update(Job).filter_by(id=job_id, status="running")
    return db.session.scalar(running.values(values).returning(Job.id)) is not None

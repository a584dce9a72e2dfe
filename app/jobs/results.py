"""What a job has made, and whether it still holds."""

import csv
import io

from sqlalchemy import exists, select

from ..store.base import db
from ..store.jobs import Job, JobFile
from ..store.runs import Run
from ..store.studies import Study


def files(job: Job) -> dict[str, bytes]:
    return {file.name: file.content for file in db.session.scalars(select(JobFile).filter_by(job_id=job.id))}


def file_content(job: Job, name: str) -> bytes | None:
    return db.session.scalar(select(JobFile.content).filter_by(job_id=job.id, name=name.replace("\0", "")))


def has_file(job: Job, name: str) -> bool:
    return db.session.scalars(select(exists().where(JobFile.job_id == job.id, JobFile.name == name))).one()


def table_rows(job: Job, name: str) -> list[dict[str, str]]:
    return list(csv.DictReader(io.StringIO((file_content(job, name) or b"").decode("utf-8-sig"))))


def is_stale(job: Job) -> bool:
    """Whether the study, or for a report its runs, have changed since the job began."""
    if job.study_id is None:
        return False
    if db.session.get_one(Study, job.study_id).changed_at > job.started_at:
        return True
    played_since = exists().where(Run.of(job.study_id, job.rehearsal), Run.last_seen_at > job.started_at)
    return job.kind == "report" and db.session.scalars(select(played_since)).one()

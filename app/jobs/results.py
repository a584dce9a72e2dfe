"""What a job has made, and whether it still holds."""

import csv
import io

from sqlalchemy import exists, select

from ..store.base import db
from ..store.jobs import Job, JobFile
from ..store.runs import Run
from ..store.studies import Revision, Study

READING = "reading.json"
TABS = {"bots": "Overview", "report": "Analysis", "recovery": "Plan", "power": "Plan"}

Result = tuple[str, dict[str, bytes]]
"""A message, whose first paragraph is the verdict, and files by their paths."""


def title_of(job: Job) -> str:
    if job.study_id is not None:
        return job.kind.capitalize()
    first, *others = job.options["inputs"]
    return f"{first} and {len(others):,} more" if others else str(first)


def place_of(job: Job) -> str:
    """Return in words where on the dashboard a job is listed."""
    if job.study_id is None:
        return f"{title_of(job)} under Fit a file"
    study = db.session.get_one(Study, job.study_id).name
    return f"{job.kind} under {TABS[job.kind]} of {study}{' (rehearsals)' if job.rehearsal else ''}"


def pilots() -> dict[str, str]:
    """Return a label for each recent fit of any study or file that can be a pilot, by job ID."""
    fitted = (
        select(Job).where(Job.kind.in_(["report", "upload"]), Job.status == "done").order_by(Job.id.desc())
    )
    return {
        str(job.id): f"{place_of(job)}, {job.started_at:%Y-%m-%d %H:%M}"
        for job in db.session.scalars(fitted.limit(20))
    }


def files(job: Job) -> dict[str, bytes]:
    return {file.name: file.content for file in db.session.scalars(select(JobFile).filter_by(job_id=job.id))}


def file_content(job: Job, name: str) -> bytes | None:
    return db.session.scalar(select(JobFile.content).filter_by(job_id=job.id, name=name.replace("\0", "")))


def has_file(job: Job, name: str) -> bool:
    return db.session.scalars(select(exists().where(JobFile.job_id == job.id, JobFile.name == name))).one()


def table_rows(job: Job, name: str) -> list[dict[str, str]]:
    return list(csv.DictReader(io.StringIO((file_content(job, name) or b"").decode("utf-8-sig"))))


def outdated_by(job: Job) -> str:
    """Return what has changed since the job began: "data", "design", "pilot", or "" for nothing."""
    if job.study_id is None:
        return ""
    if job.kind == "report":
        studies = job.options.get("sessions", [job.study_id])
        runs = Run.study_id.in_(studies), Run.rehearsal == job.rehearsal, Run.trials > 0
        played = exists().where(*runs, Run.last_seen_at > job.started_at)
        changed = exists().where(Study.id.in_(studies), Study.changed_at > job.started_at)
        return "data" if db.session.scalar(select(played | changed)) else ""
    revised = exists().where(Revision.study_id == job.study_id, Revision.created_at > job.started_at)
    if db.session.scalars(select(revised)).one():
        return "design"
    pilot = db.session.get(Job, job.options["pilot"]) if job.options.get("pilot") else job
    return "pilot" if pilot is not job and (pilot is None or outdated_by(pilot)) else ""

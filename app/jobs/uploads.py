"""Tables that were uploaded to be fitted. An upload is a job with nothing to do, whose files others read."""

import secrets
from collections.abc import Iterator, Mapping
from datetime import timedelta
from typing import Any

from sqlalchemy import delete, select

from ..errors import PolyarmError
from ..store.base import db, now
from ..store.jobs import Job, delete_in_parts, read_parts, store_in_parts

KEPT_FOR = timedelta(days=1)
EXPORT = "trials.csv", "study.toml", "participants.csv"


def store_upload(files: Mapping[str, bytes], who: str) -> Job:
    """Store uploaded files as a job, and return the job. An export's files are known by their names."""
    trials, study, people = EXPORT
    is_export = trials in files and study in files
    beside = {"study": study, **({"covariates": people} if people in files else {})} if is_export else {}
    inputs = [trials] if is_export else list(files)
    upload = Job(
        rehearsal=False,
        kind="table",
        status="done",
        options={"inputs": inputs, "beside": beside},
        started_by=who,
    )
    db.session.add(upload)
    db.session.commit()
    for name, content in files.items():
        store_in_parts(upload.id, name, content)
    return upload


def files_of(job: Job) -> dict[str, Any]:
    """Return the job's options that say which of an upload's files it reads."""
    return {name: job.options[name] for name in ("inputs", "beside", "scores") if name in job.options}


def without_scores(files: Mapping[str, Any]) -> dict[str, Any]:
    """Return the file options without the table of participants."""
    beside = {option: name for option, name in files["beside"].items() if option != "covariates"}
    return {"inputs": files["inputs"], "beside": beside}


def with_scores(upload: Job, files: Mapping[str, Any], name: str, content: bytes) -> dict[str, Any]:
    """Store a table of participants with an upload, and return the file options that include it.

    An earlier table stays, for the readings and results that rest on it.
    """
    if name in files["inputs"]:
        raise PolyarmError(f"{name} cannot be both a table of trials and the table of participants.")
    stored = f"scores/{secrets.token_hex(8)}"
    store_in_parts(upload.id, stored, content)
    return {**files, "beside": files["beside"] | {"covariates": name}, "scores": stored}


def scores_file(job: Job) -> tuple[bytes, str] | None:
    """Return the content and the name of the job's table of participants, or None."""
    if not (name := job.options["beside"].get("covariates")):
        return None
    return uploaded_file(job.options["upload"], job.options.get("scores", name)), name


def uploaded_file(upload_id: int, name: str) -> bytes:
    content = read_parts(upload_id, name)
    if content is None:
        raise PolyarmError(f"{name} is not on the server, or no longer; upload it again.")
    return content


def trial_files(job: Job) -> Iterator[tuple[str, bytes]]:
    return ((name, uploaded_file(job.options["upload"], name)) for name in job.options["inputs"])


def readings_of(upload: Job) -> list[Job]:
    """Return the jobs that have read an upload, the latest first."""
    readings = db.session.scalars(select(Job).filter_by(kind="reading").order_by(Job.id.desc()))
    return [job for job in readings if job.options["upload"] == upload.id]


def delete_upload(upload: Job) -> None:
    delete_in_parts(upload.id)
    db.session.execute(delete(Job).where(Job.id.in_([job.id for job in (upload, *readings_of(upload))])))
    db.session.commit()


def delete_old_uploads() -> None:
    old = select(Job).where(Job.kind == "table", Job.started_at < now() - KEPT_FOR)
    for upload in db.session.scalars(old).all():
        delete_upload(upload)

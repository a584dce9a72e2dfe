"""The files of a background job, and stopping or deleting one."""

import io
import mimetypes

from flask import abort, flash, redirect, send_file, url_for
from flask.typing import ResponseReturnValue

from ...jobs import queue, results
from ...store.base import db
from ...store.jobs import Job
from ...store.studies import Study
from .blueprints import admin
from .downloads import download_zip

JOB = "/jobs/<int(max=2147483647):job_id>"
PAGES = {"bots": "study.watch", "report": "study.analysis", "recovery": "study.plan", "power": "study.plan"}
# A report is one file that holds its own styles and pictures. It can run no script.
REPORT_POLICY = (
    "default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'; form-action 'none'"
)

for _reader in (results.is_stale, results.has_file, results.table_rows):
    admin.add_app_template_global(_reader)


@admin.get(f"{JOB}/files/<path:name>")
def job_file(job_id: int, name: str) -> ResponseReturnValue:
    content = results.file_content(_job(job_id), name) or abort(404, "This result has no such file.")
    response = send_file(io.BytesIO(content), mimetypes.guess_type(name)[0] or "application/octet-stream")
    response.headers["Content-Security-Policy"] = REPORT_POLICY
    return response


@admin.get(f"{JOB}/files.zip")
def job_files(job_id: int) -> ResponseReturnValue:
    job = _job(job_id)
    return download_zip(
        f"{job.kind}-{job.id}.zip", {name: [content] for name, content in results.files(job).items()}
    )


@admin.post(f"{JOB}/cancel")
def cancel_job(job_id: int) -> ResponseReturnValue:
    job = _job(job_id)
    queue.end_job(job.id, "cancelled")
    return redirect(_page_of(job), 303)


@admin.post(f"{JOB}/delete")
def delete_job(job_id: int) -> ResponseReturnValue:
    job = _job(job_id)
    page = _page_of(job)
    queue.delete_job(job)
    flash("The result is deleted.", "good")
    return redirect(page, 303)


def _job(job_id: int) -> Job:
    return db.session.get(Job, job_id) or abort(404, "There is no such result. It may have been deleted.")


def _page_of(job: Job) -> str:
    if job.study_id is None:
        return url_for(".uploads")
    name = db.session.get_one(Study, job.study_id).name
    return url_for(PAGES[job.kind], name=name, mode="rehearsal" if job.rehearsal else "live")

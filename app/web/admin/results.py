"""Starting a background job, its files, and stopping or deleting it."""

import io
import mimetypes
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from flask import abort, flash, g, redirect, render_template, request, send_file, url_for
from flask.typing import ResponseReturnValue

from ...analysis.options import USUAL_STUDIES
from ...declaration import Declaration
from ...errors import PolyarmError
from ...jobs import queue, results
from ...jobs.recipes import declaration_of, recipe
from ...learners import Learner, find_learner
from ...store.base import db
from ...store.jobs import Job
from ...store.studies import Study
from .blueprints import admin
from .downloads import download_zip
from .forms import confirmation
from .model_forms import as_form

JOB = "/jobs/<int(max=2147483647):job_id>"
PAGES = {"bots": "study.watch", "report": "study.analysis", "recovery": "study.plan", "power": "study.plan"}
# A report is one file that holds its own styles and pictures. It can run no script of its own.
REPORT_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'unsafe-inline'; img-src data:; "
    "frame-ancestors 'none'; form-action 'none'"
)

for _reader in (results.outdated_by, results.has_file, results.table_rows, results.title_of, recipe):
    admin.add_app_template_global(_reader)


def start(kind: str, asked: Declaration, **options: Any) -> Job:
    """Start a background job for an analysis, and return the job.

    The job keeps its declaration, so that running it again is the same analysis.
    """
    is_of_rehearsals = kind == "report" and g.rehearsal
    return queue.start_job(
        kind, options | {"keywords": asked.keywords()}, g.who, g.get("study"), is_of_rehearsals
    )


def earlier_form(jobs: Sequence[Job] = ()) -> list[tuple[str, str]] | None:
    """Return the form fields of the job that the request names, or else of the first of `jobs`.

    Return None if there is no such job, or if the request asks for a fresh form.
    """
    job = db.session.get(Job, min(abs(request.args.get("like", 0, int)), 2**31 - 1)) or next(iter(jobs), None)
    if "afresh" in request.args or not (job and (asked := declaration_of(job))):
        return None
    g.is_as_before = True
    return [*as_form(asked, g.design), ("pilot", str(job.options.get("pilot")))]


@admin.app_template_global()
def learners_named(names: Sequence[str]) -> list[Learner]:
    """Return the learners with these names, skipping unknown ones. A refused form may hold anything."""
    found = []
    for name in names:
        with suppress(PolyarmError):
            found.append(find_learner(name))
    return found


@admin.app_template_global()
def job_link(endpoint: str, job: Job, **values: Any) -> str:
    """Return the URL of a job's page, noting whether live runs or rehearsals were in view.

    A plan belongs to neither, so only its link can say which to go back to.
    """
    return url_for(endpoint, job_id=job.id, view=g.get("place", {}).get("mode"), **values)


@admin.get(f"{JOB}/files/<path:name>")
def job_file(job_id: int, name: str) -> ResponseReturnValue:
    job = _job(job_id)
    content = results.file_content(job, name) or abort(404, "This result has no such file.")
    if name == "report.html":
        way_back = render_template("admin/report_bar.html", job=job, back=_page_of(job))
        content = content.replace(b"<body>", f"<body>{way_back}".encode(), 1)
    response = send_file(io.BytesIO(content), mimetypes.guess_type(name)[0] or "application/octet-stream")
    response.headers["Content-Security-Policy"] = REPORT_POLICY
    return response


@admin.get(f"{JOB}/files.zip")
def job_files(job_id: int) -> ResponseReturnValue:
    job = _job(job_id)
    return download_zip(
        f"{job.kind}-{job.id}.zip", {name: [content] for name, content in results.files(job).items()}
    )


@admin.post(f"{JOB}/recovery")
def check_recovery(job_id: int) -> ResponseReturnValue:
    """Run a result's analysis again, with recovery on its own trials."""
    job = _job(job_id)
    if job.kind not in ("report", "upload") or not (asked := declaration_of(job)):
        abort(404, "This result is no fit.")
    options = job.options | {"keywords": asked.keywords() | {"recover": USUAL_STUDIES}}
    study = db.session.get(Study, job.study_id) if job.study_id else None
    queue.start_job(job.kind, options, g.who, study, job.rehearsal)
    return redirect(_page_of(job), 303)


@admin.post(f"{JOB}/cancel")
def cancel_job(job_id: int) -> ResponseReturnValue:
    job = _job(job_id)
    queue.end_job(job.id, "cancelled")
    return redirect(_page_of(job), 303)


@admin.route(f"{JOB}/delete", methods=["GET", "POST"])
def delete_job(job_id: int) -> ResponseReturnValue:
    job = _job(job_id)
    page = _page_of(job)
    if request.method == "GET":
        consequence = "Its report and its files are deleted. The data that it was made from stays."
        return confirmation("Delete this result?", consequence, "Delete the result", page)
    queue.delete_job(job)
    flash("The result is deleted.", "good")
    return redirect(page, 303)


def _job(job_id: int) -> Job:
    """Return the job with this ID, or abort with 404.

    An upload is never returned, because its files are whatever someone sent.
    """
    job = db.session.get(Job, job_id)
    return (
        job
        if job and job.kind != "table"
        else abort(404, "There is no such result. It may have been deleted.")
    )


def _page_of(job: Job) -> str:
    if job.study_id is None:
        return url_for(".uploads")
    name = db.session.get_one(Study, job.study_id).name
    if job.kind in ("recovery", "power"):
        mode = "rehearsal" if request.args.get("view") == "rehearsal" else "live"
        return url_for(PAGES[job.kind], name=name, mode=mode, question=job.kind, _anchor="jobs")
    return url_for(PAGES[job.kind], name=name, mode="rehearsal" if job.rehearsal else "live")

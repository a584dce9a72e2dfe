"""Starting analyses: of a study's runs, of its design, or of a file from anywhere."""

from typing import Any

from flask import g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from ...jobs.queue import recent_jobs, start_job
from ...learners import ADD_ONS, BUILT_IN
from .blueprints import admin, study_pages, takes_upload
from .forms import text, uploaded, whole_number

MAX_UPLOAD_BYTES = 200_000_000
MAX_SIMULATED = 1000
LEARNERS = f"From {', '.join(BUILT_IN)}; each can add +{', +'.join(ADD_ONS)}."


@study_pages.get("/analysis")
def analysis() -> ResponseReturnValue:
    jobs = recent_jobs(g.study, g.rehearsal, ["report"])
    return render_template("admin/analysis.html", jobs=jobs, learners=LEARNERS)


@study_pages.post("/analysis")
def fit_study() -> ResponseReturnValue:
    start_job("report", _fit_options(), g.study, g.rehearsal)
    return redirect(url_for(".analysis", _anchor="jobs"), 303)


@study_pages.get("/plan")
def plan() -> ResponseReturnValue:
    jobs = recent_jobs(g.study, rehearsal=False, kinds=["recovery", "power"])
    return render_template("admin/plan.html", jobs=jobs, learners=LEARNERS, max_simulated=MAX_SIMULATED)


@study_pages.post("/plan/recovery")
def recover() -> ResponseReturnValue:
    options = {"models": text("models"), "generate": text("generate")}
    start_job("recovery", options | {"participants": whole_number("participants", 3, MAX_SIMULATED)}, g.study)
    return redirect(url_for(".plan", _anchor="jobs"), 303)


@study_pages.post("/plan/power")
def power() -> ResponseReturnValue:
    start_job(
        "power", {name: text(name) for name in ("models", "participants", "trials", "difference")}, g.study
    )
    return redirect(url_for(".plan", _anchor="jobs"), 303)


@admin.get("/uploads")
def uploads() -> ResponseReturnValue:
    jobs = recent_jobs(None, rehearsal=False, kinds=["upload"])
    return render_template("admin/uploads.html", jobs=jobs, learners=LEARNERS)


@admin.post("/uploads")
@takes_upload(MAX_UPLOAD_BYTES)
def fit_upload() -> ResponseReturnValue:
    name, content = uploaded("a file with one row a trial")
    start_job("upload", {"file": name, "columns": text("columns"), **_fit_options()}, upload=content)
    return redirect(url_for(".uploads", _anchor="jobs"), 303)


def _fit_options() -> dict[str, Any]:
    checked = {name: name in request.form for name in ("pool", "cross_validate")}
    typed = {name: text(name) for name in ("models", "blocks", "fix", "example")}
    return (
        typed
        | checked
        | {"example_block": whole_number("example_block", 1, 10**6) if typed["example"] else 0}
    )

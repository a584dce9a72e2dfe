"""Prolific's record beside ours."""

from flask import g, render_template, request
from flask.typing import ResponseReturnValue

from ...study.paying.findings import advice_on, findings
from ...study.paying.reconciliation import MAX_FILE_BYTES, read_demographics, reconcile
from ...study.paying.restored import lost
from .blueprints import done, study_pages, takes_upload
from .forms import uploaded
from .paging import paged


@study_pages.get("/reconcile")
def reconciliation() -> ResponseReturnValue:
    return render_template(
        "admin/reconcile.html",
        page=paged(findings(g.study, g.rehearsal)),
        advice_on=advice_on,
        lost=0 if g.rehearsal else sum(not payee.is_refused for payee in lost(g.study)),
    )


@study_pages.post("/reconcile")
@takes_upload(MAX_FILE_BYTES)
def reconcile_file() -> ResponseReturnValue:
    name, content = uploaded("Prolific's demographic export")
    submissions = read_demographics(content, name)
    matched = reconcile(g.study, g.rehearsal, submissions, g.who, is_vouched="vouched" in request.form)
    return done(
        f"Submissions read: {len(submissions):,}. Known to this study: {matched:,}.", ".reconciliation"
    )

"""Exporting a study's data."""

from flask import g, render_template, request
from flask.typing import ResponseReturnValue

from ...study.export import export_files
from ...study.export.bids import bids_files
from ...study.export.joined import joined_files
from ...study.managing.series import sessions_of
from .blueprints import study_pages
from .downloads import download_zip


@study_pages.get("/data")
def data() -> ResponseReturnValue:
    return render_template("admin/data.html", sessions=sessions_of(g.study))


@study_pages.get("/export.zip")
def export() -> ResponseReturnValue:
    if "bids" in request.args:
        return download_zip(f"{g.study.name}-{g.place['mode']}-bids.zip", bids_files(g.study, g.rehearsal))
    for_publication = "publication" in request.args
    ending = f"{g.place['mode']}{'-for-publication' if for_publication else ''}.zip"
    if "sessions" in request.args:
        name = f"{sessions_of(g.study)[0].name}-all-sessions-{ending}"
        return download_zip(name, joined_files(g.study, g.rehearsal, for_publication))
    return download_zip(f"{g.study.name}-{ending}", export_files(g.study, g.rehearsal, for_publication))

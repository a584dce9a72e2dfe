"""The files that a participant's page loads, other than those that every study has."""

from flask import Blueprint, Response, abort, send_from_directory, url_for

from ...design.assets import PDF, TABLE
from ...design.schema import Design
from ...study.managing.assets import asset_for_browsers
from ...tasks import task_folders

TASK_FILES = {"js": "script.js", "css": "style.css"}
"""The only files of a task's folder that are served, by suffix."""

blueprint = Blueprint("files", __name__)


def addresses(design: Design) -> dict[str, str]:
    """Return the URL of each of the design's pictures and PDFs, by file name.

    A URL is a hash, and so says nothing of the file's part in the task.
    """
    return {
        name: url_for("participant.files.asset", digest=asset.digest)
        for name, asset in design.assets.items()
        if asset.media_type != TABLE
    }


@blueprint.get("/files/<string(length=64):digest>")
def asset(digest: str) -> Response:
    found = (digest.isalnum() and asset_for_browsers(digest)) or abort(404)
    headers = {"Cache-Control": "private, max-age=31536000, immutable"}
    if found.media_type == PDF:  # which can hold script, and so is never opened as a page of this site
        headers["Content-Disposition"] = "attachment"  # its link gives the name
    return Response(found.content, headers=headers, mimetype=found.media_type)


@blueprint.get("/static/tasks/<kind>.<any(js, css):suffix>")
def task_file(kind: str, suffix: str) -> Response:
    """Serve a task's script or style sheet.

    Its URL is beside the static files, so that a script imports those as `../participant/`.
    """
    return send_from_directory(task_folders().get(kind) or abort(404), TASK_FILES[suffix])

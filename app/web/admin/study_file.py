"""The design as TOML, the files that it uses, and its pages as participants see them."""

from flask import Response, abort, g, make_response, render_template, request
from flask.typing import ResponseReturnValue

from ...design.assets import MAX_STUDY_BYTES
from ...design.editing import changed_lines, line_of
from ...design.schema import Design
from ...errors import PolyarmError
from ...study.managing.assets import revision_assets
from ...study.managing.revisions import current_revision
from ...study.managing.studies import study_files
from ...threads import in_a_thread
from ..participant import pages as participant_pages
from ..security import HEADERS
from .blueprints import done, study_pages, takes_upload
from .downloads import download
from .saving import SAVED, Unsaved, edited_revision
from .stale import confirms


@study_pages.route("/design/source", methods=["GET", "POST"])
@confirms(lambda: current_revision(g.study).source, keeps_edit=True)
def source() -> ResponseReturnValue:
    revision, unsaved = current_revision(g.study), Unsaved()
    number, text = revision.number, revision.source
    if request.method == "POST":
        shown, latest = edited_revision().source, text
        text = request.form.get("source", text).replace("\r\n", "\n")
        unsaved.confirm([] if shown == latest else in_a_thread(lambda: changed_lines(shown, latest)))
        if unsaved.save(lambda: text, number):
            return done(SAVED, ".source")
    mistakes = [(mistake, line_of(mistake, text)) for mistake in unsaved.mistakes]
    page = render_template(
        "admin/source.html", revision=number, text=text, mistakes=mistakes, unsaved=unsaved
    )
    return page, unsaved.status


@study_pages.get("/design/study.toml")
def study_file() -> ResponseReturnValue:
    return download(f"{g.study.name}.toml", current_revision(g.study).source.encode())


@study_pages.get("/design/files")
def files() -> ResponseReturnValue:
    if name := request.args.get("file"):
        asset = study_files(g.study).get(name) or abort(404, "The study has no such file.")
        return download(name.rpartition("/")[2], asset.content)
    return _files_page(Unsaved())


def _files_page(unsaved: Unsaved) -> ResponseReturnValue:
    in_use = {asset.digest for asset in g.design.assets.values()}
    stored = revision_assets(current_revision(g.study), tables_only=True)
    return render_template("admin/files.html", files=stored, in_use=in_use, unsaved=unsaved), unsaved.status


@study_pages.post("/design/files")
@takes_upload(MAX_STUDY_BYTES)
@confirms(lambda: sorted(current_revision(g.study).assets.items()))
def change_files() -> ResponseReturnValue:
    revision, unsaved, removed = current_revision(g.study), Unsaved(), request.form.get("remove", "")
    number, text = revision.number, revision.source
    unsaved.take_files()
    if not (unsaved.files or unsaved.mistakes or removed):
        raise PolyarmError("Choose a picture, a PDF or a schedule.")
    if not unsaved.save(lambda: text, number, without=removed):
        return _files_page(unsaved)
    return done("The file is removed." if removed else f"Files stored: {len(unsaved.files):,}.", ".files")


@study_pages.get("/design/pages")
def pages() -> ResponseReturnValue:
    listed = {name: participant_pages.page_names(g.design.under(name)) for name in g.design.condition_names}
    return render_template("admin/pages.html", pages=listed)


@study_pages.get("/design/pages/<page>")
def preview(page: str) -> ResponseReturnValue:
    condition = request.args.get("condition") or g.design.condition_names[0]
    if condition not in g.design.condition_names or not has_page(condition, page):
        abort(404, "The study has no such page.")
    return framed_preview(g.design.under(condition), page)


@study_pages.app_template_global()
def has_page(condition: str, page: str) -> bool:
    return page in participant_pages.page_names(g.design.under(condition or g.design.condition_names[0]))


def framed_preview(design: Design, page: str) -> Response:
    """Return a preview of a participant's page that the dashboard may show in a frame.

    Framing is safe because a preview can change nothing.
    """
    response = make_response(
        participant_pages.shell(design, rehearsal=True, preview=participant_pages.preview(design, page))
    )
    policy = HEADERS["Content-Security-Policy"].replace("frame-ancestors 'none'", "frame-ancestors 'self'")
    response.headers["Content-Security-Policy"] = policy
    return response

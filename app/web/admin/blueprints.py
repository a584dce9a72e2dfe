"""The two families of pages that need a sign-in, and what every page of a family shares."""

from collections.abc import Callable
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import quote

from flask import Blueprint, abort, current_app, flash, g, redirect, request, url_for
from flask.typing import ResponseReturnValue
from flask_login import current_user, login_required
from sqlalchemy.orm.exc import ObjectDeletedError
from werkzeug.exceptions import MethodNotAllowed

from ...errors import PolyarmError
from ...jobs.controls import as_control
from ...store.base import db
from ...study.managing.revisions import current_design
from ...study.managing.studies import study_named
from ..address import address
from ..failures import failure
from .repeats import answer_a_repeat, keep_refused_form, keep_the_answer
from .stale import View, guard, view_at

admin = Blueprint("admin", __name__, url_prefix="/admin")
study_pages = Blueprint("study", __name__, url_prefix="/admin/studies/<name>/<any(live, rehearsal):mode>")
"""Its views find `g.study`, `g.design` and `g.rehearsal` ready, and `url_for` stays with them."""

MAX_FORM_PARTS = 10_000
PAGES_OF_PAYING_SOURCES = ("launch", "payments", "transfers")
_upload_limits: dict[View, int] = {}


@admin.before_request
@study_pages.before_request
@login_required  # type: ignore[untyped-decorator]
def require_sign_in() -> ResponseReturnValue | None:
    g.who = current_user.name
    return answer_a_repeat()


admin.after_request(keep_the_answer)
study_pages.after_request(keep_the_answer)


def takes_upload(max_bytes: int) -> Callable[[View], View]:
    """Return a decorator that lets a signed-in user send a view a request of up to `max_bytes`."""

    def mark(view: View) -> View:
        _upload_limits[view] = max_bytes
        return view

    return mark


@admin.app_template_global()
def upload_limit(action: str) -> int:
    return _upload_limits.get(view_at(action)[0], current_app.config["MAX_CONTENT_LENGTH"])


@admin.url_value_preprocessor
@study_pages.url_value_preprocessor
def allow_upload(endpoint: str | None, values: dict[str, Any] | None) -> None:
    """Raise the request's size limit for a signed-in user, if the view takes uploads.

    This runs before the CSRF check reads the body.
    """
    limit = _upload_limits.get(current_app.view_functions[str(endpoint)])
    if limit and current_user.is_authenticated:
        request.max_content_length, request.max_form_parts = limit, MAX_FORM_PARTS


@study_pages.url_value_preprocessor
def read_place(endpoint: str | None, values: dict[str, Any] | None) -> None:
    assert values is not None
    g.place = {"name": values.pop("name"), "mode": values.pop("mode")}


@study_pages.url_defaults
def keep_place(endpoint: str, values: dict[str, Any]) -> None:
    values.update(g.get("place", {}) | values)


@study_pages.before_request
def find_study() -> None:
    g.study = study_named(g.place["name"]) or abort(404, "There is no such study. It may have been deleted.")
    g.design = current_design(g.study)
    g.rehearsal = g.place["mode"] == "rehearsal"


@study_pages.before_request
def keep_to_the_source() -> ResponseReturnValue | None:
    """Redirect away from the pages of batches, submissions and drafts unless the study uses Prolific."""
    view = current_app.view_functions[str(request.endpoint)]
    if view.__module__.rpartition(".")[2] not in PAGES_OF_PAYING_SOURCES or g.design.source.pays:
        return None
    return redirect(url_for(".recruit" if view.__module__.endswith("launch") else ".bonuses"), 303)


admin.before_request(guard)
study_pages.before_request(guard)


@admin.errorhandler(PolyarmError)
@study_pages.errorhandler(PolyarmError)
def explain(error: PolyarmError) -> ResponseReturnValue:
    """Redirect a refused change back to its page with the reason, or show an error page for a GET."""
    db.session.rollback()
    if request.method != "POST":
        return failure(400, error.worded(as_control))
    flash(error.worded(as_control)[:1500], "bad")  # it travels in a cookie
    keep_refused_form()
    came_from = request.referrer or ""
    return redirect(
        came_from if came_from.startswith(f"{address()}/admin") else url_for("admin.studies"), 303
    )


@admin.errorhandler(ObjectDeletedError)
@study_pages.errorhandler(ObjectDeletedError)
def explain_deletion(error: ObjectDeletedError) -> ResponseReturnValue:
    return failure(404, "This was deleted a moment ago, so nothing more has changed.")


@admin.app_errorhandler(MethodNotAllowed)
def lead_to_a_page(error: MethodNotAllowed) -> ResponseReturnValue:
    """Redirect a GET of a POST-only dashboard address to the nearest page above that address.

    Such a request follows a reload or a refusal.
    """
    if request.method == "GET" and request.path.startswith("/admin/"):
        routes = current_app.url_map.bind("")
        for path in PurePosixPath(request.path).parents:
            if routes.test(str(path), "GET"):
                return redirect(request.script_root + quote(str(path)), 303)
    return failure(405, error.description or "")


def done(message: str, endpoint: str, **values: Any) -> ResponseReturnValue:
    """Flash a success message and redirect to `endpoint`, a page that is safe to reload."""
    flash(message, "good")
    return redirect(url_for(endpoint, **values), 303)

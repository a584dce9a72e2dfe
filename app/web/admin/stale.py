"""A page confirms what it showed: its form is refused if that has changed since.

A view says with `confirms` which facts its form rests on. Each form that posts to the view then carries
a digest of them, which is compared before the view runs, and again under the study's lock.
"""

from collections.abc import Callable, Mapping
from hashlib import sha256
from typing import Any, NamedTuple
from urllib.parse import unquote, urlsplit

from flask import Response, after_this_request, current_app, g, request

from ...store.base import begin_snapshot, db
from ...study.managing.audit import entries_after, latest_entry
from ...study.managing.revisions import current_design
from ...study.managing.studies import StalePageError, check_at_next_lock

View = Callable[..., Any]


class _Basis(NamedTuple):
    facts: Callable[..., object]
    advice: str
    keeps_edit: bool


_bases: dict[View, _Basis] = {}


def confirms(
    facts: Callable[..., object], advice: str = "Look at it again before you go on.", keeps_edit: bool = False
) -> Callable[[View], View]:
    """Mark a view with the `facts` that its form rests on, which is a function of the view's arguments.

    A view that `keeps_edit` calls `confirm` itself, so that it can draw its form again with what was typed.
    """

    def mark(view: View) -> View:
        _bases[view] = _Basis(facts, advice, keeps_edit)
        return view

    return mark


def view_at(action: str) -> tuple[View, Mapping[str, Any]]:
    """Return the view that a form with this action posts to, and the view's arguments."""
    path = unquote(urlsplit(action).path).removeprefix(request.script_root) or request.path
    endpoint, arguments = current_app.url_map.bind("").match(path, "POST")
    return current_app.view_functions[endpoint], arguments


def shown_for(action: str) -> str:
    """Return the stamp for a form that posts to `action`, or "" if its view confirms nothing.

    The stamp is the ID of the log's last entry and a digest of the view's facts.
    """
    view, arguments = view_at(action)
    if not (basis := _bases.get(view)):
        return ""
    if "latest_entry" not in g:
        g.latest_entry = latest_entry()
    facts_arguments = {name: value for name, value in arguments.items() if name not in g.get("place", {})}
    return f"{g.latest_entry}-{_digest(basis, facts_arguments)}"


def guard() -> None:
    """Begin a consistent read for a GET, or refuse a stale form. This runs before each dashboard view."""
    if request.method == "GET":
        _read_at_one_moment()
    elif basis := _posted_basis():
        check_at_next_lock(confirm)
        if not basis.keeps_edit:
            confirm()


def _read_at_one_moment() -> None:
    """Read this request from one snapshot, so that a page's digests match the facts that it shows."""
    db.session.expire_all()
    begin_snapshot(db.session.connection())
    if "study" in g:
        g.design = current_design(g.study)

    @after_this_request
    def end(response: Response) -> Response:
        db.session.rollback()  # a download may go on for long
        return response


def confirm() -> None:
    """Raise `StalePageError` if the facts behind the posted form have changed since it was drawn."""
    basis = _posted_basis()
    if basis and request.form.get("shown", "").partition("-")[2] != _digest(basis, request.view_args or {}):
        said = ["Nothing is done: what the page showed has changed since you opened it.", *meanwhile()]
        raise StalePageError("\n".join([*said, basis.advice]))


def meanwhile() -> list[str]:
    """Return a sentence for each recent log entry since the posted form was drawn."""
    entry = request.form.get("shown", "").partition("-")[0]
    entries = entries_after(int(entry), g.get("study")) if entry.isdecimal() and len(entry) < 10 else []
    return [
        f"At {logged.at:%H:%M} UTC, {logged.who} {logged.action.partition(': ')[0]}." for logged in entries
    ]


def _posted_basis() -> _Basis | None:
    """Return what the posted form must be checked against, or None if there is nothing to check.

    A request without a `form_id` comes from a script, which was shown no page.
    """
    return (
        _bases.get(current_app.view_functions[str(request.endpoint)]) if "form_id" in request.form else None
    )


def _digest(basis: _Basis, arguments: dict[str, Any]) -> str:
    identity = g.study.secret if "study" in g else ""  # a deleted study's name can be given again
    return sha256(ascii((identity, basis.facts(**arguments))).encode()).hexdigest()[:32]

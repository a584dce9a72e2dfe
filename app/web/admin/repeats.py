"""A second click on a form gets the first one's answer, and a form that is refused loses nothing."""

import secrets
import time
from datetime import timedelta
from hashlib import sha256
from typing import Any

from flask import Response, g, redirect, request, session
from flask.typing import ResponseReturnValue
from sqlalchemy import delete, select, update
from sqlalchemy.exc import IntegrityError
from werkzeug.datastructures import MultiDict

from ...store.accounts import SentForm
from ...store.base import db, now
from ..failures import failure

KEPT_FOR = timedelta(minutes=2)
PATIENCE_S = 30


def answer_a_repeat() -> ResponseReturnValue | None:
    """Return the first response again if this form was just sent, or None if the form is new.

    Each form that a page draws has its own `form_id`.
    """
    if request.method != "POST" or "form_id" not in request.form:
        return None
    sent = request.full_path, list(request.form.lists()), [file.filename for file in request.files.values()]
    digest, deadline = sha256(ascii(sent).encode()).hexdigest(), time.monotonic() + PATIENCE_S
    while not _store(digest):
        answer = db.session.scalar(select(SentForm.answer).filter_by(digest=digest))
        db.session.rollback()
        if answer:
            session.update(answer["session"])
            return redirect(answer["location"], 303)
        if time.monotonic() > deadline:
            return failure(
                409, "Your first click is still being carried out. Go back, and reload in a moment."
            )
        time.sleep(0.1)
    g.form_digest = digest
    return None


def keep_the_answer(response: Response) -> Response:
    """Store a form's redirect so that a second click can be given it, and return the response.

    Any other response has changed nothing, and can simply be made again.
    """
    if digest := g.pop("form_digest", None):
        db.session.rollback()
        if response.status_code == 303:
            said = {name: session[name] for name in ("_flashes", "refused") if name in session}
            answer = {"location": response.location, "session": said}
            db.session.execute(update(SentForm).filter_by(digest=digest).values(answer=answer))
        else:
            db.session.execute(delete(SentForm).filter_by(digest=digest))
        db.session.commit()
    return response


def keep_refused_form() -> None:
    """Store a refused form's fields, without passwords, for the next page. A cookie would be too small."""
    fields = [pair for pair in request.form.items(multi=True) if "password" not in pair[0]]
    session["refused"] = digest = secrets.token_hex(16)
    _store(digest, {"path": request.script_root + request.path, "fields": fields})


def open_form(action: str, entered: Any = None) -> str:
    """Set the values that a form's fields are drawn with, and return a new `form_id`.

    What was just posted to this `action` takes precedence over `entered`.
    """
    if digest := session.pop("refused", None):
        g.refused = db.session.scalar(select(SentForm.answer).filter_by(digest=digest))
    path, refused = action.partition("?")[0] or request.script_root + request.path, g.get("refused")
    if refused and refused["path"] == path:
        entered = refused["fields"]
    elif request.method == "POST" and path == request.script_root + request.path:
        entered = request.form
    g.entered = MultiDict(entered or None)
    return secrets.token_hex(8)


def _store(digest: str, answer: dict[str, Any] | None = None) -> bool:
    db.session.execute(delete(SentForm).where(SentForm.at < now() - KEPT_FOR))
    db.session.add(SentForm(digest=digest, answer=answer))
    try:
        db.session.commit()
    except IntegrityError:
        db.session.rollback()
        return False
    return True

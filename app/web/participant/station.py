"""A device in the lab, on which an experimenter starts one run after another without being signed in.

The dashboard gives it a signed cookie, and the experimenter a PIN. It takes both to start a run.
"""

import hmac
import secrets
from datetime import timedelta
from hashlib import sha256

from flask import Blueprint, abort, current_app, jsonify, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from itsdangerous import BadData, URLSafeTimedSerializer
from werkzeug import Response

from ... import accounts
from ...errors import PolyarmError
from ...store.base import db
from ...store.studies import Study
from ...study.managing.revisions import current_design
from ...study.managing.series import sessions_of
from ...study.managing.studies import study_named
from ...study.taking_part.supervised import Start, UnusualStartError, start_run
from ..turns import begin_turn, present_turn, within_turn
from .routes import browser_token, resuming

COOKIE, LIFE = "station", timedelta(days=90)

blueprint = Blueprint("lab", __name__)


def as_station(study: Study, who: str, pin: str) -> Response:
    """Redirect to the lab's start page, setting the cookie that it needs for each supervised session."""
    begin_turn()
    response = redirect(url_for("lab.station", name=study.name), 303)
    for session in _supervised_sessions(study):
        path, value = (
            url_for("lab.station", name=session.name),
            _signer(session).dumps([who, _digest(session, pin)]),
        )
        response.set_cookie(
            COOKIE, value, LIFE, path=path, secure=request.is_secure, httponly=True, samesite="Strict"
        )
    return response


def _supervised_sessions(study: Study) -> list[Study]:
    return [session for session in sessions_of(study) if current_design(session).source.is_supervised]


@blueprint.get("/lab/<name>")
def station(name: str) -> ResponseReturnValue:
    study = _supervised_study(name)
    is_set_up = bool(_owner(study))
    if is_set_up or present_turn():
        begin_turn()
    return render_template(
        "participant/station.html",
        name=name,
        design=current_design(study),
        is_set_up=is_set_up,
        others=[session.name for session in _supervised_sessions(study) if session != study],
    )


@blueprint.post("/lab/<name>")
def start(name: str) -> ResponseReturnValue:
    study, form = _supervised_study(name), request.form
    try:
        if not (owner := _owner(study)):
            raise PolyarmError("This device is not set up. Sign in, and hand it over under Launch.")
        who, digest = owner
        accounts.check_pin(digest, hmac.compare_digest(digest, _digest(study, form["pin"])))
        begin_turn()
        token = browser_token(False, secrets.token_hex(16))
        entered = Start(
            form["code"],
            form.get("condition", "").strip("*"),
            "resumes" in form,
            "insists" in form,
            {
                name: form.get(f"link-{name}", "").replace("\0", "").strip()[:500]
                for name in current_design(study).enrolment.keep_parameters
            },
        )
        start_run(study, entered, within_turn(token), who)
    except PolyarmError as error:
        db.session.rollback()
        return {"problem": str(error), "may_insist": isinstance(error, UnusualStartError)}, 400
    return resuming(jsonify({"address": url_for("participant.shell", name=name)}), study, False, token)


def _supervised_study(name: str) -> Study:
    study = study_named(name)
    if not (study and current_design(study).source.is_supervised):
        abort(404, "There is no such study.")
    return study


def _owner(study: Study) -> tuple[str, str] | None:
    """Return who set this device up and the digest of their PIN, if they still have an account."""
    try:
        who, digest = _signer(study).loads(request.cookies.get(COOKIE, ""), int(LIFE.total_seconds()))
    except BadData:
        return None
    return (who, digest) if who in (account.name for account in accounts.all_accounts()) else None


def _signer(study: Study) -> URLSafeTimedSerializer:
    return URLSafeTimedSerializer(current_app.config["SECRET_KEY"], salt=f"station {study.yoke_seed}")


def _digest(study: Study, pin: str) -> str:
    """Return a keyed digest of a PIN, so that the cookie gives no way to try PINs."""
    return hmac.new(
        current_app.config["SECRET_KEY"].encode(), f"{study.yoke_seed} {pin}".encode(), sha256
    ).hexdigest()

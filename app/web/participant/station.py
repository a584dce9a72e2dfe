"""A device in the lab, on which an experimenter starts one run after another without being signed in.

The dashboard gives it a signed cookie, and the experimenter a PIN. It takes both to start a run.
"""

import hmac
from datetime import timedelta
from hashlib import sha256

from flask import Blueprint, abort, current_app, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from itsdangerous import BadData, URLSafeTimedSerializer
from werkzeug import Response

from ... import accounts
from ...errors import PolyarmError
from ...store.base import db
from ...store.studies import Study
from ...study.managing.revisions import current_design
from ...study.managing.studies import study_named
from ...study.taking_part.supervised import start_run
from .routes import resuming

COOKIE, LIFE = "station", timedelta(days=90)

blueprint = Blueprint("lab", __name__)


def as_station(study: Study, who: str, pin: str) -> Response:
    """Leads to the page that starts a run, with the cookie that it needs."""
    path = url_for("lab.station", name=study.name)
    response, value = redirect(path, 303), _signer(study).dumps([who, _digest(study, pin)])
    response.set_cookie(
        COOKIE, value, LIFE, path=path, secure=request.is_secure, httponly=True, samesite="Strict"
    )
    return response


@blueprint.route("/lab/<name>", methods=["GET", "POST"])
def station(name: str) -> ResponseReturnValue:
    study, problem = study_named(name), ""
    if not (study and (design := current_design(study)).source.is_supervised):
        abort(404, "There is no such study.")
    digest, form = _digest_of_pin(study), request.form
    if digest and request.method == "POST":
        try:
            accounts.check_pin(digest, hmac.compare_digest(digest, _digest(study, form["pin"])))
            run = start_run(
                study, form["code"], form.get("condition", "").strip("*"), "resumes" in form, "is_new" in form
            )
            return resuming(redirect(url_for("participant.shell", name=name), 303), study, run)
        except PolyarmError as error:
            db.session.rollback()
            problem = str(error)
    page = render_template(
        "participant/station.html", name=name, design=design, is_set_up=bool(digest), problem=problem
    )
    return page, 400 if problem else 200


def _digest_of_pin(study: Study) -> str:
    """Or "", unless someone who still has an account set this device up."""
    try:
        who, digest = _signer(study).loads(request.cookies.get(COOKIE, ""), int(LIFE.total_seconds()))
    except BadData:
        return ""
    return str(digest) if who in (each.name for each in accounts.all_accounts()) else ""


def _signer(study: Study) -> URLSafeTimedSerializer:
    return URLSafeTimedSerializer(current_app.config["SECRET_KEY"], salt=f"station {study.yoke_seed}")


def _digest(study: Study, pin: str) -> str:
    """Keyed, so that the cookie gives no way to try PINs."""
    return hmac.new(
        current_app.config["SECRET_KEY"].encode(), f"{study.yoke_seed} {pin}".encode(), sha256
    ).hexdigest()

"""The only pages of the dashboard that are open to strangers: signing in, and accepting an invitation."""

from contextlib import suppress
from datetime import timedelta

from flask import (
    Blueprint,
    abort,
    current_app,
    flash,
    g,
    make_response,
    redirect,
    render_template,
    request,
    session,
    url_for,
)
from flask.typing import ResponseReturnValue
from flask_login import LoginManager, UserMixin, current_user, login_user
from flask_wtf.csrf import CSRFError
from itsdangerous import URLSafeSerializer

from ... import accounts
from ...errors import PolyarmError
from ...store.accounts import Account
from ..failures import failure
from ..turns import begin_turn, present_turn

PASS_COOKIE = "polyarm-pass-"
PASS_LIFE = timedelta(days=400)

blueprint = Blueprint("entrance", __name__, url_prefix="/admin")


class Experimenter(UserMixin):  # type: ignore[misc]
    def __init__(self, account: Account) -> None:
        self.id, self.name = account.sign_in_key, account.name


def _experimenter(sign_in_key: str) -> Experimenter | None:
    account = accounts.account_with_key(sign_in_key)
    return Experimenter(account) if account else None


login_manager = LoginManager()
login_manager.session_protection = None  # it would keep a digest of the IP address
login_manager.user_loader(_experimenter)


@login_manager.unauthorized_handler  # type: ignore[untyped-decorator]
def ask_to_sign_in() -> ResponseReturnValue:
    return _keeping_the_form() or redirect(url_for("entrance.sign_in"), 303)


def after_expiry(error: CSRFError) -> ResponseReturnValue:
    """Answer a form whose CSRF token has expired with its sign-in, keeping what was typed if possible."""
    return _keeping_the_form() or failure(
        400, f"{error.description} Go back, reload the page, and try again."
    )


def _keeping_the_form() -> ResponseReturnValue | None:
    """Return a page from which the posted form can be sent again, after signing in if need be.

    Return None unless the form came from the dashboard's own pages, so that no other site can have one sent.
    """
    is_ours = request.headers.get("Origin") == request.host_url.rstrip("/") and "form_id" in request.form
    if (
        not is_ours
        or request.blueprint == "entrance"
        or request.endpoint == "admin.sign_out"
        or "password" in request.form
    ):
        return None
    fields = [pair for pair in request.form.items(multi=True) if pair[0] not in ("csrf_token", "form_id")]
    kept = {"path": request.full_path, "fields": fields}
    if current_user.is_authenticated:
        return render_template("admin/resend.html", kept=kept), 400
    flash("You were signed out. Sign in again, and nothing that you typed is lost.", "warn")
    return render_template("admin/sign_in.html", any_account=True, kept=_signer().dumps(kept)), 401


def _signer() -> URLSafeSerializer:
    return URLSafeSerializer(current_app.config["SECRET_KEY"], salt="kept form")


@blueprint.route("/sign-in", methods=["GET", "POST"])
def sign_in() -> ResponseReturnValue:
    status = 200
    if request.method == "POST":
        try:
            account = accounts.authenticate(request.form["name"], request.form["password"], passes())
            is_signed, kept = _signer().loads_unsafe(request.form.get("kept", ""))
            return enter(account, kept if is_signed else None)
        except PolyarmError as error:
            flash(str(error), "bad")
            status = 429 if isinstance(error, accounts.ThrottledError) else 401
    return render_template(
        "admin/sign_in.html", any_account=bool(accounts.all_accounts()), kept=request.form.get("kept", "")
    ), status


@blueprint.route("/welcome", methods=["GET", "POST"])
def welcome() -> ResponseReturnValue:
    token, status = request.args.get("token", ""), 200
    if not accounts.is_invited(token):
        if request.method == "POST":  # the second half of a double click
            with suppress(PolyarmError):
                return enter(accounts.authenticate(request.form["name"], request.form["password"]))
        abort(403, "This link has been used or has expired. Sign in, or ask a colleague for a new link.")
    if request.method == "POST":
        try:
            return enter(accounts.accept_invitation(token, request.form["name"], request.form["password"]))
        except PolyarmError as error:
            flash(str(error), "bad")
            status = 400
    return render_template("admin/welcome.html"), status


def enter(account: Account, kept: object = None) -> ResponseReturnValue:
    """Sign the account in, and return a response that goes to the studies or resends a `kept` form."""
    if present_turn():  # a device in the lab never holds both a sign-in and a participant's run
        begin_turn()
    session.clear()
    session.permanent = True
    login_user(Experimenter(account))
    g.pop("csrf_token", None)  # it was of the session that has just been cleared
    response = make_response(
        render_template("admin/resend.html", kept=kept) if kept else redirect(url_for("admin.studies"), 303)
    )
    response.set_cookie(
        f"{PASS_COOKIE}{account.id}",
        accounts.browser_pass(account),
        PASS_LIFE,
        path=f"{request.script_root}/admin",
        secure=request.is_secure,
        httponly=True,
        samesite="Lax",
    )
    return response


def passes() -> list[str]:
    """Return the tokens with which this browser can show that it has signed in before."""
    cookies = [value for name, value in request.cookies.items() if name.startswith(PASS_COOKIE)]
    return [*cookies, request.args.get("pass", "")]

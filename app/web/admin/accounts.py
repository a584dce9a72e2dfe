"""Colleagues' accounts, and the log of what they did."""

from flask import flash, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from flask_login import logout_user

from ... import accounts
from ...study.managing.audit import log_entries
from ..address import address
from .blueprints import admin, done
from .entrance import enter, passes
from .forms import confirmation, text
from .paging import paged
from .stale import confirms


@admin.get("/accounts")
def colleagues(invitation: str = "") -> ResponseReturnValue:
    listed = {"accounts": accounts.all_accounts(), "invitations": accounts.open_invitations()}
    return render_template("admin/accounts.html", invitation=invitation, **listed)


@admin.post("/accounts/invite")
def invite() -> ResponseReturnValue:
    return colleagues(accounts.invitation_link(address(), g.who))


@admin.post("/accounts/revoke")
def revoke_invitation() -> ResponseReturnValue:
    accounts.revoke_invitation(text("invitation"), g.who)
    return done("That link makes no account any more.", ".colleagues")


@admin.route("/accounts/remove", methods=["GET", "POST"])
@confirms(
    lambda: [
        account.created_at for account in accounts.all_accounts() if account.name == request.args["account"]
    ]
)
def remove_account() -> ResponseReturnValue:
    name = request.args["account"]
    if request.method == "GET":
        consequence = "They are signed out at once. Their studies, and their lines in the log, stay."
        return confirmation(f"Remove the account of {name}?", consequence, "Remove", url_for(".colleagues"))
    accounts.remove_account(name, g.who)
    return done(f"The account of {name} is removed.", ".colleagues")


@admin.post("/accounts/password")
def change_password() -> ResponseReturnValue:
    account = accounts.authenticate(g.who, request.form["password"], passes())
    accounts.set_password(account.name, request.form["new_password"])
    response = enter(account)
    flash("Your password is changed.", "good")
    return response


@admin.post("/sign-out")
def sign_out() -> ResponseReturnValue:
    accounts.sign_out(g.who)
    logout_user()
    return redirect(url_for("entrance.sign_in"), 303)


@admin.get("/log")
def log() -> ResponseReturnValue:
    return render_template("admin/log.html", entries=paged(log_entries()))

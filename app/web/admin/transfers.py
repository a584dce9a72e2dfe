"""The buttons that use Prolific's API."""

from flask import abort, flash, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from ...errors import PolyarmError
from ...store.base import db
from ...study.paying import transfers
from ...study.paying.restored import checklist, is_answered
from .blueprints import done, study_pages
from .forms import confirmation
from .payments import PART, batch_facts, can_use_api, find_part, named
from .stale import confirms


def _require_api() -> None:
    if not can_use_api():
        abort(404, "Prolific's API is for live runs, and needs PROLIFIC_API_TOKEN.")


@study_pages.post("/reconcile/api")
def read_statuses() -> ResponseReturnValue:
    _require_api()
    matched = transfers.read_statuses(g.study, g.who)
    try:
        transfers.read_their_demographics(g.study, g.who)
    except PolyarmError as error:
        db.session.rollback()
        flash(f"The demographics could not be read, so upload Prolific's file. {error}", "warn")
    return done(f"Prolific's record is read. Known to this study: {matched:,}.", ".reconciliation")


@study_pages.route("/approve", methods=["GET", "POST"])
@confirms(lambda: transfers.awaiting_approval(g.study))
def approve() -> ResponseReturnValue:
    _require_api()
    if request.method == "GET":
        count = len(transfers.awaiting_approval(g.study))
        question = f"Approve {count:,} finished {'submission' if count == 1 else 'submissions'}?"
        consequence = (
            "These awaited review when the statuses were last read. Prolific pays each its base pay, "
            "and that cannot be undone."
        )
        return confirmation(question, consequence, "Approve", url_for(".reconciliation"))
    asked = transfers.approve_finishers(g.study, g.who)
    return done(
        f"Approvals asked for: {asked:,}. Prolific may take some minutes over them.", ".reconciliation"
    )


@study_pages.post(f"{PART}/quote")
@confirms(batch_facts)
def quote(number: int, part: int) -> ResponseReturnValue:
    transfers.get_quote(g.study, find_part(number, part))
    return redirect(url_for(".confirm_payment", number=number, part=part), 303)


@study_pages.get(f"{PART}/send")
def confirm_payment(number: int, part: int) -> ResponseReturnValue:
    batch = find_part(number, part)
    if not batch.quote_id:
        return redirect(url_for(".batch", number=number, part=part), 303)
    return render_template("admin/send.html", batch=batch)


@study_pages.post(f"{PART}/send")
@confirms(batch_facts)
def send(number: int, part: int) -> ResponseReturnValue:
    transfers.send(g.study, find_part(number, part), request.form["quote"], g.who)
    return done(
        "Prolific has taken the payment. The money lands within minutes.", ".batch", number=number, part=part
    )


@study_pages.post(f"{PART}/check")
def check_payment(number: int, part: int) -> ResponseReturnValue:
    if not (missing := transfers.settle(g.study, find_part(number, part), g.who)):
        return done("Prolific shows all these bonuses as paid.", ".batch", number=number, part=part)
    flash(f"Prolific does not show the bonus of {named(missing)} yet. It may still pay it.", "warn")
    return redirect(url_for(".batch", number=number, part=part), 303)


@study_pages.post("/restored/api")
def ask_about_restored() -> ResponseReturnValue:
    _require_api()
    settled = transfers.check_restored(g.study, g.who)
    _, unended, unchecked = checklist(g.study)
    if left := len(unchecked) + sum(not is_answered(payee) for payee in unended):
        flash(
            f"Not settled: {left:,}. A bonus that was sent just before the restore may not show yet, so ask "
            "again 15 minutes after it. Answer for the others yourself, below.",
            "warn",
        )
    return done(f"People checked with Prolific: {settled:,}.", ".check_restored")

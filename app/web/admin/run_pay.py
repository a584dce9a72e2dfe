"""Deciding on one person's pay: holding it, releasing it, and adding to it."""

from flask import abort, flash, g, render_template, request
from flask.typing import ResponseReturnValue

from ...design.pay import pennies
from ...errors import PolyarmError
from ...store.base import db
from ...store.ledger import Delivery, Withdrawal
from ...store.standing import Payee
from ...study.managing.audit import read_reason
from ...study.paying import holds, on_word, payments
from ...study.paying.batches import batches_holding
from .blueprints import done, study_pages
from .forms import amount, text
from .runs import RUN, find_run
from .stale import confirms

PAYEE = "/<any(runs, withdrawn):among>/<int(max=2147483647):number>"


def _pay_facts(number: int, among: str = "runs") -> object:
    payee = _payee(among, number)
    return payee.external_id, payee.hold, payee.is_refused, payee.due_pennies, payee.entered_pennies


@study_pages.post(f"{PAYEE}/accept")
@confirms(_pay_facts)
def accept(among: str, number: int) -> ResponseReturnValue:
    holds.accept(g.study, _payee(among, number), g.who)
    return _done("The hold is ended. What they are owed goes into the next batch.", among, number)


@study_pages.post(f"{PAYEE}/refuse")
@confirms(_pay_facts)
def refuse(among: str, number: int) -> ResponseReturnValue:
    holds.refuse(g.study, _payee(among, number), g.who)
    return _done("They get no bonus from Polyarm, and are on no approval list.", among, number)


@study_pages.post(f"{RUN}/hold")
@confirms(_pay_facts)
def hold_run(number: int) -> ResponseReturnValue:
    holds.put_on_hold(g.study, run := find_run(number), g.who)
    for batch in batches_holding(run, Delivery.FILE):
        flash(
            f"It is already in {batch.label}. If you have not pasted that, take it out on the batch's page.",
            "warn",
        )
    for batch in batches_holding(run, Delivery.PASTED, Delivery.SENT, Delivery.UNKNOWN):
        flash(f"The hold cannot stop {batch.label}, which is {batch.state}.", "warn")
    return _done("Its pay is on hold until you decide. Its data is not affected.", "runs", number)


@study_pages.post(RUN)
@confirms(_pay_facts)
def add_to_bonus(number: int) -> ResponseReturnValue:
    """Saves nothing: it shows the sum for a second look."""
    run, added = find_run(number), amount("amount")
    return render_template(
        "admin/bonus.html",
        run=run,
        added=added,
        reason=read_reason(request.form["reason"]),
        usual_most=usual_most(),
    )


@study_pages.post(f"{RUN}/bonus")
@confirms(_pay_facts)
def set_bonus(number: int) -> ResponseReturnValue:
    run, total = find_run(number), amount("total")
    payments.set_bonus(g.study, run, total, request.form["reason"], g.who)
    when = "Its pay is on hold." if run.hold else "What is not yet paid goes into the next batch."
    return _done(f"The whole bonus is now {g.design.pay.written(total)}. {when}", "runs", number)


@study_pages.route(f"{PAYEE}/pay", methods=["GET", "POST"])
@confirms(_pay_facts)
def correct_pay(among: str, number: int) -> ResponseReturnValue:
    payee = _payee(among, number)
    if request.method == "GET":
        return render_template(
            "admin/correct_pay.html", payee=payee, paid=on_word.paid_on_word(payee), usual_most=usual_most()
        )
    due, paid = amount("due", "the whole bonus"), amount("paid", "what was paid")
    if due > max(usual_most(), payee.due_pennies) and "large" not in request.form:
        raise PolyarmError(
            f"Nothing is saved. {g.design.pay.written(due)} is more than anyone can earn here. "
            "Correct it, or tick that you mean it."
        )
    on_word.correct_pay(g.study, payee, due, paid, text("reason"), g.who)
    return _done(f"The whole bonus is now {g.design.pay.written(due)}.", among, number)


def usual_most() -> int:
    """Return the most that anyone can earn in the study. A greater amount may be a slip."""
    pays = (g.design.under(condition).pay for condition in g.design.condition_names)
    return max(pennies(pay.base) + pennies(pay.bonus_max) for pay in pays)


def _payee(among: str, number: int) -> Payee:
    if among == "runs":
        return find_run(number)
    found = db.session.get(Withdrawal, number)
    return found if found and (found.study_id, found.rehearsal) == (g.study.id, g.rehearsal) else abort(404)


def _done(message: str, among: str, number: int) -> ResponseReturnValue:
    return done(message, ".run", number=number) if among == "runs" else done(message, ".payments")

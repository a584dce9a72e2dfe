"""Deciding on one person's pay: holding it, releasing it, and adding to it."""

from flask import abort, flash, g, render_template, request
from flask.typing import ResponseReturnValue

from ...design.pay import pennies
from ...errors import PolyarmError
from ...store.base import db
from ...store.ledger import Delivery, Withdrawal
from ...store.standing import Payee
from ...study.managing import corrections
from ...study.managing.audit import read_reason
from ...study.paying import holds, on_word, payments
from ...study.paying.batches import batches_holding
from .blueprints import done, study_pages
from .forms import amount, text
from .runs import RUN, find_run
from .stale import confirms

PAYEE = "/<any(runs, withdrawn):among>/<int(max=2147483647):number>"


def _pay_facts(number: int, among: str = "runs") -> object:
    payee = find_payee(among, number)
    return payee.external_id, payee.hold, payee.is_refused, payee.due_pennies, payee.entered_pennies


@study_pages.post(f"{PAYEE}/accept")
@confirms(_pay_facts)
def accept(among: str, number: int) -> ResponseReturnValue:
    holds.accept(g.study, find_payee(among, number), g.who)
    return _done(f"The hold is ended. {_what_comes_next()}", among, number)


@study_pages.post(f"{PAYEE}/refuse")
@confirms(_pay_facts)
def refuse(among: str, number: int) -> ResponseReturnValue:
    holds.refuse(g.study, find_payee(among, number), g.who)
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
    """Show the total that an addition to the bonus would make, for confirmation. This saves nothing."""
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
    when = "Its pay is on hold." if run.hold else _what_comes_next()
    return _done(f"The whole bonus is now {g.design.pay.written(total)}. {when}", "runs", number)


@study_pages.route(f"{PAYEE}/pay", methods=["GET", "POST"])
@confirms(_pay_facts)
def correct_pay(among: str, number: int) -> ResponseReturnValue:
    payee = find_payee(among, number)
    if request.method == "GET":
        return render_template(
            "admin/correct_pay.html",
            payee=payee,
            paid=on_word.paid_on_word(payee),
            usual_most=usual_most(),
            has_fixed_id=among == "runs" or bool(corrections.obstacle_to_correcting_id(payee)),
        )
    due, paid = amount("due", "the whole bonus"), amount("paid", "what was paid")
    check_amount(due, "the whole bonus", payee.due_pennies)
    on_word.correct_pay(g.study, payee, due, paid, text("reason"), g.who)
    return _done(f"The whole bonus is now {g.design.pay.written(due)}.", among, number)


@study_pages.post("/withdrawn/<int(max=2147483647):number>/id")
@confirms(lambda number: _pay_facts(number, "withdrawn"))
def correct_id_without_data(number: int) -> ResponseReturnValue:
    payee = find_payee("withdrawn", number)
    corrections.correct_id(g.study, payee, text("id"), payee.person.is_withdrawn, g.who)
    return done(f"Their ID is now {payee.external_id}.", ".payments")


def _what_comes_next() -> str:
    where = "goes into the next batch" if g.design.source.pays else "is listed under Payments"
    return f"What they are owed {where}."


def usual_most() -> int:
    """Return the most that anyone can earn in the study. A greater amount may be a slip."""
    pays = (g.design.under(condition).pay for condition in g.design.condition_names)
    return max(pennies(pay.base) + pennies(pay.bonus_max) for pay in pays)


def check_amount(typed: int, label: str, due: int) -> None:
    """Refuse an amount that looks like a slip, such as 80 for 0.80, unless the form says that it is meant."""
    if typed > max(usual_most(), due) and "large" not in request.form:
        raise PolyarmError(
            f"Nothing is saved. You gave {g.design.pay.written(typed)} as {label}, which is more than anyone "
            "can earn here. Correct it, or tick that you mean it."
        )


def find_payee(among: str, number: int) -> Payee:
    if among == "runs":
        return find_run(number)
    found = db.session.get(Withdrawal, number)
    return found if found and (found.study_id, found.rehearsal) == (g.study.id, g.rehearsal) else abort(404)


def _done(message: str, among: str, number: int) -> ResponseReturnValue:
    return done(message, ".run", number=number) if among == "runs" else done(message, ".payments")

"""The checks that follow a restore."""

from flask import g, render_template, request
from flask.typing import ResponseReturnValue

from ... import accounts
from ...errors import PolyarmError
from ...store.marks import note_marks, read_marks
from ...store.standing import Payee
from ...study.managing.repeating import repeat_deletions
from ...study.paying import restored
from ...study.paying.payments import total_owed
from .blueprints import done, study_pages
from .forms import amount, text, uploaded
from .run_pay import check_amount, usual_most
from .stale import confirms


def _to_check() -> object:
    batches, unended, unchecked = restored.checklist(g.study)
    people = [
        (payee.person_id, payee.external_id, payee.due_pennies, payee.entered_pennies, payee.is_refused)
        for payee in (*unended, *unchecked)
    ]
    return [(batch.id, batch.delivery) for batch in batches], people


@study_pages.route("/restored", methods=["GET", "POST"])
@confirms(_to_check, "What you entered is still here. Check the list, and answer again.")
def check_restored() -> ResponseReturnValue:
    checklist = restored.checklist(g.study)
    if request.method == "GET":
        return render_template(
            "admin/restored.html",
            checklist=checklist,
            is_answered=restored.is_answered,
            owed=total_owed(g.study, rehearsal=False),
            usual_most=usual_most(),
        )
    given = [(payee, _ending(payee)) for payee in checklist.unended]
    given += [(payee, _payment(payee)) for payee in checklist.unchecked]
    answers = {payee.person_id: answer for payee, answer in given if answer}
    return done(f"People checked: {restored.record_answers(g.study, answers, g.who):,}.", ".check_restored")


@study_pages.post("/restored/withdrawals")
def repeat_withdrawals() -> ResponseReturnValue:
    name, content = uploaded("the old data folder's withdrawals.txt")
    if not (marks := read_marks(content, name)):
        raise PolyarmError(f"{name} is empty, so it lists nothing to delete.")
    note_marks(marks)
    removed = ", ".join(accounts.repeat_removals(marks, g.who)) or "none"
    message = f"Runs deleted again: {repeat_deletions(marks, g.who):,}. Accounts removed again: {removed}."
    return done(message, ".check_restored")


@study_pages.post("/restored/finisher")
@confirms(lambda: g.study.backup_at)
def add_finisher() -> ResponseReturnValue:
    """Enter someone who took part after the backup, where no record of Prolific's can find them."""
    due = _amount("due", "their bonus")
    restored.add_finisher(g.study, text("id"), due, text("answer") == "paid", g.who)
    return done("They are entered, and cannot take part again. Payments lists them.", ".check_restored")


@study_pages.post("/restored/end")
@confirms(lambda: (g.study.backup_at, g.study.reconciled_at, _to_check()))
def end_restore() -> ResponseReturnValue:
    restored.end_restore(g.study, g.who)
    return done("The checks after the restore are finished.", ".payments")


def _ending(payee: Payee) -> restored.Testimony | None:
    """Return what the form says of someone who may have finished after the backup."""
    answer, field = text(f"person-{payee.person_id}"), f"due-{payee.person_id}"
    if answer in ("paid", "unpaid"):
        due = _amount(field, f"the bonus of {payee.external_id}", payee.due_pennies)
        paid = max(due, payee.due_pennies) if answer == "paid" else payee.entered_pennies
        return restored.Testimony(paid, "finished", due)
    if text(field):
        raise PolyarmError(
            f"Nothing is saved. {payee.external_id} has a bonus, but is not said to have finished."
        )
    if answer == "stranger":
        return restored.Testimony(ending="stranger")
    if answer == "unfinished" or ("none-finished" in request.form and payee.is_cut_short):
        return restored.Testimony(ending="unfinished")
    return None


def _payment(payee: Payee) -> restored.Testimony | None:
    """Return what the form says of someone who may have been paid after the backup."""
    answer, field = text("everyone") or text(f"person-{payee.person_id}"), f"paid-{payee.person_id}"
    paid = {"paid": payee.due_pennies, "unpaid": payee.entered_pennies}.get(answer)
    if not text(field):
        return None if paid is None else restored.Testimony(paid)
    in_all = _amount(field, f"what {payee.external_id} has had", payee.due_pennies)
    if in_all < payee.entered_pennies:
        raise PolyarmError(
            f"Nothing is saved. The ledger has {g.design.pay.written(payee.entered_pennies)} for "
            f"{payee.external_id} already. Give all that they have had, before the backup and after it."
        )
    if paid not in (None, in_all):
        raise PolyarmError(f"Nothing is saved. The two answers for {payee.external_id} differ; give one.")
    return restored.Testimony(in_all)


def _amount(field: str, label: str, due: int = 0) -> int:
    check_amount(typed := amount(field, label), label, due)
    return typed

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
from .run_pay import usual_most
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
    note_marks(marks := read_marks(content, name))
    removed = ", ".join(accounts.repeat_removals(marks, g.who)) or "none"
    message = f"Runs deleted again: {repeat_deletions(marks, g.who):,}. Accounts removed again: {removed}."
    return done(message, ".check_restored")


@study_pages.post("/restored/end")
@confirms(lambda: (g.study.backup_at, g.study.reconciled_at, _to_check()))
def end_restore() -> ResponseReturnValue:
    restored.end_restore(g.study, g.who)
    return done("The checks after the restore are finished.", ".payments")


def _ending(payee: Payee) -> restored.Answer | None:
    """Return what the form says of someone who may have finished after the backup."""
    answer = text(f"person-{payee.person_id}")
    if answer in ("paid", "unpaid"):
        due = _amount("due", payee, f"the bonus of {payee.external_id}")
        return restored.Answer(
            max(due, payee.due_pennies) if answer == "paid" else payee.entered_pennies, "finished", due
        )
    if answer == "stranger":
        return restored.Answer(ending="stranger")
    if answer == "unfinished" or ("none-finished" in request.form and payee.is_cut_short):
        return restored.Answer(ending="unfinished")
    if text(f"due-{payee.person_id}"):
        raise PolyarmError(f"Nothing is saved. Say whether the bonus of {payee.external_id} was paid.")
    return None


def _payment(payee: Payee) -> restored.Answer | None:
    if text(f"paid-{payee.person_id}"):
        return restored.Answer(_amount("paid", payee, f"what {payee.external_id} has had"))
    answer = text("everyone") or text(f"person-{payee.person_id}")
    paid = {"paid": payee.due_pennies, "unpaid": payee.entered_pennies}.get(answer)
    return None if paid is None else restored.Answer(paid)


def _amount(field: str, payee: Payee, label: str) -> int:
    typed = amount(f"{field}-{payee.person_id}", label)
    if typed > max(usual_most(), payee.due_pennies) and "large" not in request.form:
        raise PolyarmError(
            f"Nothing is saved. You gave {g.design.pay.written(typed)} as {label}, which is more than anyone "
            "can earn here. Correct it, or tick that you mean it."
        )
    return typed

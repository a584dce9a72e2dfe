"""What is paid outside Polyarm. The ledger records it on the experimenter's word, who can take that back."""

from collections.abc import Collection

from sqlalchemy import ColumnElement, select, true

from ...design.pay import Pay, most_in
from ...errors import PolyarmError
from ...store.base import db
from ...store.ledger import Batch, Delivery, Payment
from ...store.standing import Payee, Standing
from ...store.studies import Study
from ..managing.audit import log, read_reason
from ..managing.people import commit_and_forget
from ..managing.revisions import current_design
from ..managing.studies import lock
from .batches import add_batch, batches_holding
from .payments import payees, payees_of


def owed(study: Study, rehearsal: bool) -> list[Payee]:
    return payees(study, rehearsal, lambda kind: kind.stands(Standing.OWED))


def mark_paid(study: Study, rehearsal: bool, shown: dict[int, int], who: str) -> int:
    """Record that people were paid outside Polyarm, and return the number recorded.

    `shown` gives pennies by person ID. Anyone who is no longer owed exactly that amount is skipped.
    """
    lock(study)
    lines = [
        (payee, payee.owed_pennies, False)
        for payee in owed(study, rehearsal)
        if shown.get(payee.person_id) == payee.owed_pennies
    ]
    add_batch(study, rehearsal, lines, who, Delivery.SENT, is_on_word=True)
    commit_and_forget(study.series_id)
    return len(lines)


def mark_unpaid(study: Study, rehearsal: bool, line_ids: Collection[int], who: str) -> int:
    """Undo ledger lines that were marked as paid by hand, and return the number undone."""
    lock(study)
    lines = _lines_on_word(study.id, rehearsal, Payment.id.in_(line_ids))
    people = payees_of(study, rehearsal, [line.person_id for line in lines])
    if not all(payee.external_id for payee in people.values()):
        raise PolyarmError("Someone whose ID is deleted cannot be owed again, as nobody could pay them.")
    for line in lines:
        payee, amount = people[line.person_id], current_design(study).pay.written(line.pennies)
        _take_back(line, payee, line.pennies)
        log(who, study, f"said that {amount} to {payee.label} was not paid after all")
    db.session.commit()
    return len(lines)


def ledger_state(study: Study, rehearsal: bool) -> list[tuple[int, int, int]]:
    """Return the ID, the person and the amount of each line that can be taken back."""
    return [(line.id, line.person_id, line.pennies) for line in _lines_on_word(study.id, rehearsal, true())]


def paid_on_word(payee: Payee) -> int:
    """Return the pennies that the experimenter says the payee was paid outside Polyarm."""
    return sum(line.pennies for line in _own_lines_on_word(payee))


def correct_pay(study: Study, payee: Payee, due: int, paid: int, reason: str, who: str) -> None:
    """Set a person's whole bonus, and how much of it was `paid` outside Prolific's batches."""
    reason, pay = read_reason(reason), current_design(study).pay
    lock(study)
    recorded = paid_on_word(payee)
    if paid > recorded and (in_doubt := batches_holding(payee, Delivery.UNKNOWN)):
        raise PolyarmError(f"First settle {in_doubt[0].label}, which may hold some of this money.")
    if (due, paid) != (payee.due_pennies, recorded):
        _check_amounts(payee, due, payee.entered_pennies - recorded, paid, pay)
        payee.granted_pennies = due
        excess = recorded - paid
        for line in _own_lines_on_word(payee):
            if (part := min(line.pennies, excess)) > 0:
                _take_back(line, payee, part)
                excess -= part
        add_batch(
            study,
            payee.rehearsal,
            [(payee, -excess, False)] if excess < 0 else [],
            who,
            Delivery.SENT,
            is_on_word=True,
        )
        amounts = f"{pay.written(due)}, with {pay.written(payee.entered_pennies)} in the ledger"
        log(who, study, f"corrected the pay of {payee.label} to {amounts}: {reason}")
    commit_and_forget(study.series_id)


def _check_amounts(payee: Payee, due: int, in_batches: int, paid: int, pay: Pay) -> None:
    if due < payee.bonus_pennies:
        raise PolyarmError(
            f"The whole bonus cannot be less than the {pay.written(payee.bonus_pennies)} that they earned."
        )
    if due < in_batches + paid:
        least = pay.written(in_batches + paid)
        cure = " If a batch of theirs is not paid, cancel it first." if in_batches else ""
        raise PolyarmError(
            f"The whole bonus cannot be less than the {least} that is paid or in a batch.{cure}"
        )
    if due > (most := most_in(pay.currency) * 100):
        raise PolyarmError(f"The whole bonus can be at most {pay.written(most)}.")


def _lines_on_word(study_id: int, rehearsal: bool, which: ColumnElement[bool]) -> list[Payment]:
    """Return the non-zero ledger lines that were marked as paid by hand, the latest first."""
    lines = select(Payment).filter_by(study_id=study_id, rehearsal=rehearsal).join(Batch)
    on_word = lines.where(which, Batch.is_on_word, Payment.pennies > 0)
    return list(db.session.scalars(on_word.order_by(Payment.id.desc())))


def _own_lines_on_word(payee: Payee) -> list[Payment]:
    return _lines_on_word(payee.study_id, payee.rehearsal, Payment.person_id == payee.person_id)


def _take_back(line: Payment, payee: Payee, pennies: int) -> None:
    batch = db.session.get_one(Batch, line.batch_id)
    line.pennies -= pennies
    batch.pennies -= pennies
    payee.entered_pennies -= pennies
    if not (line.pennies or line.approves):
        db.session.delete(line)
        batch.people -= 1
    if not batch.people:
        batch.move(Delivery.CANCELLED)

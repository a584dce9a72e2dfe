"""What people are owed, and moving it into the ledger and out again.

Every change holds the study's lock, and moves an amount between a person and the ledger in one transaction.
"""

from collections.abc import Callable, Iterable

from sqlalchemy import ColumnElement, Select, and_, func, or_, select

from ...design.pay import most_in
from ...errors import PolyarmError
from ...prolific.submissions import APPROVABLE
from ...store.base import db
from ...store.ledger import UNSETTLED, Batch, Payment, Withdrawal
from ...store.runs import Run
from ...store.standing import Payee, Standing
from ...store.studies import Study
from ..managing.audit import log, read_reason
from ..managing.revisions import current_design
from ..managing.studies import lock

PAYEES: tuple[type[Payee], ...] = (Run, Withdrawal)


def payees(study: Study, rehearsal: bool, which: Callable[[type[Payee]], ColumnElement[bool]]) -> list[Payee]:
    """Return the study's runs, and then its withdrawals, that meet the condition `which`."""
    queries = (
        select(kind).where(kind.of(study.id, rehearsal), which(kind)).order_by(kind.id) for kind in PAYEES
    )
    return [payee for query in queries for payee in db.session.scalars(query)]


def payees_of(study: Study, rehearsal: bool, person_ids: Iterable[int]) -> dict[int, Payee]:
    """Return the run or the withdrawal of each of these people, by the ID of their record."""
    wanted = set(person_ids)
    return {
        payee.person_id: payee for payee in payees(study, rehearsal, lambda kind: kind.person_id.in_(wanted))
    }


def bonuses_owed(study: Study, rehearsal: bool) -> dict[int, int]:
    """Return the pennies that each run is owed, by run ID."""
    owed = select(Run.id, Run.owed()).where(Run.of(study.id, rehearsal), Run.stands(Standing.OWED))
    return dict(db.session.execute(owed).all())


def total_owed(study: Study, rehearsal: bool) -> int:
    """Return the total of the pennies that are owed and in no batch."""
    sums = (
        select(func.sum(kind.owed())).where(kind.of(study.id, rehearsal), kind.stands(Standing.OWED))
        for kind in PAYEES
    )
    return sum(db.session.scalar(query) or 0 for query in sums)


def unsettled_lines(study: Study, rehearsal: bool) -> Select[Payment]:
    """Select the lines of the batches that may or may not have reached Prolific."""
    unsettled = select(Batch.id).filter_by(study_id=study.id, rehearsal=rehearsal)
    return select(Payment).where(Payment.batch_id.in_(unsettled.where(Batch.delivery.in_(UNSETTLED))))


def waiting_bonuses(study: Study, rehearsal: bool) -> list[Payee]:
    """Return the payees who are owed more while an earlier bonus of theirs is in an unsettled batch.

    They get no further bonus until it is settled, so a bonus that Prolific shows can be of only one batch.
    """
    people = unsettled_lines(study, rehearsal).where(Payment.pennies > 0).with_only_columns(Payment.person_id)
    return payees(study, rehearsal, lambda kind: kind.stands(Standing.OWED) & kind.person_id.in_(people))


def next_lines(study: Study, rehearsal: bool) -> list[tuple[Payee, int, bool]]:
    """Return each person of the next batch, with their bonus and whether they are to be approved."""

    def in_next_batch(kind: type[Payee]) -> ColumnElement[bool]:
        to_approve = and_(kind.has_finished, ~kind.is_listed, kind.prolific_status.in_(APPROVABLE))
        return or_(kind.stands(Standing.OWED), kind.stands(Standing.SETTLED) & to_approve)

    waiting = set(waiting_bonuses(study, rehearsal))
    lines = (
        (
            payee,
            0 if payee in waiting else payee.owed_pennies,
            payee.has_finished and not payee.is_listed and payee.prolific_status in APPROVABLE,
        )
        for payee in payees(study, rehearsal, in_next_batch)
    )
    return [(payee, pennies, approves) for payee, pennies, approves in lines if pennies or approves]


def enter(batch: Batch, payee: Payee, pennies: int, approves: bool) -> None:
    """Add a ledger line for the payee to a batch, and count its pennies as entered."""
    names = "study_id", "rehearsal", "person_id", "prolific_study_id", "session_id"
    who = {name: getattr(payee, name) for name in names}
    db.session.add(Payment(batch_id=batch.id, pennies=pennies, approves=approves, **who))
    payee.entered_pennies += pennies
    payee.is_listed |= approves


def strike(line: Payment, payee: Payee) -> None:
    """Delete a ledger line that was never paid, so that the payee is owed again. This undoes `enter`."""
    payee.entered_pennies -= line.pennies
    payee.is_listed &= not line.approves
    db.session.delete(line)


def least_bonus(run: Run) -> int:
    return max(run.bonus_pennies, run.entered_pennies)


def set_bonus(study: Study, run: Run, pennies: int, reason: str, who: str) -> None:
    """Set a run's total bonus. As it is a total, a repeated request does not pay twice."""
    reason, pay = read_reason(reason), current_design(study).pay
    lock(study)
    if pennies != run.due_pennies:
        if not least_bonus(run) <= pennies <= most_in(pay.currency) * 100:
            raise PolyarmError(
                f"The whole bonus of {run.pseudonym} can be from {pay.written(least_bonus(run))}, "
                "which it has "
                f"earned or been paid, to {pay.written(most_in(pay.currency) * 100)}."
            )
        run.granted_pennies = pennies
        log(who, study, f"set the bonus of {run.label} to {pay.written(pennies)}: {reason}")
    db.session.commit()

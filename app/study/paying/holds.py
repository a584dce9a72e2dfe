"""Runs that are not paid until someone vouches for them."""

from collections.abc import Collection

from sqlalchemy import func, select

from ...errors import PolyarmError
from ...prolific.submissions import APPROVABLE, WILL_BE_PAID
from ...store.base import db, now
from ...store.ledger import UNSENT, Batch, Delivery, Withdrawal
from ...store.people import Person
from ...store.runs import Run
from ...store.standing import Hold, Payee, Standing
from ...store.studies import Study
from ..managing.audit import log
from ..managing.corrections import give_runs
from ..managing.people import commit_and_forget, person_with_id
from ..managing.studies import lock
from .batches import batches_holding, held_in, lines_of, take_out
from .payments import PAYEES


def runs_on_hold(study: Study, rehearsal: bool, previews: bool = True) -> int:
    """Count the held runs and withdrawals that await a decision on which money depends."""
    forgotten = select(Person.id).where(Person.key.is_(None))  # these people are owed nothing
    counts = (
        select(func.count())
        .where(kind.of(study.id, rehearsal), kind.stands(Standing.HELD), kind.hold != Hold.LOST)
        .where(kind.person_id.not_in(forgotten))
        .where(
            kind.has_finished | (kind.owed() > 0),
            *([kind.hold != Hold.PREVIEW] if not previews else []),
        )
        for kind in PAYEES
    )
    return sum(db.session.scalars(count).one() for count in counts)


def without_data(study: Study, rehearsal: bool) -> list[Withdrawal]:
    """Return the withdrawals whose pay may need a decision or a correction. They have no run page."""
    is_held = (Withdrawal.hold != Hold.NONE) & (Withdrawal.has_finished | (Withdrawal.owed() > 0))
    is_unapproved = Withdrawal.has_finished & Withdrawal.prolific_status.not_in(APPROVABLE + WILL_BE_PAID)
    matters = is_held | is_unapproved | (Withdrawal.granted_pennies > 0) | (Withdrawal.owed() > 0)
    matters |= Withdrawal.person.has(number=None, is_withdrawn=False)  # who is on no other page
    kept = select(Withdrawal).where(Withdrawal.of(study.id, rehearsal), matters).order_by(Withdrawal.id)
    return [withdrawal for withdrawal in db.session.scalars(kept) if withdrawal.external_id]


def put_on_hold(study: Study, payee: Payee, who: str) -> None:
    """Put a payee's pay on hold.

    The payee leaves every batch that Polyarm has yet to send, and enters no later one.
    """
    lock(study)
    _hold(study, payee, who)
    db.session.commit()


def _hold(study: Study, payee: Payee, who: str) -> None:
    if payee.hold in Hold.DOUBTED.weaker:
        payee.hold = Hold.DOUBTED
        log(who, study, f"put {payee.label} on hold")
        for batch in batches_holding(payee, Delivery.WAITING):
            take_out(study, batch, held_in(batch), who)


def leave_out(study: Study, batch: Batch, line_ids: Collection[int], who: str) -> None:
    """Hold the pay of the people on these lines, and take all who are on hold out of an unsent batch."""
    lock(study)
    batch.require(*UNSENT)
    for line, payee in lines_of(batch):
        if line.id in line_ids:
            _hold(study, payee, who)
    if held := held_in(batch):
        take_out(study, batch, held, who)
    db.session.commit()


def refuse(study: Study, payee: Payee, who: str) -> None:
    """Record the decision not to pay a run that is on hold. It can still be accepted later."""
    lock(study)
    if payee.standing == Standing.HELD:
        payee.is_refused = True
        log(who, study, f"decided not to pay {payee.label}")
    elif not payee.hold:
        raise PolyarmError("This run is no longer on hold, so it is paid like any other.")
    commit_and_forget(study.series_id)


def accept(study: Study, payee: Payee, who: str) -> None:
    """End a hold, on the experimenter's word that a real participant made the run."""
    lock(study)
    if isinstance(payee, Run) and payee.hold == Hold.PREVIEW:
        _give_identity(study, payee)
    if payee.hold:
        sources = prolific_study_ids(study, payee.rehearsal)
        if not payee.prolific_study_id and len(sources) == 1:
            payee.prolific_study_id = sources[0]
        payee.hold, payee.is_refused = Hold.NONE, False
        study.changed_at = now()
        log(who, study, f"accepted {payee.label}")
    commit_and_forget(study.series_id)


def _give_identity(study: Study, preview: Run) -> None:
    """Turn a preview into the real run of the person with its ID, or raise if they have one already."""
    if not (owner := person_with_id(study, preview.rehearsal, preview.external_id)):
        preview.person.variant = ""
    elif owner.run_in(study.id):
        raise PolyarmError(f"{owner.pseudonym} has the same Prolific ID, and a person is paid for one run.")
    elif owner.is_withdrawn or owner.payee_in(study.id):
        raise PolyarmError("This Prolific ID is in the ledger for a deleted run, and is paid for that one.")
    else:
        give_runs(study, [preview], owner)


def prolific_study_ids(study: Study, rehearsal: bool) -> list[str]:
    """Return the IDs of the Prolific studies that have sent participants to this study."""
    sent = (
        select(kind.prolific_study_id)
        .where(kind.of(study.id, rehearsal), kind.hold != Hold.PREVIEW)
        .distinct()
        for kind in PAYEES
    )
    return sorted({source for query in sent for source in db.session.scalars(query)} - {""})

"""Runs that are not paid until someone vouches for them."""

from collections.abc import Collection

from sqlalchemy import func, select

from ...errors import PolyarmError
from ...prolific.submissions import APPROVABLE, WILL_BE_PAID
from ...store.base import db, now
from ...store.ledger import UNSENT, Batch, Delivery, Withdrawal
from ...store.runs import Run, Stage
from ...store.standing import Hold, Payee, Standing
from ...store.studies import Study
from ..managing.audit import log
from ..managing.studies import lock
from .batches import batches_holding, held_in, lines_of, take_out
from .payments import PAYEES, withdrawn_submission


def runs_on_hold(study: Study, rehearsal: bool, previews: bool = True) -> int:
    """Those that await a decision on which money depends, withdrawn ones too."""
    counts = (
        select(func.count())
        .where(each.of(study.id, rehearsal), each.stands(Standing.HELD), each.hold != Hold.LOST)
        .where(
            (each.stage == Stage.FINISHED) | (each.owed() > 0),
            *([each.hold != Hold.PREVIEW] if not previews else []),
        )
        for each in PAYEES
    )
    return sum(db.session.scalars(count).one() for count in counts)


def withdrawn_and_waiting(study: Study, rehearsal: bool) -> list[Withdrawal]:
    """Those whose pay needs the experimenter. They have no run's page on which to say so."""
    finished = Withdrawal.stage == Stage.FINISHED
    held = (Withdrawal.hold != Hold.NONE) & (finished | (Withdrawal.owed() > 0))
    unapproved = finished & Withdrawal.prolific_status.not_in(APPROVABLE + WILL_BE_PAID)
    withdrawn = select(Withdrawal).where(Withdrawal.of(study.id, rehearsal), Withdrawal.hold != Hold.LOST)
    return list(db.session.scalars(withdrawn.where(held | unapproved)))


def put_on_hold(study: Study, payee: Payee, who: str) -> None:
    """It leaves every batch that Polyarm has yet to send, and enters no later one."""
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
    """Hold the pay of these, and take all who are on hold out of a batch that has not been paid."""
    lock(study)
    batch.require(*UNSENT)
    for line, payee in lines_of(batch):
        if line.id in line_ids:
            _hold(study, payee, who)
    if held := held_in(batch):
        take_out(study, batch, held, who)
    db.session.commit()


def refuse(study: Study, payee: Payee, who: str) -> None:
    """Decide that a run on hold stays so. It can still be accepted later."""
    lock(study)
    if payee.standing == Standing.HELD:
        payee.is_refused = True
        log(who, study, f"decided not to pay {payee.label}")
    elif not payee.hold:
        raise PolyarmError("This run is no longer on hold, so it is paid like any other.")
    db.session.commit()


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
    db.session.commit()


def _give_identity(study: Study, preview: Run) -> None:
    same_person = Run.of(study.id, preview.rehearsal), Run.identity == preview.prolific_pid
    if twin := db.session.scalar(select(Run).where(*same_person)):
        raise PolyarmError(f"{twin.pseudonym} has the same Prolific ID, and a person is paid for one run.")
    if withdrawn_submission(study, preview.rehearsal, preview.prolific_pid) is not None:
        raise PolyarmError("This Prolific ID is in the ledger for a deleted run, and is paid for that one.")
    preview.identity = preview.prolific_pid


def prolific_study_ids(study: Study, rehearsal: bool) -> list[str]:
    """The Prolific studies that have sent participants."""
    sent = (
        select(each.prolific_study_id)
        .where(each.of(study.id, rehearsal), each.hold != Hold.PREVIEW)
        .distinct()
        for each in PAYEES
    )
    return sorted({source for query in sent for source in db.session.scalars(query)} - {""})

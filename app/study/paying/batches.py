"""Recording what is owed as a batch, correcting or cancelling it, and the files that go to Prolific."""

from collections import Counter, defaultdict
from collections.abc import Collection
from datetime import timedelta

from sqlalchemy import Select, func, select

from ...errors import PolyarmError
from ...prolific.files import BONUS_LINES, approval_list, bonus_lines
from ...prolific.submissions import APPROVABLE, WILL_BE_PAID
from ...store.base import db, now
from ...store.ledger import PAID, UNSENT, Batch, Delivery, Payment
from ...store.standing import Payee
from ...store.studies import Study
from ..managing.audit import log
from ..managing.revisions import current_design
from ..managing.studies import lock
from .payments import enter, next_lines, payees_of, strike

LANDING = timedelta(minutes=15)
"""Until this long after a payment, Prolific may not show it."""

Line = tuple[Payee, int, bool]


def record_batch(study: Study, rehearsal: bool, who: str, delivery: Delivery = Delivery.FILE) -> int | None:
    """Record all that is owed as a batch, and return its number, or None if nothing was owed.

    The batch is committed before any file exists.
    """
    lock(study)
    number = add_batch(study, rehearsal, next_lines(study, rehearsal), who, delivery)
    db.session.commit()
    return number


def add_batch(
    study: Study, rehearsal: bool, lines: list[Line], who: str, delivery: Delivery, is_on_word: bool = False
) -> int | None:
    """Add a batch of these lines to the transaction, and return its number, or None without lines.

    Hold the study's lock first.
    """
    number = latest_batch(study, rehearsal) + 1
    for part, share in enumerate(_parts(lines), 1):
        pennies = sum(bonus for _, bonus, _ in share)
        batch = Batch(
            study_id=study.id,
            rehearsal=rehearsal,
            number=number,
            part=part,
            prolific_study_id=share[0][0].prolific_study_id,
            people=len(share),
            pennies=pennies,
            delivery=delivery if pennies else Delivery.FILE,
            recorded_by=who,
            is_on_word=is_on_word,
            sent_at=now() if delivery in PAID else None,
        )
        db.session.add(batch)
        db.session.flush()
        for line in share:
            enter(batch, *line)
        log(who, study, f"recorded {batch.label}: {current_design(study).pay.written(pennies)} in bonuses")
    return number if lines else None


def _parts(lines: list[Line]) -> list[list[Line]]:
    """Split lines into parts, each for one Prolific study and within Prolific's advised size."""
    parts: dict[tuple[str, int], list[Line]] = defaultdict(list)
    bonuses: Counter[str] = Counter()
    for payee, pennies, approves in lines:
        source = payee.prolific_study_id
        bonuses[source] += pennies > 0
        parts[source, max(bonuses[source] - 1, 0) // BONUS_LINES].append((payee, pennies, approves))
    return list(parts.values())


def latest_batch(study: Study, rehearsal: bool) -> int:
    """Return the number of the study's latest batch, or 0."""
    latest = select(func.max(Batch.number)).filter_by(study_id=study.id, rehearsal=rehearsal)
    return db.session.scalar(latest) or 0


def all_batches(study: Study, rehearsal: bool) -> Select[Batch]:
    batches = select(Batch).filter_by(study_id=study.id, rehearsal=rehearsal)
    return batches.order_by(Batch.number.desc(), Batch.part)


def batches_holding(payee: Payee, *deliveries: Delivery) -> list[Batch]:
    """Return the batches that have a line for the payee and are in one of these delivery states."""
    holding = select(Payment.batch_id).filter_by(study_id=payee.study_id, person_id=payee.person_id)
    return list(
        db.session.scalars(select(Batch).where(Batch.id.in_(holding), Batch.delivery.in_(deliveries)))
    )


def is_in_ledger(payee: Payee) -> bool:
    return bool(batches_holding(payee, *Delivery))


def parts_of(study: Study, rehearsal: bool, number: int) -> list[Batch]:
    if parts := list(db.session.scalars(all_batches(study, rehearsal).filter_by(number=number))):
        return parts
    raise PolyarmError(f"{study.name} has no {'rehearsal ' if rehearsal else ''}batch {number}.")


def lines_of(batch: Batch) -> list[tuple[Payment, Payee]]:
    lines = db.session.scalars(select(Payment).filter_by(batch_id=batch.id).order_by(Payment.id)).all()
    study = db.session.get_one(Study, batch.study_id)
    people = payees_of(study, batch.rehearsal, (line.person_id for line in lines))
    return [(line, people[line.person_id]) for line in lines]


def held_in(batch: Batch) -> list[Payee]:
    """Return the payees of an unsent batch whose pay was put on hold after they entered it."""
    return [payee for _, payee in lines_of(batch) if payee.hold] if batch.delivery in UNSENT else []


def take_out(study: Study, batch: Batch, leavers: Collection[Payee], who: str) -> None:
    """Remove payees from a batch that is not known to have paid them, so that they are owed again.

    Hold the lock first.
    """
    for line, payee in lines_of(batch):
        if payee in leavers:
            _strike(batch, line, payee)
            batch.people, batch.pennies, batch.quote_id = batch.people - 1, batch.pennies - line.pennies, ""
            log(who, study, f"took {payee.label} out of {batch.label}")
    if not batch.people:
        batch.move(Delivery.CANCELLED)
    elif batch.delivery == Delivery.WAITING and not batch.pennies:
        batch.move(Delivery.FILE)


def _strike(batch: Batch, line: Payment, payee: Payee) -> None:
    if batch.delivery == Delivery.FILE and line.pennies:
        batch.left_out = batch.left_out | {str(line.person_id): line.pennies}
    strike(line, payee)


def left_out_of(batch: Batch) -> list[tuple[Payee, int]]:
    """Return the payees who were removed from the batch's file, each with the bonus it had listed."""
    people = payees_of(db.session.get_one(Study, batch.study_id), batch.rehearsal, map(int, batch.left_out))
    return [(people[int(person)], pennies) for person, pennies in batch.left_out.items()]


def leave_earlier_lists(payee: Payee) -> None:
    """Remove a payee from every batch's `left_out`, after their run is discarded or their ID fixed."""
    for batch in db.session.scalars(select(Batch).filter_by(study_id=payee.study_id)):
        if str(payee.person_id) in batch.left_out:
            _drop_from_left_out(batch, payee)


def _drop_from_left_out(batch: Batch, payee: Payee) -> None:
    batch.left_out = {
        person: left for person, left in batch.left_out.items() if person != str(payee.person_id)
    }


def record_earlier_list(study: Study, batch: Batch, external_ids: Collection[str], who: str) -> None:
    """Record that people who were taken out of a batch were paid from an earlier copy of its list.

    This rests on the experimenter's word that Prolific was given that copy.
    """
    lock(study)
    paid = [
        (payee, pennies, False) for payee, pennies in left_out_of(batch) if payee.external_id in external_ids
    ]
    if not paid:
        raise PolyarmError("Tick those who were in the list that you pasted.")
    for payee, pennies, _ in paid:
        if in_doubt := batches_holding(payee, Delivery.UNKNOWN):
            raise PolyarmError(f"First settle {in_doubt[0].label}, which may hold the same bonus.")
        for later in batches_holding(payee, *UNSENT):
            if payee.owed_pennies < pennies:  # a later batch has taken this very bonus
                take_out(study, later, [payee], who)
        if payee.owed_pennies < pennies:
            payee.granted_pennies = payee.entered_pennies + pennies
        _drop_from_left_out(batch, payee)
    add_batch(study, batch.rehearsal, paid, who, Delivery.PASTED)
    db.session.commit()


def declare(study: Study, batch: Batch, to: Delivery, who: str) -> None:
    """Set a batch's delivery state on the experimenter's word. Cancelling makes its lines owed again."""
    lock(study)
    if batch.delivery != to:
        if to in (Delivery.WAITING, Delivery.UNKNOWN):
            raise PolyarmError("Only sending a batch can give it that standing.")
        if to == Delivery.CANCELLED:
            require_landed(batch)
            for line, payee in lines_of(batch):
                _strike(batch, line, payee)
        if batch.delivery == Delivery.FILE and to == Delivery.PASTED:
            batch.sent_at = now()
        batch.move(to)
        batch.is_on_word = to == Delivery.SENT
        log(who, study, f"marked {batch.label} as {batch.state}")
    db.session.commit()


def require_landed(batch: Batch) -> None:
    """Raise if the batch was sent so recently that Prolific may not show its payment yet."""
    if batch.delivery == Delivery.UNKNOWN and batch.sent_at and now() < batch.sent_at + LANDING:
        raise PolyarmError(
            f"The money may still be on its way. Check again after {batch.sent_at + LANDING:%H:%M} UTC."
        )


def numbered(name: str, number: int) -> str:
    """Return the file name for part `number` of a batch: `bonus.csv`, then `bonus-2.csv`."""
    return name if number == 1 else name.replace(".", f"-{number}.")


def batch_files(parts: list[Batch], by_submission: bool = False) -> dict[str, bytes]:
    """Return a batch's bonus files and approval lists, by file name.

    Only a part that is pasted by hand has a bonus file. The approval list follows the latest statuses.
    """
    files = {}
    approved: dict[str, list[str]] = defaultdict(list)
    for batch in parts:
        if held := held_in(batch):
            raise PolyarmError(
                f"{batch.label.capitalize()} holds {held[0].label}, whose pay is now on hold. "
                "Say on its page of the dashboard whether you had pasted it already."
            )
        lines = lines_of(batch)
        approved[batch.prolific_study_id] += [
            payee.external_id
            for line, payee in lines
            if line.approves and not payee.hold and payee.prolific_status in APPROVABLE + WILL_BE_PAID
        ]
        if batch.delivery in (Delivery.FILE, Delivery.PASTED):
            bonuses = [
                ((by_submission and payee.session_id) or payee.external_id, line.pennies)
                for line, payee in lines
            ]
            files[numbered("bonus.csv", batch.part)] = bonus_lines(bonuses).encode()
    first_parts = {batch.prolific_study_id: batch.part for batch in reversed(parts)}
    for source, ids in approved.items():
        files[numbered("approve.txt", first_parts[source])] = approval_list(ids).encode()
    return files

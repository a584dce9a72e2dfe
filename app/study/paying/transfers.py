"""Reading statuses, approving and paying through Prolific's API. Rehearsals never come here.

A batch is marked `unknown` and committed before Prolific is asked to pay it. So whatever then goes wrong,
its bonuses are not sent again unless a person cancels it.
"""

from collections import Counter
from collections.abc import Callable
from contextlib import suppress

from sqlalchemy import and_, select

from ...errors import PolyarmError
from ...prolific.api import Prolific, RefusedError, UnansweredError
from ...prolific.files import bonus_lines
from ...prolific.submissions import Submission
from ...store.base import db, now
from ...store.engine import current_config
from ...store.ledger import PAID, Batch, Delivery, Payment
from ...store.standing import Hold, Payee
from ...store.studies import Study
from ..managing.audit import log
from ..managing.revisions import current_design
from ..managing.studies import lock
from .batches import LANDING, batches_holding, declare, held_in, lines_of, require_landed, take_out
from .holds import prolific_study_ids
from .on_word import paid_on_word
from .payments import payees
from .reconciliation import read_demographics, reconcile
from .restored import Testimony, checklist, is_answered, record_answers

NOT_OURS = (400, 403, 404)
"""The HTTP statuses that Prolific gives for an unknown study ID. Anyone can make one up in a link."""


def prolific() -> Prolific:
    """Return a client for Prolific's API.

    This also commits, to release the database connection, which a slow call must not hold.
    """
    config = current_config()
    if not config.prolific_token:
        raise PolyarmError("Set PROLIFIC_API_TOKEN and restart the server to use Prolific's API.")
    db.session.commit()
    return Prolific(config.prolific_url, config.prolific_token)


def require_currency(study: Study, source: str, cure: str) -> None:
    """Raise unless the Prolific study `source` pays in the design's currency.

    Prolific takes bare amounts, and would pay pounds as dollars.
    """
    ours = current_design(study).pay.currency
    if (theirs := prolific().currency(source)) != ours:
        pays = f"pays in {theirs}" if theirs else "does not say in which currency it pays"
        raise PolyarmError(f"The design is in {ours}, and the workspace on Prolific {pays}. {cure}")


def read_statuses(study: Study, who: str) -> int:
    """Fetch the submissions from Prolific, reconcile them, and return the number of runs matched."""
    return reconcile(study, False, _from_each_source(study, Prolific.submissions), who, is_current=True)


def read_their_demographics(study: Study, who: str) -> None:
    def read(api: Prolific, source: str) -> list[Submission]:
        content = api.demographics(source)
        return read_demographics(content, "Prolific's demographic export") if content.strip() else []

    if submissions := _from_each_source(study, read):
        reconcile(study, False, submissions, who)


def _from_each_source(study: Study, read: Callable[[Prolific, str], list[Submission]]) -> list[Submission]:
    sources = prolific_study_ids(study, rehearsal=False)
    if study.prolific_draft and study.backup_at:  # all whom it sent may have come after the backup
        sources = sorted({*sources, study.prolific_draft["id"]})
    if not sources:
        raise PolyarmError(
            "Prolific cannot be asked, as no participant's link has said which study this is there. "
            "Upload its demographic export under Reconcile."
        )
    api, submissions, refusals = prolific(), [], []
    for source in sources:
        try:
            submissions += read(api, source)
        except RefusedError as refusal:
            if refusal.status not in NOT_OURS:
                raise
            refusals.append(refusal)
    if refusals and len(refusals) == len(sources):
        raise refusals[0]
    return submissions


def awaiting_approval(study: Study) -> list[str]:
    """Return the submission IDs of finishers, withdrawn or not, that were last seen awaiting review."""
    waiting = payees(
        study,
        False,
        lambda kind: and_(
            kind.hold == Hold.NONE, kind.has_finished, kind.prolific_status == "AWAITING REVIEW"
        ),
    )
    return [payee.session_id for payee in waiting]


def approve_finishers(study: Study, who: str) -> int:
    """Ask Prolific to approve the finishers who await review, and return their number.

    Each run then shows the status that Prolific reports, and not the one asked for.
    """
    seen = awaiting_approval(study)
    read_statuses(study, who)
    asked = sorted(set(seen).intersection(awaiting_approval(study)))
    log(who, study, f"asked Prolific to approve {len(asked):,} submissions")
    failure = None
    try:
        prolific().approve(asked)
    except (RefusedError, UnansweredError) as error:
        failure = error
    with suppress(RefusedError, UnansweredError):
        read_statuses(study, who)
    if failure and (left := set(asked).intersection(awaiting_approval(study))):
        raise PolyarmError(
            f"{failure} Of the {len(asked):,} submissions, {len(left):,} are not shown as approved yet. "
            "Read the statuses in some minutes. Approving twice does no harm."
        )
    return len(asked)


def get_quote(study: Study, batch: Batch) -> None:
    """Set the batch up on Prolific, which pays nothing yet, and keep Prolific's total."""
    batch.require(Delivery.WAITING)
    source, bonuses = batch.prolific_study_id, _bonuses(batch)
    require_currency(
        study,
        source,
        "Nothing is paid. Paste the batch as a file instead, with amounts in Prolific's currency.",
    )
    quote = prolific().quote(source, bonus_lines(bonuses.items()))
    lock(study)
    batch.require(Delivery.WAITING)
    if bonuses != _bonuses(batch):
        raise PolyarmError("Someone was taken out of this batch meanwhile. Get Prolific's total again.")
    if quote.bonuses is None or abs(quote.bonuses - batch.pennies) >= 0.5:
        pay = current_design(study).pay
        theirs = "no amount" if quote.bonuses is None else pay.written(quote.bonuses)
        raise PolyarmError(
            f"Prolific reads {theirs} where the ledger has {pay.written(batch.pennies)}. Nothing is paid."
        )
    batch.quote_id, batch.quoted_pennies = quote.id, quote.total
    db.session.commit()


def send(study: Study, batch: Batch, quote_id: str, who: str) -> None:
    """Pay a batch through Prolific's API, provided that `quote_id` is still its quote."""
    batch.require(Delivery.WAITING)
    _require_equal_bonuses_landed(batch)
    submissions = list(_bonuses(batch))
    earlier = prolific().bonuses_paid(submissions)
    lock(study)
    batch.require(Delivery.WAITING)
    if held_in(batch):  # by a hold that nobody put on by hand, such as that for speed
        raise PolyarmError(f"Nothing is paid: someone in {batch.label} now has their pay on hold.")
    if not quote_id or batch.quote_id != quote_id:
        raise PolyarmError(f"Nothing is paid: {batch.label} has changed since that page was shown.")
    batch.move(Delivery.UNKNOWN)
    batch.earlier_bonuses, batch.sent_at = earlier, now()
    log(who, study, f"sent {batch.label} to Prolific")
    try:
        prolific().pay(quote_id)
    except UnansweredError as error:
        raise PolyarmError(f"{error} It may have paid. Wait some minutes, then check this batch.") from None
    except RefusedError:
        _resolve(study, batch, Delivery.WAITING, who, f"was refused by Prolific for {batch.label}")
        raise
    _resolve(study, batch, Delivery.SENT, who, f"had {batch.label} taken by Prolific")


def _require_equal_bonuses_landed(batch: Batch) -> None:
    """Raise if someone in the batch was sent an equal bonus that Prolific may not show yet.

    If this batch's reply were lost, the two bonuses could not be told apart.
    """
    for line, payee in lines_of(batch):
        for other in _batches_with_as_much(line, *PAID):
            if other.sent_at and now() < other.sent_at + LANDING:
                raise PolyarmError(
                    f"Nothing is paid: {payee.label} was given an equal bonus in {other.label}, which may "
                    f"still be on its way. Send this batch after {other.sent_at + LANDING:%H:%M} UTC."
                )


def _batches_with_as_much(line: Payment, *deliveries: Delivery) -> list[Batch]:
    alike = select(Payment.batch_id).filter_by(
        study_id=line.study_id, person_id=line.person_id, pennies=line.pennies
    )
    found = select(Batch).where(Batch.id.in_(alike), Batch.delivery.in_(deliveries))
    return list(db.session.scalars(found)) if line.pennies else []


def rival_batch(batch: Batch) -> Batch | None:
    """Return another batch that may have paid someone in this batch an equal bonus, or None.

    A newly recorded batch never has one.
    """
    rivals = (
        other
        for line, _ in lines_of(batch)
        for other in _batches_with_as_much(line, Delivery.FILE, Delivery.UNKNOWN)
        if other is not batch
    )
    return next(rivals, None)


def settle(study: Study, batch: Batch, who: str) -> list[Payee]:
    """Mark the batch as paid if Prolific shows all its bonuses, and return the payees it lacks."""
    if batch.delivery == Delivery.SENT:
        return []
    batch.require(Delivery.UNKNOWN)
    if rival := rival_batch(batch):
        raise PolyarmError(
            f"Someone has an equal bonus in {rival.label}, so Prolific's record cannot say which was paid. "
            "Settle that batch first, or look on Prolific and say yourself what became of this one."
        )
    paid = prolific().bonuses_paid(list(_bonuses(batch)))
    missing = [
        payee
        for line, payee in lines_of(batch)
        if line.pennies and not _is_shown(batch, line, paid.get(payee.session_id, []), payee)
    ]
    if not missing:
        _resolve(study, batch, Delivery.SENT, who, f"found {batch.label} paid on Prolific")
    return missing


def _is_shown(batch: Batch, line: Payment, shown: list[float], payee: Payee) -> bool:
    """Return whether Prolific shows one more bonus of this size than the person has had otherwise."""
    others = _batches_with_as_much(line, *PAID)
    if batch.earlier_bonuses is None:  # it came from a backup, so only the ledger knows what was there before
        before = len(others)
    else:
        before = list(map(round, batch.earlier_bonuses.get(payee.session_id, []))).count(line.pennies)
        before += sum(
            (other.sent_at or other.recorded_at) > (batch.sent_at or batch.recorded_at) for other in others
        )
    return list(map(round, shown)).count(line.pennies) > before


def cancel_sent(study: Study, batch: Batch, who: str) -> list[Payee]:
    """Cancel the bonuses that Prolific does not show, in a batch whose reply was lost.

    Return their payees, who are owed again.
    """
    if not (missing := settle(study, batch, who)):
        return []
    if len(missing) == len(_bonuses(batch)):
        declare(study, batch, Delivery.CANCELLED, who)
    else:
        lock(study)
        batch.require(Delivery.UNKNOWN)
        require_landed(batch)
        take_out(study, batch, missing, who)
        _resolve(study, batch, Delivery.SENT, who, f"found the rest of {batch.label} paid on Prolific")
    return missing


def check_restored(study: Study, who: str) -> int:
    """Ask Prolific what people were paid after the backup, and return the number now settled.

    Bonuses under any of a person's submissions count.
    """
    submissions = _from_each_source(study, Prolific.submissions)
    reconcile(study, False, submissions, who, is_current=True)
    for batch in checklist(study).batches:
        if batch.delivery == Delivery.UNKNOWN and not rival_batch(batch):
            settle(study, batch, who)
    _, unended, others = checklist(study)
    people = {
        payee.external_id: payee
        for payee in (*unended, *others)
        if payee.prolific_status and not is_answered(payee)  # Prolific knows them
    }
    owners = {entry.id: entry.participant for entry in submissions if entry.participant in people}
    totals: Counter[str] = Counter()
    for submission, bonuses in prolific().bonuses_paid(list(owners)).items():
        totals[owners[submission]] += round(sum(bonuses))
    answers = {}
    for participant, total in totals.items():
        payee = people[participant]
        has_landed = payee.restored_at and now() > payee.restored_at + LANDING
        # Only the experimenter can say what is due to someone whose ending was lost and who has had nothing.
        if payee.hold == Hold.LOST:
            answer = Testimony(total, "finished") if total else None
        else:
            # What was paid on someone's word may or may not be in Prolific's total.
            is_whole = has_landed and not paid_on_word(payee)
            answer = Testimony(total) if total >= payee.due_pennies or is_whole else None
        if answer and not batches_holding(payee, Delivery.UNKNOWN):
            answers[payee.person_id] = answer
    return record_answers(study, answers, who, is_on_word=False)


def _resolve(study: Study, batch: Batch, to: Delivery, who: str, action: str) -> None:
    lock(study)
    if batch.delivery == Delivery.UNKNOWN:
        batch.move(to)
        log(who, study, action)
        if to == Delivery.WAITING:
            batch.earlier_bonuses = batch.sent_at = None
            take_out(study, batch, held_in(batch), who)  # those put on hold while Prolific was asked
    db.session.commit()


def _bonuses(batch: Batch) -> dict[str, int]:
    """Return the batch's non-zero bonuses in pennies, by submission ID."""
    bonuses: Counter[str] = Counter()
    for line, payee in lines_of(batch):
        if line.pennies and not (payee.session_id and batch.prolific_study_id):
            raise PolyarmError(
                "Someone in this batch came without Prolific's IDs, so the API cannot take it."
            )
        bonuses[payee.session_id] += line.pennies
    return +bonuses

"""After a restore: a backup knows nothing of who came, finished or was paid later, so all that is checked."""

from collections.abc import Mapping
from datetime import datetime
from typing import Literal, NamedTuple

from sqlalchemy import Connection, func, insert, select, update

from ...design.pay import most_in
from ...errors import PolyarmError
from ...store.base import db, now
from ...store.ledger import UNSENT, UNSETTLED, Batch, Delivery, Withdrawal
from ...store.runs import Run
from ...store.standing import ENDINGS, Hold, LostEnding, Payee, Stage, Standing
from ...store.studies import LogEntry, Revision, Series, Study
from ..managing.audit import log
from ..managing.people import add_person, commit_and_forget, person_with_id
from ..managing.revisions import current_design
from ..managing.studies import lock
from .batches import add_batch, all_batches, batches_holding
from .payments import PAYEES, payees

NUMBERS_SKIPPED = 10_000
NUMBERS_A_SECOND = 10
HIGHEST_FIRST_NUMBER = 900_000_000


class Testimony(NamedTuple):
    """What the experimenter or Prolific says of one person."""

    paid: int | None = None
    """The total of the bonuses that the person has been paid, if that is known."""
    ending: Literal["", "finished", "unfinished", "stranger"] = ""
    """How the run ended, if the backup lacks that. A stranger took part in some other study."""
    due: int = 0
    """The whole bonus of someone who finished after the backup."""


class Checklist(NamedTuple):
    """All that a restore has left in doubt."""

    batches: list[Batch]
    """The unsettled batches. Any that was open in the backup may have been paid since."""
    unended: list[Payee]
    """The people who may have finished after the backup: the lost, and those who were under way in it."""
    unchecked: list[Payee]
    """The others who are owed a bonus, and may have had it."""

    @property
    def is_done(self) -> bool:
        in_doubt = [batch for batch in self.batches if batch.delivery == Delivery.UNKNOWN]
        return not (in_doubt or self.unchecked) and all(map(is_answered, self.unended))


def note_restore(restoring: Connection, backup_at: datetime, who: str, may_have_paid: bool) -> None:
    """Flag the studies, runs and batches that a restore leaves in doubt, and skip pseudonyms ahead.

    This runs in the restore's own transaction, so that no crash leaves them looking settled.
    """
    named = Study.id.in_(select(Revision.study_id))
    for study in restoring.execute(select(Study.__table__).where(named)).all():
        changes = {
            "backup_at": study.backup_at or backup_at,
            "restored_at": now() if may_have_paid else study.restored_at,
            "reconciled_at": None,
            "repeated_deletions": None,
        }
        restoring.execute(update(Study).filter_by(id=study.id).values(changes))
        action = f"restored the study from a backup of {backup_at:%Y-%m-%d %H:%M} UTC"
        restoring.execute(insert(LogEntry).values(who=who, study=study.name, action=action))
    made = select(Series.id, Series.live_people, func.min(Study.created_at)).join(Study).group_by(Series.id)
    for series_id, last_number, made_at in restoring.execute(made).all():
        number = _past_any_given(last_number, made_at)
        restoring.execute(update(Series).filter_by(id=series_id).values(live_people=number))
    under_way = update(Run).filter_by(rehearsal=False, lost_ending=LostEnding.NONE)
    under_way = under_way.where(Run.stage.not_in(ENDINGS), Run.hold != Hold.PREVIEW)
    restoring.execute(under_way.values(lost_ending=LostEnding.POSSIBLE))
    if may_have_paid:
        for kind in PAYEES:
            restoring.execute(update(kind).filter_by(rehearsal=False).values(restored_at=now()))
        unsent = update(Batch).filter_by(rehearsal=False).where(Batch.delivery.in_(UNSENT), Batch.pennies > 0)
        restoring.execute(unsent.values(delivery=Delivery.UNKNOWN, quote_id=""))


def _past_any_given(last_number: int, made_at: datetime) -> int:
    """Return a number above any pseudonym issued since the backup, and above those of any earlier restore."""
    by_the_clock = round(NUMBERS_A_SECOND * (now() - made_at).total_seconds())
    return NUMBERS_SKIPPED + max(last_number, min(by_the_clock, HIGHEST_FIRST_NUMBER))


def unchecked(study: Study) -> list[Payee]:
    """Return the payees who are owed a bonus that may have been paid after the backup."""
    return payees(study, False, lambda kind: kind.stands(Standing.UNCHECKED))


def lost(study: Study) -> list[Payee]:
    """Return the participants whom the restore lost, and whose pay is still on hold for that reason."""
    return payees(study, False, lambda kind: kind.hold == Hold.LOST)


def cut_short(study: Study) -> list[Payee]:
    """Return the payees who were under way in the backup, and whose ending is still unknown."""
    flagged = payees(study, False, lambda kind: kind.lost_ending == LostEnding.POSSIBLE)
    return [payee for payee in flagged if payee.is_cut_short]


def is_answered(payee: Payee) -> bool:
    """Return whether a lost participant was declared unfinished, and is listed only to allow a change."""
    return payee.hold == Hold.LOST and payee.is_refused


def checklist(study: Study) -> Checklist:
    unsettled = db.session.scalars(all_batches(study, False).where(Batch.delivery.in_(UNSETTLED)))
    return Checklist(
        list(unsettled),
        [*lost(study), *cut_short(study)],
        [payee for payee in unchecked(study) if not payee.is_cut_short],
    )


def record_answers(study: Study, answers: Mapping[int, Testimony], who: str, is_on_word: bool = True) -> int:
    """Record the answers to the restore's checklist, and return how many were still needed.

    `answers` is keyed by the ID of each person's record.
    """
    lock(study)
    _, unended, others = checklist(study)
    checked = [
        (payee, answers[payee.person_id]) for payee in (*unended, *others) if payee.person_id in answers
    ]
    lines, most = [], most_in(current_design(study).pay.currency)
    for payee, answer in checked:
        if answer.paid is not None and (batches := batches_holding(payee, Delivery.UNKNOWN)):
            raise PolyarmError(f"First settle {batches[0].label}, which may hold some of this money.")
        if answer.due > most * 100:
            raise PolyarmError(f"A bonus can be at most {most:,}; check that of {payee.external_id}.")
        _record_ending(payee, answer)
        if answer.paid is not None:
            if answer.paid > payee.entered_pennies:
                lines.append((payee, answer.paid - payee.entered_pennies, False))
            if answer.paid > payee.due_pennies:
                payee.granted_pennies = answer.paid
            payee.restored_at = None
    log(who, study, f"gave {len(checked):,} of the answers that the restore asks for")
    add_batch(study, False, lines, who, Delivery.SENT, is_on_word)
    commit_and_forget(study.series_id)
    return len(checked)


def _record_ending(payee: Payee, answer: Testimony) -> None:
    is_lost = payee.hold == Hold.LOST
    if answer.ending == "finished":
        payee.granted_pennies = max(answer.due, payee.granted_pennies)
        if is_lost:
            payee.hold, payee.is_refused = Hold.NONE, False
        else:
            payee.lost_ending = LostEnding.CONFIRMED
    elif answer.ending == "stranger" and is_lost:
        db.session.delete(payee)
    elif answer.ending and is_lost:
        payee.is_refused = True
    elif answer.ending:
        payee.lost_ending = LostEnding.NONE


def add_finisher(study: Study, typed_id: str, due: int, is_paid: bool, who: str) -> None:
    """Enter someone who finished after the backup, so that they are paid once and do not take part again."""
    lock(study)
    design = current_design(study)
    if not (study.backup_at and (external_id := design.source.read_id(typed_id))):
        raise PolyarmError(f"Give the {design.source.id_label} of someone who took part after the backup.")
    if due > (most := most_in(design.pay.currency)) * 100:
        raise PolyarmError(f"A bonus can be at most {most:,}.")
    person = person_with_id(study, False, external_id) or add_person(study, False, external_id)
    if person.payee_in(study.id):
        raise PolyarmError(
            f"This study knows {external_id} already. Answer for them above, or correct their pay."
        )
    payee = Withdrawal(
        study_id=study.id,
        rehearsal=False,
        person=person,
        stage=Stage.FINISHED,
        hold=Hold.NONE,
        prolific_study_id="",
        session_id="",
        granted_pennies=due,
    )
    db.session.add(payee)
    db.session.flush()
    log(who, study, "entered someone who finished after the backup")
    add_batch(
        study, False, [(payee, due, False)] if is_paid and due else [], who, Delivery.SENT, is_on_word=True
    )
    db.session.commit()


def end_restore(study: Study, who: str) -> None:
    """End the checks after a restore, or raise if any is unanswered.

    Newcomers are then paid without a check, and no unknown submission is taken for a lost run.
    """
    lock(study)
    if not checklist(study).is_done:
        raise PolyarmError("Some people or batches are not checked yet. Give an answer for each first.")
    study.backup_at = study.restored_at = None
    study.was_deleted = False
    log(who, study, "finished the checks after the restore")
    db.session.commit()

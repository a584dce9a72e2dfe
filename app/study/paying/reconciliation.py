"""Holding Prolific's record against ours. Ours decides who finished; Prolific's, what the status is."""

from dataclasses import replace

from ...errors import PolyarmError
from ...importing.sheets import read_sheet
from ...prolific.submissions import HEADINGS, STATUSES, WILL_BE_PAID, Submission, is_older, read_export
from ...store.base import db, now
from ...store.ledger import Finding, Withdrawal
from ...store.runs import Run, Stage
from ...store.standing import Consent, Hold, Payee
from ...store.studies import Study
from ..managing.audit import log
from ..managing.revisions import current_design, revision_design
from ..managing.studies import lock
from .findings import findings
from .payments import payees

MAX_FILE_BYTES = 20_000_000

Found = dict[str, tuple[str, Submission, Payee | None]]
"""By submission ID: the key of the advice, or "" if all is in order, and whose it is."""


def read_demographics(content: bytes, name: str) -> list[Submission]:
    expected = [heading for spellings in HEADINGS.values() for heading in spellings]
    sheet = read_sheet(content, name, expected, MAX_FILE_BYTES)
    return read_export(sheet.header, sheet.rows, name)


def reconcile(
    study: Study, rehearsal: bool, submissions: list[Submission], who: str, is_current: bool = False
) -> int:
    """Store what Prolific says, and what needs a look. Gives the number of runs that were matched.

    A file may be older than what is stored, so unless the news `is_current` no status moves backwards.
    """
    lock(study)
    people = {
        each.prolific_pid: each for each in payees(study, rehearsal, lambda each: each.hold != Hold.PREVIEW)
    }
    if study.backup_at and not rehearsal:
        people |= _add_the_lost(study, people, submissions)
    matches = _matches(people, submissions)
    if submissions and not matches and not (is_current and study.backup_at):
        raise PolyarmError(
            f"None of these submissions is among the {'rehearsals' if rehearsal else 'live runs'} of "
            f"{study.name}; check that they are of the right Prolific study."
        )
    sources = {payee.prolific_study_id for payee in matches.values()} - {""}
    earlier = {finding.session_id: finding for finding in db.session.scalars(findings(study, rehearsal))}
    found: Found = {}
    for submission in submissions:
        is_returned = submission.status == "RETURNED"
        known = matches.get(submission.id) or earlier.get(submission.id)
        if known and not is_current and is_older(submission.status, than=known.prolific_status):
            submission = replace(submission, status=known.prolific_status, code=None)
        if payee := matches.get(submission.id):
            _update(payee, submission, sources, is_returned)
            kind = _kind(payee, submission, earlier.get(submission.id)) if isinstance(payee, Run) else ""
            if kind == "unfinished" and study.backup_at and not rehearsal:
                kind = "cut_short"
        else:
            payee = people.get(submission.participant)
            kind = _kind_of_stranger(submission, payee)
        found[submission.id] = kind, submission, payee
    for run in people.values():
        is_expected = run.stage == Stage.FINISHED and run.session_id and run.prolific_study_id in sources
        if isinstance(run, Run) and is_expected and not run.prolific_status:
            found[run.session_id] = "absent", Submission(run.session_id, run.prolific_pid, ""), run
    _store_findings(study, rehearsal, found, earlier)
    study.changed_at = now()
    if not rehearsal:
        study.reconciled_at = now()
    log(who, study, f"reconciled {len(submissions):,} {'rehearsal ' if rehearsal else ''}submissions")
    db.session.commit()
    return len(matches)


def _add_the_lost(study: Study, people: dict[str, Payee], submissions: list[Submission]) -> dict[str, Payee]:
    """After a restore, someone who submitted and whom we do not know may have come after the backup."""
    codes = {code.upper(): ending for ending, code in current_design(study).codes}
    endings = {each.id: codes.get((each.code or "").strip().upper(), "") for each in submissions}
    if not any(each.participant in people or endings[each.id] == "finished" for each in submissions):
        return {}  # they are of another study
    lost: dict[str, Payee] = {}
    for each in sorted(submissions, key=lambda each: each.status in WILL_BE_PAID):  # the likeliest last
        if endings[each.id]:
            may_have_finished = endings[each.id] == "finished" and each.status not in ("RESERVED", "ACTIVE")
        else:
            may_have_finished = each.status in (*WILL_BE_PAID, "TIMED-OUT")
        if may_have_finished and each.participant and each.participant not in people:
            lost[each.participant] = Withdrawal(
                study_id=study.id,
                rehearsal=False,
                stage=Stage.FINISHED,
                hold=Hold.LOST,
                prolific_pid=each.participant,
                prolific_study_id=each.study,
                session_id=each.id,
            )
    db.session.add_all(lost.values())
    db.session.flush()
    return lost


def _matches(people: dict[str, Payee], submissions: list[Submission]) -> dict[str, Payee]:
    """By submission ID. A run that arrived without one takes its person's likeliest submission."""
    by_submission = {payee.session_id: payee for payee in people.values()}
    matches, taken = {}, set()
    for submission in sorted(submissions, key=lambda each: each.status not in WILL_BE_PAID):
        payee = (
            people.get(submission.participant) if submission.participant else by_submission.get(submission.id)
        )
        if payee and payee.session_id in ("", submission.id) and payee not in taken:
            matches[submission.id] = payee
            taken.add(payee)
    return matches


def _update(payee: Payee, submission: Submission, sources: set[str], is_returned: bool) -> None:
    payee.prolific_status = submission.status
    if submission.status in STATUSES:
        payee.session_id = submission.id
        if payee.hold == Hold.UNCONFIRMED and not payee.is_refused:
            payee.hold = Hold.NONE
        only_source = min(sources) if len(sources) == 1 else ""
        payee.prolific_study_id = submission.study or payee.prolific_study_id or only_source
    if isinstance(payee, Run):
        returned = Consent.RETURNED if is_returned else Consent.STANDS
        payee.consent = Consent(payee.consent).after(
            Consent.REVOKED if submission.consent_revoked else returned
        )
        is_usable = payee.consented_at and not payee.withheld
        payee.demographics = payee.demographics | submission.demographics if is_usable else {}


def _kind(run: Run, submission: Submission, earlier: Finding | None) -> str:
    finished = run.stage == Stage.FINISHED
    if run.consent == Consent.REVOKED:
        return "revoked"
    if finished and submission.status == "RETURNED":
        return "finished_returned"
    if run.withheld:
        return "returned"
    if submission.status not in STATUSES:
        return "odd_status"
    if not finished:
        if submission.status not in WILL_BE_PAID:
            return ""
        return "turned_away" if run.ended_at else "unfinished"
    if submission.status != "AWAITING REVIEW":
        return {"TIMED-OUT": "timed_out", "REJECTED": "rejected"}.get(submission.status, "")
    if submission.code is None:
        lacks_code = earlier is not None and earlier.kind == "no_code"
    else:
        lacks_code = (
            submission.code.strip().upper() != revision_design(run.revision_id).codes.finished.upper()
        )
    if lacks_code:
        return "no_code"
    return "held" if run.hold else ""


def _kind_of_stranger(submission: Submission, same_person: Payee | None) -> str:
    if same_person and not isinstance(same_person, Run):
        return ""  # a finding would bring back the ID of someone who withdrew
    if submission.status not in STATUSES:
        return "odd_status"
    if same_person:
        return "second"
    return "unknown" if submission.status in WILL_BE_PAID else "never_came"


def _store_findings(study: Study, rehearsal: bool, found: Found, earlier: dict[str, Finding]) -> None:
    """Those of other Prolific studies stay."""
    for submission_id in earlier.keys() & found.keys():
        db.session.delete(earlier[submission_id])
    db.session.flush()
    db.session.add_all(
        Finding(
            study_id=study.id,
            rehearsal=rehearsal,
            session_id=submission.id,
            prolific_pid=run.prolific_pid if run else submission.participant,
            run_number=run.number if isinstance(run, Run) else None,
            kind=kind,
            prolific_status=submission.status,
        )
        for kind, submission, run in found.values()
        if kind
    )

"""Comparing Prolific's record with ours. Ours decides who finished, and Prolific's decides the status."""

from collections import defaultdict
from dataclasses import replace

from sqlalchemy import delete, select

from ...errors import PolyarmError
from ...importing.sheets import read_sheet
from ...prolific.submissions import HEADINGS, STATUSES, WILL_BE_PAID, Submission, is_older, read_export
from ...store.base import db, now
from ...store.ledger import Discrepancy, Withdrawal
from ...store.marks import listed_marks
from ...store.runs import Run, Stage
from ...store.standing import Consent, Hold, LostEnding, Payee
from ...store.studies import Revision, Study
from ..managing import marks
from ..managing.audit import log
from ..managing.people import add_person, person_with_id
from ..managing.revisions import revision_design
from ..managing.studies import lock
from .findings import findings
from .payments import PAYEES, payees, unsettled_lines

MAX_FILE_BYTES = 20_000_000

Found = dict[str, tuple[str, Submission, Payee | None]]
"""By submission ID: the key of the advice, or "" if all is in order, and whose it is."""


def read_demographics(content: bytes, name: str) -> list[Submission]:
    expected = [heading for spellings in HEADINGS.values() for heading in spellings]
    sheet = read_sheet(content, name, expected, MAX_FILE_BYTES)
    return read_export(sheet.header, sheet.rows, name)


def reconcile(
    study: Study,
    rehearsal: bool,
    submissions: list[Submission],
    who: str,
    is_current: bool = False,
    is_vouched: bool = False,
) -> int:
    """Store Prolific's statuses and any findings, and return the number of runs that were matched.

    A file may be older than what is stored, so no status moves backwards unless `is_current`. With
    `is_vouched`, the submissions are taken to be of this study without a check.
    """
    lock(study)
    people = {
        payee.external_id: payee for payee in payees(study, rehearsal, lambda kind: kind.hold != Hold.PREVIEW)
    }
    ours = submissions if is_vouched else _of_this_study(study, rehearsal, people, submissions)
    if study.backup_at and not rehearsal:
        people |= _add_the_lost(study, people, ours, is_current)
    matches = _matches(people, ours)
    if submissions and not matches and not (is_current and study.backup_at):
        raise PolyarmError(
            f"None of these submissions is among the {'rehearsals' if rehearsal else 'live runs'} of "
            f"{study.name}; check that they are of the right Prolific study."
        )
    sources = {payee.prolific_study_id for payee in matches.values()} - {""}
    db.session.execute(delete(Discrepancy).filter_by(study_id=study.id, rehearsal=rehearsal, kind="mistyped"))
    earlier = {finding.session_id: finding for finding in db.session.scalars(findings(study, rehearsal))}
    on_open_lists = {
        line.person_id for line in db.session.scalars(unsettled_lines(study, rehearsal)) if line.approves
    }
    found: Found = {}
    for submission in ours:
        is_returned = submission.status == "RETURNED"
        known = matches.get(submission.id) or earlier.get(submission.id)
        if known and not is_current and is_older(submission.status, than=known.prolific_status):
            submission = replace(submission, status=known.prolific_status, code=None)
        if payee := matches.get(submission.id):
            _update(payee, submission, sources, is_returned)
            kind = _kind(payee, submission, earlier.get(submission.id)) if isinstance(payee, Run) else ""
            if submission.status == "AWAITING REVIEW" and payee.person_id not in on_open_lists:
                payee.is_listed = False  # a list that was pasted before they submitted approved nothing
        else:
            payee = people.get(submission.participant)
            kind = _kind_of_stranger(submission, payee)
        found[submission.id] = kind, submission, payee
    for run in people.values():
        is_expected = run.stage == Stage.FINISHED and run.session_id and run.prolific_study_id in sources
        if isinstance(run, Run) and is_expected and not run.prolific_status:
            found[run.session_id] = "absent", Submission(run.session_id, run.external_id, ""), run
        if isinstance(run, Run) and run.stage == Stage.FINISHED and not run.session_id:
            found[_no_submission(run)] = "mistyped", Submission(_no_submission(run), run.external_id, ""), run
    _store_findings(study, rehearsal, found, earlier)
    study.changed_at = now()
    if not rehearsal:
        study.reconciled_at = now()
    log(who, study, f"reconciled {len(submissions):,} {'rehearsal ' if rehearsal else ''}submissions")
    db.session.commit()
    return len(matches)


def _no_submission(run: Run) -> str:
    """Return a placeholder for the submission ID, for a finding about a run that has no submission."""
    return f"run {run.id}"


def _of_this_study(
    study: Study, rehearsal: bool, people: dict[str, Payee], submissions: list[Submission]
) -> list[Submission]:
    """Return the submissions that are of a Prolific study which feeds this one.

    One submission that arrived here shows that it does. A person's ID shows nothing, as people take part in
    many studies. Our completion code shows it too, unless that study seems to be a copy with the same code:
    its submissions arrived elsewhere, or one of its finishers came here under another submission.
    """
    known = {payee.session_id for payee in people.values()}
    elsewhere = {
        session_id
        for kind in PAYEES
        for session_id in db.session.scalars(select(kind.session_id).where(~kind.of(study.id, rehearsal)))
    } - known
    by_source = defaultdict(list)
    for submission in submissions:
        by_source[submission.study].append(submission)
    endings, ours = _endings_by_code(study), []
    for group in by_source.values():
        ids = {submission.id for submission in group}
        finishers = {entry.participant for entry in group if _ending_of(entry, endings) == "finished"}
        is_copy = ids & elsewhere or any(people[person].session_id for person in finishers & people.keys())
        if ids & known or (finishers and not is_copy):
            ours += [submission for submission in group if submission.id not in elsewhere]
    return ours


def _endings_by_code(study: Study) -> dict[str, str]:
    """Return the ending that each completion code stands for, in any revision of the design."""
    revisions = db.session.scalars(select(Revision.id).filter_by(study_id=study.id).order_by(Revision.number))
    return {
        code.upper(): ending
        for revision in revisions.all()
        for ending, code in revision_design(revision).codes
    }


def _ending_of(submission: Submission, endings: dict[str, str]) -> str:
    return endings.get((submission.code or "").strip().upper(), "")


def _may_have_finished(submission: Submission, endings: dict[str, str]) -> bool:
    if ending := _ending_of(submission, endings):
        return ending == "finished" and submission.status not in ("RESERVED", "ACTIVE")
    return submission.status in (*WILL_BE_PAID, "TIMED-OUT")


def _add_the_lost(
    study: Study, people: dict[str, Payee], submissions: list[Submission], is_current: bool
) -> dict[str, Payee]:
    """Add a record for each finisher whom the restored backup lacks, and return them by Prolific ID.

    If `is_current`, also note which runs that were under way in the backup did not finish.
    """
    endings = _endings_by_code(study)
    likeliest_last = sorted(submissions, key=lambda submission: submission.status in WILL_BE_PAID)
    finishers = {entry.participant: entry for entry in likeliest_last if _may_have_finished(entry, endings)}
    for participant in {submission.participant for submission in submissions} - finishers.keys():
        if is_current and participant in people and people[participant].is_cut_short:
            people[participant].lost_ending = LostEnding.NONE
    lost: dict[str, Payee] = {
        participant: Withdrawal(
            study_id=study.id,
            rehearsal=False,
            person=person_with_id(study, False, participant) or add_person(study, False, participant),
            stage=Stage.FINISHED,
            hold=Hold.LOST,
            prolific_study_id=submission.study,
            session_id=submission.id,
        )
        for participant, submission in finishers.items()
        if participant and participant not in people
    }
    db.session.add_all(lost.values())
    listed = listed_marks()
    for participant, payee in lost.items():
        if marks.of_id(study, participant) in listed and not payee.person.number:
            payee.person.is_withdrawn = True
    db.session.flush()
    return lost


def _matches(people: dict[str, Payee], submissions: list[Submission]) -> dict[str, Payee]:
    """Return the payee of each submission, by submission ID.

    A run that arrived without a submission ID takes its participant's likeliest submission.
    """
    by_submission = {payee.session_id: payee for payee in people.values()}
    matches, taken = {}, set()
    for submission in sorted(submissions, key=lambda entry: entry.status not in WILL_BE_PAID):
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
        is_usable = payee.consented_at and not payee.may_have_withdrawn
        payee.demographics = payee.demographics | submission.demographics if is_usable else {}


def _kind(run: Run, submission: Submission, earlier: Discrepancy | None) -> str:
    finished = run.has_finished
    if run.consent == Consent.REVOKED:
        return "revoked"
    if finished and submission.status == "RETURNED":
        return "finished_returned"
    if run.may_have_withdrawn:
        return "returned"
    if submission.status not in STATUSES:
        return "odd_status"
    if not finished:
        if submission.status not in WILL_BE_PAID:
            return ""
        return "turned_away" if run.ended_at else "cut_short" if run.is_cut_short else "unfinished"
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


def _store_findings(study: Study, rehearsal: bool, found: Found, earlier: dict[str, Discrepancy]) -> None:
    """Replace the stored findings about these submissions. Findings about other submissions stay."""
    for submission_id in earlier.keys() & found.keys():
        db.session.delete(earlier[submission_id])
    db.session.flush()
    db.session.add_all(
        Discrepancy(
            study_id=study.id,
            rehearsal=rehearsal,
            session_id=submission.id,
            prolific_pid=run.external_id if run else submission.participant,
            run_id=run.id if isinstance(run, Run) else None,
            kind=kind,
            prolific_status=submission.status,
        )
        for kind, submission, run in found.values()
        if kind
    )

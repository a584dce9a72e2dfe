"""The Payments pages: what is owed, the ledger's batches and their files, and reconciling with Prolific."""

from flask import abort, g, render_template, request, url_for
from flask.typing import ResponseReturnValue

from ...errors import PolyarmError
from ...store.engine import current_config
from ...store.ledger import Batch, Delivery
from ...store.standing import Payee
from ...study.paying import batches, transfers
from ...study.paying.findings import advice_on, findings
from ...study.paying.holds import leave_out, runs_on_hold, without_data
from ...study.paying.payments import total_owed, waiting_bonuses
from ...study.paying.reconciliation import MAX_FILE_BYTES, read_demographics, reconcile
from ...study.paying.restored import lost, unchecked
from .blueprints import done, study_pages, takes_upload
from .downloads import download
from .forms import confirmation, uploaded
from .paging import paged
from .stale import confirms

BATCH = "/payments/<int(max=2147483647):number>"
PART = f"{BATCH}/parts/<int:part>"
IF_PASTED = (
    "If you have pasted the list that was on your screen, do not paste again. Tick below anyone who was only "
    "in that list, and then say again that Prolific has taken them."
)


@study_pages.app_template_global()
def can_use_api() -> bool:
    return bool(current_config().prolific_token) and g.design.source.pays and not g.rehearsal


@study_pages.get("/payments")
def payments() -> ResponseReturnValue:
    return render_template(
        "admin/payments.html",
        owed=total_owed(g.study, g.rehearsal),
        on_hold=runs_on_hold(g.study, g.rehearsal),
        waiting=waiting_bonuses(g.study, g.rehearsal),
        withdrawn=without_data(g.study, g.rehearsal),
        unchecked=[] if g.rehearsal else unchecked(g.study),
        batches=paged(batches.all_batches(g.study, g.rehearsal)),
    )


@study_pages.post("/payments")
@confirms(lambda: (total_owed(g.study, g.rehearsal), batches.latest_batch(g.study, g.rehearsal)))
def record() -> ResponseReturnValue:
    delivery = Delivery.WAITING if "api" in request.form and can_use_api() else Delivery.FILE
    if number := batches.record_batch(g.study, g.rehearsal, g.who, delivery):
        return done(
            f"Batch {number} is recorded. No later batch will hold these bonuses.", ".batch", number=number
        )
    if waiting_bonuses(g.study, g.rehearsal):
        raise PolyarmError("No batch is made. All who are owed are in an earlier one that is not settled.")
    return done("Nothing more is owed, so no new batch was made.", ".payments")


@study_pages.get(BATCH)
def batch(number: int) -> ResponseReturnValue:
    parts = batches.parts_of(g.study, g.rehearsal, number)
    shown = find_part(number, request.args.get("part", 1, int))
    same_study = [part for part in parts if part.prolific_study_id == shown.prolific_study_id]
    bonus, approve = (
        batches.numbered("bonus.csv", shown.part),
        batches.numbered("approve.txt", same_study[0].part),
    )
    held = batches.held_in(shown)
    files = {} if held else {name: content.decode() for name, content in batches.batch_files([shown]).items()}
    return render_template(
        "admin/batch.html",
        batch=shown,
        parts=len(parts),
        lines=batches.lines_of(shown),
        held=held,
        left_out=batches.left_out_of(shown),
        bonus=(bonus, files.get(bonus)),
        approve=(approve, files.get(approve, "") if len(same_study) == 1 else None),
    )


def batch_facts(number: int, part: int, **_: str) -> object:
    """Return the state of a batch, by which a stale form is detected.

    Lines only ever leave a batch or shrink, so their number and sum tell one list from another.
    """
    batch = find_part(number, part)
    held = [payee.person_id for payee in batches.held_in(batch)]
    return (
        batch.recorded_at,
        batch.delivery,
        batch.sent_at,
        batch.people,
        batch.pennies,
        sorted(batch.left_out),
        held,
    )


def named(people: list[Payee]) -> str:
    """Return the first few payees as text, each with the submission ID that Prolific's pages show."""
    listed = ", ".join(f"{payee.label} (submission {payee.session_id})" for payee in people[:8])
    return f"{listed} and {len(people) - 8:,} more" if people[8:] else listed


def find_part(number: int, part: int) -> Batch:
    found = {batch.part: batch for batch in batches.parts_of(g.study, g.rehearsal, number)}
    return found.get(part) or abort(404, "This batch has no such part.")


@study_pages.get(f"{BATCH}/<file>")
def batch_file(number: int, file: str) -> ResponseReturnValue:
    parts = batches.parts_of(g.study, g.rehearsal, number)
    files = batches.batch_files(parts, by_submission="submissions" in request.args)
    return download(file, files[file]) if file in files else abort(404, "This batch has no such file.")


@study_pages.post(f"{PART}/mark/<any(file, pasted, sent):to>")
@confirms(batch_facts, IF_PASTED)
def mark_batch(number: int, part: int, to: str) -> ResponseReturnValue:
    batch = find_part(number, part)
    batches.declare(g.study, batch, Delivery(to), g.who)
    return done(f"{batch.label.capitalize()} is {batch.state}.", ".batch", number=number, part=part)


@study_pages.route(f"{PART}/cancel", methods=["GET", "POST"])
@confirms(batch_facts)
def cancel_batch(number: int, part: int) -> ResponseReturnValue:
    batch = find_part(number, part)
    is_in_doubt, was_sent = batch.delivery == Delivery.UNKNOWN, batch.earlier_bonuses is not None
    is_checkable = can_use_api() and is_in_doubt and was_sent and not transfers.rival_batch(batch)
    if request.method == "GET":
        consequence = "Its people are owed their bonuses again, and the next batch will hold them."
        vow = "I have made sure that Prolific paid none of it"
        if is_checkable:
            consequence += "\nPolyarm first asks Prolific. A bonus that it shows stays paid."
            vow = "I have made sure that Prolific did not pay the bonuses that are missing"
        elif is_in_doubt and all(payee.restored_at for _, payee in batches.lines_of(batch)):
            consequence = (
                "The checks after the restore then ask of each of its people whether they were paid."
            )
            vow = ""
        return confirmation(
            f"Cancel {batch.label}?",
            consequence,
            "Cancel the batch",
            url_for(".batch", number=number, part=part),
            vow="" if batch.delivery == Delivery.WAITING else vow,
        )
    if is_checkable:
        missing = transfers.cancel_sent(g.study, batch, g.who)
        if batch.delivery == Delivery.SENT:
            but = f", but for {named(missing)}, whose bonus is owed again" if missing else ""
            return done(
                f"It is not cancelled: Prolific shows it as paid{but}.", ".batch", number=number, part=part
            )
    else:
        batches.declare(g.study, batch, Delivery.CANCELLED, g.who)
    return done(f"{batch.label.capitalize()} is cancelled. Its bonuses are owed again.", ".payments")


@study_pages.post(f"{PART}/correct")
@confirms(batch_facts)
def correct_batch(number: int, part: int) -> ResponseReturnValue:
    leave_out(g.study, find_part(number, part), request.form.getlist("line", int), g.who)
    return done("Nobody whose pay is on hold is in this batch any more.", ".batch", number=number, part=part)


@study_pages.post(f"{PART}/earlier-list")
@confirms(batch_facts)
def record_earlier_list(number: int, part: int) -> ResponseReturnValue:
    batches.record_earlier_list(g.study, find_part(number, part), request.form.getlist("person"), g.who)
    return done("The ledger now has their bonuses as paid.", ".batch", number=number, part=part)


@study_pages.get("/reconcile")
def reconciliation() -> ResponseReturnValue:
    return render_template(
        "admin/reconcile.html",
        page=paged(findings(g.study, g.rehearsal)),
        advice_on=advice_on,
        lost=0 if g.rehearsal else sum(not payee.is_refused for payee in lost(g.study)),
    )


@study_pages.post("/reconcile")
@takes_upload(MAX_FILE_BYTES)
def reconcile_file() -> ResponseReturnValue:
    name, content = uploaded("Prolific's demographic export")
    submissions = read_demographics(content, name)
    matched = reconcile(g.study, g.rehearsal, submissions, g.who, is_vouched="vouched" in request.form)
    return done(
        f"Submissions read: {len(submissions):,}. Known to this study: {matched:,}.", ".reconciliation"
    )

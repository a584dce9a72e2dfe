"""What reconciliation can find, and what to do about each."""

from typing import NamedTuple

from sqlalchemy import Select, select

from ...store.ledger import Discrepancy
from ...store.studies import Study


class Advice(NamedTuple):
    found: str
    action: str
    button: str = ""
    """What the dashboard offers beside it: `withdraw`, `hold` or `bonus`."""


ADVICE = {
    "no_code": Advice("Finished, without the right code", "Record a batch. They are on its approval list."),
    "held": Advice(
        "Finished, with their pay on hold",
        "Decide on their page whether to pay. Until you do, they get no bonus and are on no approval list.",
    ),
    "timed_out": Advice(
        "Finished, but timed out",
        "Approve it yourself on Prolific, which pays the base pay. It is on no approval list. Its "
        "bonus goes in a batch like any other.",
    ),
    "rejected": Advice(
        "Finished, but rejected",
        "Our record shows a whole run, so consider approving it on Prolific. It is on no approval list. "
        "Its bonus goes in a batch unless you put its pay on hold.",
        "hold",
    ),
    "unfinished": Advice(
        "Submitted, but unfinished",
        "Look at the run. Approve it on Prolific, or ask them to return it and pay for their time "
        "with a bonus.",
        "bonus",
    ),
    "cut_short": Advice(
        "Submitted, but unfinished in the backup that was restored",
        "They may have finished after the backup. Say so in the checks after the restore.",
    ),
    "turned_away": Advice("Submitted, after declining or failing the check", "Ask them to return it."),
    "returned": Advice(
        "Returned",
        "They may have withdrawn, so their data is left out of analyses and exports. Consider deleting it.",
        "withdraw",
    ),
    "finished_returned": Advice(
        "Finished, but returned",
        "Approve it yourself on Prolific, which pays the base pay. Its bonus goes in a batch like any "
        "other. They may have withdrawn, so their data is left out of analyses and exports. "
        "Ask them, or delete it.",
        "withdraw",
    ),
    "revoked": Advice(
        "Consent revoked",
        "Their data is left out of analyses and exports, and you must delete it. They are still paid.",
        "withdraw",
    ),
    "unknown": Advice(
        "Submitted, but unknown to us",
        "If a run with a typed ID is listed here, it may be theirs. If not, "
        "ask what happened, or ask them to return it.",
    ),
    "never_came": Advice("Unknown to us, and not submitted", "Nothing is owed."),
    "second": Advice(
        "Another submission by the same person",
        "They took part once, under the submission on their page. Ask them to return this one.",
    ),
    "absent": Advice(
        "Finished, but unknown to Prolific",
        "Get a newer export. If it is still absent, put its pay on hold: Prolific refuses a whole batch "
        "for one ID that it does not know.",
        "hold",
    ),
    "mistyped": Advice(
        "Finished, under a typed ID that Prolific does not know",
        "It may be a typo of someone who is unknown to us. Correct it on their page, and reconcile again.",
    ),
    "odd_status": Advice("A status that Polyarm does not know", "Look at it on Prolific."),
}


LISTED = (
    "They are on the approval list of a batch. If you pasted that before they submitted, mark the batch as "
    "taken and reconcile again, and they get on the next."
)
NOT_PAID = "You decided not to pay. Prolific approves what awaits review after 21 days, unless you act there."


def findings(study: Study, rehearsal: bool) -> Select[Discrepancy]:
    return (
        select(Discrepancy)
        .filter_by(study_id=study.id, rehearsal=rehearsal)
        .order_by(Discrepancy.kind, Discrepancy.id)
    )


def advice_on(finding: Discrepancy) -> Advice:
    """Return the advice by the run's standing now, which may have changed since the reconciliation."""
    kind, run = finding.kind, finding.run
    if run and kind == "cut_short" and not run.is_cut_short:
        kind = "held" if run.has_finished else "unfinished"
    advice = ADVICE[kind]
    if kind == "mistyped":
        return advice
    if run and run.hold:
        decision = NOT_PAID if run.is_refused else ADVICE["held"].action
        if kind in ("no_code", "held"):
            return advice._replace(action=decision)
        button = "" if advice.button == "hold" else advice.button
        return Advice(advice.found, f"{advice.action} Their pay is on hold. {decision}", button)
    if run and kind in ("no_code", "held"):
        return Advice(
            "Finished" if kind == "held" else advice.found,
            LISTED if run.is_listed else ADVICE["no_code"].action,
        )
    return advice

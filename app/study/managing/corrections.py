"""Correcting who a run belongs to, its condition and its link, and letting it go on from another device.

The log says who made each correction, and never the values, which are the person's data.
"""

import secrets
from collections.abc import Mapping

from sqlalchemy import update

from ...design.changes import plays_alike
from ...errors import PolyarmError
from ...store.base import db, now
from ...store.ledger import Discrepancy, Payment
from ...store.people import Person
from ...store.runs import Hold, Run, Stage
from ...store.standing import Payee
from ...store.studies import Study
from ..paying.batches import is_in_ledger, leave_earlier_lists
from .audit import log
from .people import add_person, commit_and_forget, give_pseudonym, person_with_id
from .revisions import current_design, revision_design
from .series import broken_rule, conditions_had, rules_for
from .studies import lock, lock_person

MAX_PARAMETER_LENGTH = 500
MOVED = "moved "
"""The prefix of a run's `browser` while its link for another device is unused."""


def obstacle_to_correcting_id(payee: Payee) -> str:
    """Return why the ID of a run or a withdrawal cannot be corrected, or "" if it can."""
    source = current_design(_study_of(payee)).source
    if not payee.external_id:
        return "This person has withdrawn, and their ID is deleted."
    if not source.has_ids and isinstance(payee, Run):
        return "People take part in this study without an ID."
    if payee.hold == Hold.PREVIEW:
        return "This run is a preview, and belongs to nobody."
    if source.pays and payee.prolific_status:
        return "Prolific has confirmed this ID."
    if source.pays and is_in_ledger(payee):
        return "This ID is in a batch. Leave them out of that, or cancel it, before you correct the ID."
    return ""


def payees_to_move(payee: Payee, in_all_sessions: bool) -> list[Payee]:
    """Return the runs and withdrawals that a correction of the payee's ID would apply to."""
    return [*payee.person.runs, *payee.person.withdrawals] if in_all_sessions else [payee]


def owner_of_id(study: Study, payee: Payee, typed_id: str, in_all_sessions: bool) -> Person | None:
    """Check that a run or a withdrawal can take this ID, and return any other person who has it already."""
    source = current_design(study).source
    if not (external_id := source.read_id(typed_id)):
        raise PolyarmError(f"This cannot be a {source.id_label}. Check it, and type it again.")
    moving = payees_to_move(payee, in_all_sessions)
    if obstacle := next(filter(None, map(obstacle_to_correcting_id, moving)), ""):
        raise PolyarmError(obstacle)
    owner = person_with_id(study, payee.rehearsal, external_id)
    if owner is None or owner is payee.person:
        return None
    if owner.is_withdrawn and isinstance(payee, Run):
        raise PolyarmError("The person with this ID has withdrawn, so no run can be given to them.")
    if payee.person.is_withdrawn and not owner.is_withdrawn:
        raise PolyarmError(
            f"This is the ID of {owner.label}, who has not withdrawn. If they are one person, withdraw "
            f"{owner.label} too, and then correct the ID."
        )
    for moved in moving:
        if owner.payee_in(moved.study_id):
            raise PolyarmError(
                f"{owner.pseudonym or 'Someone'} has this ID, and has come to {_study_of(moved).name} too. "
                "Correct or discard that run first."
            )
    return owner


def correct_id(study: Study, payee: Payee, typed_id: str, in_all_sessions: bool, who: str) -> None:
    """Give a run, or all of a person's runs, another ID.

    If someone has that ID already, the runs join that person's record.
    """
    lock(study)
    owner, person = owner_of_id(study, payee, typed_id, in_all_sessions), payee.person
    external_id, label = current_design(study).source.read_id(typed_id), payee.label
    everything = payees_to_move(payee, in_all_sessions=True)
    is_whole = in_all_sessions or not (everything[1:] or person.past_sessions)
    is_respelling = person_with_id(study, payee.rehearsal, external_id) is person
    if is_respelling:
        person.identify_as(external_id)
    elif is_whole and not owner:
        _remember(person, person.key)
        person.identify_as(external_id)
        person.variant = ""
        for renamed in everything:
            _note_new_id(renamed, external_id)
    else:
        owner = owner or add_person(study, payee.rehearsal, external_id)
        give_runs(study, payees_to_move(payee, in_all_sessions), owner)
        if isinstance(payee, Run) and not is_whole and current_design(study).source.is_supervised:
            _drop_what_was_inherited(payee, person, owner)
        if is_whole:
            _remember(owner, person.key)
            owner.past_sessions, person.past_sessions = person.past_sessions | owner.past_sessions, {}
    now_named = "" if payee.label == label else f", whose run is now that of {payee.label}"
    study.changed_at = now()
    log(who, study, f"corrected the ID of {label}{now_named}")
    commit_and_forget(study.series_id)


def give_runs(study: Study, payees: list[Payee], owner: Person) -> None:
    """Move one person's runs to another's record, with their lines in the ledger. Hold the lock first."""
    former = payees[0].person
    if any(isinstance(payee, Run) for payee in payees):
        give_pseudonym(study, owner)
        _remember(owner, former.pseudonym, *former.former_names)
    db.session.flush()
    for payee in payees:
        lines = update(Payment).filter_by(study_id=payee.study_id, person_id=former.id)
        db.session.execute(lines.values(person_id=owner.id))
        _note_new_id(payee, owner.external_id)
        payee.person = owner


def _drop_what_was_inherited(run: Run, former: Person, owner: Person) -> None:
    """Replace the values that the start page took from another person's earlier runs with the owner's."""
    theirs = {item for other in former.runs if other is not run for item in other.link.items()}
    own = {name: value for other in owner.runs if other is not run for name, value in other.link.items()}
    run.link = own | dict(item for item in run.link.items() if item not in theirs)


def _remember(person: Person, *names: str | None) -> None:
    if not person.is_withdrawn:
        person.former_names = sorted({*person.former_names, *filter(None, names)})


def _note_new_id(payee: Payee, external_id: str) -> None:
    """Update the batches and findings that name the payee by their former ID."""
    leave_earlier_lists(payee)
    _study_of(payee).changed_at = now()
    if isinstance(payee, Run):
        db.session.execute(update(Discrepancy).filter_by(run_id=payee.id).values(prolific_pid=external_id))


def conditions_open_to(run: Run) -> list[str]:
    """Return the conditions that the run can be relabelled with: those that would play the same."""
    design = revision_design(run.revision_id)
    return [
        condition
        for condition in design.conditions
        if run.stage == Stage.CONSENT or plays_alike(design.under(condition), design.under(run.condition))
    ]


def correct_conditions(study: Study, person: Person, conditions: Mapping[int, str], who: str) -> None:
    """Set the conditions of a person's runs in one transaction. `conditions` is keyed by study ID."""
    lock_person(study, person)
    changed = [run for run in person.runs if conditions.get(run.study_id, run.condition) != run.condition]
    for run in changed:
        if conditions[run.study_id] not in conditions_open_to(run):
            raise PolyarmError(
                f"{run.pseudonym} has played {run.condition}, which differs from that condition. "
                "Discard the run, or exclude it from analyses."
            )
        if run.stage == Stage.CONSENT:
            run.tab = secrets.token_hex(16)  # its open page may show another condition's consent text
        run.condition, _study_of(run).changed_at = conditions[run.study_id], now()
        log(who, _study_of(run), f"corrected the condition of {run.label}")
        rules = rules_for(_study_of(run))
        person.past_sessions = {
            session: visit | {"condition": run.condition} if rules.get(session) == "same" else visit
            for session, visit in person.past_sessions.items()
        }
    if changed and (broken := broken_rule(study, conditions_had(person))):
        raise PolyarmError(f"Nothing is changed: {person.pseudonym} would be {broken}.")
    db.session.commit()


def parameters_of(study: Study, run: Run) -> dict[str, str]:
    """Return each link parameter that the study keeps, with the run's value or ""."""
    return dict.fromkeys(current_design(study).enrolment.keep_parameters, "") | run.link


def correct_link(study: Study, run: Run, values: Mapping[str, str], who: str) -> None:
    """Replace the stored parameters of the run's link. An empty value removes its parameter."""
    lock(study)
    corrected = {name: values.get(name, value) for name, value in parameters_of(study, run).items()}
    if any(len(value) > MAX_PARAMETER_LENGTH for value in corrected.values()):
        raise PolyarmError(f"A parameter can have at most {MAX_PARAMETER_LENGTH} characters.")
    if changed := [name for name, value in corrected.items() if value != run.link.get(name, "")]:
        run.link, study.changed_at = {name: value for name, value in corrected.items() if value}, now()
        log(who, study, f"corrected {', '.join(changed)} in the link of {run.label}")
    db.session.commit()


def can_be_moved(study: Study, run: Run) -> bool:
    """Return whether the run is tied to one browser, and so needs a link to change device.

    Prolific's link and the lab's PIN work on any device.
    """
    return not (run.session_id or current_design(study).source.is_supervised)


def move_run(study: Study, run: Run, who: str) -> None:
    """Lock the run's present browser out, and make a token with which one other can resume the run."""
    lock(study)
    if not can_be_moved(study, run):
        raise PolyarmError("This run opens on any device already.")
    run.browser, run.tab = MOVED + secrets.token_hex(16), secrets.token_hex(16)
    log(who, study, f"let {run.label} go on from another device")
    db.session.commit()


def moving_token(run: Run) -> str:
    """Return the unused token that opens the run on another device, or ""."""
    return run.browser.removeprefix(MOVED) if run.browser.startswith(MOVED) else ""


def _study_of(payee: Payee) -> Study:
    return db.session.get_one(Study, payee.study_id)

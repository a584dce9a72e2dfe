"""Checks that a new revision suits the runs that exist, and updates that it makes to those runs."""

from collections.abc import Iterator

from sqlalchemy import exists, select

from ...design.changes import (
    failed_checks,
    replaced_pictures,
    rescaled_sliders,
    reshaped_questionnaires,
    task_differs,
)
from ...design.schema import Design
from ...store.base import db
from ...store.ledger import Withdrawal
from ...store.runs import Run, Stage
from ...store.studies import Study
from .revisions import current_design, revision_design, run_design
from .series import sessions_of

TASK = "task and conditions"


def has_runs(study: Study, rehearsal: bool) -> bool:
    return bool(db.session.scalar(select(exists().where(Run.of(study.id, rehearsal)))))


def _changes_to_play(study: Study, design: Design, series_id: int | None) -> list[str]:
    """Return the names of the settings that `design` would change and that existing runs depend on."""
    before = current_design(study)
    changes = {
        TASK: task_differs(before, design),
        "pay.currency": before.pay.currency != design.pay.currency,
        "enrolment.source": before.enrolment.source != design.enrolment.source,
        "enrolment.follows": series_id != study.series_id,
    }
    return [what for what, differs in changes.items() if differs]


def _has_people(study: Study, rehearsal: bool, change: str) -> bool:
    """Return whether the study has runs or withdrawals that the named change would affect.

    A withdrawal keeps only pay, so a change of task does not affect it.
    """
    is_kept = change != TASK and db.session.scalar(select(exists().where(Withdrawal.of(study.id, rehearsal))))
    return bool(is_kept) or has_runs(study, rehearsal)


def outdates_rehearsals(study: Study, design: Design, series_id: int | None) -> bool:
    """Return whether only rehearsals, and no live runs, prevent saving this design."""
    changes = _changes_to_play(study, design, series_id)
    is_live = any(_has_people(study, False, change) for change in changes)
    return not is_live and any(_has_people(study, True, change) for change in changes)


def obstacles_to_revising(study: Study, design: Design, series_id: int | None) -> Iterator[str]:
    """Yield a message for each reason that existing runs or sessions prevent saving `design`."""
    before, is_live = current_design(study), has_runs(study, rehearsal=False)
    for change in _changes_to_play(study, design, series_id):
        if _has_people(study, False, change):
            yield f"{change} cannot change once a live run has begun; copy the study instead."
        elif _has_people(study, True, change):
            yield f"{change} would no longer match the rehearsals so far; clear the rehearsals first."
    if series_id != study.series_id and sessions_of(study)[-1] != study:
        yield "enrolment.follows cannot change while another study follows this one; copy it."
    for name in replaced_pictures(before, design) if is_live else ():
        yield f"task shows {name}, which cannot be replaced once a live run has begun; rename the new file."
    seen = db.session.scalars(select(Run.revision_id).where(Run.of(study.id, rehearsal=False)).distinct())
    earlier = [revision_design(id) for id in seen.all()]
    for name in sorted({name for old in earlier for name in rescaled_sliders(old, design)}):
        yield f'questions: the ends of "{name}" cannot change once a live run has begun; give it a new name.'
    reshaped = {name for old in earlier for name in reshaped_questionnaires(old, design)}
    for name in sorted(reshaped):
        yield (
            f'questionnaires: the items and points of "{name}" cannot be added to, removed or moved once a '
            "live run has begun; give the changed questionnaire a new name."
        )


def recount_failed_checks(study: Study, design: Design) -> None:
    """Recount each finished run's failed attention checks, if `design` changes the questions.

    Call this before `design` becomes the study's current design.
    """
    if design.all_questions != current_design(study).all_questions:
        for run in db.session.scalars(select(Run).filter_by(study_id=study.id, stage=Stage.FINISHED)).all():
            run.failed_attention_checks = failed_checks(run.answers, run_design(run), design)

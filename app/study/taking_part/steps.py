"""The steps around the trials: consent, instructions, comprehension check and questions.

Each is safe to repeat: once a run has moved on, the same request changes nothing.
"""

from collections.abc import Mapping, Sequence
from hmac import compare_digest
from typing import Any

from sqlalchemy import bindparam, update
from sqlalchemy.orm.attributes import set_committed_value

from ...design.changes import failed_checks
from ...store.base import commit_and_keep, db, now
from ...store.runs import Hold, Run, Stage
from ...store.studies import Study
from ..managing.revisions import current_design, run_design
from ..managing.studies import lock
from .later_sessions import check_turn_has_come
from .places import is_full, next_version
from .refusals import AnswersRefusedError, RefusalError
from .schedules import deal_schedule
from .stages import PLACES, entering, has_reached, stage_after

# Built once, as a crowd may arrive within seconds.
_UNMOVED = "id", "tab", "stage", "last_seen_at"
_MOVE = update(Run).filter_by(**{name: bindparam(f"read_{name}") for name in _UNMOVED})


def held_run(run_id: int, tab: str) -> Run:
    """Return the run with this ID, or refuse if it is gone or another tab holds it."""
    run = db.session.get(Run, run_id)
    if run is None or not compare_digest(run.tab, tab):
        raise RefusalError("other_tab" if run else "run_ended")
    return run


def answer_consent(run: Run, agrees: bool, ticked: int = 0) -> None:
    if not _is_at(run, Stage.CONSENT):
        return
    design = run_design(run)
    if not agrees:
        _move(run, Stage.DECLINED)
    elif ticked != len(design.consent_ticks):
        raise RefusalError("malformed", "Every statement must be ticked to take part.")
    elif _takes_a_place(run):
        version = next_version(run, design)
        schedule_id = deal_schedule(run, design, version)
        _move(
            run, stage_after(run.stage, design), consented_at=now(), version=version, schedule_id=schedule_id
        )


def _takes_a_place(run: Run) -> bool:
    """Check that a consenting run can have a place, and lock the study if places or versions need it.

    Return False if another request for this run came first. Refuse the run if the study is full.
    """
    study, tab = db.session.get_one(Study, run.study_id), run.tab
    design, task = current_design(study), run_design(run).task
    if not (run.rehearsal or run.hold == Hold.PREVIEW or design.source.is_supervised):
        check_turn_has_come(study, run.person)  # the consent page may have been open for days
    if design.enrolment.places or task.yoked or len(task.versions) > 1:
        lock(study)
    if (run.stage, run.tab) != (Stage.CONSENT, tab):
        db.session.rollback()
        return False
    if is_full(study, run.rehearsal, design, run.prolific_study_id):
        raise RefusalError("full")
    return True


def finish_instructions(run: Run) -> None:
    if _is_at(run, Stage.INSTRUCTIONS):
        _move(run, stage_after(run.stage, run_design(run)))


def answer_check(run: Run, attempt: int, picked: Sequence[int]) -> None:
    """Record one attempt at the comprehension check, and move the run on if it passes or fails out.

    `attempt` counts from 1, so that a double click cannot use up two tries.
    """
    if not _is_at(run, Stage.CHECK) or attempt <= len(run.check_answers):
        return
    if attempt > len(run.check_answers) + 1:
        raise RefusalError("out_of_order")
    design = run_design(run)
    questions = design.check_questions
    if len(picked) != len(questions) or any(
        not 1 <= option <= len(question.options) for question, option in zip(questions, picked, strict=True)
    ):
        raise RefusalError("malformed", "Pick one of the options of each question.")
    if list(picked) == [question.correct for question in questions]:
        stage = Stage.TASK
    else:
        stage = Stage.CHECK if attempt < design.comprehension.tries else Stage.FAILED_CHECK
    _move(run, stage, check_answers=[*run.check_answers, list(picked)])


def answer_questions(run: Run, stage: Stage, entered: Mapping[str, str]) -> None:
    if not _is_at(run, stage):
        return
    design, answers, mistakes = run_design(run), dict(run.answers), {}
    questions, locale = design.questions_at(PLACES[stage]), design.locale
    for question in questions:
        try:
            text = entered.get(question.name, "")
            answers[question.name] = question.read(text, locale) if question.is_asked(answers) else None
        except ValueError as error:
            mistakes[question.name] = str(error)
    if mistakes:
        raise AnswersRefusedError(mistakes)
    latest = current_design(db.session.get_one(Study, run.study_id))
    failed = failed_checks(answers, design, latest)
    _move(run, stage_after(stage, design), answers=answers, failed_attention_checks=failed)


def _is_at(run: Run, stage: Stage) -> bool:
    if not has_reached(run.stage, stage):
        raise RefusalError("out_of_order")
    return run.stage == stage


def _move(run: Run, stage: Stage, **changes: Any) -> None:
    """Move the run to `stage` and commit, unless another request has changed it since it was read."""
    changes |= entering(stage, run_design(run), run.arrived_at, run.total_reward)
    changes["last_seen_at"] = now()
    as_read = {f"read_{name}": getattr(run, name) for name in _UNMOVED}
    if db.session.connection().execute(_MOVE, changes | as_read).rowcount:
        for name, value in changes.items():
            set_committed_value(run, name, value)
        commit_and_keep()
    else:
        db.session.rollback()

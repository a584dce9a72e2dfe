"""One step of a trial: resolve the answer, commit it, and only then tell the reward.

This is the request that a study makes thousands of, so it uses prepared SQL in place of the ORM.
"""

from collections.abc import Sequence
from functools import lru_cache
from hmac import compare_digest
from itertools import groupby
from operator import itemgetter
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import Field
from sqlalchemy import Row, and_, bindparam, func, insert, select, update

from ...design.schema import Design
from ...store.base import db, now
from ...store.runs import Deal, Event, Run, Stage, Trial
from ...store.together import commit_with_others, read_with_others
from ...tables.trial_table import played_columns
from ...tasks import stepping
from ...tasks.record import MAX_TILES
from ...tasks.settings import Settings
from ...tasks.steps import place_of
from ...tasks.task import PRACTICE_BLOCK, BlockState, IllegalActionError, ScheduledTrial, Task
from ..managing.revisions import revision_design
from .pace import hold_if_too_fast
from .refusals import RefusalError
from .stages import entering, stage_after

MAX_CLICKS = 1000
MAX_EVENTS = 100

Arm = Annotated[int, Field(ge=1, le=MAX_TILES)]
Milliseconds = Annotated[float, Field(ge=0, le=1e10)]
EventKind = Literal["hidden", "visible", "paused", "offline", "online", "shown_again"]
Moment = Annotated[float, Field(ge=-1e10, le=1e10)]
Reply = dict[str, Any]
PaintedOutcome = tuple[Milliseconds | None, bool]
"""When an outcome was painted, unless a reload lost the clock, and whether that was later than planned."""


class Choice(Settings):
    """What the browser says of a step. Times count from the frame that painted the offer or the rating."""

    position: int = Field(ge=0, le=1_000_000)
    action: list[Arm] | None = Field(max_length=100)
    rt_ms: Milliseconds | None
    clicks: list[tuple[Arm, Milliseconds]] = Field(max_length=MAX_CLICKS)
    events: list[tuple[EventKind, Moment]] = Field([], max_length=MAX_EVENTS)
    rating: float | None = None
    was_away: bool = False
    onset_ms: Milliseconds | None = None
    onset_block: int | None = Field(None, ge=0, le=1_000_000)
    """The block from whose start the onset counts, if not the trial's own."""
    outcome_before: PaintedOutcome | None = None


class LastOutcome(Settings):
    """What the browser says of the time after the last choice. A reload can have lost the events' clock."""

    outcome: PaintedOutcome | None
    """None if the last step was a rating that followed its outcome."""
    events: list[tuple[EventKind, Moment | None]] = Field([], max_length=MAX_EVENTS)


class _Write(NamedTuple):
    advance: dict[str, Any]
    trial: dict[str, Any]
    events: list[dict[str, Any]]
    finished: Task | None
    """The task, if this is its last trial."""


_run, _due, _next = Run.__table__.c, Deal.__table__.alias("due"), Deal.__table__.alias("next")
_READ_RUNS = (
    select(
        *_run[
            "id",
            "tab",
            "rehearsal",
            "revision_id",
            "condition",
            "stage",
            "schedule_id",
            "position",
            "task_state",
            "reloads",
            "arrived_at",
        ],
        *_run["trials", "timeouts", "clicks", "total_reward", "shown_reward"],
        *_due.c["block", "trial", "draws"],
        *(_next.c[name].label(f"next_{name}") for name in ("block", "trial", "draws")),
    )
    .outerjoin(_due, and_(_due.c.schedule_id == _run.schedule_id, _due.c.position == _run.position))
    .outerjoin(_next, and_(_next.c.schedule_id == _run.schedule_id, _next.c.position == _run.position + 1))
    .where(_run.id.in_(bindparam("run_ids", expanding=True)))
)
_ADVANCE_RUN = update(Run).where(
    _run.id == bindparam("run_id"), _run.position == bindparam("due"), _run.tab == bindparam("held_by")
)
_READ_DEAL = select(Deal.block, Deal.trial, Deal.draws).where(
    Deal.schedule_id == bindparam("schedule_id"), Deal.position == bindparam("position")
)
_STORE_TRIAL, _STORE_EVENTS = insert(Trial), insert(Event)


def due_trial(run_id: int) -> Reply | None:
    """Return the trial that the run is to answer next, or None outside the practice and the task."""
    run = db.session.connection().execute(_READ_RUNS, {"run_ids": [run_id]}).one()
    if run.stage not in (Stage.PRACTICE, Stage.TASK):
        return None
    return _prompt(run, run.position, ScheduledTrial(run.block, run.trial, run.draws), run.task_state)


def unconfirmed_trial(run: Run) -> Reply | None:
    """Return the last stored trial with its outcome, if no browser has said that it showed that outcome.

    A trial is stored before its outcome is painted, so a reload can come between the two.
    """
    if not run.trials or run.last_outcome is not None:
        return None
    trial = db.session.scalars(
        select(Trial).filter_by(run_id=run.id).order_by(Trial.position.desc()).limit(1)
    ).one()
    # A bot tells of no outcome, and neither did the browser of a run that ended before revision 0010.
    tells_of_outcomes = run.stage == Stage.TASK or trial.onset_ms is not None or trial.outcome_before
    if trial.reward is None or not tells_of_outcomes:
        return None
    due = _dealt(run, trial.position)
    assert due
    return _prompt(run, trial.position, due, trial.state) | {"outcome": _told(run, due, trial)}


def answer_trial(run_id: int, tab: str, choice: Choice) -> Reply:
    """Store the response to a step, and return its feedback and the next step.

    This is safe to repeat: a trial that is already stored gives its stored action and reward.
    """
    # The read takes no lock. The write then holds only if the run is still as it was read.
    run = read_with_others(_read_runs, run_id)
    if run is None or not compare_digest(run.tab, tab):
        raise RefusalError("other_tab" if run else "run_ended")
    if choice.position < run.position:
        return _stored_reply(run, choice.position)
    if choice.position > run.position or run.stage not in (Stage.PRACTICE, Stage.TASK):
        raise RefusalError("out_of_order")

    design, due = _design(run), ScheduledTrial(run.block, run.trial, run.draws)
    step = _step(design.task, due, run.task_state, choice)
    position = run.position + step.advance
    following = _following(run, position)
    changes = _changes_to_run(design, run, step, following) | {"position": position}
    place = {"run_id": run_id, "position": run.position, "stage": run.stage}
    write = _Write(
        changes | {"run_id": run_id, "due": run.position, "held_by": tab},
        _trial_row(run, choice, step),
        [place | {"kind": kind, "ms": ms} for kind, ms in choice.events],
        None if following else design.task,
    )
    if not commit_with_others(_store, write):
        return answer_trial(run_id, tab, choice)  # another request was first: now a repeat, or another tab's

    goes_on = "stage" not in changes
    return {
        **step.feedback.as_json(),
        "total": design.pay.starting_points + changes.get("shown_reward", run.shown_reward),
        "next": _prompt(run, position, following, changes["task_state"]) if following and goes_on else None,
    }


def note_last_outcome(run: Run, last: LastOutcome) -> None:
    """Store the timing of the task's last outcome, which no later trial can report.

    This is safe to repeat: the first report stands.
    """
    if run.last_outcome is None and run.trials and run.stage != Stage.TASK:
        run.last_outcome = list(last.outcome or ())
        position = db.session.scalar(select(func.max(Trial.position)).filter_by(run_id=run.id))
        db.session.add_all(
            Event(run_id=run.id, position=position, stage=Stage.TASK, kind=kind, ms=ms)
            for kind, ms in last.events
        )
        db.session.commit()


def _read_runs(run_ids: Sequence[int]) -> list[Row[Any] | None]:
    with db.engine.connect() as connection:
        found = {run.id: run for run in connection.execute(_READ_RUNS, {"run_ids": run_ids}).all()}
    return [found.get(run_id) for run_id in run_ids]


def _store(writes: Sequence[_Write]) -> bool:
    connection = db.session.connection()
    advances = sorted((write.advance for write in writes), key=itemgetter("run_id"))  # against deadlock
    for _, same_columns in groupby(advances, key=dict.keys):
        if connection.execute(_ADVANCE_RUN, rows := list(same_columns)).rowcount != len(rows):
            return False
    connection.execute(_STORE_TRIAL, [write.trial for write in writes])
    if events := [event for write in writes for event in write.events]:
        connection.execute(_STORE_EVENTS, events)
    for write in writes:
        if write.finished:
            hold_if_too_fast(write.trial["run_id"], write.finished)
    return True


def _design(run: Run | Row[Any]) -> Design:
    return revision_design(run.revision_id).under(run.condition)


def _dealt(run: Run | Row[Any], position: int) -> ScheduledTrial | None:
    found = db.session.execute(_READ_DEAL, {"schedule_id": run.schedule_id, "position": position}).first()
    return ScheduledTrial(*found) if found else None


def _following(run: Row[Any], position: int) -> ScheduledTrial | None:
    """Return the trial at that position. Unless some are skipped, it was read with the run."""
    if position > run.position + 1:
        return _dealt(run, position)
    return None if run.next_block is None else ScheduledTrial(run.next_block, run.next_trial, run.next_draws)


def _prompt(run: Run | Row[Any], position: int, due: ScheduledTrial, state: BlockState) -> Reply:
    return stepping.prompt(_design(run).task, due, state).as_json(run.rehearsal) | {"position": position}


def _told(run: Run | Row[Any], due: ScheduledTrial, trial: Trial) -> Reply:
    return stepping.told_again(_design(run).task, due, trial.state, trial.action, trial.reward).as_json()


def _stored_reply(run: Row[Any], position: int) -> Reply:
    trial, due = db.session.get(Trial, (run.id, position)), _dealt(run, position)
    if not (trial and due):  # it was skipped
        raise RefusalError("out_of_order")
    same_stage = (trial.block == PRACTICE_BLOCK) == (run.stage == Stage.PRACTICE)
    return {
        **_told(run, due, trial),
        "total": _design(run).pay.starting_points + run.shown_reward,
        "next": due_trial(run.id) if same_stage else None,
    }


def _step(task: Task, due: ScheduledTrial, state: BlockState, choice: Choice) -> stepping.Step:
    if (choice.rt_ms is None) != (choice.action is None and choice.rating is None):
        raise RefusalError("malformed", "An answer has a response time, and a time-out has none.")
    clicks = [arm for arm, _ in choice.clicks]
    response = stepping.Response(choice.action, choice.rt_ms, clicks, choice.was_away, choice.rating)
    try:
        return stepping.step(task, due, state, response)
    except IllegalActionError as error:
        raise RefusalError("malformed", str(error)) from None


def _changes_to_run(
    design: Design, run: Row[Any], step: stepping.Step, following: ScheduledTrial | None
) -> dict[str, Any]:
    state = stepping.state_for(design.task, following, step) if following else {}
    changes: dict[str, Any] = {"task_state": state, "reloads": 0, "last_seen_at": now()}
    if run.stage == Stage.TASK and not place_of(ScheduledTrial(run.block, run.trial, run.draws)):
        changes["clicks"] = run.clicks + len(step.response.clicks)
    if run.stage == Stage.TASK and step.paid:
        changes |= {
            "trials": run.trials + 1,
            "timeouts": run.timeouts + (step.feedback.action is None),
            # Rounded, so that no drift of floating point can cost a penny.
            "total_reward": round(run.total_reward + step.paid.earned, 6),
            "shown_reward": round(run.shown_reward + (step.paid.reward or 0), 6),
        }
    if not following or (run.block == PRACTICE_BLOCK != following.block):
        total = changes.get("total_reward", run.total_reward)
        changes |= entering(_following_stage(design, run), design, run.arrived_at, total)
    return changes


def _following_stage(design: Design, run: Row[Any]) -> Stage:
    """Return the stage after the trials. The questions are left out if earlier answers leave none to ask."""
    if (stage := stage_after(run.stage, design)) != Stage.QUESTIONS:
        return stage
    answers = db.session.scalars(select(Run.answers).filter_by(id=run.id)).one()
    is_asked = any(question.is_asked(answers) for question in design.questions_at("after"))
    return stage if is_asked else stage_after(stage, design)


def _trial_row(run: Row[Any], choice: Choice, step: stepping.Step) -> dict[str, Any]:
    columns = _played_columns(run.revision_id, run.condition)
    cells = {name: step.cells.get(name) for name in columns} if step.paid else step.cells
    return {
        "run_id": run.id,
        "position": run.position,
        "block": run.block,
        "trial": stepping.trial_number(run.trial, run.task_state),
        "state": run.task_state,
        "action": step.feedback.action,
        "rt_ms": step.response.rt_ms,
        "clicks": choice.clicks if step.response.clicks else [],
        "reloads": run.reloads,
        "reward": step.feedback.reward,
        "expected_reward": step.paid.expected_reward if step.paid else 0,
        "answered_at": now(),
        "cells": None if run.block == PRACTICE_BLOCK else cells,
        "onset_ms": choice.onset_ms,
        "onset_block": choice.onset_block,
        "outcome_before": choice.outcome_before,
    }


@lru_cache(maxsize=256)
def _played_columns(revision_id: str, condition: str) -> list[str]:
    return played_columns(revision_design(revision_id).under(condition).task)

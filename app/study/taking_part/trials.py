"""One trial: resolve the choice, commit it, and only then tell the reward.

This is the request that a study makes thousands of, so it uses prepared SQL in place of the ORM.
"""

from collections.abc import Sequence
from functools import lru_cache
from hmac import compare_digest
from itertools import groupby
from operator import itemgetter
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import Field
from sqlalchemy import Row, and_, bindparam, insert, select, update

from ...design.schema import Design
from ...store.base import db, now
from ...store.group_commit import commit_with_others
from ...store.runs import Deal, Event, Run, Stage, Trial
from ...tables.trial_table import played_columns
from ...tasks.settings import Settings
from ...tasks.task import PRACTICE_BLOCK, BlockState, IllegalActionError, Payout, ScheduledTrial, Task
from ..managing.revisions import revision_design
from .pace import hold_if_too_fast
from .refusals import RefusalError
from .stages import entering, stage_after

MAX_CLICKS = 1000
MAX_EVENTS = 100

Arm = Annotated[int, Field(ge=1, le=100)]
Milliseconds = Annotated[float, Field(ge=0, le=1e10)]
EventKind = Literal["hidden", "visible", "paused", "offline", "online"]
Reply = dict[str, Any]
PaintedOutcome = tuple[Milliseconds, bool]
"""When it was painted, and whether that was later than planned."""


class Choice(Settings):
    """What the browser says of a trial. Times count from the frame that painted the offer."""

    position: int = Field(ge=0, le=1_000_000)
    action: list[Arm] | None = Field(max_length=100)
    rt_ms: Milliseconds | None
    clicks: list[tuple[Arm, Milliseconds]] = Field(max_length=MAX_CLICKS)
    events: list[tuple[EventKind, Annotated[float, Field(ge=-1e10, le=1e10)]]] = Field(
        [], max_length=MAX_EVENTS
    )
    onset_ms: Milliseconds | None = None
    """From the start of the block."""
    outcome_before: PaintedOutcome | None = None


class LastOutcome(Settings):
    outcome: PaintedOutcome


class _Answer(NamedTuple):
    advance: dict[str, Any]
    trial: dict[str, Any]
    events: list[dict[str, Any]]
    finished: Task | None
    """The task, if this is its last trial."""


_run, _due, _next = Run.__table__.c, Deal.__table__.alias("due"), Deal.__table__.alias("next")
_READ_RUN = (
    select(
        *_run[
            "id",
            "tab",
            "rehearsal",
            "revision_id",
            "condition",
            "stage",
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
    .where(_run.id == bindparam("run_id"))
)
_ADVANCE_RUN = update(Run).where(
    _run.id == bindparam("run_id"), _run.position == bindparam("due"), _run.tab == bindparam("held_by")
)
_STORE_TRIAL, _STORE_EVENTS = insert(Trial), insert(Event)


def due_trial(run_id: int) -> Reply | None:
    """The trial that the run is to answer next, if it is in the practice or the task."""
    run = db.session.connection().execute(_READ_RUN, {"run_id": run_id}).one()
    if run.stage not in (Stage.PRACTICE, Stage.TASK):
        return None
    return _offer(run, run.position, run.block, run.trial, run.draws, run.task_state)


def answer_trial(run_id: int, tab: str, choice: Choice) -> Reply:
    """Safe to repeat: a trial that is already stored gives its stored action and reward."""
    # The read takes no lock. The write then holds only if the run is still as it was read.
    with db.engine.connect() as connection:
        run = connection.execute(_READ_RUN, {"run_id": run_id}).one_or_none()
    if run is None or not compare_digest(run.tab, tab):
        raise RefusalError("other_tab" if run else "run_ended")
    if choice.position < run.position:
        return _stored_reply(run, choice.position)
    if choice.position > run.position or run.stage not in (Stage.PRACTICE, Stage.TASK):
        raise RefusalError("out_of_order")

    design = _design(run)
    if (withheld := design.task.withheld) and choice.action in (None, withheld):
        choice = choice.model_copy(update={"action": withheld, "rt_ms": None, "clicks": []})
        paid = design.task.resolve(run.draws, run.task_state, withheld)
    else:
        paid = _resolve(design.task, run, choice)
    changes = _changes_to_run(design, run, choice, paid)
    place = {"run_id": run_id, "position": run.position, "stage": run.stage}
    answer = _Answer(
        changes | {"run_id": run_id, "due": run.position, "held_by": tab},
        _trial_row(design.task, run, choice, paid),
        [place | {"kind": kind, "ms": ms} for kind, ms in choice.events],
        design.task if run.next_block is None else None,
    )
    if not commit_with_others(_store, answer):
        return answer_trial(run_id, tab, choice)  # another request was first: now a repeat, or another tab's

    upcoming = (run.position + 1, run.next_block, run.next_trial, run.next_draws, changes["task_state"])
    return {
        **_outcome(design.task, run.draws, run.task_state, choice.action, paid.reward),
        "total": design.pay.starting_points + changes.get("shown_reward", 0),
        "next": None if "stage" in changes else _offer(run, *upcoming),
    }


def note_last_outcome(run: Run, last: LastOutcome) -> None:
    """No trial follows the task's last to tell of its outcome. Safe to repeat: the first word stands."""
    if run.last_outcome is None and run.trials and run.stage != Stage.TASK:
        run.last_outcome = list(last.outcome)
        db.session.commit()


def _outcome(
    task: Task, draws: dict[str, Any], state: BlockState, action: list[int] | None, reward: float | None
) -> Reply:
    draws = task.current(draws, state)
    outcome = {"action": action, "reward": reward, "shown": dict(task.shown(draws, action))}
    return outcome if (loss := task.loss(draws, action)) is None else outcome | {"loss": loss}


def _store(answers: Sequence[_Answer]) -> bool:
    connection = db.session.connection()
    advances = sorted((answer.advance for answer in answers), key=itemgetter("run_id"))  # against deadlock
    for _, same_columns in groupby(advances, key=dict.keys):
        if connection.execute(_ADVANCE_RUN, rows := list(same_columns)).rowcount != len(rows):
            return False
    connection.execute(_STORE_TRIAL, [answer.trial for answer in answers])
    if events := [event for answer in answers for event in answer.events]:
        connection.execute(_STORE_EVENTS, events)
    for answer in answers:
        if answer.finished:
            hold_if_too_fast(answer.trial["run_id"], answer.finished)
    return True


def _design(run: Row[Any]) -> Design:
    return revision_design(run.revision_id).under(run.condition)


def _offer(
    run: Row[Any], position: int, block: int, trial: int, draws: dict[str, Any], state: BlockState
) -> Reply:
    task = _design(run).task
    offer = task.offer(draws, state)
    due = {"position": position, "block": block, "trial": trial, "offer": offer.as_json()}
    if "timeline" in draws:
        due["timeline"] = draws["timeline"]
    if run.rehearsal and trial == 1:  # for bots, as are the variables
        due |= {"block_type": task.block_type(draws), "carries_on": task.carries_on(draws)}
    return due | {"variables": offer.variables} if run.rehearsal and offer.variables else due


def _stored_reply(run: Row[Any], position: int) -> Reply:
    design, trial = _design(run), db.session.get_one(Trial, (run.id, position))
    draws = db.session.get_one(Deal, (db.session.get_one(Run, run.id).schedule_id, position)).draws
    same_stage = (trial.block == PRACTICE_BLOCK) == (run.stage == Stage.PRACTICE)
    return {
        **_outcome(design.task, draws, trial.state, trial.action, trial.reward),
        "total": design.pay.starting_points + run.shown_reward,
        "next": due_trial(run.id) if same_stage else None,
    }


def _resolve(task: Task, run: Row[Any], choice: Choice) -> Payout:
    if (choice.rt_ms is None) != (choice.action is None):
        raise RefusalError("malformed", "A choice has a response time, and a time-out has none.")
    if 0 < task.time_limit_s * 1000 < (choice.rt_ms or 0):
        raise RefusalError("malformed", "A choice after the time limit is a time-out.")
    try:
        task.check_clicks(run.draws, choice.action, [arm for arm, _ in choice.clicks])
        return task.resolve(run.draws, run.task_state, choice.action)
    except IllegalActionError as error:
        raise RefusalError("malformed", str(error)) from None


def _changes_to_run(design: Design, run: Row[Any], choice: Choice, paid: Payout) -> dict[str, Any]:
    goes_on = run.next_block == run.block or (run.next_draws and design.task.carries_on(run.next_draws))
    changes = {
        "position": run.position + 1,
        "task_state": paid.state if goes_on else {},
        "reloads": 0,
        "last_seen_at": now(),
    }
    if run.stage == Stage.TASK:
        changes |= {
            "trials": run.trials + 1,
            "timeouts": run.timeouts + (choice.action is None),
            "clicks": run.clicks + len(choice.clicks),
            # Rounded, so that no drift of floating point can cost a penny.
            "total_reward": round(run.total_reward + paid.earned, 6),
            "shown_reward": round(run.shown_reward + (paid.reward or 0), 6),
        }
    if run.next_block is None or (run.block == PRACTICE_BLOCK != run.next_block):
        changes |= entering(
            stage_after(run.stage, design), design, run.arrived_at, changes.get("total_reward", 0)
        )
    return changes


def _trial_row(task: Task, run: Row[Any], choice: Choice, paid: Payout) -> dict[str, Any]:
    cells = None
    if run.block != PRACTICE_BLOCK:
        scheduled = ScheduledTrial(run.block, run.trial, run.draws)
        played = task.record(scheduled, run.task_state, choice.action, paid, len(choice.clicks)).cells()
        cells = {name: played.get(name) for name in _played_columns(run.revision_id, run.condition)}
    return {
        "run_id": run.id,
        "position": run.position,
        "block": run.block,
        "trial": run.trial,
        "state": run.task_state,
        "action": choice.action,
        "rt_ms": choice.rt_ms,
        "clicks": choice.clicks,
        "reloads": run.reloads,
        "reward": paid.reward,
        "expected_reward": paid.expected_reward,
        "answered_at": now(),
        "cells": cells,
        "onset_ms": choice.onset_ms,
        "outcome_before": choice.outcome_before,
    }


@lru_cache(maxsize=256)
def _played_columns(revision_id: str, condition: str) -> list[str]:
    return played_columns(revision_design(revision_id).under(condition).task)

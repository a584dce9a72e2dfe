"""`events.csv`: every click, reload, hidden tab, pause, lost connection and late outcome."""

from collections.abc import Iterator
from itertools import chain

from sqlalchemy import and_, bindparam, select

from ...store.runs import Deal, Event, Run, Stage, Trial
from ...tasks.record import Cells, Column
from ...tasks.stepping import trial_number
from ..managing.revisions import run_design
from .snapshot import Snapshot, fetch, steps_of_run, steps_with_outcomes
from .table import ExportedTable

COLUMNS = [
    Column("participant", "string", "The pseudonym"),
    Column("stage", "string", "Where in the study it happened"),
    Column("block", "integer", "The block of the trial that was due; empty outside the task"),
    Column("trial", "integer", "That trial"),
    Column(
        "kind",
        "string",
        "click, reload, hidden, visible, paused, offline, online, late for a late outcome, or shown_again "
        "where an interruption made it show the last outcome again",
    ),
    Column("arm", "integer", "The clicked arm"),
    Column("ms", "number", "Milliseconds since that trial's offer was painted; negative before it"),
]
STEP = Column("step", "string", "The column that was being answered. `ms` counts from that step's screen")
EXACT_TIME = Column("recorded_at", "datetime", "When the server stored it")

_IS_DUE = and_(
    Deal.schedule_id == bindparam("schedule_id"), Deal.position == Event.position, Event.stage == Stage.TASK
)
_EVENTS = (
    select(Event.__table__, Deal.block, Deal.trial.label("as_dealt"), Trial.trial)
    .outerjoin(Deal, _IS_DUE)
    .outerjoin(Trial, and_(Trial.run_id == Event.run_id, Trial.position == Deal.position))
    .where(Event.run_id == bindparam("run_id"), Event.position <= bindparam("due"))
    .order_by(Event.id)
)
_CLICKS = steps_of_run("position", "block", "trial", "answered_at", "clicks")


def event_table(snapshot: Snapshot) -> ExportedTable:
    columns = COLUMNS if snapshot.for_publication else [*COLUMNS, EXACT_TIME]
    if any(task.steps > 1 for task in snapshot.design.tasks.values()):
        columns = [*columns, STEP]
    rows = chain.from_iterable(map(_rows, snapshot.each_run()))
    return ExportedTable("events", "One row a click or interruption, in the order of each run", columns, rows)


def _rows(run: Run) -> list[Cells]:
    task = run_design(run).task
    steps = ["choice", "second_choice"][: task.choices] + [rating.name for rating in task.ratings_in_order]
    rows = sorted([*_events(run), *_of_trials(run)], key=_moment)
    for row in rows:
        row["step"] = steps[row["position"] % len(steps)] if row["block"] else None
    return rows


def _moment(row: Cells) -> tuple[int, float]:
    return row["position"], float("-inf") if row["ms"] is None else row["ms"]


def _events(run: Run) -> Iterator[Cells]:
    for event in fetch(_EVENTS, run_id=run.id, schedule_id=run.schedule_id, due=run.position):
        trial = event.trial or (event.as_dealt and trial_number(event.as_dealt, run.task_state))
        yield {"participant": run.pseudonym, **event._asdict(), "trial": trial}


def _of_trials(run: Run) -> Iterator[Cells]:
    participant, stage = run.pseudonym, Stage.TASK.value
    for (position, block, trial, answered_at, clicks, _), outcome in steps_with_outcomes(run, _CLICKS):
        for arm, ms in [*clicks, (None, outcome[0])] if outcome and outcome[1] else clicks:
            yield {
                "participant": participant,
                "stage": stage,
                "position": position,
                "block": block,
                "trial": trial,
                "kind": "click" if arm else "late",
                "arm": arm,
                "ms": ms,
                "recorded_at": answered_at,
            }

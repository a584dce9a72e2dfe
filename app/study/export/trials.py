"""`trials.csv`: the trial table."""

from collections.abc import Iterator

from sqlalchemy import and_, select

from ...store.base import db
from ...store.runs import Run, Trial
from ...tables.trial_table import trial_columns
from ...tasks.record import Cells, Column
from ...tasks.steps import joined
from ...tasks.task import Task
from ..managing.exclusion import exclusion
from ..managing.revisions import run_design
from .snapshot import Snapshot, steps_of_run, steps_with_outcomes
from .table import ExportedTable

_STEPS = steps_of_run("cells", "position", "block", "rt_ms", "reloads", "reward", "onset_ms", "onset_block")


def trial_table(snapshot: Snapshot) -> ExportedTable:
    columns = trial_columns(snapshot.design.tasks.values())
    return ExportedTable(
        "trials",
        "One row a trial, in the order of play, without the practice",
        columns + _former_columns(snapshot, {column.name for column in columns}),
        _rows(snapshot),
        ("participant", "block", "trial"),
    )


def _former_columns(snapshot: Snapshot, present: set[str]) -> list[Column]:
    """Return the columns that stored trials have and that the task's present code no longer gives.

    Only each run's first and last trial are inspected.
    """
    if not snapshot.runs:
        return []
    runs = Run.of(snapshot.runs[0].study_id, snapshot.runs[0].rehearsal)
    first = snapshot.design.task.practice_trials * snapshot.design.task.steps
    ends = and_(Trial.run_id == Run.id, Trial.position.in_([first, Run.position - 1]))
    stored = select(Trial.cells).join(Run, ends).where(runs).execution_options(yield_per=100)
    names = dict.fromkeys(name for cells in db.session.scalars(stored) for name in cells or ())
    meaning = "Stored by an earlier version of the task"
    return [Column(name, "string", meaning) for name in names if name not in present]


def _rows(snapshot: Snapshot) -> Iterator[Cells]:
    for run in snapshot.each_run():
        who = run_cells(run, snapshot)
        for cells in run_trials(run):
            cells.update(who)
            yield cells


def run_cells(run: Run, snapshot: Snapshot) -> Cells:
    """Return the cells that all of a run's trials share."""
    return {
        "participant": run.pseudonym,
        "condition": run.condition,
        "excluded": exclusion(run, snapshot.design.analysis),
        "overruled": int(bool(run.overruled_as)),
        "simulated": "rehearsal" if run.rehearsal else "",
    }


def run_trials(run: Run) -> Iterator[Cells]:
    task = run_design(run).task
    return joined(_run_steps(run, task)) if task.steps > 1 else _run_steps(run, task)


def _run_steps(run: Run, task: Task) -> Iterator[Cells]:
    lost_times = [column.name for column in task.later_columns if column.name.endswith("_rt_ms")]
    steps = task.steps
    for step, outcome in steps_with_outcomes(run, _STEPS):
        cells, position, block, rt_ms, reloads, reward, onset_ms, onset_block, _ = step
        # A reload shows the offer again and restarts the clock, so the time is not that of the choice.
        if position % steps == 0:
            cells["rt_ms"], cells["reloads"] = None if reloads else rt_ms, reloads
            cells["onset_ms"], cells["onset_block"] = onset_ms, onset_block or block
        elif reloads:
            cells |= {name: None for name in lost_times if name in cells} | {"reloads": reloads}
        if outcome and reward is not None:
            cells["outcome_seen"] = 1
        if outcome and onset_ms is not None and outcome[0] is not None:
            cells["outcome_onset_ms"] = round(onset_ms + outcome[0], 1)
        yield cells

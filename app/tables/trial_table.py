"""The columns of the trial table. Exports, simulations and imported files share them.

The table is a DataFrame with a row for each trial, each participant's rows together and in the order of play.
A column that is not Polyarm's own is a *variable*: of the trial, or of each arm if it is NAME_1 to NAME_K.
"""

import re
from collections.abc import Iterable

from ..tasks import all_inputs, task_kinds
from ..tasks.record import BLOCK_TYPE, CARRY_ON, CHOICE, CONTEXT, FORCED, PHASE, Column, arm_columns
from ..tasks.task import Task

COMMON_COLUMNS = [
    Column("participant", "string", "A pseudonym, never the ID that the person came with"),
    Column("condition", "string", "The run's condition; empty if the study has none"),
    Column("block", "integer", "The block, counted from 1"),
    Column("trial", "integer", "The trial, counted from 1 within its block"),
    Column("excluded", "string", "Why the run is left out of analyses; else empty"),
    Column("overruled", "integer", "1 if an experimenter, and no rule, decided whether it is left out"),
    Column(
        "simulated", "string", "The learner that played a simulated run, or `rehearsal`; empty for a real one"
    ),
    Column("timed_out", "integer", "1 if no choice was made in time"),
    Column(
        "rt_ms",
        "number",
        "Milliseconds from the painted offer to the choice; empty after a time-out or a reload",
    ),
    Column("reloads", "integer", "Times that the page was loaded again while this trial was due"),
    Column("reward", "number", "What was paid and shown; empty on a trial without feedback"),
    Column("expected_reward", "number", "What the chosen action pays on average; not a learner's estimate"),
    Column(
        "onset_ms",
        "number",
        "Stimulus onset, from the block's start or the scanner's key; empty if the browser lost that time",
    ),
    Column("outcome_onset_ms", "number", "When the outcome was first painted, likewise"),
    Column("outcome_seen", "integer", "1 if the browser confirmed that it showed the reward; else empty"),
]
SESSION_COLUMN = "session"
"""In an export of all sessions, the name of each row's study."""


def trial_columns(tasks: Iterable[Task]) -> list[Column]:
    """Return the columns of a study's trial table, covering the tasks of all its conditions."""
    widest_first = sorted(tasks, key=lambda task: -task.n_arms)
    of_tasks = {
        column.name: column
        for task in widest_first
        for column in (*task.columns(), *task.later_columns, *task.waits)
    }
    arms = widest_first[0].n_arms if widest_first[0].exports_means else 0
    return [
        *COMMON_COLUMNS,
        *arm_columns("mean", arms, "number", "its true mean"),
        *of_tasks.values(),
    ]


def played_columns(task: Task) -> list[str]:
    """Return the names of the columns whose cells come from the task's record of a trial."""
    of_the_run = {"participant", "condition", "excluded", "overruled", "simulated"}
    of_the_run |= {"rt_ms", "reloads", "onset_ms", "outcome_onset_ms", "outcome_seen"}
    return [column.name for column in trial_columns([task]) if column.name not in of_the_run]


def single_names() -> list[str]:
    """Return the names of Polyarm's own columns that are not numbered by arm."""
    return [
        *(column.name for column in (*COMMON_COLUMNS, CHOICE, BLOCK_TYPE, CONTEXT, PHASE, CARRY_ON, FORCED)),
        "clicks",
        "early_end_credit",
        *(f"{name}_shown" for name in all_inputs()),
        *(name for task in task_kinds().values() for name in task.own_columns),
    ]


def input_columns() -> list[str]:
    """Return the column prefixes of all the arms' inputs, such as `x1` and `x2` for features."""
    return [column for arm_input in all_inputs().values() for column in arm_input.columns]


def arm_prefixes() -> list[str]:
    """Return the prefixes of the columns that are numbered by arm, such as `mean` for `mean_1`."""
    return ["mean", "draw", "chosen", "shown", *input_columns()]


def is_ours(name: str) -> bool:
    """Return whether a column is one of Polyarm's own, and not a variable that a user added."""
    prefix, _, number = name.rpartition("_")
    of_tasks = (column for task in task_kinds().values() for column in task.own_columns)
    return name in single_names() or (
        number.isdecimal() and prefix in ("offered", *arm_prefixes(), *of_tasks)
    )


def per_arm(columns: Iterable[str], prefix: str) -> list[str]:
    """Return the columns with this prefix, such as `mean_1` and `mean_2`, in the order of the arms."""
    found = [name for name in columns if re.fullmatch(rf"{prefix}_\d+", name)]
    return sorted(found, key=lambda name: int(name.rpartition("_")[2]))

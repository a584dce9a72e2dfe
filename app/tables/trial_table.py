"""The columns of the trial table, and one trial as a row of it. Exports and simulations share both."""

from collections.abc import Iterable

from ..tasks.task import Action, Cells, Column, Outcome, ScheduledTrial, State, Task, arm_cells, arm_columns

COMMON_COLUMNS = [
    Column("participant", "string", "A pseudonym, never a Prolific ID"),
    Column("condition", "string", "The run's condition; empty if the study has none"),
    Column("block", "integer", "The block, counted from 1"),
    Column("trial", "integer", "The trial, counted from 1 within its block"),
    Column("excluded", "string", "Why the run is left out of analyses; else empty"),
    Column("overruled", "integer", "1 if an experimenter, and no rule, decided whether it is left out"),
    Column("timed_out", "integer", "1 if no choice was made in time"),
    Column("rt_ms", "number", "Milliseconds from the painted offer to the choice; empty after a time-out"),
    Column("reloads", "integer", "Times that the page was loaded again while this trial was due"),
    Column("reward", "number", "What was paid and shown; empty on a trial without feedback"),
    Column("expected_reward", "number", "The expectation of the reward, given the action"),
]


def trial_columns(tasks: Iterable[Task]) -> list[Column]:
    """The columns for a study, whose conditions may differ in their number of arms."""
    widest = max(tasks, key=lambda task: task.n_arms)
    return [
        *COMMON_COLUMNS,
        *arm_columns("mean", widest.n_arms, "number", "its true mean"),
        *widest.columns(),
    ]


def trial_cells(
    task: Task, scheduled: ScheduledTrial, state: State, action: Action, outcome: Outcome, clicks: int
) -> Cells:
    """The cells that the rules decide, from the state before the trial. A cell left out is empty."""
    return {
        "block": scheduled.block,
        "trial": scheduled.trial,
        "timed_out": int(action is None),
        "reward": outcome.reward,
        "expected_reward": outcome.expected_reward,
        **arm_cells("mean", scheduled.draws["means"]),
        **task.cells(scheduled.draws, state, action, clicks),
    }

"""Simulated participants, who play a design's task through the same rules as the server."""

from collections.abc import Iterator, Mapping
from itertools import groupby
from typing import TypeAlias

import numpy as np
import pandas as pd

from ..design.schema import Design
from ..errors import PolyarmError
from ..learners import Learner, draw_parameters, find_learner, reward_scale
from ..learners.player import Player
from ..tables.trial_table import trial_cells, trial_columns
from ..tasks.task import PRACTICE_BLOCK, Cells, ScheduledTrial, State, Task, fewest_clicks
from .parallel import Progress, no_progress

MAX_ROWS = 5_000_000

Parameters: TypeAlias = Mapping[str, float] | pd.DataFrame | None
"""Values for everyone, or a table with a row for each participant. What is not given is drawn."""


def simulate(
    design: Design,
    model: str | Learner,
    parameters: Parameters = None,
    participants: int = 1,
    seed: int = 0,
    progress: Progress = no_progress,
) -> pd.DataFrame:
    """The trial table of simulated participants, who take the design's conditions in turn.

    Their true parameters are `draw_participants` of the same arguments. A feature learner takes only the
    conditions that show features.
    """
    learner = _learner(model)
    return play(
        design, learner, draw_participants(design, learner, parameters, participants, seed), seed, progress
    )


def play(
    design: Design, learner: Learner, people: pd.DataFrame, seed: int, progress: Progress = no_progress
) -> pd.DataFrame:
    """The trials of any rows of `draw_participants`. Each plays the same, whoever else is in the table."""
    columns = trial_columns(design.tasks.values())
    names = [column.name for column in columns]
    tables = []
    for number, person in zip(people.index + 1, people.to_dict("records"), strict=True):
        identity = {"participant": person.pop("participant"), "condition": person.pop("condition")}
        task = design.under(identity["condition"]).task
        schedule = task.deal(np.random.default_rng([seed, 0 if task.yoked else number, 1]))
        player = Player(learner, task.choice_rule, person, np.random.default_rng([seed, number, 2]))
        played = pd.DataFrame(list(_play(task, schedule, player)), dtype=object)
        numbers = [column.name for column in columns if column.type != "string" and column.name in played]
        played = played.astype(dict.fromkeys(numbers, float)).infer_objects()
        tables.append(played.assign(**identity, excluded="").reindex(columns=names))
        progress(len(tables), len(people))
    return pd.concat(tables, ignore_index=True).astype(dict.fromkeys(["block", "trial", "timed_out"], int))


def draw_participants(
    design: Design, model: str | Learner, parameters: Parameters = None, participants: int = 1, seed: int = 0
) -> pd.DataFrame:
    """A row for each participant: `participant`, `condition`, and each parameter and constant."""
    learner = _learner(model)
    most = MAX_ROWS // max(task.n_trials for task in design.tasks.values())
    if not 1 <= participants <= most:
        raise PolyarmError(f"{participants} participants cannot be simulated; give from 1 to {most}.")
    if isinstance(parameters, pd.DataFrame):
        given = parameters.filter(list(learner.declared)).to_dict("records") or [{}] * len(parameters)
        if len(given) != participants:
            raise PolyarmError(f"The parameters have {len(given)} rows for {participants} participants.")
    else:
        given = [parameters or {}] * participants
    conditions = playable_conditions(design, learner)
    # One scale for all conditions, so that the groups differ in nothing but their task.
    scale = reward_scale(design.under(conditions[0]).task)
    rows = []
    for number, values in enumerate(given, 1):
        learner.check_values(values)
        rng = np.random.default_rng([seed, number, 0])
        drawn = draw_parameters(learner, scale, rng, {**design.analysis.constants, **values})
        condition = conditions[(number - 1) % len(conditions)]
        rows.append({"participant": f"p{number:04}", "condition": condition, **drawn})
    return pd.DataFrame(rows)


def playable_conditions(design: Design, learner: Learner) -> list[str]:
    """The conditions that show all that the learner needs. If there are none, it is refused by name."""
    shown = {name: task.shown() for name, task in design.tasks.items()}
    learner.require(set().union(*shown.values()), "this design")
    return [name for name in shown if learner.needs <= shown[name]]


def _learner(model: str | Learner) -> Learner:
    return find_learner(model, allow_files=True) if isinstance(model, str) else model


def _play(task: Task, schedule: list[ScheduledTrial], player: Player) -> Iterator[Cells]:
    for block, trials in groupby(schedule, lambda scheduled: scheduled.block):
        if block == PRACTICE_BLOCK:
            continue
        state: State = {}
        player.start_block()
        for scheduled in trials:
            offer = task.offer(scheduled.draws, state)
            action = player.choose(offer)
            outcome = task.resolve(scheduled.draws, state, action)
            player.learn(outcome.reward)
            yield trial_cells(
                task, scheduled, state, action, outcome, clicks=len(fewest_clicks(offer, action))
            )
            state = outcome.state

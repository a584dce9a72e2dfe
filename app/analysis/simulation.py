"""Simulated participants, who play a design's task through the same rules as the server."""

from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from ..design.schema import Design
from ..errors import PolyarmError
from ..importing.cells import as_text, some
from ..learners import Learner, find_learner
from ..learners.agent import Agent, Constants
from ..learners.plausible import constants_by_block_type, draw_parameters, in_units_of, sd_of_means
from ..progress import Progress, no_progress
from ..tables.trial_table import trial_columns
from ..tasks import stepping
from ..tasks.record import NOTHING, Cells
from ..tasks.steps import joined
from ..tasks.task import PRACTICE_BLOCK, ScheduledTrial, Task
from .fitting.comparison import ALSO_EXPLAINS
from .fitting.fits import FLAGS, HELD_OUT, MEASURES
from .fitting.model import parameter_of

MAX_ROWS = 5_000_000

Parameters: TypeAlias = Mapping[str, float] | pd.DataFrame | None
"""Values for everyone, or a table with a row for each participant. Missing values are drawn."""


def simulate(
    design: Design,
    model: str | Learner,
    parameters: Parameters = None,
    participants: int = 1,
    seed: int = 0,
    progress: Progress = no_progress,
) -> pd.DataFrame:
    """Return a trial table of simulated participants, assigned to the conditions in turn.

    `draw_participants` with the same arguments gives their true parameters. A learner plays only the
    conditions that provide the inputs that it needs.
    """
    learner = _learner(model)
    return play(
        design, learner, draw_participants(design, learner, parameters, participants, seed), seed, progress
    )


def play(
    design: Design, learner: Learner, people: pd.DataFrame, seed: int, progress: Progress = no_progress
) -> pd.DataFrame:
    """Simulate the trials of the given rows of `draw_participants`.

    A participant's trials do not depend on who else is in the table.
    """
    names, tables = [column.name for column in trial_columns(design.tasks.values())], []
    constants = _constants(design, learner, people["condition"].unique())
    conditions = len(playable_conditions(design, learner))
    for number, person in zip(people.index + 1, people.to_dict("records"), strict=True):
        identity = {"participant": person.pop("participant"), "condition": person.pop("condition")}
        task = design.under(identity["condition"]).task
        dealing = np.random.default_rng(
            [seed, 0 if task.yoked else number, 1] if task.seed is None else task.seed
        )
        schedule = task.deal(dealing, (number - 1) // conditions % len(task.versions))
        if task.yoked:
            schedule = task.for_one_run(schedule, np.random.default_rng([seed, number, 3]))
        by_block = {
            block_type: {
                name: value for name, value in of_block_type.items() if np.isnan(person.get(name, 0))
            }
            for block_type, of_block_type in constants[identity["condition"]].items()
        }
        played = play_run(task, schedule, learner, person, np.random.default_rng([seed, number, 2]), by_block)
        tables.append(played.assign(**identity, excluded="", simulated=learner.name).reindex(columns=names))
        progress(len(tables), len(people))
    return pd.concat(tables, ignore_index=True)


def play_run(
    task: Task,
    schedule: list[ScheduledTrial],
    learner: Learner,
    values: Mapping[str, float],
    rng: np.random.Generator,
    by_block: Constants = NOTHING,
) -> pd.DataFrame:
    """Simulate one person's run, and return its rows of the trial table.

    `values` may be given by level, as in `alpha[stable]`. `by_block` has the constants of each block type.
    """
    schedule = [trial for trial in schedule if trial.block != PRACTICE_BLOCK]
    on_trial = _values_on_each_trial(task, schedule, values)
    plain = dict.fromkeys(learner.declared, np.nan) | _plain(values)
    agent, rows = Agent(task, learner, plain, rng, by_block), []
    rated = np.random.default_rng(rng.integers(2**32)) if task.ratings else None

    def respond(place: int, prompt: stepping.Prompt, state: object) -> stepping.Response:
        return agent.respond(prompt, on_trial[place])

    for step in stepping.play(task, schedule, respond, rated):
        agent.take_in(step.feedback)
        rows.append(step.cells | ({} if step.response.rt_ms is None else {"rt_ms": step.response.rt_ms}))
    return _table([{"rt_ms": None} | row for row in joined(rows)], task)


def _table(rows: list[Cells], task: Task) -> pd.DataFrame:
    """Return the rows as a table of the task's columns. NumPy converts them faster than pandas."""
    filled, table = set().union(*rows), dict[str, Any]()
    for name, kind, _ in (column for column in trial_columns([task]) if column.name in filled):
        cells = [row.get(name) for row in rows]
        number = int if name in ("block", "trial", "timed_out") else float
        table[name] = cells if kind == "string" else np.array(cells, number)
    return pd.DataFrame(table)


def _plain(values: Mapping[str, float]) -> dict[str, float]:
    return {name: value for name, value in values.items() if name == parameter_of(name)}


def factors_of(task: Task, schedule: list[ScheduledTrial]) -> pd.DataFrame:
    """Return the columns by which a parameter can differ, as text, with a row for each trial.

    They hold only facts that are known before the choice.
    """
    rows = []
    for block, _, draws in (trial for trial in schedule if trial.block != PRACTICE_BLOCK):
        offer = task.offer(draws, {})
        variables = {name: value for name, value in offer.variables.items() if not isinstance(value, list)}
        rows.append(
            {"block_type": task.block_type(draws), "context": offer.context, **variables, "block": block}
        )
    return pd.DataFrame(rows).apply(as_text)


def _values_on_each_trial(
    task: Task, schedule: list[ScheduledTrial], values: Mapping[str, float]
) -> list[dict[str, float]]:
    """Return each trial's values of the parameters that are given by level.

    A parameter follows the column that has exactly its levels.
    """
    by_level: dict[str, dict[str, float]] = {}
    for name in values.keys() - _plain(values).keys():
        by_level.setdefault(parameter_of(name), {})[name.partition("[")[2].removesuffix("]")] = values[name]
    on_trial: list[dict[str, float]] = [{} for _ in schedule]
    factors = factors_of(task, schedule) if by_level else pd.DataFrame()
    for name, of_levels in by_level.items():
        fitting = [levels for _, levels in factors.items() if set(levels) == of_levels.keys()]
        if not fitting:
            raise PolyarmError(
                f"{name} is given for {some(sorted(of_levels))}, which are not all the levels of any column."
            )
        for trial, level in zip(on_trial, fitting[0], strict=True):
            trial[name] = of_levels[level]
    return on_trial


def draw_participants(
    design: Design, model: str | Learner, parameters: Parameters = None, participants: int = 1, seed: int = 0
) -> pd.DataFrame:
    """Draw a row for each participant: `participant`, `condition`, parameters and constants.

    A constant that differs between types of block is NaN.
    """
    learner = _learner(model)
    most = MAX_ROWS // max(task.n_trials for task in design.tasks.values())
    if not 1 <= participants <= most:
        raise PolyarmError(f"{participants} participants cannot be simulated; give from 1 to {most}.")
    given = _given(parameters, participants)
    conditions = playable_conditions(design, learner)
    constants = {
        condition: pd.DataFrame(by_block_type.values()).apply(
            lambda values: values.iloc[0] if values.nunique() == 1 else np.nan
        )
        for condition, by_block_type in _constants(design, learner, conditions).items()
    }
    # One scale for all conditions, so that the groups differ in nothing but their task.
    sd = sd_of_means(design.under(conditions[0]).task)
    learner, rows = in_units_of(learner, design.under(conditions[0]).task), []
    for number, values in enumerate(given, 1):
        participant = str(values.pop("participant", f"p{number:04}"))
        condition = values.pop("condition", conditions[(number - 1) % len(conditions)])
        if condition not in conditions:
            known = ", ".join(filter(None, conditions)) or "no condition"
            raise PolyarmError(f'{learner.name} cannot play a condition "{condition}"; it can play {known}.')
        for name, value in values.items():
            learner.check_values({name.partition("[")[0]: value})
        rng = np.random.default_rng([seed, number, 0])
        drawn = draw_parameters(learner, sd, rng, {**dict(constants[condition].items()), **values})
        for name in learner.united("FREES") - values.keys():  # people differ around the usual value
            drawn[name] += rng.uniform(-sd, sd)
        by_level = {name: parameter_of(name) for name in values if name != parameter_of(name)}
        rows.append(
            {"participant": participant, "condition": condition}
            | {name: drawn[name] for name in learner.declared if name not in by_level.values()}
            | {name: drawn[name] for name in by_level}
        )
    if (people := pd.DataFrame(rows))["participant"].duplicated().any():
        raise PolyarmError("The parameters have several rows for one participant; keep those of one model.")
    return people


def _given(parameters: Parameters, participants: int) -> list[dict[str, Any]]:
    """Return each participant's given values, without empty cells or a fit's other columns."""
    if not isinstance(parameters, pd.DataFrame):
        return [dict(parameters or {}) for _ in range(participants)]
    if len(parameters) != participants:
        raise PolyarmError(f"The parameters have {len(parameters)} rows for {participants} participants.")
    values = parameters.drop(
        columns=[*MEASURES, *FLAGS, *HELD_OUT, ALSO_EXPLAINS, "reward_sd"], errors="ignore"
    )
    return [{name: value for name, value in row.items() if pd.notna(value)} for _, row in values.iterrows()]


def _constants(
    design: Design, learner: Learner, conditions: Iterable[str]
) -> dict[str, dict[str, dict[str, float]]]:
    return {
        name: constants_by_block_type(learner, design.under(name).task, design.under(name).constants)
        for name in conditions
    }


def playable_conditions(design: Design, learner: Learner) -> list[str]:
    """Return the conditions that meet the learner's needs. Raise an error if the design does not."""
    shown = {name: design.under(name).provided for name in design.condition_names}
    learner.require(design.provided, "this design")
    return [name for name in shown if learner.needs <= shown[name]]


def _learner(model: str | Learner) -> Learner:
    return find_learner(model, allow_files=True) if isinstance(model, str) else model

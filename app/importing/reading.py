"""Reading a trial table from anywhere into the one form that analysis takes."""

import warnings
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import pandas as pd

from ..errors import Option, PolyarmError
from ..tables.trial_table import SESSION_COLUMN
from .cells import TableOrigin, as_text
from .columns import response_times
from .doubts import NAME, Doubt, DoubtfulTable, column
from .files import FRAME, RawTable, cells_of_files, cells_of_frame
from .first_trials import FirstTrials, first_trials
from .folders import File, Paths, read_files
from .headings import find_columns
from .interpreting import interpret
from .options import Reading
from .order import put_in_order
from .rows import wanted_rows
from .sheets import column_key
from .written import TEXT, is_intact, was_written_by_polyarm

FIRST_COLUMNS = ["participant", "condition", "block", "trial", "excluded", "timed_out"]
MOST_DOUBTS = 15


class Understood(NamedTuple):
    """What a table that has been read carries in its `attrs`, so that reading it again changes nothing."""

    by: str = ""
    notes: tuple[str, ...] = ()
    """What the reader did that a user should know."""
    is_net: bool = False
    """Whether a column `loss` has been taken off the reward."""
    first_trials: FirstTrials | None = None


class Examination(NamedTuple):
    """What comes of reading a table while taking the first answer to each doubt."""

    doubts: list[Doubt]
    advised: Reading
    trials: pd.DataFrame | None
    """None if the last doubt needs the user's answer, or there is a fault."""
    fault: PolyarmError | None = None


def understood(trials: pd.DataFrame) -> Understood:
    return trials.attrs.get("polyarm", Understood())


def read_table(table: Paths | pd.DataFrame, reading: Reading = Reading()) -> pd.DataFrame:  # noqa: B008
    """Read a trial table, or say what is wrong with it.

    The result always has `participant`, `condition` and `excluded` as text (empty for none), `block` and
    `trial` as the file labels them, and `timed_out`. It is in the order of play, its arms count from 1, a
    missed trial's choice is NaN, and excluded rows are still in it. Other columns stay as variables.
    """
    if not isinstance(table, pd.DataFrame):
        return parse_trials(read_files(table), reading)
    reading = reading.model_copy(update={"by": reading.by or understood(table).by})
    trials = _without_doubt(cells_of_frame(table), reading, table.attrs.get("polyarm"))
    trials.attrs = table.attrs | trials.attrs
    return trials


def parse_trials(files: Iterable[File], reading: Reading = Reading()) -> pd.DataFrame:  # noqa: B008
    """Read a trial table as `read_table` does, from the name and content of each file."""
    return _without_doubt(cells_of_files(files, reading), reading, None)


def _without_doubt(cells: RawTable, reading: Reading, before: Understood | None) -> pd.DataFrame:
    doubts, advised, trials, fault = examine(cells, reading, before)
    if doubts:
        whole = advised if trials is not None and all(doubt.is_settled for doubt in doubts) else None
        raise DoubtfulTable(
            TableOrigin(cells.names).name, doubts, fault, whole, cells.header, cells.first_rows()
        )
    if fault:
        raise fault
    return trials


def examine(cells: RawTable, reading: Reading, before: Understood | None = None) -> Examination:
    """Read a table, assuming the first answer to each doubt, and return the doubts and any trials.

    The user so gets all the doubts at once, and the answers have been tried.
    """
    doubts, advised = list[Doubt](), reading
    while True:
        try:
            trials = _read(cells, advised, before)
        except Doubt as doubt:
            if doubts and doubt.args == doubts[-1].args:  # the answer did not help
                return Examination(doubts, advised, None)
            doubts += [doubt.with_traceback(None), *doubt.further]  # a traceback would keep the table
            if (answered := advised.answered(doubt.advice)) == advised or len(doubts) >= MOST_DOUBTS:
                return Examination(doubts, advised, None)
            advised = answered
        except PolyarmError as fault:
            return Examination(doubts, advised, None, fault)
        else:
            return Examination(_reconsidered(doubts, cells, reading, before), advised, trials)


def _reconsidered(
    doubts: list[Doubt], cells: RawTable, reading: Reading, before: Understood | None
) -> list[Doubt]:
    """Return the doubts, replacing any that the data settle once the others are answered.

    The choices can show which column is the reward, for one, only once the cues are known.
    """
    doubts = doubts.copy()
    for place, doubt in enumerate(doubts if len(doubts) > 1 else ()):
        if doubt.is_settled:
            continue
        others = [option for other in doubts if other is not doubt for option in other.advice]
        try:
            _read(cells, reading.answered(others), before)
        except PolyarmError as again:
            if isinstance(again, Doubt) and again.is_settled and again.advice == doubt.advice:
                doubts[place] = again.with_traceback(None)
                continue
        break  # there will be no command
    return doubts


def _read(cells: RawTable, reading: Reading, before: Understood | None) -> pd.DataFrame:
    source = TableOrigin(cells.names, is_written=before is not None or was_written_by_polyarm(cells.header))
    is_net = before.is_net if before else source.is_written
    if is_net and column_key(reading.columns.get("loss", "")) == "loss":
        others = {role: theirs for role, theirs in reading.columns.items() if role != "loss"}
        reading = reading.model_copy(update={"columns": others})
    places = find_columns(cells.header, reading, source.name)
    by = _by(places, reading, source)
    if not (reading.columns or reading.arms or reading.missed or reading.reward_code) and is_intact(
        cells.rows.set_axis(cells.header, axis=1)
    ):
        trials, notes = _as_written(cells, reading, by, source)
        names = trials[[]]
    else:
        # pandas warns that a wide table's columns lie apart, but to join them would copy it at each step.
        with warnings.catch_warnings(action="ignore", category=pd.errors.PerformanceWarning):
            trials, source, notes, names = interpret(cells, places, reading, by, source)
        trials = trials.copy()
    if by == SESSION_COLUMN and source.is_written and _in_a_second_condition(trials).any():
        trials["condition"] = ""
        notes = [*notes, "People changed condition between sessions, so conditions are not compared."]
    if by != "condition":
        _check_one_condition_each(trials, source)
    if "rt_ms" in trials:
        trials["rt_ms"], converted = response_times(trials, source)
        notes += converted
    trials = trials[FIRST_COLUMNS + [name for name in trials if name not in FIRST_COLUMNS]]
    shown = None if cells.names == [FRAME] else first_trials(trials, names)
    trials = trials.reset_index(drop=True)
    notes = list(dict.fromkeys([*(before.notes if before else ()), *cells.notes, *notes]))
    trials.attrs = {"polyarm": Understood(by, tuple(notes), is_net or ("loss" in reading.roles), shown)}
    return trials


def _by(places: Mapping[str, list[int]], reading: Reading, source: TableOrigin) -> str:
    """Return the name that the column `reading.by` has in the trial table, or "" if none is given."""
    found = [name for name in places if column_key(name) == column_key(reading.by)]
    if reading.by and (not found or found[0] in ("participant", "trial", "choice", "reward")):
        problem = f": {source.name} has no such column by which to part a person's trials."
        raise PolyarmError(Option("by", value=reading.by), problem)
    return found[0] if found else ""


def _as_written(
    cells: RawTable, reading: Reading, by: str, source: TableOrigin
) -> tuple[pd.DataFrame, list[str]]:
    wanted, notes = wanted_rows(cells, reading, source)
    trials = cells.rows.set_axis(cells.header, axis="columns")[wanted]
    for name, entries in trials.items():
        is_text = name in TEXT or (name == by and by != "block") or entries.dtype.kind not in "iuf"
        trials[name] = as_text(entries) if is_text else entries.astype(int if name == "timed_out" else float)
    if by:
        source.refuse(trials[by] == "", f"{by} is empty; fill it in, or leave the row out.")
    return put_in_order(trials, by, [], reading, source), notes


def _in_a_second_condition(trials: pd.DataFrame) -> pd.Series:
    return trials["condition"] != trials["condition"].groupby(trials["participant"]).transform("first")


def _check_one_condition_each(trials: pd.DataFrame, source: TableOrigin) -> None:
    who = trials["participant"]
    answers = {
        "each is to have its own parameters": Option("by", value="condition"),
        "learning starts afresh in each": column(
            "block", "condition,block" if trials["block"].nunique() > 1 else "condition"
        ),
        "they are interleaved problems": column("context", "condition"),
        "they do not matter": column("condition"),
        "two people share the ID": column("participant", NAME),
    }
    source.refuse(
        _in_a_second_condition(trials), 'participant "{}" is in a second condition.', who, lambda _: answers
    )

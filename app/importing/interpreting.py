"""One attempt to read a lab's own table. It ends at the first doubt."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..errors import Option, PolyarmError
from ..tables import facts
from ..tables.trial_table import is_ours, per_arm
from ..tasks.record import TEST, TRAINING
from . import arms, roles, rows, screens, second_steps, suspects
from .candidates import missing_columns
from .cells import ROWS_A_FILE, TableOrigin, as_label, as_text, is_among
from .columns import PHASES, read_column, read_variable
from .doubts import Blank, Doubt, column
from .files import RawTable
from .headings import BY_PLACE, FILE_BLOCK, KEPT, MIRRORED, STANDS_FOR, check_columns_agree, missing_roles
from .joint_choices import grid_columns
from .missed import mark_missed
from .numerals import decimal_mark
from .options import ADD_UP, Reading
from .order import put_in_order
from .people import people_of_files
from .places import at_places
from .ratings import read_ratings
from .rivals import check_rivals
from .shapes import check_shape
from .sheets import column_key
from .written import TEXT

ALWAYS_THERE = {"condition": "", "excluded": "", "timed_out": 0}


class Interpreted(NamedTuple):
    trials: pd.DataFrame
    source: TableOrigin
    """The table's source, with the decimal mark that was found."""
    notes: list[str]
    names: pd.DataFrame
    """The choice and the offer of each trial, as the file names the arms."""


def interpret(
    cells: RawTable, places: dict[str, list[int]], reading: Reading, by: str, source: TableOrigin
) -> Interpreted:
    """Turn a table's cells into a trial table, or raise the first `Doubt` about how to read them."""
    unread, levels = _open_to_doubt(places, reading, by) if not source.is_written else ([], [])
    places, named = {name: at for name, at in places.items() if name not in ADD_UP}, reading.roles
    headings = {name: ",".join(cells.header[place] for place in at) for name, at in places.items()}
    by_place = {
        role: cells.rows[at].set_axis([cells.header[place] for place in at], axis=1)
        for role, at in places.items()
        if role in BY_PLACE and len(at) > 1
    }
    table = pd.DataFrame({name: _joined(cells.rows, at) for name, at in places.items()}, copy=False)
    check_columns_agree(table, reading, source.name)
    if missing := missing_roles(table, reading):
        check_shape(cells.header, source.name)
    if table.empty:
        raise PolyarmError(f"{source.name} has a header but no trials.")
    table = table.assign(**{ours: table[role] for role, ours in STANDS_FOR.items() if role in named})
    wanted, notes = rows.wanted_rows(cells, reading, source)
    if missing:
        people = table.get("participant", pd.Series(table.index // ROWS_A_FILE, table.index))
        known = table.filter(["block", "context", "choice", "reward", *unread])[wanted]
        raise missing_columns(known.assign(participant=as_text(people)), missing, cells.header)
    needed = ("participant", "choice", "reward", "block", "trial", *reading.columns)
    rows.check_files_have_columns(
        table[wanted], {role: headings[role] for role in needed if role in headings}
    )
    if "participant" not in table:
        table["participant"], said = people_of_files(table, unread, cells, reading)
        notes += said
    for role, amounts in by_place.items():
        offered = [headings[name] for name in per_arm(table, "offered")]
        places_chosen = roles.places_that_paid(table[wanted], list(amounts), offered, reading, source)
        table[role] = at_places(amounts[wanted], places_chosen)
        if role == "reward":
            table[MIRRORED] = at_places(amounts[wanted].iloc[:, ::-1], places_chosen)
    if "grid" in named:
        coordinates = cells.rows[places["grid"]].set_axis(
            headings["grid"].split(",")[: len(places["grid"])], axis=1
        )
        groups = table.reindex(columns=["participant", "condition"])[wanted].apply(as_label).fillna("")
        table = table.assign(**grid_columns(coordinates[wanted], groups, reading, source))
    table, said = _trial_rows(table, wanted, reading, source)
    notes += said
    headings |= {ours: headings[role] for role, ours in STANDS_FOR.items() if role in named}
    source = replace(source, decimal_mark=decimal_mark(_spelled_numbers(table), cells.separator))
    trials = table.assign(**{name: table.get(name, empty) for name, empty in ALWAYS_THERE.items()})
    for name in filter(is_ours, list(trials)):
        trials[name] = read_column(trials[name], source)
    if "choice" in trials and not (source.is_written or reading.reward_code or {"winner", "loss"} & named):
        _check_reward_is_no_name(trials, headings["reward"], reading)
    has_steps = second_steps.is_named(trials, reading) and not (source.is_written and facts.has_steps(trials))
    trials, missed = mark_missed(trials, reading, source)
    if has_steps:
        trials = second_steps.with_misses_marked(trials, headings, reading, source)
    if "rating" in trials and not source.is_written:
        trials["rating"] = read_ratings(trials, headings["rating"], reading, source)
    trials = _with_named_roles(trials, headings, reading, source)
    if by:
        trials[by] = trials[by] if by == "block" else source.levels(table[by])
        source.refuse(trials[by] == "", f"{by} is empty; fill it in, or leave the row out.")

    partial = suspects.PartialTable(trials, table, headings, unread, levels, reading)
    if not source.is_written:
        suspects.check_before_ordering(partial)
        screens.check_rows_without_reward(trials, unread, reading, source)
        screens.check_no_trial_is_doubled(trials, unread)
    trials = put_in_order(trials, by, unread, reading, source)
    if "restart" in named:
        trials = roles.with_restarts(trials, source)
    if not source.is_written:
        suspects.check_in_order(partial._replace(trials=trials))
    names = trials.filter([] if "flipped" in named else ["choice", *per_arm(trials, "offered")])
    numbered, lost = _with_arms_numbered(trials, reading, source)
    if has_steps:
        numbered, said = second_steps.with_states_numbered(numbered, headings, reading, source)
        notes += said
    if not (source.is_written or facts.is_grid(numbered)):
        # The columns that numbering drops or renames are evidence too.
        whole = numbered.drop(columns=unread, errors="ignore").join(trials[unread])
        check_rivals(partial._replace(trials=whole))
        if "choice" in numbered:
            arms.check_blocks_have_all_arms(numbered)
        _check_tests_were_trained(numbered, source)
    spent = [FILE_BLOCK, MIRRORED, *(role for role in named if not is_ours(role) and role not in KEPT)]
    trials = numbered.drop(columns=spent, errors="ignore")
    for name in [name for name in trials if not is_ours(name) and name != by]:
        trials[name] = read_variable(trials[name], source)
    if "go" in named:  # which marks the table as one of going and holding back
        trials["go"] = trials["choice"] - 1
        names = trials[["choice"]].map({1: "no-go", 2: "go"}.get)
    return Interpreted(trials, source, notes + missed + lost + _merged_levels(table, trials, by), names)


def _open_to_doubt(places: dict[str, list[int]], reading: Reading, by: str) -> tuple[list[str], list[str]]:
    """Return the columns that nothing reads, and the columns of levels that could also be contexts."""
    used = {place for role in reading.roles for place in places.get(role, [])}
    free = [
        name
        for name, its_places in places.items()
        if used.isdisjoint(its_places) and not reading.analyses(name)
    ]
    others = (by, "file", *([] if "block" in places else [FILE_BLOCK]))
    unread = [name for name in free if not is_ours(name) and name not in others]
    return unread, [name for name in free if name in (by, "condition", "block_type") and name != "block"]


def _spelled_numbers(table: pd.DataFrame) -> Iterator[str]:
    for name, cells in table.items():
        if ((is_ours(name) and name not in TEXT) or name == "loss") and cells.dtype.kind == "O":
            yield from map(str, cells.unique()[:2000])


def _joined(cells: pd.DataFrame, places: list[int]) -> pd.Series:
    if len(places) == 1:
        return cells[places[0]]
    first, *others = (as_text(cells[place]) for place in places)
    return first.str.cat(others, sep="/").where(cells[places].apply(as_label).notna().any(axis=1), "")


def _trial_rows(
    table: pd.DataFrame, wanted: pd.Series, reading: Reading, source: TableOrigin
) -> tuple[pd.DataFrame, list[str]]:
    """Return the rows that are trials, each with a choice and a reward, and notes of what was done."""
    has_only_losses = "reward" not in table
    if has_only_losses:
        table["reward"] = table["loss"]
    action, joined, passed = per_arm(table, "chosen") or ["choice"], list[str](), list[str]()
    if "go" in reading.roles and not wanted.all():  # a no-go must not be passed over for its reward
        table["choice"] = table["choice"].astype(object).mask(wanted & as_label(table["choice"]).isna(), "0")
    if source.is_written:
        table = table[wanted]
    else:
        table, joined = screens.with_next_rows_reward(table, action[0], wanted)
        table, passed = screens.without_screens(
            table if wanted.all() else table[wanted], action, "go" in reading.roles
        )
    if "go" in reading.roles:
        if "timed_out" not in reading.roles:  # letting the time run out is how one holds back
            table["timed_out"] = 0
        table["choice"] = roles.go_or_not(table["choice"], is_among(table["choice"], reading.missed))
    if "winner" in reading.roles:
        table["winner"] = table["reward"]
    if has_only_losses or "winner" in reading.roles:
        table["reward"] = np.nan
    return table, joined + passed


def _check_reward_is_no_name(trials: pd.DataFrame, heading: str, reading: Reading) -> None:
    names = as_label(trials["reward"]).dropna().drop_duplicates()
    if len(names) > 1 and names.str.contains("[a-z]").all() and names.isin(as_label(trials["choice"])).all():
        advice = [column("winner", heading), *([column("reward")] if "reward" in reading.columns else [])]
        if not names.isin(["true", "false", "yes", "no"]).all():
            raise Doubt(f"{heading} seems to name the arm that won.", {"so": advice}, is_settled=True)


def _with_named_roles(
    trials: pd.DataFrame, headings: dict[str, str], reading: Reading, source: TableOrigin
) -> pd.DataFrame:
    """Return the trials with the choice, reward and offer derived from the columns named for them.

    A block that is called test also becomes the test phase.
    """
    named = reading.roles
    if "chosen_1" in trials and named & {"winner", "offer_code"}:
        raise Doubt("That needs a column of choices, and not subsets.", {})
    offered = per_arm(trials, "offered")
    if not (reading.arms or source.is_written):
        of_arms = offered if "position" in named else ["choice", *offered]
        arms.check_letter_case(trials.filter(of_arms), trials["participant"])
    if "position" in named:
        places = roles.chosen_places(trials, [headings[name] for name in offered], source)
        trials["choice"] = at_places(trials[offered], places)
    if "winner" in named:
        trials["reward"] = roles.reward_of_winner(trials, source)
    if "loss" in named:
        trials = trials.assign(**roles.net_reward(trials["reward"], trials["loss"]))
    if "offer_code" in named:
        trials = trials.drop(columns=per_arm(trials, "offered")).assign(
            **roles.offers_of_codes(trials, reading.arms or 0, source)
        )
    if "block" in trials and "phase" not in trials and "phase" not in reading.columns:
        is_test = as_label(trials["block"]).replace(PHASES) == TEST
        is_phase = column_key(headings["block"]) == "phase"
        if is_test.any() and not is_test.all() and (is_phase or trials["reward"][is_test].isna().all()):
            trials["phase"] = np.where(is_test, TEST, TRAINING)
    return trials


def _with_arms_numbered(
    trials: pd.DataFrame, reading: Reading, source: TableOrigin
) -> tuple[pd.DataFrame, list[str]]:
    notes: list[str] = []
    if "chosen_1" in trials:
        arms.check_subsets(trials, source)
    if facts.is_grid(trials):
        tiles = source.numbers(trials["choice"])
        is_outside = (tiles < 1) | (tiles % 1 > 0) | (tiles > trials["grid_width"] * trials["grid_height"])
        source.refuse(is_outside, 'choice is "{}", which is no tile of the grid.', trials["choice"])
        trials = trials.assign(choice=tiles)
    elif "choice" in trials or "offered_1" in trials:
        trials, notes = arms.number_arms(trials, reading.arms or (2 if "go" in reading.roles else 0), source)
    if "flipped" in reading.roles:
        trials = roles.with_sides_undone(trials, source)
    if "flipped" in reading.roles or "position" in reading.roles:
        prefixes = None if "flipped" in reading.roles else list[str]()
        trials, lost = arms.without_columns_of_arms(trials, "A number could be a side or an arm", prefixes)
        notes += lost
    return trials, notes


def _check_tests_were_trained(trials: pd.DataFrame, source: TableOrigin) -> None:
    if "context" in trials and "phase" in trials:
        is_test = pd.Series(facts.is_test(trials), trials.index)
        source.refuse(
            is_test.groupby([trials["participant"], trials["context"]]).transform("all")
            & (~is_test).groupby(trials["participant"]).transform("any"),
            'context "{}" is tested but never trained, so nothing learned would reach it.',
            trials["context"],
            lambda _: {
                "the test mixes the trained arms": [column("offered", Blank("A,B")), column("context")],
                "the test does not matter": Option("drop", "phase", TEST),
            },
        )


def _merged_levels(cells: pd.DataFrame, trials: pd.DataFrame, by: str) -> list[str]:
    notes = []
    for name in dict.fromkeys(name for name in ("condition", "context", "block_type", by) if name in cells):
        spelled, read = as_text(cells[name]), as_text(trials[name]).reindex(cells.index)
        if name != "block" and (differs := (spelled != read) & (read != "")).any():
            row = differs.idxmax()
            notes.append(f'In {name}, "{spelled[row]}" was read as another spelling of "{read[row]}".')
    return notes

"""A schedule file: from its lines to the task's rows, or to a mistake named by its row and column."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from itertools import chain, combinations
from statistics import fmean
from typing import Any, get_args
from unicodedata import normalize
from weakref import WeakValueDictionary

from ..record import MAX_ARMS, TEST, TRAINING
from ..sheet import SheetRow, TaskSheet
from ..task import MAX_TRIALS
from .blocks import MAX_BLOCK_TRIALS, MAX_BLOCKS, MAX_ON_SCREEN, Block
from .dealing import as_decks, net
from .row import Feedback, Row, changes_in, uses_of
from .schedule_columns import FurtherColumns, paying_amounts

MAX_SCHEDULES = 200
LABELS = ("schedule", "block_type", "context")
COLUMNS = ("block", "trial", "forced_arm", "feedback", "phase", *LABELS)
NUMBERED = ("mean", "draw", "offered")
KNOWN = [*COLUMNS, *(f"{prefix}_{number}" for prefix in NUMBERED for number in range(1, MAX_ARMS + 1))]

Schedules = dict[str, list[list[Row]]]
"""Each schedule's blocks, by its name. A row lacks `rewards` if each run draws its own."""


@dataclass(frozen=True, eq=False)
class ScheduleFile:
    name: str
    columns: list[str]
    schedules: Schedules
    unread_offers: list[str]
    """Columns that are only variables, though they seem to name the arms on offer."""
    further: FurtherColumns

    @property
    def blocks(self) -> list[list[Row]]:
        return [block for blocks in self.schedules.values() for block in blocks]

    @cached_property
    def ranges(self) -> dict[str, tuple[float, float]]:
        """Return each block type's range of rewards, or of means where the file has no draws."""
        amounts = defaultdict[str, list[float]](list)
        for row in chain(*self.blocks):
            amounts[row.block_type] += (
                row.rewards if row.deck else [(row.rewards or row.means)[arm - 1] for arm in row.offered]
            )
        return {name: (min(paid), max(paid)) for name, paid in amounts.items()}

    @cached_property
    def worst_averages(self) -> dict[tuple[str, str], float]:
        """Return the worst arm's average pay over a block, for each block type and context."""
        paid = defaultdict[tuple[str, str, int, int], list[float]](list)
        for number, block in enumerate(self.blocks):
            for row in block:
                means = net(row.means, row)
                for arm in row.offered:
                    paid[row.block_type, row.context, number, arm].append(means[arm - 1])
        averages = sorted(((fmean(means), key[:2]) for key, means in paid.items()), reverse=True)
        return {key: average for average, key in averages}

    @cached_property
    def offer_sizes(self) -> set[int]:
        return {len(row.offered) for row in chain(*self.blocks)}

    @cached_property
    def uses(self) -> set[str]:
        """Return the features that the schedule uses, including whether its means drift or reverse."""
        uses = uses_of(self.blocks)
        if "mean_1" in self.columns and "deck" not in uses:
            return uses | (set().union(*map(changes_in, self.blocks)) or {"steady"})
        return uses


def most_in_a_block(blocks: list[list[Row]]) -> dict[str, int]:
    """Return the most forced and transfer trials of any block, by the names of those settings."""
    return {
        "forced_trials": max(sum(bool(row.forced_arm) for row in block) for block in blocks),
        "test_trials": max(sum(bool(row.phase) for row in block) for block in blocks),
    }


_in_use = WeakValueDictionary[str, ScheduleFile]()


def read_schedule_file(
    sheet: TaskSheet, usual: Block, types: Mapping[str, Block], shows_columns: bool, has_decks: bool
) -> ScheduleFile:
    """Read and check a schedule file.

    Conditions and revisions that read a file alike share the result, which can take 26 MB.
    """
    rules = [
        (name, block.rewards, block.win, block.lose, block.feedback)
        for name, block in (("", usual), *types.items())
    ]
    if not (file := _in_use.get(key := repr((sheet.file, sheet.digest, rules, shows_columns, has_decks)))):
        arms, places = _check_columns(sheet)
        further = FurtherColumns.of(sheet, KNOWN, arms, shows_columns)
        schedules = _schedules(sheet, further, places, usual, types)
        schedules = _with_decks(sheet, schedules) if has_decks else schedules
        offers = [] if places else _unread_offers(sheet, further)
        file = _in_use[key] = ScheduleFile(sheet.file, sheet.columns, schedules, offers, further)
    return file


def _with_decks(sheet: TaskSheet, schedules: Schedules) -> Schedules:
    rows = [row for blocks in schedules.values() for row in chain(*blocks)]
    if any(not row.rewards or None in row.rewards or row.amounts or row.context for row in rows):
        sheet.refuse(
            "its arms are decks; give every card in draw_1, draw_2 and so on, and no amounts or contexts"
        )
    return {
        name: [as_decks(block, number) for number, block in enumerate(blocks, 1)]
        for name, blocks in schedules.items()
    }


def _unread_offers(sheet: TaskSheet, further: FurtherColumns) -> list[str]:
    """Return the columns that seem to name the arms on offer under other names, such as left and right."""
    numbers = {str(arm) for arm in range(1, further.arms + 1)}
    of_arms = [name for name in further.variables if all(row.text(name) in numbers for row in sheet.rows)]
    pairs = [
        pair
        for pair in combinations(of_arms[:20], 2)
        if all(row.text(pair[0]) != row.text(pair[1]) for row in sheet.rows)
    ]
    return list(dict.fromkeys(chain(*pairs)))


def _schedules(
    sheet: TaskSheet, further: FurtherColumns, places: int, usual: Block, types: Mapping[str, Block]
) -> Schedules:
    _check_labels(sheet)
    rows: dict[str, list[tuple[int, int, SheetRow]]] = defaultdict(list)
    for row in sheet.rows:
        if "schedule" in sheet.columns and not row.text("schedule"):
            row.refuse("schedule", "name the schedule that this row belongs to")
        block = row.whole("block") if "block" in sheet.columns else 1
        rows[row.text("schedule")].append((block, row.whole("trial"), row))
    if not 1 <= len(rows) <= MAX_SCHEDULES or max(map(len, rows.values())) > MAX_TRIALS:
        sheet.refuse(f"give from 1 to {MAX_SCHEDULES} schedules, each of at most {MAX_TRIALS:,} trials")

    schedules: Schedules = {}
    for name, its_rows in rows.items():
        blocks = schedules[name] = []
        for block, trial, row in sorted(its_rows, key=lambda numbered: numbered[:2]):
            if block == len(blocks) + 1:
                blocks.append([])
            elif block != len(blocks) or not blocks:
                row.refuse("block", f"number the blocks from 1 without a gap, so this is {len(blocks) + 1}")
            if trial != len(blocks[-1]) + 1:
                row.refuse(
                    "trial",
                    f"number a block's trials from 1 without a gap, so this is {len(blocks[-1]) + 1}",
                )
            kind = row.text("block_type")
            if (types and kind not in types) or (blocks[-1] and kind != blocks[-1][0].block_type):
                row.refuse(
                    "block_type", f"give a whole block one type{', of ' if types else ''}{', '.join(types)}"
                )
            if block > MAX_BLOCKS or trial > MAX_BLOCK_TRIALS:
                row.refuse(
                    "trial", f"give at most {MAX_BLOCKS:,} blocks of at most {MAX_BLOCK_TRIALS:,} trials"
                )
            blocks[-1].append(_trial(row, further, places, types.get(kind, usual)))
    return schedules


def _check_columns(sheet: TaskSheet) -> tuple[int, int]:
    """Check the schedule's headings, and return its number of arms and of `offered` columns."""
    counts = {}
    for prefix in NUMBERED:
        found = {name for name in sheet.columns if re.fullmatch(rf"{prefix}_\d+", name)}
        if found != {f"{prefix}_{number}" for number in range(1, len(found) + 1)}:
            sheet.refuse(f"number the {prefix} columns from {prefix}_1 without a gap")
        counts[prefix] = len(found)
    for name in sheet.columns:
        if name not in KNOWN and (near := get_close_matches(name, KNOWN, 1, 0.74)):
            sheet.refuse(
                f'the column {name} is unknown; did you mean "{near[0]}"? If not, rename or delete it'
            )
    arms = max(counts["mean"], counts["draw"])
    if "trial" not in sheet.columns or not 2 <= arms <= MAX_ARMS:
        sheet.refuse("it needs the columns block, trial, and mean_1, mean_2 and so on, one for each arm")
    if 0 < min(counts["mean"], counts["draw"]) < arms:
        sheet.refuse(
            f"it has {counts['mean']} mean columns and {counts['draw']} draw columns; give each arm both"
        )
    return arms, counts["offered"]


def _check_labels(sheet: TaskSheet) -> None:
    """Refuse labels that differ only slightly, as a typo would make another schedule, type or context."""
    for column in LABELS:
        first: dict[str, SheetRow] = {}
        for row in sheet.rows:
            alike = first.setdefault(normalize("NFKC", row.text(column)).casefold().rstrip("."), row)
            if alike.text(column) != row.text(column):
                row.refuse(
                    column, f'spell it "{alike.text(column)}", as row {alike.line} does, or quite differently'
                )


def _trial(row: SheetRow, further: FurtherColumns, places: int, rules: Block) -> Row:
    offered, arms = _offered(row, further.arms, places), range(1, further.arms + 1)
    fields = {name: row.text(name) for name in LABELS} | further.read(row, offered)
    means, rewards = (
        [row.number(f"{prefix}_{arm}", required=arm in offered) for arm in arms if f"{prefix}_1" in row.cells]
        for prefix in ("mean", "draw")
    )
    trial = Row(means or rewards, rewards, means_are_draws=not means, offered=offered, placed=places > 0)
    if (trial := trial.with_fields(fields)).amounts:
        trial = paying_amounts(row, trial)
    elif not rewards and rules.rewards == "binary":
        for arm in offered:
            if not rules.lose <= trial.means[arm - 1] <= rules.win:
                row.refuse(
                    f"mean_{arm}",
                    f'give one from lose to win ({rules.lose:g} to {rules.win:g}), or set rewards = "normal"',
                )
    forced_arm = row.whole("forced_arm") if row.text("forced_arm") else None
    if forced_arm not in (None, *offered):
        row.refuse("forced_arm", "give an arm that is on offer, or leave it empty for a free choice")
    is_test = _one_of(row, "phase", (TRAINING, TEST), TRAINING) == TEST
    feedback = _one_of(
        row, "feedback", ("none",) if is_test else get_args(Feedback), "none" if is_test else rules.feedback
    )
    return trial._replace(forced_arm=forced_arm, feedback=feedback, phase=TEST if is_test else "")


def _offered(row: SheetRow, arms: int, places: int) -> list[int]:
    offered: list[int] = [] if places else list(range(1, arms + 1))
    for column in (f"offered_{place}" for place in range(1, places + 1)):
        if row.text(column):
            if not 1 <= (arm := row.whole(column)) <= arms or arm in offered:
                row.refuse(column, f"give an arm from 1 to {arms} that the row does not offer already")
            offered.append(arm)
    if not 1 <= len(offered) <= MAX_ON_SCREEN:
        row.refuse("offered_1", f"offer from 1 to {MAX_ON_SCREEN} arms, in offered_1, offered_2 and so on")
    return offered


def _one_of(row: SheetRow, column: str, options: tuple[Any, ...], default: str) -> Any:
    if (value := row.text(column).lower() or default) not in options:
        row.refuse(column, f"give {' or '.join(options)}")
    return value

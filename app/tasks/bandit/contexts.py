"""Interleaved problems within a block, and the numbers by which their arms are known."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import accumulate, combinations

from numpy.random import Generator

from ..record import TEST
from .block_rows import in_turns, rows_of
from .blocks import Block
from .row import Row


def interleaved(block: Block, contexts: Mapping[str, Block], share_arms: bool, rng: Generator) -> list[Row]:
    """Draw a block in which several contexts take turns.

    Each context counts only its own trials toward a reversal or as forced. Contexts that share arms have
    responses as arms, such as going; otherwise each context has its own.
    """
    turns = in_turns(list(contexts), block.trials, rng)
    lengths = {
        name: {"trials": max(turns.count(name), 1), "test_trials": block.test_trials} for name in contexts
    }
    made = {name: rows_of(rules.model_copy(update=lengths[name]), rng) for name, rules in contexts.items()}
    latest = {name: rows[0] for name, rows in made.items()}
    rows, played = [], Counter[str]()
    for name in turns:
        latest[name] = made[name][played[name]]
        played[name] += 1
        rows.append((latest[name] if share_arms else _side_by_side(latest, name))._replace(context=name))
    if share_arms:
        return rows

    arms = range(1, len(rows[0].means) + 1)
    pairs = in_turns([list(pair) for pair in combinations(arms, 2)], block.test_trials, rng)
    for from_end, pair in enumerate(pairs, -len(pairs)):
        last = _side_by_side({name: own[from_end] for name, own in made.items()}, turns[0])
        test = Row(last.means, offered=pair, phase=TEST, feedback="none", numbers=last.numbers)
        rows.append(test.with_fields(last.of_each_arm()))
    numbers = (rng.permutation(len(arms)) + 1).tolist()  # or a number would tell its context
    return [renumbered(row, numbers) for row in rows]


def _side_by_side(rows: Mapping[str, Row], name: str) -> Row:
    """Return the row of one context, with the arms of all numbered one after another."""
    sizes = (len(own.means) for own in rows.values())
    before, row = dict(zip(rows, accumulate(sizes, initial=0), strict=False)), rows[name]
    joined = {
        key: [of_arm for own in rows.values() for of_arm in getattr(own, key)] for key in row.of_each_arm()
    }
    joined["numbers"] = [before[other] + arm for other, own in rows.items() for arm in own.numbers]
    return row.with_fields(joined | _arms(row, {arm: arm + before[name] for arm in row.numbers}))


def renumbered(row: Row, numbers: Sequence[int]) -> Row:
    """Return the row with new numbers for its arms, given in the order in which the settings list them."""
    new = dict(zip(row.numbers, numbers, strict=True))
    old = sorted(new, key=new.__getitem__)
    moved = {key: [values[arm - 1] for arm in old] for key, values in row.of_each_arm().items()}
    return row.with_fields({**moved, **_arms(row, new), "numbers": numbers})


def _arms(row: Row, new: Mapping[int, int]) -> dict[str, object]:
    offered = row.offered if row.placed else [new[arm] for arm in row.offered]
    return {"offered": offered, "forced_arm": row.forced_arm and new[row.forced_arm]}


def carried_on(block: list[Row], before: list[Row]) -> list[Row]:
    """Return a block with its arms numbered as in the block before, so that each keeps its picture."""
    numbers = {row.context: row.numbers for row in before}
    return [renumbered(row, numbers.get(row.context) or before[0].numbers) for row in block]


def told_apart(blocks: list[list[Row]]) -> list[list[Row]]:
    """Return one game's blocks with a number for each context, since a browser must not learn their names."""
    rows = [row for block in blocks for row in block]
    names = dict.fromkeys(row.context for row in rows if row.context)
    cues = {name: str(number) for number, name in enumerate(names, 1)}
    learned = {(row.context, arm) for row in rows if row.context for arm in row.offered}
    has_transfer = any(row.phase == TEST and not row.context for row in rows)
    together = has_transfer and len(learned) == len({arm for _, arm in learned})
    return [
        [
            row._replace(cue=cues[row.context], learned_together=together) if row.context else row
            for row in block
        ]
        for block in blocks
    ]

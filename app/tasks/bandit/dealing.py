"""Orders: of block types, of arms on the screen, and of a schedule's rewards where they must stay secret."""

from collections import defaultdict

import numpy as np
from numpy.random import Generator

from .block_rows import draw
from .blocks import Block
from .row import OfEachArm, Row


def latin_square(names: list[str]) -> list[list[str]]:
    """Orders in which each name takes each place, and follows each other name, equally often."""
    count = len(names)
    first = [(place + 1) // 2 if place % 2 else -(place // 2) for place in range(count)]
    orders = [[names[(index + shift) % count] for index in first] for shift in range(count)]
    return orders + [order[::-1] for order in orders] if count % 2 and count > 1 else orders


def place_on_screen(rows: list[Row], afresh_each: str, rng: Generator) -> list[Row]:
    """Shuffle the arms on offer, unless they have been placed."""
    places = rng.random((len(rows), len(rows[0].means)))
    if afresh_each == "block":
        places[:] = places[0]
    return [
        row if row.placed else row._replace(offered=sorted(row.offered, key=lambda arm: own[arm - 1]))
        for row, own in zip(rows, places.tolist(), strict=True)
    ]


def with_rewards(block: list[Row], rules: Block, rng: Generator) -> list[Row]:
    """Return a schedule's rows with the draws that it leaves to each run, and net of any losses."""
    means = np.array([row.means for row in block], dtype=float)
    if block[0].chances:
        wins = rng.random(means.shape) < np.array([row.chances for row in block], dtype=float)
        paid = np.where(wins, [row.amounts for row in block], 0.0)
    else:
        paid = draw(rules, means, rng)
    drawn = np.where(np.isnan(means), None, paid)  # type: ignore[call-overload]
    return [
        row._replace(means=net(row.means, row), rewards=net(row.rewards or rewards, row))
        for rewards, row in zip(drawn.tolist(), block, strict=True)
    ]


def net(amounts: OfEachArm, row: Row) -> OfEachArm:
    if not row.losses:
        return amounts
    pairs = zip(amounts, row.losses, strict=True)
    return [each if each is None else round(each - loss, 6) for each, loss in pairs]


def scrambled(blocks: list[list[Row]], source: list[list[Row]], rng: Generator) -> list[list[Row]]:
    """Return the same rows, with each arm paying as some arm does on some row of that type in the source."""
    pools: dict[str, list[tuple[Row, int]]] = defaultdict(list)
    for row in (row for block in source for row in block):
        pools[row.block_type] += [(row, arm - 1) for arm in row.offered]

    def scramble(row: Row) -> Row:
        pool = pools[row.block_type]
        picked = [pool[index] for index in rng.integers(len(pool), size=len(row.means))]
        paying = {key: [getattr(other, key)[arm] for other, arm in picked] for key in row.of_each_arm()}
        return row.with_fields({**paying, "deck": 0})

    return [list(map(scramble, block)) for block in blocks]

"""The general bandit's random orders, the rewards of a schedule file, and decks of cards."""

from collections import defaultdict
from statistics import fmean

import numpy as np
from numpy.random import Generator

from ..task import BlockState
from .block_rows import draw
from .blocks import Block
from .row import OfEachArm, Row


def latin_square(names: list[str]) -> list[list[str]]:
    """Return orders in which each name takes each place, and follows each other name, equally often."""
    count = len(names)
    first = [(place + 1) // 2 if place % 2 else -(place // 2) for place in range(count)]
    orders = [[names[(index + shift) % count] for index in first] for shift in range(count)]
    return orders + [order[::-1] for order in orders] if count % 2 and count > 1 else orders


def place_on_screen(rows: list[Row], afresh_each: str, rng: Generator) -> list[Row]:
    """Return the rows with the arms on offer shuffled, except where their places are already settled."""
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
    return [amount if amount is None else round(amount - loss, 6) for amount, loss in pairs]


def scrambled(blocks: list[list[Row]], source: list[list[Row]], rng: Generator) -> list[list[Row]]:
    """Return the blocks with their rewards drawn at random from the source's rows of the same block type.

    A practice or a preview then has realistic rewards, and reveals nothing of the schedule.
    """
    pools: dict[str, list[tuple[Row, int]]] = defaultdict(list)
    for row in (row for block in source for row in block):
        pools[row.block_type] += [(row, arm - 1) for arm in row.offered]

    def scramble(row: Row) -> Row:
        pool = pools[row.block_type]
        picked = [pool[index] for index in rng.integers(len(pool), size=len(row.means))]
        paying = {key: [getattr(other, key)[arm] for other, arm in picked] for key in row.of_each_arm()}
        return row.with_fields({**paying, "deck": 0})

    return [list(map(scramble, block)) for block in blocks]


DRAWN = "cards drawn"


def as_decks(block: list[Row], number: int) -> list[Row]:
    """Return a schedule's block as decks of cards, where each arm's mean is its average card after losses."""
    averages = [
        round(fmean(cards), 6) for cards in zip(*(net(row.rewards, row) for row in block), strict=True)
    ]

    def means(row: Row) -> list[float]:
        return [mean + loss for mean, loss in zip(averages, row.losses or [0] * len(averages), strict=True)]

    return [row._replace(means=means(row), means_are_draws=False, deck=number) for row in block]


def top_cards(row: Row, state: BlockState, block: list[Row]) -> dict[str, list[float]]:
    """Return the reward and any loss on each deck's top card. `block` holds the schedule file's rows."""
    cards = [block[count] for count in _drawn(row, state)]
    top = {"rewards": [net(card.rewards, card)[arm] for arm, card in enumerate(cards)]}
    return top | {"losses": [card.losses[arm] for arm, card in enumerate(cards)]} if row.losses else top


def after_drawing(row: Row, state: BlockState, chosen: int) -> BlockState:
    if not row.deck:
        return state
    counts = [count + (arm == chosen) for arm, count in enumerate(_drawn(row, state), 1)]
    return state | {DRAWN: {str(row.deck): counts}}


def _drawn(row: Row, state: BlockState) -> list[int]:
    """Return the number of cards drawn from each deck in this block."""
    return list(state.get(DRAWN, {}).get(str(row.deck), [0] * len(row.means)))

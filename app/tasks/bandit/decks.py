"""Arms that are decks of cards: the n-th choice of an arm pays what the n-th row of its block gives it."""

from statistics import fmean

from ..task import BlockState
from .dealing import net
from .row import Row

DRAWN = "cards drawn"


def as_decks(block: list[Row], number: int) -> list[Row]:
    """Return a file's block with each deck's average card as its mean, once that is net of the losses."""
    averages = [
        round(fmean(cards), 6) for cards in zip(*(net(row.rewards, row) for row in block), strict=True)
    ]

    def means(row: Row) -> list[float]:
        return [mean + loss for mean, loss in zip(averages, row.losses or [0] * len(averages), strict=True)]

    return [row._replace(means=means(row), means_are_draws=False, deck=number) for row in block]


def top_cards(row: Row, state: BlockState, block: list[Row]) -> dict[str, list[float]]:
    """Return the rewards and any losses that lie on top now. `block` is the file's."""
    cards = [block[count] for count in _drawn(row, state)]
    top = {"rewards": [net(card.rewards, card)[arm] for arm, card in enumerate(cards)]}
    return top | {"losses": [card.losses[arm] for arm, card in enumerate(cards)]} if row.losses else top


def after_drawing(row: Row, state: BlockState, chosen: int) -> BlockState:
    if not row.deck:
        return state
    counts = [count + (arm == chosen) for arm, count in enumerate(_drawn(row, state), 1)]
    return state | {DRAWN: {str(row.deck): counts}}


def _drawn(row: Row, state: BlockState) -> list[int]:
    """A block has its own cards, even if it carries on from the one before."""
    return list(state.get(DRAWN, {}).get(str(row.deck), [0] * len(row.means)))

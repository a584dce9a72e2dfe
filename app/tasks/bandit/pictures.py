"""Which picture stands for which arm."""

from collections import Counter
from itertools import chain, cycle
from string import ascii_uppercase

from numpy.random import Generator
from pydantic import Field

from ..record import TEST
from ..settings import Settings
from .row import Row

# The two of each colour, as script.js draws them.
OF_ONE_COLOUR = (
    ("star", "hexagon"), ("moon", "waves"), ("drop", "hourglass"), ("leaf", "kite"),
    ("ring", "sun"), ("bolt", "arch"), ("cross", "flower"), ("triangle", "crown"),
)  # fmt: skip
SHAPES = {shape: colour for colour, pair in enumerate(OF_ONE_COLOUR) for shape in pair}
MOST_TRIES = 200

Stimulus = tuple[str, int]
"""A context and an arm."""


class ArmPicture(Settings):
    file: str = Field(title="File", json_schema_extra={"file": "picture"})
    """A PNG, JPEG, WebP or GIF file of the study."""
    alt: str = Field(min_length=1, max_length=200, title="Description")
    """What a screen reader says for it, as in "a red fox"."""


def games(blocks: list[list[Row]]) -> list[list[list[Row]]]:
    """Group blocks into games. A block joins the previous game if it carries on or opens with a test."""
    joined: list[list[list[Row]]] = []
    for block in blocks:
        if joined and (block[0].phase == TEST or block[0].carries_on):
            joined[-1].append(block)
        else:
            joined.append([block])
    return joined


def stimuli(game: list[list[Row]]) -> list[list[Stimulus]]:
    """Return the stimuli of each trial of a game. An arm is another stimulus in each of its contexts."""
    learned = {(row.context, arm) for row in chain(*game) if not row.phase for arm in row.offered}
    contexts = Counter(arm for _, arm in learned)

    def shown(row: Row) -> list[Stimulus]:
        if row.cued:  # the arms are responses, and the picture is the context's
            return [] if row.cue_shown else [(row.context, 0)]
        return [(row.context if contexts[arm] > 1 else "", arm) for arm in row.offered]

    return list(map(shown, chain(*game)))


def pictures_needed(blocks: list[list[Row]]) -> int:
    return max(len(set().union(*stimuli(game))) for game in games(blocks))


def with_letters(practice: list[Row]) -> list[Row]:
    """Return the practice rows with letters in place of pictures, so that they give nothing away."""
    shown = stimuli([practice])
    letter_of = dict(zip(sorted(set().union(*shown)), cycle(ascii_uppercase), strict=False))
    return [
        row._replace(pictures=[letter_of[stimulus] for stimulus in own])
        for row, own in zip(practice, shown, strict=True)
    ]


def with_pictures(blocks: list[list[Row]], pictures: list[str], rng: Generator) -> list[list[Row]]:
    """Return the blocks with a picture for each stimulus. Each game takes the pictures seen longest ago."""
    waiting, used, pictured = _in_random_order(pictures, rng), 0, []
    for game in games(blocks):
        needed = sorted(set().union(*(shown := stimuli(game))))
        taken, waiting = waiting[: len(needed)], waiting[len(needed) :] + waiting[: len(needed)]
        picture_of = _assigned(needed, taken, set(map(tuple, shown)), rng)
        names = ([picture_of[stimulus] for stimulus in own] for own in shown)
        own = [[row._replace(pictures=next(names), pictures_again=False) for row in block] for block in game]
        if (used := used + len(needed)) > len(pictures) and needed:
            own[0][0] = own[0][0]._replace(pictures_again=True)
        pictured += own
    return pictured


def _in_random_order(pictures: list[str], rng: Generator) -> list[str]:
    """Shuffle the pictures. Among Polyarm's own shapes, any eight in a row then differ in colour."""
    if pictures != list(SHAPES):
        return rng.permutation(pictures).tolist()
    return rng.permuted(rng.permutation(OF_ONE_COLOUR), axis=1).T.ravel().tolist()


def _assigned(
    needed: list[Stimulus], pictures: list[str], offers: set[tuple[Stimulus, ...]], rng: Generator
) -> dict[Stimulus, str]:
    """Assign pictures to stimuli at random, if possible so that no offer shows one colour twice."""
    for _ in range(MOST_TRIES):
        picture_of = dict(zip(needed, rng.permutation(pictures).tolist(), strict=True))
        colour_of = {stimulus: SHAPES.get(name, name) for stimulus, name in picture_of.items()}
        possible = (offer for offer in offers if len(offer) <= len(OF_ONE_COLOUR))
        if all(len({colour_of[stimulus] for stimulus in offer}) == len(offer) for offer in possible):
            break
    return picture_of

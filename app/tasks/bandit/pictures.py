"""Which picture stands for which arm."""

from collections import Counter
from itertools import cycle, groupby
from string import ascii_uppercase

from numpy.random import Generator
from pydantic import Field

from ..record import TEST
from ..settings import Settings
from ..task import PRACTICE_BLOCK, Draws, ScheduledTrial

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


def stretches(blocks: list[list[Draws]]) -> list[list[Draws]]:
    """The trials that share their pictures: a block, with any that carry on or open with a test."""
    joined: list[list[Draws]] = []
    for block in blocks:
        if joined and (block[0].get("phase") == TEST or block[0].get("carries_on")):
            joined[-1] += block
        else:
            joined.append(list(block))
    return joined


def stimuli(stretch: list[Draws]) -> list[list[Stimulus]]:
    """What each trial shows. An arm that is learned in several contexts is another thing in each."""
    learned = {
        (each.get("context", ""), arm) for each in stretch if "phase" not in each for arm in each["offered"]
    }
    contexts = Counter(arm for _, arm in learned)

    def shown(trial: Draws) -> list[Stimulus]:
        context = trial.get("context", "")
        if trial.get("cued"):  # the arms are responses, and the picture is the context's
            return [] if trial.get("cue_shown") else [(context, 0)]
        return [(context if contexts[arm] > 1 else "", arm) for arm in trial["offered"]]

    return list(map(shown, stretch))


def pictures_needed(blocks: list[list[Draws]]) -> int:
    return max(len(set().union(*stimuli(stretch))) for stretch in stretches(blocks))


def with_pictures(dealt: list[ScheduledTrial], pictures: list[str], rng: Generator) -> list[ScheduledTrial]:
    """Each block gets those that were seen longest ago. The practice has letters, to give nothing away."""
    blocks = {
        block: [each.draws for each in trials] for block, trials in groupby(dealt, lambda each: each.block)
    }
    practice = stimuli(blocks.pop(PRACTICE_BLOCK, []))
    letter_of = dict(zip(sorted(set().union(*practice)), cycle(ascii_uppercase), strict=False))
    shown: list[Draws] = [{"pictures": [letter_of[each] for each in trial]} for trial in practice]
    waiting, used = _in_random_order(pictures, rng), 0
    for trials in map(stimuli, stretches(list(blocks.values()))):
        needed = sorted(set().union(*trials))
        taken, waiting = waiting[: len(needed)], waiting[len(needed) :] + waiting[: len(needed)]
        picture_of = _assigned(needed, taken, {tuple(trial) for trial in trials}, rng)
        shown += [{"pictures": [picture_of[each] for each in trial]} for trial in trials]
        if (used := used + len(needed)) > len(pictures) and needed:
            shown[-len(trials)]["pictures_again"] = True
    return [
        each._replace(
            draws={key: value for key, value in each.draws.items() if key != "pictures_again"} | new
        )
        for each, new in zip(dealt, shown, strict=True)
    ]


def _in_random_order(pictures: list[str], rng: Generator) -> list[str]:
    """Of Polyarm's shapes, any eight in a row differ in colour."""
    if pictures != list(SHAPES):
        return rng.permutation(pictures).tolist()
    return rng.permuted(rng.permutation(OF_ONE_COLOUR), axis=1).T.ravel().tolist()


def _assigned(
    needed: list[Stimulus], pictures: list[str], offers: set[tuple[Stimulus, ...]], rng: Generator
) -> dict[Stimulus, str]:
    """At random. With more arms than colours, it looks for a way in which no offer has a colour twice."""
    for _ in range(MOST_TRIES):
        picture_of = dict(zip(needed, rng.permutation(pictures).tolist(), strict=True))
        colour_of = {each: SHAPES.get(name, name) for each, name in picture_of.items()}
        possible = (offer for offer in offers if len(offer) <= len(OF_ONE_COLOUR))
        if all(len({colour_of[each] for each in offer}) == len(offer) for offer in possible):
            break
    return picture_of

"""Orders: of block types, of arms on the screen, and of a schedule's rewards where they must stay secret."""

from collections import defaultdict
from typing import Any

import numpy as np
from numpy.random import Generator

from ..task import Draws
from .blocks import OF_EACH_ARM, Block


def latin_square(names: list[str]) -> list[list[str]]:
    """Orders in which each name takes each place, and follows each other name, equally often."""
    count = len(names)
    first = [(place + 1) // 2 if place % 2 else -(place // 2) for place in range(count)]
    orders = [[names[(index + shift) % count] for index in first] for shift in range(count)]
    return orders + [order[::-1] for order in orders] if count % 2 and count > 1 else orders


def place_on_screen(trials: list[Draws], afresh_each: str, rng: Generator) -> list[Draws]:
    """Shuffle the arms on offer, unless a schedule file has placed them."""
    places = rng.random((len(trials), len(trials[0]["means"])))
    if afresh_each == "block":
        places[:] = places[0]
    return [
        trial
        if trial.get("placed")
        else trial | {"offered": sorted(trial["offered"], key=lambda arm: its_places[arm - 1])}
        for trial, its_places in zip(trials, places.tolist(), strict=True)
    ]


def with_rewards(block: list[Draws], rules: Block, rng: Generator) -> list[Draws]:
    """A schedule's trials with the draws that it leaves to each run, and net of any losses."""
    means = np.array([trial["means"] for trial in block], dtype=float)
    if "chances" in block[0]:
        wins = rng.random(means.shape) < np.array([trial["chances"] for trial in block], dtype=float)
        paid = np.where(wins, [trial["amounts"] for trial in block], 0.0)
    else:
        paid = rules.draw(means, rng)
    drawn = np.where(np.isnan(means), None, paid)  # type: ignore[call-overload]
    trials = [{"rewards": rewards} | trial for rewards, trial in zip(drawn.tolist(), block, strict=True)]
    return [trial | {key: net(trial, key) for key in ("means", "rewards")} for trial in trials]


def net(trial: Draws, key: str) -> list[Any]:
    if "losses" not in trial:
        return trial[key]
    pairs = zip(trial[key], trial["losses"], strict=True)
    return [each if each is None else round(each - loss, 6) for each, loss in pairs]


def scrambled(blocks: list[list[Draws]], source: list[list[Draws]], rng: Generator) -> list[list[Draws]]:
    """The same trials, in which each arm pays as some arm does on some trial of that type in the source."""
    pools: dict[str, list[tuple[Draws, int]]] = defaultdict(list)
    for trial in (trial for block in source for trial in block):
        pools[trial["block_type"]] += [(trial, arm - 1) for arm in trial["offered"]]

    def scramble(trial: Draws) -> Draws:
        pool = pools[trial["block_type"]]
        picked = [pool[index] for index in rng.integers(len(pool), size=len(trial["means"]))]
        return trial | {
            key: [other[key][arm] for other, arm in picked] for key in OF_EACH_ARM if key in trial
        }

    return [list(map(scramble, block)) for block in blocks]

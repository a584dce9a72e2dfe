"""Drawing the trials of one block or context from its settings."""

from itertools import combinations
from typing import TypeVar

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from ..record import TEST
from .blocks import Block
from .row import Row

Item = TypeVar("Item")
Table = NDArray[np.float64]
"""A row for each trial, and a column for each arm."""


def rows_of(block: Block, rng: Generator) -> list[Row]:
    """Draw a block's training trials and then its test trials, with the arms numbered at random."""
    levels, arms, offers = _course(block, rng), range(1, len(block.levels) + 1), block.offers()
    levels = np.vstack([levels, levels[[-1] * block.test_trials]])
    turns = in_turns(list(range(len(offers))), block.trials, rng)
    pairs = in_turns([list(pair) for pair in combinations(arms, 2)], block.test_trials, rng)
    # The browser sees the arms' numbers, so those must say nothing about which is best.
    order = rng.permutation(len(arms))
    numbers, pay = (np.argsort(order) + 1).tolist(), _pay(block, levels[:, order], rng)
    offered = [
        sorted(numbers[arm - 1] for arm in offer) for offer in [*map(offers.__getitem__, turns), *pairs]
    ]
    forced = _forced_arms(offered, min(block.forced_trials, block.trials), rng)
    needed = block.reverse_after_correct
    return [
        Row(
            **dict(zip(pay, paid, strict=True)),
            offered=offered[trial],
            forced_arm=forced.get(trial),
            feedback=block.feedback if trial < block.trials else "none",
            phase="" if trial < block.trials else TEST,
            cue_shown=block.cue,
            criterion=[needed, block.criterion_window or needed] if needed else (),
            numbers=numbers,
            group=turns[trial] if block.groups and trial < block.trials else 0,
        )
        for trial, paid in enumerate(zip(*(table.tolist() for table in pay.values()), strict=True))
    ]


def _forced_arms(offered: list[list[int]], count: int, rng: Generator) -> dict[int, int]:
    places = rng.permutation(in_turns(list(range(max(map(len, offered)))), count, rng)).tolist()
    return {trial: offered[trial][place % len(offered[trial])] for trial, place in enumerate(places)}


def _pay(block: Block, levels: Table, rng: Generator) -> dict[str, Table]:
    """Draw each arm's mean and reward on each trial, with its amount and chance where amounts are shown."""
    if not (block.amounts or block.one_winner):
        means = block.lose + levels * (block.win - block.lose) if block.rewards == "binary" else levels
        return {"means": means.round(6), "rewards": draw(block, means.round(6), rng)}
    if block.one_winner:
        levels = levels / levels.sum(axis=1, keepdims=True)
    wins = rng.multinomial(1, levels) if block.one_winner else rng.random(levels.shape) < levels
    win, shown = np.full(levels.shape, float(block.win)), {}
    if block.amounts:
        win = rng.integers(block.amounts[0], block.amounts[1], levels.shape, endpoint=True).astype(float)
        shown = {"amounts": win, "chances": levels.round(6)}
    means = block.lose + levels * (win - block.lose)
    return {"means": means.round(6), "rewards": np.where(wins, win, block.lose), **shown}


def draw(block: Block, means: Table, rng: Generator) -> Table:
    """Draw a reward around each mean, binary or normal as the block's settings say."""
    if block.rewards == "normal":
        return rng.normal(means, block.reward_sd).round(0 if block.reward_sd >= 2 else 2) + 0.0  # never −0
    wins = rng.random(means.shape) < (means - block.lose) / (block.win - block.lose)
    return np.where(wins, block.win, block.lose).astype(float)


def _course(block: Block, rng: Generator) -> Table:
    """Return each arm's mean or probability on each trial."""
    steps = rng.normal(0, block.drift_sd, (block.trials, len(block.levels)))
    steps[0] = rng.normal(block.levels, block.start_sd)
    levels = steps.cumsum(axis=0)
    if limits := block.limits or ([0, 1] if block.rewards == "binary" else []):
        low, width = limits[0], limits[1] - limits[0]
        levels = low + width - abs((levels - low) % (2 * width) - width)
    reverses = rng.random(block.trials) < block.reverse_probability
    reverses[[trial for trial in block.reverse_at if trial < block.trials]] = True
    if block.reverse_every:
        reverses[:: block.reverse_every] = True
    reverses[0] = False
    everyone = [np.arange(len(block.levels))]
    rivals = [np.array(group) - 1 for group in block.groups] if block.groups_are_apart else everyone
    for trial in np.flatnonzero(reverses):
        for arms in rivals:
            ranked = arms[np.argsort(levels[trial - 1, arms])]
            levels[trial:, ranked] = levels[trial:, ranked[::-1]]
    return levels


def in_turns(items: list[Item], count: int, rng: Generator) -> list[Item]:
    """Return `count` items in shuffled rounds, so that all items come equally often."""
    rounds = [rng.permutation(len(items)) for _ in range(-(-count // len(items)))]
    return [items[index] for turn in rounds for index in turn][:count]

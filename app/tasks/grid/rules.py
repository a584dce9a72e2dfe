"""The spatially correlated bandit of Wu, Schulz, Speekenbrink, Nelson and Meder (2018)."""

from base64 import b64decode, b64encode
from collections.abc import Mapping, Sequence
from functools import cache
from statistics import fmean
from typing import ClassVar, Self

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from pydantic import Field, model_validator

from ..contextual.rules import Contextual
from ..record import FORCED, GRID_SIZE, Action, Cells, Column, Input, Offer
from ..settings import Points, Spread
from ..task import PRACTICE_BLOCK, BlockState, Draws, Payout, ScheduledTrial, Task

MOST_TILES_A_SIDE = 15


class Grid(Task):
    """Pick a tile of a grid on which neighbouring tiles pay alike. Each block has a new map.

    Tiles are numbered row by row from the top left. A block opens with one tile that everyone must take.
    A map is stored as one byte for each tile, and exported once.
    """

    inputs: ClassVar[Mapping[str, Input]] = Contextual.inputs
    own_columns: ClassVar[tuple[str, ...]] = GRID_SIZE
    exports_means: ClassVar[bool] = False

    blocks: int = Field(8, ge=1, le=100)
    trials: int = Field(20, ge=1, le=500, title="Free choices in a block")
    """They follow the tile that is shown first."""
    long_trials: int = Field(40, ge=0, le=500, title="Free choices in every other block")
    """Chance decides whether the first block is one of these. With 0, all blocks are alike."""
    width: int = Field(11, ge=2, le=MOST_TILES_A_SIDE, title="Tiles in a row")
    """More than 12 are too small for a phone."""
    height: int = Field(11, ge=1, le=MOST_TILES_A_SIDE, title="Rows")
    """With 1, the tiles lie in a line."""
    length_scale: float = Field(2, gt=0, le=10, title="Smoothness of the maps")
    """The length scale of the RBF kernel from which a map is drawn, in tiles."""
    lowest_mean: int = Field(5, ge=0, le=254, title="Mean of the worst tile")
    """The same on every map."""
    highest_mean: list[int] = Field([70, 90], min_length=2, max_length=2, title="Mean of the best tile")
    """The least and the most. It is drawn for each map, so that nobody can tell that they have found it."""
    reward_sd: Spread = Field(1, title="Spread of a reward")
    """The SD of a reward around its tile's mean. Rewards are rounded."""
    timeout_reward: Points = Field(0, title="Points for a missed trial, at most")
    """What a time-out pays, or the worst tile's mean if that is less."""

    @model_validator(mode="after")
    def _means_have_a_range(self) -> Self:
        if not self.lowest_mean < self.highest_mean[0] <= self.highest_mean[1] <= 255:
            raise ValueError("needs lowest_mean below highest_mean, whose two numbers rise to at most 255")
        if self.response_keys:
            raise ValueError("has response_keys; remove them, as the arrow keys move over the tiles")
        return self

    @property
    def n_arms(self) -> int:
        return self.width * self.height

    @property
    def trials_per_block(self) -> int:
        return 1 + max(self.trials, self.long_trials)

    @property
    def n_trials(self) -> int:
        """Return the greatest number of trials that a run can have."""
        lengths = sorted([self.trials, self.long_trials or self.trials], reverse=True)
        return sum(1 + lengths[block % 2] for block in range(self.blocks))

    def deal(self, rng: Generator, version: int = 0) -> list[ScheduledTrial]:
        lengths = rng.permutation([self.trials, self.long_trials or self.trials]).tolist()
        counts = [self.practice_trials, *(1 + lengths[block % 2] for block in range(self.blocks))]
        dealt = [
            ScheduledTrial(block, trial, draws)
            for block, count in enumerate(counts, PRACTICE_BLOCK)
            for trial, draws in enumerate(self._deal_map(rng, count), 1)
        ]
        return self.with_timeline(dealt, rng)

    def deal_block(self, rng: Generator) -> list[Draws]:
        return self._deal_map(rng, 1 + self.trials)

    def _deal_map(self, rng: Generator, count: int) -> list[Draws]:
        # The kernel is a product over the two directions, so each can be smoothed by itself.
        rows, columns = (_smoothing(size, self.length_scale) for size in (self.height, self.width))
        field = (rows @ rng.normal(size=(self.height, self.width)) @ columns.T).ravel()
        span = rng.integers(self.highest_mean[0], self.highest_mean[1], endpoint=True) - self.lowest_mean
        means = np.rint(self.lowest_mean + span * (field - field.min()) / np.ptp(field)).astype(np.uint8)
        shared = {"map": b64encode(means.tobytes()).decode(), "rounds": count}
        first = {"forced_arm": int(rng.integers(self.n_arms)) + 1}
        noise = np.rint(rng.normal(0, self.reward_sd, count)).astype(int).tolist()
        return [shared | {"noise": error} | ({} if trial else first) for trial, error in enumerate(noise)]

    def current(self, draws: Draws, state: BlockState) -> Draws:
        return draws | {"means": list(b64decode(draws["map"]))}

    def offer(self, draws: Draws, state: BlockState) -> Offer:
        display = {"rounds": draws["rounds"], "seen": state.get("seen", {})}
        features = {"features": _coordinates(self.width, self.height)}
        return Offer(self.n_arms, forced_arm=draws.get("forced_arm"), inputs=features, display=display)

    def pay(self, draws: Draws, state: BlockState, action: Sequence[int]) -> Payout:
        mean = b64decode(draws["map"])[action[0] - 1]
        reward = mean + draws["noise"]
        return Payout(reward, mean, state | {"seen": state.get("seen", {}) | {str(action[0]): reward}})

    def time_out(self, draws: Draws, state: BlockState) -> Payout:
        paid = min(self.timeout_reward, self.lowest_mean)
        return Payout(paid, paid, state)

    def numbers(self) -> dict[str, float]:
        return super().numbers() | {"timeout_reward": min(self.timeout_reward, self.lowest_mean)}

    def for_script(self) -> dict[str, object]:
        colours = [self.lowest_mean, self.highest_mean[1]]
        return super().for_script() | {"width": self.width, "range": colours}

    def example(self) -> Offer:
        """Return a made-up grid with a few open tiles, for the instructions."""
        top, step = self.highest_mean[0], (self.highest_mean[0] - self.lowest_mean) // 8
        tiles = {1: self.lowest_mean + step, self.n_arms - 1: top - step, self.n_arms: top - 2 * step}
        return Offer(self.n_arms, display={"seen": {str(tile): reward for tile, reward in tiles.items()}})

    def columns(self) -> list[Column]:
        return [
            *super().columns(),
            FORCED,
            Column("grid_width", "integer", "The tiles in a row. Tiles are numbered row by row, from 1"),
            Column("grid_height", "integer", "The rows"),
            Column("tile_x", "integer", "The chosen tile's column, from 0 at the left"),
            Column("tile_y", "integer", "The chosen tile's row, from 0 at the top"),
            Column("horizon", "integer", "The free choices that the block has"),
            Column("best_mean", "number", "The true mean of the map's best tile"),
            Column("map_mean", "number", "The true mean of all its tiles, which random choices earn"),
            Column("map", "string", "On a block's first trial, each tile's true mean, with spaces between"),
        ]

    def cells(self, draws: Draws, state: BlockState, action: Action, clicks: int) -> Cells:
        row, column = divmod(action[0] - 1, self.width) if action else (None, None)
        return {
            "grid_width": self.width,
            "grid_height": self.height,
            "tile_x": column,
            "tile_y": row,
            "horizon": draws["rounds"] - 1,
            "best_mean": max(draws["means"]),
            "map_mean": round(fmean(draws["means"]), 2),
            "map": " ".join(map(str, draws["means"])) if "forced_arm" in draws else None,
        }


@cache
def _coordinates(width: int, height: int) -> list[tuple[int, int]]:
    return [(x, y) for y in range(height) for x in range(width)]


@cache
def _smoothing(size: int, length_scale: float) -> NDArray[np.float64]:
    """Return the matrix that turns independent noise along a line into a draw from the RBF kernel."""
    kernel = np.exp(-(np.subtract.outer(range(size), range(size)) ** 2) / (2 * length_scale**2))
    return np.linalg.cholesky(kernel + 1e-9 * np.eye(size)).astype(float)


TASK = Grid

"""The restless bandit, after Daw, O'Doherty, Dayan, Seymour and Dolan (2006)."""

from collections.abc import Sequence
from itertools import pairwise
from statistics import NormalDist
from typing import Self

import numpy as np
from numpy.random import Generator
from pydantic import Field, model_validator

from ..settings import Points, Spread
from ..task import BlockState, Draws, Payout, Task


class Restless(Task):
    """Pick one arm. Every mean takes a random step on each trial, and is drawn back toward a centre."""

    blocks: int = Field(2, ge=1, le=100)
    trials: int = Field(150, ge=1, le=2000)
    arms: int = Field(4, ge=2, le=9)
    """Arms to pick from."""
    centre: Points = Field(50, title="Centre of the means")
    """Where the means are drawn back to."""
    persistence: float = Field(0.9836, ge=0, lt=1)
    """The share of its distance from the centre that a mean keeps on each trial."""
    step_sd: Spread = Field(2.8, title="Drift on each trial")
    """The SD of a mean's step."""
    reward_sd: Spread = Field(4, title="Spread of a reward")
    """The SD of a reward around its arm's mean."""
    reward_min: Points = Field(1, title="Lowest reward")
    """The least that an arm pays."""
    reward_max: Points = Field(100, title="Highest reward")
    """The most that an arm pays."""

    @model_validator(mode="after")
    def _rewards_have_a_range(self) -> Self:
        if self.reward_min >= self.reward_max:
            raise ValueError("has reward_min at or above reward_max; give a range such as 1 to 100")
        return self

    @property
    def n_arms(self) -> int:
        return self.arms

    def deal_block(self, rng: Generator) -> list[Draws]:
        stationary_sd = self.step_sd / np.sqrt(1 - self.persistence**2)
        means = rng.normal(self.centre, stationary_sd, self.arms)
        block = []
        for _ in range(self.trials):
            rewards = np.rint(rng.normal(means, self.reward_sd)).clip(self.reward_min, self.reward_max)
            block.append({"means": means.round(3).tolist(), "rewards": rewards.astype(int).tolist()})
            means = rng.normal(self.centre + self.persistence * (means - self.centre), self.step_sd)
        return block

    def pay(self, draws: Draws, state: BlockState, action: Sequence[int]) -> Payout:
        paid = super().pay(draws, state, action)
        return paid._replace(expected_reward=round(self._expected(paid.expected_reward), 3))

    def _expected(self, mean: float) -> float:
        """Return the expected reward of an arm with this mean, allowing for rounding and clipping."""
        reach = 6 * self.reward_sd + 1
        low, high = (
            min(max(round(end), self.reward_min), self.reward_max) for end in (mean - reach, mean + reach)
        )
        step = max((high - low) // 100, 1)  # a wide spread needs no finer sum
        draw = NormalDist(mean, self.reward_sd or 1e-9)
        edges = [*range(low, high, step), high]
        return low + sum((top - foot) * (1 - draw.cdf((foot + top) / 2)) for foot, top in pairwise(edges))


TASK = Restless

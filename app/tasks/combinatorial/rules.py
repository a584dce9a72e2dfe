"""The combinatorial bandit of Deng, Lu, Lu, Yan and Zhang (2024)."""

from collections.abc import Mapping, Sequence
from typing import ClassVar, Self

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from pydantic import Field, model_validator

from ..record import NOTHING, Action, Cells, Column, Input, Offer, arm_cells, arm_columns
from ..settings import Points, Probability, Spread
from ..task import BlockState, ChoiceRule, Draws, IllegalActionError, Payout, Task


class Combinatorial(Task):
    """Choose any subset of the arms and be paid the sum of their draws.

    Each block deals the means to the arms at random, and now and then a pair trades places: the best
    with the worst, the second best with the second worst, and so on. Choosing no arm pays the default,
    which falls when it is taken and recovers when it is left alone.
    """

    choice_rule: ClassVar[ChoiceRule] = "subset"
    inputs: ClassVar[Mapping[str, Input]] = {
        "initial": Input(("initial",), "the squares as each trial began", is_flag=True)
    }
    own_columns: ClassVar[tuple[str, ...]] = ("default_value",)

    blocks: int = Field(4, ge=1, le=100)
    trials: int = Field(60, ge=1, le=2000)
    time_limit_s: float = Field(6, ge=0, le=600)
    timeout_reward: Points = -50
    means: list[Points] = Field([35, 15, -5, -25], min_length=2, max_length=9, title="Mean rewards")
    """One mean for each arm, so this also sets the number of arms."""
    reward_sd: Spread = Field(15, title="Spread of a reward")
    """The SD of each arm's draw."""
    swap_probability: Probability = Field(0.05, title="Chance of a swap")
    """The chance, before each trial but a block's first, that one pair of means trades places."""
    pairs_swap_independently: bool = Field(False, title="Each pair swaps by itself")
    """Whether each pair has that chance on its own."""
    squares_open_independently: bool = Field(False, title="Each square opens by itself")
    """Whether each square opens ON or OFF by itself, rather than the whole panel alike."""
    default_max: Points = Field(50, title="Most points for no square")
    """What choosing no arm pays at first, and at most."""
    default_min: Points = Field(10, title="Fewest points for no square")
    """What it pays at least."""
    default_step: Points = Field(10, ge=0, title="Step of those points")
    """How far it falls when taken, and rises when left alone."""
    default_recovery_trials: int = Field(3, ge=1, le=2000, title="Trials until they rise")
    """Trials in a row without it before it rises."""
    show_default: bool = Field(False, title="Show those points")
    """Whether its present value is shown before the choice."""

    @model_validator(mode="after")
    def _default_has_a_range(self) -> Self:
        if self.default_min > self.default_max:
            raise ValueError("has default_min above default_max; lower the first or raise the second")
        return self

    @property
    def n_arms(self) -> int:
        return len(self.means)

    def deal_block(self, rng: Generator) -> list[Draws]:
        means = self._deal_means(rng)
        rewards = np.rint(rng.normal(means, self.reward_sd)).astype(int)
        coins = rng.integers(2, size=(self.trials, self.n_arms if self.squares_open_independently else 1))
        initial = np.broadcast_to(coins, means.shape)
        return [
            {"means": trial[0], "rewards": trial[1], "initial": trial[2]}
            for trial in zip(means.tolist(), rewards.tolist(), initial.tolist(), strict=True)
        ]

    def _deal_means(self, rng: Generator) -> NDArray[np.int64]:
        pairs = self.n_arms // 2
        if self.pairs_swap_independently:
            swaps = rng.random((self.trials, pairs)) < self.swap_probability
        else:
            picked = rng.integers(pairs, size=(self.trials, 1)) == np.arange(pairs)
            swaps = picked & (rng.random((self.trials, 1)) < self.swap_probability)
        swaps[0] = False
        traded = swaps.cumsum(axis=0) % 2 == 1
        middle = np.zeros((self.trials, self.n_arms % 2), dtype=bool)
        ranked = np.sort(self.means)
        by_rank = np.where(np.hstack([traded, middle, traded[:, ::-1]]), ranked[::-1], ranked)
        return by_rank[:, rng.permutation(self.n_arms)]

    def offer(self, draws: Draws, state: BlockState) -> Offer:
        display = {"default": self._default(state)} if self.show_default else NOTHING
        return Offer(self.n_arms, inputs={"initial": draws["initial"]}, display=display)

    def pay(self, draws: Draws, state: BlockState, action: Sequence[int]) -> Payout:
        if not action:
            default = self._default(state)
            return Payout(default, default, {"default": max(self.default_min, default - self.default_step)})
        reward = sum(draws["rewards"][arm - 1] for arm in action)
        expected_reward = sum(draws["means"][arm - 1] for arm in action)
        return Payout(reward, expected_reward, self._without_default(state))

    def time_out(self, draws: Draws, state: BlockState) -> Payout:
        return Payout(self.timeout_reward, self.timeout_reward, self._without_default(state))

    def _default(self, state: BlockState) -> int:
        return int(state.get("default", self.default_max))

    def _without_default(self, state: BlockState) -> BlockState:
        trials_without = state.get("trials_without", 0) + 1
        if trials_without < self.default_recovery_trials:
            return {"default": self._default(state), "trials_without": trials_without}
        return {"default": min(self.default_max, self._default(state) + self.default_step)}

    def fewest_clicks(self, offer: Offer, action: Sequence[int]) -> list[int]:
        return sorted({arm for arm, on in enumerate(offer.inputs["initial"], 1) if on} ^ set(action))

    def check_clicks(self, draws: Draws, action: Action, clicks: Sequence[int]) -> None:
        if not all(1 <= arm <= self.n_arms for arm in clicks):
            raise IllegalActionError(f"Clicks are on arms 1 to {self.n_arms}.")
        left_on = {arm for arm, on in enumerate(draws["initial"], 1) if (on + clicks.count(arm)) % 2}
        if action is not None and left_on != set(action):
            raise IllegalActionError("The clicks do not lead from the opening panel to the chosen arms.")

    def columns(self) -> list[Column]:
        return [
            Column("default_value", "integer", "What choosing no arm would have paid"),
            Column("clicks", "integer", "Toggles of a square; confirming is not one"),
            *arm_columns("initial", self.n_arms, "integer", "1 if its square was ON as the trial began"),
            *arm_columns("chosen", self.n_arms, "integer", "1 if confirmed ON; empty after a time-out"),
            *arm_columns("draw", self.n_arms, "integer", "what it would have paid"),
        ]

    def cells(self, draws: Draws, state: BlockState, action: Action, clicks: int) -> Cells:
        chosen = [] if action is None else [int(arm in action) for arm in range(1, self.n_arms + 1)]
        return {
            "default_value": self._default(state),
            "clicks": clicks,
            **arm_cells("initial", draws["initial"]),
            **arm_cells("chosen", chosen),
            **arm_cells("draw", draws["rewards"]),
        }


TASK = Combinatorial

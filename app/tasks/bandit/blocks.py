"""The settings of one block, and the trials that they make."""

from itertools import combinations
from math import hypot
from typing import Annotated, Literal, Self, TypeVar

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from pydantic import Field, model_validator

from ..record import TEST
from ..settings import Markdown, Points, Probability, Settings, Spread
from ..task import Draws

MAX_LISTED_ARMS = 14
MAX_BLOCKS = 1000
MAX_BLOCK_TRIALS = 2000
MAX_ON_SCREEN = 9
OF_EACH_ARM = ("means", "rewards", "amounts", "chances", "losses")
"""What a trial's draws can say of each arm's pay."""

Amount = Annotated[float, Field(ge=-1_000_000, le=1_000_000)]
Group = Annotated[list[int], Field(min_length=2, max_length=MAX_ON_SCREEN)]
Feedback = Literal["chosen", "all", "none"]
Item = TypeVar("Item")


class Block(Settings):
    """All that a block type can change."""

    trials: int = Field(100, ge=1, le=MAX_BLOCK_TRIALS, title="Trials in a block")
    """Trials in each block, before any transfer trials."""
    rewards: Literal["binary", "normal"] = Field("binary", title="Kind of reward")
    """`binary`: an arm wins with a probability, and else loses. `normal`: it pays around a mean."""
    probabilities: list[Probability] = Field(
        [0.8, 0.2], min_length=2, max_length=MAX_LISTED_ARMS, title="Chances to win"
    )
    """For binary rewards: each arm's chance to win. This also sets the number of arms."""
    win: Amount = Field(1, title="Points for winning")
    """What the better outcome pays. In a block of losses it is 0."""
    lose: Amount = Field(0, title="Points for losing")
    """What the worse outcome pays. In a block of losses it is below 0. A time-out never pays more."""
    amounts: list[Points] = Field([], max_length=2, title="Amounts on the arms")
    """The least and the most, as in `[1, 99]`. Each trial shows an amount on each arm, paid if it wins."""
    one_winner: bool = Field(False, title="Exactly one arm wins")
    """Whether one arm wins on each trial, as when a prize is behind one of them."""
    means: list[Amount] = Field([60, 40], min_length=2, max_length=MAX_LISTED_ARMS, title="Mean rewards")
    """For normal rewards: each arm's mean. This also sets the number of arms."""
    reward_sd: Spread = Field(10, title="Spread of a reward")
    """The SD of a normal reward. From 2 up, rewards are whole points; below that they have two decimals."""
    start_sd: Spread = Field(0, title="Spread between blocks")
    """The SD with which each block draws its own means or probabilities around those given."""
    drift_sd: Spread = Field(0, title="Drift on each trial")
    """The SD of the random step that each mean or probability takes after every trial."""
    limits: list[Amount] = Field([], max_length=2, title="Limits of the drift")
    """The lowest and highest value, at which a mean or probability turns back, as in `[0.25, 0.75]`."""
    reverse_every: int = Field(0, ge=0, le=MAX_BLOCK_TRIALS, title="Trials between reversals")
    """After this many trials the best arm becomes the worst, and so on; 0 for never."""
    reverse_probability: Probability = Field(0, title="Chance of a reversal")
    """The chance of such a reversal after any trial."""
    reverse_after_correct: int = Field(0, ge=0, le=100, title="Correct choices before a reversal")
    """A reversal follows this many free choices of the best arm in a row; 0 for never."""
    criterion_window: int = Field(0, ge=0, le=100, title="Choices in which they are counted")
    """Count the correct choices among this many recent ones: 10 for 8 of the last 10. With 0, in a row."""
    groups: list[Group] = Field([], max_length=100, title="Arms offered together")
    """Pairs or larger groups that take turns at random, as in `[[1, 2], [3, 4]]`. Each reverses by itself."""
    on_offer: int = Field(0, ge=0, le=MAX_ON_SCREEN, title="Arms on offer")
    """Without groups: how many arms a trial offers, picked at random; 0 for all."""
    forced_trials: int = Field(0, ge=0, le=MAX_BLOCK_TRIALS, title="Forced trials")
    """How many of a block's first trials allow only one arm, each place in turn, in random order."""
    feedback: Feedback = Field("chosen", title="Rewards that are shown")
    """Which outcomes are shown: that of the `chosen` arm, those of `all` on offer, or `none`."""
    cue: str = Field("", max_length=80, title="Cue above the arms")
    """A text, or the file of one of the `cue_pictures`."""
    set_size: int = Field(0, ge=0, le=16, title="Pictures to respond to (set size)")
    """This many pictures take turns above plain buttons, and each has its own best button; 0 for none."""
    carry_on: bool = Field(False, title="Carry on from the block before")
    """Whether a block keeps the pictures of the one before, so that learning goes on."""
    test_trials: int = Field(0, ge=0, le=MAX_BLOCK_TRIALS, title="Transfer trials")
    """Choices without feedback at the end of a block, between every two of its arms in turn."""
    q0: Amount | None = Field(None, title="Starting value for fits")
    """What a learner expects of an arm before trying it. If not given, the analysis decides."""
    introduction: Markdown = Field("", title="Introduction")
    """A page that is shown before a block unless the one before was of the same type."""

    @model_validator(mode="after")
    def _can_be_dealt(self) -> Self:
        arms = len(self.levels)
        if self.win <= self.lose:
            raise ValueError(
                "has win at or below lose; for losses give win = 0 and lose = -1, and for a pair that never "
                "pays, probabilities = [0, 0]"
            )
        if self.limits and (
            len(set(self.limits)) < 2
            or min(self.levels) < self.limits[0]
            or max(self.levels) > self.limits[1]
        ):
            raise ValueError("has limits that do not enclose its arms; give the lowest and highest value")
        if self.rewards == "binary" and not all(0 <= limit <= 1 for limit in self.limits):
            raise ValueError("has limits that are not probabilities; give two such as [0.25, 0.75]")
        for group in self.groups:
            if len(set(group)) < len(group) or not all(1 <= arm <= arms for arm in group):
                raise ValueError(f"has the group {group}; give different arms, from 1 to {arms}")
        if self.on_offer and (self.groups or not 2 <= self.on_offer <= arms):
            raise ValueError(f"has on_offer = {self.on_offer}; give from 2 to {arms}, or 0 if it has groups")
        if not (self.groups or self.on_offer) and arms > MAX_ON_SCREEN:
            raise ValueError(
                f"offers {arms} arms at once; offer at most {MAX_ON_SCREEN}, by groups or on_offer"
            )
        return self

    @model_validator(mode="after")
    def _pays_in_one_way(self) -> Self:
        if (self.amounts or self.one_winner) and self.rewards != "binary":
            raise ValueError('has amounts or one_winner, which only rewards = "binary" uses')
        if self.amounts and (len(self.amounts) < 2 or self.amounts[0] > self.amounts[1]):
            raise ValueError(f"has amounts = {self.amounts}; give the least and the most, as in [1, 99]")
        if self.amounts and ((self.win, self.lose) != (1, 0) or self.reverse_after_correct):
            raise ValueError("has amounts, which decide what is won; remove win, lose and any criterion")
        if self.one_winner and (self.groups or self.on_offer or abs(sum(self.levels) - 1) > 0.011):
            raise ValueError("has one_winner; offer all its arms, with probabilities that add up to 1")
        if self.criterion_window and not 0 < self.reverse_after_correct <= self.criterion_window:
            raise ValueError("has a criterion_window; give a reverse_after_correct that is no greater")
        if self.reverse_after_correct and (self.on_offer or (self.groups and not self._groups_are_apart)):
            raise ValueError("has reverse_after_correct; offer all its arms, or groups that share none")
        return self

    @property
    def _groups_are_apart(self) -> bool:
        grouped = [arm for group in self.groups for arm in group]
        return 0 < len(grouped) == len(set(grouped))

    @property
    def levels(self) -> list[float]:
        return self.probabilities if self.rewards == "binary" else self.means

    def lowest_reward(self, lowest_mean: float) -> float:
        """A normal reward is taken to stay within three SDs."""
        if self.rewards == "binary":
            return min([self.lose, *self.amounts])
        spread = hypot(self.start_sd, self.drift_sd * self.trials**0.5)
        return max([lowest_mean - 3 * spread, *self.limits[:1]]) - 3 * self.reward_sd

    def uses(self) -> set[str]:
        settings = {
            "reversal": self.reverse_every or self.reverse_probability or self.reverse_after_correct,
            "criterion": self.reverse_after_correct,
            "amounts": self.amounts,
            "chances": self.amounts,
            "cue": self.cue,
            "set_size": self.set_size,
            "drift": self.drift_sd,
            "forced": self.forced_trials,
            "full_feedback": self.feedback == "all",
            "unseen": self.feedback == "none" or self.test_trials,
            "phase": self.test_trials,
            "turns": len(self.groups) > 1 or 0 < self.on_offer < len(self.levels),
        }
        return {name for name, is_used in settings.items() if is_used}

    def offers(self) -> list[list[int]]:
        """Each set of arms that a trial may offer."""
        arms = range(1, len(self.levels) + 1)
        return self.groups or [list(some) for some in combinations(arms, self.on_offer or len(arms))]

    def make_trials(self, rng: Generator) -> list[Draws]:
        levels, arms = self._course(rng), range(1, len(self.levels) + 1)
        levels = np.vstack([levels, levels[[-1] * self.test_trials]])
        offers = in_turns(self.offers(), self.trials, rng)
        offers += in_turns([list(pair) for pair in combinations(arms, 2)], self.test_trials, rng)
        # The browser sees the arms' numbers, so those must say nothing about which is best.
        order = rng.permutation(len(arms))
        numbers, pay = (np.argsort(order) + 1).tolist(), self._pay(levels[:, order], rng)
        shared: Draws = {"numbers": numbers, "feedback": self.feedback, "cue_shown": self.cue}
        if needed := self.reverse_after_correct:
            shared["criterion"] = [needed, self.criterion_window or needed]
        trials = [
            shared | dict(zip(pay, paid, strict=True), offered=sorted(numbers[arm - 1] for arm in offer))
            for offer, *paid in zip(offers, *(each.tolist() for each in pay.values()), strict=True)
        ]
        forced = trials[: min(self.forced_trials, self.trials)]
        places = in_turns(list(range(max(map(len, offers)))), len(forced), rng)
        for trial, place in zip(forced, rng.permutation(places).tolist(), strict=True):
            trial["forced_arm"] = trial["offered"][place % len(trial["offered"])]
        for trial in trials[self.trials :]:
            trial |= {"phase": TEST, "feedback": "none"}
        return trials

    def _pay(self, levels: NDArray[np.float64], rng: Generator) -> dict[str, NDArray[np.float64]]:
        """Those of OF_EACH_ARM that it uses, with a row for each trial."""
        if not (self.amounts or self.one_winner):
            means = self.lose + levels * (self.win - self.lose) if self.rewards == "binary" else levels
            return {"means": means.round(6), "rewards": self.draw(means.round(6), rng)}
        if self.one_winner:
            levels = levels / levels.sum(axis=1, keepdims=True)
        wins = rng.multinomial(1, levels) if self.one_winner else rng.random(levels.shape) < levels
        win, shown = np.full(levels.shape, float(self.win)), {}
        if self.amounts:
            win = rng.integers(self.amounts[0], self.amounts[1], levels.shape, endpoint=True).astype(float)
            shown = {"amounts": win, "chances": levels.round(6)}
        means = self.lose + levels * (win - self.lose)
        return {"means": means.round(6), "rewards": np.where(wins, win, self.lose), **shown}

    def draw(self, means: NDArray[np.float64], rng: Generator) -> NDArray[np.float64]:
        """A reward for each mean."""
        if self.rewards == "normal":
            return rng.normal(means, self.reward_sd).round(0 if self.reward_sd >= 2 else 2) + 0.0  # never −0
        wins = rng.random(means.shape) < (means - self.lose) / (self.win - self.lose)
        return np.where(wins, self.win, self.lose).astype(float)

    def _course(self, rng: Generator) -> NDArray[np.float64]:
        """Each arm's mean or probability on each trial."""
        steps = rng.normal(0, self.drift_sd, (self.trials, len(self.levels)))
        steps[0] = rng.normal(self.levels, self.start_sd)
        levels = steps.cumsum(axis=0)
        if limits := self.limits or ([0, 1] if self.rewards == "binary" else []):
            low, width = limits[0], limits[1] - limits[0]
            levels = low + width - abs((levels - low) % (2 * width) - width)
        reverses = rng.random(self.trials) < self.reverse_probability
        if self.reverse_every:
            reverses[:: self.reverse_every] = True
        reverses[0] = False
        everyone = [np.arange(len(self.levels))]
        rivals = [np.array(group) - 1 for group in self.groups] if self._groups_are_apart else everyone
        for trial in np.flatnonzero(reverses):
            for arms in rivals:
                ranked = arms[np.argsort(levels[trial - 1, arms])]
                levels[trial:, ranked] = levels[trial:, ranked[::-1]]
        return levels


OF_A_WHOLE_BLOCK = ("trials", "set_size", "carry_on", "test_trials", "q0", "introduction")
OF_A_CONTEXT = [name for name in Block.model_fields if name not in OF_A_WHOLE_BLOCK]


def in_turns(items: list[Item], count: int, rng: Generator) -> list[Item]:
    """Each item once in random order, and then again, so that all come equally often."""
    rounds = [rng.permutation(len(items)) for _ in range(-(-count // len(items)))]
    return [items[index] for turn in rounds for index in turn][:count]

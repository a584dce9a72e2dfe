"""The settings of one block."""

from itertools import combinations
from math import hypot
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from ..settings import IN_POINTS, Markdown, Points, Probability, Settings, Spread
from .row import Feedback

MAX_LISTED_ARMS = 14
MAX_BLOCKS = 1000
MAX_BLOCK_TRIALS = 2000
MAX_ON_SCREEN = 9

Amount = Annotated[float, Field(ge=-1_000_000, le=1_000_000), IN_POINTS]
Group = Annotated[list[int], Field(min_length=2, max_length=MAX_ON_SCREEN)]
TrialNumber = Annotated[int, Field(ge=1, le=MAX_BLOCK_TRIALS)]


class Block(Settings):
    """The settings of the general bandit that a block type can change."""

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
    reverse_at: list[TrialNumber] = Field([], max_length=200, title="Reversals after these trials")
    """Such a reversal follows each of these trials, as in `[30, 70, 100]`."""
    reverse_probability: Probability = Field(0, title="Chance of a reversal")
    """The chance of such a reversal after any trial."""
    reverse_after_correct: int = Field(0, ge=0, le=100, title="Correct choices before a reversal")
    """A reversal follows this many free choices of the best arm in a row; 0 for never."""
    criterion_window: int = Field(0, ge=0, le=100, title="Choices in which they are counted")
    """Count the correct choices among this many recent ones: 10 for 8 of the last 10. With 0, in a row."""
    end_at_accuracy: list[Probability] = Field([], max_length=100, title="Accuracy that ends the training")
    """Training ends once every context and group has this share of best choices. Give one, or one a group."""
    end_window: int = Field(10, ge=1, le=100, title="Choices in which that accuracy is counted")
    """It is counted among this many of the latest free trials of each context and group."""
    end_every: int = Field(1, ge=1, le=MAX_BLOCK_TRIALS, title="Trials between checks of that accuracy")
    """It is checked each time after this many trials of the block."""
    groups: list[Group] = Field([], max_length=100, title="Arms offered together")
    """Pairs or larger groups that take turns at random, as in `[[1, 2], [3, 4]]`. Each reverses by itself."""
    on_offer: int = Field(0, ge=0, le=MAX_ON_SCREEN, title="Arms on offer")
    """Without groups: how many arms a trial offers, picked at random; 0 for all."""
    forced_trials: int = Field(0, ge=0, le=MAX_BLOCK_TRIALS, title="Forced trials")
    """How many first trials of a block, or of each of its contexts, allow one arm. All come equally often."""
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
        if self.reverse_after_correct and (self.on_offer or (self.groups and not self.groups_are_apart)):
            raise ValueError("has reverse_after_correct; offer all its arms, or groups that share none")
        if len(self.end_at_accuracy) not in (0, 1, len(self.groups)):
            raise ValueError("has several values of end_at_accuracy; give one, or one for each of its groups")
        return self

    @property
    def groups_are_apart(self) -> bool:
        grouped = [arm for group in self.groups for arm in group]
        return 0 < len(grouped) == len(set(grouped))

    @property
    def levels(self) -> list[float]:
        return self.probabilities if self.rewards == "binary" else self.means

    def lowest_reward(self, lowest_mean: float) -> float:
        """Return the lowest reward that this block can pay. A normal reward is taken to stay within three
        SDs.
        """
        if self.rewards == "binary":
            return min([self.lose, *self.amounts])
        spread = hypot(self.start_sd, self.drift_sd * self.trials**0.5)
        return max([lowest_mean - 3 * spread, *self.limits[:1]]) - 3 * self.reward_sd

    @property
    def changes(self) -> set[str]:
        """Return the ways in which the arms' means can change: "reversal", "drift", both or neither."""
        reverses = self.reverse_every or self.reverse_at or self.reverse_probability
        changes = {"reversal": reverses or self.reverse_after_correct, "drift": self.drift_sd}
        return {name for name, is_so in changes.items() if is_so}

    @property
    def can_end_early(self) -> bool:
        return bool(self.end_at_accuracy) and max(self.end_every, self.end_window) < self.trials

    def offers(self) -> list[list[int]]:
        """Return each set of arms that a trial may offer."""
        arms = range(1, len(self.levels) + 1)
        return self.groups or [list(some) for some in combinations(arms, self.on_offer or len(arms))]


OF_A_WHOLE_BLOCK = (
    *("trials", "set_size", "carry_on", "test_trials", "q0", "introduction"),
    *("end_at_accuracy", "end_window", "end_every"),
)
OF_A_CONTEXT = [name for name in Block.model_fields if name not in OF_A_WHOLE_BLOCK]

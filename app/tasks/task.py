"""What every task provides. The server and the simulator both play a task through this alone."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, Literal, NamedTuple, Self

from numpy.random import Generator, default_rng
from pydantic import Field, model_validator

from ..errors import PolyarmError
from .settings import Points, Settings

PRACTICE_BLOCK = 0
MAX_TRIALS = 5000

ChoiceRule = Literal["one", "subset"]
Action = Sequence[int] | None
"""The chosen arms, counted from 1, or None after a time-out."""
Draws = dict[str, Any]
"""All that chance decides about one trial, as JSON. It holds `means`, one for each arm."""
State = dict[str, Any]
"""What earlier choices in the block have changed, as JSON. It is empty when a block begins."""
Offer = dict[str, Any]
"""What the participant may see before choosing. Learners read `arms`, `initial` and `features`."""
Cells = dict[str, Any]


class IllegalActionError(PolyarmError):
    """An action that the rules do not allow on this trial."""


class ScheduledTrial(NamedTuple):
    block: int
    trial: int
    draws: Draws


class Outcome(NamedTuple):
    reward: float | None
    """None on a trial without feedback, which earns its expected reward unseen."""
    expected_reward: float
    state: State

    @property
    def earned(self) -> float:
        return self.expected_reward if self.reward is None else self.reward


class Column(NamedTuple):
    name: str
    type: Literal["string", "integer", "number", "datetime"]
    meaning: str


def arm_columns(name: str, arms: int, kind: Literal["integer", "number"], meaning: str) -> list[Column]:
    return [Column(f"{name}_{arm}", kind, f"Arm {arm}: {meaning}") for arm in range(1, arms + 1)]


def arm_cells(name: str, values: Sequence[float]) -> Cells:
    return {f"{name}_{arm}": value for arm, value in enumerate(values, 1)}


def fewest_clicks(offer: Offer, action: Sequence[int]) -> list[int]:
    """The arms to click, to get from the offer to the action."""
    opened_on = {arm for arm, on in enumerate(offer.get("initial", ()), 1) if on}
    return sorted(opened_on ^ set(action))


class Task(Settings, ABC):
    """A task's settings and its rules. As written here: pick one arm and be paid its draw."""

    choice_rule: ClassVar[ChoiceRule] = "one"

    kind: str
    """Which task this is."""
    blocks: int = Field(1, ge=1, le=100)
    """Independent stretches of trials, with a rest between them."""
    trials: int = Field(100, ge=1, le=2000)
    """Trials in each block."""
    practice_trials: int = Field(4, ge=0, le=50)
    """Trials before the comprehension check. They earn nothing and are not exported."""
    time_limit_s: float = Field(0, ge=0, le=600)
    """Seconds to choose, or 0 for no limit."""
    timeout_reward: Points = 0
    """What a time-out pays."""
    feedback_ms: int = Field(1000, ge=0, le=10_000)
    """How long the reward is shown."""
    yoked: bool = False
    """Whether all runs get the same schedule."""

    @model_validator(mode="after")
    def _fits_in_a_sitting(self) -> Self:
        if self.n_trials > MAX_TRIALS:
            raise ValueError(f"has {self.n_trials} trials; lower blocks or trials to {MAX_TRIALS} in all")
        return self

    # What each task must say.

    @property
    @abstractmethod
    def n_arms(self) -> int: ...

    @abstractmethod
    def deal_block(self, rng: Generator) -> list[Draws]:
        """Make every random draw of one block."""

    # What a task says where it differs.

    @property
    def trials_per_block(self) -> int:
        return self.trials

    def deal_practice(self, rng: Generator) -> list[Draws]:
        return self.model_copy(update={"trials": self.practice_trials}).deal_block(rng)

    def offer(self, draws: Draws, state: State) -> Offer:
        return {"arms": len(draws["means"])}

    def pay(self, draws: Draws, state: State, action: Sequence[int]) -> Outcome:
        return Outcome(draws["rewards"][action[0] - 1], draws["means"][action[0] - 1], state)

    def time_out(self, draws: Draws, state: State) -> Outcome:
        return Outcome(self.timeout_reward, self.timeout_reward, state)

    def check_clicks(self, draws: Draws, action: Action, clicks: Sequence[int]) -> None:
        """Refuse a log of clicked arms that could not have led to this action."""
        if list(clicks) != list(action or ()):
            raise IllegalActionError("The one click of a trial is on the chosen arm.")

    def columns(self) -> list[Column]:
        """The columns that this task adds to the trial table."""
        return [Column("choice", "integer", "The chosen arm; empty after a time-out")]

    def cells(self, draws: Draws, state: State, action: Action, clicks: int) -> Cells:
        """The values of those columns on one trial."""
        return {"choice": action[0] if action else None}

    def numbers(self) -> dict[str, float]:
        """What a study's texts can quote, as in `{time_limit_s}`."""
        settings = {name: value for name, value in self if type(value) in (int, float)}
        derived = {"arms": self.n_arms, "all_trials": self.n_trials, "timeout_loss": -self.timeout_reward}
        return settings | derived

    # The same for every task.

    @property
    def n_trials(self) -> int:
        return self.blocks * self.trials_per_block

    def deal(self, rng: Generator) -> list[ScheduledTrial]:
        """A run's whole schedule, practice first."""
        blocks = [self.deal_practice(rng) if self.practice_trials else []]
        blocks += [self.deal_block(rng) for _ in range(self.blocks)]
        return [
            ScheduledTrial(block, trial, draws)
            for block, dealt in enumerate(blocks, PRACTICE_BLOCK)
            for trial, draws in enumerate(dealt, 1)
        ]

    def shown(self) -> set[str]:
        """Its choice rule and what its offers hold, against which a learner's needs are held."""
        return {self.choice_rule, *self.offer(self.deal(default_rng(0))[-1].draws, {})}

    def resolve(self, draws: Draws, state: State, action: Action) -> Outcome:
        if action is None:
            if not self.time_limit_s:
                raise IllegalActionError("This task has no time limit, so a trial cannot time out.")
            return self.time_out(draws, state)
        arms = len(draws["means"])
        if len(set(action)) < len(action) or not all(1 <= arm <= arms for arm in action):
            raise IllegalActionError(f"Arms count from 1 to {arms}, and each is chosen at most once.")
        if self.choice_rule == "one" and len(action) != 1:
            raise IllegalActionError("Exactly one arm is chosen in this task.")
        return self.pay(draws, state, action)

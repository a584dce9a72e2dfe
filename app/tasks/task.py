"""The base class of every task. `stepping.py` plays a task through these methods alone."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, ClassVar, Literal, NamedTuple, Self

from numpy.random import Generator, default_rng
from pydantic import Field, model_validator

from ..errors import PolyarmError
from .ratings import MOMENTS, Rating
from .record import CHOICE, NOTHING, Action, Cells, Column, Input, Offer
from .settings import Points, Settings
from .sheet import Understanding
from .timeline import WAITS, Key, Wait, draw_waits

PRACTICE_BLOCK = 0
MAX_TRIALS = 5000
EXAMPLE_SEED = 2**63  # above any that a study can give

ChoiceRule = Literal["one", "subset"]
Draws = dict[str, Any]
"""The random draws of one trial, as JSON. They always include `means`, with a value for each arm."""
BlockState = dict[str, Any]
"""The effects of earlier choices in the block, as JSON. The state is empty when a block begins."""


class IllegalActionError(PolyarmError):
    """An action that the rules do not allow on this trial."""


class ScheduledTrial(NamedTuple):
    """A trial of a run's schedule, with its place and its random draws."""

    block: int
    trial: int
    draws: Draws


class Payout(NamedTuple):
    """The result of an action: its reward, its mean, and the state that the next trial begins with."""

    reward: float | None
    """The reward that is shown. It is None on a trial without feedback."""
    expected_reward: float
    state: BlockState
    unseen: float | None = None
    """The points that a trial without feedback earns. By default it earns its expected reward."""
    skips: int = 0
    """The number of the block's next trials that are left out."""
    credit: float = 0
    """The points that are earned, unseen, in place of the trials that are left out."""

    @property
    def earned(self) -> float:
        """Return the points that count toward the bonus, whether or not they were shown."""
        own = next(
            points for points in (self.reward, self.unseen, self.expected_reward) if points is not None
        )
        return own + self.credit


class OutcomePicture(Settings):
    reward: float = Field(0, title="Reward")
    """The reward that it stands for."""
    file: str = Field(title="File", json_schema_extra={"file": "picture"})
    """A PNG, JPEG, WebP or GIF file of the study."""
    alt: str = Field(min_length=1, max_length=200, title="Description")
    """What a screen reader says for it, as in "a smiling face"."""


class Task(Settings, ABC):
    """A task's settings and its rules. As written here: pick one arm and be paid its draw.

    A subclass declares its settings as fields, and gives `n_arms` and `deal_block`. The server deals a run's
    whole schedule at consent. On each trial it then calls `offer`, for what the browser may see, and `pay`.

    Example:
        Two arms that pay 1 or nothing::

            class Coins(Task):
                @property
                def n_arms(self):
                    return 2

                def deal_block(self, rng):
                    wins = rng.binomial(1, [0.7, 0.3], (self.trials, 2))
                    return [{"means": [0.7, 0.3], "rewards": row} for row in wins.tolist()]
    """

    choice_rule: ClassVar[ChoiceRule] = "one"
    inputs: ClassVar[Mapping[str, Input]] = NOTHING
    """The properties of arms that an offer can show, such as features, by the names that learners use."""
    own_columns: ClassVar[tuple[str, ...]] = ()
    """The columns by which this task's trial tables are recognised. NAME also covers NAME_1, NAME_2 and so
    on.
    """
    default_preset: ClassVar[str] = ""
    """The preset that supplies whatever a study file leaves out. By default it is the first by name."""
    varies_by_run: ClassVar[bool] = False
    """Whether the task overrides `for_one_run`."""
    choices: ClassVar[int] = 1
    """The number of choices in a trial. A task with two must override `after_choice`."""
    exports_means: ClassVar[bool] = True
    """Whether the trial table has a column for each arm's mean."""

    kind: str
    """Which task this is."""
    blocks: int = Field(1, ge=1, le=100)
    """Independent stretches of trials, with a rest between them."""
    trials: int = Field(100, ge=1, le=2000, title="Trials in a block")
    """Trials in each block."""
    practice_trials: int = Field(4, ge=0, le=50, title="Practice trials")
    """Trials before the comprehension check. They earn nothing and are not exported."""
    time_limit_s: float = Field(0, ge=0, le=600, title="Time limit, in seconds")
    """Seconds to choose, or 0 for no limit."""
    timeout_reward: Points = Field(0, title="Points for a missed trial")
    """What a time-out pays."""
    feedback_ms: int = Field(1000, ge=0, le=10_000, title="Reward shown for, in milliseconds")
    """How long the reward is shown."""
    fixation_ms: Wait = Field([], title="Fixation cross, in milliseconds")
    """A cross before the offer. Give one number, or the least and the most for an even jitter."""
    outcome_delay_ms: Wait = Field([], title="From choice to outcome, in milliseconds")
    """The choice stays on the screen for this long, which hides the server's reply. It can be jittered."""
    interval_ms: Wait = Field([], title="Interval after the outcome, in milliseconds")
    """An empty screen between trials. It can be jittered."""
    hide: list[Literal["total", "count", "timer", "symbol"]] = Field([], title="Hide from participants")
    """Any of the running `total`, the `count` of rounds, the `timer`, and the `symbol` beside points."""
    show_money: bool = Field(False, title="Show points as money")
    """Whether outcomes and the total are written as the bonus that they are worth."""
    outcome_pictures: list[OutcomePicture] = Field([], max_length=20, title="Pictures for outcomes")
    """Each has a `reward`, and the `file` and `alt` of a picture that is shown in place of that number."""
    response_keys: list[Key] = Field([], max_length=30, title="Keys for the arms")
    """A key for each place on the screen, in place of the numbers, such as F and J."""
    start_key: Key = Field("", title="Scanner's key")
    """A block waits for this key, unless nothing marks its start. Onsets count from the press."""
    ratings: list[Rating] = Field([], max_length=3, title="Ratings")
    """Questions within the game, such as of confidence or of mood. They have no time limit."""
    yoked: bool = Field(False, title="Same rewards for everyone")
    """Whether all runs get the same schedule."""
    seed: int | None = Field(None, ge=0, lt=2**63, title="Seed of the yoked schedule")
    """Makes a yoked schedule the same in simulations, in rehearsals and live, and in a copy of the study."""

    adapted_from: str = Field("", max_length=600, title="Paper that it is adapted from")
    """For the report's Methods: the paper, and what its task had that this one lacks."""

    @model_validator(mode="after")
    def _fits_in_a_sitting(self) -> Self:
        if self.n_trials > MAX_TRIALS:
            raise ValueError(f"has {self.n_trials} trials; lower blocks or trials to {MAX_TRIALS} in all")
        if self.seed is not None and not self.yoked:
            raise ValueError(
                "has a seed, which gives every run the same schedule; add yoked = true, or remove it"
            )
        if len({rating.name for rating in self.ratings}) < len(self.ratings):
            raise ValueError("has two ratings of one name; give each its own, such as rating_calm")
        keys = [*self.response_keys, *filter(None, [self.start_key])]
        if "" in keys or len(set(keys)) < len(keys):
            raise ValueError("gives a key twice, or an empty one; give each place and the scanner its own")
        return self

    # Every task must define these.

    @property
    @abstractmethod
    def n_arms(self) -> int: ...

    @abstractmethod
    def deal_block(self, rng: Generator) -> list[Draws]:
        """Make every random draw of one block."""

    # A task overrides these where it differs.

    @property
    def n_blocks(self) -> int:
        return self.blocks

    @property
    def trials_per_block(self) -> int:
        return self.trials

    @property
    def versions(self) -> list[str]:
        """Return the names of the block orders or schedules that are dealt out evenly to participants."""
        return [""]

    @property
    def follows_choices(self) -> bool:
        """Return whether the arms' means depend on earlier choices, so that no model can replay a person's
        trials.
        """
        return False

    @property
    def n_places(self) -> int:
        """Return the largest number of arms that are on the screen at once."""
        return self.n_arms

    @property
    def withheld(self) -> Action:
        """Return the action to record when no key is pressed, as in go/no-go. None means a time-out."""
        return None

    def carries_on(self, draws: Draws) -> bool:
        """Return whether this trial's block continues the previous one, so that learning does not start
        afresh.
        """
        return False

    def current(self, draws: Draws, state: BlockState) -> Draws:
        """Return the trial's draws as earlier choices have changed them, for example after a reversal."""
        return draws

    def after_choice(self, draws: Draws, action: Sequence[int]) -> Draws:
        """Return the draws of the second choice, which `offer`, `pay` and `cells` then get."""
        return draws

    def loss(self, draws: Draws, action: Action) -> float | None:
        """Return the loss to show beside the win, or None. The reward already has this loss taken off."""
        return None

    def for_one_run(self, dealt: list[ScheduledTrial], rng: Generator) -> list[ScheduledTrial]:
        """Return one run's copy of a yoked schedule, with whatever runs do not share, such as pictures."""
        return dealt

    def for_preview(self) -> Self:
        """Return the task for Prolific's preview, changed so that it reveals nothing of the real schedule."""
        return self.model_copy(update={"yoked": False, "seed": None})

    def deal_practice(self, rng: Generator) -> list[Draws]:
        return self.model_copy(update={"trials": self.practice_trials}).deal_block(rng)

    def offer(self, draws: Draws, state: BlockState) -> Offer:
        """Return what the participant may see before choosing, such as the arms on offer and their pictures.

        Everything in the offer but its variables reaches the browser, so it must hold no mean or reward.
        """
        return Offer(len(draws["means"]))

    def pay(self, draws: Draws, state: BlockState, action: Sequence[int]) -> Payout:
        """Return the outcome of choosing these arms: the reward, its mean, and the block's new state.

        Arms count from 1. This method must draw nothing, since all chance is in `draws`.
        """
        return Payout(draws["rewards"][action[0] - 1], draws["means"][action[0] - 1], state)

    def time_out(self, draws: Draws, state: BlockState) -> Payout:
        """Return the outcome of a trial on which no choice was made in time."""
        return Payout(self.timeout_reward, self.timeout_reward, state)

    def shown(self, draws: Draws, action: Action) -> Mapping[int, float]:
        """Return the rewards to show on individual arms after the choice, by arm."""
        return NOTHING

    def block_type(self, draws: Draws) -> str:
        return ""

    def starting_value(self, block_type: str) -> float | None:
        """Return the value that learners give an untried arm in this block type, if the task states one."""
        return None

    def fewest_clicks(self, offer: Offer, action: Sequence[int]) -> list[int]:
        """Return the arms that a simulated participant clicks to turn the offer into this action."""
        return list(action)

    def check_clicks(self, draws: Draws, action: Action, clicks: Sequence[int]) -> None:
        """Refuse a log of clicked arms that could not have led to this action."""
        if list(clicks) != list(action or ()):
            raise IllegalActionError("The one click of a trial is on the chosen arm.")

    def columns(self) -> list[Column]:
        """Return the columns that this task adds to the trial table."""
        return [CHOICE]

    def cells(self, draws: Draws, state: BlockState, action: Action, clicks: int) -> Cells:
        """Return one trial's values for the columns that only this task has."""
        return {}

    def told_constants(self) -> dict[str, float]:
        """Return the learners' constants that participants are told, such as the chance of a transition."""
        return {}

    def numbers(self) -> dict[str, float]:
        """Return the numbers that a study's texts can quote, as in `{time_limit_s}`."""
        settings = {name: value for name, value in self if type(value) in (int, float)}
        derived = {"arms": self.n_arms, "all_trials": self.n_trials, "timeout_loss": -self.timeout_reward}
        derived["any_rating"] = bool(self.ratings)
        return settings | derived

    def passages(self) -> dict[str, str]:
        """Return the Markdown texts among the settings, by the names under which the task's script shows
        them.
        """
        return {}

    def for_script(self) -> dict[str, Any]:
        """Return the settings that are sent to the browser."""
        told = (
            "choice_rule",
            "time_limit_s",
            "feedback_ms",
            "blocks",
            "trials",
            "trials_per_block",
            "practice_trials",
            "hide",
            "response_keys",
            "start_key",
            "withheld",
        )
        pictures = [picture.model_dump() for picture in self.outcome_pictures]
        return {name: getattr(self, name) for name in told} | {"outcome_pictures": pictures}

    def rules_in_play(self) -> dict[str, Any]:
        """Return the settings that cannot change once a live run has begun."""
        return self.model_dump()

    def flaws(self) -> Iterable[str]:
        """Yield each reason to refuse saving these settings. A study that is already stored still opens."""
        own = {column.name for column in self.columns()}
        for column in (column for column in self.later_columns if column.name in own):
            yield f"has a rating and another column that are both named {column.name}; rename one"
        for rating in (rating for rating in self.ratings if rating.every[0] > self.trials_per_block):
            yield f"asks for {rating.name} every {rating.every[0]} trials, which no block reaches; ask sooner"
        if self.ratings and self.start_key and len(self.response_keys) < 2:
            yield "has ratings in a scanner; give response_keys, of which the first two move a rating"
        if self.response_keys and len(self.response_keys) != self.n_places:
            yield f"has {len(self.response_keys)} response_keys; give {self.n_places}, one for each place"

    def understanding(self) -> Understanding | None:
        """Return a description of how the task read its schedule file, or None if it has no such file."""
        return None

    def for_bots(self) -> dict[str, Any]:
        """Return the settings that are sent to a rehearsal's bots."""
        return self.model_dump()

    def example(self) -> Offer:
        """Return an offer for the pictures in the instructions. It is unrelated to any run's schedule."""
        task = self.model_copy(update={"trials": 1, "blocks": 1, "practice_trials": 0})
        return task.offer(task.deal(default_rng(EXAMPLE_SEED))[0].draws, {})

    def pictured(self, reward: float) -> float | None:
        """Return the reward that an instruction's picture shows, where its study file asks for this one."""
        return reward

    def previewed(self) -> Offer:
        """Return an example offer for the experimenter, who may see what the instructions must hide."""
        return self.example()

    # These are the same for every task.

    @property
    def n_trials(self) -> int:
        return self.blocks * self.trials_per_block

    @property
    def steps(self) -> int:
        """Return the largest number of steps in a trial, counting choices and ratings."""
        return self.choices + len(self.ratings)

    @cached_property
    def ratings_in_order(self) -> list[Rating]:
        return sorted(self.ratings, key=lambda rating: MOMENTS.index(rating.when))

    @property
    def later_columns(self) -> list[Column]:
        """Return the trial table's columns for a second choice's response time and for the ratings."""
        time = Column("second_rt_ms", "number", "Milliseconds to the second choice; empty after a reload")
        return [time] * (self.choices - 1) + [
            column for rating in self.ratings for column in rating.columns()
        ]

    def deal(self, rng: Generator, version: int = 0) -> list[ScheduledTrial]:
        """Return a run's whole schedule, beginning with the practice."""
        blocks = [self.deal_practice(rng) if self.practice_trials else []]
        blocks += [self.deal_block(rng) for _ in range(self.blocks)]
        dealt = [
            ScheduledTrial(block, trial, draws)
            for block, trials in enumerate(blocks, PRACTICE_BLOCK)
            for trial, draws in enumerate(trials, 1)
        ]
        return self.with_timeline(dealt, rng)

    @property
    def waits(self) -> list[Column]:
        """Return a column for each configured delay."""
        return [column for column in WAITS if getattr(self, column.name)]

    def with_timeline(self, dealt: list[ScheduledTrial], rng: Generator) -> list[ScheduledTrial]:
        """Return the schedule with each trial's delays drawn and added to its draws, under `timeline`."""
        drawn = {name: draw_waits(getattr(self, name), len(dealt), rng) for name, *_ in self.waits}
        if not drawn:
            return dealt
        return [
            scheduled._replace(draws=scheduled.draws | {"timeline": dict(zip(drawn, waits, strict=True))})
            for scheduled, *waits in zip(dealt, *drawn.values(), strict=True)
        ]

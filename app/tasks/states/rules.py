"""A first choice leads to a state, in which a second choice pays (Daw et al., 2011; Kool et al., 2016)."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, ClassVar, Literal, Self

import numpy as np
from numpy.random import Generator, default_rng
from numpy.typing import NDArray
from pydantic import Field, model_validator

from ..record import (
    MAX_SECOND_ARMS,
    MAX_STATES,
    Action,
    Cells,
    Column,
    Offer,
    arm_columns,
    offered_columns,
)
from ..settings import Points, Settings, Spread
from ..task import EXAMPLE_SEED, BlockState, Draws, Payout, ScheduledTrial, Task

SHAPES = 16
"""How many different pictures the script can draw."""


class StartState(Settings):
    name: str = Field(pattern=r"^[A-Za-z][A-Za-z0-9_-]{0,39}$")
    """What the export calls it. Participants never see this."""
    leads_to: list[str] = Field(min_length=2, max_length=4, title="Where each arm usually leads")
    """For each of its arms, the name of a second state. Each new name makes another state."""


class States(Task):
    """Start in one of the start states, pick an arm, reach a second state, and pick one of its arms.

    The start states' arms are numbered on from one to the next. The means of the second states' arms walk.
    """

    choices: ClassVar[int] = 2
    default_preset: ClassVar[str] = "two-step"
    own_columns: ClassVar[tuple[str, ...]] = ("second_choice", "second_arms", "n_states", "common_state")

    trials: int = Field(201, ge=1, le=2000)
    starts: list[StartState] = Field(
        [StartState(name="start", leads_to=["first", "second"])],
        min_length=1,
        max_length=3,
        title="Start states",
    )
    """The states in which a trial can start, each as often. They lead to the second states."""
    transition: float = Field(0.7, gt=0.5, le=1, title="Chance of the usual transition")
    """Otherwise an arm leads to any other second state, each as often."""
    second_arms: int = Field(2, ge=1, le=MAX_SECOND_ARMS, title="Arms in each second state")
    """With 1, the participant only collects the reward."""
    rewards: Literal["binary", "points"] = "binary"
    """Whether an arm pays 1 with a chance that walks, or pays a number of points that walks."""
    walk_low: float = Field(0.25, ge=-1_000_000, title="Lowest chance or points")
    """The walk is reflected here."""
    walk_high: float = Field(0.75, le=1_000_000, title="Highest chance or points")
    """The walk is reflected here too."""
    walk_sd: Spread = Field(0.025, title="Drift on each trial")
    """The SD of a step of the walk."""
    timeout_reward: Points = Field(0, title="Points for a missed trial, at most")
    """What a time-out at either step pays, or the least that an arm can pay if that is less."""

    @model_validator(mode="after")
    def _can_be_played(self) -> Self:
        names = [start.name for start in self.starts]
        if len(set(names)) < len(names) or set(names) & set(self.second_states):
            raise ValueError("has a state twice, or one that both starts a trial and is led to; rename it")
        if len({name.casefold() for name in self.second_states}) < len(self.second_states):
            raise ValueError("has states whose names differ only in their capitals; spell them alike")
        if not 2 <= len(self.second_states) <= MAX_STATES:
            raise ValueError(
                f"has arms that lead to {len(self.second_states)} states; give 2 to {MAX_STATES}"
            )
        if self.n_arms + len(self.second_states) * self.second_arms > SHAPES:
            raise ValueError(f"has more than {SHAPES} arms in all its states; give fewer")
        if self.walk_low >= self.walk_high:
            raise ValueError("has walk_low at or above walk_high; give a range such as 0.25 to 0.75")
        if self.rewards == "binary" and not 0 <= self.walk_low < self.walk_high <= 1:
            raise ValueError('has chances outside 0 to 1; give such chances, or rewards = "points"')
        return self

    @cached_property
    def second_states(self) -> list[str]:
        return list(dict.fromkeys(name for start in self.starts for name in start.leads_to))

    @cached_property
    def common_states(self) -> list[int]:
        """Return the second state to which each first arm usually leads, counted from 1."""
        return [self.second_states.index(name) + 1 for start in self.starts for name in start.leads_to]

    @property
    def n_arms(self) -> int:
        return len(self.common_states)

    @property
    def n_places(self) -> int:
        return max(self.second_arms, *(len(start.leads_to) for start in self.starts))

    @property
    def follows_choices(self) -> bool:
        return True

    @property
    def paid_for_missing(self) -> float:
        return min(self.timeout_reward, 0 if self.rewards == "binary" else round(self.walk_low))

    # Dealing.

    def deal(self, rng: Generator, version: int = 0) -> list[ScheduledTrial]:
        """Return a run's schedule with a picture for each arm. The practice's second states have letters."""
        first, second = np.split(rng.permutation(SHAPES), [self.n_arms])
        shapes = {"shapes": first.tolist(), "second_shapes": self._in_states(second).tolist()}
        colours = {"colours": rng.permutation(len(self.second_states)).tolist()}
        return [
            due._replace(draws=due.draws | colours | (shapes if due.block else {"shapes": shapes["shapes"]}))
            for due in super().deal(rng)
        ]

    def _in_states(self, values: NDArray[Any]) -> NDArray[Any]:
        return values[: len(self.second_states) * self.second_arms].reshape(-1, self.second_arms)

    def deal_block(self, rng: Generator) -> list[Draws]:
        count, first_arms = len(self.second_states), np.cumsum([0, *(len(s.leads_to) for s in self.starts)])
        chances = np.full((self.n_arms, count), (1 - self.transition) / (count - 1))
        chances[range(self.n_arms), np.subtract(self.common_states, 1)] = self.transition
        starts = rng.permutation(np.resize(rng.permutation(len(self.starts)), self.trials))
        block = []
        for start, means in zip(starts.tolist(), self._walk(rng), strict=True):
            rewards = rng.random(means.shape) < means if self.rewards == "binary" else means
            reached = (rng.random((self.n_arms, 1)) > chances.cumsum(axis=1)[:, :-1]).sum(axis=1) + 1
            block.append(
                {
                    "start": start,
                    "offered": (rng.permutation(range(*first_arms[start : start + 2])) + 1).tolist(),
                    "means": (chances @ means.max(axis=1)).round(4).tolist(),
                    "reached": reached.tolist(),
                    "second_offered": (rng.permutation(self.second_arms) + 1).tolist(),
                    "second_means": means.tolist(),
                    "second_rewards": rewards.astype(int).tolist(),
                }
            )
        return block

    def _walk(self, rng: Generator) -> NDArray[np.float64]:
        """Return the second arms' means on each trial: trial × state × arm."""
        shape, span = (len(self.second_states), self.second_arms), self.walk_high - self.walk_low
        free = rng.uniform(0, span, shape) + rng.normal(0, self.walk_sd, (self.trials, *shape)).cumsum(axis=0)
        reflected: NDArray[np.float64] = self.walk_high - np.abs(free % (2 * span) - span)
        return reflected.round(4 if self.rewards == "binary" else 0) + 0.0

    # Playing.

    def after_choice(self, draws: Draws, action: Sequence[int]) -> Draws:
        return draws | {"chosen": action[0], "state": draws["reached"][action[0] - 1]}

    def offer(self, draws: Draws, state: BlockState) -> Offer:
        if "state" not in draws:
            known = {"common_state": self.common_states, "n_states": len(self.second_states)}
            shapes = [draws["shapes"][arm - 1] for arm in draws["offered"]] if "shapes" in draws else []
            variables = known | {"second_arms": self.second_arms}
            return Offer(self.n_arms, draws["offered"], display={"shapes": shapes}, variables=variables)
        place, offered = draws["state"] - 1, draws["second_offered"]
        display = {"colour": draws["colours"][place], "came_by": draws["shapes"][draws["chosen"] - 1]}
        if "second_shapes" in draws:
            display["shapes"] = [draws["second_shapes"][place][arm - 1] for arm in offered]
        else:
            display["letters"] = [chr(ord("A") + place * self.second_arms + arm - 1) for arm in offered]
            if self.transition < 1:
                display["is_usual"] = draws["state"] == self.common_states[draws["chosen"] - 1]
        return Offer(self.second_arms, offered, display=display, variables={"state": draws["state"]})

    def pay(self, draws: Draws, state: BlockState, action: Sequence[int]) -> Payout:
        """Return the outcome of the second choice. Given a first choice, assume the state's first arm."""
        if "state" not in draws:
            return self.pay(draws | {"state": draws["reached"][action[0] - 1]}, state, [1])
        place, arm = draws["state"] - 1, action[0] - 1
        return Payout(draws["second_rewards"][place][arm], draws["second_means"][place][arm], state)

    def time_out(self, draws: Draws, state: BlockState) -> Payout:
        return Payout(self.paid_for_missing, self.paid_for_missing, state)

    # What it tells the texts and the trial table.

    def told_constants(self) -> dict[str, float]:
        return {"transition": self.transition}

    def numbers(self) -> dict[str, float]:
        return super().numbers() | {
            "timeout_reward": self.paid_for_missing,
            "n_states": len(self.second_states),
            "usual_in_ten": round(10 * self.transition, 1),
            "by_chance": self.transition < 1,
            "several_starts": len(self.starts) > 1,
            "second_choice": self.second_arms > 1,
            "pays_by_chance": self.rewards == "binary",
            "any_drift": self.walk_sd > 0,
        }

    def example(self) -> Offer:
        """Return an offer with letters, as the run's own pictures are not yet known."""
        offered = list(range(1, len(self.starts[0].leads_to) + 1))
        leads_to = [state - 1 for state in self.common_states[: len(offered)]]
        display = {"letters": list("WXYZ"[: len(offered)]), "leads_to": leads_to}
        return Offer(self.n_arms, offered, display=display)

    def previewed(self) -> Offer:
        return self.offer(self.deal(default_rng(EXAMPLE_SEED))[-1].draws, {})

    def columns(self) -> list[Column]:
        places = max(len(start.leads_to) for start in self.starts)
        means = [
            Column(f"state_{state}_mean_{arm}", "number", f"State {state}, arm {arm}: its true mean")
            for state in range(1, len(self.second_states) + 1)
            for arm in range(1, self.second_arms + 1)
        ]
        numbered = ", ".join(f"{number} is {name}" for number, name in enumerate(self.second_states, 1))
        return [
            *super().columns(),
            *offered_columns(places),
            Column("start_state", "string", "The state in which the trial began"),
            Column("state", "integer", f"The second state that was reached: {numbered}"),
            Column("transition", "string", "common or rare"),
            Column("second_choice", "integer", "The arm that was chosen in that state"),
            Column("second_place", "integer", "That arm's place on the screen"),
            Column("second_arms", "integer", "The arms that each second state has"),
            Column("n_states", "integer", "The second states that there are"),
            *arm_columns("common_state", self.n_arms, "integer", "the state to which it usually leads"),
            *means,
        ]

    def cells(self, draws: Draws, state: BlockState, action: Action, clicks: int) -> Cells:
        cells: Cells = {
            f"state_{number}_mean_{arm}": mean
            for number, means in enumerate(draws["second_means"], 1)
            for arm, mean in enumerate(means, 1)
        }
        cells["start_state"] = self.starts[draws["start"]].name
        if "state" in draws:
            is_common = draws["state"] == self.common_states[draws["chosen"] - 1]
            cells |= {"state": draws["state"], "transition": "common" if is_common else "rare"}
        if action:
            cells |= {
                "second_choice": action[0],
                "second_place": draws["second_offered"].index(action[0]) + 1,
            }
        return cells


TASK = States

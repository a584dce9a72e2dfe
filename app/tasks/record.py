"""The trial record: what happened on one trial, and its columns in the trial table.

The server and the simulator write it, the reader brings any lab's file to its columns, and a fit reads those.
"""

from collections.abc import Mapping, Sequence
from functools import cache
from types import MappingProxyType
from typing import Any, Literal, NamedTuple, Self

MAX_ARMS = 100
MAX_TILES = 400
"""The greatest number of tiles in a grid. Tiles have no columns of their own."""
MAX_STATES, MAX_SECOND_ARMS = 4, 4
"""The states to which a first choice can lead, and the arms of each."""
GRID_SIZE = ("grid_width", "grid_height")
"""The columns by which a table's arms are the tiles of a grid, numbered row by row."""
TRAINING, TEST = "training", "test"

Action = Sequence[int] | None
"""The chosen arms, counted from 1, or None after a time-out."""
Cells = dict[str, Any]
NOTHING: Mapping[Any, Any] = MappingProxyType({})


class Input(NamedTuple):
    """Numbers that the participant can see for each arm. A task declares them, and a learner needs them."""

    columns: tuple[str, ...]
    """The input's names in a learner's `offer`. In the trial table, each is NAME_1 to NAME_K."""
    meaning: str
    is_flag: bool = False
    identifies_arms: bool = False
    """Whether an arm with other numbers is another arm."""
    usual_learners: tuple[str, ...] = ()
    """The learners to fit to a table that has this input, if the user names none."""


class Offer(NamedTuple):
    """What the participant may see before choosing."""

    arms: int
    offered: Sequence[int] = ()
    """The arms that can be chosen, in their order on the screen; empty if all can."""
    forced_arm: int | None = None
    context: str = ""
    """Which of several interleaved problems this is. Each is learned by itself."""
    phase: str = ""
    """TEST if the choice is to be predicted and not fitted."""
    new_arms: bool = False
    """Whether a test's arms are not those of the training."""
    inputs: Mapping[str, Sequence[Any]] = NOTHING
    """By the name of an `Input`: a number for each arm, or a row of numbers if it has several columns."""
    display: Mapping[str, Any] = NOTHING
    """Whatever else the task's script needs."""
    variables: Mapping[str, Any] = NOTHING
    """Further columns of the trial table: a value, or a list with one for each arm. No browser gets them."""

    @property
    def on_offer(self) -> Sequence[int]:
        return self.offered or range(1, self.arms + 1)

    def as_json(self) -> dict[str, Any]:
        """Return the offer as the browser gets it: one flat object, without empty fields or variables."""
        return {name: getattr(self, name) for name in _PLAIN if getattr(self, name)} | {
            **self.inputs,
            **self.display,
        }

    @classmethod
    def from_json(cls, offer: Mapping[str, Any]) -> Self:
        """Rebuild an offer from its JSON. Every key that is not a field becomes an input."""
        rest = {name: value for name, value in offer.items() if name not in _PLAIN}
        return cls(**{name: offer[name] for name in _PLAIN if name in offer}, inputs=rest)


_PLAIN = [name for name in Offer._fields if name not in ("inputs", "display", "variables")]


def needs_variable(name: str, is_of_arms: bool) -> str:
    """Return the name of the model requirement for a variable, such as "amount of each arm"."""
    return f"{name} of each arm" if is_of_arms else f"{name} of the trial"


def variable_cells(variables: Mapping[str, Any]) -> Cells:
    cells: Cells = {}
    for name, value in variables.items():
        cells |= arm_cells(name, value) if isinstance(value, list) else {name: value}
    return cells


class TrialRecord(NamedTuple):
    block: int
    trial: int
    offer: Offer
    chosen: Action
    reward: float | None
    """None on a trial without feedback."""
    shown: Mapping[int, float]
    """The reward that the participant saw for each arm, where more than the sum was shown."""
    means: Sequence[float]
    expected_reward: float
    block_type: str
    details: Cells
    """The cells of the task's own columns."""

    def cells(self) -> Cells:
        """Return this trial's row of the trial table. A table keeps only the columns that its task lists."""
        offer, chosen = self.offer, self.chosen
        return {
            **variable_cells(offer.variables),
            "block": self.block,
            "trial": self.trial,
            "block_type": self.block_type,
            "context": offer.context,
            "phase": offer.phase or TRAINING,
            "forced": int(offer.forced_arm is not None),
            "timed_out": int(chosen is None),
            "choice": chosen[0] if chosen else None,
            "reward": self.reward,
            "expected_reward": self.expected_reward,
            **arm_cells("offered", offer.on_offer),
            **arm_cells("mean", self.means),
            **{f"shown_{arm}": reward for arm, reward in self.shown.items()},
            **self.details,
        }


class Column(NamedTuple):
    name: str
    type: Literal["string", "integer", "number", "datetime"]
    meaning: str


def arm_columns(name: str, arms: int, kind: Literal["integer", "number"], meaning: str) -> list[Column]:
    return [Column(f"{name}_{arm}", kind, f"Arm {arm}: {meaning}") for arm in range(1, arms + 1)]


def arm_cells(name: str, values: Sequence[Any]) -> Cells:
    return dict(zip(_arm_names(name, len(values)), values, strict=False))


@cache
def _arm_names(name: str, arms: int) -> list[str]:
    return [f"{name}_{arm}" for arm in range(1, arms + 1)]


# The record's columns that only some tasks use. A task lists those that it does.

CHOICE = Column("choice", "integer", "The chosen arm; empty after a time-out")
BLOCK_TYPE = Column("block_type", "string", "The name of the block's kind")
CONTEXT = Column("context", "string", "Which of several interleaved problems; each is learned by itself")
PHASE = Column(
    "phase", "string", "training, or test: a choice without feedback that is predicted, not fitted"
)
CARRY_ON = Column("carry_on", "integer", "1 if learning goes on from the block before")
FORCED = Column("forced", "integer", "1 if the participant was told which arm to pick")


def offered_columns(places: int) -> list[Column]:
    meaning = "The arms on offer, in their order on the screen"
    return [Column(f"offered_{place}", "integer", meaning) for place in range(1, places + 1)]


def shown_columns(arms: int) -> list[Column]:
    return arm_columns("shown", arms, "number", "the reward that was shown for it; else empty")

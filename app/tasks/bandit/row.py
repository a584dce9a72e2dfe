"""One trial of the general bandit. Settings and schedule files are both compiled into these rows."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

from ..record import NOTHING
from ..task import Draws

Feedback = Literal["chosen", "all", "none"]
OfEachArm = Sequence[Any]
"""A number for each arm. A schedule file may leave that of an arm which is not on offer as None."""
OF_EACH_ARM = ("means", "rewards", "amounts", "chances", "losses")


class Goal(NamedTuple):
    """A trial's part in the criterion that can end its block's training."""

    turn: int
    """Its place in the block, from 1."""
    problem: int
    """Which of the block's `problems` it is of. Each context and each group of arms is one."""
    problems: int
    accuracy: float
    window: int
    skips: int
    """The trials that are left out if the criterion is met now, or 0 if it is not checked now."""
    credit: float
    """What the best choices on those would earn."""


class Row(NamedTuple):
    """A field's name is the key under which runs have stored it, so it never changes."""

    # What the arms pay.
    means: OfEachArm
    rewards: OfEachArm = ()
    """Empty until they are drawn. From then on, these and the means are net of any losses."""
    amounts: OfEachArm = ()
    chances: OfEachArm = ()
    losses: OfEachArm = ()
    means_are_draws: bool = False
    """Whether a file gave only the draws, which then stand in for the means."""
    deck: int = 0
    """The block of the schedule file whose rows are each arm's cards, if the arms are decks."""

    # What is asked, and what is shown.
    offered: Sequence[int] = ()
    """In their order on the screen."""
    placed: bool = False
    """Whether that order is settled, and is not to be shuffled."""
    forced_arm: int | None = None
    feedback: Feedback = "chosen"
    cued: bool = False
    """Whether the arms are responses to one picture."""
    pictures: Sequence[str] = ()
    labels: Sequence[str] = ()
    cue_shown: str = ""
    timeline: Mapping[str, int] = NOTHING

    # What it belongs to.
    schedule: str = ""
    block_type: str = ""
    context: str = ""
    cue: str = ""
    """The number by which the browser knows the context."""
    learned_together: bool = False
    """Whether a test will pair the arms of different contexts, so that one learner must know them all."""
    phase: str = ""
    variables: Mapping[str, Any] = NOTHING
    carries_on: bool = False
    movable: bool = False
    """Whether each run plays the blocks in an order of its own."""

    # How earlier choices change it.
    criterion: Sequence[int] = ()
    """For a reversal: how many correct choices, and among how many."""
    goal: Sequence[Any] = ()
    """The fields of a `Goal`."""

    # Its place in the run.
    game: int = 0
    """Its game's number, if not its block's. For participants, a block that goes on is the same game."""
    round: int = 0
    rounds: int = 0
    """In its block, or 0 if that depends on the choices."""
    introduces: bool = False
    starts_test: bool = False
    pictures_again: bool = False

    # Only while it is dealt.
    numbers: Sequence[int] = ()
    """Each arm's number, in the order in which the settings list the arms."""
    group: int = 0

    def stored(self) -> Draws:
        """Return it as JSON, without what is not in use."""
        return {name: value for name, value in zip(_STORED, self, strict=False) if value}

    @property
    def offered_means(self) -> list[float]:
        return [self.means[arm - 1] for arm in self.offered]

    def is_best(self, arm: int) -> bool:
        return bool(self.means[arm - 1] == max(self.offered_means))

    def of_each_arm(self) -> dict[str, OfEachArm]:
        """Return those of OF_EACH_ARM that it has."""
        return {name: values for name in OF_EACH_ARM if (values := getattr(self, name))}

    def with_fields(self, fields: Mapping[str, Any]) -> "Row":
        return self._replace(**fields)


_STORED = Row._fields[: Row._fields.index("numbers")]

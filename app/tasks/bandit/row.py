"""One trial of the general bandit. Settings and schedule files are both compiled into these rows."""

from collections.abc import Iterable, Mapping, Sequence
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
    """The trial's place in the block, from 1."""
    problem: int
    """The trial's problem, as an index. Each context and each group of arms is one problem."""
    problems: int
    accuracy: float
    window: int
    skips: int
    """The trials that are left out if the criterion is met now, or 0 if it is not checked now."""
    credit: float
    """The points that the best choices on the skipped trials would earn."""


class Row(NamedTuple):
    """One trial of the general bandit. Runs store these fields by name, so never rename one."""

    # What the arms pay.
    means: OfEachArm
    rewards: OfEachArm = ()
    """The rewards are empty until they are drawn. They and the means are then net of any losses."""
    amounts: OfEachArm = ()
    chances: OfEachArm = ()
    losses: OfEachArm = ()
    means_are_draws: bool = False
    """Whether a file gave only the draws, which then stand in for the means."""
    deck: int = 0
    """The block of the schedule file whose rows are each arm's cards, if the arms are decks."""

    # What is asked, and what is shown.
    offered: Sequence[int] = ()
    """The arms on offer, in their order on the screen."""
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
    """The number of rounds in the block, or 0 if that depends on the choices."""
    introduces: bool = False
    starts_test: bool = False
    pictures_again: bool = False

    # Only while it is dealt.
    numbers: Sequence[int] = ()
    """Each arm's number, in the order in which the settings list the arms."""
    group: int = 0

    def stored(self) -> Draws:
        """Return the row as JSON for the database, without its empty fields."""
        return {name: value for name, value in zip(_STORED, self, strict=False) if value}

    @property
    def offered_means(self) -> list[float]:
        return [self.means[arm - 1] for arm in self.offered]

    def is_best(self, arm: int) -> bool:
        return bool(self.means[arm - 1] == max(self.offered_means))

    def of_each_arm(self) -> dict[str, OfEachArm]:
        """Return the row's non-empty fields that have a value for each arm, such as its means."""
        return {name: values for name in OF_EACH_ARM if (values := getattr(self, name))}

    def with_fields(self, fields: Mapping[str, Any]) -> "Row":
        return self._replace(**fields)


_STORED = Row._fields[: Row._fields.index("numbers")]


BY_FIELD = {
    **{name: name for name in ("schedule", "block_type", "context", "phase", "labels")},
    **{name: name for name in ("amounts", "chances", "losses", "criterion", "deck")},
    "forced_arm": "forced",
    "cue_shown": "cue",
    "goal": "early_end",
    "cued": "cued",
}
BY_FEEDBACK = {"chosen": "feedback", "all": "full_feedback", "none": "unseen"}


def uses_of(blocks: Iterable[list[Row]]) -> set[str]:
    """Return the names of the features that these rows use, such as "forced" or "full_feedback"."""
    uses = set()
    for block in blocks:
        fields = dict(zip(Row._fields, zip(*block, strict=True), strict=True))
        uses |= {use for name, use in BY_FIELD.items() if any(fields[name])}
        uses |= {BY_FEEDBACK[feedback] for feedback in set(fields["feedback"])}
        if len({(row.context, frozenset(row.offered)) for row in block if not row.phase}) > 1:
            uses.add("turns")
    return uses


def changes_in(block: list[Row]) -> set[str]:
    """Return how a schedule's means change in a block: "drift" if on most trials, "reversal" if on some."""
    latest: dict[tuple[str, int], float] = {}
    changes = []
    for row in (trial for trial in block if not trial.phase):
        for arm in row.offered:
            key, mean = (row.context, arm), (row.chances or row.means)[arm - 1]
            if key in latest:
                changes.append(latest[key] != mean)
            latest[key] = mean
    return {"drift" if sum(changes) > len(changes) / 2 else "reversal"} if any(changes) else set()

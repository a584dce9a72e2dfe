"""The steps of a trial: its choices, and then its ratings. Each step is dealt, answered and stored by itself.

Every trial of a task takes `task.steps` positions in the schedule, whether or not it asks for them all.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple, Self

from numpy.random import Generator

from .ratings import Rating
from .record import Action, Cells
from .task import BlockState, Draws, ScheduledTrial, Task

STEP = "step of the trial"
"""The key under which a step's draws hold its place in the trial, and the places of all that are asked."""
CHOSEN = "choices of the trial"
"""The key under which a block's state holds the actions of a trial that is under way."""


def in_steps(task: Task, dealt: Sequence[ScheduledTrial], rng: Generator) -> dict[int, ScheduledTrial]:
    """Return each step of a schedule by its position."""
    if task.steps == 1:
        return dict(enumerate(dealt))
    rated = {
        block: [rating.draw_trials(count, rng) for rating in task.ratings_in_order]
        for block, count in Counter(due.block for due in dealt).items()
    }
    steps = {}
    for number, due in enumerate(dealt):
        ratings = [
            place for place, trials in enumerate(rated[due.block], task.choices) if due.trial in trials
        ]
        asked = [*range(task.choices), *ratings]
        for place in asked:
            steps[number * task.steps + place] = due._replace(draws=due.draws | {STEP: [place, asked]})
    return steps


def as_trials(steps: Iterable[ScheduledTrial]) -> list[ScheduledTrial]:
    """Return the schedule that these steps were made from."""
    return [due._replace(draws=_without(due.draws, STEP)) for due in steps if not place_of(due)]


def place_of(due: ScheduledTrial) -> int:
    """Return the place of a step in its trial, from 0."""
    return int(due.draws[STEP][0]) if STEP in due.draws else 0


class Progress(NamedTuple):
    """How far a trial has come."""

    task: Task
    place: int
    asked: Sequence[int]
    actions: Sequence[Action]
    """The actions of the trial's choices so far, as they were counted."""
    draws: Draws
    """The trial's draws, as they were dealt."""
    state: BlockState
    """The task's state as the trial began."""

    @classmethod
    def of(cls, task: Task, due: ScheduledTrial, state: BlockState) -> Self:
        if STEP not in due.draws:
            return cls(task, 0, [0], [], due.draws, state)
        place, asked = due.draws[STEP]
        return cls(
            task, place, asked, state.get(CHOSEN, []), _without(due.draws, STEP), _without(state, CHOSEN)
        )

    @property
    def rating(self) -> Rating | None:
        """Return the rating that this step asks for, or None if the step is a choice."""
        return self._rating_at(self.place)

    @property
    def is_missed(self) -> bool:
        return None in self.actions

    def after(self, action: Action) -> Self:
        """Return the progress once this step is answered. A rating adds no action."""
        return self if self.rating else self._replace(actions=[*self.actions, action])

    def latest(self, first: Draws) -> Draws:
        """Return the draws of the choice that is due or was last made, given the first choice's draws."""
        action = self.actions[0] if self.place and self.task.choices > 1 else None
        return self.task.after_choice(first, action) if action else first

    @property
    def following(self) -> int | None:
        """Return the place of the trial's next step, or None. A miss keeps only standalone ratings."""
        for place in self.asked:
            rating = self._rating_at(place) if place > self.place else None
            if place > self.place and (not self.is_missed or (rating and rating.when == "by_itself")):
                return place
        return None

    @property
    def pays(self) -> bool:
        """Return whether the trial's outcome is shown once this step is answered."""
        following = self.following
        return self._precedes_outcome(self.place) and not (following and self._precedes_outcome(following))

    def _precedes_outcome(self, place: int) -> bool:
        return not (rating := self._rating_at(place)) or rating.when == "before_outcome"

    def _rating_at(self, place: int) -> Rating | None:
        return self.task.ratings_in_order[place - self.task.choices] if place >= self.task.choices else None


def joined(steps: Iterable[Cells]) -> Iterator[Cells]:
    """Yield a row for each trial, by joining the cells of its steps. A trial that was never paid has none."""
    for _, of_trial in groupby(steps, itemgetter("block", "trial")):
        parts = sorted(of_trial, key=lambda cells: "timed_out" not in cells)
        if "timed_out" in parts[0]:
            row = {name: cell for cells in parts for name, cell in cells.items()} if parts[1:] else parts[0]
            if parts[1:] and "reloads" in row:
                row["reloads"] = sum(cells.get("reloads") or 0 for cells in parts)
            yield row | {"rt_ms": None} if row["timed_out"] else row


def _without(values: dict[str, object], key: str) -> dict[str, object]:
    return {name: value for name, value in values.items() if name != key}

"""A rating that any task can ask for within its trials, such as of confidence or of mood."""

from itertools import accumulate
from typing import Annotated, Literal, Self

from numpy.random import Generator
from pydantic import BeforeValidator, Field, model_validator

from .record import Column
from .settings import Settings
from .timeline import as_list

MOST_BUTTONS, MOST_POINTS = 11, 1001
MOMENTS = ("before_outcome", "after_outcome", "by_itself")
Bound = Annotated[float, Field(ge=-1_000_000, le=1_000_000)]


class Rating(Settings):
    name: str = Field("rating", pattern=r"^(rating|rating_[a-z][a-z0-9_]{0,30})$")
    """Names its column: `rating`, which is the one that models explain, or a name such as `rating_calm`."""
    question: str = Field(min_length=1, max_length=500)
    """What is asked, as in "How happy are you right now?"."""
    when: Literal["before_outcome", "after_outcome", "by_itself"] = Field("by_itself", title="When")
    """Between the choice and its outcome; beneath the outcome; or on a screen of its own after the trial."""
    every: Annotated[list[Annotated[int, Field(ge=1, le=2000)]], BeforeValidator(as_list)] = Field(
        [1], min_length=1, max_length=2, title="Asked every so many trials"
    )
    """One number, or the least and the most for a gap that varies."""
    kind: Literal["slider", "scale"] = "slider"
    """A slider without a starting position, or a button for each point."""
    lowest: Bound = Field(0, title="Lowest rating")
    """The number at the left end."""
    highest: Bound = Field(100, title="Highest rating")
    """The number at the right end."""
    step: float = Field(1, gt=0, title="Step between ratings")
    """The distance between two neighbouring ratings."""
    low_label: str = Field("", max_length=100, title="Words at the left end")
    """If there are none, the number is shown."""
    high_label: str = Field("", max_length=100, title="Words at the right end")
    """If there are none, the number is shown."""

    @model_validator(mode="after")
    def _has_points(self) -> Self:
        steps, most = (self.highest - self.lowest) / self.step, self.most_points
        if not 1 <= steps < most or abs(steps - round(steps)) > 1e-6:
            raise ValueError(
                f"goes from {self.lowest:g} to {self.highest:g} in steps of {self.step:g}; "
                f"give ends and a step that make 2 to {most:,} points of a {self.kind}"
            )
        if self.every != sorted(self.every):
            raise ValueError(f"has every = {self.every}; give the least first")
        return self

    @property
    def most_points(self) -> int:
        return MOST_BUTTONS if self.kind == "scale" else MOST_POINTS

    def nearest(self, number: float) -> float:
        """Return the point of the rating scale that is nearest to a number."""
        inside = min(max(number, self.lowest), self.highest)
        return round(self.lowest + round((inside - self.lowest) / self.step) * self.step, 9)

    def draw_trials(self, count: int, rng: Generator) -> set[int]:
        """Draw the trials, counted from 1, on which this rating is asked in a block of `count` trials."""
        gaps = rng.integers(self.every[0], self.every[-1], count, endpoint=True).tolist()
        return {trial for trial in accumulate(gaps) if trial <= count}

    def columns(self) -> list[Column]:
        meaning = f"From {self.lowest:g} to {self.highest:g}; empty where it was not asked: {self.question}"
        time = "Milliseconds until that rating was confirmed; empty after a reload"
        return [Column(self.name, "number", meaning), Column(f"{self.name}_rt_ms", "number", time)]

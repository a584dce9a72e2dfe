"""Closing questions, and what counts as an answer to one."""

import math
from typing import ClassVar, Literal, Self

from pydantic import Field, model_validator

from ..tasks.settings import Settings

Answer = str | float | None


class Question(Settings):
    max_length: ClassVar[int] = 5000

    name: str = Field(pattern=r"^[a-z][a-z0-9_]{0,39}$")
    """Names its column in the export."""
    kind: Literal["scale", "choice", "number", "text"]
    """A scale is stored as the number of its point, from 1; a choice as its option's text."""
    text: str
    """The question."""
    options: list[str] = Field([], max_length=50)
    """The points of a scale, or the options of a choice."""
    min: float = -1e9
    """The lowest number accepted."""
    max: float = 1e9
    """The highest number accepted."""
    required: bool = True
    """Whether it must be answered."""
    expected: str | float | None = None
    """Makes it an attention check, passed by this answer."""

    @property
    def has_options(self) -> bool:
        return self.kind in ("scale", "choice")

    @model_validator(mode="after")
    def _can_be_answered(self) -> Self:
        if self.has_options and len(self.options) < 2:
            raise ValueError(f'is a {self.kind}; give it options, such as ["No", "Yes"]')
        if self.min > self.max:
            raise ValueError("has min above max; swap them")
        if self.expected is not None and not self._could_store(self.expected):
            raise ValueError(
                f"expects {self.expected!r}, which nobody could answer; "
                "give a point's number for a scale, and an option's text for a choice"
            )
        return self

    def _could_store(self, answer: str | float) -> bool:
        if self.has_options:
            return answer in [self.read(str(point)) for point in range(1, len(self.options) + 1)]
        if isinstance(answer, str):
            return self.kind == "text"
        return self.kind == "number" and self.min <= answer <= self.max

    def read(self, entered: str) -> Answer:
        """The answer to store for a form's field, in which options go by number. Raises ValueError."""
        entered = entered.replace("\0", "").strip()
        if not entered and not self.required:
            return None
        if self.kind == "text" and 0 < len(entered) <= self.max_length:
            return entered
        if (
            self.kind == "number"
            and math.isfinite(number := float(entered))
            and self.min <= number <= self.max
        ):
            return int(number) if number.is_integer() else number
        if self.has_options and 1 <= (point := int(entered)) <= len(self.options):
            return point if self.kind == "scale" else self.options[point - 1]
        raise ValueError(entered)

    def is_failed_by(self, answer: Answer) -> bool:
        if isinstance(self.expected, str) and isinstance(answer, str):
            return answer.casefold() != self.expected.casefold()
        return self.expected is not None and answer != self.expected

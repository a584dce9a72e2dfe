"""Closing questions and questionnaires, and what counts as an answer."""

from collections.abc import Mapping
from functools import cached_property
from typing import Annotated, ClassVar, Literal, Self

from babel import Locale
from pydantic import Field, field_validator, model_validator

from ..tasks.settings import Markdown, Settings
from .numbers import read_number

Answer = str | float | None
Place = Literal["before", "after"]
Name = Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]{0,39}$")]


class Question(Settings):
    max_length: ClassVar[int] = 5000

    name: Name
    """Names its column in the export."""
    kind: Literal["scale", "choice", "number", "text"]
    """A scale is stored as the number of its point, from 1; a choice as its option's text."""
    text: str = Field(title="Question")
    """The question."""
    options: list[str] = Field([], max_length=50)
    """The points of a scale, or the options of a choice."""
    min: float = Field(-1e9, title="Lowest number")
    """The lowest number accepted."""
    max: float = Field(1e9, title="Highest number")
    """The highest number accepted."""
    required: bool = Field(True, title="Must be answered")
    """Whether it must be answered."""
    expected: list[str | float] = Field([], max_length=50, title="Answers that pass an attention check")
    """Makes it an attention check, passed by this answer, or by any of a list such as `[1, 2]`."""

    @field_validator("expected", mode="before")
    @classmethod
    def _one_is_a_list_of_one(cls, expected: object) -> object:
        return [] if expected is None else expected if isinstance(expected, list) else [expected]

    @property
    def has_options(self) -> bool:
        return self.kind in ("scale", "choice")

    @model_validator(mode="after")
    def _can_be_answered(self) -> Self:
        if self.has_options and len(self.options) < 2:
            raise ValueError(f'is a {self.kind}; give it options, such as ["No", "Yes"]')
        if self.min > self.max:
            raise ValueError("has min above max; swap them")
        for answer in self.expected:
            if not self._could_store(answer):
                raise ValueError(
                    f"expects {answer!r}, which nobody could answer; "
                    "give a point's number for a scale, and an option's text for a choice"
                )
        return self

    def _could_store(self, answer: str | float) -> bool:
        if self.has_options:
            return answer in (self.options if self.kind == "choice" else range(1, len(self.options) + 1))
        if isinstance(answer, str):
            return self.kind == "text"
        return self.kind == "number" and self.min <= answer <= self.max

    def read(self, entered: str, locale: Locale) -> Answer:
        """The answer to store for a form's field, in which options go by number.

        Raises ValueError with the name of the text that tells the participant what is wrong.
        """
        entered = entered.replace("\0", "").strip()
        if not entered and not self.required:
            return None
        if entered and self.kind == "number":
            return self._number(entered, locale)
        if self.kind == "text" and 0 < len(entered) <= self.max_length:
            return entered
        if self.has_options and entered in map(str, range(1, len(self.options) + 1)):
            return int(entered) if self.kind == "scale" else self.options[int(entered) - 1]
        raise ValueError("answer_needed")

    def _number(self, entered: str, locale: Locale) -> float:
        try:
            number = read_number(entered, locale)
        except ValueError:
            raise ValueError("number_needed") from None
        if not self.min <= number <= self.max:
            raise ValueError("number_too_low" if number < self.min else "number_too_high")
        return int(number) if number.is_integer() else number

    def is_failed_by(self, answer: Answer) -> bool:
        return bool(self.expected) and _folded(answer) not in map(_folded, self.expected)


def _folded(answer: Answer) -> Answer:
    return answer.casefold() if isinstance(answer, str) else answer


class OwnOptions(Settings):
    item: int = Field(ge=1, title="Number of the item")
    """Which item, counted from 1."""
    options: list[str] = Field(min_length=2, max_length=11, title="Its options")
    """From the lowest score to the highest."""


class Subscale(Settings):
    name: str = Field(pattern=r"^[a-z][a-z0-9_]{0,35}$")
    """Names its column in the export: `score_QUESTIONNAIRE_NAME`."""
    items: list[int] = Field(min_length=1, max_length=100, title="Numbers of its items")
    """Counted from 1."""


class Questionnaire(Settings):
    """Items that are scored together. Those on its common scale are shown as a grid."""

    name: str = Field(pattern=r"^[a-z][a-z0-9_]{0,35}$")
    """Names its columns in the export: `score_NAME`, and `answer_NAME_1` and so on."""
    text: Markdown = Field("", title="Text above it")
    """What stands above the grid."""
    place: Place = Field("after", title="Before or after the task")
    """One that comes before follows the consent page."""
    options: list[str] = Field([], max_length=11, title="Points of the scale")
    """From the lowest score to the highest, for each item that has no options of its own."""
    items: list[str] = Field(min_length=1, max_length=100)
    """The statements, in this order."""
    reversed: list[int] = Field([], max_length=100, title="Reversed items")
    """The items that are scored the other way round, counted from 1."""
    lowest_score: int = Field(1, ge=-10, le=1, title="Score of the first point")
    """What the scale's first point scores. Each further point scores one more."""
    score: Literal["sum", "mean"] = "sum"
    """How the items make the score. It is empty if an item was left out."""
    required: bool = Field(True, title="Must be answered")
    """Whether every item must be answered."""
    own_options: list[OwnOptions] = Field([], max_length=100, title="Items with options of their own")
    """Items with answer options of their own, as in many clinical scales."""
    subscales: list[Subscale] = Field([], max_length=20)
    """Each is scored as the whole is."""

    @model_validator(mode="after")
    def _names_its_own_items(self) -> Self:
        named = {"reversed": self.reversed, "own_options": [each.item for each in self.own_options]}
        for key, items in (
            named | {f"the subscale {each.name}": each.items for each in self.subscales}
        ).items():
            for item in items:
                if not 1 <= item <= len(self.items):
                    raise ValueError(
                        f"has {item} in {key}; give numbers of items, from 1 to {len(self.items)}"
                    )
                if items.count(item) > 1 and key != "reversed":
                    raise ValueError(f"has {item} twice in {key}; remove one")
        if len(self.options) < 2 and len(self.own_options) < len(self.items):
            raise ValueError("has items without options; give at least 2 options, for all or for each")
        return self

    @cached_property
    def questions(self) -> list[Question]:
        special = {each.item: each.options for each in self.own_options}
        return [
            Question(
                name=f"{self.name}_{number}",
                kind="scale",
                text=item,
                options=special.get(number, self.options),
                required=self.required,
            )
            for number, item in enumerate(self.items, 1)
        ]

    @property
    def scales(self) -> dict[str, list[int]]:
        """The items of the whole and of each subscale, by the name that follows `score_`."""
        whole = {self.name: list(range(1, len(self.items) + 1))}
        return whole | {f"{self.name}_{each.name}": each.items for each in self.subscales}

    def has_shape_of(self, other: Self) -> bool:
        """Whether its items and points are as many, and none has moved. Their wording may be mended."""
        points = (
            (one.options, two.options) for one, two in zip(self.questions, other.questions, strict=False)
        )
        return all(
            len(ours) == len(others)
            and all(now == was or now not in others for now, was in zip(ours, others, strict=True))
            for ours, others in ((self.items, other.items), *points)
        )

    def scored(self, answers: Mapping[str, Answer], items: list[int]) -> float | None:
        total = 0.0
        for number in items:
            question = self.questions[number - 1]
            if not isinstance(point := answers.get(question.name), int):
                return None
            total += self.lowest_score + (
                len(question.options) - point if number in self.reversed else point - 1
            )
        return total if self.score == "sum" else round(total / len(items), 6)

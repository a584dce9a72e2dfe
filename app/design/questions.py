"""Single questions and questionnaires, and what counts as an answer."""

from collections.abc import Mapping
from functools import cached_property
from hashlib import sha256
from typing import Annotated, ClassVar, Literal, Self

from babel import Locale
from pydantic import BeforeValidator, Field, model_validator

from ..tasks.settings import Markdown, Settings
from ..tasks.timeline import as_list
from .numbers import read_number

Answer = str | float | None
Place = Literal["before", "after"]
Name = Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]{0,44}$")]
Answers = Annotated[list[str | float], BeforeValidator(lambda given: [] if given is None else as_list(given))]
"""A list of answers, which may be given as a single answer."""
MOST_POINTS = 1001


class Asked(Settings):
    """What a single question and a questionnaire share: when they are asked."""

    place: Place = Field("after", title="Before or after the task")
    """What comes before follows the consent page."""
    only_after: str = Field("", max_length=60, title="Shown only after the question named")
    """An earlier scale or choice, or an item such as `worry_3`. With none, everyone is asked."""
    given: Answers = Field([], max_length=50, title="…was answered with")
    """Any of these answers: a point's number for a scale, and an option's text for a choice."""

    @model_validator(mode="after")
    def _names_question_and_answer(self) -> Self:
        if bool(self.only_after) != bool(self.given):
            raise ValueError("has only one of only_after and given; give both, or neither")
        return self

    def is_asked(self, answers: Mapping[str, Answer]) -> bool:
        return not self.only_after or _spelled(answers.get(self.only_after)) in map(_spelled, self.given)


class Question(Asked):
    max_length: ClassVar[int] = 5000

    name: Name
    """Names its column in the export."""
    kind: Literal["scale", "choice", "number", "slider", "text"]
    """A scale is stored as the number of its point, from 1; a choice as its option's text."""
    text: str = Field(title="Question")
    """The question."""
    options: list[str] = Field([], max_length=50)
    """The points of a scale, the options of a choice, or the words at a slider's two ends."""
    min: float = Field(-1e9, title="Lowest number")
    """The lowest number accepted."""
    max: float = Field(1e9, title="Highest number")
    """The highest number accepted."""
    step: float = Field(1, gt=0, title="Step of a slider")
    """The distance between two of its positions."""
    required: bool = Field(True, title="Must be answered")
    """Whether it must be answered."""
    expected: Answers = Field([], max_length=50, title="Answers that pass an attention check")
    """Makes it an attention check, passed by any of these, as in `[1, 2]`; on a slider, by all between."""

    @property
    def has_options(self) -> bool:
        return self.kind in ("scale", "choice")

    @model_validator(mode="after")
    def _can_be_answered(self) -> Self:
        if self.has_options and len(self.options) < 2:
            raise ValueError(f'is a {self.kind}; give it options, such as ["No", "Yes"]')
        if self.min > self.max:
            raise ValueError("has min above max; swap them")
        steps = (self.max - self.min) / self.step
        if self.kind == "slider" and not (1 <= steps < MOST_POINTS and abs(steps - round(steps)) < 1e-6):
            raise ValueError("is a slider; give it a min, a max and a step, such as 0, 100 and 1")
        if self.kind == "slider" and len(self.options) not in (0, 2):
            raise ValueError("is a slider; give it two options, for its ends, or none")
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
        return self.kind in ("number", "slider") and self.min <= answer <= self.max

    def read(self, entered: str, locale: Locale) -> Answer:
        """Return the answer to store for what a participant entered. A form sends an option as its number.

        An invalid entry raises ValueError, with the name of the text that tells the participant what is
        wrong.
        """
        entered = entered.replace("\0", "").strip()
        if not entered and not self.required:
            return None
        if entered and self.kind == "number":
            return self._number(entered, locale)
        if entered and self.kind == "slider":  # which a browser writes with a point in any language
            return self._number(entered, Locale("en"))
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

    def numbers_of(self, answers: list[str | float]) -> list[int]:
        """Return the number, from 1, by which the form knows each of these answers, or 0 if it has none."""
        stored = self.options if self.kind == "choice" else map(str, range(1, len(self.options) + 1))
        numbers = {answer: number for number, answer in enumerate(stored, 1)}
        return [numbers.get(_spelled(answer), 0) for answer in answers]

    def is_failed_by(self, answer: Answer) -> bool:
        if self.kind == "slider" and self.expected:
            ends = [float(answer_at_end) for answer_at_end in self.expected]
            return not (isinstance(answer, int | float) and min(ends) <= answer <= max(ends))
        return bool(self.expected) and _folded(answer) not in map(_folded, self.expected)


def _spelled(answer: Answer) -> str:
    """Return an answer as text, since a form cannot tell the point 2 from an option that reads "2"."""
    return f"{answer:g}" if isinstance(answer, int | float) else answer or ""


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


class AttentionItem(Settings):
    after_item: int = Field(ge=0, title="After the item numbered")
    """0 puts it first. It takes no number itself, and is not scored."""
    text: str = Field(min_length=1, title="Statement")
    """As in "Please answer Never here"."""
    expected: Annotated[list[int], BeforeValidator(as_list)] = Field(
        min_length=1, max_length=50, title="Points that pass"
    )
    """Counted from 1 on a scale. On a slider, the least and the most that pass."""


class Questionnaire(Asked):
    """Items that are scored together. Those on its common scale are shown as a grid."""

    name: str = Field(pattern=r"^[a-z][a-z0-9_]{0,35}$")
    """Names its columns in the export: `score_NAME`, and `answer_NAME_1` and so on."""
    text: Markdown = Field("", title="Text above it")
    """What stands above the grid."""
    kind: Literal["scale", "slider"] = "scale"
    """A slider scores from 0 to 100, and has the two `options` at its ends."""
    options: list[str] = Field([], max_length=11, title="Points of the scale")
    """From the lowest score to the highest, for each item that has no options of its own."""
    items: list[str] = Field(min_length=1, max_length=100)
    """The statements, which are numbered in this order."""
    shuffled: bool = Field(False, title="Shuffle the items")
    """Whether each participant gets them in an order of their own, which the export gives."""
    attention: list[AttentionItem] = Field([], max_length=9, title="Attention items")
    """Checks that look like the other items, and count among the failed attention checks."""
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
        named = {"reversed": self.reversed, "own_options": [own.item for own in self.own_options]}
        for key, items in (
            named | {f"the subscale {subscale.name}": subscale.items for subscale in self.subscales}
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
        if self.kind == "slider" and (len(self.options) != 2 or self.own_options):
            raise ValueError("has sliders; give two options, for their ends, and no own_options")
        for check in self.attention:
            points = range(101) if self.kind == "slider" else range(1, len(self.options) + 1)
            if check.after_item > len(self.items) or not all(point in points for point in check.expected):
                raise ValueError(
                    f"has an attention item that nobody could pass or reach; put it after item 0 to "
                    f"{len(self.items)}, and expect the number of one of its points"
                )
        return self

    @cached_property
    def questions(self) -> list[Question]:
        """Return the scored items as single questions, without the attention checks."""
        special = {own.item: own.options for own in self.own_options}
        return [
            self._item(str(number), item, special.get(number, self.options))
            for number, item in enumerate(self.items, 1)
        ]

    @cached_property
    def with_checks(self) -> list[Question]:
        """Return all items as single questions, with the attention checks in their places."""
        placed = [(float(number), question) for number, question in enumerate(self.questions, 1)]
        for number, check in enumerate(self.attention, 1):
            question = self._item(f"check_{number}", check.text, self.options)
            placed.append((check.after_item + 0.5, question.model_copy(update={"expected": check.expected})))
        return [question for _, question in sorted(placed, key=lambda pair: pair[0])]

    def in_order(self, mark: str) -> list[Question]:
        """Return the items in the order in which the run with this mark sees them.

        A shuffled order comes from a hash, so it is the same in every release.
        """
        if not self.shuffled:
            return self.with_checks
        return sorted(self.with_checks, key=lambda item: sha256(f"{mark} {item.name}".encode()).digest())

    def _item(self, suffix: str, text: str, options: list[str]) -> Question:
        shared = self.model_dump(include={"kind", "required", "place", "only_after", "given"})
        shared |= {"min": 0, "max": 100} if self.kind == "slider" else {}
        return Question(name=f"{self.name}_{suffix}", text=text, options=options, **shared)

    @property
    def scales(self) -> dict[str, list[int]]:
        """Return the item numbers of the whole scale and of each subscale, by the score's name."""
        whole = {self.name: list(range(1, len(self.items) + 1))}
        return whole | {f"{self.name}_{subscale.name}": subscale.items for subscale in self.subscales}

    def has_shape_of(self, other: Self) -> bool:
        """Return whether both questionnaires have the same items and points, apart from their wording."""
        points = (
            (one.options, two.options) for one, two in zip(self.questions, other.questions, strict=False)
        )
        return self.kind == other.kind and all(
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
            if self.kind == "slider":
                total += question.max - point if number in self.reversed else point
            else:
                steps = len(question.options) - point if number in self.reversed else point - 1
                total += self.lowest_score + steps
        return total if self.score == "sum" else round(total / len(items), 6)

"""The schema of a whole study file."""

from functools import cached_property
from typing import Annotated, Any, Self

from babel import Locale, UnknownLocaleError
from pydantic import Field, PrivateAttr, SerializeAsAny, ValidationInfo, field_validator

from ..sources import Source, source_of
from ..sources.settings import PLACEHOLDER, Codes, Enrolment
from ..tasks import task_kinds
from ..tasks.provisions import provided_by
from ..tasks.settings import Markdown, Settings
from ..tasks.sheet import Understanding
from ..tasks.task import Task
from .analysis import Analysis
from .assets import TABLE, Assets, named_files, sheets
from .pages import CheckQuestion, Comprehension, InstructionPage, facts_of
from .pay import Pay
from .questions import Place, Question, Questionnaire

CONDITION_SECTIONS = (
    "task",
    "pay",
    "analysis",
    "consent",
    "debriefing",
    "instructions",
    "comprehension",
    "words",
    "texts",
)

PAGE_LISTS = ("instructions", "comprehension.questions")
"""The lists that a condition changes item by item, so that it shares later edits of the other items."""

ConditionName = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]{0,39}$")]


class Design(Settings):
    title: str = Field(min_length=1, max_length=200)
    """What participants see the study called."""
    language: str = "en"
    """The language of the texts, as in "de" or "pt-BR". It sets how numbers and money are written."""
    contact: str = PLACEHOLDER
    """Whom participants can write to."""
    consent: Markdown = Field(title="Consent text")
    """The consent page."""
    consent_ticks: list[str] = Field([], max_length=20, title="Statements to tick")
    """Statements beneath it, each of which must be ticked to take part."""
    debriefing: Markdown = Field("", title="Debriefing")
    """A page that finishers read before their ending."""
    task: SerializeAsAny[Task]
    """The bandit and its rules."""
    conditions: dict[ConditionName, dict[str, Any]] = Field({}, max_length=32)
    """Groups of participants, each with the settings in which it differs."""
    pay: Pay
    """Base pay and bonus."""
    codes: Codes = Field(Codes(), title="Completion codes")
    """The completion codes."""
    enrolment: Enrolment = Enrolment()
    """Who gets in."""
    analysis: Analysis = Field(title="Exclusions and fits")
    """What is fitted, and who is excluded."""
    instructions: list[InstructionPage] = Field(min_length=1, max_length=50, title="Instruction pages")
    """The pages before the practice."""
    comprehension: Comprehension = Field(title="Comprehension check")
    """The comprehension check."""
    questions: list[Question] = Field([], max_length=100, title="Single questions")
    """Questions before the task or after it."""
    questionnaires: list[Questionnaire] = Field([], max_length=9, title="Questionnaires")
    """Scored grids of items, before the task or after it."""
    words: dict[str, str] = Field(title="Texts of the task")
    """The short texts of this kind of task."""
    texts: dict[str, str] = Field(title="Texts of every study")
    """The texts that every study has."""

    _assets: Assets = PrivateAttr({})

    @classmethod
    def of(cls, values: dict[str, Any], assets: Assets) -> Self:
        design = cls.model_validate(values, context=sheets(assets))
        design._assets = assets
        return design

    @property
    def assets(self) -> Assets:
        """Return the files that the study file names, by those names."""
        return self._assets

    @cached_property
    def task_pictures(self) -> list[str]:
        """Return the names of the pictures that the task's settings use."""
        named = dict.fromkeys(named_files(self.task.model_dump(), in_task=True))
        return [name for name in named if name in self.assets and self.assets[name].is_picture]

    @field_validator("task", mode="before")
    @classmethod
    def _of_its_kind(cls, settings: dict[str, Any], info: ValidationInfo) -> Task:
        return task_kinds()[settings["kind"]].model_validate(settings, context=info.context)

    @field_validator("texts")
    @classmethod
    def _suit_the_source(cls, texts: dict[str, str], info: ValidationInfo) -> dict[str, str]:
        enrolment, pay = info.data.get("enrolment"), info.data.get("pay")
        return source_of(enrolment).worded(texts, pay.has_bonus) if enrolment and pay else texts

    @field_validator("language")
    @classmethod
    def _is_known(cls, language: str) -> str:
        try:
            Locale.parse(language, sep="-")
        except (UnknownLocaleError, ValueError):
            raise ValueError(f'is "{language}"; give a language code, such as "en" or "de"') from None
        return language

    @cached_property
    def source(self) -> Source:
        return source_of(self.enrolment)

    @property
    def locale(self) -> Locale:
        return Locale.parse(self.language, sep="-")

    @property
    def condition_names(self) -> list[str]:
        """Return the names of the conditions. A study without conditions has one, named ""."""
        return list(self.conditions) or [""]

    @property
    def link_names_condition(self) -> bool:
        return bool(self.enrolment.condition_parameter and self.conditions) and not self.source.is_supervised

    def under(self, condition: str) -> "Design":
        """Return the design with one condition's overrides applied."""
        if condition and condition not in self._variants:
            overrides = self.conditions[condition]
            values = overlay(self.model_dump(exclude={"conditions"}), overrides)
            self._variants[condition] = Design.of(values, self.assets)
        return self._variants.get(condition, self)

    @cached_property
    def _variants(self) -> dict[str, "Design"]:
        return {}

    @property
    def tasks(self) -> dict[str, Task]:
        """Return each condition's task, by the condition's name."""
        return {name: self.under(name).task for name in self.condition_names}

    @cached_property
    def facts(self) -> dict[str, object]:
        return facts_of(self.task, self.pay)

    @cached_property
    def provided(self) -> set[str]:
        """Return the model requirements that the task meets in at least one condition."""
        if not self.conditions:
            return provided_by(self.task)
        return set().union(*(self.under(name).provided for name in self.conditions))

    @property
    def understandings(self) -> list[Understanding]:
        """Return a description of how each schedule file was read, once for conditions that read it alike."""
        return list(dict.fromkeys(filter(None, (task.understanding() for task in self.tasks.values()))))

    @property
    def tables(self) -> dict[str, str]:
        """Return the digest of each schedule file, by the file's name."""
        return {name: asset.digest for name, asset in self.assets.items() if asset.media_type == TABLE}

    @property
    def instruction_pages(self) -> list[InstructionPage]:
        return [page for page in self.instructions if page.applies_to(self.facts)]

    @property
    def all_questions(self) -> list[Question]:
        return [*self.questions_at("before"), *self.questions_at("after")]

    @property
    def constants(self) -> dict[str, float]:
        """Return the values that the task or the analysis states for the learners' constants."""
        return self.task.told_constants() | self.analysis.constants

    def questions_at(self, place: Place) -> list[Question]:
        """Return the questions and questionnaire items that come before or after the task, in order."""
        parts = self.asked_at(place)
        return [
            item
            for part in parts
            for item in (part.with_checks if isinstance(part, Questionnaire) else [part])
        ]

    def asked_at(self, place: Place) -> list[Question | Questionnaire]:
        """Return the questions and questionnaires that come before or after the task, in order.

        Single questions come first before the task, and last after it.
        """
        parts: list[Question | Questionnaire] = [*self.questions, *self.questionnaires]
        parts = parts if place == "before" else [*self.questionnaires, *self.questions]
        return [part for part in parts if part.place == place]

    @property
    def check_questions(self) -> list[CheckQuestion]:
        return [question for question in self.comprehension.questions if question.applies_to(self.facts)]


def overlay(below: dict[str, Any], above: dict[str, Any]) -> dict[str, Any]:
    """Merge tables key by key. A table changes a list's items by their numbers. Any other value replaces."""
    return below | {key: _overlaid(below.get(key), value) for key, value in above.items()}


def _overlaid(below: Any, above: Any) -> Any:
    if isinstance(above, dict) and isinstance(below, dict):
        return overlay(below, above)
    if not (isinstance(above, dict) and isinstance(below, list)):
        return above
    items = {str(number): item for number, item in enumerate(below, 1)}
    if not all(isinstance(page, dict) for number in above for page in (items.get(number), above[number])):
        return above  # the schema will refuse this
    changed = (item | above.get(number, {}) for number, item in items.items())
    return [item | {"picture": None} if item.get("picture") is False else item for item in changed]


def own_pages(overrides: dict[str, Any], key: str) -> Any:
    """Return a condition's override of a list of pages: changes by number, a whole list, or None."""
    found: Any = overrides
    for name in key.split("."):
        found = found.get(name) if isinstance(found, dict) else None
    return found

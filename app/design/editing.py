"""A design's plain settings as a form, and that form written back into the study file."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any, Literal, NamedTuple, get_args, get_origin

import tomlkit

from ..tasks.settings import Settings
from .schema import Design

SECTIONS = ("", "codes", "pay", "enrolment", "task", "analysis")
SWITCH = ("true", "false")


class Setting(NamedTuple):
    section: str
    name: str
    meaning: str
    value: Any
    options: tuple[str, ...]

    @property
    def key(self) -> str:
        return f"{self.section}.{self.name}" if self.section else self.name

    @property
    def text(self) -> str:
        """The value as a form's field holds it."""
        values = self.value if isinstance(self.value, list) else [self.value]
        return ", ".join(
            each if isinstance(each, str) else str(each).lower().removesuffix(".0") for each in values
        )

    @property
    def is_long(self) -> bool:
        return self.name == "consent" or "\n" in self.text

    def mistakes_among(self, mistakes: list[str]) -> list[str]:
        return [mistake for mistake in mistakes if re.match(rf"{re.escape(self.key)}\b", mistake)]

    def read(self, entered: str) -> Any:
        if isinstance(self.value, list):
            return [_like(self.value[0], part.strip()) for part in entered.split(",") if part.strip()]
        return _like(self.value, entered if "\n" in entered else entered.strip())


def plain_settings(design: Design) -> Iterator[Setting]:
    for section in SECTIONS:
        table: Settings = getattr(design, section) if section else design
        for name, field in type(table).model_fields.items():
            value = getattr(table, name)
            plain = (value[0] if isinstance(value, list) and value else value).__class__ in (
                str,
                int,
                float,
                bool,
            )
            if plain and name != "kind":
                options = get_args(field.annotation) if get_origin(field.annotation) is Literal else ()
                yield Setting(
                    section,
                    name,
                    meaning_of(type(table), name),
                    value,
                    SWITCH if isinstance(value, bool) else options,
                )


def edited(source: str, design: Design, entered: Mapping[str, str]) -> str:
    """The study file with each setting that the form changed. Its comments and the rest stay."""
    document: Any = tomlkit.parse(source)
    for setting in plain_settings(design):
        text = entered.get(setting.key, setting.text).replace("\r\n", "\n")
        if (value := setting.read(text)) == setting.value or text == setting.text:
            continue
        if setting.section and setting.section not in document:
            document[setting.section] = getattr(design, setting.section).model_dump()
        table = document[setting.section] if setting.section else document
        table[setting.name] = tomlkit.string(value, multiline=True) if "\n" in text else value
    return tomlkit.dumps(document)


def meaning_of(table: type[Settings], name: str) -> str:
    """A task that gives a common setting its own default does not describe it again."""
    fields = (each.model_fields.get(name) for each in table.__mro__ if issubclass(each, Settings))
    return next((field.description for field in fields if field and field.description), "")


def _like(example: Any, text: str) -> Any:
    """Text that is not of the example's type stays text, and the schema then says what is wrong."""
    if isinstance(example, bool):
        return text == "true"
    if not isinstance(example, str):
        text = re.sub(r"^(\d+),(\d\d?)$", r"\1.\2", text)  # 4,50 can only be a decimal
        for number in (int, float):
            with suppress(ValueError):
                return number(text.replace("−", "-"))
    return text

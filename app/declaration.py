"""Options that are declared once, for the command, Python, the dashboard, a result's recipe and the manual.

A field's type takes both Python's values and the texts that people type, so no front end parses anything.
"""

import math
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Annotated, Any, NamedTuple, Self, get_origin

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from .errors import Option, PolyarmError


class Typed(NamedTuple):
    """How an option is typed."""

    metavar: str = ""
    flag: str = ""
    """The name of the flag, if it differs from the keyword."""
    commas: bool = False
    """Whether its values are typed together, as in rw,pg. If not, the flag is repeated."""
    is_file: bool = False
    """Whether it names a file of this machine, and so is never taken from the web."""


def option(default: Any, title: str, typed: Typed = Typed(), **limits: Any) -> Any:  # noqa: B008
    """Return a field of a declaration. `title` labels its control, and its docstring is its help."""
    return Field(default, title=title, json_schema_extra={"typed": typed}, **limits)  # type: ignore[dict-item]


class Declaration(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, use_attribute_docstrings=True, defer_build=True
    )

    @classmethod
    def of(cls, **given: Any) -> Self:
        """Make a declaration from keywords, as Python values or as typed text. None means the default."""
        if unknown := given.keys() - cls.model_fields.keys():
            raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
        try:
            return cls(**{name: value for name, value in given.items() if value is not None})
        except ValidationError as error:
            first = error.errors()[0]
            raise PolyarmError(Option(str(first["loc"][0])), f": {first['msg'].lower()}.") from None

    @classmethod
    def typed(cls, name: str) -> Typed:
        extra: Any = cls.model_fields[name].json_schema_extra
        return extra["typed"]

    @classmethod
    def is_repeated(cls, name: str) -> bool:
        return get_origin(cls.model_fields[name].annotation) in (list, dict) and not cls.typed(name).commas

    @classmethod
    def flag(cls, name: str) -> str:
        return f"--{cls.typed(name).flag or name.replace('_', '-')}"

    def keywords(self) -> dict[str, Any]:
        """Return the options that differ from their defaults. `of` makes the same declaration from them."""
        return self.model_dump(exclude_defaults=True)

    def texts(self, name: str) -> list[str]:
        """Return an option's value as it is typed, with a text for each time that its flag is given."""
        value = getattr(self, name)
        if isinstance(value, dict):
            return [f"{key}={text}" for key, values in value.items() for text in _as_texts(values)]
        return [",".join(_as_texts(value))] if self.typed(name).commas else _as_texts(value)

    def arguments(self) -> Iterator[str]:
        """Yield the command-line arguments for the options that differ from their defaults."""
        for name, value in self.keywords().items():
            if value is True:
                yield self.flag(name)
            else:
                yield from (word for text in self.texts(name) for word in (self.flag(name), text))


def _as_texts(values: Any) -> list[str]:
    """Return one value or several as a list of texts. A pair is joined with a colon, as in p0003:2."""
    several = values if isinstance(values, Iterable) and not isinstance(values, str) else [values]
    return [":".join(map(str, value)) if isinstance(value, tuple | list) else str(value) for value in several]


def _names(given: Any) -> list[str]:
    names = given.split(",") if isinstance(given, str) else _as_texts(given)
    return [name.strip() for name in names if name.strip()]


def _pairs(given: Any) -> dict[str, str]:
    if isinstance(given, Mapping):
        return {
            name: ",".join(_as_texts("" if setting is None else setting)) for name, setting in given.items()
        }
    return read_pairs(_as_texts(given))


def as_groups(given: Any) -> dict[str, list[str]]:
    if isinstance(given, Mapping):
        return {name: _as_texts(setting) for name, setting in given.items()}
    return read_groups(_as_texts(given))


def _numbers(given: Any) -> dict[str, float]:
    return {name: read_number(name, text) for name, text in _pairs(given).items()}


Names = Annotated[list[str], BeforeValidator(_names)]
"""A list, or one text with commas."""
Texts = Annotated[list[str], BeforeValidator(_as_texts)]
Counts = Annotated[list[int], BeforeValidator(lambda given: read_counts(" ".join(_as_texts(given))))]
Pairs = Annotated[dict[str, str], BeforeValidator(_pairs)]
"""A dictionary, or texts of the form NAME=VALUE."""
Groups = Annotated[dict[str, list[str]], BeforeValidator(as_groups)]
"""A dictionary, or texts of the form NAME=VALUE, where a name can have several values."""
Numbers = Annotated[dict[str, float], BeforeValidator(_numbers)]


def read_pairs(pairs: Iterable[str]) -> dict[str, str]:
    """Parse texts of the form NAME=VALUE into a dictionary. Refuse two values for one name."""
    texts: dict[str, str] = {}
    for pair in filter(str.strip, pairs):
        name, equals, text = (part.strip() for part in pair.partition("="))
        if not (name and equals):
            raise PolyarmError(f'"{pair.strip()}" is not of the form NAME=VALUE.')
        if texts.setdefault(name, text) != text:
            raise PolyarmError(f"{name} is given twice; keep one.")
    return texts


def read_groups(pairs: Iterable[str]) -> dict[str, list[str]]:
    """Parse texts of the form NAME=VALUE into a list of values for each name."""
    groups: dict[str, list[str]] = {}
    for pair in pairs:
        for name, text in read_pairs([pair]).items():
            groups.setdefault(name, []).append(text)
    return groups


def read_numbers(pairs: Iterable[str]) -> dict[str, float]:
    return {name: read_number(name, text) for name, text in read_pairs(pairs).items()}


def read_number(name: str, text: str) -> float:
    try:
        number = float(text)
    except (TypeError, ValueError):
        number = math.nan
    if not math.isfinite(number):
        raise PolyarmError(f'{name} is given as "{text}"; give a number, such as 0.2.')
    return number


def read_counts(text: str) -> list[int]:
    """Parse a text such as "20, 40, 80" into sorted, distinct positive integers."""
    counts = text.replace(",", " ").split()
    if not all(re.fullmatch(r"[1-9][0-9]{0,8}", count) for count in counts):
        raise PolyarmError(f'"{text}" is not a list of whole numbers, such as 20,40,80.')
    return sorted(set(map(int, counts)))

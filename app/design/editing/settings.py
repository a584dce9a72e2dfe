"""The controls that a design's forms need. All come from the schema, so a new setting needs no new form."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from babel.numbers import list_currencies

from ...learners import find_learner, learner_names
from ...sources import SOURCES
from ...sources.settings import OF_LATER_SESSIONS
from ...tasks.settings import Settings
from ..analysis import known_constants
from ..pages import FACTS
from ..readiness import english_texts
from ..schema import Design

Kind = Literal[
    "text", "passage", "number", "switch", "menu", "file",
    "numbers", "groups", "lines", "answers", "ticks",
    "table", "tables", "named",
]  # fmt: skip
SWITCH = {"true": "yes", "false": "no"}


@dataclass(frozen=True)
class Setting:
    name: str
    label: str
    meaning: str
    kind: Kind
    """`tables` is a list of tables, and `named` is tables that each have a name."""
    parts: tuple["Setting", ...] = ()
    options: Mapping[str, str] = field(default_factory=dict)
    default: Any = None
    is_optional: bool = False
    """Whether an empty control leaves the setting out."""
    holds: str = ""
    """For a file: picture or table."""

    def part(self, name: str) -> "Setting | None":
        return next((each for each in self.parts if each.name == name), None)


def settings_of(design: Design, menus: Mapping[str, Mapping[str, str]] | None = None) -> Setting:
    """The whole design as one table. `menus` has further options, by the name of their setting."""
    return Setting("", "", "", "table", tuple(_parts(Design, design, {**_menus(design), **(menus or {})})))


def meaning_of(table: type[Settings], name: str, what: str = "description") -> str:
    """A task that gives a common setting its own default does not describe it again."""
    for each in (each for each in table.__mro__ if issubclass(each, Settings) and name in each.model_fields):
        docstring = each.docstrings().get(name) if what == "description" else None
        if meaning := docstring or getattr(each.model_fields[name], what):
            return str(meaning)
    return ""


def numbers_to_vary(design: Design) -> dict[str, str]:
    """The labels of the task's numbers, by their keys."""
    task = settings_of(design).part("task")
    assert task
    numbers = {f"task.{each.name}": each.label for each in task.parts if each.kind == "number"}
    for named in (each for each in task.parts if each.kind == "named"):
        for name, overrides in getattr(design.task, named.name).items():
            numbers |= {
                f"task.{named.name}.{name}.{each.name}": f"{each.label}, in {name}"
                for each in named.parts
                if each.kind == "number" and each.name in overrides
            }
    return numbers


def _parts(
    table: type[Settings], design: Design, menus: Mapping[str, Mapping[str, str]]
) -> Iterator[Setting]:
    settings: dict[str, Setting] = {}
    for name, declared in table.model_fields.items():
        label = meaning_of(table, name, "title") or name.replace("_", " ").capitalize()
        meaning, extra = meaning_of(table, name).replace("`", ""), declared.json_schema_extra
        extra = extra if isinstance(extra, dict) else {}
        kind, is_optional = _without_none(type(design.task) if name == "task" else declared.annotation)
        default = None if declared.is_required() else declared.default
        setting = Setting(name, label, meaning, "text", default=default, is_optional=is_optional)
        if name in menus:
            setting = replace(
                setting, kind="ticks" if get_origin(kind) is list else "menu", options=menus[name]
            )
        elif "markdown" in extra:
            setting = replace(setting, kind="passage")
        elif "file" in extra:
            setting = replace(setting, kind="file", holds=str(extra["file"]))
        elif get_origin(kind) is dict:
            shared: Any = extra.get("changes", ())
            changes = tuple(replace(settings[each], is_optional=True, default=None) for each in shared)
            setting = _of_keys(setting, design, get_args(kind)[1], changes)
        else:
            setting = _of_type(setting, kind, design, menus)
        settings[name] = setting
    hidden = {name for each in SOURCES.values() for name in each.own_settings} - {*design.source.own_settings}
    hidden |= set() if design.enrolment.follows else set(OF_LATER_SESSIONS)
    hidden |= {"kind"} if table is type(design.task) else set()
    return (each for each in settings.values() if each.name not in hidden)


def _of_type(setting: Setting, kind: Any, design: Design, menus: Mapping[str, Mapping[str, str]]) -> Setting:
    is_list = get_origin(kind) is list
    item = _without_none(get_args(kind)[0])[0] if is_list else kind
    if isinstance(item, type) and get_origin(item) is None and issubclass(item, Settings):
        return replace(
            setting, kind="tables" if is_list else "table", parts=tuple(_parts(item, design, menus))
        )
    if is_list and get_origin(item) is Literal:
        return replace(setting, kind="ticks", options=_in_words(item))
    if is_list:
        lists: dict[Any, Kind] = {str: "lines", int: "numbers", float: "numbers", list: "groups"}
        return replace(setting, kind=lists.get(get_origin(item) or item, "answers"))
    if get_origin(kind) is Literal:
        return replace(setting, kind="menu", options=_in_words(kind))
    if kind is bool:
        return replace(setting, kind="switch", options=SWITCH)
    if kind in (int, float):
        return replace(setting, kind="number")
    return setting


def _in_words(literal: Any) -> dict[str, str]:
    return {each: each.replace("_", " ") for each in get_args(literal)}


def _of_keys(setting: Setting, design: Design, value: Any, changes: tuple[Setting, ...]) -> Setting:
    """A table whose keys the schema does not list."""
    if value is str:
        english = english_texts(design)[setting.name]
        parts = [
            Setting(
                name,
                name.replace("_", " ").capitalize(),
                "" if design.locale.language == "en" else english.get(name, ""),
                "passage" if "\n" in text else "text",
            )
            for name, text in getattr(design, setting.name).items()
        ]
    elif value is float:
        meanings = {
            name: each.meaning
            for learner_name in learner_names()
            for name, each in find_learner(learner_name).constants.items()
        }
        parts = [
            Setting(name, f"{meanings[name].capitalize()} ({name})", "", "number", is_optional=True)
            for name in sorted(known_constants())
        ]
    else:
        return replace(setting, kind="named", parts=changes)
    return replace(setting, kind="table", parts=tuple(parts))


def _without_none(kind: Any) -> tuple[Any, bool]:
    members = get_args(kind) if get_origin(kind) in (Union, UnionType) else (kind,)
    others = [each for each in members if each is not NoneType]
    plain = others[0] if len(others) == 1 else kind
    return get_args(plain)[0] if get_origin(plain) is Annotated else plain, NoneType in members


def _menus(design: Design) -> dict[str, dict[str, str]]:
    task, provided = design.task, design.provided
    learners = {name: find_learner(name) for name in (*design.analysis.models, *learner_names())}
    used = dict.fromkeys(page.only_if for page in (*design.instructions, *design.comprehension.questions))
    conditions = [*(name for name in FACTS if name in design.facts), *(each for each in used if each)]

    def worded(name: str) -> str:
        title = meaning_of(type(task), name, "title") or name.replace("_", " ")
        return FACTS.get(name) or title[0].lower() + title[1:]

    columns = ["block", *(each.name for each in task.columns() if each.type == "string")]
    return {
        "models": {
            name: f"{each.title} ({name})"
            for name, each in learners.items()
            if each.suits(provided) or (name in design.analysis.models and each.needs <= provided)
        },
        "currency": {name: name for name in ("GBP", "USD", "EUR", *sorted(list_currencies()))},
        "by": {"": "no: once for each person"} | {name: name.replace("_", " ") for name in columns},
        "only_if": {
            "": "always",
            **{each: f"only with: {', and '.join(map(worded, each.split()))}" for each in conditions},
            "never": "never",
        },
    }

"""Turning pydantic fields into the controls of a form, so that a new setting or option needs no new form."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from babel.numbers import list_currencies
from pydantic import BaseModel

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
KINDS_OF_VALUE: dict[Any, Kind] = {bool: "switch", int: "number", float: "number", dict: "lines"}
KINDS_OF_LIST: dict[Any, Kind] = {str: "lines", int: "numbers", float: "numbers", list: "groups"}
SWITCH = {"true": "yes", "false": "no"}


@dataclass(frozen=True)
class Setting:
    """The description of one form control, or of a group of controls."""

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
    """The kind of file that a file control takes: picture or table."""

    def part(self, name: str) -> "Setting | None":
        return next((part for part in self.parts if part.name == name), None)


def settings_of(design: Design, menus: Mapping[str, Mapping[str, str]] | None = None) -> Setting:
    """Return the controls for a whole design, as one tree. `menus` adds options, by a setting's name."""
    return Setting("", "", "", "table", tuple(_parts(Design, design, {**_menus(design), **(menus or {})})))


def setting_of(table: type[BaseModel], name: str, annotation: Any = None) -> Setting:
    """Return the control for one field of a study file or of an analysis, as the field's type decides it."""
    declared = table.model_fields[name]
    extra = declared.json_schema_extra if isinstance(declared.json_schema_extra, dict) else {}
    annotation, is_optional = _without_none(annotation or declared.annotation)
    is_list = get_origin(annotation) is list
    item = _item_of(annotation)
    setting = Setting(
        name,
        meaning_of(table, name, "title") or name.replace("_", " ").capitalize(),
        meaning_of(table, name).replace("`", ""),
        "text",
        default=None if declared.is_required() else declared.default,
        is_optional=is_optional,
    )
    if "markdown" in extra:
        return replace(setting, kind="passage")
    if "file" in extra:
        return replace(setting, kind="file", holds=str(extra["file"]))
    if get_origin(item) is Literal:
        options = {value: value.replace("_", " ") for value in get_args(item)}
        return replace(setting, kind="ticks" if is_list else "menu", options=options)
    if is_list:
        return replace(setting, kind=KINDS_OF_LIST.get(get_origin(item) or item, "answers"))
    kind = KINDS_OF_VALUE.get(get_origin(item) or item, "text")
    return replace(setting, kind=kind, options=SWITCH if kind == "switch" else {})


def meaning_of(table: type[BaseModel], name: str, what: str = "description") -> str:
    """Return a field's description or title, from the nearest class that gives one.

    A task that gives a common setting its own default need not describe that setting again.
    """
    for owner in table.__mro__:
        if issubclass(owner, BaseModel) and name in owner.model_fields:
            docstrings = owner.docstrings() if issubclass(owner, Settings) and what == "description" else {}
            if meaning := docstrings.get(name) or getattr(owner.model_fields[name], what):
                return str(meaning)
    return ""


def numbers_to_vary(design: Design) -> dict[str, str]:
    """Return the label of each numeric setting of the task, by its key, for comparing designs."""
    task = settings_of(design).part("task")
    assert task
    numbers = {f"task.{part.name}": part.label for part in task.parts if part.kind == "number"}
    for named in (part for part in task.parts if part.kind == "named"):
        for name, overrides in getattr(design.task, named.name).items():
            numbers |= {
                f"task.{named.name}.{name}.{part.name}": f"{part.label}, in {name}"
                for part in named.parts
                if part.kind == "number" and part.name in overrides
            }
    return numbers


def _parts(
    table: type[Settings], design: Design, menus: Mapping[str, Mapping[str, str]]
) -> Iterator[Setting]:
    settings: dict[str, Setting] = {}
    for name, declared in table.model_fields.items():
        annotation = _without_none(type(design.task) if name == "task" else declared.annotation)[0]
        setting = setting_of(table, name, annotation if name == "task" else None)
        is_list, item = get_origin(annotation) is list, _item_of(annotation)
        if name in menus:
            setting = replace(setting, kind="ticks" if is_list else "menu", options=menus[name])
        elif get_origin(annotation) is dict:
            extra: Any = declared.json_schema_extra or {}
            changes = (
                replace(settings[key], is_optional=True, default=None) for key in extra.get("changes", ())
            )
            setting = _of_keys(setting, design, get_args(annotation)[1], tuple(changes))
        elif isinstance(item, type) and get_origin(item) is None and issubclass(item, Settings):
            parts = tuple(_parts(item, design, menus))
            setting = replace(setting, kind="tables" if is_list else "table", parts=parts)
        settings[name] = setting
    hidden = {name for source in SOURCES.values() for name in source.own_settings} - {
        *design.source.own_settings
    }
    hidden |= set() if design.enrolment.follows else set(OF_LATER_SESSIONS)
    hidden |= {"kind"} if table is type(design.task) else set()
    return (control for control in settings.values() if control.name not in hidden)


def _item_of(annotation: Any) -> Any:
    """Return the type of a list's items, or the annotation itself if it is no list."""
    return _without_none(get_args(annotation)[0])[0] if get_origin(annotation) is list else annotation


def _of_keys(setting: Setting, design: Design, value: Any, changes: tuple[Setting, ...]) -> Setting:
    """Return the controls for a dictionary, whose keys the schema does not list, such as `[texts]`."""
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
            name: constant.meaning
            for learner_name in learner_names()
            for name, constant in find_learner(learner_name).constants.items()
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
    others = [member for member in members if member is not NoneType]
    plain = others[0] if len(others) == 1 else kind
    return get_args(plain)[0] if get_origin(plain) is Annotated else plain, NoneType in members


def _menus(design: Design) -> dict[str, dict[str, str]]:
    task, provided = design.task, design.provided
    learners = {name: find_learner(name) for name in (*design.analysis.models, *learner_names())}
    used = dict.fromkeys(page.only_if for page in (*design.instructions, *design.comprehension.questions))
    conditions = [*(name for name in FACTS if name in design.facts), *(fact for fact in used if fact)]

    def worded(name: str) -> str:
        title = meaning_of(type(task), name, "title") or name.replace("_", " ")
        return FACTS.get(name) or title[0].lower() + title[1:]

    columns = ["block", *(column.name for column in task.columns() if column.type == "string")]
    return {
        "models": {
            name: f"{learner.title} ({name})"
            for name, learner in learners.items()
            if learner.suits(provided) or (name in design.analysis.models and learner.needs <= provided)
        },
        "currency": {name: name for name in ("GBP", "USD", "EUR", *sorted(list_currencies()))},
        "by": {"": "no: once for each person"} | {name: name.replace("_", " ") for name in columns},
        "only_if": {
            "": "always",
            **{facts: f"only with: {', and '.join(map(worded, facts.split()))}" for facts in conditions},
            "never": "never",
        },
    }

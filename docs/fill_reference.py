"""Write the manual's reference tables from the code: python -m docs.fill_reference

A table goes between the comments `<!-- reference: NAME -->` and `<!-- end -->`.
"""

import inspect
import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import click

import polyarm
from polyarm import api
from polyarm.cli import main
from polyarm.design.analysis import Analysis
from polyarm.design.editing import meaning_of
from polyarm.design.loading import load_design
from polyarm.design.pages import CheckQuestion, Comprehension, InstructionPage, Picture
from polyarm.design.pay import Pay
from polyarm.design.presets import preset_names
from polyarm.design.questions import Asked, AttentionItem, OwnOptions, Question, Questionnaire, Subscale
from polyarm.design.schema import Design
from polyarm.learners import BUILT_IN, PARTS, Learner
from polyarm.learners.learner import COMBINATIONS
from polyarm.sources.settings import Codes, Enrolment
from polyarm.study.export import events, participants
from polyarm.tables.trial_table import trial_columns
from polyarm.tasks import task_kinds
from polyarm.tasks.bandit.blocks import Block
from polyarm.tasks.bandit.columns import LOSS
from polyarm.tasks.bandit.rules import Bandit
from polyarm.tasks.ratings import Rating
from polyarm.tasks.record import Column
from polyarm.tasks.settings import Settings
from polyarm.tasks.states.rules import StartState
from polyarm.tasks.task import Task

PAGES = sorted(Path(__file__).parent.rglob("*.md"))
ANALYSES = ("fit", "report", "recover", "power")
PLACE = re.compile(r"(<!-- reference: (.+?) -->\n).*?(<!-- end -->)", re.DOTALL)


def table(headings: list[str], rows: Iterable[Iterable[str]]) -> str:
    lines = [headings, ["---"] * len(headings), *rows]
    return "".join("| " + " | ".join(cell.replace("|", r"\|") for cell in line) + " |\n" for line in lines)


def settings(
    section: type[Settings], beyond: type[Settings] = Settings, without: type[Settings] = Settings
) -> str:
    rows = []
    for name, field in section.model_fields.items():
        if name in beyond.model_fields and field.default == beyond.model_fields[name].default:
            continue
        if name in without.model_fields:
            continue
        meaning = meaning_of(section, name)
        if "markdown" in (section.model_fields[name].json_schema_extra or {}):
            meaning += " It is written in Markdown."
        assert meaning, f"{section.__name__}.{name} has no docstring."
        has_default = not field.is_required() and not isinstance(field.default, Settings | None)
        has_default &= not (
            isinstance(field.default, list) and any(isinstance(each, Settings) for each in field.default)
        )
        rows.append((f"`{name}`", f"`{json.dumps(field.default)}`" if has_default else "", meaning))
    return table(["Setting", "Default", "Meaning"], rows)


def columns(listed: Iterable[Column]) -> str:
    rows = {
        re.sub(r"^(.+)_\d+$", r"\1_1`…`\1_K", name): re.sub(r"^Arm \d+", "Each arm", meaning)
        for name, _, meaning in listed
    }
    return table(["Column", "Meaning"], ((f"`{name}`", meaning) for name, meaning in rows.items()))


def commands(group: click.Group, path: str = "polyarm") -> Iterator[tuple[str, click.Command]]:
    """Yield each command, with the words that call it."""
    context = click.Context(group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        if isinstance(command, click.Group):
            yield from commands(command, f"{path} {name}")
        else:
            yield " ".join([path, name, *command.collect_usage_pieces(context)[1:]]), command


def options(command: click.Command) -> list[click.Option]:
    return [option for option in command.params if isinstance(option, click.Option)]


def command_table() -> str:
    rows = []
    for usage, command in commands(main):
        own = [] if command.name in ANALYSES else options(command)
        meanings = "<br>".join(f"`{option.opts[0]}`: {' '.join(option.help.split())}" for option in own)
        rows.append((f"`{usage}`", command.help, meanings))
    return table(["Command", "What it does", "Options"], rows)


def analysis_options() -> str:
    """Return a table that has each option once, however many commands take it."""
    takers: dict[tuple[str, str], list[str]] = {}
    for _, command in commands(main):
        for option in options(command) if command.name in ANALYSES else ():
            if option.name != "out":
                usage, meaning = option.get_help_record(click.Context(command))
                takers.setdefault((f"`{usage}`", " ".join(meaning.split())), []).append(command.name)
    rows = ((*row, "" if len(names) == len(ANALYSES) else ", ".join(names)) for row, names in takers.items())
    return table(["Option", "Meaning", "Only in"], rows)


def learners() -> str:
    own = (Learner(name) for name in BUILT_IN if name not in COMBINATIONS)
    return table(["Learner", "Equations"], [(f"`{each.name}`", each.equations.EQUATION) for each in own])


def parts() -> str:
    rows = [
        (f"`+{name}`", part.TITLE[0].upper() + part.TITLE[1:], part.EQUATION) for name, part in PARTS.items()
    ]
    return table(["Part", "Meaning", "Effect"], rows)


def combinations() -> str:
    return table(["Name", "Is"], [(f"`{name}`", f"`{Learner(name).plain.name}`") for name in COMBINATIONS])


def functions() -> str:
    """Return a table of the public functions, from their docstrings."""
    rows = []
    for name, function in vars(api).items():
        if name in polyarm.__all__ and inspect.isfunction(function):
            about, _, result, _ = re.split(r"\n(?:Args|Returns|Example):\n", inspect.getdoc(function))
            arguments = ", ".join(inspect.signature(function).parameters).replace("options", "**options")
            rows.append((f"`polyarm.{name}({arguments})`", about.splitlines()[0], " ".join(result.split())))
    return table(["Function", "What it does", "What it returns"], rows)


def references() -> dict[str, str]:
    sections = (
        Design,
        Task,
        Pay,
        Codes,
        Enrolment,
        Analysis,
        InstructionPage,
        Picture,
        Comprehension,
        CheckQuestion,
        Question,
        OwnOptions,
        Subscale,
        AttentionItem,
        Rating,
        StartState,
    )
    tasks = [task for preset in preset_names() for task in load_design(preset).tasks.values()]
    timed = {"fixation_ms": [500], "outcome_delay_ms": [500], "interval_ms": [500]}
    tasks.append(tasks[0].model_copy(update=timed))
    return {
        **{section.__name__: settings(section) for section in sections},
        **{kind: settings(task, beyond=Task) for kind, task in task_kinds().items()},
        "Questionnaire": settings(Questionnaire, without=Asked),
        "Block": settings(Block),
        "bandit": settings(Bandit, beyond=Task, without=Block),
        "trial columns": columns([*(column for task in tasks for column in trial_columns([task])), LOSS]),
        "participant columns": columns([*participants.COLUMNS, participants.VERSION]),
        "event columns": columns([*events.COLUMNS, events.STEP, events.EXACT_TIME]),
        "learners": learners(),
        "parts": parts(),
        "combinations": combinations(),
        "python": functions(),
        "commands": command_table(),
        "analysis options": analysis_options(),
    }


def filled(page: str, tables: dict[str, str]) -> str:
    return PLACE.sub(lambda place: place[1] + tables[place[2]] + place[3], page)


if __name__ == "__main__":
    current = references()
    for path in PAGES:
        path.write_text(filled(path.read_text("utf-8"), current), "utf-8")

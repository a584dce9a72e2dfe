"""Editing a study's design in forms, each beside the page that participants see."""

import tomllib
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from pathlib import PurePath
from typing import NamedTuple
from urllib.parse import quote

from flask import abort, g, render_template, request, url_for
from flask.typing import ResponseReturnValue

from ...design import editing
from ...design.assets import MAX_STUDY_BYTES, TABLE, named_files
from ...design.changes import WORDING
from ...design.consistency import condition_mistakes
from ...design.editing.entries import count, setting_at
from ...design.schema import CONDITION_SECTIONS, PAGE_LISTS, Design, own_pages
from ...design.wording import Wording
from ...study.managing.assets import revision_assets
from ...study.managing.continuity import has_runs
from ...study.managing.questionnaires import copy_questionnaire, questionnaires_elsewhere
from ...study.managing.revisions import current_revision, revision_design
from ...study.managing.studies import all_studies
from ...threads import in_a_thread
from .blueprints import done, study_pages, takes_upload
from .example_run import Drawing, example_run
from .saving import SAVED, Unsaved, edited_revision
from .stale import confirms


class DesignPage(NamedTuple):
    label: str
    settings: tuple[str, ...]
    preview: str = ""


PAGES = {
    "consent": DesignPage(
        "Consent", ("title", "contact", "consent", "consent_ticks", "debriefing"), "consent"
    ),
    "task": DesignPage("Task", ("task",), "task"),
    "conditions": DesignPage("Conditions", ("conditions",)),
    "instructions": DesignPage("Instructions", ("instructions",), "instructions"),
    "check": DesignPage("Check", ("comprehension",), "check"),
    "questions": DesignPage("Questions", ("questionnaires", "questions"), "questions"),
    "pay": DesignPage("Pay", ("pay",), "finished"),
    "enrolment": DesignPage("Enrolment", ("enrolment", "codes")),
    "analysis": DesignPage("Exclusions and fits", ("analysis",)),
    "texts": DesignPage("Language and texts", ("language", "words", "texts"), "task"),
}
study_pages.add_app_template_global(count, "item_count")


@study_pages.context_processor
def design_pages() -> dict[str, object]:
    return {"design_pages": PAGES}


def _place() -> tuple[str, str]:
    """Return the design page and the condition that the request names, or abort with 404."""
    name, condition = request.args.get("page", "consent"), request.args.get("condition", "")
    if name not in PAGES or condition not in ("", *g.design.conditions):
        abort(404, "The design has no such page.")
    return name, condition


def _page_facts() -> object:
    """Return this page's settings and file digests, by which a stale form is detected.

    Other pages are left out, so that colleagues can edit them meanwhile.
    """
    name, condition = _place()
    values = g.design.under(condition).model_dump(include=set(PAGES[name].settings))
    return values, [g.design.assets[file].digest for file in named_files(values) if file in g.design.assets]


def _is_used_elsewhere(file: str, page: DesignPage, condition: str) -> bool:
    """Return whether replacing that file would change more than the one setting that is being edited."""
    values = g.design.model_dump()
    edited = values["conditions"][condition] if condition else values
    everywhere, here = (
        [PurePath(name).name for name in named_files(settings)].count(file)
        for settings in (values, {name: edited.get(name) for name in page.settings})
    )
    return everywhere > min(here, 1)


def _entries(design: Design, condition: str) -> editing.Entries:
    shown = design.under(condition if condition in design.conditions else "")
    return editing.entries_of(editing.settings_of(shown), shown.model_dump())


@study_pages.route("/design", methods=["GET", "POST"])
@takes_upload(MAX_STUDY_BYTES)
@confirms(_page_facts, keeps_edit=True)
def design() -> ResponseReturnValue:
    (name, condition), revision, unsaved = _place(), current_revision(g.study), Unsaved()
    page, number, source = PAGES[name], revision.number, revision.source
    others = {"": "none"} | {study.name: study.name for study in all_studies() if study != g.study}
    root = editing.settings_of(g.design.under(condition), {"follows": others})
    entries, files = _entries(g.design, condition), revision_assets(revision, tables_only=True)
    if request.method == "POST":
        typed = {
            key: "\n".join(values).replace("\r\n", "\n").replace("\0", "")
            for key, values in request.form.lists()
        }
        shown = _entries(revision_design(edited_revision().id), condition)
        changes = editing.changed_settings(root, shown, entries)
        unsaved.confirm(
            change for key, change in changes.items() if key in typed or key.split(".")[0] in page.settings
        )
        entries |= typed
        entries = _with_uploads(
            root, entries, unsaved.take_files(lambda name: _is_used_elsewhere(name, page, condition))
        )
        if "rearrange" in request.form:
            entries = editing.rearranged(root, entries, request.form["rearrange"])
        elif unsaved.save(lambda: editing.edited(source, g.design, root, entries, condition), number):
            return done(" ".join([SAVED, *unsaved.notes]), ".design", page=name, condition=condition or None)
    files = {**files, **unsaved.files}
    worded = [editing.in_words(mistake, root, entries) for mistake in unsaved.mistakes]
    overrides = g.design.conditions.get(condition, {})
    return render_template(
        "admin/design.html",
        name=name,
        page=page,
        condition=condition,
        can_differ=[section for section in page.settings if section in CONDITION_SECTIONS],
        settings=_shown(root, page, condition),
        entries=entries,
        revision=number,
        unsaved=unsaved,
        written=tomllib.loads(source).get("task", {}),
        mistakes=worded,
        elsewhere=[]
        if condition
        else list(_elsewhere(root, page, [*(mistake.key for mistake in worded), *request.form])),
        files={
            "picture": {
                filename: url_for("participant.files.asset", digest=file.digest)
                for filename, file in files.items()
                if file.is_picture
            },
            "table": [filename for filename, file in files.items() if file.media_type == TABLE],
        },
        shared_lists=[
            key for key in PAGE_LISTS if condition and not isinstance(own_pages(overrides, key), list)
        ],
        is_fixed=name in ("task", "conditions") and has_runs(g.study, rehearsal=False),
        wording=WORDING,
        reusable=list(questionnaires_elsewhere(g.study)) if name == "questions" else [],
        drawing=_drawing(revision.id, condition) if name == "task" else None,
        understandings=g.design.under(condition).understandings if name == "task" else [],
    ), unsaved.status


@lru_cache(maxsize=32)
def _drawing(revision_id: str, condition: str) -> Drawing:
    task = revision_design(revision_id).under(condition).task
    return in_a_thread(lambda: example_run(task))


@study_pages.post("/design/questionnaires")
@confirms(lambda: g.study.revision_id)
def reuse_questionnaire() -> ResponseReturnValue:
    copy_questionnaire(g.study, request.form["questionnaire"], g.who)
    return done(SAVED, ".design", page="questions")


def _shown(root: editing.Setting, page: DesignPage, condition: str) -> list[editing.Setting]:
    settings = [setting for name in page.settings if (setting := root.part(name))]
    if not condition:
        return settings
    return [
        replace(section, parts=tuple(part for part in section.parts if _can_differ(section.name, part.name)))
        for section in settings
        if section.name in CONDITION_SECTIONS
    ]


def _can_differ(section: str, name: str) -> bool:
    return not any(condition_mistakes({section: {name: None}}))


def _elsewhere(
    root: editing.Setting, page: DesignPage, keys: list[str]
) -> Iterator[tuple[str, editing.Setting]]:
    """Yield the settings among `keys` that belong to other pages, each with its key's prefix.

    A change on this page has made them invalid, and showing them here lets both be saved at once.
    """
    for key in dict.fromkeys(keys):
        setting, (prefix, dot, name) = setting_at(root, key), key.rpartition(".")
        if (
            setting
            and name
            and setting.name == name
            and setting.kind not in ("table", "tables", "named")
            and key.partition(".")[0] not in page.settings
        ):
            yield prefix + dot, setting


@study_pages.app_template_global()
def mendable(mistake: str, root: editing.Setting | None = None) -> tuple[str, str]:
    """Return a design mistake in the dashboard's words, and the URL of the form that can mend it."""
    key, text, condition = editing.in_words(mistake, root or editing.settings_of(g.design), {})
    page = next((name for name, page in PAGES.items() if key.partition(".")[0] in page.settings), None)
    return text, url_for("study.design", page=page, condition=condition or None, _anchor=key or None)


@study_pages.app_template_global()
def places_of(keys: list[str]) -> list[tuple[str, str]]:
    """Return each setting's label, and the address of its form."""
    root = editing.settings_of(g.design)
    return [mendable(key, root) for key in keys]


@study_pages.app_template_global()
def differs(condition: str, key: str, entries: editing.Entries) -> bool:
    """Return whether a condition overrides the setting at `key`."""
    overrides: object = g.design.conditions[condition]
    names = key.split(".")
    for end, name in enumerate(names, 1):
        overrides = (
            overrides.get(entries.get(".".join([*names[:end], "@was"]), name))
            if isinstance(overrides, dict)
            else overrides
        )
    return overrides is not None


@study_pages.app_template_global()
def blanks() -> str:
    """Return the placeholders that the study's texts can use, as a comma-separated list."""
    return ", ".join(
        f"{{{name}}}"
        for name in Wording(g.design).facts
        if not name.startswith(("any_", "no_")) and not name.endswith("_vary")
    )


def _with_uploads(
    root: editing.Setting, entries: editing.Entries, given: dict[str, list[str]]
) -> editing.Entries:
    """Return the form's entries with each uploaded file entered in the field that it came with."""
    for field, files in given.items():
        key, _, use = field.partition("@")
        for name in files:
            words = PurePath(name).stem.replace("_", " ").replace("-", " ")
            if use == "list":
                entries = editing.rearranged(root, entries, f"add {key}")
                item = f"{key}.{count(entries, key) - 1}"
                entries |= {f"{item}.file": name, f"{item}.alt": words}
            elif use == "text":
                link = f"{'' if name.lower().endswith('.pdf') else '!'}[{words}]({quote(name)})"
                if f"]({quote(name)})" not in entries.get(key, ""):  # else it replaces that file
                    entries[key] = f"{entries.get(key, '').rstrip()}\n\n{link}\n"
            else:
                entries[key] = name
    return entries

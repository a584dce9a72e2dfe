"""Short studies that are ready to open, and what is stored of them."""

import io
import secrets
import tomllib

import pandas as pd
import tomlkit
from sqlalchemy import select

from polyarm.design.assets import read_asset
from polyarm.design.loading import files_of
from polyarm.design.presets import preset_source
from polyarm.design.schema import overlay
from polyarm.store.base import Record, db
from polyarm.study.export import export_files
from polyarm.study.managing.erasure import delete_study
from polyarm.study.managing.revisions import current_revision
from polyarm.study.managing.studies import add_study, close_study, open_study, propose, save
from polyarm.study.paying import on_word

READY = {
    "contact": "lab@example.org",
    "consent": "# Consent\n\nDo you agree?",
    "codes": {
        "finished": "DONE1234",
        "declined": "NOCONSENT",
        "failed_check": "FAILED12",
        "unsuitable_device": "PHONE123",
    },
    "task": {"blocks": 1, "trials": 3, "practice_trials": 0, "feedback_ms": 0},
    "pay": {"points_per_step": 10},
    "analysis": {"blocks": ""},
}
LINK = {"source": "link", "id_parameter": "id"}
QUESTIONS = [
    {
        "name": "attention",
        "kind": "scale",
        "text": "Answer Disagree.",
        "options": ["Disagree", "Agree"],
        "expected": 1,
    },
    {"name": "hand", "kind": "choice", "text": "Which hand?", "options": ["Left", "Right"]},
    {"name": "hours", "kind": "number", "text": "Hours of sleep?", "min": 0, "max": 24},
    {"name": "strategy", "kind": "text", "text": "How did you choose?", "required": False},
]


def study_file(preset="combinatorial", **changes):
    values = tomllib.loads(preset_source(preset))
    values["task"].pop("reverse_at", None)
    for settings in values["task"].get("block_types", {}).values():
        if "reverse_at" in settings:  # its blocks are then as short as the test asks, and each a game
            settings |= {"reverse_every": 20}
            del settings["trials"], settings["reverse_at"]
            values["task"] |= {"rest_every": 1, "hide": []}
        settings.pop("carry_on", None)
    one_of_each = {"task": {"blocks": len(values["task"].get("block_types", {})) or 1}}
    return tomlkit.dumps(overlay(overlay(overlay(values, READY), one_of_each), changes))


def opened(preset="combinatorial", files=None, **changes):
    """`files` has the content of any that it names, where they are not the preset's."""
    given = {name: read_asset(name, content) for name, content in (files or {}).items()}
    source, find = study_file(preset, **changes), lambda name: given.get(name) or files_of(preset)(name)
    study = add_study(f"study-{secrets.token_hex(3)}", source, "ada", files=find)
    open_study(study, "ada")
    return study


def add_files(study, files):
    uploads = {name: read_asset(name, content) for name, content in files.items()}
    save(study, propose(study, current_revision(study).source, uploads), "ada")


def remove_file(study, name):
    save(study, propose(study, current_revision(study).source, without=name), "ada")


def exported(study, name="trials", rehearsal=False, **options):
    db.session.rollback()
    content = b"".join(export_files(study, rehearsal, **options)[f"{name}.csv"])
    return pd.read_csv(io.BytesIO(content), dtype={"prolific_pid": str, "session_id": str})


def everything_stored():
    db.session.rollback()
    return {
        table.name: sorted(map(repr, db.session.execute(select(table))))
        for table in Record.metadata.sorted_tables
    }


def pay_by_hand(study):
    """Tick every bonus of a study outside Prolific as paid."""
    on_word.mark_paid(
        study, False, {each.person_id: each.owed_pennies for each in on_word.owed(study, False)}, "ada"
    )


def pay_and_delete(study):
    pay_by_hand(study), close_study(study, "ada"), delete_study(study, "ada")

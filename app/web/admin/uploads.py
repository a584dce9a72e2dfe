"""Fitting any table: upload it once, say what its columns are, see what was understood, and fit."""

import json
from typing import Any

from flask import abort, flash, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from ...analysis.options import Fitting
from ...errors import Option, PolyarmError
from ...importing.options import Reading
from ...jobs import uploads as stored
from ...jobs.controls import CONTROLS, ROLES
from ...jobs.queue import recent_jobs
from ...jobs.recipes import declaration_of
from ...jobs.results import READING, file_content
from ...store.base import db
from ...store.jobs import Job
from . import forms
from .blueprints import admin, done, takes_upload
from .model_forms import FROM_THE_STUDY, as_form, declared, differing_by, model_menus
from .results import start

MAX_UPLOAD_BYTES = 200_000_000
UPLOAD = "/uploads/<int(max=2147483647):upload_id>"
NO_SUCH_COLUMN = "(none)"
ENCODINGS = {
    "": "work it out",
    "utf-8": "Unicode (UTF-8)",
    "cp1252": "Western European",
    "cp1250": "Central European",
    "cp1251": "Cyrillic",
    "cp1253": "Greek",
    "cp1254": "Turkish",
    "cp932": "Japanese",
    "gb18030": "Chinese",
    "cp949": "Korean",
}


@admin.get("/uploads")
def uploads() -> ResponseReturnValue:
    jobs, tables = (recent_jobs(None, rehearsal=False, kinds=[kind]) for kind in ("upload", "table"))
    return render_template("admin/uploads.html", jobs=jobs, tables=tables)


@admin.post("/uploads")
@takes_upload(MAX_UPLOAD_BYTES)
def upload() -> ResponseReturnValue:
    if not (files := forms.uploads()):
        raise PolyarmError("Choose a file with one row a trial.")
    table = stored.store_upload(files, g.who)
    return _read(table, Fitting(), _with_posted_scores(table, stored.files_of(table)))


@admin.get(UPLOAD)
def columns(upload_id: int) -> ResponseReturnValue:
    table = _upload(upload_id)
    reading, found = _reading_in_view(table)
    earlier = db.session.get(Job, min(abs(request.args.get("like", 0, int)), 2**31 - 1)) or reading
    asked = earlier and declaration_of(earlier)
    usual = Fitting.of(**found.get("usual", {}))
    shown = asked if asked and (asked.models or asked.variant) else usual
    return render_template(
        "admin/columns.html",
        upload=table,
        reading=reading,
        found=found,
        menus=model_menus(found["provides"], usual.models) | {"columns": found["columns"]}
        if "columns" in found
        else None,
        roles=ROLES,
        controls=CONTROLS,
        encodings=ENCODINGS,
        no_such_column=NO_SUCH_COLUMN,
        stated_by="" if found.get("keywords", {}).get("by") else usual.by,
        entered=[*as_form(shown), ("stated-by", shown.by)],
    )


@admin.post(UPLOAD)
@takes_upload(MAX_UPLOAD_BYTES)
def read_or_fit(upload_id: int) -> ResponseReturnValue:
    table = _upload(upload_id)
    reading, found = _reading_in_view(table)
    before, read_files = (
        (declaration_of(reading) if reading else Fitting()),
        stored.files_of(reading or table),
    )
    files = _with_posted_scores(table, read_files)
    read_as = dict(_with_answers(Reading.of(**_reading_keywords()), before, found.get("doubts", [])))
    if files != read_files:
        read_as["id_column"] = ""
    if "fit" in request.form or "models" in request.form:
        asked = declared(Fitting, **read_as)
    else:  # the learners were not on the page, so those that were ticked before stay
        asked = before.model_copy(update=read_as if found else {})
    if "fit" not in request.form:
        return _read(table, asked, files)
    is_unchanged = files == read_files and all(
        getattr(before, name) == value for name, value in read_as.items()
    )
    if not (reading and is_unchanged and "summary" in found):
        flash("You changed how the table is read. Check what is understood now, and then fit.", "warn")
        return _read(table, asked, files)
    asked = asked.model_copy(update={"by": differing_by() or asked.by})
    emptied = (name in found.get("usual", {}) and not getattr(asked, name) for name in FROM_THE_STUDY)
    asked = asked.model_copy(update={"only_as_given": any(emptied)})
    start("upload", asked, upload=table.id, reading=reading.id, **files)
    return redirect(url_for(".uploads", _anchor="jobs"), 303)


@admin.post(f"{UPLOAD}/delete")
def delete_upload(upload_id: int) -> ResponseReturnValue:
    stored.delete_upload(_upload(upload_id))
    return done("The upload is deleted from the server. Its results stay.", ".uploads")


def _upload(upload_id: int) -> Job:
    table = db.session.get(Job, upload_id)
    return (
        table
        if table and table.kind == "table"
        else abort(404, "This upload has been deleted. Upload it again.")
    )


def _reading_in_view(table: Job) -> tuple[Job | None, dict[str, Any]]:
    """Return the requested reading of an upload, or else the latest, and what that reading found.

    Each reading has an address of its own, so a result leads back to the one that it was made from.
    """
    readings, wanted = stored.readings_of(table), request.args.get("reading", type=int)
    reading = next((job for job in readings if job.id == wanted), next(iter(readings), None))
    return reading, json.loads((reading and file_content(reading, READING)) or "{}")


def _read(table: Job, asked: Fitting, files: dict[str, Any]) -> ResponseReturnValue:
    reading = start("reading", asked, upload=table.id, **files)
    return redirect(url_for(".columns", upload_id=table.id, reading=reading.id), 303)


def _with_posted_scores(table: Job, files: dict[str, Any]) -> dict[str, Any]:
    if "drop-scores" in request.form:
        return stored.without_scores(files)
    posted = forms.uploads("covariates")
    return stored.with_scores(table, files, *posted.popitem()) if posted else files


def _reading_keywords() -> dict[str, Any]:
    picked = {
        name.removeprefix("column-"): forms.texts(name) for name in request.form if name.startswith("column-")
    }
    keywords: dict[str, Any] = {
        "columns": {
            role: ",".join(pick for pick in picks if pick != NO_SUCH_COLUMN)
            for role, picks in picked.items()
            if picks
        },
        "arms": forms.whole_number("arms", 2, 100, "the options in each block") if forms.text("arms") else 0,
        "missed": forms.texts("missed"),
        "reward_code": _reward_codes(),
        "by": forms.text("by"),
        "encoding": forms.text("encoding"),
        "id_column": forms.text("id_column"),
    }
    rows = zip(*(request.form.getlist(f"rows-{part}") for part in ("do", "column", "value")), strict=False)
    for action, column, value in rows:
        if column and action in ("keep", "drop"):
            keywords.setdefault(action, {}).setdefault(column, []).append(value.strip())
    return {name: value for name, value in keywords.items() if value}


def _reward_codes() -> dict[str, str]:
    """Return the number that is typed for each word. The field for an empty cell has an empty word."""
    pairs = zip(*(request.form.getlist(f"code-{part}") for part in ("word", "number")), strict=False)
    return {word.strip(): number for word, number in pairs if number.strip()}


def _with_answers(posted: Reading, before: Reading, doubts: list[dict[str, Any]]) -> Reading:
    """Return the posted reading options, with the ticked answer to each doubt applied.

    An answer is skipped if it concerns a menu that was changed by hand.
    """
    roles = {
        role
        for role in posted.columns | before.columns
        if posted.columns.get(role) != before.columns.get(role)
    }
    changed = {("columns", role) for role in roles - {"ignore"}}
    changed |= {(name, "") for name in ("arms", "by") if getattr(posted, name) != getattr(before, name)}
    for number, doubt in enumerate(doubts):
        for place, answer in enumerate(doubt["answers"]):
            options = [Option(*fields) for fields in answer["options"]]
            if forms.text(f"doubt-{number}") == str(place) and changed.isdisjoint(
                option[:2] for option in options
            ):
                posted = posted.answered(options)
    return posted

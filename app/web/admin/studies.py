"""The list of studies, and making a new one."""

import re
from functools import cache, partial
from unicodedata import normalize

from flask import abort, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from ...design.assets import MAX_STUDY_BYTES, Asset, Finder, among, read_asset
from ...design.loading import decode_source, files_of, load_design
from ...design.presets import preset_names, preset_source
from ...design.schema import Design
from ...errors import PolyarmError
from ...study.managing.revisions import current_design, current_revision
from ...study.managing.runs import count_runs
from ...study.managing.studies import add_study, all_studies, find_study, study_files, study_named
from .blueprints import admin, done, takes_upload
from .forms import text, uploads
from .study_file import framed_preview


@admin.get("/")
def studies() -> ResponseReturnValue:
    listed = [(study, current_design(study), count_runs(study)) for study in all_studies()]
    return render_template("admin/studies.html", studies=listed)


@admin.get("/new")
def new_study() -> ResponseReturnValue:
    presets = {name: _description(name) for name in preset_names()}
    return render_template("admin/new_study.html", presets=presets, studies=all_studies())


@admin.post("/new")
@takes_upload(MAX_STUDY_BYTES)
def make_study() -> ResponseReturnValue:
    source, origin, files = _chosen_source()
    study = add_study(re.sub(r"\s+", "-", text("name")), source, g.who, origin, files)
    if request.files.get("file") and current_design(study).understandings:
        message = "The study is made, as a draft. Check below what was understood of its schedule."
        return done(message, "study.design", name=study.name, mode="rehearsal", page="task")
    message = "The study is made. Try it here, and make it yours under Design."
    return done(message, "study.watch", name=study.name, mode="rehearsal")


@admin.get("/presets/<preset>")
def preset_picture(preset: str) -> ResponseReturnValue:
    design = _preset(preset) if preset in preset_names() else abort(404, "There is no such preset.")
    return framed_preview(design.under(design.condition_names[0]), "task")


@admin.post("/presets/<preset>")
def try_preset(preset: str) -> ResponseReturnValue:
    """Redirect to a rehearsal of a preset, first making an example study of it if there is none."""
    source, name = preset_source(preset), f"{preset}-example"
    if not study_named(name):
        add_study(name, source, g.who, preset, files_of(preset))
    return redirect(url_for("study.try_it", name=name, mode="rehearsal"), 303)


@cache
def _preset(name: str) -> Design:
    return load_design(name)


def _description(preset: str) -> str:
    """Return the comment that a preset's file begins with, as one line."""
    opening = re.match(r"(# .+\n)*", preset_source(preset))
    return re.sub(r"\n?# ", " ", opening[0] if opening else "").strip()


def _chosen_source() -> tuple[str, str, Finder]:
    """Return the chosen study file's text, its name for messages, and a finder of its assets.

    An upload takes precedence over a preset or a copy.
    """
    if given := uploads():
        names = [name for name in given if name.lower().endswith((".toml", ".txt"))] or list(given)
        if len(names) > 1:
            raise PolyarmError("Choose one study file, which ends in .toml, with any files that it names.")
        return decode_source(given[names[0]], names[0]), names[0], partial(_among_uploads, given)
    kind, _, name = text("start").partition(":")
    if kind == "copy":
        return current_revision(study := find_study(name)).source, name, among(study_files(study))
    if not name:
        raise PolyarmError("Pick what the study starts from.")
    return preset_source(name), name, files_of(name)


def _among_uploads(given: dict[str, bytes], name: str) -> Asset | None:
    content = given.get(normalize("NFC", name.rpartition("/")[2]))
    return None if content is None else read_asset(name, content)

"""Finding the design that a study has now, or that a run saw."""

from sqlalchemy import select

from ...design.assets import TABLE, among, named_files
from ...design.formats import upgraded
from ...design.loading import build_design
from ...design.schema import Design
from ...store.base import db, holds_the_database
from ...store.runs import Run
from ...store.studies import Revision, Study
from ...threads import in_a_thread
from .assets import revision_assets

MAX_KEPT = 256
_kept: dict[str, tuple[int, Design]] = {}
"""A cache of the study's ID and the design, by revision ID."""


def revision_design(revision_id: str) -> Design:
    if kept := _kept.get(revision_id):
        return kept[1]
    revision = db.session.get_one(Revision, revision_id)
    study_id, values = revision.study_id, upgraded(revision.settings, revision.format)
    find = among(revision_assets(revision, tables_only=True))
    peers = {other: design for other, (study, design) in list(_kept.items()) if study == study_id}
    in_memory = {asset.digest: asset for design in peers.values() for asset in design.assets.values()}
    assets = {
        name: in_memory.get(asset.digest, asset) for name in named_files(values) if (asset := find(name))
    }

    def build() -> Design:
        design = build_design(values, assets=assets)
        for condition in design.conditions if design.tables else ():
            design.under(condition)
        return design

    is_slow = any(asset.media_type == TABLE for asset in assets.values())
    design = in_a_thread(build) if is_slow and not holds_the_database() else build()
    # A schedule can be large, and no run plays one that has been replaced.
    latest = db.session.get_one(Study, study_id).revision_id
    replaced = [other for other, peer in peers.items() if other != latest and peer.tables != design.tables]
    for other in (*replaced, *list(_kept)[:-MAX_KEPT]):
        _kept.pop(other, None)
    _kept[revision_id] = study_id, design
    return design


def numbered_revision(study: Study, number: int) -> Revision | None:
    return db.session.scalar(select(Revision).filter_by(study_id=study.id, number=number))


def current_revision(study: Study) -> Revision:
    return db.session.get_one(Revision, study.revision_id)


def current_design(study: Study) -> Design:
    return revision_design(study.revision_id)


def run_design(run: Run) -> Design:
    """Return the design that the run saw: its own revision, under its own condition."""
    return revision_design(run.revision_id).under(run.condition)

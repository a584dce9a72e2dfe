"""The files that describe an export: its codebook, and its study files with their pictures."""

import json
from collections.abc import Iterable
from typing import Any

import tomlkit
from sqlalchemy import select

from ...design.assets import Asset
from ...store.studies import Revision, StoredAsset
from ..managing.revisions import revision_design
from .snapshot import Snapshot, fetch
from .table import ExportedTable


def codebook(snapshot: Snapshot, tables: list[ExportedTable]) -> str:
    """Return the JSON text of `datapackage.json`, which describes the columns of the tables."""
    package = {
        "name": snapshot.name.lower(),
        "title": snapshot.design.title,
        "description": "Exported by Polyarm. Times are UTC. An empty cell is a value that does not apply.",
        "resources": [_resource(table) for table in tables],
    }
    return json.dumps(package, indent=2)


def _resource(table: ExportedTable) -> dict[str, Any]:
    fields = [{"name": name, "type": kind, "description": meaning} for name, kind, meaning in table.columns]
    return {
        "name": table.name,
        "path": f"{table.name}.csv",
        "description": table.description,
        "profile": "tabular-data-resource",
        "encoding": "utf-8",
        "dialect": {"delimiter": ","},
        "schema": {"fields": fields} | ({"primaryKey": table.key} if table.key else {}),
    }


def design_files(snapshot: Snapshot) -> dict[str, Iterable[bytes]]:
    """Return the latest study file and its assets, with each earlier revision that a run saw."""
    *earlier, latest = snapshot.revisions.values()
    seen = {run.revision_id for run in snapshot.runs}
    files = {"study.toml": _source(latest, snapshot)}
    present = revision_design(latest.id).assets
    files |= {name: _content(latest, asset) for name, asset in present.items()}
    for revision in (old for old in earlier if old.id in seen):
        files[f"revisions/{revision.number}.toml"] = _source(revision, snapshot)
        for name, asset in revision_design(revision.id).assets.items():
            if present.get(name) != asset:
                files[f"revisions/{revision.number}/{name}"] = _content(revision, asset)
    return files


def _content(revision: Revision, asset: Asset) -> Iterable[bytes]:
    stored = select(StoredAsset.content).filter_by(study_id=revision.study_id, digest=asset.digest)
    yield fetch(stored)[0].content


def _source(revision: Revision, snapshot: Snapshot) -> Iterable[bytes]:
    if not snapshot.for_publication:
        return [revision.source.encode()]
    # Written anew from the settings, so that neither a completion code nor a private comment goes along.
    design = revision_design(revision.id)
    settings = design.model_dump(exclude={"codes", "enrolment"}, exclude_none=True)
    return [tomlkit.dumps(settings | {"enrolment": {"source": design.enrolment.source}}).encode()]

"""Storing a study's assets, and reading them back."""

import time
from datetime import timedelta

from sqlalchemy import case, delete, select
from sqlalchemy.exc import IntegrityError

from ...design.assets import TABLE, Asset, Assets, read_asset
from ...store.base import db, now
from ...store.jobs import PART_BYTES, PAUSE_S
from ...store.studies import Revision, StoredAsset
from ...threads import in_a_thread

HELD_FOR = timedelta(days=1)


def store_assets(study_id: int, assets: Assets) -> dict[str, str]:
    """Add the assets that are not yet stored to the transaction, and return all digests by name."""
    stored = set(db.session.scalars(select(StoredAsset.digest).filter_by(study_id=study_id)))
    new = {asset.digest: asset for asset in assets.values() if asset.digest not in stored}
    db.session.add_all(StoredAsset(study_id=study_id, **asset._asdict()) for asset in new.values())
    return {name: asset.digest for name, asset in assets.items()}


def hold_upload(study_id: int, name: str, content: bytes) -> Asset:
    """Validate an uploaded file, store it, and return it as an asset.

    It is stored at once because a browser does not send it twice. No design uses it until one is saved.
    """
    hold_asset(study_id, asset := in_a_thread(lambda: read_asset(name, content)))
    return asset


def hold_asset(study_id: int, asset: Asset) -> None:
    """Store an asset unless the study has it already, and commit.

    It gets a transaction of its own, because a combined one of 50 MB would keep every trial waiting.
    """
    if not db.session.scalar(select(StoredAsset.digest).filter_by(study_id=study_id, digest=asset.digest)):
        db.session.add(StoredAsset(study_id=study_id, uploaded_at=now(), **asset._asdict()))
        try:
            db.session.commit()
        except IntegrityError:  # a second click was first
            db.session.rollback()
        time.sleep(len(asset.content) * PAUSE_S / PART_BYTES)


def held_upload(study_id: int, digest: str) -> Asset | None:
    """Return the study's stored asset with this digest, or None."""
    stored = db.session.get(StoredAsset, (digest, study_id))
    time.sleep(0.001)  # participants are answered between one file and the next
    return Asset(stored.digest, stored.media_type, stored.content) if stored else None


def delete_unsaved_uploads(study_id: int) -> None:
    """Delete the study's uploads that are over a day old and that no revision uses."""
    revisions = db.session.scalars(select(Revision.assets).filter_by(study_id=study_id))
    saved = {digest for assets in revisions for digest in assets.values()}
    unsaved = StoredAsset.study_id == study_id, StoredAsset.digest.not_in(saved)
    db.session.execute(delete(StoredAsset).where(*unsaved, StoredAsset.uploaded_at < now() - HELD_FOR))
    db.session.commit()


def revision_assets(revision: Revision, tables_only: bool = False) -> Assets:
    """Return a revision's assets by name. With `tables_only`, pictures and PDFs have empty content."""
    content = (
        case((StoredAsset.media_type == TABLE, StoredAsset.content), else_=b"")
        if tables_only
        else StoredAsset.content
    )
    wanted = StoredAsset.study_id == revision.study_id, StoredAsset.digest.in_(revision.assets.values())
    rows = db.session.execute(select(StoredAsset.digest, StoredAsset.media_type, content).where(*wanted))
    by_digest = {row[0]: Asset(*row) for row in rows}
    return {name: by_digest[digest] for name, digest in sorted(revision.assets.items())}


def asset_for_browsers(digest: str) -> StoredAsset | None:
    """Return the stored asset with this digest, or None if a browser may not have it.

    Tables are never returned, because a table may be a reward schedule.
    """
    return db.session.scalar(
        select(StoredAsset).filter_by(digest=digest).where(StoredAsset.media_type != TABLE).limit(1)
    )

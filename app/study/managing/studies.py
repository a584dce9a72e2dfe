"""Making, revising, opening and closing a study."""

import re
import secrets
from collections.abc import Callable
from typing import NamedTuple

from sqlalchemy import bindparam, delete, exists, select, update
from sqlalchemy.exc import IntegrityError

from ...design.assets import Asset, Assets, Finder, among, check_room, no_files
from ...design.changes import task_differs
from ...design.editing.writing import without_lost_columns
from ...design.formats import FORMAT
from ...design.loading import DesignError, parse_as_stored, parse_design
from ...design.readiness import obstacles_to_opening
from ...design.schema import Design
from ...design.source_texts import suited_to_its_source
from ...errors import PolyarmError
from ...store.base import db, now
from ...store.people import Person
from ...store.runs import Run, Schedule
from ...store.studies import Revision, Series, Study
from ...threads import in_a_thread
from .assets import HELD_FOR, hold_asset, revision_assets, store_assets
from .audit import log
from .continuity import obstacles_to_revising, outdates_rehearsals, recount_failed_checks
from .rehearsals import delete_rehearsals
from .revisions import current_design, current_revision
from .series import followers_of

NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,59}")
UNNAMED = "?"
_NAMED = select(Study).where(Study.name == bindparam("name"))
_LOCK = (
    update(Series)
    .filter_by(id=bindparam("series"))
    .values(live_people=Series.live_people)
    .execution_options(synchronize_session=False)
)


class StalePageError(PolyarmError):
    """The data that a change is based on has changed since its page was shown."""


def all_studies() -> list[Study]:
    return list(
        db.session.scalars(select(Study).where(~Study.name.startswith(UNNAMED)).order_by(Study.id.desc()))
    )


def study_named(name: str) -> Study | None:
    return db.session.scalar(_NAMED, {"name": name}) if NAME.fullmatch(name) else None


def find_study(name: str) -> Study:
    if study := study_named(name):
        return study
    names = ", ".join(study.name for study in all_studies())
    cure = f"choose from {names}" if names else "add one with `polyarm study add`, or check POLYARM_DATA"
    raise PolyarmError(f'There is no study named "{name}"; {cure}.')


def lock(study: Study) -> None:
    """Lock all sessions of the study's series until the transaction ends, and expire loaded objects.

    Any check that was registered with `check_at_next_lock` is then run.
    """
    locked = None
    while locked != study.series_id:  # the study may have joined another series meanwhile
        db.session.execute(_LOCK, {"series": (locked := study.series_id)})
        db.session.expire_all()
    if check := db.session.info.pop("check", None):
        check()


def lock_person(study: Study, person: Person) -> None:
    """Lock the study and also the person's runs, since a participant's step ignores the study's lock."""
    lock(study)
    db.session.execute(select(Run.id).filter_by(person_id=person.id).order_by(Run.id).with_for_update())
    db.session.expire_all()


def check_at_next_lock(check: Callable[[], None]) -> None:
    """Register a check to be run as soon as the study is next locked.

    Every change begins with the lock, so nothing can come between the check and the change.
    """
    db.session.info["check"] = check


def add_study(
    name: str, source: str, who: str, origin: str = "study file", files: Finder = no_files
) -> Study:
    if not NAME.fullmatch(name):
        raise PolyarmError(f'"{name}" cannot be part of a link; use up to 60 letters, digits, - and _.')
    design = in_a_thread(lambda: parse_design(source, origin, files))
    taken = f'There is already a study named "{name}"'
    if study_named(name):
        raise PolyarmError(f"{taken}; choose another name.")
    series_id, study = _series_of_new(name, design, origin), _unnamed_study(design.assets)
    try:
        study.name = name
        db.session.flush()
    except IntegrityError:
        db.session.rollback()
        raise PolyarmError(f"{taken}; choose another name.") from None
    _join_series(study, series_id or study.series_id)
    _add_revision(study, 1, suited_to_its_source(source, design), design, design.assets)
    log(who, study, "made the study")
    db.session.commit()
    return study


def _unnamed_study(assets: Assets) -> Study:
    """Create a study under a temporary name, and store its assets one by one.

    No lookup finds the study until it has a real name and a revision.
    """
    abandoned = Study.name.startswith(UNNAMED), Study.created_at < now() - HELD_FOR
    db.session.execute(delete(Series).where(Series.id.in_(select(Study.series_id).where(*abandoned))))
    db.session.add(study := Study(name=f"{UNNAMED}{secrets.token_hex(8)}", series=Series()))
    db.session.commit()
    for asset in assets.values():
        hold_asset(study.id, asset)
    return study


class Proposal(NamedTuple):
    """A revision that is checked, and not yet saved."""

    source: str
    design: Design
    assets: Assets
    based_on: str
    """The ID of the revision that it is to follow."""
    origin: str
    series_id: int | None
    """The ID of the series that the study is to be in, or None for a new series of its own."""
    notes: list[str]
    """Messages about changes that were made beyond those asked for."""


def propose(
    study: Study,
    source: str,
    uploads: Assets | None = None,
    without: str = "",
    origin: str = "study file",
    files: Finder = no_files,
    adapts_analysis: bool = False,
) -> Proposal:
    """Parse and validate a new study file with its assets, and return it as an unsaved revision.

    An upload replaces any file of its name, also in a folder. A file that `files` finds takes precedence over
    both. The file named `without` is dropped.

    With `adapts_analysis`, the analysis settings stop asking for columns that the task no longer has.
    """
    based_on, before, new = study.revision_id, current_design(study), uploads or {}
    kept = {name: among(new)(name) or asset for name, asset in study_files(study).items() if name != without}
    kept |= new

    def find(name: str) -> Asset | None:
        return files(name) or among(kept)(name)

    notes: list[str] = []
    if adapts_analysis:
        after = in_a_thread(lambda: parse_as_stored(source, origin, find))
        source, notes = without_lost_columns(source, before, after)
    design = in_a_thread(lambda: parse_design(source, origin, find, before))
    assets = kept | {name: asset for name, asset in design.assets.items() if among(kept)(name) != asset}
    check_room(assets)
    is_relinked = design.enrolment.follows != before.enrolment.follows
    series_id = _series_id(study.name, design, origin) if is_relinked else study.series_id
    return Proposal(suited_to_its_source(source, design), design, assets, based_on, origin, series_id, notes)


def obstacles_to_saving(study: Study, proposal: Proposal) -> list[str]:
    obstacles = obstacles_to_opening(proposal.design) if study.status == "open" else []
    return [*obstacles, *obstacles_to_revising(study, proposal.design, proposal.series_id)]


def save(study: Study, proposal: Proposal, who: str, clears_rehearsals: bool = False) -> None:
    """Save a proposal as the revision that later runs get.

    The revision, its files and any deletion of rehearsals are one transaction.
    """
    source, design, assets, based_on, origin, *_ = proposal
    lock(study)
    latest = current_revision(study)
    if latest.id != based_on:
        db.session.rollback()
        raise StalePageError("Someone else saved the design at the same moment. Save it again.")
    if clears_rehearsals and outdates_rehearsals(study, design, proposal.series_id):
        delete_rehearsals(study, who)
    if mistakes := obstacles_to_saving(study, proposal):
        db.session.rollback()
        raise DesignError(origin, mistakes)
    if source != latest.source or {name: asset.digest for name, asset in assets.items()} != latest.assets:
        recount_failed_checks(study, design)
        if task_differs(current_design(study), design):  # so no run is left, but a yoked schedule may be
            db.session.execute(delete(Schedule).filter_by(study_id=study.id))
        study.changed_at = now()
        if proposal.series_id != study.series_id:
            _join_series(study, proposal.series_id)
        _add_revision(study, latest.number + 1, source, design, assets)
        log(who, study, f"saved revision {latest.number + 1} of the design")
    db.session.commit()


def revise(study: Study, source: str, who: str, origin: str = "study file", files: Finder = no_files) -> None:
    save(study, propose(study, source, origin=origin, files=files), who)


def study_files(study: Study) -> Assets:
    """Return all files of the study's current revision by name, even those the design does not use."""
    return revision_assets(current_revision(study))


def _add_revision(study: Study, number: int, source: str, design: Design, assets: Assets) -> None:
    stored = {"settings": design.model_dump(), "format": FORMAT, "assets": store_assets(study.id, assets)}
    db.session.add(Revision(study_id=study.id, number=number, source=source, **stored))


def _series_id(name: str, design: Design, origin: str) -> int | None:
    if not (follows := design.enrolment.follows):
        return None
    if follows == name or not (earlier := study_named(follows) or next(iter(followers_of(follows)), None)):
        raise DesignError(
            origin, [f'enrolment.follows is "{follows}"; give the name of another study on this server.']
        )
    if not design.source.has_ids:
        raise DesignError(origin, ["enrolment.follows needs people's IDs; give enrolment.id_parameter too."])
    if not current_design(earlier).source.has_ids:
        raise DesignError(
            origin, [f"enrolment.follows is {follows}, in which people take part without an ID."]
        )
    return earlier.series_id


def _join_series(study: Study, series_id: int | None) -> None:
    """Move the study into a series, or into a new one if `series_id` is None.

    It becomes the last session, unless it takes the place of a deleted session of the same name.
    """
    left = study.series
    joined = (
        db.session.get_one(Series, series_id, with_for_update=True, populate_existing=True)
        if series_id
        else Series(session_names=[], deleted_rules={})
    )
    if joined is not left:
        left.session_names = [name for name in left.session_names if name != study.name]
    if not (study.name in joined.session_names and followers_of(study.name)):
        _rename_deleted_session(joined, study.name)
        names = joined.session_names
        living = set(db.session.scalars(select(Study.name).filter_by(series_id=joined.id)))
        place = max((place + 1 for place, name in enumerate(names) if name in living), default=len(names))
        joined.session_names = [*names[:place], study.name, *names[place:]]
    joined.deleted_rules = {name: rule for name, rule in joined.deleted_rules.items() if name != study.name}
    study.series = joined
    db.session.flush()
    if not db.session.scalar(select(exists().where(Study.series_id == left.id))):
        db.session.delete(left)


def _rename_deleted_session(series: Series, name: str) -> None:
    """Free the name of a deleted session, so that a new one does not inherit its people."""
    if name not in series.session_names:
        return
    renamed = {name: f"{name} (deleted {len(series.session_names)})"}
    series.session_names = [renamed.get(session, session) for session in series.session_names]
    series.deleted_rules = {
        renamed.get(session, session): rule for session, rule in series.deleted_rules.items()
    }
    for person in db.session.scalars(select(Person).filter_by(series_id=series.id)):
        person.past_sessions = {
            renamed.get(session, session): visit for session, visit in person.past_sessions.items()
        }


def _series_of_new(name: str, design: Design, origin: str) -> int | None:
    """Return the ID of the series that a new study joins, or None.

    A study that takes the name of a deleted study takes its place too, as its followers expect.
    """
    series = {_series_id(name, design, origin), *(later.series_id for later in followers_of(name))} - {None}
    if len(series) > 1:
        raise PolyarmError(f'A study of another series already follows "{name}"; choose another name.')
    return next(iter(series), None)


def open_study(study: Study, who: str) -> None:
    lock(study)
    if obstacles := obstacles_to_opening(current_design(study)):
        db.session.rollback()
        raise DesignError(f"{study.name} cannot open", obstacles)
    study.status, study.was_deleted = "open", False
    log(who, study, "opened the study")
    db.session.commit()


def close_study(study: Study, who: str) -> None:
    """Close the study to new participants. Runs under way can finish."""
    lock(study)
    study.status = "closed"
    log(who, study, "closed the study")
    db.session.commit()

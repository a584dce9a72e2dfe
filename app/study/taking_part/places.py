"""Who holds a place in a study, and which condition and version the next run gets."""

import secrets
from collections import Counter
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import TypeVar

from sqlalchemy import ColumnElement, and_, func, or_, select, union_all
from sqlalchemy.orm import InstrumentedAttribute

from ...design.schema import Design
from ...store.base import db, now
from ...store.runs import ENDINGS, Hold, Run, Stage
from ...store.studies import Study

UNDER_WAY = [stage for stage in Stage if stage not in ENDINGS]
TIME_TO_BEGIN = timedelta(minutes=5)

Group = TypeVar("Group", str, int)


def idle_since(design: Design) -> datetime:
    """Return the cut-off time: an unfinished run that was last seen before it counts as having left.

    Such a run may still come back and finish.
    """
    return now() - timedelta(minutes=design.enrolment.idle_minutes)


def is_playing(design: Design) -> ColumnElement[bool]:
    return and_(Run.stage.in_(UNDER_WAY), Run.last_seen_at >= idle_since(design))


def has_left(design: Design) -> ColumnElement[bool]:
    return and_(Run.stage.in_(UNDER_WAY), Run.last_seen_at < idle_since(design))


def status(run: Run, design: Design) -> str:
    """Return the run's ending if it has one, or else `playing` or `left`."""
    if run.stage in ENDINGS:
        return run.stage
    return "playing" if run.last_seen_at >= idle_since(design) else "left"


def is_full(study: Study, rehearsal: bool, design: Design, prolific_study_id: str) -> bool:
    """Return whether all the study's places are taken. Consenting takes a place; arriving does not."""
    if not (places := 0 if rehearsal else design.enrolment.places):
        return False
    draft = study.prolific_draft
    if draft and draft["id"] == prolific_study_id and draft["places"] <= places:
        # Prolific counts those under way, and only it knows at once who has returned their place.
        taken = Run.stage == Stage.FINISHED
    else:
        is_silent = Run.stage.in_((Stage.PRACTICE, Stage.TASK)) & (Run.last_seen_at < now() - TIME_TO_BEGIN)
        taken = (Run.stage != Stage.CONSENT) & ~is_silent
    return places <= _counted(design, Run.condition, Run.of(study.id, rehearsal), taken).total()


def next_condition(study: Study, rehearsal: bool, design: Design, conditions: Sequence[str]) -> str:
    """Return the one of `conditions` with the fewest runs, breaking ties at random.

    Runs on the consent page count here, so that a crowd which arrives at once is balanced.
    """
    if len(conditions) == 1:
        return conditions[0]
    return _one_with_fewest(conditions, _counted(design, Run.condition, Run.of(study.id, rehearsal)))


def next_version(run: Run, design: Design) -> int:
    """Return the task version with the fewest runs in this run's condition.

    A version is an order of blocks, or a schedule.
    """
    if (versions := len(design.task.versions)) == 1:
        return 0
    peers = Run.of(run.study_id, run.rehearsal), Run.condition == run.condition, Run.stage != Stage.CONSENT
    return _one_with_fewest(range(versions), _counted(design, Run.version, *peers))


def _one_with_fewest(groups: Sequence[Group], taken: Counter[Group]) -> Group:
    fewest = min(taken[group] for group in groups)
    return secrets.choice([group for group in groups if taken[group] == fewest])


def _counted(
    design: Design, group: InstrumentedAttribute[Group], *only: ColumnElement[bool]
) -> Counter[Group]:
    """Count the runs that have finished, are playing or have only just begun, by the column `group`."""
    counted = (
        select(group, func.count())
        .where(*only, Run.hold != Hold.PREVIEW, Run.prolific_status != "RETURNED")
        .group_by(group)
    )
    lately = now() - TIME_TO_BEGIN
    in_earnest = or_(Run.position > 0, Run.arrived_at >= lately, Run.consented_at >= lately)
    # A union, as each half can then use the index.
    halves = union_all(
        counted.where(is_playing(design), in_earnest), counted.where(Run.stage == Stage.FINISHED)
    )
    taken: Counter[Group] = Counter()
    for name, count in db.session.execute(halves):
        taken[name] += count
    return taken

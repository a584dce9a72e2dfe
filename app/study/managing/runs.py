"""Finding runs, and all that happened in one."""

import re
from collections import defaultdict
from dataclasses import dataclass

from sqlalchemy import ColumnElement, Select, func, or_, select

from ...design.schema import Design
from ...store.base import db
from ...store.ledger import Withdrawal
from ...store.people import Person, id_key
from ...store.runs import ENDINGS, Event, Hold, Run, Trial
from ...store.studies import Revision, Study
from ...tasks.task import Task
from ..taking_part.places import has_left, is_playing
from .people import person_numbered, person_with_id
from .revisions import run_design


@dataclass(frozen=True)
class Timeline:
    revision: int
    trials: list[Trial]
    events: dict[int, list[Event]]
    """The run's events, by the position of the trial that was due."""
    task: Task


def run_filters(design: Design) -> dict[str, ColumnElement[bool]]:
    return {
        "playing": is_playing(design),
        "left": has_left(design),
        **{ending: Run.stage == ending for ending in ENDINGS},
        "on_hold": Run.hold != Hold.NONE,
        "withheld": Run.may_have_withdrawn.expression,
        "overruled": Run.overruled_as != "",
    }


def find_runs(
    study: Study, rehearsal: bool, design: Design, search: str = "", show: str = "", condition: str = ""
) -> Select[Run]:
    """Return a query for the study's runs that pass the filters, the newest first.

    `search` is a pseudonym, the start of an ID, or words of an answer. `show` is a key of `run_filters`.
    """
    runs = select(Run).where(Run.of(study.id, rehearsal)).join(Person).order_by(Run.person_id.desc())
    if (shown := run_filters(design).get(show)) is not None:
        runs = runs.where(shown)
    if condition in design.conditions:
        runs = runs.where(Run.condition == condition)
    search = _plain(search, design)
    if re.fullmatch(r"p[0-9]{1,9}", search):
        return runs.where((Person.number == int(search[1:])) | (Person.key == search))
    if search:
        starts = (ids.startswith(search, autoescape=True) for ids in (Person.key, Run.session_id))
        return runs.where(or_(*starts, Run.id.in_(_who_wrote(search, study, rehearsal))))
    return runs


def _plain(search: str, design: Design) -> str:
    return id_key(design.source.read_id(search) or search.replace("\0", "").strip())


def _who_wrote(words: str, study: Study, rehearsal: bool) -> list[int]:
    """Return the IDs of the runs with a text answer that contains `words`.

    The search is done in Python, since each database encodes the letters of JSON in its own way.
    """
    answered = db.session.execute(select(Run.id, Run.answers).where(Run.of(study.id, rehearsal)))
    return [
        run_id
        for run_id, answers in answered
        if any(isinstance(answer, str) and words in id_key(answer) for answer in answers.values())
    ]


def is_withdrawn(study: Study, rehearsal: bool, design: Design, search: str) -> bool:
    """Return whether `search` is the ID of someone who is barred from the study and has no run in it."""
    person = person_with_id(study, rehearsal, _plain(search, design))
    return bool(person and not person.run_in(study.id) and (person.is_withdrawn or person.payee_in(study.id)))


def count_runs(study: Study) -> int:
    """Return the number of the study's runs that are not rehearsals."""
    return db.session.scalars(select(func.count()).where(Run.of(study.id, rehearsal=False))).one()


def run_numbered(study: Study, rehearsal: bool, number: int) -> Run | None:
    person = person_numbered(study, rehearsal, number)
    return person.run_in(study.id) if person else None


def last_arrival(study: Study, rehearsal: bool) -> int:
    """Return a number that changes whenever a run begins."""
    return db.session.scalar(select(func.max(Run.id)).where(Run.of(study.id, rehearsal))) or 0


def timeline(run: Run) -> Timeline:
    events = defaultdict(list)
    for event in db.session.scalars(select(Event).filter_by(run_id=run.id).order_by(Event.id)):
        events[event.position].append(event)
    trials = db.session.scalars(select(Trial).filter_by(run_id=run.id).order_by(Trial.position)).all()
    return Timeline(
        db.session.get_one(Revision, run.revision_id).number, list(trials), events, run_design(run).task
    )


def participant_ids(study: Study) -> list[str]:
    """Return the IDs of all who consented to the live study or withdrew, and so may know the task."""
    seen = Run.of(study.id, rehearsal=False), Run.consented_at.is_not(None), Run.hold != Hold.PREVIEW
    withdrawn = select(Withdrawal.person_id).where(Withdrawal.of(study.id, rehearsal=False))
    people = select(Run.person_id).where(*seen).union(withdrawn)
    return sorted(db.session.scalars(select(Person.external_id).where(Person.id.in_(people))))


def demographics_known(study: Study, rehearsal: bool) -> list[str]:
    """Return the names of the demographic variables, from a sample of the runs that Prolific knows."""
    known = select(Run.demographics).where(Run.of(study.id, rehearsal), Run.prolific_status != "").limit(50)
    return sorted({name for demographics in db.session.scalars(known) for name in demographics})

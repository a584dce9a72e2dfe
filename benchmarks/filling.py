"""A study of any size, made by copying a few runs that were really played."""

import random

from sqlalchemy import insert, literal, select

from polyarm.prolific.links import made_up_ids
from polyarm.store.base import db
from polyarm.store.runs import Deal, Run, Schedule, Trial
from polyarm.store.studies import Study
from polyarm.study.managing.people import add_person, give_pseudonym
from tests.support.people import Person
from tests.support.studies import opened

PLAYED = 5


def full_length_study() -> Study:
    return opened(task={"blocks": 4, "trials": 60}, pay={"points_per_step": 100}, analysis={"blocks": "2-4"})


def study_with_finished_runs(address: str, count: int) -> Study:
    study = full_length_study()
    people = [Person(address, study).go_to("task") for _ in range(PLAYED)]
    for person in people:
        while person.due:
            person.play(sorted(random.sample([1, 2, 3, 4], random.randrange(5))))
        person.run.hold = ""  # it was played faster than a person could
        db.session.commit()
    originals = db.session.execute(select(Run.__table__).filter_by(study_id=study.id)).mappings().all()
    for number in range(PLAYED + 1, count + 1):
        original, ids = dict(originals[number % PLAYED]), made_up_ids()
        schedule = db.session.scalar(insert(Schedule).values(study_id=study.id).returning(Schedule.id))
        person = add_person(study, False, ids.participant)
        give_pseudonym(study, person)
        db.session.flush()
        values = original | {"person_id": person.id, "schedule_id": schedule, "session_id": ids.submission}
        del values["id"]
        run = db.session.scalar(insert(Run).values(values).returning(Run.id))
        _copy(Deal, "schedule_id", original["schedule_id"], schedule)
        _copy(Trial, "run_id", original["id"], run)
    db.session.commit()
    return study


def _copy(record: type[Deal | Trial], key: str, old: int, new: int) -> None:
    table = record.__table__
    columns = [literal(new) if column.name == key else column for column in table.c]
    db.session.execute(insert(table).from_select(table.c.keys(), select(*columns).where(table.c[key] == old)))

"""The sessions of a series, and what one session asks of someone who has come to the others."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from sqlalchemy import select

from ...store.base import db
from ...store.people import Person
from ...store.runs import Run, Stage
from ...store.standing import Hold, Payee
from ...store.studies import Study
from .revisions import current_design


class Visit(NamedTuple):
    """What a series knows of a person's run in one session. It outlasts the run, unless they withdraw."""

    condition: str
    """The run's condition, or "" if the run was lost in a restore."""
    has_finished: bool
    finished_at: str = ""
    """The time of finishing in ISO form, or "" if it is not known."""
    mark: str = ""
    """Names the run in the list of deletions, so that a restore can delete it again."""

    @classmethod
    def of(cls, payee: Payee) -> "Visit":
        if not isinstance(payee, Run):
            return cls("", payee.has_finished and not (payee.hold == Hold.LOST and payee.is_refused))
        finished_at = payee.ended_at.isoformat() if payee.ended_at and payee.stage == Stage.FINISHED else ""
        return cls(payee.condition, payee.has_finished, finished_at, payee.mark)


def sessions_of(study: Study) -> list[Study]:
    """Return the studies of this study's series in order, including the study itself."""
    sessions = db.session.scalars(select(Study).filter_by(series_id=study.series_id)).all()
    return sorted(sessions, key=lambda session: study.series.session_names.index(session.name))


def followers_of(name: str) -> list[Study]:
    """Return the studies that follow the study called `name`, even if that has been deleted."""
    studies = db.session.scalars(select(Study).where(Study.revision_id.is_not(None))).all()
    linked = (study for study in studies if name in study.series.session_names)
    return [study for study in linked if current_design(study).enrolment.follows == name]


def visits_of(person: Person) -> dict[str, Visit]:
    """Return a person's visits by the name of the session. Declining consent is no visit."""

    def of(payees: Iterable[Payee]) -> dict[str, Visit]:
        came = (payee for payee in payees if payee.stage != Stage.DECLINED)
        return {db.session.get_one(Study, payee.study_id).name: Visit.of(payee) for payee in came}

    past = {name: Visit(**fields) for name, fields in person.past_sessions.items()}
    return of(person.withdrawals) | past | of(person.runs)


def rules_for(study: Study) -> dict[str, str]:
    """Return, for each other session, whether a person's condition is the same, a crossover or dealt afresh.

    A later session states how it differs from those before it, and that binds them too, so it does not
    matter which a person does first. The nearest session comes first.
    """
    names = study.series.session_names
    stated = study.series.deleted_rules | {
        session.name: enrolment.later_condition
        for session in sessions_of(study)
        if (enrolment := current_design(session).enrolment).follows
    }
    here, rules = names.index(study.name), {}
    for there in sorted(range(len(names)), key=lambda place: abs(place - here))[1:]:
        steps = [stated.get(name, "same") for name in names[min(here, there) + 1 : max(here, there) + 1]]
        rules[names[there]] = next((step for step in reversed(steps) if step != "same"), "same")
    return rules


def open_conditions(study: Study, had: dict[str, str]) -> list[str]:
    """Return the conditions that this session can give someone, who `had` these in other sessions."""
    conditions = current_design(study).condition_names
    crossed: Counter[str] = Counter()
    for session, rule in rules_for(study).items() if had else ():
        if had.get(session) in conditions and rule == "same":
            return [had[session]]
        if session in had and rule == "crossover":
            crossed[had[session]] += 1
    # With more sessions than conditions, some condition must come again.
    fewest = min(crossed[condition] for condition in conditions)
    return [condition for condition in conditions if crossed[condition] == fewest]


def conditions_had(person: Person | None) -> dict[str, str]:
    """Return the condition that a person was given in each session, by the session's name."""
    visits = visits_of(person) if person else {}
    return {session: visit.condition for session, visit in visits.items() if visit.condition}


def broken_rule(study: Study, had: dict[str, str]) -> str:
    """Return in words how a person's conditions, by session, break a rule of the series; or else ""."""
    for session in sessions_of(study):
        if session.name not in had or had[session.name] in open_conditions(session, had):
            continue
        alike = {had[other] for other, rule in rules_for(session).items() if rule == "same" and other in had}
        if alike - {had[session.name]}:
            return "in different conditions, though people keep theirs"
        return f"in {had[session.name]} twice, though people cross over"
    return ""

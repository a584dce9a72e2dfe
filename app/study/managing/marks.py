"""How the list of deletions names what was deleted, so that a restore can find it in a backup."""

from ...store.base import db
from ...store.jobs import Job
from ...store.marks import mark_of, note_marks
from ...store.people import Person
from ...store.runs import Hold, Run
from ...store.studies import Study
from .revisions import current_design


def note_of(person: Person, marks: list[str]) -> None:
    """Add the marks to the list of deletions, unless the person is from a rehearsal."""
    if not person.rehearsal:
        note_marks(marks)


def of_withdrawal(run: Run) -> list[str]:
    """Return the marks of a withdrawn run.

    Prolific's IDs are kept anyway, so there the ID is marked too. That also finds an earlier run of the
    person, which one restore lost and another brings back.
    """
    study = db.session.get_one(Study, run.study_id)
    keeps_ids = current_design(study).source.pays and run.hold != Hold.PREVIEW
    return [run.mark, *([of_id(study, run.external_id)] if keeps_ids else [])]


def of_id(study: Study, external_id: str) -> str:
    """Return the mark that stands for a participant's ID in this study."""
    return mark_of(study.yoke_seed, external_id)


def of_discard(run: Run) -> str:
    """Return the mark of a discarded run."""
    return mark_of("discarded", run.mark)


def of_job(job: Job) -> str:
    """Return the mark of a deleted upload or result."""
    return mark_of("job", job.id, job.started_at.isoformat())

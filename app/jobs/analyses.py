"""The jobs that fit and simulate. Their options came over the web, so a learner is never a file."""

from pathlib import Path
from tempfile import TemporaryDirectory

from ..analysis import planning
from ..analysis.fitting import FitSettings, Selection, select, summarise
from ..analysis.presentation.page import Page
from ..analysis.report import make_report
from ..errors import PolyarmError
from ..importing.covariates import parse_covariates
from ..importing.reading import parse_trials
from ..progress import Progress, stage
from ..store.base import db
from ..store.jobs import Job
from ..store.studies import Study
from ..study.export.joined import joined_table
from ..study.export.participants import participant_table
from ..study.export.snapshot import take_snapshot
from ..study.export.trials import trial_table
from ..study.managing.revisions import current_design
from .reading import selection_of
from .recipes import declaration_of
from .results import Result, files


def report(job: Job, progress: Progress) -> Result:
    """Make the report of a study or of several sessions, from the tables that an export would hold."""
    studies = [db.session.get_one(Study, id) for id in job.options.get("sessions", [job.study_id])]
    snapshots = [take_snapshot(study, job.rehearsal, for_publication=False) for study in studies]
    played = [snapshot for snapshot in snapshots if any(run.trials for run in snapshot.runs)]
    if len(played) < min(len(studies), 2):
        among = f"among the {'rehearsals' if job.rehearsal else 'live runs'}"
        what = "a trial of a second session" if played else "a trial"
        raise PolyarmError(f"Nobody has played {what} yet, {among}.")
    asked = declaration_of(job)
    settings = FitSettings.of(asked, played[0].design)
    trial_file, people_file = (
        b"".join((joined_table(played, make) if played[1:] else make(played[0])).csv())
        for make in (trial_table, participant_table)
    )
    trials = parse_trials([(played[0].name, trial_file)], asked.with_variables(settings.variables))
    return _report(select(trials, settings, parse_covariates(people_file, played[0].name)), progress)


def upload(job: Job, progress: Progress) -> Result:
    """Make the report of an uploaded table."""
    return _report(selection_of(job, declaration_of(job)), progress)


def _report(selection: Selection, progress: Progress) -> Result:
    db.session.close()
    page = make_report(selection, progress=stage(progress, 0, 0.85))
    return "\n".join([_answer(page), "", *summarise(selection)]), page.files(stage(progress, 0.85, 1))


def plan(job: Job, progress: Progress) -> Result:
    """Run a recovery or power analysis of the study's design."""
    asked, design = declaration_of(job), current_design(db.session.get_one(Study, job.study_id))
    with TemporaryDirectory() as folder:
        pilot = _pilot(job.options["pilot"], Path(folder)) if job.options.get("pilot") else None
        db.session.close()
        page = planning.plan(design, asked.model_copy(update={"pilot": pilot}), progress=progress)
    return "\n".join([page.lead, "", *page.findings]).strip(), page.files()


def _answer(page: Page) -> str:
    return "\n".join([f"{page.warning} {page.lead}".strip(), *page.findings])


def _pilot(job_id: int, folder: Path) -> Path:
    if not (fitted := db.session.get(Job, job_id)):
        raise PolyarmError("The result that was to be the pilot has been deleted.")
    for name, content in files(fitted).items():
        if name == "fits.csv" or name.startswith("posterior-"):
            (folder / name).write_bytes(content)
    return folder / "fits.csv"

"""`polyarm report`."""

from pathlib import Path
from typing import Any

import click

from ..analysis.options import Fitting
from ..progress import progress_bar
from .options import analysis_option, files_argument, given, options_of, out_option, worker_options
from .output import write_files


@click.command()
@files_argument
@options_of(Fitting)
@analysis_option
@worker_options
@out_option
def report(
    files: tuple[Path, ...], out: Path, jobs: int | None, scheduler: str | None, **options: Any
) -> None:
    """Analyse a trial table, and write report.html with its figures and tables. FILES may be a folder."""
    from ..analysis.analysing import open_declared
    from ..analysis.fitting.summary import understanding
    from ..analysis.parallel import Workers
    from ..analysis.report import make_report
    from ..progress import stage

    selection = open_declared(files, given(options))
    click.echo("\n".join(understanding(selection)))
    with progress_bar("Analysing") as progress:
        page = make_report(selection, Workers(jobs, scheduler), stage(progress, 0, 0.85))
        write_files(out, page.files(stage(progress, 0.85, 1)))
    click.secho("\n".join(["", page.lead, *page.findings]), bold=True)
    click.echo(f"Wrote {out / 'report.html'}, with its figures and tables beside it.")

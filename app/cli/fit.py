"""The commands `polyarm fit` and `polyarm report`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ..analysis.options import Fitting
from ..errors import PolyarmError
from ..progress import progress_bar
from .options import analysis_option, files_argument, given, options_of, out_option, worker_options
from .output import write_files

if TYPE_CHECKING:
    import pandas as pd


@click.command()
@files_argument
@options_of(Fitting, without=["examples", "recover"])
@analysis_option
@worker_options
@out_option
def fit(files: tuple[Path, ...], out: Path, jobs: int | None, scheduler: str | None, **options: Any) -> None:
    """Fit learners to each participant of a trial table, and compare them. FILES may be a folder."""
    from ..analysis.analysing import analyse, open_declared
    from ..analysis.answers import findings
    from ..analysis.fitting.summary import understanding
    from ..analysis.parallel import Workers
    from ..analysis.winner import headline

    selection = open_declared(files, given(options))
    click.echo("\n".join(understanding(selection)))
    if not selection.histories:
        raise PolyarmError("No trial is left to fit; see what was skipped, above.")
    with progress_bar("Fitting") as progress:
        analysed = analyse(selection, Workers(jobs, scheduler), progress)
        write_files(out, written := analysed.files())
    _show(analysed.comparison, analysed.fits)
    for warning in analysed.pooled.warnings if analysed.pooled else ():
        click.echo(warning)
    click.secho("\n".join(["", headline(analysed), *findings(analysed)]), bold=True)
    click.echo(f"Wrote {', '.join(written)} to {out}.")


def _show(comparison: "pd.DataFrame", fits: "pd.DataFrame") -> None:
    shown = comparison if comparison["condition"].any() else comparison.drop(columns="condition")
    shares = dict.fromkeys(["frequency", "pxp", "pseudo_r2"], "{:.3f}".format)
    click.echo(
        f"\n{shown.to_string(index=False, na_rep='', formatters=shares, float_format='{:.1f}'.format)}\n"
    )
    click.echo(
        "Lower is better for each NLL and criterion; higher for best_for, beats_chance, frequency, pxp and "
        "pseudo_r2."
    )
    for column, meaning in (
        ("which_at_bound", "at a bound"),
        ("not_pinned_down", "that the data do not pin down"),
    ):
        if flagged := (fits[column] != "").sum():
            click.echo(
                f"{flagged:,} of {len(fits):,} fits have an estimate {meaning}; see {column} in fits.csv."
            )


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

"""The commands `polyarm recover` and `polyarm power`."""

from pathlib import Path
from typing import Any

import click

from ..analysis.options import Fitting, Power, Recovery
from ..errors import Option, PolyarmError
from ..progress import progress_bar
from .options import analysis_option, declared, given, options_of, out_option, worker_options
from .output import write_files


def write_plan(
    design: str, asked: Recovery | Power, jobs: int | None, scheduler: str | None, out: Path
) -> None:
    from ..analysis.parallel import Workers
    from ..analysis.planning import plan
    from ..design.loading import load_design

    with progress_bar("Simulating and fitting") as progress:
        page = plan(load_design(design), asked, Workers(jobs, scheduler), progress, allow_files=True)
        write_files(out, page.files())
    click.echo("\n".join([page.lead, *page.findings]))


@click.command()
@click.argument("sources", metavar="DESIGN|TABLE", nargs=-1, required=True)
@options_of(Recovery)
@options_of(Fitting, without=[*Recovery.model_fields, "examples", "latents", "cross_validate"])
@analysis_option
@worker_options
@out_option
def recover(
    sources: tuple[str, ...], out: Path, jobs: int | None, scheduler: str | None, **options: Any
) -> None:
    """See whether learners are told apart and their parameters come back, on a design or a table."""
    from ..analysis.analysing import open_declared
    from ..analysis.parallel import Workers
    from ..analysis.planning import is_design
    from ..analysis.planning.on_own_trials import recovery_page

    is_of_design = len(sources) == 1 and is_design(sources[0])
    taken = {*(Recovery if is_of_design else Fitting).model_fields, "analysis"}
    for name in sorted(given(options).keys() - taken):
        raise PolyarmError(
            Option(name), f" is for the recovery of a {'table' if is_of_design else 'design'}."
        )
    if is_of_design:
        write_plan(sources[0], declared(Recovery, options), jobs, scheduler, out)
        click.echo(f"Wrote {out / 'report.html'}, with parameters.csv and confusion.csv beside it.")
        return
    selection = open_declared(list(map(Path, sources)), given(options))
    click.echo("\n".join(selection.notes))
    with progress_bar("Simulating and fitting") as progress:
        page = recovery_page(selection, Workers(jobs, scheduler), progress)
        write_files(out, page.files())
    click.echo(f"{page.lead}\nWrote {out / 'report.html'}, with its tables beside it.")


@click.command()
@click.argument("design")
@options_of(Power)
@analysis_option
@worker_options
@out_option
def power(design: str, out: Path, jobs: int | None, scheduler: str | None, **options: Any) -> None:
    """Estimate the chance of picking the true learner, and of finding an effect."""
    write_plan(design, declared(Power, options), jobs, scheduler, out)
    click.echo(f"Wrote {out / 'report.html'}, with power.csv beside it.")

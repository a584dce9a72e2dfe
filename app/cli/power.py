"""`polyarm power`."""

from pathlib import Path
from typing import Any

import click

from ..typed_options import read_counts
from .options import as_numbers, out_option, plan_options, read_plan
from .output import write_files
from .progress import progress_bar


@click.command()
@plan_options
@click.option(
    "--participants", metavar="N,N", default="10,20,40,80", show_default=True, help="Sizes of study."
)
@click.option(
    "--trials", metavar="N,N", default="", help="Trials in a block.  [default: the design's, and half]"
)
@click.option(
    "--difference",
    "differences",
    multiple=True,
    metavar="NAME=VALUE",
    callback=as_numbers,
    help="A true difference between two groups, as in pg.eta=0.02.",
)
@click.option(
    "--population",
    type=click.IntRange(20),
    default=200,
    show_default=True,
    help="Simulated people of each learner, from whom studies are drawn. More give a smaller error.",
)
@out_option
def power(
    participants: str, trials: str, differences: dict[str, float], population: int, out: Path, **options: Any
) -> None:
    """Estimate the chance of picking the true learner, and of finding a difference between groups."""
    from ..analysis import planning

    sizes = read_counts(participants), read_counts(trials)
    with progress_bar("Simulating and fitting") as progress:
        page = planning.power(read_plan(**options), *sizes, differences, population, progress)
    write_files(out, page.files())
    click.echo(f"{page.lead}\nWrote {out / 'report.html'}, with power.csv beside it.")

"""`polyarm bots`."""

from typing import Any

import click

from ..progress import progress_bar


@click.command()
@click.argument("link")
@click.option(
    "--participants", type=click.IntRange(1, 20_000), default=20, show_default=True, help="How many."
)
@click.option(
    "--concurrency", type=click.IntRange(1, 5000), default=10, show_default=True, help="Bots at once."
)
@click.option(
    "--think-ms", type=click.IntRange(0, 600_000), default=0, help="The mean wait before each choice."
)
@click.option("--model", help="A learner, as in pg or ./mine.py.  [default: those of the study's analysis]")
@click.option("--log", type=click.File("w"), help="A CSV file for every trial that the server acknowledged.")
def bots(link: str, participants: int, **options: Any) -> None:
    """Play a study with simulated participants. LINK is its rehearsal link."""
    from ..bots import rehearse

    with progress_bar("Rehearsing") as progress:
        summary = rehearse(link, participants, progress=progress, **options)
    click.echo(summary)

"""`polyarm study`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from ..store.studies import Study

WHO = "command line"


@click.group()
def study() -> None:
    """Add, change, open and close studies. DESIGN is a preset or a study file."""


@study.command()
@click.argument("preset")
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    help="Write it to this new folder, with the files that it names.",
)
def template(preset: str, out: Path | None) -> None:
    """Print a commented study file."""
    from ..design.loading import load_design
    from ..design.presets import preset_source
    from .output import write_files

    source = preset_source(preset).encode()
    files = {name: asset.content for name, asset in load_design(preset).assets.items()}
    if out is None:
        click.echo(source, nl=False)
        if files:
            click.echo(f"It needs {', '.join(files)} beside it. For an example, add --out FOLDER.", err=True)
    elif taken := [name for name in ("study.toml", *files) if (out / name).exists()]:
        raise click.ClickException(f"{out / taken[0]} exists, and is left as it is; give another folder.")
    else:
        write_files(out, {"study.toml": source, **files})
        click.echo(f"Wrote {', '.join(['study.toml', *files])} to {out}.")


@study.command()
@click.argument("design")
@click.option("--name", required=True, help="It becomes part of the link.")
def add(design: str, name: str) -> None:
    """Add a study, as a draft, with the files that it names."""
    from ..design.loading import files_of, read_source
    from ..store.engine import connected
    from ..study.managing.studies import add_study

    source = read_source(design)
    with connected():
        _say_what_was_understood(add_study(name, source, WHO, design, files_of(design)))
    click.echo(f"Added {name}. To try it: polyarm study link {name} --rehearsal")


@study.command()
@click.argument("design")
@click.option("--name", required=True, help="The study to change.")
def update(design: str, name: str) -> None:
    """Give a study a new revision of its design."""
    from ..design.loading import files_of, read_source
    from ..store.engine import connected
    from ..study.managing.studies import find_study, revise

    source = read_source(design)
    with connected():
        revise(changed := find_study(name), source, WHO, design, files=files_of(design))
        _say_what_was_understood(changed)
    click.echo(f"Updated {name}.")


@study.command()
@click.argument("name")
@click.option("--rehearsal", is_flag=True, help="The secret link for bots and your own tries.")
def link(name: str, rehearsal: bool) -> None:
    """Print the link for participants, or one for each condition if links name them."""
    from ..store.engine import connected, current_config
    from ..study.managing.links import live_links, rehearsal_link
    from ..study.managing.studies import find_study

    with connected():
        address, linked = current_config().address(), find_study(name)
        links = [rehearsal_link(address, linked)] if rehearsal else live_links(address, linked).values()
        click.echo("\n".join(links))


@study.command("open")
@click.argument("name")
def open_(name: str) -> None:
    """Let participants in."""
    from ..store.engine import connected
    from ..study.managing.studies import find_study, open_study

    with connected():
        open_study(find_study(name), WHO)
    click.echo(f"{name} is open.")


@study.command()
@click.argument("name")
def close(name: str) -> None:
    """Let nobody new in. Those under way can finish."""
    from ..store.engine import connected
    from ..study.managing.studies import close_study, find_study

    with connected():
        close_study(find_study(name), WHO)
    click.echo(f"{name} is closed.")


def _say_what_was_understood(saved: "Study") -> None:
    from ..study.managing.revisions import current_design

    for understanding in current_design(saved).understandings:
        click.echo(f"What was understood of {understanding.file}:")
        for label, sentence in (*understanding.facts, *understanding.columns):
            click.echo(f"  {label}: {sentence}")

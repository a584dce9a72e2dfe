"""`polyarm export`."""

from pathlib import Path

import click

from ..progress import progress_bar
from .options import out_option
from .output import write_files


@click.command()
@click.argument("name")
@out_option
@click.option("--rehearsal", is_flag=True, help="Export the rehearsals in place of the live runs.")
@click.option(
    "--for-publication", is_flag=True, help="Leave out IDs, demographics, free text and exact times."
)
@click.option("--all-sessions", is_flag=True, help="Join the study's sessions, with a column `session`.")
@click.option("--bids", is_flag=True, help="Write the trials as BIDS events, with a file for each block.")
@click.option(
    "--latents",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="With --bids: a fit's latents.csv, whose values go beside each event.",
)
def export(
    name: str,
    out: Path,
    rehearsal: bool,
    for_publication: bool,
    all_sessions: bool,
    bids: bool,
    latents: Path | None,
) -> None:
    """Write a study's data as CSV files, with a codebook."""
    from ..store.engine import connected
    from ..study.export import export_files
    from ..study.export.bids import bids_files, read_latents
    from ..study.export.joined import joined_files
    from ..study.managing.continuity import has_runs
    from ..study.managing.studies import find_study

    if latents and not bids:
        raise click.UsageError("--latents goes beside BIDS events; add --bids.")
    if all_sessions and bids:
        raise click.UsageError("BIDS events are written for one session at a time; leave out --all-sessions.")
    fitted = read_latents(latents.read_text("utf-8-sig", "replace"), str(latents)) if latents else None
    with connected():
        study = find_study(name)
        if not (rehearsal or all_sessions) and not has_runs(study, rehearsal=False):
            click.echo(f"{name} has no live run. For bots and your own tries, add --rehearsal.", err=True)
        make_files = joined_files if all_sessions else export_files
        with progress_bar("Exporting") as progress:
            if bids:
                files = bids_files(study, rehearsal, fitted, progress)
            else:
                files = make_files(study, rehearsal, for_publication, progress)
            # Joined, as thousands of drafts could not all be open at once.
            write_files(out, {path: b"".join(parts) for path, parts in files.items()} if bids else files)
    click.echo(f"Wrote {f'{len(files)} files' if bids else ', '.join(files)} to {out}.")

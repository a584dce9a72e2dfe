"""`polyarm backup`."""

from pathlib import Path

import click

from ..errors import PolyarmError
from ..progress import progress_bar


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
def backup(file: Path) -> None:
    """Copy all studies, accounts and results to one file. It is safe in mid-study."""
    from ..store.backup import back_up
    from ..store.base import db
    from ..store.engine import connected
    from ..study.managing.studies import all_studies

    with connected():
        if not (studies := len(all_studies())):
            raise PolyarmError("There is no study to back up; check POLYARM_DATA and DATABASE_URL.")
        file.parent.mkdir(parents=True, exist_ok=True)
        with progress_bar("Backing up") as progress:
            back_up(db.engine, file, progress)
    click.echo(f"Wrote {file}. Studies in it: {studies}. It holds people's IDs, so keep it private.")

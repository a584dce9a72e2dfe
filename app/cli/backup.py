"""The commands `polyarm backup` and `polyarm restore`."""

from functools import partial
from pathlib import Path

import click

from ..errors import PolyarmError
from ..progress import progress_bar
from .study import WHO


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


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option(
    "--withdrawals",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    multiple=True,
    help="The withdrawals.txt of the old data folder, to delete again what was deleted after the backup.",
)
@click.option("--nothing-paid-since", is_flag=True, help="Your word that nobody was paid after the backup.")
def restore(file: Path, withdrawals: tuple[Path, ...], nothing_paid_since: bool) -> None:
    """Fill an empty database, SQLite or PostgreSQL, from a backup."""
    from .. import accounts
    from ..config import WITHDRAWALS_FILE
    from ..store import backup
    from ..store.base import db
    from ..store.engine import connected
    from ..store.marks import listed_marks, note_marks, read_marks
    from ..study.managing.repeating import repeat_deletions
    from ..study.managing.studies import all_studies
    from ..study.paying.restored import note_restore

    with connected():
        marks = listed_marks().union(*(read_marks(path.read_bytes(), str(path)) for path in withdrawals))
        has_list = bool(marks or withdrawals)
        note = partial(note_restore, who=WHO, may_have_paid=not nothing_paid_since)
        with progress_bar("Restoring") as progress:
            made_at = backup.restore(file, db.engine, note, progress)
        note_marks(marks)  # the next restore needs them too
        for account in accounts.all_accounts():
            accounts.sign_out(account.name)
        removed = accounts.repeat_removals(marks, WHO)
        deleted = repeat_deletions(marks, WHO) if has_list else 0
        returned = [study.name for study in all_studies() if study.was_deleted]
        studies = ", ".join(study.name for study in all_studies())
        click.echo(f"Restored {studies}, as of {made_at:%Y-%m-%d %H:%M} UTC.")
        names = ", ".join(account.name for account in accounts.all_accounts()) or "none"
        click.echo(f"Accounts that can sign in, with the passwords that they had then: {names}.")
    if has_list:
        click.echo(f"Runs deleted again, as they were withdrawn or discarded after the backup: {deleted:,}.")
        if returned:
            click.echo(f"Studies that had been deleted, and are back and closed: {', '.join(returned)}.")
        click.echo(f"Accounts removed again: {', '.join(removed) or 'none'}.")
    else:
        click.echo(
            f"No {WITHDRAWALS_FILE} was given. So whoever withdrew after the backup is back, as is any "
            "study or account that was deleted. Upload that file in the checks on the dashboard."
        )
    if not nothing_paid_since:
        click.echo("Bonuses may have been paid after the backup. They wait until you check them.")
    click.echo("Each study's page on the dashboard says what to do next.")

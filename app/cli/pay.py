"""`polyarm pay`."""

import re
from pathlib import Path

import click

from .options import out_option
from .output import write_files
from .study import WHO

PAYMENT_FILE = re.compile(r"bonus(-\d+)?\.csv|approve(-\d+)?\.txt")
EMPTY = {"bonus.csv": b"", "approve.txt": b""}


@click.command()
@click.argument("name")
@out_option
@click.option("--rehearsal", is_flag=True, help="Practise on the rehearsals.")
@click.option(
    "--batch", type=click.IntRange(1, 10**9), help="Record nothing, and write this earlier batch again."
)
@click.option(
    "--submission-ids", is_flag=True, help="Name each bonus by its submission, and not its participant."
)
def pay(name: str, out: Path, rehearsal: bool, batch: int | None, submission_ids: bool) -> None:
    """Record a batch of what is owed, and write the files to paste into Prolific."""
    before = _fingerprint(out)

    from filelock import FileLock

    from ..store.base import db
    from ..store.engine import connected, current_config
    from ..store.ledger import UNSETTLED, Batch, Delivery
    from ..study.managing.revisions import current_design
    from ..study.managing.studies import find_study
    from ..study.paying.batches import all_batches, batch_files, parts_of, record_batch
    from ..study.paying.holds import runs_on_hold
    from ..study.paying.payments import waiting_bonuses
    from ..study.paying.restored import unchecked

    with connected(), FileLock(current_config().file("pay.lock")):
        study = find_study(name)
        if not current_design(study).source.pays:
            raise click.ClickException(
                f"The lab pays for {name}. The dashboard lists its bonuses, under Payments."
            )
        if _fingerprint(out) != before:
            click.echo(
                f"Another `polyarm pay` has just written to {out}. Its files stay; nothing more is recorded."
            )
            return
        write_files(out, {})  # a folder that cannot be written is found before anything is recorded
        number = batch or record_batch(study, rehearsal, WHO)
        parts = parts_of(study, rehearsal, number) if number else []
        files = EMPTY | batch_files(parts, submission_ids)
        waiting = waiting_bonuses(study, rehearsal)
        if number:
            total = current_design(study).pay.written(sum(part.pennies for part in parts))
            people = sum(part.people for part in parts)
            click.echo(
                f"Batch {number} holds {total} for {people:,} people. To write it again, add --batch "
                f"{number}."
            )
        else:
            nothing = "Nothing can be paid yet" if waiting else "Nothing more is owed"
            click.echo(f"{nothing}, so the files are empty. To write an earlier batch again, add --batch N.")
        for part in parts:
            if part.delivery != Delivery.FILE:
                click.echo(f"{part.label.capitalize()} is {part.state}; do not paste its bonuses.")
        _replace_files(out, files)
        click.echo(f"Wrote {', '.join(files)} to {out}.")
        if rehearsal:
            click.echo("They are practice: do not give them to Prolific.")
        elif any(part.delivery == Delivery.FILE for part in parts):
            click.echo("Paste each into Prolific once, and then mark the batch as taken on the dashboard.")
        unsettled = db.session.scalars(all_batches(study, False).where(Batch.delivery.in_(UNSETTLED)))
        for other in [] if rehearsal else [other for other in unsettled if other not in parts]:
            click.echo(f"{other.label.capitalize()} is {other.state}. Settle it on the dashboard.")
        if waiting:
            click.echo(
                f"People who are owed more once their earlier batch is marked as taken: {len(waiting):,}."
            )
        if held := runs_on_hold(study, rehearsal):
            click.echo(f"Finished runs on hold, and so not paid: {held:,}. Decide on them on the dashboard.")
        if not rehearsal and (restored := len(unchecked(study))):
            click.echo(
                f"Restored from a backup, and not paid until you check them on the dashboard: {restored:,}."
            )


def _fingerprint(folder: Path) -> list[int]:
    return [(folder / name).stat().st_mtime_ns for name in EMPTY if (folder / name).exists()]


def _replace_files(folder: Path, files: dict[str, bytes]) -> None:
    """Write a batch's files, and delete any others left from an earlier batch.

    A leftover file would be pasted a second time.
    """
    for path in list(folder.iterdir()):
        if PAYMENT_FILE.fullmatch(path.name) and path.name not in files:
            path.unlink()
    write_files(folder, files)

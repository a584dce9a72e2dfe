"""`polyarm fit`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ..errors import PolyarmError
from .options import out_option, read_selection, selection_options, worker_options
from .output import write_files
from .progress import progress_bar

if TYPE_CHECKING:
    import pandas as pd


@click.command()
@selection_options
@worker_options
@out_option
def fit(
    out: Path, cross_validate: bool, pool: bool, jobs: int | None, scheduler: str | None, **options: Any
) -> None:
    """Fit learners to each participant of a trial table, and compare them."""
    from ..analysis import fitting
    from ..analysis.csv_file import csv_bytes
    from ..analysis.parallel import Workers

    selection, _ = read_selection(**options)
    if not selection.runs:
        raise PolyarmError(f"{options['file']} has no trial left to fit; see what was skipped, above.")
    workers = Workers(jobs, scheduler)
    with progress_bar("Fitting") as progress:
        fits = fitting.fit(selection, cross_validate=cross_validate, workers=workers, progress=progress)
    tables = {"fits.csv": fits, "comparison.csv": fitting.compare(fits)}
    if pool:
        with progress_bar("Pooling") as progress:
            pooled = fitting.pool(selection, fits, workers=workers, progress=progress)
        tables |= {"pooled.csv": pooled.participants, "groups.csv": pooled.groups}
        tables["comparison.csv"] = tables["comparison.csv"].merge(pooled.evidence, how="left")
    write_files(out, {name: csv_bytes(table) for name, table in tables.items()})
    _show(tables["comparison.csv"], fits)
    click.echo(f"Wrote {', '.join(tables)} to {out}.")


def _show(comparison: "pd.DataFrame", fits: "pd.DataFrame") -> None:
    shown = comparison if comparison["condition"].any() else comparison.drop(columns="condition")
    shares = dict.fromkeys(["frequency", "pxp", "pseudo_r2"], "{:.3f}".format)
    click.echo(
        f"\n{shown.to_string(index=False, na_rep='', formatters=shares, float_format='{:.1f}'.format)}\n"
    )
    click.echo(
        "Lower is better for each NLL, AIC and BIC; higher for best_for, frequency, pxp and pseudo_r2."
    )
    for column, meaning in (
        ("which_at_bound", "at a bound"),
        ("not_pinned_down", "that the data do not pin down"),
    ):
        if flagged := (fits[column] != "").sum():
            click.echo(
                f"{flagged:,} of {len(fits):,} fits have an estimate {meaning}; see {column} in fits.csv."
            )

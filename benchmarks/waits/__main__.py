"""Every wait, beside an earlier commit and at ten times the size: python -m benchmarks.waits [ROW ...]"""

from contextlib import suppress
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import click

from ..versions import Version
from . import analysing, serving
from .rows import Figure, Row, Trial

ROWS: dict[str, Row] = serving.ROWS | analysing.ROWS


def measured(row: Row, versions: list[Version], scale: int, tables: dict, times: int) -> list[list[Figure]]:
    """Return each version's figures. The versions take turns, and the median of their turns counts."""
    turns: list[list[list[Figure]]] = [[] for _ in versions]
    for _ in range(times):
        for version, figures in zip(versions, turns, strict=True):
            with TemporaryDirectory() as folder:
                figures.append(list(row.measure(Trial(version, Path(folder), scale, **tables))))
    return [[_median(same) for same in zip(*figures, strict=True)] for figures in turns]


def _median(figures: tuple[Figure, ...]) -> Figure:
    return figures[0]._replace(
        value=median(figure.value for figure in figures),
        megabytes=median(figure.megabytes for figure in figures),
    )


@click.command()
@click.argument("rows", nargs=-1, type=click.Choice(list(ROWS)))
@click.option("--beside", default="b85fbb4", show_default=True, help='A commit to compare with, or "".')
@click.option("--times", default=1, show_default=True, help="Turns for each version.")
@click.option("--tenfold", is_flag=True, help="Also run the working tree at ten times the size.")
@click.option("--two-arms", type=click.Path(resolve_path=True), help="A table of two arms in blocks.")
def main(rows: tuple[str, ...], beside: str, times: int, tenfold: bool, **tables: str | None) -> None:
    present, earlier = Version.of_working_tree(), [Version.of_commit(beside)] if beside else []
    print(f"| Work | Now | {beside} | Gain | Memory | Tenfold: figure, memory |\n{'|---' * 6}|")
    for row in (ROWS[name] for name in rows or ROWS):
        now, *before = measured(row, [present, *([] if row.is_new else earlier)], 1, tables, times)
        larger = measured(row, [present], 10, tables, 1) if tenfold else []
        for place, figure in enumerate(now):
            cells = [figure.work, str(figure), "", "", f"{figure.megabytes:.0f} MB", ""]
            with suppress(IndexError):
                cells[2:4] = str(before[0][place]), f"{figure.gain_over(before[0][place]):.1f}×"
            with suppress(IndexError):
                large = larger[0][place]
                cells[5] = f"{large.value / figure.value:.1f}×, {large.megabytes / figure.megabytes:.1f}×"
            print(f"| {' | '.join(cells)} |", flush=True)


main()

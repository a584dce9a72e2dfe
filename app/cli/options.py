"""Options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from ..typed_options import read_numbers, read_pairs

if TYPE_CHECKING:
    from ..analysis.fitting import Selection
    from ..analysis.planning import Plan
    from ..design.schema import Design

Command = TypeVar("Command", bound=Callable[..., Any])


def as_texts(context: click.Context, option: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    """The callback of an option that is repeated as NAME=VALUE."""
    return read_pairs(pairs)


def as_numbers(context: click.Context, option: click.Parameter, pairs: tuple[str, ...]) -> dict[str, float]:
    return read_numbers(pairs)


def _together(*options: Callable[[Any], Any]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


out_option = click.option(
    "--out", required=True, type=click.Path(file_okay=False, path_type=Path), help="A folder."
)
seed_option = click.option(
    "--seed",
    type=click.IntRange(0),
    default=0,
    show_default=True,
    help="The same seed gives the same result.",
)


def worker_options(command: Command) -> Command:
    """Adds `jobs` and `scheduler`, the arguments of `Workers`."""
    return _together(
        click.option("--jobs", type=click.IntRange(1, 1024), help="Cores to use.  [default: all]"),
        click.option("--scheduler", metavar="ADDRESS", help="Do the work on this Dask cluster."),
    )(command)


def model_options(command: Command) -> Command:
    """Adds `models`, `blocks`, `fix` and `free`, as `Settings.of` takes them."""
    return _together(
        click.option("--models", metavar="A,B", help="Learners, as in pg,rw+panel,./mine.py."),
        click.option("--blocks", metavar="2-4", help="The blocks to fit, or all."),
        click.option(
            "--fix",
            multiple=True,
            metavar="NAME=VALUE",
            callback=as_numbers,
            help="Hold a parameter or constant at a value, as in pg.alpha=0.2.",
        ),
        click.option("--free", multiple=True, metavar="NAME", help="Fit a constant, such as q0."),
    )(command)


def selection_options(command: Command) -> Command:
    """Adds `cross_validate`, `pool`, and the arguments of `read_selection`."""
    return _together(
        click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path)),
        model_options,
        click.option(
            "--column",
            "columns",
            multiple=True,
            metavar="OURS=THEIRS",
            callback=as_texts,
            help="The file's name for a column; block= says that there is none.",
        ),
        click.option(
            "--study",
            metavar="DESIGN",
            help="Follow this preset's or study file's [analysis].  [default: the study.toml beside FILE]",
        ),
        click.option(
            "--cross-validate", is_flag=True, help="Also score each block from a fit to the others."
        ),
        click.option(
            "--pool", is_flag=True, help="Also give estimates that share strength across participants."
        ),
    )(command)


def plan_options(command: Command) -> Command:
    """Adds the arguments of `read_plan`."""
    return _together(
        click.argument("design"),
        model_options,
        click.option(
            "--pilot",
            type=click.Path(exists=True, dir_okay=False, path_type=Path),
            help="Draw true parameters from this fits.csv.  [default: the plausible ranges]",
        ),
        seed_option,
        worker_options,
    )(command)


def read_plan(
    design: str, pilot: Path | None, jobs: int | None, scheduler: str | None, **options: Any
) -> "Plan":
    from ..analysis.parallel import Workers
    from ..analysis.planning import Plan
    from ..analysis.planning.pilot import read_pilot
    from ..design.loading import load_design

    fits = read_pilot(pilot) if pilot else None
    return Plan.of(
        load_design(design), pilot=fits, workers=Workers(jobs, scheduler), allow_files=True, **options
    )


def read_selection(
    file: Path,
    models: str | None,
    blocks: str | None,
    columns: dict[str, str],
    study: str | None,
    fix: dict[str, float],
    free: tuple[str, ...],
) -> "tuple[Selection, Design | None]":
    """Read the table and the study that it follows, if any, and say what was read."""
    from ..analysis.fitting import Settings, select
    from ..design.loading import load_design
    from ..tables.reading import read_trials

    if study is None and file.with_name("study.toml").is_file():
        study = str(file.with_name("study.toml"))
    design = load_design(study) if study else None
    settings = Settings.of(design, models=models, blocks=blocks, fix=fix, free=free, allow_files=True)
    selection = select(read_trials(file, columns), settings)
    click.echo("\n".join(selection.summary()))
    if study:
        click.echo(f"Following [analysis] in {study}, where no option says otherwise.")
    return selection, design

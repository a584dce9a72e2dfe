"""Options that several commands share."""

from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any, TypeVar

import click

from ..declaration import Declaration, read_numbers

Command = TypeVar("Command", bound=Callable[..., Any])
Declared = TypeVar("Declared", bound=Declaration)


def as_numbers(context: click.Context, option: click.Parameter, pairs: tuple[str, ...]) -> dict[str, float]:
    return read_numbers(pairs)


def together(*options: Callable[[Any], Any]) -> Callable[[Command], Command]:
    """Combine several click decorators into one."""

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
    """Add the options `--jobs` and `--scheduler`, the arguments of `Workers`, to a command."""
    return together(
        click.option("--jobs", type=click.IntRange(1, 1024), help="Cores to use.  [default: all]"),
        click.option("--scheduler", metavar="ADDRESS", help="Do the work on this Dask cluster."),
    )(command)


def options_of(declaration: type[Declaration], without: Collection[str] = ()) -> Callable[[Command], Command]:
    """Return a decorator that adds a click option for each field of a declaration.

    The command gets them as keywords, which it can pass to `declared`.
    """
    options = []
    for name, field in declaration.model_fields.items():
        kind: dict[str, Any] = {
            "multiple": declaration.is_repeated(name),
            "metavar": declaration.typed(name).metavar,
        }
        default = (
            ""
            if field.default in (None, "", [], {}) or field.annotation is bool
            else ",".join(declaration().texts(name))
        )
        meaning = f"{field.description}  [default: {default}]" if default else field.description
        kind = {"is_flag": True} if field.annotation is bool else kind
        if name not in without:
            options.append(click.option(declaration.flag(name), name, help=meaning, **kind))
    return together(*options)


def given(options: Mapping[str, Any]) -> dict[str, Any]:
    """Return the options that were typed."""
    return {name: value for name, value in options.items() if value not in ((), False, None)}


def declared(declaration: type[Declared], options: Mapping[str, Any]) -> Declared:
    """Return the declaration made from the typed options, and from any `--analysis` file."""
    from ..analysis.recipe import repeated  # slow to import

    return declaration.of(**repeated(declaration, given(options))[0])


analysis_option = click.option(
    "--analysis",
    metavar="FILE",
    type=click.Path(exists=True),
    help="Run the analysis of this analysis.toml again. Any other option overrules it.",
)
files_argument = click.argument(
    "files", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path)
)

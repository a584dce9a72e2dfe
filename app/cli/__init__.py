"""The `polyarm` command. Each module here imports the heavy libraries only when its command runs."""

import atexit
import gc
import shlex
import subprocess
import sys
from importlib import import_module
from itertools import pairwise
from typing import Any

import click

from ..errors import PolyarmError

COMMANDS = {
    **{name: name for name in ("serve", "study", "bots", "export", "pay", "simulate", "models", "fit")},
    "report": "fit",
    "recover": "planning",
    "power": "planning",
    "account": "account",
    "backup": "backup",
    "restore": "backup",
}
"""The module of each command, in the order in which the help lists them."""


class Commands(click.Group):
    """Imports a command only when it is called, and reports a user's mistake without a traceback."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = getattr(import_module(f".{COMMANDS[cmd_name]}", __name__), cmd_name)
        return command

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta["typed"] = list(args)
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except PolyarmError as error:
            from ..analysis.options import as_flag

            raise click.ClickException(
                error.worded(as_flag) + _advised_command(error, ctx.meta["typed"])
            ) from error
        except BrokenPipeError:
            raise  # click ends quietly when the reader of a pipe has had enough
        except OSError as error:
            place = f"{error.filename}: " if error.filename else ""
            raise click.ClickException(f"{place}{error.strerror or error}.") from error


def _advised_command(error: PolyarmError, typed: list[str]) -> str:
    """Return the end of an error message: the typed command with the advised reading options, or ""."""
    from ..importing.doubts import DoubtfulTable
    from ..importing.options import Reading

    if not (isinstance(error, DoubtfulTable) and error.advised and typed[0] in ("fit", "report")):
        return ""
    flags = set(map(Reading.flag, Reading.model_fields))
    others = [
        word for before, word in pairwise(["", *typed]) if flags.isdisjoint([before, word.partition("=")[0]])
    ]
    advised = Reading.of(**error.advised.model_dump(include=set(Reading.model_fields)))
    join = subprocess.list2cmdline if sys.platform == "win32" else shlex.join
    return error.leading_to(join(["polyarm", *others, *advised.arguments()]))


@click.group(cls=Commands)
@click.version_option(package_name="polyarm")
def main() -> None:
    """Run bandit experiments, from a Prolific link to fitted learning models."""
    # Libraries and figures are very many small objects. Searching them for garbage is slow, and finds none.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)

"""`polyarm models`."""

from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from ..learners import Parameter


@click.command()
@click.argument("names", nargs=-1)
@click.option(
    "--for",
    "served",
    metavar="DESIGN|TABLE",
    help="List only those that suit this preset, study file or trial table.",
)
def models(names: tuple[str, ...], served: str | None) -> None:
    """List the learners, with their parameters and bounds; or only those named, such as ./mine.py."""
    from ..learners import PARTS, Learner, find_learner, learner_names
    from ..learners.part_names import part_summary

    provided = _provided_by(served) if served else None
    for learner in (find_learner(name, allow_files=True) for name in names or learner_names()):
        if provided is None or learner.suits(provided):
            click.echo(f"{click.style(learner.name, bold=True)}: {learner.summary}")
            for wording in learner.wordings.values():
                click.echo(f"  Needs {wording}.")
            _list(learner.declared)
    if not names:
        click.echo(
            "Learners take parts, as in rw+dual+forget+repeat, and +NAME for a variable of the arms in "
            "columns NAME_1, NAME_2 and so on. `delta` is another name for rw.\n"
        )
        for name, part in PARTS.items():
            if provided is None or Learner("chance", (name,)).suits(provided):
                click.echo(f"{click.style(f'+{name}', bold=True)}: {part_summary(name)}")
                _list(getattr(part, "PARAMETERS", {}))
    click.echo(
        "In a bound, SD is that of the rewards. Simulations draw from the plausible ranges, where it is "
        "that of the arms' means."
    )


def _provided_by(name: str) -> set[str]:
    from ..design.loading import load_design
    from ..design.presets import preset_names

    if name in preset_names() or name.endswith(".toml"):
        return load_design(name).provided
    from ..analysis.analysing import open_table
    from ..analysis.options import Fitting

    return open_table(name, Fitting()).provides


def _list(parameters: "dict[str, Parameter]") -> None:
    for name, parameter in parameters.items():
        unit = {-1: " / SD", 1: " * SD"}.get(parameter.reward_power, "")
        plausible = "plausibly {:g} to {:g}".format(*parameter.plausible) + unit
        usual = (
            plausible
            if parameter.constant is None
            else "from the rewards"
            if callable(parameter.constant)
            else f"{parameter.constant:g} unless freed"
        )
        bounds = f"{parameter.low:g} to {parameter.high:g}{unit * parameter.scaled_bounds}"
        click.echo(f"  {name:15} {bounds:22} {usual:26} {parameter.meaning}".rstrip())
    click.echo()

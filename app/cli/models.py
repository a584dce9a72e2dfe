"""`polyarm models`."""

from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from ..learners import Parameter


@click.command()
@click.argument("names", nargs=-1)
def models(names: tuple[str, ...]) -> None:
    """List the learners, with their parameters and bounds; or only those named, such as ./mine.py."""
    from ..learners import ADD_ONS, BUILT_IN, find_learner
    from ..learners.learner import NEEDS

    for name in names or BUILT_IN:
        learner = find_learner(name, allow_files=True)
        click.echo(f"{click.style(learner.name, bold=True)}: {learner.summary}")
        for need in sorted(learner.needs):
            click.echo(f"  Needs {NEEDS[need]}.")
        _list(learner.declared)
    if not names:
        click.echo("Any learner takes add-ons, as in pg+panel+lapse. `delta` is another name for rw.\n")
        for name, parameters in ADD_ONS.items():
            click.secho(f"+{name}", bold=True)
            _list(parameters)
    click.echo("Simulations draw from the plausible ranges, where SD is that of the task's mean rewards.")


def _list(parameters: "dict[str, Parameter]") -> None:
    for name, each in parameters.items():
        unit = {-1: " / SD", 1: " * SD"}.get(each.reward_power, "")
        plausible = "plausibly {:g} to {:g}".format(*each.plausible) + unit
        usual = plausible if each.constant is None else f"{each.constant:g} unless freed"
        click.echo(f"  {name:15} {f'{each.low:g} to {each.high:g}':16} {usual:26} {each.meaning}".rstrip())
    click.echo()

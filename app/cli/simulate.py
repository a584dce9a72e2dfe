"""`polyarm simulate`."""

from pathlib import Path

import click

from ..progress import progress_bar
from .options import as_numbers, seed_option
from .output import write_files


@click.command()
@click.argument("design")
@click.option("--model", required=True, help="A learner, as in pg, rw+panel or ./mine.py.")
@click.option(
    "--param",
    "parameters",
    multiple=True,
    metavar="NAME=VALUE",
    callback=as_numbers,
    help="A value for everyone. The others are drawn for each participant from their plausible ranges.",
)
@click.option("--participants", type=click.IntRange(1), default=40, show_default=True, help="How many.")
@seed_option
@click.option("--out", required=True, type=click.Path(dir_okay=False, path_type=Path), help="A CSV file.")
def simulate(
    design: str, model: str, parameters: dict[str, float], participants: int, seed: int, out: Path
) -> None:
    """Write the trial table of simulated participants. DESIGN is a preset or a study file."""
    from ..analysis import simulation
    from ..analysis.result_files import csv_bytes
    from ..design.loading import load_design
    from ..learners import find_learner

    study, learner = load_design(design), find_learner(model, allow_files=True)
    with progress_bar("Simulating") as progress:
        trials = simulation.simulate(study, learner, parameters, participants, seed, progress)
    write_files(out.parent, {out.name: csv_bytes(trials)})

    people = simulation.draw_participants(study, learner, parameters, participants, seed)
    for name in people.columns[2:]:
        low, high = people[name].min(), people[name].max()
        if low == high:
            click.echo(f"{name} = {low:g}")
        elif name in learner.parameters.keys() | learner.united("FREES"):
            click.echo(f"{name} was drawn, from {low:.3g} to {high:.3g}")
        else:
            click.echo(f"{name} is that of each condition and type of block")
    for condition in study.condition_names:
        if condition not in simulation.playable_conditions(study, learner):
            click.echo(
                f"Nobody took the condition {condition}, which does not show what {learner.name} needs."
            )
    earned = trials["reward"].mean()
    click.echo(
        f"Wrote {len(trials):,} trials of {learner.name} to {out}. The mean reward is {earned:.2f} a trial."
    )

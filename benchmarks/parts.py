"""How often `--search` finds exactly the parts that people have: python -m benchmarks.parts"""

import time

import click
import numpy as np

from polyarm.analysis.analysing import open_table
from polyarm.analysis.options import Fitting
from polyarm.analysis.parallel import ONE_CORE, Workers
from polyarm.analysis.searching import search
from tests.support.mechanisms import PARTS, people_with, usual_people


@click.command()
@click.option("--studies", default=60)
@click.option("--arms", default=3)
@click.option("--first-seed", default=0)
@click.option("--jobs", type=int)
def main(studies: int, arms: int, first_seed: int, jobs: int | None) -> None:
    def searched(seed: int) -> tuple[set[str], set[str]]:
        rng = np.random.default_rng(seed)
        planted = [str(name) for name in rng.choice(list(PARTS), 1 + seed % 3, replace=False)]
        trials = people_with(rng, *usual_people(rng), {name: PARTS[name](rng, 40) for name in planted}, arms)
        found = search(open_table(trials, Fitting.of(models="rw")), ONE_CORE).best
        return set(planted), set(found.split("+")[1:])

    started = time.process_time()
    results = Workers(jobs).map(searched, range(first_seed, first_seed + studies))
    for planted, found in (each for each in results if each[0] != each[1]):
        print(f"planted {'+'.join(sorted(planted))}, found {'+'.join(sorted(found)) or 'none'}")
    for size in 1, 2, 3:
        exact = [planted == found for planted, found in results if len(planted) == size]
        print(f"{size} planted: {sum(exact)} of {len(exact)} found exactly")
    seconds = (time.process_time() - started) / studies
    print(
        f"{sum(planted == found for planted, found in results)} of {studies} in all; {seconds:.0f} CPU-s each"
    )


if __name__ == "__main__":
    main()

"""How often the report makes a claim that is false: python -m benchmarks.claims"""

import warnings
from collections import Counter
from functools import partial

import click
import numpy as np

from polyarm.analysis.parallel import Workers
from polyarm.analysis.pooling import sampling
from tests.support.null_studies import CLAIMS, false_alarms
from tests.support.unruly_studies import STUDIES, judged


@click.command()
@click.option("--studies", default=400, help="For each test on behaviour, and each size.")
@click.option("--pooled-studies", default=60, help="For each kind of people who are not the fitted model.")
@click.option("--kind", "kinds", multiple=True, type=click.Choice(list(STUDIES)))
@click.option("--draws", type=int, help="Stop each chain at so many and trust it, to save time.")
@click.option("--first-seed", default=0)
@click.option("--jobs", type=int)
def main(
    studies: int,
    pooled_studies: int,
    kinds: tuple[str, ...],
    draws: int | None,
    first_seed: int,
    jobs: int | None,
) -> None:
    if draws:
        sampling.DRAWS, sampling.TRIES, sampling.MIN_ESS, sampling.MAX_R_HAT = draws, 1, 0, np.inf
    warnings.simplefilter("ignore")
    for claim in CLAIMS if studies else ():
        rates = [f"{false_alarms(claim, people, studies).mean():.1%} with {people}" for people in (12, 40)]
        print(f"{claim}: {', '.join(rates)}", flush=True)
    wrong: dict[bool, list[bool]] = {False: [], True: []}
    found: dict[bool, list[bool]] = {False: [], True: []}
    for name in kinds or STUDIES:
        false, missed = zip(
            *Workers(jobs).map(partial(judged, name), range(first_seed, first_seed + pooled_studies)),
            strict=True,
        )
        is_drawn = name.startswith("any_mechanism")
        wrong[is_drawn] += map(bool, false)
        if STUDIES[name](np.random.default_rng(0)).true:
            found[is_drawn] += (not each for each in missed)
        print(
            f"{name}: of {pooled_studies} studies, {sum(map(bool, false))} state something false "
            f"{_tally(false)}, and {sum(map(bool, missed))} miss something true {_tally(missed)}",
            flush=True,
        )
    for is_drawn in (each for each in wrong if wrong[each]):
        print(
            f"With {'a random mechanism' if is_drawn else 'set kinds of people'}, something false is "
            f"stated in {sum(wrong[is_drawn])} of {len(wrong[is_drawn])} studies, and all that is true in "
            f"{sum(found[is_drawn])} of {len(found[is_drawn])}."
        )


def _tally(findings: tuple[set[str], ...]) -> dict[str, int]:
    return dict(Counter(name for of_study in findings for name in of_study))


if __name__ == "__main__":
    main()

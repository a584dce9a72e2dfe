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
@click.option("--jobs", type=int)
def main(
    studies: int, pooled_studies: int, kinds: tuple[str, ...], draws: int | None, jobs: int | None
) -> None:
    if draws:
        sampling.DRAWS, sampling.TRIES, sampling.MIN_ESS, sampling.MAX_R_HAT = draws, 1, 0, np.inf
    warnings.simplefilter("ignore")
    for claim in CLAIMS if studies else ():
        rates = [f"{false_alarms(claim, people, studies).mean():.1%} with {people}" for people in (12, 40)]
        print(f"{claim}: {', '.join(rates)}", flush=True)
    wrong = []
    for name in kinds or STUDIES:
        false, missed = zip(*Workers(jobs).map(partial(judged, name), range(pooled_studies)), strict=True)
        wrong += map(bool, false)
        print(
            f"{name}: of {pooled_studies} studies, {sum(map(bool, false))} state something false "
            f"{_tally(false)}, and {sum(map(bool, missed))} miss something true {_tally(missed)}",
            flush=True,
        )
    print(f"Something false is stated in {np.mean(wrong):.1%} of {len(wrong)} pooled studies.")


def _tally(findings: tuple[set[str], ...]) -> dict[str, int]:
    return dict(Counter(name for of_study in findings for name in of_study))


if __name__ == "__main__":
    main()

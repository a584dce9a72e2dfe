"""Whether the quick refits of a finding give the sampler's verdicts: python -m benchmarks.rivals"""

import time

import click
import numpy as np

from polyarm.analysis.analysing import open_table
from polyarm.analysis.options import Fitting
from polyarm.analysis.parallel import ALL_CORES, ONE_CORE
from polyarm.analysis.pooling import sampling
from polyarm.analysis.pooling.effects import effect_draws, effects_of
from polyarm.analysis.pooling.hierarchy import Hierarchy
from polyarm.analysis.pooling.members import hierarchy_of
from polyarm.analysis.pooling.rivals import Rivals
from polyarm.analysis.pooling.summaries import flat, typical_draws
from polyarm.learners.contract import Floats
from polyarm.progress import no_progress
from tests.support.unruly_studies import STUDIES


@click.command()
@click.option("--studies", default=1, help="Of each kind that has a mechanism drawn at random.")
def main(studies: int) -> None:
    sampling.MAX_EXTENSION = 3
    verdicts, gaps, ratios, seconds, unconverged = [], [], [], [], 0
    for name, seed in ((name, seed) for name in STUDIES if "any_" in name for seed in range(studies)):
        study = STUDIES[name](np.random.default_rng([seed, len(name)]))
        selection = open_table(study.trials, Fitting.of(**study.options))
        hierarchy = hierarchy_of(selection, selection.models[0])
        (posterior,) = sampling.sample([hierarchy], ALL_CORES, no_progress)
        started = time.process_time()
        rivals = Rivals(selection, hierarchy, posterior, ONE_CORE, no_progress)
        rivals.best_of(rivals.parts)
        seconds.append(time.process_time() - started)
        unconverged += sum(not rivals.adding([part]).fit for part in rivals.parts)
        for fit in (each.fit for each in rivals.fitted.values() if each.fit):
            (sampled,) = sampling.sample([fit.hierarchy], ALL_CORES, no_progress)
            if sampled.r_hat.max() < 1.05:
                both = (
                    _findings(fit.hierarchy, each)
                    for each in (fit.population_draws(), flat(sampled.population))
                )
                for quick, exact in zip(*both, strict=True):
                    verdicts.append((_sign(quick), _sign(exact)))
                    gaps.append(abs(quick.mean() - exact.mean()) / exact.std())
                    ratios.append(quick.std() / exact.std())
        print(
            f"{name} with {study.about}: {seconds[-1]:.0f} CPU-s for {len(rivals.fitted)} rivals", flush=True
        )
    print(
        f"The same verdict in {sum(quick == exact for quick, exact in verdicts)} of {len(verdicts)}; "
        f"only the quick fit left out 0 in {sum(quick != exact == 0 for quick, exact in verdicts)}. "
        "The means differ by "
        f"{np.median(gaps):.2f} SDs at the median and {max(gaps):.2f} at most; the ratio of the SDs is "
        f"{np.median(ratios):.2f}. {unconverged} quick fits did not converge."
    )


def _findings(hierarchy: Hierarchy, population: Floats) -> list[Floats]:
    """Return the draws of each effect on a learning rate or on beta; without any, of the gap of two rates."""
    names = [*hierarchy.model.learner.standing_for("alpha"), "beta"]
    effects = [each for each in effects_of(hierarchy) if each.coordinate.parameter in names]
    if effects:
        return [effect_draws(hierarchy, each, population) for each in effects]
    first, second = (typical_draws(hierarchy, population, "", name) for name in names[:2])
    return [first - second]


def _sign(draws: Floats) -> int:
    low, high = np.quantile(draws, [0.025, 0.975])
    return int(low > 0) - int(high < 0)


if __name__ == "__main__":
    main()

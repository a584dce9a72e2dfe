"""CPU seconds to pool each built-in learner that suits a table: python -m benchmarks.convergence TABLE"""

import time
import warnings

import click

import polyarm
from polyarm.analysis.analysing import open_table
from polyarm.analysis.options import Fitting
from polyarm.learners import BUILT_IN, find_learner

MOST_PARAMETERS = 5


@click.command()
@click.argument("table")
@click.argument("models", nargs=-1)
def main(table: str, models: tuple[str, ...]) -> None:
    warnings.simplefilter("ignore")
    trials = polyarm.read_trials(table)
    provided = open_table(trials, Fitting.of(models="chance")).provides
    suited = (each for each in map(find_learner, BUILT_IN) if each.suits(provided))
    for model in models or [each.name for each in suited if 0 < len(each.parameters) <= MOST_PARAMETERS]:
        polyarm.fit(trials[trials["participant"] == trials["participant"].iloc[0]], model)  # compiles
        started = time.process_time()
        groups = polyarm.pool(trials, model, jobs=1).groups
        seconds, r_hat, ess = time.process_time() - started, groups["r_hat"].max(), groups["ess"].min()
        print(f"{model}: {seconds:.1f} s, worst R-hat {r_hat:.4f}, least ESS {ess:.0f}", flush=True)


if __name__ == "__main__":
    main()

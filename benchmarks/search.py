"""The default search beside one of far greater effort, on varied learners: python -m benchmarks.search"""

from unittest import mock

import click
import pandas as pd

import polyarm
from polyarm.analysis.fitting import search

CASES = [
    ("combinatorial", "pg,rw,pg+panel,rw+repeat+lapse,hybrid", 40, "pg,rw"),
    ("combinatorial", "pg+panel+repeat,rw+lapse", 10, "hybrid,kalman,rw-default,pg+panel+repeat,rw+lapse"),
    ("restless", "pg,rw,kalman,decay+lapse", 20, "pg,rw,decay,kalman"),
    ("restless", "rw-dual,rw-forget,wsls,kalman-ucb+lapse", 10, "rw-dual,rw-forget,wsls,kalman-ucb"),
    ("pairs", "rw-dual,rw-unchosen,wsls", 10, "rw-dual,rw-forget,rw-unchosen,wsls,kalman-ucb"),
    ("reversal", "rw-fictive+side,hgf,rw+kernel", 4, "rw-fictive+side,hgf,rw+kernel,pavlovian,horizon"),
    ("reversal", "rw+ddm", 8, "rw+ddm,rw-valence,rw-confirm,rw-relative"),
    ("working-memory", "rlwm,rw", 5, "rlwm"),
    ("volatility", "rw-amounts,rw+amount", 8, "rw-amounts,rw+amount"),
    ("contextual-low-noise", "gp-ucb,lms,rw", 6, "gp-ucb"),
    ("contextual-high-noise", "lms,lms-delta,lms-decay,decay", 10, "rw,decay,lms,lms-delta,lms-decay"),
]
"""The preset, the learners simulated, how many of each, and the learners fitted."""
THOROUGH = {"SMOOTH": search.Effort(points=4096, starts=20), "RUGGED": search.Effort(points=16384, starts=40)}


@click.command()
@click.argument("presets", nargs=-1)
def main(presets: tuple[str, ...]) -> None:
    for preset, generate, count, models in (case for case in CASES if case[0] in presets or not presets):
        tables = {
            name: polyarm.simulate(preset, name, participants=count, seed=100 + seed)
            for seed, name in enumerate(generate.split(","))
        }
        trials = pd.concat(
            table.assign(participant=table["participant"] + name) for name, table in tables.items()
        )
        found = polyarm.fit(trials, models, study=preset)["nll"]
        with mock.patch.multiple(search, **THOROUGH):
            gaps = found - polyarm.fit(trials, models, study=preset)["nll"]
        print(
            f"{preset}, {models}: {(gaps > 0.1).sum()} of {len(gaps)} fits miss by over 0.1; worst "
            f"{gaps.max():.2f}",
            flush=True,
        )


if __name__ == "__main__":
    main()

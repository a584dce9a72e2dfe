"""Fitting, beside a lab's script and cpm, each on one core: python -m benchmarks.fit"""

import os
import re
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import click
import pandas as pd

import polyarm

from .environments import PEERS, programs_of

ONE_THREAD = os.environ | dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS"], "1")
TWO_ARMS = """title = "Two arms"
consent = ""
task = {kind = "restless", arms = 2, blocks = 20, trials = 10, centre = 0, reward_min = -99, step_sd = 1.8}
analysis = {constants = {q0 = 0}}
"""


def mixed_learners(count: int) -> pd.DataFrame:
    tables = {
        model: polyarm.simulate("combinatorial", model, participants=count // 2) for model in ("pg", "rw")
    }
    return pd.concat(
        table.assign(participant=table["participant"] + model) for model, table in tables.items()
    )


def beside_peer(name: str, python: Path, script: str, file: Path, models: str, blocks: str) -> None:
    """Print both times, without imports and compilation."""
    said = subprocess.check_output([python, PEERS / script, file], env=ONE_THREAD, text=True)
    their_nll, theirs = (float(re.findall(rf"{key}=(\S+)", said)[0]) for key in ("nll", "seconds"))
    trials, times = polyarm.read_trials(file), []
    for _ in range(4):
        started = time.perf_counter()
        fits = polyarm.fit(trials, models, blocks=blocks, jobs=1)
        times.append(time.perf_counter() - started)
    ours = median(times[1:])
    print(
        f"{len(fits)} fits of {models}: {ours:.2f} s, {name} {theirs:.2f} s, so {theirs / ours:.0f}× as "
        f"fast; its summed NLL is {their_nll - fits['nll'].sum():.1f} higher"
    )


@click.command()
@click.option("--subsets", help="A combinatorial trial table.  [default: 42 simulated participants]")
@click.option("--two-arms", help="A table of two arms in blocks.  [default: 44 simulated participants]")
def main(subsets: str | None, two_arms: str | None) -> None:
    with TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "two.toml").write_text(TWO_ARMS)
        first = polyarm.read_trials(subsets) if subsets else mixed_learners(42)
        second = (
            polyarm.read_trials(two_arms)
            if two_arms
            else polyarm.simulate(folder / "two.toml", "rw+lapse", participants=44)
        )
        first.to_csv(folder / "subsets.csv", index=False)
        second.to_csv(folder / "two.csv", index=False)
        beside_peer(
            "the lab script", Path(sys.executable), "lab_script.py", folder / "subsets.csv", "pg,rw", "2-4"
        )
        cpm = programs_of("cpm", "cpm-toolbox==0.26.*", "numba") / "python"
        beside_peer("cpm", cpm, "with_cpm.py", folder / "two.csv", "rw", "all")


if __name__ == "__main__":
    main()

"""The waits for results: of the commands, and of Python."""

import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from random import Random

import numpy as np
import pandas as pd
import psutil

import polyarm
from polyarm.config import Config

from ..fit import TWO_ARMS, mixed_learners
from .rows import Figure, Row, Trial


def two_arms(trial: Trial, model: str = "rw+lapse") -> Path:
    """Return a table of 44 people, times the scale, who make 200 choices between two arms.

    They are simulated from the model, unless a table was given. That table is then copied.
    """
    if trial.two_arms:
        given = polyarm.read_trials(trial.two_arms)
        names = given["participant"].astype(str)
        table = pd.concat(given.assign(participant=names + f"-{copy}") for copy in range(trial.scale))
    else:
        (study := trial.folder / "two.toml").write_text(TWO_ARMS)
        table = polyarm.simulate(study, model, participants=44 * trial.scale)
    return _saved(table[["participant", "block", "trial", "choice", "reward"]], trial)


def _saved(table: pd.DataFrame, trial: Trial) -> Path:
    table.to_csv(path := trial.folder / "trials.csv", index=False)
    return path


def warm(trial: Trial, work: str, *arguments: object) -> Figure:
    """Run a command twice, and return the cost of the second time, when its code has been compiled."""
    for _ in range(2 if trial.scale == 1 else 1):
        cost = trial.version.command(*arguments, "--out", trial.folder / "out")
    return Figure(work, cost.seconds, "s", cost.megabytes)


def newcomer(trial: Trial) -> Iterator[Figure]:
    table = _saved(mixed_learners(20 * trial.scale), trial)
    fit = "fit", table, "--study", "combinatorial", "--out", trial.folder / "out"
    for when in "after `make run`", "with nothing compiled":
        compiled = {"NUMBA_CACHE_DIR": str(trial.folder / when[:4])}
        if "make run" in when:
            config = Config(trial.folder / "data")
            with trial.version.server(config, "--first-study", "combinatorial", **compiled) as server:
                while any(child.nice() for child in psutil.Process(server.process.pid).children()):
                    time.sleep(1)  # for the newcomer to make an account, and to try the task
        for work, options in ("`fit`", ()), ("`fit --pool`", ("--pool",)):
            cost = trial.version.command(*fit, *options, **compiled)
            yield Figure(f"A first {work} of 20 people, {when}", cost.cpu_seconds, "CPU-s", cost.megabytes)


def fit(trial: Trial) -> Iterator[Figure]:
    table = two_arms(trial)
    yield warm(trial, "`fit` of 44 people", "fit", table, "--models", "rw")
    for _ in range(2):
        cost = trial.version.python("-c", f"import polyarm; polyarm.fit({str(table)!r}, 'rw')")
    yield Figure("The same, as a Python script", cost.seconds, "s", cost.megabytes)


def report(trial: Trial) -> Iterator[Figure]:
    table = _saved(mixed_learners(42 * trial.scale), trial)
    yield warm(trial, "`report` of 42 people", "report", table, "--study", "combinatorial")


def hierarchical(trial: Trial, model: str) -> Iterator[Figure]:
    """Measure a hierarchical fit. A chain's length is partly luck, so average over three orders of people."""
    table, costs = pd.read_csv(path := two_arms(trial, model)), []
    fit = "fit", path, "--models", model, "--pool", "--out", trial.folder / "out"
    people = [rows for _, rows in table.groupby("participant")]
    trial.version.command(*fit[:4], *fit[5:])  # compiles
    for turn in range(3 if trial.scale == 1 else 1):
        Random(turn).shuffle(people)
        pd.concat(rows.assign(participant=number) for number, rows in enumerate(people)).to_csv(
            path, index=False
        )
        costs.append(trial.version.command(*fit))
    _, cpu_seconds, megabytes = np.mean(costs, axis=0)
    yield Figure(f"`fit --pool` of 44 people, `{model}`", cpu_seconds, "CPU-s", megabytes)


def planning(trial: Trial) -> Iterator[Figure]:
    people, design = ("--participants", 20 * trial.scale), ("combinatorial", "--models", "pg,rw")
    simulate = "simulate", "combinatorial", "--model", "pg", *people, "--out", trial.folder / "trials.csv"
    cost = trial.version.command(*simulate)
    yield Figure("`simulate` of 20 people", cost.seconds, "s", cost.megabytes)
    yield warm(trial, "`recover` with 20 people a learner", "recover", *design, *people)


def new_features(trial: Trial) -> Iterator[Figure]:
    search = "fit", two_arms(trial), "--models", "rw", "--search"
    yield warm(trial, "`fit --search` of 44 people", *search)
    for preset, model, count in ("two-step", "two-step+repeat", 30), ("grid", "gp-ucb", 10):
        table = _saved(polyarm.simulate(preset, model, participants=count * trial.scale), trial)
        report = "report", table, "--study", preset, "--models", model, *["--pool"] * (preset == "two-step")
        yield warm(trial, f"`{' '.join([report[0], *report[6:]])}` of {count} people, `{preset}`", *report)


ROWS = {
    "first-fit": Row(newcomer),
    "fit": Row(fit),
    "report": Row(report),
    **{
        model: Row(partial(hierarchical, model=model))
        for model in ("rw", "hybrid", "rw-valence", "rw+kernel")
    },
    "planning": Row(planning),
    "new-features": Row(new_features, is_new=True),
}

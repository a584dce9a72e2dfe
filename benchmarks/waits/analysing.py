"""The waits for results: of the commands, and of Python."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

import polyarm

from ..fit import TWO_ARMS, mixed_learners
from .rows import Figure, Row, Trial


def two_arms(trial: Trial) -> Path:
    """Return a table of 44 people who make 200 choices between two arms, or as many copies as the scale."""
    if trial.two_arms:
        table = polyarm.read_trials(trial.two_arms)
    else:
        (study := trial.folder / "two.toml").write_text(TWO_ARMS)
        table = polyarm.simulate(study, "rw+lapse", participants=44)
    return _saved(table[["participant", "block", "trial", "choice", "reward"]], trial)


def _saved(table: pd.DataFrame, trial: Trial) -> Path:
    names = table["participant"].astype(str)
    copies = (table.assign(participant=names + f"-{copy}") for copy in range(trial.scale))
    pd.concat(copies).to_csv(path := trial.folder / "trials.csv", index=False)
    return path


def warm(trial: Trial, work: str, *arguments: object, by_cpu: bool = False) -> Figure:
    """Run a command twice, and return the cost of the second time, when its code has been compiled."""
    for _ in range(2 if trial.scale == 1 else 1):
        cost = trial.version.command(*arguments, "--out", trial.folder / "out")
    return Figure(work, *((cost.cpu_seconds, "CPU-s") if by_cpu else (cost.seconds, "s")), cost.megabytes)


def newcomer(trial: Trial) -> Iterator[Figure]:
    nothing_compiled = {"NUMBA_CACHE_DIR": str(trial.folder / "compiled")}
    fit = "fit", two_arms(trial), "--models", "rw", "--out", trial.folder / "out"
    for work, options in ("`fit`", ()), ("`fit --pool`", ("--pool",)):
        cost = trial.version.command(*fit, *options, **nothing_compiled)
        yield Figure(f"A first {work}, with nothing compiled", cost.cpu_seconds, "CPU-s", cost.megabytes)


def fit(trial: Trial) -> Iterator[Figure]:
    table = two_arms(trial)
    yield warm(trial, "`fit` of 44 people", "fit", table, "--models", "rw")
    cost = trial.version.python("-c", f"import polyarm; polyarm.fit({str(table)!r}, 'rw')")
    yield Figure("The same, as a Python script", cost.seconds, "s", cost.megabytes)


def report(trial: Trial) -> Iterator[Figure]:
    table = _saved(mixed_learners(42), trial)
    yield warm(trial, "`report` of 42 people", "report", table, "--study", "combinatorial")


def hierarchical(trial: Trial) -> Iterator[Figure]:
    table = two_arms(trial)
    for model in "rw", "hybrid", "rw-valence", "rw-dual", "rw+kernel":
        fit = "fit", table, "--models", model, "--pool", "--out", trial.folder / "out"
        trial.version.command(*fit[:4], *fit[5:])
        cost = trial.version.command(*fit)
        yield Figure(f"`fit --pool` of 44 people, `{model}`", cost.cpu_seconds, "CPU-s", cost.megabytes)


ROWS = {"first-fit": Row(newcomer), "fit": Row(fit), "report": Row(report), "hierarchical": Row(hierarchical)}

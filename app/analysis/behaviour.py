"""What participants did, trial by trial, without any model."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..tables.headings import per_arm


def arm_values(trials: pd.DataFrame, prefix: str) -> NDArray[np.float64]:
    """A row for each trial and a column for each arm, with NaN for an arm that was not on offer."""
    return np.asarray(trials[per_arm(trials, prefix)], dtype=float)


def chosen_arms(trials: pd.DataFrame, arms: int) -> NDArray[np.bool_]:
    """Whether each arm was in each trial's action."""
    if "choice" in trials:
        return np.asarray(trials["choice"].to_numpy()[:, None] == np.arange(1, arms + 1))
    return np.asarray(arm_values(trials, "chosen")[:, :arms] == 1)


def in_phase(trials: pd.DataFrame, phase: str) -> pd.DataFrame:
    """A table without phases is all training."""
    if "phase" in trials:
        return trials[trials["phase"] == phase]
    return trials if phase == "training" else trials[:0]


def answered(trials: pd.DataFrame) -> pd.DataFrame:
    return trials[trials["timed_out"] == 0]


def chosen_rank(trials: pd.DataFrame) -> pd.Series:
    """The rank by true mean of the best arm chosen: 1 is best, and equal arms share the better rank.

    Choosing no arm ranks below them all. A time-out, or a trial whose means are not given, has no rank.
    """
    means = arm_values(trials, "mean")
    best_chosen = np.where(chosen_arms(trials, means.shape[1]), means, -np.inf).max(axis=1)
    ranks = pd.Series(1.0 + (means > best_chosen[:, None]).sum(axis=1), trials.index)
    return ranks.where((trials["timed_out"] == 0) & ~np.isnan(best_chosen) & ~np.isnan(means[:, 0]))


def chose_best(trials: pd.DataFrame) -> pd.Series:
    """1 if the action included the best arm, 0 if not, and NaN where it has no rank."""
    ranks = chosen_rank(trials)
    return (ranks == 1).astype(float).where(ranks.notna())


def by_participant(trials: pd.DataFrame, values: pd.Series, *by: str) -> pd.DataFrame:
    """Each participant's mean `value`, for each level of the columns `by`."""
    keys = [trials[column] for column in ("condition", "participant", *by)]
    return values.groupby(keys).mean().dropna().rename("value").reset_index()


def over_participants(trials: pd.DataFrame, values: pd.Series, *by: str) -> pd.DataFrame:
    """The mean, SD and standard error of participants' own means, so that each person counts once."""
    levels = by_participant(trials, values, *by).groupby(["condition", *by])["value"]
    return levels.agg(n="size", mean="mean", sd="std", se="sem").reset_index()


def earned(trials: pd.DataFrame) -> pd.Series:
    """Each trial's reward. One without feedback earns its expected reward, where the table gives that."""
    return trials["reward"].fillna(trials.get("expected_reward", np.nan))

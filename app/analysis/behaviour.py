"""What participants did, trial by trial, without any model."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..tables import facts


def offered_means(trials: pd.DataFrame) -> NDArray[np.float64]:
    """Return the arms' true means, trials by arms, with NaN for an arm that was not on offer."""
    means = facts.arm_values(trials, "mean")
    return np.where(facts.offered_arms(trials, means.shape[1]), means, np.nan)


def best_arms(trials: pd.DataFrame, worst: bool = False) -> NDArray[np.float64]:
    """Return a trials-by-arms array with 1 for the best (or worst) arms on offer and else 0.

    A row is NaN if the choice was not free, or if all arms on offer have the same mean.
    """
    means = offered_means(trials) * (-1 if worst else 1)
    highest, lowest = (
        np.fmax.reduce(means, axis=1, initial=np.nan),
        np.fmin.reduce(means, axis=1, initial=np.nan),
    )
    counts = facts.is_free(trials) & (highest > lowest)
    return np.where(counts[:, None], means == highest[:, None], np.nan)


def chose_best(trials: pd.DataFrame, worst: bool = False) -> pd.Series:
    """Return 1 for each trial whose action included a best arm, else 0; NaN if no arm is best."""
    best = best_arms(trials, worst)
    return pd.Series((best * facts.chosen_arms(trials, best.shape[1])).max(axis=1), trials.index)


def best_by_chance(trials: pd.DataFrame) -> pd.Series:
    """Return each trial's expected value of `chose_best` for someone who chooses at random."""
    best = best_arms(trials).sum(axis=1)
    if facts.choice_rule(trials) == "subset":
        return pd.Series(1 - 0.5**best, trials.index)
    return pd.Series(best / (~np.isnan(offered_means(trials))).sum(axis=1).clip(1), trials.index)


def arm_ranks(trials: pd.DataFrame) -> NDArray[np.float64]:
    """Rank the arms on offer by true mean. Rank 1 is best, and tied arms share their mean rank."""
    return pd.DataFrame(offered_means(trials)).rank(axis=1, ascending=False).to_numpy()


def chosen_rank(trials: pd.DataFrame) -> pd.Series:
    """Return the rank of the chosen arm on each free choice, and NaN on other trials."""
    ranks = arm_ranks(trials)
    chosen_ranks = np.where(facts.chosen_arms(trials, ranks.shape[1]), ranks, 0).sum(axis=1)
    return pd.Series(chosen_ranks, trials.index).where(facts.is_free(trials) & (chosen_ranks > 0))


def problems_of(trials: pd.DataFrame, arms: int) -> list[NDArray[np.int64]]:
    """Return keys that group the trials by episode and by the set of arms on offer."""
    offers = np.unique(facts.offered_arms(trials, arms), axis=0, return_inverse=True)[1].ravel()
    return [facts.episodes(trials), offers]


def last_outcomes(trials: pd.DataFrame, arms: int) -> tuple[NDArray[np.float64], pd.Series]:
    """Return each trial's previous choice, as weights on the arms, and that choice's reward.

    The previous choice is the latest one with feedback among the same arms on offer. Its arms share a weight
    of 1. Trials that are not scored, or have no previous choice, are NaN.
    """
    problems = problems_of(trials, arms)
    paid = pd.Series(np.arange(len(trials))).where(facts.gives_feedback(trials))
    last = paid.groupby(problems).shift().groupby(problems).ffill().where(facts.is_scored(trials))
    rows = last.fillna(0).to_numpy(int)
    before = facts.chosen_arms(trials, arms)[rows]
    counts = last.notna().to_numpy() & before.any(axis=1)
    weights = np.where(counts[:, None], before / before.sum(axis=1, keepdims=True).clip(1), np.nan)
    return weights, pd.Series(trials["reward"].to_numpy()[rows], trials.index).where(counts)


def by_participant(trials: pd.DataFrame, values: pd.Series, *by: str) -> pd.DataFrame:
    """Return each participant's mean `value` at each level of the columns `by`."""
    keys = [trials[column] for column in ("condition", "participant", *by)]
    return values.groupby(keys).mean().dropna().rename("value").reset_index()


def over_participants(trials: pd.DataFrame, values: pd.Series, *by: str) -> pd.DataFrame:
    """Return the mean, SD and standard error of participants' means, so each person counts once."""
    levels = by_participant(trials, values, *by).groupby(["condition", *by])["value"]
    return levels.agg(n="size", mean="mean", sd="std", se="sem").reset_index()


def binned(trials: pd.DataFrame, most_points: int = 60, least_choices: int = 40) -> tuple[pd.Series, int]:
    """Bin the trials by their place in the block. Return each trial's bin centre, and the bins' width.

    The bins are wide enough to give steady means.
    """
    places = trials["trial"]
    choices = len(trials) / trials["condition"].nunique() / places.nunique()
    width = int(np.ceil(max(places.max() / most_points, min(least_choices / choices, places.max() / 5), 1)))
    bins = places.groupby((places - 1) // width)
    return (bins.transform("min") + bins.transform("max")) / 2, width


def earned(trials: pd.DataFrame) -> pd.Series:
    """Return each trial's reward, or its expected reward if it had no feedback."""
    return trials["reward"].fillna(trials.get("expected_reward", np.nan))

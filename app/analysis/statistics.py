"""The tests that the report runs on behaviour. Each takes participants, and not trials, as its cases.

A result that the data cannot give, or cannot support, is NaN.
"""

import warnings
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy  # which imports each of its slow parts only when that is used

from .presentation.parts import p_value

MIN_PARTICIPANTS = 6
MIN_EVENTS = 10
"""A test needs this many of each outcome, spread over at least MIN_PARTICIPANTS participants."""
MIN_CORRELATED = 10
SIGNIFICANCE = 0.05


def has_enough_events(events: pd.Series, participants: pd.Series) -> bool:
    """Return whether both outcomes occur often enough, and in enough participants, for a test."""
    return all(
        of_outcome.sum() >= MIN_EVENTS and participants[of_outcome].nunique() >= MIN_PARTICIPANTS
        for of_outcome in (events > 0, events <= 0)
    )


def logistic_trend(successes: pd.Series, trials: pd.Series, participants: pd.Series) -> dict[str, float]:
    """Regress success on trial. The error comes from leaving out each participant in turn."""
    trend = dict.fromkeys(["odds_ratio", "se_clustered", "p_clustered"], np.nan)
    won, lost = trials[successes == 1], trials[successes == 0]
    if not (won.min() < lost.max() and lost.min() < won.max()):  # else no finite slope fits best
        return trend
    predictors = np.column_stack([np.ones(len(trials)), trials])
    outcomes = successes.to_numpy()
    estimates = scipy.optimize.root(
        lambda guess: (outcomes - scipy.special.expit(predictors @ guess)) @ predictors, [0, 0]
    ).x
    trend["odds_ratio"] = np.exp(estimates[1])
    if not has_enough_events(successes, participants):
        return trend
    # One Newton step for each participant left out: the jackknife, which holds its level with few of them.
    chances, who = scipy.special.expit(predictors @ estimates), participants.to_numpy()
    scores = pd.DataFrame(predictors * (outcomes - chances)[:, None]).groupby(who).sum().to_numpy()
    products = (predictors[:, :, None] * predictors[:, None]).reshape(-1, 4) * (chances * (1 - chances))[
        :, None
    ]
    information = pd.DataFrame(products).groupby(who).sum().to_numpy().reshape(-1, 2, 2)
    shifts = (np.linalg.pinv(information.sum(axis=0) - information) @ scores[:, :, None])[:, 1, 0]
    if error := shifts.std() * np.sqrt(len(shifts) - 1):
        trend |= {
            "se_clustered": error,
            "p_clustered": 2 * scipy.stats.t.sf(abs(estimates[1]) / error, len(shifts) - 1),
        }
    return trend


def mixed_anova(scores: pd.DataFrame) -> pd.DataFrame:
    """Run a mixed ANOVA, with condition between participants and bin within them (type III).

    `scores` has a row for each participant, indexed by condition, and a column for each bin. The p of an
    effect within participants has the Greenhouse–Geisser correction, `epsilon`.
    """
    bins = scores.shape[1]
    tests = _f_tests(scores.mean(axis=1).to_frame(), None, "condition")
    if bins > 1:
        tests += _f_tests(scores @ scipy.linalg.helmert(bins).T, "bin", "condition × bin")
    return pd.DataFrame(tests, columns=["effect", "F", "df", "df_error", "epsilon", "p"])


def _f_tests(contrasts: pd.DataFrame, overall: str | None, difference: str) -> list[tuple[object, ...]]:
    """Test whether orthonormal contrasts differ from 0 overall, and whether they differ by condition."""
    groups = contrasts.groupby(level=0)
    sizes, means, width = groups.size(), groups.mean(), contrasts.shape[1]
    residuals = (contrasts - groups.transform("mean")).to_numpy()
    error = residuals.T @ residuals
    df_error = (len(contrasts) - len(sizes)) * width
    if np.trace(error) < 1e-12 or len(contrasts) < MIN_PARTICIPANTS:
        return []
    epsilon = np.trace(error) ** 2 / (width * (error**2).sum())
    effects = [
        (overall, (means.sum() ** 2).sum() / (1 / sizes).sum(), width),
        (difference, sizes @ ((means - contrasts.mean()) ** 2).sum(axis=1), (len(sizes) - 1) * width),
    ]
    tests: list[tuple[object, ...]] = []
    for effect, squares, df in effects:
        if effect and df:
            ratio = (squares / df) / (np.trace(error) / df_error)
            tests.append(
                (
                    effect,
                    ratio,
                    df,
                    df_error,
                    epsilon,
                    scipy.stats.f.sf(ratio, df * epsilon, df_error * epsilon),
                )
            )
    return tests


class MeanTest(NamedTuple):
    n: int
    mean: float
    low: float = np.nan
    high: float = np.nan
    t: float = np.nan
    p: float = np.nan

    def in_words(self) -> str:
        if np.isnan(self.p):
            lack = "participants" if self.n < MIN_PARTICIPANTS else "trials, or participants too alike,"
            return f"too few {lack} for a test"
        return f"t({self.n - 1}) = {self.t:.2f}, {p_value(self.p)}".replace("-", "−")


def t_test(values: pd.Series, against: float = 0, has_events: bool = True) -> MeanTest:
    """Run a two-sided one-sample t test on a value for each participant, with a 95% interval."""
    if len(values) < MIN_PARTICIPANTS or not has_events or np.ptp(values) < 1e-9:
        return MeanTest(len(values), values.mean())
    result = scipy.stats.ttest_1samp(values, against)
    low, high = result.confidence_interval()
    return MeanTest(len(values), values.mean(), low, high, result.statistic, result.pvalue)


def correlation(first: pd.Series, second: pd.Series, ranks: bool = False) -> tuple[float, float]:
    """Return Pearson's r, or Spearman's with `ranks`, and its two-sided p."""
    if len(first) < 3 or first.nunique() < 2 or second.nunique() < 2:
        return np.nan, np.nan
    with warnings.catch_warnings(action="ignore", category=scipy.stats.NearConstantInputWarning):
        result = (scipy.stats.spearmanr if ranks else scipy.stats.pearsonr)(first, second)
    return result.statistic, result.pvalue if len(first) >= MIN_CORRELATED else np.nan


def correlation_interval(rho: float, n: int) -> tuple[float, float]:
    """Return the 95% interval of a rank correlation (Bonett and Wright, 2000)."""
    if n < MIN_CORRELATED or not abs(rho) < 1:
        return np.nan, np.nan
    margin = 1.96 * np.sqrt((1 + rho**2 / 2) / (n - 3))
    return np.tanh(np.arctanh(rho) - margin), np.tanh(np.arctanh(rho) + margin)

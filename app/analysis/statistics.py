"""The tests that the report runs on behaviour. A result that the data cannot give is NaN."""

import warnings

import numpy as np
import pandas as pd
from scipy import linalg, stats
from statsmodels.discrete.discrete_model import Logit


def logistic_trend(successes: pd.Series, trials: pd.Series, participants: pd.Series) -> dict[str, float]:
    """Regress success on trial, with the usual error and with one clustered by participant."""
    won, lost = trials[successes == 1], trials[successes == 0]
    if not (won.min() < lost.max() and lost.min() < won.max()):  # else no finite slope fits best
        return dict.fromkeys(["odds_ratio", "se", "z", "p", "se_clustered", "p_clustered"], np.nan)
    model = Logit(successes.to_numpy(), np.column_stack([np.ones(len(trials)), trials]))
    usual = model.fit(disp=False)
    groups, names = pd.factorize(participants)
    se_clustered = np.nan
    if len(names) > 1:
        se_clustered = model.fit(disp=False, cov_type="cluster", cov_kwds={"groups": groups}).bse[1]
    with np.errstate(divide="ignore", invalid="ignore"):
        p_clustered = 2 * stats.t.sf(abs(usual.params[1]) / se_clustered, len(names) - 1)
    return {
        "odds_ratio": np.exp(usual.params[1]),
        "se": usual.bse[1],
        "z": usual.tvalues[1],
        "p": usual.pvalues[1],
        "se_clustered": se_clustered,
        "p_clustered": p_clustered,
    }


def mixed_anova(scores: pd.DataFrame) -> pd.DataFrame:
    """Condition between participants and bin within them, with type III sums of squares.

    `scores` has a row for each participant, indexed by condition, and a column for each bin. The p of an
    effect within participants has the Greenhouse–Geisser correction, `epsilon`.
    """
    bins = scores.shape[1]
    tests = _f_tests(scores.mean(axis=1).to_frame(), None, "condition")
    if bins > 1:
        tests += _f_tests(scores @ linalg.helmert(bins).T, "bin", "condition × bin")
    return pd.DataFrame(tests, columns=["effect", "F", "df", "df_error", "epsilon", "p"])


def _f_tests(contrasts: pd.DataFrame, overall: str | None, difference: str) -> list[tuple[object, ...]]:
    """Test whether orthonormal contrasts differ from 0 overall, and whether they differ by condition."""
    groups = contrasts.groupby(level=0)
    sizes, means, width = groups.size(), groups.mean(), contrasts.shape[1]
    residuals = (contrasts - groups.transform("mean")).to_numpy()
    error = residuals.T @ residuals
    df_error = (len(contrasts) - len(sizes)) * width
    if np.trace(error) < 1e-12:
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
                (effect, ratio, df, df_error, epsilon, stats.f.sf(ratio, df * epsilon, df_error * epsilon))
            )
    return tests


def t_test(values: pd.Series, against: float) -> tuple[float, float]:
    """The t and two-sided p of one sample."""
    if values.nunique() < 2:
        return np.nan, np.nan
    result = stats.ttest_1samp(values, against)
    return result.statistic, result.pvalue


def correlation(first: pd.Series, second: pd.Series, ranks: bool = False) -> tuple[float, float]:
    """Pearson's r, or Spearman's with `ranks`, and its two-sided p."""
    if len(first) < 3 or first.nunique() < 2 or second.nunique() < 2:
        return np.nan, np.nan
    with warnings.catch_warnings(action="ignore", category=stats.NearConstantInputWarning):
        result = (stats.spearmanr if ranks else stats.pearsonr)(first, second)
    return result.statistic, result.pvalue


def rank_test(groups: list[pd.Series]) -> tuple[float, float]:
    """The Kruskal–Wallis H and its p. For two groups it is the Mann–Whitney test."""
    if len(groups) < 2 or min(map(len, groups)) < 2 or pd.concat(groups).nunique() < 2:
        return np.nan, np.nan
    result = stats.kruskal(*groups)
    return result.statistic, result.pvalue

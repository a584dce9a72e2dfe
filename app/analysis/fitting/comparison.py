"""Comparing models within each condition, by summed criteria and by random-effects model selection."""

from collections.abc import Iterable
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from ...learners.contract import Floats
from ...learners.learner import TIMES_IN_WORDS
from ...tables.facts import Flags
from ..statistics import SIGNIFICANCE

ALSO_EXPLAINS = "also_explains"
TIE = 1e-6
"""AICs that differ by less differ by rounding alone."""
DECISIVE_PXP = 0.95
CLEAR_SES, LEAST_LOOIC = 2, 4
"""A lead is clear at two standard errors. The SE of a smaller lead in LOOIC than this cannot be trusted."""
SUMMED = ["nll", "aic", "bic", "test_nll", "cv_nll"]
COLUMNS = [
    "model",
    "n_participants",
    "nll",
    "aic",
    "bic",
    "best_for",
    "beats_chance",
    "frequency",
    "pxp",
    "pseudo_r2",
    "wins",
]


class ModelSelection(NamedTuple):
    counts: Floats
    """The Dirichlet posterior over the models' frequencies."""
    omnibus_risk: Floats
    """The probability that all models are equally frequent."""
    protected_exceedance: Floats


def compare(fits: pd.DataFrame) -> pd.DataFrame:
    """Compare the models, in a table with a row for each condition and model.

    Only participants to whom all of a condition's models were fitted count. Lower is better for `nll`, `aic`,
    `bic`, `test_nll` and `cv_nll`, and higher for the rest. Models that tie for a participant's lowest AIC
    share that participant in `best_for`. Models that also score response times, ratings or second choices are
    compared only with models that score the same data.
    """
    fits = (
        fits.assign(condition=fits["condition"].fillna(""))
        if "condition" in fits
        else fits.assign(condition="")
    )
    groups = group_columns(fits)
    tables = [
        _compare_within(rows).assign(
            **dict(zip([*groups, ALSO_EXPLAINS], key, strict=True)), timed=int(TIMES_IN_WORDS in key[-1])
        )
        for key, rows in fits.groupby([*groups, explained(fits)])
    ]
    scored_by = {"test_nll": "test_nll", "test_nll_se": "test_nll", "cv_nll": "cv_nll"}
    columns = [*groups, *COLUMNS, *(name for name, score in scored_by.items() if score in fits)]
    columns += ["timed"] if explained(fits).str.contains(TIMES_IN_WORDS).any() else []
    columns += [ALSO_EXPLAINS] if explained(fits).ne("").any() else []
    return (
        with_winners(pd.concat(tables, ignore_index=True).reindex(columns=columns))
        if tables
        else pd.DataFrame(columns=columns)
    )


def explained(table: pd.DataFrame) -> pd.Series:
    """Return the data that each row's model scores besides one choice a trial, such as ratings."""
    if ALSO_EXPLAINS in table:
        return table[ALSO_EXPLAINS].fillna("").astype(str).rename("explained")
    # The fits of an earlier release show a model of response times only by its parameters.
    is_timed = table.filter(regex="^non_decision").notna().any(axis=1)
    return is_timed.map({True: TIMES_IN_WORDS, False: ""}).astype(str).rename("explained")


def explaining_most(kinds: Iterable[str]) -> str:
    """Return the label from `explained` that covers the most kinds of data. It leads a report."""
    return max(kinds, key=lambda kind: (kind.count(" and "), bool(kind), kind))


def contests(comparison: pd.DataFrame) -> list[pd.DataFrame]:
    """Split a comparison into the sets of rows whose models can be compared with each other."""
    keys = [*group_columns(comparison), explained(comparison)]
    return [rows for _, rows in comparison.groupby(keys)]


class Verdict(NamedTuple):
    leader: str
    """The learner with the lowest LOOIC where there is one, and else with the lowest summed AIC."""
    doubt: Literal["", "alone", "chance", "close", "pxp", "richer", "test"]
    """The reason why the leader does not win, or "" if it wins."""
    rivals: list[str]
    """The learners that the doubt is about."""


def verdict(contest: pd.DataFrame) -> Verdict:
    """Return the leading model among comparable rows, and any reason to doubt that it wins."""
    rows = contest.set_index("model")
    is_pooled = "looic" in rows and bool(rows["looic"].notna().all())
    scores = rows["looic" if is_pooled else "aic"]
    leader = scores.le(scores.min() + TIE * rows["n_participants"].max()).idxmax()  # the first, in a tie
    leading, others = rows.loc[leader], rows.drop(leader)
    if others.empty:
        return Verdict(leader, "alone", [])
    if not leading["beats_chance"] > leading["n_participants"] / 2:
        return Verdict(leader, "chance", [])
    if is_pooled:
        is_close = ~(others["looic"] - leading["looic"] > (CLEAR_SES * others["looic_se"]).clip(LEAST_LOOIC))
        if is_close.any():
            return Verdict(leader, "close", list(others.index[is_close]))
    elif not leading["pxp"] > DECISIVE_PXP:
        return Verdict(leader, "pxp", [rows["pxp"].idxmax()])
    elif (gains := gain_beyond_chance(leading["aic"], leading["nll"], others["aic"], others["nll"])).any():
        return Verdict(leader, "richer", list(others.index[gains]))
    if (
        "test_nll" in rows
        and leading["test_nll"] - rows["test_nll"].min() > CLEAR_SES * leading["test_nll_se"]
    ):
        return Verdict(leader, "test", [rows["test_nll"].idxmin()])
    return Verdict(leader, "", [])


def gain_beyond_chance(aic: Any, nll: Any, rivals_aic: Any, rivals_nll: Any) -> Flags:
    """Return whether each rival's extra parameters pass a likelihood-ratio test, summed over people.

    AIC and BIC both favour the simpler learner when everyone has a little of the richer one's mechanism.
    """
    further = np.round((rivals_aic - aic) / 2 - (rivals_nll - nll))
    return np.asarray(
        (further > 0) & (2 * (nll - rivals_nll) > special.chdtri(np.maximum(further, 1), SIGNIFICANCE))
    )


def with_winners(comparison: pd.DataFrame) -> pd.DataFrame:
    """Return the comparison with its `wins` column filled in, by LOOIC if the table has it."""
    comparison = comparison.assign(wins=0)
    for rows in contests(comparison):
        leader, doubt, _ = verdict(rows)
        comparison.loc[rows.index[rows["model"] == leader], "wins"] = int(not doubt)
    return comparison


def beats_chance(fits: pd.DataFrame) -> pd.Series:
    """Return whether each fit's choices have a lower AIC than choosing at random has."""
    return fits.get("pseudo_r2", np.nan) * fits.get("chance_nll", np.nan) > fits["n_params"] + TIE


def distance_se(scores: pd.DataFrame) -> pd.Series:
    """Return the SE of each model's summed difference from the model with the lowest total.

    `scores` has a row for each participant and a column for each model.
    """
    behind = scores.sub(scores[scores.sum().idxmin()], axis=0)
    return behind.std() * np.sqrt(behind.count())


def group_columns(fits: pd.DataFrame) -> list[str]:
    """Return `condition` and any column between it and `model`, by which the fits were split."""
    names = list(fits)
    return ["condition", *names[names.index("condition") + 1 : names.index("model")]]


def lowest_aic(aic: pd.DataFrame) -> pd.DataFrame:
    """Return a row for each participant, with 1 under the model of lowest AIC. Ties share the 1."""
    best = aic.le(aic.min(axis=1) + TIE, axis=0)
    return best.div(best.sum(axis=1), axis=0)


def lead(of: pd.Series, over: pd.Series) -> pd.Series:
    """Return how far the first AIC is below the second, or 0 for a tie."""
    difference = over - of
    return difference.mask(difference.abs() <= TIE, 0)


def _compare_within(fits: pd.DataFrame) -> pd.DataFrame:
    models = fits["model"].unique()
    fits = fits[fits.groupby("participant")["model"].transform("size") == len(models)]
    aic, bic = (
        fits.pivot(index="participant", columns="model", values=name)[models] for name in ("aic", "bic")
    )
    selection = select_models(-bic.to_numpy() / 2)
    sums = (
        fits.groupby("model")[fits.columns.intersection([*SUMMED, "chance_nll"])].sum(min_count=1).loc[models]
    )
    known = fits.reindex(columns=["participant", "model", "pseudo_r2", "chance_nll", "test_nll"])
    explained = known["pseudo_r2"] * known["chance_nll"]
    tests = known.pivot(index="participant", columns="model", values="test_nll")
    return sums.assign(
        n_participants=len(aic),
        best_for=lowest_aic(aic).sum(),
        beats_chance=beats_chance(fits).groupby(fits["model"]).sum(),
        frequency=selection.counts / selection.counts.sum(),
        pxp=selection.protected_exceedance,
        pseudo_r2=explained.groupby(fits["model"]).sum(min_count=1) / sums.get("chance_nll", np.nan),
        test_nll_se=distance_se(tests) if tests.notna().any(axis=None) else np.nan,
    ).reset_index()


def select_models(log_evidence: Floats) -> ModelSelection:
    """Run random-effects Bayesian model selection (Rigoux et al., 2014), with a prior of ones.

    The last two axes of `log_evidence` are the participant and the model.
    """
    # Only differences within a row matter. The floor stands in for an impossible model.
    log_evidence = np.maximum(np.nan_to_num(log_evidence), -1e12)
    evidence = np.exp(log_evidence - log_evidence.max(axis=-1, keepdims=True))
    n_models = evidence.shape[-1]
    counts = np.ones((*evidence.shape[:-2], n_models))
    for _ in range(100_000):
        log_frequency = special.digamma(counts) - special.digamma(counts.sum(axis=-1, keepdims=True))
        totals = evidence @ np.exp(log_frequency)[..., None]
        previous, counts = counts, 1 + np.exp(log_frequency) * ((1 / totals).mT @ evidence)[..., 0, :]
        if np.abs(counts - previous).max() < 1e-6:
            break
    # Lower bounds on the log evidence: that the frequencies differ, and that they are all the same.
    divergence = (
        special.gammaln(counts.sum(axis=-1))
        - special.gammaln(counts).sum(axis=-1)
        - special.gammaln(n_models)
        + ((counts - 1) * log_frequency).sum(axis=-1)
    )
    differing = np.log(totals).sum(axis=(-2, -1)) - divergence
    risk = special.expit(np.log(evidence.mean(axis=-1)).sum(axis=-1) - differing)
    return ModelSelection(
        counts, risk, (1 - risk[..., None]) * _exceedance(counts) + risk[..., None] / n_models
    )


def _exceedance(counts: Floats) -> Floats:
    """Return the probability that each share of a Dirichlet distribution is the largest.

    That is the probability that its gamma variate exceeds all the others.
    """
    quantiles, weights = special.roots_sh_legendre(48)
    chances = np.empty_like(counts)
    for model in range(counts.shape[-1]):
        variates = special.gammaincinv(counts[..., model, None, None], quantiles)
        others = np.delete(counts, model, axis=-1)[..., None]
        chances[..., model] = special.gammainc(others, variates).prod(axis=-2) @ weights
    return chances / chances.sum(axis=-1, keepdims=True)

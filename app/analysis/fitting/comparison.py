"""Comparing models within each condition, by summed criteria and by random-effects model selection."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from ...learners.contract import Floats

TIE = 1e-6
"""AICs that differ by less differ by rounding alone."""
SUMMED = ["nll", "aic", "bic", "test_nll", "cv_nll"]
COLUMNS = [
    "condition",
    "model",
    "n_participants",
    "nll",
    "aic",
    "bic",
    "best_for",
    "frequency",
    "pxp",
    "pseudo_r2",
]


class ModelSelection(NamedTuple):
    counts: Floats
    """The Dirichlet posterior over the models' frequencies."""
    omnibus_risk: float
    """The probability that all models are equally frequent."""
    protected_exceedance: Floats


def compare(fits: pd.DataFrame) -> pd.DataFrame:
    """A row for each condition and model, over the participants to whom all its models were fitted.

    Lower is better for `nll`, `aic`, `bic`, `test_nll` and `cv_nll`, and higher for the rest. Models that
    tie for a participant's lowest AIC share that participant in `best_for`.
    """
    conditions = fits["condition"].fillna("") if "condition" in fits else pd.Series("", fits.index)
    tables = [_compare_within(rows).assign(condition=name) for name, rows in fits.groupby(conditions)]
    columns = COLUMNS + [name for name in SUMMED if name in fits and name not in COLUMNS]
    return pd.concat(tables, ignore_index=True)[columns] if tables else pd.DataFrame(columns=columns)


def wins(aic: pd.DataFrame) -> pd.DataFrame:
    """A row a participant, with 1 under the model of lowest AIC. Models that tie share it."""
    best = aic.le(aic.min(axis=1) + TIE, axis=0)
    return best.div(best.sum(axis=1), axis=0)


def lead(of: pd.Series, over: pd.Series) -> pd.Series:
    """How far the first AIC is below the second."""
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
    return sums.assign(
        n_participants=len(aic),
        best_for=wins(aic).sum(),
        frequency=selection.counts / selection.counts.sum(),
        pxp=selection.protected_exceedance,
        pseudo_r2=1 - sums["nll"] / sums.get("chance_nll", np.nan),
    ).reset_index()


def select_models(log_evidence: Floats) -> ModelSelection:
    """Rigoux et al. (2014), with a prior of ones. A row is a participant and a column a model."""
    # Only differences within a row matter. The floor stands in for a model that cannot have been.
    log_evidence = np.maximum(np.nan_to_num(log_evidence), -1e12)
    log_evidence -= log_evidence.max(axis=1, keepdims=True)
    n_models = log_evidence.shape[1]
    counts = np.ones(n_models)
    for _ in range(100_000):
        log_frequency = special.digamma(counts) - special.digamma(counts.sum())
        previous, counts = counts, 1 + special.softmax(log_evidence + log_frequency, axis=1).sum(axis=0)
        if np.abs(counts - previous).max() < 1e-8:
            break
    # Lower bounds on the log evidence: that the frequencies differ, and that they are all the same.
    divergence = (
        special.gammaln(counts.sum())
        - special.gammaln(counts).sum()
        - special.gammaln(n_models)
        + (counts - 1) @ log_frequency
    )
    differing = special.logsumexp(log_evidence + log_frequency, axis=1).sum() - divergence
    alike = special.logsumexp(log_evidence - np.log(n_models), axis=1).sum()
    risk = float(special.expit(alike - differing))
    return ModelSelection(counts, risk, (1 - risk) * _exceedance(counts) + risk / n_models)


def _exceedance(counts: Floats) -> Floats:
    """The chance that each share of a Dirichlet is the largest: that its gamma variate tops the others'."""
    quantiles = (np.arange(4000) + 0.5) / 4000
    chances = np.empty(len(counts))
    for model, count in enumerate(counts):
        variates = special.gammaincinv(count, quantiles)
        chances[model] = special.gammainc(np.delete(counts, model)[:, None], variates).prod(axis=0).mean()
    return chances / chances.sum()

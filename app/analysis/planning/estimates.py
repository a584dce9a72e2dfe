"""Estimates beside the true values from which they were simulated."""

import re
from collections.abc import Iterator
from itertools import combinations

import numpy as np
import pandas as pd

from ..fitting import Model
from ..fitting.fits import as_flagged
from ..fitting.model import parameter_of
from ..presentation.parts import Part, Table, listing
from ..statistics import correlation
from .figures import draw_recovery

GOOD_CORRELATION, SMALL_BIAS = 0.7, 0.5
"""To count as recovered: the least rank correlation, and the greatest median bias in SDs of the truth."""
PAIR_COLUMNS = ["simulated", "model", "parameter", "participant", "true", "estimate", "at_bound", "covered"]
PARAMETER_COLUMNS = [
    "simulated",
    "model",
    "parameter",
    "correlation",
    "rank_correlation",
    "bias",
    "median_bias",
    "rmse",
    "at_bound",
    "recovered",
    "covered",
]


def paired(model: Model, people: pd.DataFrame, fits: pd.DataFrame) -> pd.DataFrame:
    """Return the true value beside the estimate, for each person and simulated free parameter."""
    model_fits, truth = by_person(model, fits), people.set_index("participant")
    columns = [
        name
        for name in model_fits
        if name in model.free or (name.endswith("]") and parameter_of(name) in model.free)
    ]
    rows = [
        (
            fit["simulated"],
            model.name,
            name,
            fit["participant"],
            true,
            fit[name],
            int(as_flagged(name) in fit["which_at_bound"].split()),
            int(fit[f"{name}_low"] <= true <= fit[f"{name}_high"]) if f"{name}_low" in fit else np.nan,
        )
        for name in columns
        for true_name in [name if name in truth else parameter_of(name)]
        if true_name in truth and truth[true_name].notna().all() and model_fits[name].notna().all()
        for fit, true in zip(
            model_fits.to_dict("records"), truth[true_name][model_fits["participant"]], strict=True
        )
    ]
    pairs = pd.DataFrame(rows, columns=PAIR_COLUMNS)
    return pd.concat([pairs, *_differences(model, pairs)], ignore_index=True)


def by_person(model: Model, estimates: pd.DataFrame) -> pd.DataFrame:
    """Return a model's row for each person, with each level of `by` in columns such as `alpha[stable]`."""
    rows = estimates[estimates["model"] == model.name]
    if not model.by:
        return rows
    columns = [f"{name}{ending}" for name in model.free for ending in ("", "_low", "_high")]
    wide = rows.pivot(index="participant", columns=model.by, values=rows.columns.intersection(columns))
    wide.columns = [re.sub(r"(_low|_high)?$", rf"[{level}]\1", name, count=1) for name, level in wide.columns]
    rows = rows.reindex(columns=["participant", "simulated", model.by, "which_at_bound"], fill_value="")
    at_bound = [
        " ".join(as_flagged(f"{name}[{level}]") for name in names.split())
        for level, names in zip(rows[model.by], rows["which_at_bound"], strict=True)
    ]
    people = rows.assign(which_at_bound=at_bound).groupby("participant")
    return wide.join(people.agg({"simulated": "first", "which_at_bound": " ".join})).reset_index()


def _differences(model: Model, pairs: pd.DataFrame) -> Iterator[pd.DataFrame]:
    """Yield the true and estimated differences between two rates or two levels.

    A difference can be poorly recovered even if both of its terms are recovered well.
    """
    by_name = {
        str(name): rows.set_index("participant") for name, rows in pairs.groupby("parameter", sort=False)
    }
    of_levels = ([name for name in by_name if name.startswith(f"{parameter}[")] for parameter in model.free)
    compared = [*model.learner.contrasts, *((other, names[0]) for names in of_levels for other in names[1:])]
    for first, second in (pair for pair in compared if by_name.keys() >= set(pair)):
        gaps = by_name[first][["true", "estimate"]] - by_name[second][["true", "estimate"]]
        if gaps["true"].nunique() > 1:
            rows = by_name[first].assign(**gaps, parameter=f"{first} − {second}", covered=np.nan)
            yield rows.assign(at_bound=rows["at_bound"] | by_name[second]["at_bound"]).reset_index()


def summary(estimates: pd.DataFrame) -> pd.DataFrame:
    """Return each parameter's measures of recovery, such as its correlation, bias and RMSE."""
    rows = []
    for key, pairs in estimates.groupby(["simulated", "model", "parameter"], sort=False):
        true, estimate = pairs["true"], pairs["estimate"]
        errors = estimate - true
        correlations = correlation(true, estimate)[0], correlation(true, estimate, ranks=True)[0]
        rows.append(
            (
                *key,
                *correlations,
                errors.mean(),
                errors.median(),
                np.sqrt((errors**2).mean()),
                pairs["at_bound"].mean(),
                int(correlations[1] >= GOOD_CORRELATION and abs(errors.median()) <= SMALL_BIAS * true.std()),
                pairs["covered"].mean(),
            )
        )
    return pd.DataFrame(rows, columns=PARAMETER_COLUMNS)


def _trade_offs(estimates: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for key, pairs in estimates.groupby(["simulated", "model"], sort=False):
        errors = pairs.assign(
            error=pairs["estimate"] - pairs["true"], fit=pairs.groupby("parameter").cumcount()
        ).pivot(index="fit", columns="parameter", values="error")
        for first, second in combinations(
            [name for name in pairs["parameter"].unique() if " − " not in name], 2
        ):
            rows.append((*key, first, second, correlation(errors[first], errors[second], ranks=True)[0]))
    return pd.DataFrame(rows, columns=["simulated", "model", "first", "second", "rank_correlation"])


def parameter_parts(summarised: pd.DataFrame, estimates: pd.DataFrame) -> Iterator[Part]:
    """Yield the tables and figures of parameter recovery."""
    if summarised.empty:
        yield "No fitted learner shares a free parameter with a simulated one."
        return
    yield Table(
        "parameters",
        summarised,
        "Higher is better for the correlations of estimates with true values. Nearer 0 is better for the "
        "bias (estimate less truth), the RMSE and the share at a bound. A few wild estimates can pull the "
        "plain correlation and the mean bias far from the rank correlation and the median."
        + (
            " These are hierarchical estimates, whose 95% intervals should cover 95% of the true values."
            if summarised["covered"].notna().any()
            else ""
        ),
    )
    for (simulated, model), pairs in estimates.groupby(["simulated", "model"], sort=False):
        yield draw_recovery(simulated, model, pairs)
    if len(trade_offs := _trade_offs(estimates)):
        yield Table(
            "trade-offs",
            trade_offs,
            "Trade-offs: the correlation between the errors of two parameters. Near 0 is good; far from it, "
            "a change in one can be mistaken for a change in the other.",
        )


def recovery_in_words(summarised: pd.DataFrame) -> Iterator[str]:
    """Yield sentences that list the parameters that were recovered, and the ones that were not."""
    names = summarised["model"] + "." + summarised["parameter"]
    names = names.where(
        summarised["simulated"] == summarised["model"], names + " of simulated " + summarised["simulated"]
    )
    recovered = summarised["recovered"].groupby(names, sort=False).min() == 1
    rule = (
        f"a rank correlation of at least {GOOD_CORRELATION}, and a median bias under half the true values' SD"
    )
    for verdict, chosen in (f"Recovered, with {rule}", recovered), ("Not well recovered", ~recovered):
        if chosen.any():
            yield f"{verdict}: {listing(list(recovered[chosen].index))}."

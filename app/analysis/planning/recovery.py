"""Recovery: whether fitting gives back the learner and the parameters that were simulated."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd

from ...learners import Learner
from ..fitting import Model
from ..fitting.comparison import lowest_aic
from ..fitting.fits import as_flagged
from ..fitting.model import parameter_of
from ..options import Recovery
from ..parallel import Progress, no_progress
from ..pooling import pool
from ..presentation.drawing import house_style
from ..presentation.page import Page
from ..presentation.parts import Part, Section, Table, listing
from ..stages import equal_stages, stage
from ..statistics import correlation
from .figures import SIMULATED, draw_confusion, draw_recovery
from .simulated_study import Plan
from .true_effects import with_changes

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


def recover(plan: Plan, asked: Recovery, progress: Progress = no_progress) -> Page:
    """Simulate people of each generating learner, and fit every model to each."""
    participants = asked.participants
    plan.check_size(participants * len(plan.generators))
    fitted, paired, shares, bonuses = [], [], {}, []
    for learner, its_progress in zip(
        plan.generators, equal_stages(progress, len(plan.generators)), strict=True
    ):
        people = with_changes(plan, learner, plan.draw(learner, participants))
        played = plan.play_and_fit(learner, people, stage(its_progress, 0, 0.3 if asked.pool else 1))
        fits = played.fits.assign(simulated=learner.name)
        shares[learner.name] = lowest_aic(plan.by_model(fits, "aic")).mean()
        bonuses += played.bonuses
        fitted.append(fits)
        alike = [model for model in played.models if model.learner.base == learner.base and model.free]
        if asked.pool and alike:
            fits = _pooled(plan, learner, people, alike, stage(its_progress, 0.3, 1)).assign(
                simulated=learner.name
            )
        paired += [_pairs(model, people, fits) for model in alike]
    matrix = pd.DataFrame(shares).T.rename_axis(index="simulated", columns="best")
    estimates = pd.concat([pd.DataFrame(columns=PAIR_COLUMNS), *paired], ignore_index=True).infer_objects()
    results = {
        "confusion": matrix.stack().rename("share").reset_index(),
        "parameters": _summary(estimates),
        "estimates": estimates,
        "fits": pd.concat(fitted, ignore_index=True),
    }
    results["designs"] = _design(plan, matrix, results["parameters"], float(np.mean(bonuses)))
    with house_style():
        sections = [
            Section("Telling the learners apart", [draw_confusion(matrix, participants)]),
            Section("Parameters", list(_parameter_parts(results["parameters"], estimates))),
            Section("Methods", [f"{plan.method()} There were {participants:,} of each learner."]),
        ]
    return Page(
        f"Recovery: {plan.design.title}", _lead(matrix, results["parameters"]), sections, results, SIMULATED
    )


def _pooled(
    plan: Plan, learner: Learner, people: pd.DataFrame, models: list[Model], progress: Progress
) -> pd.DataFrame:
    """The estimates that a study of these people would publish."""
    selection, names = plan.select(plan.play(learner, people, no_progress)[0]), [each.name for each in models]
    selection = replace(selection, models=[model for model in selection.models if model.name in names])
    return pool(selection, plan.workers, progress).participants.assign(which_at_bound="")


def _design(plan: Plan, matrix: pd.DataFrame, parameters: pd.DataFrame, bonus_pennies: float) -> pd.DataFrame:
    """The one row by which designs are compared. A learner's parts do not make it another."""
    picked = pd.Series(
        [
            sum(
                share
                for best, share in row.items()
                if best == name or (name not in row and best == name.partition("+")[0])
            )
            for name, row in matrix.iterrows()
        ]
    )
    row = {
        "identified": picked.mean(),
        "least_identified": picked.min(),
        "parameters_recovered": parameters["recovered"].mean(),
        "trials": max(task.n_trials for task in plan.design.tasks.values()),
        "minutes": plan.minutes,
        "cost": round(plan.cost_of_one(bonus_pennies)) / 100,
    }
    return pd.DataFrame([row])


def _pairs(model: Model, people: pd.DataFrame, fits: pd.DataFrame) -> pd.DataFrame:
    """The true value beside the estimate, for each free parameter that the simulated people have too."""
    model_fits, truth = fits[fits["model"] == model.name], people.set_index("participant")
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
    return pd.DataFrame(rows, columns=PAIR_COLUMNS)


def _summary(estimates: pd.DataFrame) -> pd.DataFrame:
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
        for first, second in combinations(pairs["parameter"].unique(), 2):
            rows.append((*key, first, second, correlation(errors[first], errors[second], ranks=True)[0]))
    return pd.DataFrame(rows, columns=["simulated", "model", "first", "second", "rank_correlation"])


def _parameter_parts(summary: pd.DataFrame, estimates: pd.DataFrame) -> Iterator[Part]:
    if summary.empty:
        yield "No fitted learner shares a free parameter with a simulated one."
        return
    yield Table(
        "parameters",
        summary,
        "Higher is better for the correlations of estimates with true values. Nearer 0 is better for the "
        "bias (estimate less truth), the RMSE and the share at a bound. A few wild estimates can pull the "
        "plain correlation and the mean bias far from the rank correlation and the median."
        + (
            " These are pooled estimates, whose 95% intervals should cover 95% of the true values."
            if summary["covered"].notna().any()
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


def _lead(matrix: pd.DataFrame, summary: pd.DataFrame) -> str:
    sentences = [
        f"Simulated {name} is fitted best by {shares.idxmax()} {shares.max():.0%} of the time."
        for name, shares in matrix.iterrows()
        if len(shares) > 1
    ]
    names = summary["model"] + "." + summary["parameter"]
    names = names.where(
        summary["simulated"] == summary["model"], names + " of simulated " + summary["simulated"]
    )
    recovered = summary["recovered"].groupby(names, sort=False).min() == 1
    rule = (
        f"a rank correlation of at least {GOOD_CORRELATION}, and a median bias under half the true values' SD"
    )
    for verdict, chosen in (f"Recovered, with {rule}", recovered), ("Not well recovered", ~recovered):
        if chosen.any():
            sentences.append(f"{verdict}: {listing(list(recovered[chosen].index))}.")
    return " ".join(sentences)

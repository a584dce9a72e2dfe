"""Whether the fitted learners expect the patterns that the participants' choices have."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from ...learners.contract import Floats
from ...tables import facts
from ..behaviour import best_arms, binned
from ..presentation.drawing import INK, add_legend, count_along_x, new_panels
from ..presentation.parts import Part, Plot, Table, in_condition, listing
from .learning import bin_note
from .responding import OUTCOMES, WIN, after_win_or_loss
from .results import Results

OBSERVED = "participants"
HOW = (
    "A learner predicts each choice from that person's own earlier choices and rewards. Its band holds 95% "
    "of what it would then choose, so black outside a band is a pattern that the learner misses."
)


def predictions(results: Results) -> Iterator[Part]:
    """Yield figures and tables of observed against predicted learning curves and staying."""
    trials, probabilities = results.trials, results.probabilities(results.selection, results.analysed.fits)
    chosen = facts.chosen_arms(trials, results.arms).astype(float)
    if "mean_1" in trials:
        best = best_arms(trials)[:, : results.arms]
        best = best / (best.sum(axis=1, keepdims=True) if results.selection.choice_rule == "subset" else 1)
        middles, width = binned(results.training, most_points=20)
        if len(
            curves := _check(
                results, best, chosen, probabilities, middles.reindex(trials.index).rename("trial")
            )
        ):
            yield _draw_curves(results, curves, width)
            yield Table("fit-check", curves)
            yield Table(
                "fit-check-error",
                _errors(curves),
                "How far each learner's curve lies from the participants'. A lower RMSE is better. A bias "
                "above 0 means that the learner expects the best arm more often than they chose it.",
            )
    weights, after = after_win_or_loss(results)
    if len(stays := _check(results, weights, chosen, probabilities, after.rename("after"))):
        yield _draw_stays(results, stays)
        yield Table("fit-check-staying", stays)


def _check(
    results: Results, weights: Floats, chosen: Floats, probabilities: dict[str, Floats], by: pd.Series
) -> pd.DataFrame:
    """Return the mean of weights·chosen as observed, and as each learner expects with a 95% band."""
    is_one, keys, tables = results.selection.choice_rule == "one", [results.trials["condition"], by], []
    is_fitted = np.asarray(~np.isnan(list(probabilities.values())).all(axis=(0, 2)))
    for source, chances in {OBSERVED: np.where(is_fitted[:, None], chosen, np.nan), **probabilities}.items():
        means = (weights * chances).sum(axis=1)
        variances = means * (1 - means) if is_one else (weights**2 * chances * (1 - chances)).sum(axis=1)
        groups = pd.DataFrame({"mean": means, "variance": variances}, by.index).dropna().groupby(keys)
        table = groups.agg(n_trials=("mean", "size"), mean=("mean", "mean"), variance=("variance", "mean"))
        margin = (
            1.96
            * np.sqrt(table.pop("variance").clip(0) / table["n_trials"])
            * (np.nan if source == OBSERVED else 1)
        )
        tables.append(table.assign(source=source, low=table["mean"] - margin, high=table["mean"] + margin))
    return pd.concat(tables).reset_index()[
        ["condition", "source", by.name, "n_trials", "mean", "low", "high"]
    ]


def _errors(curves: pd.DataFrame) -> pd.DataFrame:
    means = curves.pivot(index=["condition", "trial"], columns="source", values="mean")
    gaps = means.drop(columns=OBSERVED).sub(means[OBSERVED], axis=0).rename_axis(columns="model").stack()
    by_model = gaps.dropna().groupby(["condition", "model"])
    return by_model.agg(rmse=lambda gap: np.sqrt((gap**2).mean()), bias="mean").reset_index()


def _draw_curves(results: Results, curves: pd.DataFrame, width: int) -> Plot:
    conditions = curves.groupby("condition")
    figure, panels = new_panels(
        list(conditions.groups), "Trial in the block", "Share of best choices", sharey=True
    )
    for axes, (_, rows) in zip(panels, conditions, strict=True):
        for source, curve in rows.groupby("source", sort=False):
            if source == OBSERVED:
                axes.plot(curve["trial"], curve["mean"], "o", color=INK, label=OBSERVED, zorder=3)
            else:
                line = results.line_of(source)
                axes.plot(curve["trial"], curve["mean"], label=source, **line)
                axes.fill_between(
                    curve["trial"], curve["low"], curve["high"], color=line["color"], alpha=0.16, linewidth=0
                )
        count_along_x(axes)
    add_legend(figure)
    return Plot("fit-check", figure, f"{HOW}{bin_note(width)}")


def _draw_stays(results: Results, stays: pd.DataFrame) -> Plot:
    conditions, count = stays.groupby("condition"), len(results.model_names)
    figure, panels = new_panels(
        list(conditions.groups), "After", "Probability of staying", columns=2, sharey=True
    )
    for axes, (_, rows) in zip(panels, conditions, strict=True):
        for source, source_rows in rows.groupby("source", sort=False):
            places = source_rows["after"].map(OUTCOMES.index)
            if source == OBSERVED:
                axes.hlines(source_rows["mean"], places - 0.4, places + 0.4, color=INK, label=OBSERVED)
            else:
                aside = 0.7 * ((results.model_names.index(source) + 0.5) / count - 0.5)
                style: dict[str, Any] = {
                    "color": results.colour_of(source),
                    "label": source,
                    "capsize": 3,
                }
                axes.errorbar(
                    places + aside,
                    source_rows["mean"],
                    source_rows["high"] - source_rows["mean"],
                    fmt="o",
                    **style,
                )
        axes.set_xticks(range(len(OUTCOMES)), OUTCOMES)
    add_legend(figure)
    return Plot(
        "fit-check-staying",
        figure,
        "How often an arm was chosen again, and how often each learner expects that, with a bar that holds "
        f"95% of what it would do. {_missed_stays(results.ranked[0].name, stays)}{WIN}",
    )


def _missed_stays(best: str, stays: pd.DataFrame) -> str:
    """Return a sentence if the participants' staying lies outside the leading model's band."""
    both = stays[stays["source"] == best].merge(stays[stays["source"] == OBSERVED], on=["condition", "after"])
    misses = [
        f"after {row.after}{in_condition(row.condition)} ({row.mean_x:.1%} against {row.mean_y:.1%})"
        for row in both[~both["mean_y"].between(both["low_x"], both["high_x"])].itertuples()
    ]
    return f"The leading model, {best}, misses it {listing(misses)}. " if misses else ""

"""How often the best arm is chosen as a block goes on."""

from collections.abc import Iterator

import pandas as pd

from ..behaviour import arm_values, chose_best, over_participants
from ..presentation.drawing import add_legend, draw_conditions, draw_level, new_figure
from ..presentation.parts import Part, Plot, Table, in_condition, p_value
from ..statistics import logistic_trend
from .results import DoesNotApplyError, Results

EARLY_TRIALS = 10
BANDS = "Lines are means over participants, and bands one standard error."


def curve(results: Results) -> Iterator[Part]:
    trials = results.training
    best = chose_best(trials)
    if best.isna().all():
        raise DoesNotApplyError("no trial was answered")
    curves = over_participants(trials, best, "trial")
    figure, axes = new_figure("Trial in the block", "Probability of choosing the best arm")
    draw_conditions(axes, curves, "trial")
    subsets = results.selection.choice_rule == "subset"
    draw_level(
        axes, 0.5 if subsets else (1 / pd.notna(arm_values(trials, "mean")).sum(1).clip(1)).mean(), "chance"
    )
    axes.set_ylim(0, 1.02)
    add_legend(figure)
    meaning = "included" if subsets else "was"
    yield Plot(
        "learning-curve",
        figure,
        f"How often the choice {meaning} the arm with the highest true mean, over all blocks and without "
        f"time-outs. Higher is better. {BANDS}",
    )
    yield Table("learning-curve", curves)
    yield from _regression(trials.assign(best=best).dropna(subset="best"))


def _regression(trials: pd.DataFrame) -> Iterator[Part]:
    trends = []
    for condition, early in trials[trials["trial"] <= EARLY_TRIALS].groupby("condition"):
        trend = logistic_trend(early["best"], early["trial"], early["participant"])
        trends.append({"condition": condition, "n": early["participant"].nunique(), **trend})
        if pd.isna(trend["odds_ratio"]):
            yield f"The first trials{in_condition(condition)} are too few or too alike for a regression."
        else:
            yield (
                f"Over each block's first {EARLY_TRIALS} trials{in_condition(condition)}, the odds of "
                f"choosing the best arm were multiplied by {trend['odds_ratio']:.3f} a trial "
                f"(z = {trend['z']:.2f}, {p_value(trend['p'])})."
            )
    if trends:
        yield Table(
            "learning-regression",
            pd.DataFrame(trends),
            f"Logistic regression of choosing the best arm on trial, over each block's first {EARLY_TRIALS}. "
            "An odds ratio above 1 means improvement. SE is that of its logarithm. The clustered SE and p "
            "allow for the same people giving many trials, and are the safer ones to quote.",
        )

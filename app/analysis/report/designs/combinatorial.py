"""What a report says of the combinatorial bandit."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ....tables.facts import arm_values, is_answered
from ...behaviour import binned, chose_best, over_participants
from ...presentation.drawing import add_legend, draw_conditions, new_panels
from ...presentation.parts import Part, Plot, Table, in_condition, p_value
from ...statistics import logistic_trend
from ..learning import BANDS
from ..results import Results

EARLY_TRIALS = 10


def use_of_default(results: Results) -> Iterator[Part]:
    """Yield a figure and tables of how often people chose no arm, and so took the default."""
    trials = results.training[is_answered(results.training)]
    taken = pd.Series(np.nansum(arm_values(trials, "chosen"), axis=1) == 0, trials.index).astype(float)
    figure, panels = new_panels(["", ""], y_label="Probability of choosing no arm", columns=2, sharey=True)
    views = {"trial": "Trial in the block", "default_value": "What the default would pay"}
    for axes, (column, label) in zip(panels, views.items(), strict=True):
        curves = over_participants(trials, taken, column)
        draw_conditions(
            axes, over_participants(trials.assign(trial=binned(trials)[0]), taken, column), column
        )
        axes.set_xlabel(label)
        yield Table(f"default-by-{column.removeprefix('default_')}", curves)
    panels[0].set_ylim(bottom=0)
    add_legend(figure)
    yield Plot(
        "default",
        figure,
        "How often no arm was chosen. Neither direction is better in itself. The default falls when it is "
        f"taken, so its low values are met only by those who take it often. {BANDS}",
    )
    yield Table(
        "default",
        over_participants(trials, taken),
        "The share of answered trials on which the default was taken: the mean, SD and SE over participants.",
    )


def regression(results: Results) -> Iterator[Part]:
    """Yield the logistic regression of best-arm choices on trial, over each block's first trials."""
    trials = results.training.assign(best=chose_best(results.training)).dropna(subset="best")
    trends = []
    for condition, early in trials[trials["trial"] <= EARLY_TRIALS].groupby("condition"):
        trend = logistic_trend(early["best"], early["trial"], early["participant"])
        trends.append({"condition": condition, "n": early["participant"].nunique(), **trend})
        if pd.notna(trend["odds_ratio"]):
            test = p_value(trend["p_clustered"]) if pd.notna(trend["p_clustered"]) else "too few for a test"
            yield (
                f"In the regression of Deng et al. (2024), over each block's first {EARLY_TRIALS} trials"
                f"{in_condition(condition)}, the odds of choosing the best arm were multiplied by "
                f"{trend['odds_ratio']:.3f} a trial ({test})."
            )
    if trends:
        yield Table(
            "learning-regression",
            pd.DataFrame(trends),
            "Logistic regression of choosing the best arm on trial. An odds ratio above 1 is a rise. The "
            "SE, of its logarithm, and p allow for the same people giving many trials. It also rises if "
            "people merely choose more arms, so it does not show learning.",
        )

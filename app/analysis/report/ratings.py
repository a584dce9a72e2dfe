"""Ratings within the game: how they go with outcomes, and how well a model explains them."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from ...tables import facts
from ..behaviour import binned, over_participants
from ..fitting.latents import traces
from ..presentation.drawing import INK, add_legend, draw_curve, draw_people_by, new_panels
from ..presentation.parts import Part, Plot, Table
from .designs.contrasts import Contrast, cell_means, tested, trials_of
from .kinds_of_trial import DOTS
from .learning import BANDS, bin_note
from .results import Results

WEIGHTS = 4
"""The number of parameters with which `+mood` or `+confidence` fits the mean of the ratings."""
BY_VALENCE, BY_OUTCOME = ["gains", "losses"], ["better outcome", "worse outcome"]
OF_VALENCE = Contrast(
    "gains − losses",
    dict(zip(BY_VALENCE, (1, -1), strict=True)),
    "Ratings were {} in contexts of gains than in contexts of losses",
    is_main=True,
)
OF_OUTCOME = Contrast(
    "better − worse",
    dict(zip(BY_OUTCOME, (1, -1), strict=True)),
    "Ratings were {} on trials that paid more than the person's mean than on those that paid less",
)


def by_outcome(results: Results) -> Iterator[Part]:
    """Yield a test and a figure of ratings in gains against losses, or else by the trial's reward."""
    trials = trials_of(results)
    trials = trials[facts.gives_feedback(trials)]
    rewards = trials["reward"].groupby(facts.episodes(trials))
    gains, loses = rewards.transform("max") > 0, rewards.transform("min") < 0
    if (gains & ~loses).any() and (loses & ~gains).any() and "context" in trials:
        cells = pd.Series(np.where(gains, *BY_VALENCE), trials.index).where(gains != loses)
        contrast = OF_VALENCE
    else:
        is_better = trials["reward"] > trials["reward"].groupby(trials["participant"]).transform("mean")
        cells, contrast = pd.Series(np.where(is_better, *BY_OUTCOME), trials.index), OF_OUTCOME
    if (people := cell_means(trials, facts.ratings(trials), cells).dropna()).empty:
        return
    yield from tested("ratings", people, [contrast], "on the scale")
    conditions = people.groupby("condition")
    figure, panels = new_panels(list(conditions.groups), "", "Mean rating", sharey=True)
    for axes, (_, rows) in zip(panels, conditions, strict=True):
        draw_people_by(axes, rows, "cell", list(contrast.weights))
    yield Plot("ratings", figure, DOTS)


def check(results: Results) -> Iterator[Part]:
    """Yield the ratings beside the models' predictions, and the variance that each explains."""
    models = [model for model in results.ranked if model.learner.rating_rule][:2]
    estimates, tables = results.analysed.estimates, []
    for model in models:
        fitted = replace(results.selection, models=[model]), estimates[estimates["model"] == model.name]
        for history, _, rows in traces(*fitted):
            trials = results.trials.loc[history.rows]
            own = trials.assign(rating=facts.ratings(trials), expected=rows["rating"], model=model.name)
            tables.append(own[history.is_fitted].dropna(subset="rating"))
    if not tables:
        return
    rated = pd.concat(tables, ignore_index=True)
    people = rated.groupby(["model", "participant"], sort=False)
    left = ((rated["rating"] - rated["expected"]) ** 2).groupby(people.ngroup()).mean().to_numpy()
    freedom = (people.size() - WEIGHTS).clip(0).replace(0, np.nan)
    unexplained = left * people.size() / freedom / people["rating"].var().replace(0, np.nan)
    shares = (1 - unexplained).rename("adjusted_r2").reset_index()
    for name, of_model in shares.dropna().groupby("model", sort=False):
        yield (
            f"{name} accounts for {max(of_model['adjusted_r2'].median(), 0):.0%} of the variance of the "
            "median participant's ratings, adjusted for the weights that were fitted to them."
        )
    middles, width = binned(rated, most_points=20, least_choices=10 * len(models))
    rated["trial"] = middles
    observed = over_participants(rated, rated["rating"], "trial").groupby("condition")
    expected = over_participants(rated, rated["expected"], "model", "trial")
    figure, panels = new_panels(list(observed.groups), "Trial in the block", "Rating", sharey=True)
    for axes, (condition, curve) in zip(panels, observed, strict=True):
        draw_curve(axes, curve, "trial", color=INK, label="People")
        for name, its_curve in expected[expected["condition"] == condition].groupby("model"):
            style = results.line_of(name)
            draw_curve(axes, its_curve, "trial", label=name, **style)
    add_legend(figure)
    yield Plot("rating-check", figure, f"The ratings, and what each model expects. {BANDS}{bin_note(width)}")
    yield Table("rating-check", shares)

"""What a report says of the contextual bandit: whether people learned the features, and if it paid."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ....tables.facts import arm_values, is_answered, is_test
from ...behaviour import by_participant, chosen_rank
from ...presentation.drawing import MUTED, add_legend, colour, draw_people_by, draw_reference, new_panels
from ...presentation.parts import Part, Plot, Table, in_condition, listing, p_value
from ...statistics import correlation, t_test
from ..results import Results, by_fit

KINDS = ["dominating", "neutral", "dominated"]
"""The three arms of a test, from the highest mean to the lowest."""
CHANCE = 1 / len(KINDS)


def choices_in_test(results: Results) -> Iterator[Part]:
    """Yield tests and a figure of how often each of the three new arms was chosen in the test."""
    tests = results.trials[is_answered(results.trials) & is_test(results.trials)]
    tests = tests[pd.notna(arm_values(tests, "mean")).sum(axis=1) == len(KINDS)]
    if tests.empty:
        return
    ranks = chosen_rank(tests)
    shares = pd.concat(
        by_participant(tests.assign(arm=kind), (ranks == rank).astype(float), "arm")
        for rank, kind in enumerate(KINDS, 1)
    )
    rows = []
    for (condition, kind), of_arm in shares.groupby(["condition", "arm"], sort=False)["value"]:
        test = t_test(of_arm, CHANCE)
        summary = {"n": len(of_arm), "mean": of_arm.mean(), "sd": of_arm.std(), "t": test.t, "p": test.p}
        rows.append({"condition": condition, "arm": kind} | summary)
        if kind == KINDS[0]:
            yield (
                f"The dominating arm was chosen on {of_arm.mean():.1%} of test trials"
                f"{in_condition(condition)}, against {CHANCE:.1%} by chance ({test.in_words()})."
            )
    yield _draw_shares(shares)
    yield Table(
        "test-choices",
        pd.DataFrame(rows).sort_values("condition", kind="stable"),
        "Each arm's share of test choices, with a t test against one third. A higher share for the "
        "dominating arm is better.",
    )
    if {"x1_1", "x2_1"} <= set(tests) and tests["x1_1"].notna().all():
        longest = np.nanargmax(arm_values(tests, "x1") + arm_values(tests, "x2"), axis=1)
        right = (longest == np.nanargmax(arm_values(tests, "mean"), axis=1)).mean()
        yield (
            f"Simply picking the arm with the longest lines would find the dominating arm on {right:.0%} of "
            "these trials. The nearer that is to 100%, the less the test says about learned weights."
        )


def _draw_shares(shares: pd.DataFrame) -> Plot:
    conditions = shares.groupby("condition")
    figure, panels = new_panels(list(conditions.groups), "Arm chosen", "Share of test choices")
    for axes, (_, rows) in zip(panels, conditions, strict=True):
        draw_people_by(axes, rows, "arm", KINDS)
        draw_reference(axes, CHANCE, "chance")
        axes.set_ylim(-0.03, 1.03)
    add_legend(figure)
    return Plot(
        "test-choices",
        figure,
        "Choices among three new arms, without feedback. The dominating arm has the highest true mean, so "
        "more of it is better. A dot is a participant, and a bar the median.",
    )


def advantage(results: Results) -> Iterator[Part]:
    """Yield each participant's AIC advantage for feature learning, against their earnings."""
    featured = [model.name for model in results.selection.models if "features" in model.learner.needs]
    others = [name for name in results.model_names if name not in featured]
    if not (featured and others):
        return
    aic = by_fit(results.fits).dropna()
    earnings = results.training.groupby(["condition", "participant"])["reward"].mean()
    people = pd.DataFrame(
        {"advantage": aic[others].min(axis=1) - aic[featured].min(axis=1), "mean_reward": earnings[aic.index]}
    ).reset_index()
    conditions = people.groupby("condition")
    figure, panels = new_panels(
        list(conditions.groups), "Advantage for feature learning (ΔAIC)", "Mean reward a training trial"
    )
    for axes, (condition, rows) in zip(panels, conditions, strict=True):
        axes.plot(rows["advantage"], rows["mean_reward"], "o", color=colour(0), alpha=0.7)
        axes.axvline(0, color=MUTED, linewidth=1)
        rho, p = correlation(rows["advantage"], rows["mean_reward"], ranks=True)
        link = f" Its rank correlation with earnings is {rho:.2f} ({p_value(p)})."
        yield (
            f"Feature learning has the advantage for {(rows['advantage'] > 0).sum():,} of {len(rows):,}"
            f"{in_condition(condition)}.{'' if np.isnan(p) else link}"
        )
    yield Plot(
        "feature-advantage",
        figure,
        f"A dot is a participant. The advantage is the lowest AIC of {listing(others)} minus the lowest of "
        f"{listing(featured)}. Right of the line, feature learning fits better; higher up, they earned more.",
    )
    yield Table("feature-advantage", people)

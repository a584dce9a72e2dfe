"""Accuracy in each pair of arms, and in each type of block."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
import pandas as pd

from ...tables import facts
from ...tasks.record import TEST, TRAINING
from ..behaviour import best_by_chance, by_participant, chose_best, offered_means, over_participants
from ..order import order_warning
from ..presentation.drawing import add_legend, draw_chance, draw_people_by, new_panels
from ..presentation.parts import Part, Plot, Table, in_condition
from ..statistics import SIGNIFICANCE, t_test
from .results import Results

MOST_KINDS = 16
DOTS = "A dot is a participant, and a bar the median."


def by_pair(results: Results) -> Iterator[Part]:
    """Yield a figure and a table of accuracy for each set of arms on offer."""
    trials = results.trials.assign(best=chose_best(results.trials)).dropna(subset="best")
    means = offered_means(trials)
    if (
        trials.empty
        or not (np.isnan(means).sum(axis=1) > np.isnan(facts.arm_values(trials, "mean")).sum(axis=1)).any()
    ):
        return
    kinds, kind = np.unique(np.nan_to_num(np.sort(-means), nan=np.inf), axis=0, return_inverse=True)
    names = np.array([" v ".join(f"{-mean:z.3g}" for mean in row if np.isfinite(mean)) for row in kinds])
    trials = trials.assign(pair=names[kind.ravel()], phase=np.where(facts.is_test(trials), TEST, TRAINING))
    if trials.groupby("phase")["pair"].nunique().max() > MOST_KINDS:
        return
    panels = (
        by_participant(trials, trials["best"], "phase", "pair")
        .sort_values("phase", ascending=False)
        .groupby(["condition", "phase"], sort=False)
    )
    titles = [", ".join(filter(None, key)) for key, _ in panels]
    figure, drawn = new_panels(
        titles, "True means of the arms on offer", "Share of best choices", height=2.8, sharey=True
    )
    chances = best_by_chance(trials).groupby(trials["pair"]).mean()
    for axes, (_, rows) in zip(drawn, panels, strict=True):
        draw_people_by(axes, rows, "pair", [name for name in names if name in set(rows["pair"])])
        draw_chance(axes, chances[rows["pair"].unique()])
        axes.set_ylim(-0.03, 1.03)
    add_legend(figure)
    yield Plot(
        "pairs", figure, f"How often the best of the arms on offer was chosen. Higher is better. {DOTS}"
    )
    yield Table(
        "pairs",
        over_participants(trials, trials["best"], "phase", "pair"),
        "The mean, SD and SE over participants.",
    )


def by_block_type(results: Results) -> Iterator[Part]:
    """Yield a figure and paired tests of accuracy in each type of block."""
    trials = results.training
    between = "" if results.selection.by == "condition" else results.selection.kept["condition"]
    trials = trials.assign(best=chose_best(trials), chance=best_by_chance(trials), condition=between).dropna(
        subset="best"
    )
    if not 1 < trials["block_type"].nunique() <= MOST_KINDS:
        return
    conditions = by_participant(trials, trials["best"], "block_type").groupby("condition")
    figure, panels = new_panels(
        list(conditions.groups), "Type of block", "Share of best choices", sharey=True
    )
    tests = []
    for axes, (condition, rows) in zip(panels, conditions, strict=True):
        draw_people_by(axes, rows, "block_type")
        draw_chance(axes, trials[trials["condition"] == condition].groupby("block_type")["chance"].mean())
        axes.set_ylim(-0.03, 1.03)
        people = rows.pivot(index="participant", columns="block_type", values="value")
        pairs = list(combinations(people, 2))
        for first, second in pairs:
            test = t_test((people[second] - people[first]).dropna())
            test = test._replace(p=np.minimum(test.p * len(pairs), 1))
            tests.append({"condition": condition, "block_type": second, "against": first, **test._asdict()})
            if test.n and len(pairs) <= 3:
                verdict = (
                    ("higher" if test.mean > 0 else "lower")
                    if test.p < SIGNIFICANCE
                    else "not shown to be other"
                )
                yield (
                    f"Within people{in_condition(condition)}, accuracy was {verdict} in {second} blocks "
                    f"than in {first} ones: the difference is {abs(100 * test.mean):.1f} percentage points "
                    f"({test.in_words()})."
                    + (order_warning(trials, "block_type", (first, second)) if test.p < SIGNIFICANCE else "")
                )
    add_legend(figure)
    yield Plot("block-types", figure, f"Higher is better, but one type of block may simply be harder. {DOTS}")
    yield Table(
        "block-types",
        pd.DataFrame(tests),
        "Paired differences in the share of best choices, with 95% intervals. Each p is multiplied by the "
        "number of pairs of types.",
    )

"""Learning at each set size (Collins and Frank, 2012)."""

from collections.abc import Iterator

import pandas as pd

from ....tables import facts
from ...behaviour import chose_best, over_participants
from ...presentation.drawing import add_legend, draw_curve, line_style, new_panels
from ...presentation.parts import Part, Plot, Table
from ..results import Results
from .contrasts import Contrast, cell_means, tested, trials_of

MOST_SIZES = 16


def by_set_size(results: Results) -> Iterator[Part]:
    """Yield a test of accuracy over set size, and the learning curve at each size."""
    trials = trials_of(results)
    trials = trials.assign(set_size=pd.to_numeric(trials["set_size"], errors="coerce"))
    sizes, correct = pd.Series(sorted(trials["set_size"].dropna().unique())), chose_best(trials)
    if not 1 < len(sizes) <= MOST_SIZES or correct.isna().all():
        return
    centred = sizes - sizes.mean()
    slope = Contrast(
        "slope over set size",
        dict(zip(sizes.map("{:g}".format), centred / (centred**2).sum(), strict=True)),
        "With each further picture in a block, accuracy was {} than without it",
        is_main=True,
    )
    yield from tested("set-size", cell_means(trials, correct, trials["set_size"].map("{:g}".format)), [slope])

    trials["seen"] = trials.groupby(facts.episodes(trials)).cumcount() + 1
    curves = over_participants(trials, correct, "set_size", "seen")
    conditions = curves.groupby("condition")
    figure, panels = new_panels(
        list(conditions.groups), "Times the picture was seen", "Share of correct choices"
    )
    for axes, (_, of_condition) in zip(panels, conditions, strict=True):
        for number, size in enumerate(sizes):
            curve = of_condition[of_condition["set_size"] == size]
            draw_curve(axes, curve, "seen", label=f"{size:g} pictures", **line_style(number))
        axes.set_ylim(0, 1.03)
    add_legend(figure)
    yield Plot(
        "set-size",
        figure,
        "Means over participants, with one standard error. Reinforcement learning alone gives one curve; a "
        "limited working memory makes larger sets slower (Collins and Frank, 2012).",
    )
    yield Table("set-size-curves", curves)

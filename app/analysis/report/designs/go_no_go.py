"""Going and holding back, to win and to avoid losing (Guitart-Masip et al., 2012)."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ....tables import facts
from ...behaviour import chose_best, over_participants
from ...presentation.drawing import add_legend, draw_curve, line_style, new_panels
from ...presentation.parts import Part, Plot
from ..results import Results
from .contrasts import Contrast, Lacking, cell_means, draw_cells, tested, trials_of

CELLS = ["go to win", "go to avoid losing", "no-go to win", "no-go to avoid losing"]
BIN = 5
WITHOUT_PAVLOVIAN_BIAS = "rw+start+sensitivity+side+lapse"
CONTRASTS = [
    Contrast(
        "action by valence",
        dict(zip(CELLS, (0.5, -0.5, -0.5, 0.5), strict=True)),
        "Accuracy was {} for going to win and holding back to avoid losing than for the other two",
        is_main=True,
    ),
    Contrast(
        "go − no-go",
        dict(zip(CELLS, (0.5, 0.5, -0.5, -0.5), strict=True)),
        "Accuracy was {} where going was right than where holding back was",
    ),
]


def by_action_and_valence(results: Results) -> Iterator[Part]:
    """Yield tests and figures of accuracy in the four cells of the go/no-go design."""
    trials = trials_of(results)
    no_go, go = trials["mean_1"], trials["mean_2"]
    action = pd.Series(np.where(go > no_go, "go", "no-go"), trials.index)
    cells = (action + np.where(go + no_go > 0, " to win", " to avoid losing")).where(go != no_go)
    if (people := cell_means(trials, chose_best(trials), cells)).empty:
        return
    lacking = None
    if (expected := results.expected_by(WITHOUT_PAVLOVIAN_BIAS)) is not None:
        excess = chose_best(trials) - np.where(go > no_go, expected[:, 1], expected[:, 0])
        lacking = Lacking(WITHOUT_PAVLOVIAN_BIAS, "a Pavlovian bias", cell_means(trials, excess, cells))
    yield from tested("go-no-go", people, CONTRASTS, lacking=lacking)
    caption = (
        "A Pavlovian bias helps the outer two and hinders the inner two (Guitart-Masip et al., 2012), but so "
        "can a plain bias toward going."
    )
    yield draw_cells("go-no-go", people, CELLS, "Share of better responses", caption)

    seen = cells.groupby(facts.episodes(trials)).cumcount()
    trials = trials.assign(cell=cells, seen=seen // BIN * BIN + (BIN + 1) // 2)
    curves = over_participants(trials, trials["go"], "cell", "seen").groupby("condition")
    figure, panels = new_panels(list(curves.groups), "Times the picture was seen", "Share of go responses")
    for axes, (_, of_panel) in zip(panels, curves, strict=True):
        for cell, curve in of_panel.groupby("cell"):
            draw_curve(axes, curve, "seen", label=cell, **line_style(CELLS.index(str(cell))))
        axes.set_ylim(0, 1)
    add_legend(figure)
    yield Plot("go-curves", figure, f"Means over participants in bins of {BIN}, with one standard error.")

"""How often no arm is chosen, which pays the default."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ..behaviour import answered, arm_values, over_participants
from ..presentation.drawing import add_legend, draw_conditions, new_panels
from ..presentation.parts import Part, Plot, Table
from .learning import BANDS
from .results import Results


def use(results: Results) -> Iterator[Part]:
    trials = answered(results.training)
    taken = pd.Series(np.nansum(arm_values(trials, "chosen"), axis=1) == 0, trials.index).astype(float)
    figure, panels = new_panels(["", ""], y_label="Probability of choosing no arm", columns=2, sharey=True)
    views = {"trial": "Trial in the block", "default_value": "What the default would pay"}
    for axes, (column, label) in zip(panels, views.items(), strict=True):
        curves = over_participants(trials, taken, column)
        draw_conditions(axes, curves, column)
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

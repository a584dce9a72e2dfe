"""How far people move on a grid, and whether they stay close after a good tile (Wu et al., 2018)."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ....tables import facts
from ...presentation.drawing import add_legend, draw_people_by, draw_reference, new_panels
from ...presentation.parts import Part, Plot
from ..kinds_of_trial import DOTS
from ..results import Results
from .contrasts import Contrast, cell_means, tested, trials_of

CELLS = ["after a high reward", "after a low reward", "at random"]
CONTRASTS = [
    Contrast(
        "high − low",
        {CELLS[0]: 1, CELLS[1]: -1},
        "The distance to the next new tile was {} after a high reward than after a low one",
        is_main=True,
    ),
    Contrast(
        "people − random",
        dict(zip(CELLS, (0.5, 0.5, -1), strict=True)),
        "That distance was {} than for a new tile taken at random",
    ),
]


def distances(results: Results) -> Iterator[Part]:
    """Yield tests and a figure of the distance moved after high and low rewards.

    Only moves to new tiles count, since any learner returns to a good tile, and so moves less then.
    """
    trials = trials_of(results)
    trials = trials[facts.gives_feedback(trials)]
    x, y = (facts.arm_values(trials, name) for name in ("x1", "x2"))
    chosen, episodes = facts.chosen_arms(trials, x.shape[1]), facts.episodes(trials)
    own = pd.DataFrame({"x": x[chosen], "y": y[chosen], "reward": trials["reward"]}, trials.index)
    last = own.groupby(episodes).shift()
    steps = np.abs(x - last[["x"]].to_numpy()) + np.abs(y - last[["y"]].to_numpy())
    is_new = (pd.DataFrame(chosen).groupby(episodes).cumsum().to_numpy() == chosen) & ~np.isnan(steps)
    is_move = facts.is_free(trials) & (is_new & chosen).any(axis=1)
    moves, last, steps, is_new = trials[is_move], last[is_move], steps[is_move], is_new[is_move]
    if moves.empty:
        return
    at_random = pd.Series(np.where(is_new, steps, 0).sum(axis=1) / is_new.sum(axis=1), moves.index)
    # Tiles at the edge, or among tried ones, are further from the new tiles whatever anyone intends.
    moved = steps[chosen[is_move]] - at_random + at_random.groupby(moves["participant"]).transform("mean")
    is_high = last["reward"] > last["reward"].groupby(moves["participant"]).transform("median")
    cells = pd.Series(np.where(is_high, CELLS[0], CELLS[1]), moves.index)
    people = pd.concat(
        [cell_means(moves, moved, cells), cell_means(moves, at_random, cells.map(lambda _: CELLS[2]))]
    )
    yield from tested("grid-distance", people, CONTRASTS, "tiles")
    conditions = people.groupby("condition")
    figure, panels = new_panels(list(conditions.groups), "", "Tiles moved", sharey=True)
    for axes, (_, rows) in zip(panels, conditions, strict=True):
        draw_people_by(axes, rows[rows["cell"] != CELLS[2]], "cell", CELLS[:2])
        draw_reference(axes, rows["value"][rows["cell"] == CELLS[2]].mean(), CELLS[2])
    add_legend(figure)
    caption = (
        "Steps along rows and columns from the last tile to one not yet tried, allowing for how far such "
        f"tiles lay. A reward is high if it is above the person's median. {DOTS}"
    )
    yield Plot("grid-distance", figure, caption)

"""How choices follow when two arms trade their means."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ..behaviour import arm_values, chosen_arms, over_participants
from ..presentation.drawing import MUTED, add_legend, draw_curve, line_style, new_panels
from ..presentation.parts import Part, Plot, Table, counted
from .learning import BANDS
from .results import DoesNotApplyError, Results

BEFORE, AFTER = 5, 15


def around_swaps(results: Results) -> Iterator[Part]:
    aligned = align_on_swaps(results.training)
    curves = over_participants(aligned, aligned["chosen"], "arm", "since_swap")
    conditions = curves.groupby("condition")
    figure, panels = new_panels(
        list(conditions.groups), "Trials since the swap", "Probability of choosing the arm", sharey=True
    )
    for axes, (_, rows) in zip(panels, conditions, strict=True):
        for number, (arm, curve) in enumerate(rows.groupby("arm")):
            draw_curve(axes, curve, "since_swap", label=f"the arm that {arm}", **line_style(number))
        axes.axvline(-0.5, color=MUTED, linewidth=1)
        axes.set_ylim(0, 1.02)
    add_legend(figure)
    yield Plot(
        "swaps",
        figure,
        f"Choices around {counted(aligned['swap'].nunique(), 'swap')}. Trial 0 is the first under the new "
        "means, so only later choices can respond. The sooner the lines cross, the faster people adapt. "
        f"An arm is followed only until its mean changes again. {BANDS}",
    )
    yield Table("swaps", curves)


def align_on_swaps(trials: pd.DataFrame) -> pd.DataFrame:
    """A row for each arm that moved in a swap and each answered trial near it."""
    means = np.nan_to_num(arm_values(trials, "mean"))
    chosen, answered = chosen_arms(trials, means.shape[1]), trials["timed_out"].to_numpy() == 0
    block, trial = trials.groupby(["participant", "block"]).ngroup().to_numpy(), trials["trial"].to_numpy()
    moved = (means[1:] != means[:-1]) & (block[1:] == block[:-1])[:, None]
    same_means = (np.diff(np.sort(means), axis=0) == 0).all(axis=1)
    swap, arm = np.nonzero(moved & same_means[:, None])
    swap += 1
    direction = np.where(means[swap, arm] > means[swap - 1, arm], "got better", "got worse")
    pieces = []
    for lags, beside in (range(-1, -BEFORE - 1, -1), swap - 1), (range(AFTER + 1), swap):
        unchanged = np.ones(len(swap), bool)
        for lag in lags:
            row = (swap + lag).clip(0, len(trials) - 1)
            unchanged &= (block[row] == block[swap]) & (trial[row] - trial[swap] == lag)
            unchanged &= means[row, arm] == means[beside, arm]
            piece = trials[["condition", "participant"]].iloc[row]
            piece = piece.assign(swap=swap, arm=direction, since_swap=lag, chosen=chosen[row, arm] * 1.0)
            pieces.append(piece[unchanged & answered[row]])
    aligned = pd.concat(pieces, ignore_index=True)
    if aligned.empty:
        raise DoesNotApplyError("no two arms trade their means")
    return aligned

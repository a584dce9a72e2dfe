"""How choices follow when the arms' means change at a stroke."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from ...tables import facts
from ..behaviour import best_by_chance, chose_best, over_participants
from ..presentation.drawing import (
    MUTED,
    add_legend,
    draw_chance,
    draw_conditions,
    draw_curve,
    line_style,
    new_figure,
    new_panels,
)
from ..presentation.parts import Part, Plot, Table, counted
from .learning import BANDS
from .results import Results

TRIALS_BEFORE, TRIALS_AFTER = 5, 15
TRIAL_ZERO = "Trial 0 is the first under the new means, so only later choices can respond."


def around_reversals(results: Results) -> Iterator[Part]:
    """Yield figures and tables of the choices just before and after the arms' means change."""
    aligned = align_on_reversals(results.training)
    if aligned.empty:
        return
    if results.selection.choice_rule == "one":
        yield from _accuracy(
            aligned.drop_duplicates(["swap", "since_swap"]), list(results.trials["condition"].unique())
        )
    if results.selection.choice_rule == "subset" or results.arms > 2:
        yield from _arms(aligned)


def _accuracy(aligned: pd.DataFrame, conditions: list[str]) -> Iterator[Part]:
    curves = over_participants(aligned, aligned["best"], "since_swap")
    figure, axes = new_figure("Trials since the reversal", "Share of best choices")
    draw_conditions(axes, curves, "since_swap", conditions)
    draw_chance(axes, aligned.groupby("condition")["chance"].mean())
    _mark_zero(axes)
    add_legend(figure)
    yield Plot(
        "reversals",
        figure,
        f"Accuracy around {counted(aligned['swap'].nunique(), 'reversal')}. {TRIAL_ZERO} The sooner the line "
        f"rises again, the faster people adapt. {BANDS}",
    )
    yield Table("reversals", curves.rename(columns={"since_swap": "since_reversal"}))


def _arms(aligned: pd.DataFrame) -> Iterator[Part]:
    curves = over_participants(aligned, aligned["chosen"], "arm", "since_swap")
    conditions = curves.groupby("condition")
    figure, panels = new_panels(
        list(conditions.groups), "Trials since the swap", "Probability of choosing the arm", sharey=True
    )
    for axes, (_, rows) in zip(panels, conditions, strict=True):
        for number, (arm, curve) in enumerate(rows.groupby("arm")):
            draw_curve(axes, curve, "since_swap", label=f"the arm that {arm}", **line_style(number))
        _mark_zero(axes)
    add_legend(figure)
    yield Plot(
        "swaps",
        figure,
        f"Choices around {counted(aligned['swap'].nunique(), 'swap')}. {TRIAL_ZERO} The sooner the lines "
        f"cross, the faster people adapt. An arm is followed only until its mean changes again. {BANDS}",
    )
    yield Table("swaps", curves)


def _mark_zero(axes: Axes) -> None:
    axes.axvline(-0.5, color=MUTED, linewidth=1)
    axes.set_ylim(0, 1.02)


def align_on_reversals(trials: pd.DataFrame) -> pd.DataFrame:
    """Return a row for each arm that changed in a reversal and each nearby free choice offering it."""
    episodes = facts.episodes(trials)
    trials, episodes = trials.iloc[np.argsort(episodes, kind="stable")], np.sort(episodes)
    means = np.nan_to_num(facts.arm_values(trials, "mean"))
    arms, goes_on = means.shape[1], episodes[1:] == episodes[:-1]
    moved = (means[1:] != means[:-1]) & goes_on[:, None]
    drifts = pd.Series(moved.any(axis=1)).groupby(episodes[1:]).transform("mean").to_numpy() > 0.5
    reorders = (np.diff(np.argsort(means, kind="stable"), axis=0) != 0).any(axis=1)
    swap, arm = np.nonzero(moved & (reorders & ~drifts)[:, None])
    swap += 1
    direction = np.where(means[swap, arm] > means[swap - 1, arm], "got better", "got worse")
    chosen, counts = (
        facts.chosen_arms(trials, arms),
        facts.offered_arms(trials, arms) & facts.is_free(trials)[:, None],
    )
    people = trials[["condition", "participant"]].assign(
        best=chose_best(trials), chance=best_by_chance(trials)
    )
    pieces = []
    for lags, beside in (range(-1, -TRIALS_BEFORE - 1, -1), swap - 1), (range(TRIALS_AFTER + 1), swap):
        unchanged = np.ones(len(swap), bool)
        for lag in lags:
            row = (swap + lag).clip(0, len(trials) - 1)
            unchanged &= (
                (row == swap + lag)
                & (episodes[row] == episodes[swap])
                & (means[row, arm] == means[beside, arm])
            )
            piece = people.iloc[row].assign(
                swap=swap, arm=direction, since_swap=lag, chosen=chosen[row, arm] * 1.0
            )
            pieces.append(piece[unchanged & counts[row, arm]])
    return pd.concat(pieces, ignore_index=True)

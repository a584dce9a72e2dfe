"""The rank of the chosen arm, as Stojic et al. analyse it."""

from collections.abc import Iterator

import pandas as pd

from ..behaviour import answered, arm_values, by_participant, chosen_rank, over_participants
from ..presentation.drawing import add_legend, draw_conditions, draw_level, new_figure
from ..presentation.parts import Part, Plot, Table, counted
from ..statistics import mixed_anova
from .learning import BANDS
from .results import DoesNotApplyError, Results

BIN_TRIALS = 20
EARLY_TRIALS = 50


def by_bin(results: Results) -> Iterator[Part]:
    trials = results.training
    longest = trials["trial"].max()
    size = BIN_TRIALS if longest > BIN_TRIALS else -(-longest // 5)  # short blocks still show a course
    trials = trials.assign(bin=(trials["trial"] - 1) // size + 1)
    ranks = chosen_rank(trials)
    curves = over_participants(trials, ranks, "bin")
    figure, axes = new_figure(f"Bin of {counted(size, 'trial')}", "Mean rank of the chosen arm (1 is best)")
    draw_conditions(axes, curves, "bin")
    draw_level(axes, (_arms(trials).mean() + 1) / 2, "chance")
    axes.set_ylim(bottom=1)
    add_legend(figure)
    yield Plot("rank-by-bin", figure, f"Arms are ranked by their true means. Lower is better. {BANDS}")
    yield Table("rank-by-bin", curves)

    scores = by_participant(trials, ranks, "bin")
    scores = scores.pivot(index=["condition", "participant"], columns="bin", values="value").dropna()
    tests = mixed_anova(scores.droplevel("participant")) if len(scores) > 1 else pd.DataFrame()
    if tests.empty:
        yield "There are too few participants with every bin for an analysis of variance."
    else:
        yield Table(
            "rank-anova",
            tests,
            f"Repeated-measures ANOVA of the mean rank, on the {len(scores):,} participants who have every "
            "bin. Sums of squares are of type III, and p has the Greenhouse–Geisser correction, epsilon. "
            "A lower p is stronger evidence of an effect.",
        )


def after_switches(results: Results) -> Iterator[Part]:
    trials = answered(results.training)
    before = trials.groupby(["participant", "block"])["choice"].shift()
    switches = trials[before.notna() & (before != trials["choice"]) & (trials["trial"] <= EARLY_TRIALS)]
    ranks = chosen_rank(switches).dropna()
    if ranks.empty:
        raise DoesNotApplyError("nobody switched arms")
    switches, arms = switches.loc[ranks.index], _arms(trials)
    shares = pd.concat(
        over_participants(switches.assign(rank=rank), (ranks == rank).astype(float), "rank")
        for rank in range(1, arms.max() + 1)
    ).sort_values(["condition", "rank"], ignore_index=True)
    figure, axes = new_figure("Rank of the arm switched to (1 is best)", "Share of switches")
    draw_conditions(axes, shares, "rank")
    draw_level(axes, (1 / arms).mean(), "chance")
    axes.set_ylim(bottom=0)
    add_legend(figure)
    yield Plot(
        "rank-after-switch",
        figure,
        f"Where people went when they left an arm, in each block's first {EARLY_TRIALS} trials. Blind "
        f"exploration gives a flat line; more weight on the left is better. {BANDS}",
    )
    yield Table("rank-after-switch", shares)
    yield Table(
        "mean-rank-after-switch",
        over_participants(switches, ranks),
        "The rank of the arm switched to: the mean, SD and SE over participants. Lower is better.",
    )


def _arms(trials: pd.DataFrame) -> pd.Series:
    """The number on offer, on each trial that gives their means."""
    arms = pd.DataFrame(arm_values(trials, "mean")).count(axis=1)
    return arms[arms > 0]

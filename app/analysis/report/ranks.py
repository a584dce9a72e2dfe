"""The rank of the chosen arm, as Stojic et al. analyse it."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...tables import facts
from ..behaviour import arm_ranks, by_participant, chosen_rank, offered_means, over_participants
from ..presentation.drawing import add_legend, draw_chance, draw_conditions, new_figure
from ..presentation.parts import Part, Plot, Table, counted, in_condition
from ..statistics import MIN_EVENTS, SIGNIFICANCE, mixed_anova, t_test
from .learning import BANDS
from .results import Results

BIN_TRIALS = 20
EARLY_TRIALS = 50


def by_bin(results: Results) -> Iterator[Part]:
    """Yield a figure and an ANOVA of the chosen arm's mean rank in each bin of trials."""
    trials = results.training
    if not _has_three_on_offer(trials):
        return
    longest = trials["trial"].max()
    size = BIN_TRIALS if longest > BIN_TRIALS else -(-longest // 5)  # short blocks still show a course
    trials = trials.assign(bin=(trials["trial"] - 1) // size + 1)
    ranks = chosen_rank(trials)
    curves = over_participants(trials, ranks, "bin")
    figure, axes = new_figure(f"Bin of {counted(size, 'trial')}", "Mean rank of the chosen arm (1 is best)")
    draw_conditions(axes, curves, "bin")
    draw_chance(axes, (_arms(trials).groupby(trials["condition"]).mean() + 1) / 2)
    axes.set_ylim(bottom=1)
    add_legend(figure)
    yield Plot("rank-by-bin", figure, f"Arms are ranked by their true means. Lower is better. {BANDS}")
    yield Table("rank-by-bin", curves)

    scores = by_participant(trials, ranks, "bin")
    scores = scores.pivot(index=["condition", "participant"], columns="bin", values="value")
    scores = scores.loc[:, scores.notna().groupby("condition").any().all()].dropna()
    tests = (
        mixed_anova(scores.droplevel("participant"))
        if len(scores) > 1 and scores.size and not results.selection.by
        else []
    )
    if len(tests):
        yield Table(
            "rank-anova",
            tests,
            f"Repeated-measures ANOVA of the mean rank, on the {counted(scores.shape[1], 'bin')} that every "
            f"condition has, and the {len(scores):,} participants who have each. "
            "Sums of squares are of type III, and p has the Greenhouse–Geisser correction, epsilon. "
            "A lower p is stronger evidence of an effect.",
        )


def after_switches(results: Results) -> Iterator[Part]:
    """Yield a figure and tables of the ranks of the arms that people switched to."""
    trials = results.training[facts.is_answered(results.training)]
    episodes = facts.episodes(trials)
    before = trials["choice"].groupby(episodes).shift()
    switches = trials[before.notna() & (before != trials["choice"]) & (trials["trial"] <= EARLY_TRIALS)]
    ranks = chosen_rank(switches).dropna()
    if ranks.empty or not _has_three_on_offer(trials):
        return
    yield from _first_tries(trials, episodes)
    switches, arms = switches.loc[ranks.index], _arms(trials)
    shares = pd.concat(
        over_participants(switches.assign(rank=rank), (ranks.round() == rank).astype(float), "rank")
        for rank in range(1, arms.max() + 1)
    ).sort_values(["condition", "rank"], ignore_index=True)
    figure, axes = new_figure("Rank of the arm switched to (1 is best)", "Share of switches")
    draw_conditions(axes, shares, "rank")
    draw_chance(axes, (1 / arms).groupby(trials["condition"]).mean())
    axes.set_ylim(bottom=0)
    add_legend(figure)
    yield Plot(
        "rank-after-switch",
        figure,
        f"Where people went when they left an arm, in each block's first {EARLY_TRIALS} trials, as "
        "Stojic et al. (2015) draw it. Going back to a good arm also puts weight on the left, so this does "
        f"not show directed exploration. {BANDS}",
    )
    yield Table("rank-after-switch", shares)
    yield Table(
        "mean-rank-after-switch",
        over_participants(switches, ranks),
        "The rank of the arm switched to: the mean, SD and SE over participants. Lower is better.",
    )


def _first_tries(trials: pd.DataFrame, episodes: NDArray[np.int64]) -> Iterator[Part]:
    """Test whether an arm tried for the first time ranks above the mean of the untried arms.

    An untried arm has paid nothing yet, so such a preference shows directed exploration.
    """
    ranks = arm_ranks(trials)
    seen = facts.chosen_arms(trials, ranks.shape[1]) | ~np.isnan(
        facts.arm_values(trials, "shown", ranks.shape[1])
    )
    is_new = pd.DataFrame(seen).groupby(episodes).cumsum().to_numpy() - seen == 0
    untried = pd.DataFrame(np.where(is_new, ranks, np.nan), trials.index)
    is_first_try = (is_new & facts.chosen_arms(trials, ranks.shape[1])).any(axis=1) & (
        untried.count(axis=1) > 1
    )
    trials = trials.assign(gain=(untried.mean(axis=1) - chosen_rank(trials)).where(is_first_try)).dropna(
        subset="gain"
    )
    tests = []
    for condition, condition_rows in trials.groupby("condition"):
        test = t_test(
            by_participant(condition_rows, condition_rows["gain"])["value"],
            has_events=len(condition_rows) >= 2 * MIN_EVENTS,
        )
        tests.append({"condition": condition, **test._asdict()})
        verdict = "was directed" if test.p < SIGNIFICANCE and test.mean > 0 else "is not shown to be directed"
        yield (
            f"Exploration{in_condition(condition)} {verdict} toward good arms: one that was tried for the "
            f"first time ranked {abs(test.mean):.2f} places {'above' if test.mean > 0 else 'below'} the mean "
            f"of those still untried ({test.in_words()})."
        )
    yield Table("first-tries", pd.DataFrame(tests))


def _has_three_on_offer(trials: pd.DataFrame) -> bool:
    return bool(_arms(trials).max() >= 3) and bool(chosen_rank(trials).notna().any())


def _arms(trials: pd.DataFrame) -> pd.Series:
    """Return the number of arms on offer, for each trial that gives their means."""
    arms = pd.DataFrame(offered_means(trials), trials.index).count(axis=1)
    return arms[arms > 0]

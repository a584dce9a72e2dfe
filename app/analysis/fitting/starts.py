"""The starting value `q0`. It matters because a fit bends the learning rate to offset a wrong one."""

import warnings
from collections.abc import Callable

import numpy as np
import pandas as pd
import scipy  # which imports its slow `stats` only when that is used

from ...design.schema import Design
from ...learners.contract import Rewards
from ...learners.units import FEW_AMOUNTS, neutral_start, usual_reward
from ...tables import facts

SIGNIFICANCE = 0.001
"""The p below which groups get different starts. Different starts alone make parameters differ."""


def starting_values(trials: pd.DataFrame, by: str, design_of: Callable[[str], Design | None]) -> pd.Series:
    """Return `q0` for each row: as the study states it, or else from its kind of block's rewards."""
    episodes = pd.Series(facts.episodes(trials), trials.index)
    parts_episodes = by and trials[by].groupby(episodes).nunique().max() == 1
    names = dict.fromkeys(["condition", "block_type", by if parts_episodes else "condition"])
    kinds = trials.reindex(columns=list(names)).astype(object).fillna("")
    starts = pd.Series(0.0, trials.index)
    firsts: dict[int, tuple[pd.Index, pd.Series]] = {}
    for (condition, block_type, *_), rows in kinds.groupby(list(kinds)).groups.items():
        paid = trials.loc[rows][facts.gives_feedback(trials.loc[rows])]
        if (of_design := start_of_design(design_of(condition), block_type)) is not None:
            starts[rows] = of_design
        elif facts.choice_rule(trials) == "subset":
            continue
        elif paid["reward"].nunique() <= FEW_AMOUNTS:
            starts[rows] = neutral_start(Rewards(paid["reward"].to_numpy(float), np.ones(len(paid))))
        else:
            first = paid[~paid[["choice"]].assign(episode=episodes).duplicated()]
            firsts[len(firsts)] = rows, first.set_index("participant")["reward"]
    for members in _alike({number: rewards for number, (_, rewards) in firsts.items()}):
        start = usual_reward(np.concatenate([firsts[number][1] for number in members]))
        for number in members:
            starts[firsts[number][0]] = start
    # A block with only test trials pays nothing, and continues from the block before.
    return starts.groupby(episodes).transform("first")


def start_of_design(design: Design | None, block_type: str) -> float | None:
    """Return the `q0` that the study states for a type of block, or None if it states none."""
    if not design:
        return None
    of_block_type = design.task.starting_value(block_type)
    return design.analysis.constants.get("q0") if of_block_type is None else of_block_type


def _alike(rewards: dict[int, pd.Series]) -> list[list[int]]:
    """Group the kinds of block whose first rewards do not differ significantly.

    From the lowest mean up, each kind joins the group before it unless a t test tells them apart.
    """
    groups: list[list[int]] = []
    for number in sorted(rewards, key=lambda number: rewards[number].mean()):
        if groups and not _differ(pd.concat(rewards[member] for member in groups[-1]), rewards[number]):
            groups[-1].append(number)
        else:
            groups.append([number])
    return groups


def _differ(first: pd.Series, second: pd.Series) -> bool:
    """Return whether participants' mean rewards differ by a t test. Both are indexed by participant."""
    first, second = (rewards.groupby(level=0).mean() for rewards in (first, second))
    paired = (first - second).dropna()
    with warnings.catch_warnings(action="ignore"):  # SciPy warns when there are too few people for a p
        if len(paired) > min(len(first), len(second)) / 2:
            return bool(scipy.stats.ttest_1samp(paired, 0).pvalue < SIGNIFICANCE)
        return bool(scipy.stats.ttest_ind(first, second, equal_var=False).pvalue < SIGNIFICANCE)

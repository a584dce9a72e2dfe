"""Repeating a first choice, by the last reward and transition (Daw et al., 2011; Kool et al., 2016)."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ....tables import facts
from ...presentation.parts import Part
from ..results import Results
from .contrasts import Contrast, Lacking, cell_means, draw_cells, tested, trials_of

BY_TRANSITION = ["rewarded, common", "rewarded, rare", "unrewarded, common", "unrewarded, rare"]
BY_START = ["better, same start", "better, other start", "worse, same start", "worse, other start"]
LONGEST_GAP = 5
WITHOUT_PLANNING = "model-free+forget+repeat"
TRANSITION_CONTRASTS = [
    Contrast(
        "reward by transition",
        dict(zip(BY_TRANSITION, (1, -1, -1, 1), strict=True)),
        "A reward's effect on repeating the first choice was {} after a common transition than a rare one",
        is_main=True,
    ),
    Contrast(
        "reward",
        dict(zip(BY_TRANSITION, (0.5, 0.5, -0.5, -0.5), strict=True)),
        "Over both transitions, repeating was {} after a reward than after none",
    ),
]
START_CONTRASTS = [
    Contrast(
        "reward, from another start",
        dict(zip(BY_START[1::2], (1, -1), strict=True)),
        "From another start, the rate of returning to a state was {} if it had paid more than expected",
        is_main=True,
    ),
    Contrast(
        "reward by start",
        dict(zip(BY_START, (1, -1, -1, 1), strict=True)),
        "That effect was {} from the same start state than from another",
    ),
]


def staying(results: Results) -> Iterator[Part]:
    """Yield tests and a figure of staying, by the last reward and the transition or start state."""
    trials = trials_of(results)
    if not facts.has_steps(trials):
        return
    common = facts.arm_values(trials, "common_state")
    chosen, offered = (flags(trials, common.shape[1]) for flags in (facts.chosen_arms, facts.offered_arms))
    now = trials[["participant", "choice", "state", "reward"]].assign(
        aim=np.where(chosen, common, 0).sum(axis=1),
        start=pd.factorize(offered @ 2.0 ** np.arange(common.shape[1]))[0],
        episode=facts.episodes(trials),
    )[facts.gives_feedback(trials)]
    has_rare = (now["state"] != now["aim"]).any()
    usual = now["reward"].groupby(now["participant"]).transform("mean") if has_rare else _expected(now)
    # Missed trials come back in, so that no pair reaches across one.
    now = now.assign(lead=now["reward"] - usual).reindex(trials.index)
    last = now.groupby(facts.episodes(trials)).shift()
    is_pair = facts.is_free(trials) & now["choice"].notna() & last["lead"].notna()
    is_same_start, paid = now["start"] == last["start"], last["lead"] > 0
    if has_rare:
        cells = pd.Series(np.take(BY_TRANSITION, 2 * ~paid + (last["state"] != last["aim"])), trials.index)
        cells = cells.where(is_pair & is_same_start)
        staying_arms = np.arange(1, common.shape[1] + 1) == last[["choice"]].to_numpy(float)
        order, contrasts, measure = BY_TRANSITION, TRANSITION_CONTRASTS, "Share of first choices repeated"
        caption = (
            "By the trial before, which counts as rewarded if it paid more than the person's mean. Planning "
            "raises the outer two; learning from rewards alone raises the first two."
        )
    else:
        cells = pd.Series(np.take(BY_START, 2 * ~paid + ~is_same_start), trials.index).where(is_pair)
        staying_arms = common == last[["state"]].to_numpy(float)
        order, contrasts, measure = BY_START, START_CONTRASTS, "Share of returns to the last second state"
        caption = (
            "By the trial before, which counts as better if it paid more than that state's reward before it "
            "foretold. Planning carries such news over to the other start state."
        )
    stays = pd.Series((chosen & staying_arms).sum(axis=1), trials.index).where(cells.notna())
    if (people := cell_means(trials, stays, cells)).empty:
        return
    lacking = None
    if (expected := results.expected_by(WITHOUT_PLANNING)) is not None:
        excess = stays - (expected * staying_arms[:, : expected.shape[1]]).sum(axis=1)
        lacking = Lacking(WITHOUT_PLANNING, "planning", cell_means(trials, excess, cells))
    yield from tested("two-step-staying", people, contrasts, lacking=lacking)
    yield draw_cells("two-step-staying", people, order, measure, caption)


def _expected(trials: pd.DataFrame) -> pd.Series:
    """Predict each reward by regression on the state's previous reward, for each gap in trials.

    Rewards that drift are alike from trial to trial, so even a learner that never plans returns to a state
    that paid well. Only the unpredicted part of a reward can show planning.
    """
    visits = trials.assign(place=range(len(trials))).groupby(["episode", "state"])
    before, gaps = visits["reward"].shift(), visits["place"].diff().clip(upper=LONGEST_GAP)
    pairs = pd.DataFrame({"before": before, "now": trials["reward"]}).dropna()
    means = pairs.groupby(gaps).transform("mean")
    apart = pairs - means
    sums = apart.mul(apart["before"], axis=0).groupby(gaps).transform("sum")
    return (means["now"] + (sums["now"] / sums["before"]).fillna(0) * apart["before"]).reindex(trials.index)

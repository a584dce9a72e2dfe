"""Whether people stay with an arm after a win and after a loss, and how long they take."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ...learners.units import FEW_AMOUNTS
from ...tables import facts
from ..behaviour import binned, by_participant, last_outcomes, over_participants, problems_of
from ..presentation.drawing import add_legend, draw_conditions, draw_people_by, new_figure, new_panels
from ..presentation.parts import Part, Plot, Table, in_condition
from ..statistics import has_enough_events, t_test
from .kinds_of_trial import DOTS
from .learning import BANDS, bin_note
from .results import Results

OUTCOMES = ["a win", "a loss"]
WIN = (
    "A win is a reward above 0 or, among losses, the loss of nothing. But where nearly all rewards are above "
    "0, or nearly all below, it is one above the median, or above the middle of two or three amounts. That "
    "is decided for each condition, type of block and context, and for arms that only lose."
)
COMMON = 0.05
"""The least share of rewards that a sign must have to count, so that a stray one changes nothing."""


def after_win_or_loss(results: Results) -> tuple[np.ndarray, pd.Series]:
    """Return the weights of `last_outcomes`, and whether each trial follows "a win" or "a loss"."""
    trials = results.trials
    weights, rewards = last_outcomes(trials, results.arms)
    paid = trials["reward"].where(facts.gives_feedback(trials))
    groups = [
        trials[name].astype(object).fillna("")
        for name in ("condition", "block_type", "context")
        if name in trials
    ]
    problems = paid.groupby(problems_of(trials, results.arms))
    gains, loses = problems.transform("max") > 0, problems.transform("min") < 0
    are_apart = ~(gains & loses).groupby(groups).transform("any")
    best_loss = paid.groupby([*groups, loses & are_apart]).transform(_best_loss)
    after = (rewards > best_loss).map(dict(zip([True, False], OUTCOMES, strict=True)))
    return weights, after.where(rewards.notna() & best_loss.notna())


def _best_loss(rewards: pd.Series) -> float:
    """Return the threshold above which a reward counts as a win, or NaN if all rewards are equal."""
    if rewards.nunique() < 2:  # as for a neutral pair, which has neither wins nor losses
        return np.nan
    signs = np.sign(rewards).value_counts(normalize=True)
    if len(common := signs.index[signs >= COMMON]) > 1:
        return 0 if 1 in common else rewards[rewards < 0].max()
    return rewards.median() if rewards.nunique() > FEW_AMOUNTS else (rewards.min() + rewards.max()) / 2


def staying(results: Results) -> Iterator[Part]:
    """Yield a test and a figure of how often people stay with an arm after a win and a loss."""
    weights, after = after_win_or_loss(results)
    stayed = pd.Series((weights * facts.chosen_arms(results.trials, results.arms)).sum(axis=1), after.index)
    trials = results.trials.assign(after=after)
    if after.nunique() < 2:
        return
    conditions = by_participant(trials, stayed, "after").groupby("condition")
    figure, panels = new_panels(
        list(conditions.groups), "After", "Probability of staying", columns=2, sharey=True
    )
    tests = []
    for axes, (condition, rows) in zip(panels, conditions, strict=True):
        draw_people_by(axes, rows, "after", OUTCOMES)
        axes.set_ylim(-0.03, 1.03)
        people = (
            rows.pivot(index="participant", columns="after", values="value")
            .reindex(columns=OUTCOMES)
            .dropna()
        )
        if len(people):
            stays = stayed[trials["condition"] == condition].dropna()
            test = t_test(
                people[OUTCOMES[0]] - people[OUTCOMES[1]],
                has_events=has_enough_events(stays, trials["participant"][stays.index]),
            )
            tests.append({"condition": condition, **test._asdict()})
            won, lost = people.mean()
            yield (
                f"People{in_condition(condition)} stayed with an arm {won:.0%} of the time after a win, and "
                f"{lost:.0%} after a loss ({test.in_words()})."
            )
    yield Plot(
        "staying", figure, f"How often the next free choice among the same arms was the same. {WIN} {DOTS}"
    )
    yield Table("staying", over_participants(trials, stayed, "after"))
    yield Table("staying-test", pd.DataFrame(tests))


def times(results: Results) -> Iterator[Part]:
    """Yield a figure and tables of the median response times."""
    trials = results.training[facts.is_free(results.training)]
    trials = trials.assign(rt=facts.response_times(trials)).dropna(subset="rt")
    if trials.empty:
        return
    middles, width = binned(trials)
    medians = (
        trials.assign(trial=middles)
        .groupby(["condition", "participant", "trial"], as_index=False)["rt"]
        .median()
    )
    curves = over_participants(medians, medians["rt"], "trial")
    figure, axes = new_figure("Trial in the block", "Response time (ms)")
    draw_conditions(axes, curves, "trial")
    axes.set_ylim(bottom=0)
    add_legend(figure)
    yield Plot(
        "response-times",
        figure,
        f"Each participant's median time for a free choice. {BANDS}{bin_note(width)}",
    )
    yield Table("response-times-by-trial", curves)
    people = trials.groupby(["condition", "participant"], as_index=False)["rt"].median()
    yield Table(
        "response-times",
        over_participants(people, people["rt"]),
        "The mean, SD and SE of participants' medians, in ms.",
    )

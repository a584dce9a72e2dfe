"""Trying readings of a table on its choices. A name can raise a question, but only the data can settle it."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..errors import Option
from .cells import as_label

ALPHAS = np.array([0.1, 0.3, 0.7], np.float32)
BETAS = np.array([0, 0.5, 1.2, 2.5, 5], np.float32)
"""For rewards with an SD of 1. The first heeds no reward."""
HABITS = np.array(
    [(-1, 0, 0), *((stay, *bias) for stay in (0, 1, 2.5, 5) for bias in [(0, 0), (1, 0), (0, 1)])], np.float32
)
"""The weights of the last choice, and of the log of each arm's count in the episode and in all so far."""

Codes = NDArray[np.int64]


class Choices(NamedTuple):
    """Answered trials in the order of play. People, episodes and arms count from 0."""

    person: Codes
    episode: Codes
    """The number of each trial's episode, which is a stretch of learning."""
    arm: Codes
    reward: NDArray[np.float64]
    """Each trial's reward, or NaN if nothing is learned from it."""
    offered: NDArray[np.bool_]
    is_scored: NDArray[np.bool_]


class Fit(NamedTuple):
    log_likelihood: float
    of_rewards: float
    """The part of the log likelihood that is owed to learning from rewards, beyond habits."""


def fit_delta_rule(choices: Choices) -> Fit:
    """Fit a delta rule with choice habits to each person by grid search, and return the summed fit."""
    person, episode, arm, _, offered, is_scored = choices
    rows, chosen = np.arange(len(arm)), np.eye(offered.shape[1], dtype=np.float32)[arm]
    last = pd.DataFrame(chosen).groupby(episode).shift(fill_value=0).to_numpy()
    counts = [
        pd.DataFrame(chosen).groupby(groups).cumsum().to_numpy() - chosen for groups in (episode, person)
    ]
    habits = np.einsum("hf,fta->aht", HABITS, np.array([last, *np.log1p(counts)]), order="C")
    values = _values(choices)
    # Each is arm × grid × trial, and relative to the chosen arm, so that the softmax is one sum of products.
    by_habit = np.exp(habits - habits[arm, :, rows].T) * offered.T[:, None]
    errors = (values - values[arm, :, rows].T)[:, None] * BETAS[:, None, None]
    by_value = np.exp(errors.clip(-20, 20)).reshape(len(values), -1, len(rows))
    losses = np.log(np.einsum("avt,aht->vht", by_value, by_habit)) * is_scored
    totals = np.add.reduceat(losses, np.flatnonzero(np.diff(person, prepend=-1)), axis=-1, dtype=float)
    best, by_habit_alone = totals.min(axis=(0, 1)).sum(), totals[0].min(axis=0).sum()
    return Fit(-best, by_habit_alone - best)


def _values(choices: Choices) -> NDArray[np.float32]:
    """Return the delta rule's values before each choice, as an array of arm × alpha × trial.

    The values start at the person's mean reward.
    """
    rewards = pd.Series(choices.reward).groupby(choices.person)
    scores = (
        ((rewards.obj - rewards.transform("mean")) / rewards.transform("std")).fillna(0).to_numpy(np.float32)
    )
    rates = np.outer(~np.isnan(choices.reward), ALPHAS).astype(np.float32)
    state = np.zeros((choices.episode.max() + 1, choices.offered.shape[1], len(ALPHAS)), np.float32)
    values = np.empty((len(scores), *state.shape[1:]), np.float32)
    # All episodes take their nth step together.
    steps = pd.Series(choices.episode).groupby(choices.episode).cumcount()
    for rows in steps.groupby(steps).indices.values():
        cells = choices.episode[rows], choices.arm[rows]
        values[rows] = state[cells[0]]
        state[cells] += rates[rows] * (scores[rows, None] - state[cells])
    return np.ascontiguousarray(values.transpose(1, 2, 0))


SAMPLE = 4000
"""The rows on which a reading is tried. More add time, and little certainty."""
ROWS_A_PERSON = 300
MOST_ARMS = 24


def sample_rows(people: pd.Series, most: int = SAMPLE, fewest_a_person: int = ROWS_A_PERSON) -> pd.Index:
    """Return the first rows of people from all over the table, with each person's rows together."""
    groups = people.groupby(people, sort=False)
    is_early = groups.cumcount() < max(fewest_a_person, min(most // max(groups.ngroups, 1), 1000))
    taken = np.linspace(0, groups.ngroups - 1, int(groups.ngroups * most / max(is_early.sum(), most)) or 1)
    numbers = groups.ngroup()
    return numbers[is_early & numbers.isin(taken.round())].sort_values(kind="stable").index


def answered_sample(trials: pd.DataFrame) -> pd.DataFrame:
    """Return the answered trials on which to try readings. There are none where subsets are chosen."""
    answered = trials[(trials["timed_out"] == 0) & ("choice" in trials)]
    return answered.loc[sample_rows(answered["participant"])]


def choices_of(rows: pd.DataFrame, *restarts: pd.Series) -> Choices | None:
    """Return the choices in the order of the rows, or None if there are none or they have too many arms.

    The arms need not be numbered yet. Learning is kept apart by participant, block and context, and by the
    values of any `restarts`.
    """
    if rows.empty:
        return None
    keys = [rows[name] for name in ("participant", "block", "context") if name in rows]
    episodes = rows.groupby([*keys, *restarts], sort=False, dropna=False).ngroup()
    names = pd.Series(pd.factorize(as_label(rows["choice"]), sort=True)[0], rows.index)
    arms = names if names.max() < 4 else names.groupby(episodes).rank(method="dense").astype(int) - 1
    if arms.max() >= MOST_ARMS:
        return None
    return Choices(
        pd.factorize(rows["participant"])[0],
        episodes.to_numpy(),
        arms.to_numpy(),
        rows["reward"].to_numpy(float),
        np.ones((len(rows), max(arms.max() + 1, 2)), bool),
        np.ones(len(rows), bool),
    )


def clear_gain(people: int) -> float:
    """Return the least gain in log likelihood that counts as more than chance for so many people.

    It grows with their number because each person's best fit gains a little.
    """
    return float(8 + 2 * np.sqrt(people))


def earned(fit: Fit, over: Fit) -> float:
    """Return the lesser of a fit's two gains over another: in all, and by learning from rewards."""
    return min(fit.log_likelihood - over.log_likelihood, fit.of_rewards - over.of_rewards)


def is_clearly_best(reading: Choices | None, others: Iterable[Choices | None]) -> bool:
    """Return whether a reading explains the choices clearly better than each other that differs from it."""
    if reading is None:
        return False
    fit = fit_delta_rule(reading)
    rivals = [other for other in others if other is not None and not are_alike(reading, other)]
    clear = clear_gain(reading.person.max() + 1)
    return bool(rivals) and all(earned(fit, fit_delta_rule(rival)) > clear for rival in rivals)


def are_alike(first: Choices, second: Choices) -> bool:
    """Return whether two readings give the same likelihood, because they differ only in their names."""
    return (
        np.array_equal(first.reward, second.reward, equal_nan=True)
        and np.array_equal(first.offered.sum(axis=1), second.offered.sum(axis=1))
        and is_same_partition(first.episode, second.episode)
        and is_same_partition(within(first.episode, first.arm), within(second.episode, second.arm))
    )


def within(groups: Codes, codes: Codes) -> Codes:
    """Return a code for each combination of a group and a code."""
    return pd.factorize(groups * (codes.max() + 1) + codes)[0]


def determines(codes: Codes, others: Codes) -> bool:
    """Return whether each of the codes goes with only one of the others."""
    return len(np.unique(within(codes, others))) == len(np.unique(codes))


def is_same_partition(first: Codes, second: Codes) -> bool:
    return np.array_equal(pd.factorize(first)[0], pd.factorize(second)[0])


MOST_CODES = 100


class Rival(NamedTuple):
    finding: str
    advice: list[Option]
    overruling: Option
    choices: Choices
    is_suspect: bool = False
    """Whether the columns' names suggest this reading, which decides where there are too few choices to."""
    is_presumed: bool = False
    """Whether it stands unless the choices speak against it."""
    is_open: bool = False
    """Whether the layout allows it as well as the present reading, so that a lean is enough to ask."""
    cost: float | None = None
    """For a rival that narrows the offer, and so owes nothing to rewards: what it gains for free."""
    may_follow_choice: bool = False
    """Whether its column seldom changes unless the choice does, as `correct` would. No gain settles that."""

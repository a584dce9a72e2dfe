"""A fitted learner plays a person's own trials by itself, and meets the rewards of its own choices."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator

from ..errors import PolyarmError
from ..learners import Learner
from ..learners.contract import Floats
from ..learners.player import Player
from ..tables import facts
from .fitting import Selection
from .fitting.histories import History, offers
from .fitting.latents import estimates_in, values_by_trial
from .simulation import play_run

KINDS, ENOUGH_OUTCOMES = ["block_type", "context"], 30
Outcomes = dict[tuple[str, str, float], Floats]
"""The rewards that anyone received, keyed by block type, context and the arm's true mean."""

AS_DRAWN = "The rewards were those that the participants would have met."
DEALT_ANEW = "The trials were dealt anew, by the study's design."
MADE_UP = "The table lacks the other arms' rewards, so those were made up from the arms' true means."
FROM_NEIGHBOURS = (
    "The table lacks the other arms' rewards, so each is one that the arm paid at about that time."
)
NEIGHBOURS = 3


def source_of_rewards(selection: Selection) -> str:
    """Return a sentence on where a replay's rewards come from, or "" if no replay is possible."""
    rows, design = selection.fitted[facts.gives_feedback(selection.fitted)], selection.settings.design
    arms = max((history.arms for history in selection.histories), default=0)
    is_simple = facts.choice_rule(rows) == "one" and not (facts.has_steps(rows) or facts.is_grid(rows))
    means, chosen = facts.arm_values(rows, "mean", arms), facts.chosen_arms(rows, arms)
    if (
        "expected_reward" in rows
    ):  # this differs from the chosen arm's mean if earlier choices change what the arm pays
        gaps = (rows["expected_reward"] - np.where(chosen, means, 0).sum(axis=1)).abs()
        is_simple = is_simple and not (gaps > rows["reward"].std() / 2).any()
    if not is_simple or (design and design.task.follows_choices):
        return DEALT_ANEW if design else ""
    is_unknown = np.isnan(_draws(rows, arms)) & facts.offered_arms(rows, arms)
    if not is_unknown.any():
        return AS_DRAWN
    if design and not selection.within:
        return DEALT_ANEW
    return FROM_NEIGHBOURS if (is_unknown & np.isnan(means)).any() else MADE_UP


def play_again(
    selection: Selection, estimates: pd.DataFrame, rng: Generator, trials: pd.DataFrame
) -> Iterator[pd.DataFrame]:
    """Yield each person's rows of `trials` as a learner plays them, with that person's `estimates`."""
    source, arms = source_of_rewards(selection), max(history.arms for history in selection.histories)
    outcomes = outcomes_by_mean(trials, arms) if source == MADE_UP else {}
    for history, model, fitted in estimates_in(selection, estimates):
        rows, values = trials.loc[history.rows], values_by_trial(history, model, fitted)
        design = selection.settings.design_of(history.condition)
        with suppress(PolyarmError):  # the learner can diverge at this person's estimates
            if source != DEALT_ANEW:
                yield replay(rows, history, outcomes, model.learner, values, rng)
            elif design and not model.varies and model.learner.needs <= design.provided:
                first, last = rows["block"].min(), rows["block"].max()
                schedule = [due for due in design.task.deal(rng) if first <= due.block <= last]
                played = play_run(design.task, schedule, model.learner, values[0], rng)
                played = played[played["block"].isin(rows["block"])]
                yield played.assign(participant=history.participant, condition=history.condition)


def _draws(rows: pd.DataFrame, arms: int) -> Floats:
    draws = facts.arm_values(rows, "draw", arms)
    return np.where(np.isnan(draws), facts.arm_values(rows, "shown", arms), draws)


def outcomes_by_mean(rows: pd.DataFrame, arms: int) -> Outcomes:
    """Group the observed rewards by block type, context and the chosen arm's true mean.

    They are kept apart because a safe arm and a risky arm differ in their noise.
    """
    rows = rows[facts.gives_feedback(rows)]
    means = np.where(facts.chosen_arms(rows, arms), facts.arm_values(rows, "mean", arms), 0).sum(axis=1)
    rewards = rows["reward"].to_numpy(float)
    places = _kinds(rows).assign(mean=means).groupby([*KINDS, "mean"]).indices
    return {key: rewards[indices] for key, indices in places.items() if len(indices) >= ENOUGH_OUTCOMES}


def _kinds(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.reindex(columns=KINDS).astype(object).fillna("")


def payouts(rows: pd.DataFrame, history: History, outcomes: Outcomes, rng: Generator) -> Floats:
    """Return each arm's reward on each trial: from the table, or else drawn like those observed."""
    means, draws = facts.arm_values(rows, "mean", history.arms), _draws(rows, history.arms)
    rewards = history.trials["reward"]
    noise = rewards - np.where(history.trials["chosen"] == 1, means, 0).sum(axis=1)
    made = means + rng.choice(noise[~np.isnan(noise)] if (~np.isnan(noise)).any() else [0], means.shape)
    for kind, places in _kinds(rows).groupby(KINDS).indices.items():
        for mean in np.unique(means[places]):
            if (*kind, mean) in outcomes:
                trials, arms = np.nonzero(means[places] == mean)
                made[places[trials], arms] = rng.choice(outcomes[*kind, mean], len(trials))
        amounts = np.unique(rewards[places][~np.isnan(rewards[places])])
        if len(amounts) == 2 and not ((means[places] < amounts[0]) | (means[places] > amounts[1])).any():
            wins = rng.random(means[places].shape) < (means[places] - amounts[0]) / np.ptp(amounts)
            made[places] = amounts[wins.astype(int)]
    if np.isnan(made).any():
        made = np.where(np.isnan(made), _from_neighbours(history, rng), made)
    is_whole = ~(np.isnan(draws) & (history.trials["offered"] == 1)).any()
    return draws if is_whole else np.where(np.isnan(made), draws, made)


def _from_neighbours(history: History, rng: Generator) -> Floats:
    """Return, for each trial and arm, one of the nearest rewards that the arm paid in that episode."""
    rewards, made = history.trials["reward"], np.empty((len(history.trials), history.arms))
    is_paid = ~np.isnan(rewards)
    for episode, arm in product(np.unique(history.episodes), range(history.arms)):
        trials = np.flatnonzero(is_within := history.episodes == episode)
        paid = np.flatnonzero(is_within & is_paid & (history.trials["chosen"][:, arm] == 1))
        paid = paid if len(paid) else np.flatnonzero(is_paid)
        places = np.searchsorted(paid, trials) + rng.integers(-NEIGHBOURS, NEIGHBOURS, len(trials))
        made[trials, arm] = rewards[paid[places.clip(0, len(paid) - 1)]] if len(paid) else np.nan
    return made


def replay(
    rows: pd.DataFrame,
    history: History,
    outcomes: Outcomes,
    learner: Learner,
    values: list[dict[str, float]],
    rng: Generator,
) -> pd.DataFrame:
    """Return the person's answered rows, with the learner's choices and rewards in place of theirs."""
    player = Player(learner, history.rule, values[0], rng)
    paid = payouts(rows, history, outcomes, rng).tolist()
    has_feedback, shows = ~np.isnan(history.trials["reward"]), ~np.isnan(history.trials["shown"])
    choices, rewards, seconds = [], [], []
    for place, offer in enumerate(offers(rows, history, learner)):
        if place == 0 or history.blocks[place] != history.blocks[place - 1]:
            player.start_block()
        if place == 0 or values[place] is not values[place - 1]:
            player.take(values[place])
        (arm,) = player.choose(offer)
        seen = offer.on_offer if shows[place].sum() > 1 else [arm]
        reward = paid[place][arm - 1] if has_feedback[place] else None
        player.learn(
            reward,
            {shown_arm: paid[place][shown_arm - 1] for shown_arm in seen} if has_feedback[place] else {},
        )
        choices.append(arm)
        rewards.append(reward)
        seconds.append(player.seconds)
    again: dict[str, Any] = {"choice": choices, "reward": np.array(rewards, float)}
    again |= {"go": np.subtract(choices, 1)} if "go" in rows else {}
    again |= {"rt_ms": 1000 * np.array(seconds, float)} if learner.is_timed else {}
    if shows.any():
        is_shown = np.where(
            shows.sum(axis=1, keepdims=True) > 1, shows, np.eye(history.arms)[np.subtract(choices, 1)] == 1
        )
        shown = np.where(is_shown & has_feedback[:, None], paid, np.nan)
        again |= {f"shown_{arm}": cells for arm, cells in enumerate(shown.T, 1)}
    return rows.assign(**again)

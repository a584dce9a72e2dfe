"""How much predictable behaviour a model misses: what a regression on the past adds to its predictions.

The regression has the model's own log odds as an offset, and is scored on people to whom it was not fitted.
It knows only a few traces of the past, so its gain is a lower bound.
"""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import optimize, special

from ...learners.contract import Floats
from ..fitting import Selection
from ..fitting.histories import History
from ..fitting.latents import traces
from ..statistics import SIGNIFICANCE, t_test

RATES = np.array([1, 0.5, 0.2, 0.05])
FOLDS, RIDGE = 5, 10.0
MAX_CELLS = 400_000
"""The limit on arms times choices. Above it, the regression takes evenly spaced choices."""


class Misses(NamedTuple):
    """Gains in log likelihood, in nats a choice, averaged over people."""

    explained: float
    """What the model gains over chance."""
    missed: float
    """What the regression gains over the model."""
    low: float
    high: float
    is_clear: bool


class _Choices(NamedTuple):
    """The regression's data. Each array has a row for each choice, and an entry for each option."""

    traces: Floats
    offsets: Floats
    chosen: Floats


def find_misses(selection: Selection, estimates: pd.DataFrame) -> Misses:
    """Measure how much a regression on past trials adds to a model's predictions.

    `estimates` has one model's estimates for each participant.
    """
    people, explained = [], []
    arms = max(history.arms for history in selection.histories)
    stride = 1 + arms * sum(history.n_trials for history in selection.histories) // MAX_CELLS
    for history, learner, rows in traces(selection, estimates):
        scored = np.flatnonzero(history.is_fitted)[::stride]
        probabilities = np.pad(rows["probabilities"], [(0, 0), (0, arms - history.arms)])
        people.append(_choices(history.widened(arms), probabilities, scored))
        nll = rows["choice_nll"]
        if learner.has_steps:  # the regression knows only the first choice
            nll = -np.log((rows["probabilities"] * history.trials["chosen"]).sum(axis=1))
        explained.append(np.mean(np.log(history.trials["actions"][scored]) - nll[scored]))
    gains = np.zeros(len(people))
    for fold in range(min(FOLDS, len(people))):
        others = [person for place, person in enumerate(people) if place % FOLDS != fold]
        weights = _fit(_Choices(*map(np.concatenate, zip(*others, strict=True))))
        for place in range(fold, len(people), FOLDS):
            gain = _nll(0 * weights, people[place])[0] - _nll(weights, people[place])[0]
            per_choice = arms if selection.choice_rule == "subset" else 1
            gains[place] = gain * per_choice / len(people[place].chosen)
    test = t_test(pd.Series(gains))
    return Misses(
        float(np.mean(explained)), gains.mean(), test.low, test.high, test.mean > 0 and test.p < SIGNIFICANCE
    )


def _choices(history: History, probabilities: Floats, scored: np.ndarray) -> _Choices:
    """Return the regression's data for the scored trials.

    Where subsets are chosen, each arm is a choice of its own between taking it and leaving it.
    """
    trials, chances = history.trials[scored], np.nan_to_num(probabilities[scored]).clip(1e-6, 1 - 1e-6)
    offsets = np.log(chances) if history.rule == "one" else special.logit(chances)
    found = np.concatenate([_traces(history)[scored], offsets[..., None]], axis=2)
    offsets = np.where(trials["offered"] == 1, offsets, -1e3)
    if history.rule == "one":
        return _Choices(found, offsets, trials["chosen"])
    taking = found.reshape(-1, found.shape[2]), offsets.ravel(), trials["chosen"].ravel()
    leaving = 0 * taking[0], 0 * taking[1], 1 - taking[2]
    return _Choices(*(np.stack(pair, axis=1) for pair in zip(taking, leaving, strict=True)))


def _traces(history: History) -> Floats:
    """Return, for each trial and arm, fading traces of its choices and rewards, and its novelty and place."""
    trials = history.trials
    rewards = (trials["reward"] - trials["q0"]) / history.units.reward_sd
    found = np.empty((len(trials), history.arms, 4 * len(RATES) + 2))
    by_episode: dict[int, tuple[Floats, Floats]] = {}
    for place, (episode, trial, reward) in enumerate(zip(history.episodes, trials, rewards, strict=True)):
        blank = np.zeros((4, history.arms, len(RATES))), np.zeros((history.arms, 1))
        (choices, payments, wins, values), counts = by_episode.setdefault(episode, blank)
        first = np.arange(history.arms)[:, None] == trial["offered"].argmax()
        found[place] = np.hstack([choices, payments, wins, values, 1 / np.sqrt(1 + counts), first])
        chosen, rates = trial["chosen"][:, None], trial["offered"][:, None] * RATES
        counts += chosen
        choices += rates * (chosen - choices)
        if not np.isnan(reward):
            payments += rates * (chosen * reward - payments)
            wins += chosen * rates * (np.sign(reward) - wins)
            values += chosen * rates * (reward - values)
    return found


def _nll(weights: Floats, choices: _Choices) -> tuple[float, Floats]:
    """Return the NLL of a conditional logit, and its gradient."""
    log_chances = special.log_softmax(choices.offsets + choices.traces @ weights, axis=1)
    errors = np.exp(log_chances) - choices.chosen
    nll: Any = -(choices.chosen * log_chances).sum()
    return nll, np.einsum("co,cot->t", errors, choices.traces)


def _fit(choices: _Choices) -> Floats:
    def penalised(weights: Floats) -> tuple[Any, Floats]:
        nll, gradient = _nll(weights, choices)
        return nll + RIDGE * weights @ weights / 2, gradient + RIDGE * weights

    return optimize.minimize(penalised, np.zeros(choices.traces.shape[2]), jac=True, method="L-BFGS-B").x

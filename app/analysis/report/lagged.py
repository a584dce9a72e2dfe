"""How each choice follows the last few rewards and choices, without any learner (Lau and Glimcher, 2005)."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy import special

from ...learners.contract import Floats
from ...tables import facts
from ..behaviour import over_participants, problems_of
from ..presentation.drawing import MUTED, add_legend, draw_conditions, new_panels
from ..presentation.parts import Part, Plot, Table
from .learning import BANDS
from .results import Results

LAGS, LEAST_CHOICES = 5, 40
PRIOR_SD = 2
"""The prior SD of each weight. It keeps the weights finite for someone who always stays."""
KINDS = ["Past reward", "Past choice"]


def regression(results: Results) -> Iterator[Part]:
    """Yield a figure and a table of the regression of choices on past rewards and past choices."""
    trials = results.trials[facts.is_answered(results.trials)]
    chosen, offered = facts.chosen_arms(trials, results.arms), facts.offered_arms(trials, results.arms)
    problems, is_scored = problems_of(trials, results.arms), facts.is_scored(trials)
    paid = trials["reward"].where(facts.gives_feedback(trials))
    spread = paid.groupby(trials["participant"]).transform("std").replace(0, np.nan)
    surprise = ((paid - paid.groupby(problems).transform("mean")) / spread).fillna(0).to_numpy()
    places = pd.Series(np.arange(len(trials))).groupby(problems)
    earlier = np.column_stack([places.shift(lag).fillna(-1).to_numpy(int) for lag in range(1, LAGS + 1)])
    rows = []
    for (condition, participant), their_rows in trials.groupby(["condition", "participant"]).indices.items():
        if len(their_rows := their_rows[is_scored[their_rows]]) >= LEAST_CHOICES:
            past = (chosen[earlier[their_rows]] * (earlier[their_rows] >= 0)[..., None]).transpose(0, 2, 1)
            predictors = np.concatenate([past * surprise[earlier[their_rows]][:, None], past], axis=2)
            weights = _conditional_logit(predictors, chosen[their_rows], offered[their_rows]).reshape(2, LAGS)
            rows += [
                (condition, participant, KINDS[kind], lag + 1, weight)
                for (kind, lag), weight in np.ndenumerate(weights)
            ]
    if not rows:
        return
    people = pd.DataFrame(rows, columns=["condition", "participant", "of", "lag", "weight"])
    curves = over_participants(people, people["weight"], "of", "lag")
    figure, panels = new_panels(KINDS, "Trials ago", "Weight on the log odds", columns=2)
    for axes, kind in zip(panels, KINDS, strict=True):
        draw_conditions(axes, curves[curves["of"] == kind], "lag")
        axes.axhline(0, color=MUTED, linewidth=1)
    add_legend(figure)
    yield Plot(
        "past-trials",
        figure,
        "A logistic regression for each participant, of the arm that they chose on what each arm paid (for "
        "one SD of reward) and whether it was chosen, in the last five trials with the same arms. Weights of "
        "reward that fall fast mean a high learning rate. Those of choice are above 0 for anyone who settles "
        f"on an arm, so they do not by themselves show a habit of staying. {BANDS}",
    )
    yield Table("past-trials", curves)


def _conditional_logit(predictors: Floats, chosen: facts.Flags, offered: facts.Flags) -> Floats:
    """Return the posterior mode of a conditional logit's weights, found by Newton's method.

    The axes of `predictors` are trial, arm and weight.
    """
    weights, ridge = np.zeros(predictors.shape[2]), np.eye(predictors.shape[2]) / PRIOR_SD**2
    for _ in range(50):
        chances = special.softmax(np.where(offered, predictors @ weights, -np.inf), axis=1)
        centred = (predictors - chances[:, None] @ predictors).reshape(-1, len(weights))
        information = centred.T @ (centred * chances.reshape(-1, 1)) + ridge
        step = np.linalg.solve(information, centred[chosen.ravel()].sum(axis=0) - ridge @ weights)
        weights += step / max(1, np.abs(step).max())
        if np.abs(step).max() < 1e-6:
            break
    return weights

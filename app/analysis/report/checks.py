"""Whether the fitted learners, left to play by themselves, behave as the participants did."""

import math
from collections.abc import Iterator, Mapping
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...errors import PolyarmError
from ...learners import Learner
from ...learners.player import Player
from ...tasks.task import ChoiceRule, State, Task
from ..behaviour import answered, arm_values, chose_best, over_participants
from ..presentation.drawing import INK, add_legend, count_along_x, draw_curve, line_style, new_panels
from ..presentation.parts import Part, Plot, Table
from .results import DoesNotApplyError, Results
from .rules import UNKNOWN, find_rules, recorded_draws

MOST_PARTICIPANTS = 50
LEAST_PLAYS = 30
"""Both for each condition and learner. With few participants, each one's trials are played several times."""
POINTS = 20
OBSERVED = "participants"


class Replay(NamedTuple):
    learner: Learner
    values: Mapping[str, float]
    trials: pd.DataFrame
    rules: Task | None
    seed: int


def simulated_curves(results: Results) -> Iterator[Part]:
    scored = results.selection.scored
    scored = scored[scored.index.isin(results.training.index) & scored["mean_1"].notna()]
    scored = scored[scored["participant"].isin(results.fits["participant"])]
    scored = scored[scored.groupby("condition")["participant"].transform(_order_seen) < MOST_PARTICIPANTS]
    if answered(scored).empty:
        raise DoesNotApplyError("no fitted trial gives the arms' means")
    replays = list(_plan(results, scored))
    played = results.options.workers.map(
        partial(_play, results.selection.choice_rule), replays, results.progress
    )
    size = math.ceil(scored["trial"].max() / POINTS)
    trials = pd.concat([scored.assign(source=OBSERVED, best=chose_best(scored)), *played], ignore_index=True)
    trials["trial"] = trials.groupby((trials["trial"] - 1) // size)["trial"].transform(
        lambda own: (own.min() + own.max()) / 2
    )
    curves = over_participants(trials, trials["best"], "source", "trial")
    yield _draw(curves, results.model_names, size)
    yield Table("fit-check", curves)
    yield Table(
        "fit-check-error",
        _errors(curves),
        "How far each simulated curve lies from the participants'. A lower RMSE is better. A bias above 0 "
        "means that the learner finds the best arm more often than they did.",
    )


def _order_seen(participants: pd.Series) -> pd.Series:
    return pd.Series(pd.factorize(participants)[0], participants.index)


def _plan(results: Results, scored: pd.DataFrame) -> Iterator[Replay]:
    learners = {model.name: model.learner for model in results.selection.models}
    for _, rows in scored.groupby("condition"):
        rules = find_rules(rows, results.design)
        if results.selection.choice_rule == "subset" and not rules:
            raise DoesNotApplyError(UNKNOWN)
        people = rows.groupby("participant")
        repeats = math.ceil(LEAST_PLAYS / people.ngroups)
        for row, fit in results.fits[results.fits["participant"].isin(people.groups)].iterrows():
            learner, trials = learners[fit["model"]], people.get_group(fit["participant"])
            values = {name: fit[name] for name in learner.declared}
            yield from (
                Replay(learner, values, trials, rules, row * repeats + each) for each in range(repeats)
            )


def _play(rule: ChoiceRule, replay: Replay) -> pd.DataFrame:
    """Play one participant's trials afresh. Where they timed out, so does the learner."""
    learner, values, trials, rules, seed = replay
    player = Player(learner, rule, values, np.random.default_rng(seed))
    shown = {}
    if "initial" in learner.needs:
        shown["initial"] = arm_values(trials, "initial")
    if "features" in learner.needs:
        shown["features"] = np.stack([arm_values(trials, "x1"), arm_values(trials, "x2")], axis=2)
    best, state = np.full(len(trials), np.nan), State()
    begins, missed = (trials["block"].diff() != 0).tolist(), trials["timed_out"].tolist()
    for index, draws in enumerate(recorded_draws(trials)):
        if begins[index]:
            player.start_block()
            state = {}
        if missed[index]:
            state = rules.time_out(draws, state).state if rules else state
            continue
        means = draws["means"]
        try:
            action = player.choose(
                {"arms": len(means)} | {name: each[index, : len(means)] for name, each in shown.items()}
            )
        except PolyarmError as error:
            raise DoesNotApplyError(str(error).partition(";")[0]) from error
        reward, _, state = (
            rules.pay(draws, state, action) if rules else (draws["rewards"][action[0] - 1], 0, state)
        )
        player.learn(reward)
        best[index] = any(means[arm - 1] == max(means) for arm in action)
    return trials[["condition", "participant", "trial"]].assign(source=learner.name, best=best)


def _errors(curves: pd.DataFrame) -> pd.DataFrame:
    means = curves.pivot(index=["condition", "trial"], columns="source", values="mean")
    gaps = means.drop(columns=OBSERVED).sub(means[OBSERVED], axis=0).rename_axis(columns="model").stack()
    by_model = gaps.dropna().groupby(["condition", "model"])
    return by_model.agg(rmse=lambda gap: np.sqrt((gap**2).mean()), bias="mean").reset_index()


def _draw(curves: pd.DataFrame, models: list[str], size: int) -> Plot:
    conditions = curves.groupby("condition")
    figure, panels = new_panels(
        list(conditions.groups), "Trial in the block", "Probability of choosing the best arm", sharey=True
    )
    for axes, (_, rows) in zip(panels, conditions, strict=True):
        draw_curve(axes, rows[rows["source"] == OBSERVED], "trial", color=INK, linewidth=2.4, label=OBSERVED)
        for number, name in enumerate(models):
            if len(curve := rows[rows["source"] == name]):
                axes.plot(curve["trial"], curve["mean"], label=name, **line_style(number))
        count_along_x(axes)
    add_legend(figure)
    capped = f" It takes each condition's first {MOST_PARTICIPANTS} participants."
    return Plot(
        "fit-check",
        figure,
        "Each learner plays the participants' own fitted blocks afresh, with their fitted parameters, and "
        "learns from its own choices. The closer its line to the black one, the better. The band is one "
        "standard error."
        + f" A point is the mean of {size} trials." * (size > 1)
        + capped * int(curves["n"].max() == MOST_PARTICIPANTS),
    )

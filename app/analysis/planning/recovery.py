"""Recovery: whether fitting gives back the learner and the parameters that were simulated."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ...learners import Learner
from ...progress import Progress, equal_stages, no_progress, stage
from ..fitting import Model
from ..fitting.comparison import lowest_aic
from ..options import Recovery
from ..pooling import pool
from ..presentation.drawing import house_style
from ..presentation.page import Page
from ..presentation.parts import Section
from .estimates import PAIR_COLUMNS, paired, parameter_parts, recovery_in_words, summary
from .figures import SIMULATED, draw_confusion
from .simulated_study import Plan
from .true_effects import with_changes


def recover(plan: Plan, asked: Recovery, progress: Progress = no_progress) -> Page:
    """Simulate people from each generating learner, fit every model to them, and return the page."""
    participants = asked.participants
    plan.check_size(participants * len(plan.generators))
    fitted, pairs, shares, bonuses = [], [], {}, []
    for learner, its_progress in zip(
        plan.generators, equal_stages(progress, len(plan.generators)), strict=True
    ):
        people = with_changes(plan, learner, plan.draw(learner, participants))
        played = plan.play_and_fit(learner, people, stage(its_progress, 0, 0.3 if asked.pool else 1))
        fits = played.fits.assign(simulated=learner.name)
        shares[learner.name] = lowest_aic(plan.by_model(fits, "aic")).mean()
        bonuses += played.bonuses
        fitted.append(fits)
        alike = [model for model in played.models if model.learner.base == learner.base and model.free]
        if asked.pool and alike:
            fits = _pooled(plan, learner, people, alike, stage(its_progress, 0.3, 1)).assign(
                simulated=learner.name
            )
        pairs += [paired(model, people, fits) for model in alike]
    matrix = pd.DataFrame(shares).T.rename_axis(index="simulated", columns="best")
    estimates = pd.concat([pd.DataFrame(columns=PAIR_COLUMNS), *pairs], ignore_index=True).infer_objects()
    results = {
        "confusion": matrix.stack().rename("share").reset_index(),
        "parameters": summary(estimates),
        "estimates": estimates,
        "fits": pd.concat(fitted, ignore_index=True),
    }
    results["designs"] = _design(plan, matrix, results["parameters"], float(np.mean(bonuses)))
    caption = (
        f"A row is {participants:,} simulated participants of one learner, shared among the learners that "
        "fitted them best."
    )
    with house_style():
        sections = [
            Section("Telling the learners apart", [draw_confusion(matrix, "Best fit, by AIC", caption)]),
            Section("Parameters", list(parameter_parts(results["parameters"], estimates))),
            Section("Methods", [f"{plan.method()} There were {participants:,} of each learner."]),
        ]
    return Page(
        f"Recovery: {plan.design.title}", _lead(matrix, results["parameters"]), sections, results, SIMULATED
    )


def _pooled(
    plan: Plan, learner: Learner, people: pd.DataFrame, models: list[Model], progress: Progress
) -> pd.DataFrame:
    """Simulate these people, and return their estimates from a hierarchical fit."""
    selection, names = (
        plan.select(plan.play(learner, people, no_progress)[0]),
        [model.name for model in models],
    )
    selection = replace(selection, models=[model for model in selection.models if model.name in names])
    return pool(selection, plan.workers, progress, checks_findings=False).participants.assign(
        which_at_bound=""
    )


def _design(plan: Plan, matrix: pd.DataFrame, parameters: pd.DataFrame, bonus_pennies: float) -> pd.DataFrame:
    """Return the one-row summary by which designs are compared.

    A learner that was not fitted counts as identified if its base learner, without the parts, fits best.
    """
    picked = pd.Series(
        [
            sum(
                share
                for best, share in row.items()
                if best == name or (name not in row and best == name.partition("+")[0])
            )
            for name, row in matrix.iterrows()
        ]
    )
    row = {
        "identified": picked.mean(),
        "least_identified": picked.min(),
        "parameters_recovered": parameters["recovered"].mean(),
        "trials": max(task.n_trials for task in plan.design.tasks.values()),
        "minutes": plan.minutes,
        "cost": round(plan.cost_of_one(bonus_pennies)) / 100,
    }
    return pd.DataFrame([row])


def _lead(matrix: pd.DataFrame, parameters: pd.DataFrame) -> str:
    sentences = [
        f"Simulated {name} is fitted best by {shares.idxmax()} {shares.max():.0%} of the time."
        for name, shares in matrix.iterrows()
        if len(shares) > 1
    ]
    return " ".join([*sentences, *recovery_in_words(parameters)])

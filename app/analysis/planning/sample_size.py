"""Power: how often a study of a given size finds what is there.

Fitting is the slow part, so a population is simulated and fitted once, and studies are drawn from it.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ...errors import Option, PolyarmError
from ...progress import Progress, equal_stages, no_progress
from ..options import Power
from ..presentation.drawing import house_style
from ..presentation.page import Page
from ..presentation.parts import Section, Table, listing
from .figures import SIMULATED, draw_power
from .questions import questions
from .resampling import REDRAWS, STUDIES, chance_of_success
from .simulated_study import Plan

MAX_PARTICIPANTS, MAX_SIZES = 2000, 12
ENOUGH = 0.8
SURE_BY = 1.645
"""The standard errors by which power must exceed ENOUGH: a one-sided 95% bound."""
COLUMNS = ["question", "trials", "participants", "power", "se", "cost", "effect_size"]


def power(plan: Plan, asked: Power, progress: Progress = no_progress) -> Page:
    """Estimate the power of each question at each sample size and length, and return the page."""
    planned, population = plan.design.task.trials, asked.population
    participants = asked.participants or Power().participants
    lengths = asked.trials or [planned]
    _check(plan, asked, participants)
    plans = {length: _resized(plan, length) for length in lengths}
    simulated = len(plan.models) + 2 * len(asked.differences) + bool(asked.effect_sizes)
    plans[max(plans)].check_size(population * len(plans) * simulated)
    rows = []
    for (length, resized), its_progress in zip(
        plans.items(), equal_stages(progress, len(plans)), strict=True
    ):
        for question in questions(resized, asked, its_progress):
            cost_of_one = resized.cost_of_one(question.bonus_pennies)
            for count in participants:
                rng = np.random.default_rng(plan.seed_for(question.name, length, count))
                chance = chance_of_success(question, count, rng)
                rows.append(
                    (
                        question.name,
                        length,
                        count,
                        *chance,
                        round(cost_of_one * count) / 100,
                        question.effect_size,
                    )
                )
    table = pd.DataFrame(rows, columns=COLUMNS)
    caption = (
        "Higher power is better, and SE is its error. Trials are those of a block; participants are all who "
        f"are recruited; the cost is in {plan.design.pay.currency}, with fees; the effect size is Cohen's d "
        "of the true values."
    )
    with house_style():
        sections = [
            Section("Power", [draw_power(table, ENOUGH), Table("power", table, caption)]),
            Section("Methods", list(_methods(plan, population))),
        ]
    largest = table[(table["trials"] == table["trials"].max()) & (table["participants"] == participants[-1])]
    design = largest.nsmallest(1, "power")[["trials", "participants", "power", "cost"]].assign(
        minutes=plans[max(plans)].minutes
    )
    lead = " ".join(_headlines(table, plan))
    results = {"power": table, "designs": design}
    return Page(
        f"Power: {plan.design.title}", lead, sections, results, SIMULATED, findings=list(plan.assumptions())
    )


def _resized(plan: Plan, length: int) -> Plan:
    if length == plan.design.task.trials:
        return plan
    resized = plan.with_settings({"task.trials": length})
    if resized.design.task.n_trials == plan.design.task.n_trials:
        raise PolyarmError(
            Option("trials"), ": this design's length does not follow task.trials; use ", Option("vary"), "."
        )
    return resized


def _check(plan: Plan, asked: Power, participants: Sequence[int]) -> None:
    if len(plan.models) < 2 and not (asked.differences or asked.effect_sizes):
        raise PolyarmError(
            "Power needs a question: give two learners, a difference between groups, or a formula with ",
            Option("effect_sizes"),
            ".",
        )
    if not 2 <= participants[0] <= participants[-1] <= MAX_PARTICIPANTS:
        raise PolyarmError(f"Give numbers of participants from 2 to {MAX_PARTICIPANTS:,}.")
    if max(len(participants), len(asked.trials)) > MAX_SIZES:
        raise PolyarmError(f"Give at most {MAX_SIZES} numbers of participants, and as many of trials.")


def _methods(plan: Plan, population: int) -> Iterator[str]:
    yield plan.method()
    pilot = ", each from another population that the pilot leaves possible" if plan.pilot else ""
    yield (
        f"For each learner and length, {STUDIES:,} studies were drawn, with replacement, from {population:,} "
        "simulated people. A study picks a learner if that wins in every condition, by the rule for "
        "separate fits in a report. It finds an effect if a report would state it: its interval leaves out 0 "
        "when widened for the number of the model's effects, and still does without guessers under each "
        "rival explanation. Those intervals are approximated from one hierarchical fit of all the simulated "
        "people for each rival. The simulated learner is taken to be the best-supported one. The error is "
        "the SD over "
        f"{REDRAWS} bootstrap samples of them{pilot}."
    )
    if others := [name for name in plan.design.conditions if name not in plan.conditions]:
        yield (
            f"Those in {listing(others)} are recruited and paid too, but not all these learners can be "
            "fitted there."
        )
    yield "The cost is the base pay, scaled by the number of trials, and the simulated people's mean bonus."


def _headlines(table: pd.DataFrame, plan: Plan) -> Iterator[str]:
    """Yield a sentence for each question, with the cheapest size that has enough power.

    A size is recommended only if the lower bound of its power is enough.
    """
    for question, rows in table.groupby("question", sort=False):
        least = (rows["power"] - SURE_BY * rows["se"]).clip(0)
        enough = rows[least >= ENOUGH]
        best: Any = enough.loc[enough["cost"].idxmin()] if len(enough) else rows.loc[least.idxmax()]
        size = f" (d = {best.effect_size:.2f})" if pd.notna(best.effect_size) else ""
        study = (
            f"{best.participants:,} recruits in all, with {best.trials:,} trials a block, give "
            f"{best.power:.0%} ± {best.se:.0%} at {plan.design.pay.written(best.cost * 100)}"
        )
        if len(enough):
            yield f"For {question}{size}, {study}: the cheapest size tried that is sure of {ENOUGH:.0%}."
        elif (rows["power"] >= ENOUGH).any():
            cure = "a larger pilot" if plan.pilot else "more simulated people"
            yield (
                f"For {question}{size}, no size tried is sure to reach {ENOUGH:.0%} power. At best, {study}, "
                f"which could be as little as {least.max():.0%}. Try larger sizes, or {cure}."
            )
        else:
            yield f"For {question}{size}, no size tried reaches {ENOUGH:.0%} power: at best, {study}."

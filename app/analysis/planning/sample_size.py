"""Power: how often a study of a given size finds what is there.

Fitting is the slow part, so a population is simulated and fitted once, and studies are drawn from it.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ...errors import Option, PolyarmError
from ..options import Power
from ..parallel import Progress, no_progress
from ..presentation.drawing import house_style
from ..presentation.page import Page
from ..presentation.parts import Section, Table, listing
from ..stages import equal_stages
from .figures import SIMULATED, draw_power
from .questions import questions
from .resampling import REDRAWS, STUDIES, chance_of_success
from .simulated_study import Plan

MAX_PARTICIPANTS, MAX_SIZES = 2000, 12
ENOUGH = 0.8
COLUMNS = ["question", "trials", "participants", "power", "se", "cost", "effect_size"]


def power(plan: Plan, asked: Power, progress: Progress = no_progress) -> Page:
    planned, population = plan.design.task.trials, asked.population
    participants = asked.participants or Power().participants
    lengths = asked.trials or sorted({-(-planned // 2), planned})
    _check(plan, asked, participants)
    plans = _resized(plan, lengths, is_asked=bool(asked.trials))
    simulated = len(plan.models) + 2 * len(asked.differences) + bool(asked.effect_sizes)
    plans[max(plans)].check_size(population * len(plans) * simulated)
    rows = []
    for (length, resized), its_progress in zip(
        plans.items(), equal_stages(progress, len(plans)), strict=True
    ):
        for question in questions(resized, asked, its_progress):
            each = resized.cost_of_one(question.bonus_pennies)
            for count in participants:
                rng = np.random.default_rng(plan.seed_for(question.name, length, count))
                chance = chance_of_success(question, count, rng)
                rows.append(
                    (question.name, length, count, *chance, round(each * count) / 100, question.effect_size)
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


def _resized(plan: Plan, lengths: Sequence[int], is_asked: bool) -> dict[int, Plan]:
    """Half the length is tried unasked only where blocks follow `trials`, as a schedule's do not."""
    plans, planned = {}, plan.design.task.trials
    for length in lengths:
        try:
            resized = plan if length == planned else plan.with_settings({"task.trials": length})
            if length != planned and resized.design.task.n_trials == plan.design.task.n_trials:
                raise PolyarmError(
                    Option("trials"),
                    ": this design's length does not follow task.trials; use ",
                    Option("vary"),
                    ".",
                )
            plans[length] = resized
        except PolyarmError:
            if is_asked:
                raise
    return plans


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
        "separate fits in a report. It finds an effect if the pooled "
        "interval leaves out 0 when widened for the number of the model's effects; that interval is "
        "approximated from one pooled fit of all the simulated people. The error is the SD over "
        f"{REDRAWS} bootstrap samples of them{pilot}."
    )
    if others := [name for name in plan.design.conditions if name not in plan.conditions]:
        yield (
            f"Those in {listing(others)} are recruited and paid too, but not all these learners can be "
            "fitted there."
        )
    yield "The cost is the base pay, scaled by the number of trials, and the simulated people's mean bonus."


def _headlines(table: pd.DataFrame, plan: Plan) -> Iterator[str]:
    for question, rows in table.groupby("question", sort=False):
        enough = rows[rows["power"] >= ENOUGH]
        best: Any = enough.loc[enough["cost"].idxmin()] if len(enough) else rows.loc[rows["power"].idxmax()]
        size = f" (d = {best.effect_size:.2f})" if pd.notna(best.effect_size) else ""
        study = (
            f"{best.participants:,} recruits in all, with {best.trials:,} trials a block, give "
            f"{best.power:.0%} ± {best.se:.0%} at {plan.design.pay.written(best.cost * 100)}"
        )
        if len(enough):
            yield f"For {question}{size}, {study}: the cheapest size tried that reaches {ENOUGH:.0%} power."
        else:
            yield f"For {question}{size}, no size tried reaches {ENOUGH:.0%} power: at best, {study}."

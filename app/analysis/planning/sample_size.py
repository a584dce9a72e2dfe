"""Power: how often a study of a given size finds what is there.

Fitting is the slow part, so a population is simulated and fitted once, and studies are drawn from it.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ...design.pay import pennies
from ...design.schema import Design
from ...errors import PolyarmError
from ..fitting import Model
from ..parallel import Progress, no_progress
from ..presentation.drawing import house_style
from ..presentation.page import Page
from ..presentation.parts import Plot, Section, Table
from ..stages import equal_stages
from .figures import draw_power
from .plan import Plan
from .resampling import LEVEL, REDRAWS, STUDIES, Question, chance_of_success, differ, picks_truth

PARTICIPANTS = (10, 20, 40, 80)
POPULATION = 200
MAX_PARTICIPANTS, MAX_SIZES = 2000, 12
ENOUGH = 0.8


class Difference(NamedTuple):
    model: Model
    parameter: str
    size: float


def power(
    plan: Plan,
    participants: Sequence[int] = (),
    trials: Sequence[int] = (),
    differences: Mapping[str, float] | None = None,
    population: int = POPULATION,
    progress: Progress = no_progress,
) -> Page:
    """`trials` are those of a block. `differences` are between two groups, as in `{"pg.eta": 0.02}`."""
    planned = plan.design.task.trials
    participants, trials = sorted(participants or PARTICIPANTS), sorted(trials or {-(-planned // 2), planned})
    shifts = [_difference(plan, target, size) for target, size in (differences or {}).items()]
    _check(plan, participants, trials, shifts, population)
    rows = []
    for length, own in zip(trials, equal_stages(progress, len(trials)), strict=True):
        resized = plan.with_trials(length)
        for question in _questions(resized, shifts, population, own):
            each = _cost_of_one(plan.design, resized.design, question.bonus_pennies)
            for count in participants:
                rng = np.random.default_rng(plan.seed_for(question.name, length, count))
                chance, error = chance_of_success(question, population, count, rng)
                rows.append((question.name, length, count, chance, error, round(each * count) / 100))
    table = pd.DataFrame(rows, columns=["question", "trials", "participants", "power", "se", "cost"])
    with house_style():
        sections = [
            Section("Power", _parts(table, plan.design)),
            Section("Methods", _methods(plan, population)),
        ]
    return Page(f"Power: {plan.design.title}", _lead(table, plan.design), sections, {"power": table})


def _difference(plan: Plan, target: str, size: float) -> Difference:
    known = {f"{model.name}.{name}": (model, name) for model in plan.models for name in model.free}
    matches = [key for key in known if target in (key, key.rpartition(".")[2])]
    if len(matches) != 1:
        raise PolyarmError(
            f"A difference in {target} cannot be tested; name one of {', '.join(matches or known)}."
        )
    return Difference(*known[matches[0]], size)


def _check(
    plan: Plan, participants: Sequence[int], trials: Sequence[int], shifts: list[Difference], population: int
) -> None:
    if len(plan.models) < 2 and not shifts:
        raise PolyarmError(
            "Power needs a question: give two learners or more, or a difference between groups."
        )
    if not 2 <= participants[0] <= participants[-1] <= MAX_PARTICIPANTS:
        raise PolyarmError(f"Give numbers of participants from 2 to {MAX_PARTICIPANTS:,}.")
    if max(len(participants), len(trials)) > MAX_SIZES:
        raise PolyarmError(f"Give at most {MAX_SIZES} numbers of participants, and as many of trials.")
    plan.with_trials(trials[-1]).check_size(population * len(trials) * (len(plan.models) + len(shifts)))


def _questions(
    plan: Plan, shifts: list[Difference], population: int, progress: Progress
) -> Iterator[Question]:
    stages = iter(equal_stages(progress, len(plan.models) + len(shifts)))
    for index, model in enumerate(plan.models):
        people = plan.draw(model.learner, population)
        fits = plan.fit(model.learner, people, next(stages))
        bonus = fits["total_reward"].map(plan.design.pay.bonus_pennies).mean()
        if len(plan.models) > 1:
            picks = partial(picks_truth, plan.wins(fits).to_numpy(), index)
            yield Question(f"picking {model.name} when it is true", picks, bonus)
        for _, name, size in (shift for shift in shifts if shift.model is model):
            # The same people with the same luck, so that the two populations differ in nothing else.
            shifted = plan.fit(model.learner, _shifted(people, model, name, size), next(stages))
            first, second = (
                rows.loc[rows["model"] == model.name, name].to_numpy() for rows in (fits, shifted)
            )
            yield Question(
                f"finding a difference of {size:g} in {model.name}.{name}",
                partial(differ, first, second),
                bonus,
            )


def _shifted(people: pd.DataFrame, model: Model, name: str, size: float) -> pd.DataFrame:
    parameter, values = model.learner.declared[name], people[name] + size
    kept = values.clip(parameter.low, parameter.high)
    if (kept - values).abs().mean() > 0.1 * abs(size):
        raise PolyarmError(
            f"Adding {size:g} to {model.name}.{name} takes too many people past its bounds "
            f"({parameter.low:g} to {parameter.high:g}); give a smaller difference, or one of the other sign."
        )
    return people.assign(**{name: kept})


def _cost_of_one(planned: Design, resized: Design, bonus_pennies: float) -> float:
    base = pennies(planned.pay.base) * resized.task.n_trials / planned.task.n_trials
    return (base + bonus_pennies) * (1 + planned.pay.fee_share)


def _parts(table: pd.DataFrame, design: Design) -> list[Plot | Table]:
    caption = (
        "Higher power is better, and SE is its simulation error. Trials are those of a block; participants "
        f"are those of both groups together; the cost is in {design.pay.currency}, with fees."
    )
    return [draw_power(table, ENOUGH), Table("power", table, caption)]


def _methods(plan: Plan, population: int) -> list[str]:
    return [
        plan.method(),
        f"For each learner and length, {STUDIES:,} studies were drawn, with replacement, from {population:,} "
        "simulated people. A study picks the learner that has the lowest AIC for the most participants. It "
        "finds a difference if a two-sided Mann–Whitney test of the estimates of two equal groups gives p < "
        f"{LEVEL}. The error is the SD over {REDRAWS} bootstrap samples of the simulated people; it is 0 if "
        "all of them agree.",
        "The cost is the base pay, scaled by the number of trials, and the simulated people's mean bonus.",
    ]


def _lead(table: pd.DataFrame, design: Design) -> str:
    sentences = []
    for question, rows in table.groupby("question", sort=False):
        if (enough := rows[rows["power"] >= ENOUGH]).empty:
            sentences.append(f"The chance of {question} is at most {rows['power'].max():.0%}.")
            continue
        best: Any = enough.loc[enough["cost"].idxmin()]
        sentences.append(
            f"For an {ENOUGH:.0%} chance of {question}, the cheapest size tried is {best.participants} "
            f"participants with {best.trials} trials a block, at {design.pay.written(best.cost * 100)}."
        )
    return " ".join(sentences)

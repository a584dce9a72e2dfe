"""What a study is meant to find, each with the simulated population from which studies are drawn."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...errors import PolyarmError
from ...learners.contract import Floats
from ...progress import Progress, equal_stages, stage
from ..fitting import Model
from ..fitting.comparison import beats_chance
from ..fitting.model import parameter_of
from ..options import Power
from ..pooling.effects import effects_of
from ..pooling.members import hierarchy_of
from ..pooling.variational import quick_fit
from .resampling import REDRAWS, PlannedTest, picks_truth
from .simulated_study import Plan
from .stating import FittedPopulation, Stating
from .true_effects import TrueEffects


class Difference(NamedTuple):
    model: Model
    parameter: str
    size: float


def read_difference(plan: Plan, target: str, size: float) -> Difference:
    """Return the group difference that a target such as `pg.eta` names.

    A bare name refers to the first model that has it, if all such models share one base learner.
    """
    known = {f"{model.name}.{name}": (model, name) for model in plan.models for name in model.free}
    matches = [key for key in known if target in (key, key.rpartition(".")[2])]
    if len({known[key][0].learner.base for key in matches}) != 1:
        raise PolyarmError(
            f"An effect on {target} cannot be tested; name one of {', '.join(matches or known)}."
        )
    return Difference(*known[matches[0]], size)


def questions(plan: Plan, asked: Power, progress: Progress) -> Iterator[PlannedTest]:
    """Simulate and fit the populations, and yield a test for each question of a power analysis."""
    people = {model.name: plan.draw(model.learner, asked.population) for model in plan.models}
    differences = [read_difference(plan, target, size) for target, size in asked.differences.items()]
    shifted = [_shifted(people[difference.model.name], difference) for difference in differences]
    stages = equal_stages(progress, (len(people) > 1) + len(differences) + bool(asked.effect_sizes))
    if asked.effect_sizes:
        model = read_difference(plan, parameter_of(next(iter(asked.effect_sizes))), 0).model
        truth = TrueEffects.of(plan, model, asked.effect_sizes)
        yield from _whether_effects_show(plan, model, people[model.name], truth, stages.pop(0))
    if len(people) > 1:
        yield from _which_learner(plan, people, asked.share, stages.pop(0))
    for difference, others, its_progress in zip(differences, shifted, stages, strict=True):
        yield _whether_groups_differ(plan, difference, people[difference.model.name], others, its_progress)


def _which_learner(
    plan: Plan, people: dict[str, pd.DataFrame], share: float, progress: Progress
) -> Iterator[PlannedTest]:
    stages = equal_stages(progress, len(people))
    played = [
        plan.play_and_fit(model.learner, people[model.name], its_progress)
        for model, its_progress in zip(plan.models, stages, strict=True)
    ]
    count, everyone = len(people), pd.concat(people.values())
    tables = [result.fits.assign(beats=beats_chance(result.fits)) for result in played]
    bic, aic, nll, beats = (
        np.concatenate([plan.by_model(fits, measure) for fits in tables]).reshape(len(everyone), -1, count)
        for measure in ("bic", "aic", "nll", "beats")
    )
    in_condition = np.array([everyone["condition"] == name for name in plan.conditions])
    bootstrap = np.hstack([_bootstrap(plan, model, people[model.name]) for model in plan.models])
    for truth, name in enumerate(people):
        mixture = np.repeat(
            np.where(np.arange(count) == truth, share, (1 - share) / (count - 1)), len(everyone) // count
        )
        yield PlannedTest(
            f"picking {name} when it is true" + (f" of {share:.0%}" if share < 1 else ""),
            in_condition * mixture,
            1 / len(plan.design.condition_names),
            partial(picks_truth, bic, aic, nll, beats[..., truth], truth),
            bootstrap,
            float(np.mean(played[truth].bonuses)),
        )


def _fitted(plan: Plan, model: Model, trials: pd.DataFrame, progress: Progress) -> FittedPopulation:
    selection = plan.select(trials)
    hierarchy = hierarchy_of(selection, next(other for other in selection.models if other.name == model.name))
    return FittedPopulation.of(selection, quick_fit(hierarchy, {}), plan.workers, progress)


def _whether_groups_differ(
    plan: Plan, difference: Difference, people: pd.DataFrame, shifted: pd.DataFrame, progress: Progress
) -> PlannedTest:
    # The same people with the same luck, so that the two populations differ in nothing else.
    model, name, size = difference
    first, bonuses = plan.play(model.learner, people, stage(progress, 0, 0.2))
    second, _ = plan.play(model.learner, shifted, stage(progress, 0.2, 0.4))
    second = second.assign(participant=second["participant"] + "+", condition="shifted")
    trials = pd.concat([first.assign(condition="as drawn"), second], ignore_index=True)
    population, spread = _fitted(plan, model, trials, stage(progress, 0.4, 1)), people[name].std()
    effect = next(
        candidate
        for candidate in effects_of(population.fit.hierarchy)
        if candidate.coordinate.parameter == name
    )
    return PlannedTest(
        f"finding a difference of {size:g} in {model.name}.{name}",
        np.repeat(np.eye(2), len(people), axis=1),
        len(plan.conditions) / len(plan.design.condition_names) / 2,
        stating := Stating(population, effect, size > 0),
        np.tile(_bootstrap(plan, model, people), 2),
        float(np.mean(bonuses)),
        size / spread if spread > 1e-12 else np.nan,
        stating.redrawn(),
    )


def _whether_effects_show(
    plan: Plan, model: Model, people: pd.DataFrame, truth: TrueEffects, progress: Progress
) -> Iterator[PlannedTest]:
    affected, scores_of_people = truth.applied(people, np.random.default_rng(plan.seed_for("effects")))
    trials, bonuses = plan.play(model.learner, affected, stage(progress, 0, 0.3))
    population = _fitted(
        plan, model, trials.join(scores_of_people, on="participant"), stage(progress, 0.3, 1)
    )
    hierarchy, effects = population.fit.hierarchy, effects_of(population.fit.hierarchy)
    for target, (parameter, term, size) in truth.sizes.items():
        effect = [
            candidate
            for candidate in effects
            if candidate.coordinate.parameter == parameter
            and {*candidate.coordinate.term, *hierarchy.term_of(candidate.predictor)} == term
        ][-1]
        scores_named = " and ".join(sorted(term - truth.factors.keys()))
        yield PlannedTest(
            f"finding an effect of {size:g} for {target}"
            + (f", with {scores_named} as a person's score" if scores_named else ""),
            np.ones((1, len(people))),
            len(plan.conditions) / len(plan.design.condition_names),
            stating := Stating(population, effect, size > 0, size),
            _bootstrap(plan, model, people),
            float(np.mean(bonuses)),
            redrawn=stating.redrawn(),
        )


def _bootstrap(plan: Plan, model: Model, people: pd.DataFrame) -> Floats:
    """Return Bayesian bootstrap weights of the simulated people, including a pilot's uncertainty."""
    rng = np.random.default_rng(plan.seed_for("redraws", model.name))
    weights = rng.exponential(size=(REDRAWS, len(people)))
    weights *= plan.population_of(model.learner).weights(people, REDRAWS) if model.name in plan.pilot else 1
    return weights / weights.mean(axis=1, keepdims=True)


def _shifted(people: pd.DataFrame, difference: Difference) -> pd.DataFrame:
    model, name, size = difference
    low, high = model.learner.declared[name].limits
    values = people[name] + size
    kept = values.clip(low, high)
    if (kept - values).abs().mean() > 0.1 * abs(size):
        raise PolyarmError(
            f"Adding {size:g} to {model.name}.{name} takes too many people past its bounds "
            f"({low:g} to {high:g}); give a smaller difference, or one of the other sign."
        )
    return people.assign(**{name: kept})

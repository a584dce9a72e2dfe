"""Recovery on the trials that people played, from their fitted population, by the report's own methods."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...errors import Option, PolyarmError
from ...progress import Progress, equal_stages, no_progress
from .. import fitting
from ..analysing import recipe_of, search_if_asked
from ..fitting import Selection
from ..fitting.comparison import contests, verdict, with_winners
from ..options import USUAL_STUDIES
from ..parallel import Workers
from ..pooling import pool
from ..pooling.effects import effect_draws, effects_of
from ..pooling.hierarchy import Hierarchy
from ..pooling.members import hierarchy_of
from ..pooling.sampling import Posterior, sample
from ..pooling.summaries import flat, people_rows
from ..presentation.drawing import house_style
from ..presentation.page import Page
from ..presentation.parts import Part, Section, Table, counted
from ..replaying import DEALT_ANEW, play_again, source_of_rewards
from .estimates import by_person, paired, parameter_parts, recovery_in_words, summary
from .figures import SIMULATED, draw_confusion

NO_WINNER = "no clear winner"


class Recovered(NamedTuple):
    lead: str
    parts: list[Part]
    tables: dict[str, pd.DataFrame]


class Refit(NamedTuple):
    winners: list[str]
    """The winning model of each group in which models are compared."""
    estimates: pd.DataFrame
    effects: pd.DataFrame


def recover_on_own_trials(
    selection: Selection, workers: Workers, progress: Progress = no_progress
) -> Recovered:
    """Simulate each model's fitted population on the table's own trials, and repeat the analysis."""
    check_can_recover(selection)
    studies, models = selection.settings.asked.recover, [model for model in selection.models if model.free]
    hierarchies = [hierarchy_of(selection, model) for model in models]
    fitted = zip(hierarchies, sample(hierarchies, workers, no_progress, roughly=True), strict=True)
    cases = list(product(fitted, range(studies)))
    winners, estimates, effects = [], [], []
    for ((hierarchy, posterior), number), its_progress in zip(
        cases, equal_stages(progress, len(cases)), strict=True
    ):
        its_progress(0, 1)
        refit = _simulate_and_fit(selection, hierarchy, posterior, number, workers)
        winners += [(hierarchy.model.name, winner) for winner in refit.winners]
        estimates.append(
            refit.estimates.assign(participant=refit.estimates["participant"] + f" in study {number + 1}")
        )
        effects.append(refit.effects)
    pairs = pd.concat(estimates, ignore_index=True)
    picks = pd.DataFrame(winners, columns=["simulated", "best"])
    matrix = pd.crosstab(picks["simulated"], picks["best"], normalize="index")
    names = [model.name for model in selection.models]
    matrix = matrix.reindex([model.name for model in models], columns=[*names, NO_WINNER], fill_value=0)
    tables = {
        "recovery-confusion": matrix.stack().rename("share").reset_index(),
        "recovery-parameters": summary(pairs),
        "recovery-estimates": pairs,
        "recovery-effects": _effects(pd.concat(effects, ignore_index=True)),
    }
    tables = {name: table for name, table in tables.items() if len(table)}
    parts = list(_parts(selection, matrix, tables))
    picked = [
        f"Where {name} is true, it wins {shares[name]:.0%} of the time, and another model "
        f"{shares.drop([name, NO_WINNER]).sum():.0%}."
        for name, shares in matrix.iterrows()
        if len(names) > 1
    ]
    return Recovered(" ".join([*picked, *recovery_in_words(tables["recovery-parameters"])]), parts, tables)


def recovery_page(selection: Selection, workers: Workers, progress: Progress = no_progress) -> Page:
    """Return the results of `recover_on_own_trials` as the page of `polyarm recover TABLE`."""
    selection = replace(
        selection,
        settings=selection.settings.asking(recover=selection.settings.asked.recover or USUAL_STUDIES),
    )
    if searched := search_if_asked(selection, workers):
        selection = searched.selection
    with house_style():
        lead, parts, tables = recover_on_own_trials(selection, workers, progress)
    title = "Recovery on the trials that were played"
    return Page(title, lead, [Section(title, parts)], tables, SIMULATED, recipe_of(selection))


def check_can_recover(selection: Selection) -> None:
    """Raise an error if no model has a free parameter, or if the trials cannot be replayed."""
    models, option = selection.models, Option("recover")
    if not (selection.histories and any(model.free for model in models)):
        raise PolyarmError(option, ": no model has anything to fit.")
    source = source_of_rewards(selection)
    if (
        not source
        or (source == DEALT_ANEW and selection.within)
        or any(model.learner.rating_rule for model in models)
    ):
        raise PolyarmError(
            option,
            ": these trials cannot be played again. That is so with ratings; and with subsets, two steps or "
            "a grid, unless there is a study file and no formula. Check the recovery of the design instead.",
        )


def _simulate_and_fit(
    selection: Selection, hierarchy: Hierarchy, posterior: Posterior, number: int, workers: Workers
) -> Refit:
    model, rng = hierarchy.model, np.random.default_rng(number)
    population = flat(posterior.population).mean(axis=0)
    coefficients, sds = hierarchy.split(population)
    people = rng.normal(hierarchy.data.predictors @ coefficients.T, sds.T[hierarchy.data.conditions])
    truth = pd.DataFrame(people_rows(selection, hierarchy, posterior._replace(people=people[None, None])))
    trials = pd.concat(play_again(selection, truth, rng, selection.trials)).assign(excluded="", overruled=1)
    again = _with_trials(selection, trials)
    fits = fitting.fit(again, workers=workers)
    comparison, estimates, effects = fitting.compare(fits), fits, pd.DataFrame()
    if selection.is_pooled:
        pooled = pool(again, workers, checks_findings=False)
        comparison = with_winners(comparison.merge(pooled.evidence, how="left"))
        estimates, effects = pooled.participants.assign(which_at_bound=""), pooled.effects
        true = [
            (effect.coordinate.parameter, effect.name, effect_draws(hierarchy, effect, population))
            for effect in effects_of(hierarchy)
        ]
        effects = (
            pd.DataFrame(true, columns=["parameter", "effect", "true"])
            .assign(model=model.name)
            .merge(effects)
        )
    verdicts = [verdict(rows) for rows in contests(comparison) if model.name in set(rows["model"])]
    winners = [outcome.leader if outcome.doubt in ("", "alone") else NO_WINNER for outcome in verdicts]
    pairs = paired(model, by_person(model, truth), estimates.assign(simulated=model.name))
    return Refit(winners, pairs, effects)


def _with_trials(selection: Selection, trials: pd.DataFrame) -> Selection:
    """Return a selection with the same models and settings, but other trials."""
    again = fitting.select(trials, selection.settings.asking(by=selection.by), selection.covariates)
    again = again.with_histories([model.learner for model in selection.models])
    within = {predictor.name: predictor for predictor in again.within}
    return replace(again, models=[replace(model, within=within) for model in selection.models])


def _effects(effects: pd.DataFrame) -> pd.DataFrame:
    if effects.empty:
        return effects
    effects = effects.assign(
        covered=effects["true"].between(effects["low"], effects["high"]),
        clear_of_0=(effects["low"] > 0) | (effects["high"] < 0),
    )
    measures = ["true", "mean", "covered", "clear_of_0"]
    return effects.groupby(["model", "parameter", "effect"], sort=False)[measures].mean().reset_index()


def _parts(selection: Selection, matrix: pd.DataFrame, tables: dict[str, pd.DataFrame]) -> Iterator[Part]:
    studies, is_pooled = selection.settings.asked.recover, selection.is_pooled
    yield (
        f"For each model, we simulated {studies:,} stud{'y' if studies == 1 else 'ies'} of "
        f"{counted(len(selection.histories), 'participant')}, drawn from its population as a hierarchical "
        f"fit to this table found it. {source_of_rewards(selection)} Each study was analysed as this table "
        f"was: by {'hierarchical fits and LOOIC' if is_pooled else 'separate fits, AIC and BIC'}, with the "
        "same rule for a winner."
    )
    if len(selection.models) > 1:
        caption = f"A row is {studies:,} simulated studies of one model, by the model that won in each group."
        yield draw_confusion(matrix, "Winner", caption)._replace(name="recovery-confusion")
    for part in parameter_parts(tables["recovery-parameters"], tables["recovery-estimates"]):
        yield part._replace(name=f"recovery-{part.name}") if isinstance(part, Table) else part
    yield from (Table(name, tables[name]) for name in ("recovery-confusion", "recovery-estimates"))
    if "recovery-effects" in tables:
        yield Table(
            "recovery-effects",
            tables["recovery-effects"],
            "Each effect as it was simulated, on the unbounded scale, and its mean estimate. The shares are "
            "of studies whose 95% interval held the true value, and whose interval left out 0.",
        )

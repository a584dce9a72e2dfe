"""What was read and what will be fitted, a sentence a line."""

import re
from collections.abc import Iterator
from itertools import combinations

import numpy as np
import pandas as pd

from ...design.formulas import derivation
from ...importing.cells import some
from ...importing.sheets import column_key
from ...learners.learner import possible_needs
from ...tables import facts
from ...tables.trial_table import is_ours
from ..presentation.parts import counted, listing
from .model import Model
from .selection import Selection


def summarise(selection: Selection) -> list[str]:
    """Return sentences on the table that was read and the models that will be fitted."""
    return [*summarise_table(selection), *_models(selection)]


def understanding(selection: Selection) -> list[str]:
    """Return one person's first trials and then the summary. Reports must not show those trials."""
    shown = selection.first_trials
    return [*((*shown.lines(), "") if shown else ()), *summarise(selection)]


def _trials(selection: Selection) -> Iterator[str]:
    trials, kept, fitted = selection.trials, selection.kept, selection.fitted
    arms = " or ".join(map(str, sorted({history.arms for history in selection.histories})))
    among = " among those on offer" if "offered_1" in trials else ""
    rule = "one is picked" if selection.choice_rule == "one" else "any subset is chosen"
    sizes = [
        counted(trials[column].nunique(), column)
        for column in ("participant", "block", "context")
        if column in trials
    ]
    yield f"Read {', '.join(sizes)}{f', {arms} arms of which {rule}{among}' if arms else ''}."
    asked, scored = selection.is_in_blocks, selection.is_scored
    answered, free = facts.is_answered(fitted), facts.is_free(fitted) & asked
    skipped = {
        "excluded": len(trials) - len(kept),
        "in other blocks": len(kept) - len(fitted),
        "in earlier blocks, and only learned from": (~selection.is_in_blocks).sum(),
        "missed or timed out": (asked & ~answered).sum(),
        "forced, and only learned from": (asked & answered & ~free).sum(),
        "in the test phase": (free & ~scored & facts.is_test(fitted)).sum(),
        "only learned from, as asked": (free & facts.is_scored(fitted) & ~scored).sum(),
    }
    reasons = ", ".join(f"{count:,} {reason}" for reason, count in skipped.items() if count)
    yield (
        f"{counted(scored.sum(), 'trial')} scored, {len(trials) - scored.sum():,} "
        f"skipped{reasons and ': '}{reasons}."
    )
    if unpaid := (scored & ~facts.gives_feedback(fitted)).sum():
        yield f"Of those scored, {unpaid:,} had no reward, and so were not learned from."
    if _has_contexts_of_each_sign(fitted) and selection.by != "context":
        yield (
            "Some contexts only gain and others only lose. To give each its own parameters and starting "
            "value, fit by context."
        )
    read = {column_key(name) for name in (selection.by, *selection.settings.variables, "loss", "go")}
    read |= {"state"} if facts.has_steps(trials) else set()
    read |= {"tile_x", "tile_y"} if facts.is_grid(trials) else set()
    read |= {"rating"} if any(model.learner.rating_rule for model in selection.models) else set()
    unused = [name for name in map(str, trials) if not (is_ours(name) or _keys_of(name) & read)]
    if unused:
        yield f"Columns that no fit reads: {some(unused)}."


def _keys_of(heading: str) -> set[str]:
    return {column_key(heading), re.sub(r"_\d+$", "", column_key(heading))}


def _has_contexts_of_each_sign(trials: pd.DataFrame) -> bool:
    if "context" not in trials:
        return False
    rewards = trials["reward"].groupby(trials["context"])
    gains, loses = rewards.max() > 0, rewards.min() < 0
    return bool(gains.any() and loses.any() and not (gains & loses).any())


def _people(selection: Selection) -> Iterator[str]:
    trials, fitted = selection.trials, {history.participant for history in selection.histories}
    for reason, count in (
        trials[trials["excluded"] != ""].groupby("excluded")["participant"].nunique().items()
    ):
        yield f"Excluded as {reason}: {counted(count, 'participant')}."
    if unscored := selection.kept["participant"].nunique() - len(fitted):
        yield f"Left out for want of a trial to score: {counted(unscored, 'participant')}."
    if selection.by:
        yield f"Each participant has their own parameters for each {selection.by}: {some(selection.levels)}."
    if carried := carried_over(selection):
        yield f"A change of {listing(carried, 'or')} does not itself start learning afresh."


def carried_over(selection: Selection) -> list[str]:
    """Return the factors whose level changes within an episode of learning."""
    rows = selection.fitted
    episodes = rows.groupby(facts.episodes(rows))
    factors = [
        predictor.name
        for predictor in selection.within
        if predictor.levels and not derivation(predictor.name)[0]
    ]
    return [name for name in factors if episodes[name].nunique().max() > 1]


def summarise_table(selection: Selection) -> list[str]:
    return [*selection.notes, *_trials(selection), *_people(selection)]


def _models(selection: Selection) -> Iterator[str]:
    if design := selection.settings.design:
        yield f'Whatever was not asked for is taken from the study file of "{design.title}".'
        if selection.settings.asked.only_as_given:
            yield "As asked, its formulas, levels, scored trials and priors are left out."
    usual = "" if selection.settings.learners else ", the usual ones for such a table"
    names = ", ".join(model.name for model in selection.models)
    yield f"Models: {names}{usual}, on {selection.settings.blocks_in_words()}."
    if selection.settings.asked.search:
        yield "The model that the search finds is fitted beside them."
    if formulas := selection.followed:
        yield f"Formulas: {'; '.join(formulas)}."
    if effects := selection.settings.asked.effects:
        yield f"Effects asked for: {', '.join(effects)}."
    for text in (formula for formula in selection.settings.formula_texts if formula not in formulas):
        yield f'The formula "{text}" is not used, since its parameter is held at one value.'
    yield from time_limit_in_words(selection)
    for model in selection.models:
        if held := held_values(selection, model):
            yield f"{model.name} has {listing(held)}."
        yield from _ill_suited(selection, model) if selection.histories else ()
        lacking = [
            (history.participant, model.learner.needs - history.provides) for history in selection.histories
        ]
        if lacking := [(participant, needs) for participant, needs in lacking if needs]:
            people = counted(len(dict(lacking)), "participant")
            need = model.learner.wordings[min(lacking[0][1])]
            yield f"{model.name} is not fitted to {people} without {need}."


def _ill_suited(selection: Selection, model: Model) -> Iterator[str]:
    needs, learner = possible_needs(), model.learner
    reasons = [
        f"is meant for {needs[need]}" for need in sorted(learner.united("MEANT_FOR") - selection.provides)
    ]
    reasons += [
        f"is not meant for {needs[need]}" for need in sorted(learner.united("UNFIT_FOR") & selection.provides)
    ]
    if reasons:
        yield f"{model.name} {listing(reasons)}, so here it may be no more than a simpler model."


def time_limit_in_words(selection: Selection) -> Iterator[str]:
    """Yield a sentence on how models of response times score trials without a response, if any."""
    histories = selection.histories if any(model.learner.is_timed for model in selection.models) else []
    missed = sum(history.missed.n_trials for history in histories if history.missed)
    no_gos = sum(int((history.variables["_waited"][history.is_fitted] > 0).sum()) for history in histories)
    if missed or no_gos:
        limits = {
            selection.settings.time_limit_of(name) or 0 for name in selection.kept["condition"].unique()
        }
        kinds = [
            counted(count, noun) for count, noun in [(missed, "missed trial"), (no_gos, "no-go")] if count
        ]
        yield (
            f"Models of response times also score {listing(kinds)} by the probability of no response within "
            f"{listing([f'{1000 * limit:,g}' for limit in sorted(limits) if limit], 'or')} ms."
        )


def held_values(selection: Selection, model: Model) -> list[str]:
    """Return a phrase for each value that is not fitted, as in "q0 = 0.5 in gain, -0.5 in loss"."""
    places: dict[str, dict[str, float]] = {}
    for history in {history.condition: history for history in selection.histories}.values():
        for name, value in model.held(history.units).items():
            places.setdefault(name, {})[history.condition] = value
    if np.isnan(list(places.get("q0", {}).values())).any():
        places["q0"] = _starts(selection)
    places |= {name: {"": value} for name, value in model.fixed.items()}
    return [
        f"{name} = {max(by_place.values()):.4g}"
        if len(set(by_place.values())) == 1
        else f"{name} = {', '.join(f'{value:.4g} in {place}' for place, value in by_place.items())}"
        for name, by_place in places.items()
    ]


def _starts(selection: Selection) -> dict[str, float]:
    """Return the starting values, keyed by the condition, block type or level by which they differ."""
    rows = np.concatenate([history.rows for history in selection.histories])
    starts = pd.Series(np.concatenate([history.trials["q0"] for history in selection.histories]), rows)
    names = [name for name in dict.fromkeys(["block_type", *selection.groups]) if name in selection.trials]
    for size in range(1, len(names) + 1):
        for some_names in combinations(names, size):
            groups = starts.groupby([selection.trials[name][rows] for name in some_names])
            if groups.nunique().max() == 1:
                return {"/".join(map(str, key)): starts.iloc[0] for key, starts in groups}
    return {f"some blocks ({number})": start for number, start in enumerate(starts.unique(), 1)}

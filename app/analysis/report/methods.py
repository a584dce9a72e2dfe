"""A Methods section that could be pasted, made from the settings that were really used."""

import re
from collections.abc import Iterator
from importlib.metadata import version

import pandas as pd

from ...design.schema import Design
from ...learners.part_names import part_named
from ...tables import facts
from ..fitting import Selection
from ..fitting.summary import carried_over, time_limit_in_words
from ..pooling.hierarchy import MEAN_PRIOR_SD
from ..pooling.sampling import CHAINS, DRAWS
from ..presentation.parts import Part, Table, counted, listing
from ..winner import kind_of_group
from . import equations
from .comparison import rule
from .designs.task_in_words import task_in_words
from .layout_in_words import layout_in_words
from .plugin_reports import plugin_report
from .results import Results

REASONS = {
    "low_effort": "for low effort",
    "timeouts": "for too many missed trials",
    "inattentive": "for failing attention checks",
    "fast_responses": "for responding too fast",
    "too_fast": "whose runs were impossibly fast",
    "unfinished": "who did not finish",
    "experimenter": "by the experimenter's judgement",
}


def paragraphs(results: Results) -> Iterator[Part]:
    """Yield the paragraphs of the Methods section, and a table of the study's settings."""
    yield " ".join(_participants(results.selection))
    yield " ".join(_task(results))
    yield from equations.paragraphs(results.selection)
    yield " ".join([*_fitting(results), *_comparing(results)])
    if results.pooled:
        yield " ".join(_pooling(results))
    if results.design:
        yield Table("settings", _settings(results.design))


def _participants(selection: Selection) -> Iterator[str]:
    trials, rules = selection.trials, selection.settings.rules
    sizes = selection.kept.groupby("condition")["participant"].nunique()
    gone = trials[~trials["participant"].isin(selection.kept["participant"])]
    reasons = gone.groupby("participant")["excluded"].first().value_counts()
    why = listing(
        [f"{count:,} {REASONS.get(reason, f'as {reason}')}" for reason, count in reasons.items()] or ["none"]
    )
    excluded = "wholly excluded" if len(gone) + len(selection.kept) < len(trials) else "excluded"
    groups = listing([f"{count:,} in {condition}" for condition, count in sizes.items()])
    yield (
        f"Of {counted(trials['participant'].nunique(), 'participant')}, we {excluded} {why}, which left "
        f"{selection.kept['participant'].nunique():,}{f' ({groups})' if len(sizes) > 1 else ''}."
    )
    if idle := selection.kept["participant"].nunique() - len(selection.histories):
        yield f"Of those, {idle:,} had no choice to score, and could not be fitted."
    partly = trials.drop(gone.index).drop(selection.kept.index)
    for reason, rows in partly.groupby("excluded"):
        yield (
            f"From {rows['participant'].nunique():,} of those, we left out {counted(len(rows), 'trial')} "
            f"{REASONS.get(str(reason), f'as {reason}')}."
        )
    if selection.by:
        levels = [len(history.by_level(selection.by)) for history in selection.histories]
        if (whole := levels.count(len(selection.levels))) < len(levels):
            yield f"Only {whole:,} had trials of every {selection.by}."
    if rules.min_clicks_per_trial and "clicks" in trials:
        yield f"The criterion for low effort was fewer than {rules.min_clicks_per_trial:g} clicks a trial."
    if rules.max_timeout_share < 1:
        yield f"The criterion for missed trials was more than {100 * rules.max_timeout_share:g}% of them."
    if rules.max_fast_share < 1 and "rt_ms" in trials:
        yield (
            f"The criterion for fast responding was more than {100 * rules.max_fast_share:g}% of trials in "
            f"under {rules.fast_ms:g} ms."
        )


def _task(results: Results) -> Iterator[str]:
    trials, design = results.training, results.design
    arms = " or ".join(map(str, sorted({history.arms for history in results.selection.histories})))
    action = "one" if results.selection.choice_rule == "one" else "any subset"
    offered = ", among those on offer" if "offered_1" in trials else ""
    rows = results.selection.kept[~facts.is_test(results.selection.kept)]
    lengths = rows.groupby([rows["participant"], facts.played_blocks(rows)]).size()
    blocks = lengths.groupby("participant").size()
    yield (
        f"Participants chose {action} of {arms} arms{offered}, in {_up_to(blocks, 'block')} of "
        f"{_up_to(lengths, 'trial')}."
    )
    if not pd.api.types.is_numeric_dtype(rows["block"]) and blocks.max() > 1:
        yield "Blocks are numbered in the order in which each participant played them, whatever their names."
    if not design:
        yield from layout_in_words(trials)
        return
    describe = getattr(plugin_report(trials, design), "method", None)
    told: dict[str, list[str]] = {}
    for condition, task in design.tasks.items():
        for sentence in filter(None, re.split(r"(?<=\.) (?=[A-Z])", task_in_words(task, describe))):
            told.setdefault(sentence.strip(), []).append(condition)
    for sentence, conditions in told.items():
        is_shared = len(conditions) == len(design.tasks)
        yield sentence if is_shared else f"In {listing(conditions)}, {sentence[0].lower()}{sentence[1:]}"


def _fitting(results: Results) -> Iterator[str]:
    selection, fitted = results.selection, results.selection.fitted
    by_level = (
        f", with parameters of their own for each {selection.by.replace('_', ' ')}" if selection.by else ""
    )
    yield (
        f"With Polyarm {version('polyarm')}, we fitted {counted(len(selection.models), 'learning model')} "
        f"to each participant's choices in {selection.settings.blocks_in_words().replace('-', '–')}"
        f"{by_level}, "
        "by maximum likelihood "
        f"({counted(sum(history.n_trials for history in selection.histories), 'choice')} in all). "
        "Nelder–Mead was started from the best points of a quasi-random grid."
    )
    for further in dict.fromkeys(filter(None, (model.learner.also_explains for model in selection.models))):
        names = [model.name for model in selection.models if model.learner.also_explains == further]
        if "second_arms" not in selection.provides:
            further = further.removeprefix("second choices").removeprefix(" and ")
        if further:
            yield f"The likelihood of {listing(names)} also took in the {further}."
    is_apart = not any(model.learner.sees_contexts for model in selection.models)
    yield (
        "Learning started afresh with each block"
        + (" that did not carry on" if "carry_on" in fitted and (fitted["carry_on"] == 1).any() else "")
        + (" of training" if facts.is_test(fitted).any() else "")
        + (", and went on apart in each context." if "context" in fitted and is_apart else ".")
    )
    if formulas := selection.followed:
        yield f"Parameters followed {listing(formulas)} on their unbounded scales; the rest were constant."
    if carried := carried_over(selection):
        yield f"What was learned carried over from one {listing(carried, 'or')} to the next."
    if asked := selection.settings.asked.score:
        which = listing([f"{column} was {listing(values, 'or')}" for column, values in asked.items()])
        yield f"We scored only the choices where {which}, and the learners learned from all."
    scored, is_test = selection.is_scored, facts.is_test(fitted)
    yield from (timed := list(time_limit_in_words(selection)))
    missed = (
        "not learned from, and no other model scored them" if timed else "neither scored nor learned from"
    )
    for sentence, rows in {
        "Blocks that carried on into those were learned from but not scored.": ~selection.is_in_blocks,
        f"Missed trials were {missed}.": ~facts.is_answered(fitted),
        "Forced choices were learned from but not scored.": facts.is_forced(fitted),
        "Choices without feedback were scored but not learned from.": scored & ~facts.gives_feedback(fitted),
        "Test choices were not fitted, but predicted from what had been learned.": is_test
        & ~scored
        & facts.is_free(fitted),
    }.items():
        if rows.any():
            yield sentence


def _comparing(results: Results) -> Iterator[str]:
    if len(results.model_names) > 1:
        within = (
            f" within each {kind_of_group(results.selection)}"
            if results.fits["condition"].nunique() > 1
            else ""
        )
        yield (
            f"Models were compared{within} by AIC and BIC, and by random-effects model selection on −BIC/2 "
            "with a Dirichlet prior of ones (Rigoux et al., 2014)."
        )
        yield rule(results)
    if searched := results.analysed.searched:
        yield (
            f"We chose {searched.best} from {searched.steps['model'].nunique():,} models after seeing the "
            "data, by a stepwise search that added, dropped and swapped mechanisms by the log evidence of "
            "a hierarchical fit, in a variational approximation."
        )
    if results.selection.settings.asked.cross_validate:
        yield "For cross-validation, each block was scored under the fit to that participant's other blocks."


def _pooling(results: Results) -> Iterator[str]:
    assert results.pooled
    hierarchies = [hierarchy for hierarchy, _ in results.pooled.sampled]
    each_condition = (
        ", with a mean and an SD for each condition" if len(hierarchies[0].conditions) > 1 else ""
    )
    yield (
        "We also fitted each model hierarchically. On an unbounded scale (logistic for a rate, logarithmic "
        f"for a positive parameter), people's parameters were normally distributed{each_condition}. Each "
        "mean had a N(0, 1.5²) prior, and each SD a half-N(0, 1) prior."
    )
    for hierarchy in hierarchies:
        if scales := [scale.in_words(name) for name, scale in hierarchy.scales.items()]:
            yield f"For {hierarchy.model.name}, those scales were {listing(scales)}."
    others = {
        f"{name}, N({mean:.3g}, {sd:.3g}²) and half-N(0, {scale.width:.3g}²)".replace("(-", "(−")
        for hierarchy in hierarchies
        for name, scale in hierarchy.scales.items()
        for mean, sd in [hierarchy.prior_of(name)]
        if (mean, sd, scale.width) != (0, MEAN_PRIOR_SD, 1)
    }
    if others:
        yield f"The exceptions were {'; '.join(sorted(others))}."
    within = list(
        dict.fromkeys(
            name
            for hierarchy in hierarchies
            for coordinate in hierarchy.coordinates
            for name in coordinate.term
        )
    )
    if within:
        yield f"Each person had their own change with {listing(within)}, drawn from the population."
    if names := [*dict.fromkeys(name for hierarchy in hierarchies for name in hierarchy.between), *within]:
        yield (
            f"Effects of {listing(names)} had normal priors around 0, of the same scale as that of the SD, "
            "with any number standardised. We state an effect only for the model with the lowest LOOIC, if "
            "it passes Holm's test over that model's effects at 5%, with each p-value from the posterior's "
            "mean and SD."
        )
    if centred := [predictor.name for predictor in results.selection.within if not predictor.levels]:
        yield f"We centred {listing(centred)} within each person."
    if rivals := results.pooled.rivals:
        added = [part_named(name).TITLE for name in rivals.parts]
        yield (
            "To be stated, a finding also had to keep a 95% interval clear of 0 without the participants who "
            "do not beat chance, when every parameter was given every predictor"
            + (f", and when each of these was added in turn: {'; '.join(added)}" if added else "")
            + ". It had to do so under the best-supported combination of those too, and a mechanism that by "
            "itself fitted decisively worse was tried on top of that combination. Those refits used a "
            "Gaussian variational approximation, and none of their other effects was tested."
        )
    groups = results.pooled.groups
    yield (
        f"We drew {CHAINS} chains of {DRAWS:,} samples by adaptive Metropolis-within-Gibbs; the largest "
        f"R-hat was {groups['r_hat'].max():.3f} and the smallest bulk effective sample size "
        f"{groups['ess'].min():,.0f}. Intervals are central 95% ones. LOOIC leaves out one participant at a "
        "time, with their own parameters integrated out, by Pareto-smoothed importance sampling (Vehtari et "
        "al., 2017)."
    )
    yield from results.pooled.warnings


def _settings(design: Design) -> pd.DataFrame:
    rows = [
        (name, key, str(value))
        for name, task in design.tasks.items()
        for key, value in task.model_dump().items()
    ]
    return pd.DataFrame(rows, columns=["condition", "setting", "value"])


def _up_to(counts: pd.Series, noun: str) -> str:
    most = counted(counts.max(), noun)
    return f"up to {most}" if counts.nunique() > 1 else most

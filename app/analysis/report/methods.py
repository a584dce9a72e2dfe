"""A methods paragraph, made from the settings that were really used."""

from collections.abc import Iterator
from importlib.metadata import version

from ...design.schema import Design
from ..fitting import Model, Selection
from ..presentation.parts import counted, listing
from .results import Results


def paragraphs(results: Results) -> Iterator[str]:
    selection = results.selection
    yield " ".join([*_task(results), *_exclusions(selection)])
    yield " ".join([*_fitting(selection), *_comparing(results)])
    if results.design:
        yield _settings(results.design)


def _task(results: Results) -> Iterator[str]:
    trials, runs = results.training, results.selection.runs
    arms = " or ".join(map(str, sorted({run.arms for run in runs})))
    action = "one" if results.selection.choice_rule == "one" else "any subset"
    blocks = trials.groupby("participant")["block"].nunique()
    lengths = trials.groupby(["participant", "block"]).size()
    yield (
        f"Participants chose {action} of {arms} arms, in {'up to ' * (blocks.nunique() > 1)}"
        f"{counted(blocks.max(), 'block')} of {'up to ' * (lengths.nunique() > 1)}"
        f"{counted(lengths.max(), 'trial')}."
    )
    if any(run.test_arms.any() for run in runs):
        yield "Test choices, made without feedback, were not fitted but predicted from the end of training."


def _exclusions(selection: Selection) -> Iterator[str]:
    trials, settings = selection.trials, selection.settings
    if settings.min_clicks_per_trial and "clicks" in trials:
        yield f"The criterion for low effort was fewer than {settings.min_clicks_per_trial:g} clicks a trial."
    if settings.max_timeout_share < 1:
        yield f"The criterion for time-outs was more than {100 * settings.max_timeout_share:g}% of trials."
    sizes = selection.kept.groupby("condition")["participant"].nunique()
    gone = trials[~trials["participant"].isin(selection.kept["participant"])]
    reasons = gone.groupby("participant")["excluded"].first().value_counts()
    why = listing([f"{count:,} as {reason}" for reason, count in reasons.items()] or ["none"])
    groups = listing([f"{count:,} in {condition}" for condition, count in sizes.items()])
    yield (
        f"Of {counted(trials['participant'].nunique(), 'participant')}, we excluded {why}, "
        f"which left {sizes.sum():,}{f' ({groups})' if len(sizes) > 1 else ''}."
    )


def _fitting(selection: Selection) -> Iterator[str]:
    blocks = selection.settings.blocks_in_words().replace("-", "–")
    yield (
        f"With Polyarm {version('polyarm')}, we fitted {listing([model.name for model in selection.models])} "
        f"to each participant's choices in {blocks} by maximum likelihood "
        f"({counted(len(selection.runs), 'participant')}, "
        f"{counted(sum(run.n_trials for run in selection.runs), 'trial')}), with a quasi-random screen of "
        "the parameters followed by local searches from the best points."
    )
    yield "Learning started afresh with each block, and missed trials were neither scored nor learned from."
    yield from map(_model, selection.models)


def _model(model: Model) -> str:
    declared = model.learner.declared
    free = [f"{name} ({declared[name].low:,g} to {declared[name].high:,g})" for name in model.free]
    fixed = [f"{name} = {value:g}" for name, value in model.fixed.items()]
    estimated = f"we estimated {listing(free)}" if free else "nothing was estimated"
    return f"For {model.name}, {estimated}{f', with {listing(fixed)}' if fixed else ''}."


def _comparing(results: Results) -> Iterator[str]:
    if len(results.model_names) > 1:
        within = " within each condition" * (results.fits["condition"].nunique() > 1)
        yield (
            f"Models were compared{within} by AIC and BIC, and by random-effects model selection on −BIC/2 "
            "with a Dirichlet prior of ones (Rigoux et al., 2014)."
        )
    if results.options.cross_validate:
        yield "For cross-validation, each block was scored under the fit to that participant's other blocks."
    if results.pooled:
        yield (
            "Pooled estimates are empirical-Bayes posterior means, under a normal population distribution of "
            "each transformed parameter, found by expectation-maximisation."
        )


def _settings(design: Design) -> str:
    def describe(settings: dict[str, object]) -> str:
        return ", ".join(f"{name} = {str(value).lower()}" for name, value in settings.items())

    shared = design.task.model_dump()
    sentences = [f"The study file sets the task as {describe(shared)}."]
    for condition, task in design.tasks.items():
        if own := {name: value for name, value in task.model_dump().items() if value != shared[name]}:
            sentences.append(f"In {condition}, {describe(own)}.")
    return " ".join(sentences)

"""The fitted parameters, by condition."""

import re
from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from ..fitting import Model, fit
from ..fitting.fits import as_flagged
from ..fitting.model import parameter_of
from ..presentation.drawing import draw_people_by, new_panels, spread_out, wrapped
from ..presentation.parts import Finding, Part, Plot, Table, counted, file_stem, listing
from .results import Results

MOST_DRAWN = 16


def in_words(model: Model, name: str) -> str:
    """Return a coefficient's label, such as "learning rate (alpha[stable])"."""
    meaning = model.learner.declared[parameter_of(name)].meaning
    if not meaning:
        return name
    is_slope = ":" in name.partition("[")[0]
    return f"slope of the {meaning} ({name})" if is_slope else f"{meaning} ({name})"


def left_open(results: Results) -> Iterator[str]:
    """Yield a warning for each model with a parameter that most separate fits do not pin down."""
    for model in results.selection.models:
        its_fits = results.fits[results.fits["model"] == model.name]
        counts = {name: _flagged(its_fits, "not_pinned_down", name) for name in model.columns}
        if mostly := [
            f"the {in_words(model, name)} in {n:,}" for name, n in counts.items() if n > len(its_fits) / 2
        ]:
            sentence = (
                f"Of {counted(len(its_fits), 'separate fit')} of {model.name}, "
                f"the data do not pin down {listing(mostly)}. Do not take those estimates at face value."
            )
            is_a_finding = model is results.ranked[0] and not results.pooled
            yield Finding(re.sub(r" \(\S+\)", "", sentence)) if is_a_finding else sentence


def _with_a_free_start(results: Results) -> Iterator[Part]:
    """Refit with `q0` free, and yield a sentence and a table on how far the learning rate moves.

    A wrong starting value biases the learning rate.
    """
    for model in results.ranked:
        rates = [name for name in model.columns if name.startswith("alpha") and ":" not in name]
        if rates and "q0" in model.learner.constants and "q0" not in {*model.fixed, *model.estimated}:
            break
    else:
        return
    selection, held = replace(results.selection, models=[model]), results.analysed.fits
    held = held[held["model"] == model.name]
    richer = replace(selection, models=[replace(model, freed=model.freed | {"q0"})])
    freed = fit(richer, workers=results.workers, known=(selection, held))
    rows = [(model.name, name, held[name].median(), freed[name].median()) for name in [*rates, "q0"]]
    moves = [
        f"the median {in_words(model, name)} goes from {was:.2f} to {now:.2f}"
        for _, name, was, now in rows[:-1]
    ]
    yield f"When the starting value of {model.name} is fitted too, {listing(moves)}."
    yield Table("free-start", pd.DataFrame(rows, columns=["model", "parameter", "held", "freed"]))


def _two_rates(results: Results, model: Model, fits: pd.DataFrame) -> Iterator[Part]:
    for pair in [pair for pair in model.learner.contrasts if set(pair) <= set(model.columns)][:1]:
        differences = (fits[pair[0]] - fits[pair[1]]).groupby(fits["condition"])
        table = differences.agg(n="size", median="median", share_above_0=lambda gaps: (gaps > 0).mean())
        yield Table(
            f"two-rates-{file_stem(model.name)}",
            table.reset_index(),
            f"{pair[0]} less {pair[1]}, in separate fits of {model.name}. A tendency to stay alone makes "
            "them differ, so only a hierarchical fit tests this.",
        )


def separate(results: Results) -> Iterator[Part]:
    """Yield figures and tables of the parameters from the separate fits."""
    yield from left_open(results)
    summaries = []
    for model in (model for model in results.ranked if model.free):
        fits = results.fits[results.fits["model"] == model.name]
        yield _draw(results, model, fits, "parameters", "estimate")
        yield from _two_rates(results, model, fits)
        summaries += [
            {"model": model.name, "parameter": name, "condition": condition} | _summarise(rows, name)
            for name in model.columns
            for condition, rows in fits.groupby("condition")
        ]
    if summaries:
        yield Table(
            "parameters",
            pd.DataFrame(summaries),
            "The median and quartiles of the estimates. The last columns count those at a bound, and those "
            "that the data do not pin down; fewer is better, and such an estimate should not be taken at "
            "face value.",
        )
    if results.selection.choice_rule == "one":  # among subsets, 0 is what an arm that is left out pays
        yield from _with_a_free_start(results)


def pooled(results: Results) -> Iterator[Part]:
    """Yield figures and a table of the estimates from the hierarchical fit, if there is one."""
    if not results.pooled:
        return
    yield from results.pooled.warnings
    yield (
        "A hierarchical fit takes the participants to come from one population. It draws an estimate toward "
        "the group as far as that person's own data leave it open. Its estimates are not independent, so "
        "compare groups by their effects, and not by a test on the dots."
    )
    yield Table(
        "groups",
        results.pooled.groups,
        "Each parameter's mean in the population, with its 95% interval, and its SD between people. The "
        "typical person is the population's median. The chains agree if R-hat is under 1.01 and the "
        "effective sample size (ESS) is 400 or more.",
    )
    people = results.grouped(results.pooled.participants)
    for model in (model for model in results.ranked if model.free):
        yield _draw(results, model, people[people["model"] == model.name], "pooled", "hierarchical estimate")


def reliability(results: Results) -> Iterator[Part]:
    """Yield the table of split-half and test–retest reliabilities, after a hierarchical fit."""
    if results.pooled and len(rows := results.analysed.tables["reliability"].dropna(subset="reliability")):
        retest = (
            " Test–retest is that between a person's levels, which also falls if they really differ. The "
            "hierarchical one is the correlation of people's true values, which noise does not lower. "
            "It says whether the trait is stable, and not how well one person is measured."
        )
        yield Table(
            "reliability",
            rows,
            "Whether a parameter ranks people alike twice; 1 is best. With fewer than ten people there is no "
            "95% interval, and the figure means little. Split-half is "
            "the rank correlation of separate fits to every other block, or to the two halves of a single "
            "block (at each level of a formula's factor), raised to the full length by Spearman–Brown."
            + (retest if rows["kind"].str.startswith("test").any() else ""),
        )


def _flagged(fits: pd.DataFrame, column: str, name: str) -> int:
    return sum(as_flagged(name) in names.split() for names in fits[column])


def _summarise(fits: pd.DataFrame, name: str) -> dict[str, float]:
    return {
        "n": len(fits),
        "median": fits[name].median(),
        "lower_quartile": fits[name].quantile(0.25),
        "upper_quartile": fits[name].quantile(0.75),
        "at_bound": _flagged(fits, "which_at_bound", name),
        "not_pinned_down": _flagged(fits, "not_pinned_down", name),
    }


def _draw(results: Results, model: Model, estimates: pd.DataFrame, prefix: str, what: str) -> Plot:
    groups = estimates["condition"].nunique()
    names = model.columns[:MOST_DRAWN]
    columns = 1 if groups > 3 else 3 if len(names) == 3 and groups == 1 else 2
    figure, panels = new_panels([""] * len(names), columns=columns, height=2.2)
    figure.suptitle(wrapped(f"{model.name}: {what}s", 60))
    for axes, name in zip(panels, names, strict=True):
        draw_people_by(
            axes, estimates.assign(value=estimates[name]), "condition", shade=results.colour_of(model.name)
        )
        axes.set_ylabel(wrapped(in_words(model, name), 26))
        spread_out(axes, estimates[name])
        declared = model.learner.declared[parameter_of(name)]
        if ":" not in name and (declared.low, declared.high) == (0, 1):  # or noise would look like an effect
            axes.set_ylim(-0.03, 1.03)
    return Plot(
        f"{prefix}-{file_stem(model.name)}",
        figure,
        f"A dot is one participant's {what} under {model.name}, and a bar the median. No direction is "
        "better.",
    )

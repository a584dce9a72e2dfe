"""The fitted parameters, by condition."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from ..fitting import Model
from ..presentation.drawing import colour, draw_people, new_panels, spread_out
from ..presentation.parts import Part, Plot, Table, file_stem
from ..statistics import rank_test
from .results import DoesNotApplyError, Results


def separate(results: Results) -> Iterator[Part]:
    models = [model for model in results.selection.models if model.free]
    if not models:
        raise DoesNotApplyError("no model has a free parameter")
    conditions = sorted(results.fits["condition"].unique())
    summaries, tests = [], []
    for model in models:
        fits = results.fits[results.fits["model"] == model.name]
        yield _draw(model, fits, conditions, "parameters", "estimate")
        for name in model.free:
            identity = {"model": model.name, "parameter": name}
            summaries += [
                identity | {"condition": condition} | _summarise(rows, name)
                for condition, rows in fits.groupby("condition")
            ]
            h, p = rank_test([values for _, values in fits.groupby("condition")[name]])
            tests.append(identity | {"H": h, "p": p})
    yield Table(
        "parameters",
        pd.DataFrame(summaries),
        "The median and quartiles of the estimates. The last columns count those at a bound, and those that "
        "the data do not pin down; fewer is better, and such an estimate should not be taken at face value.",
    )
    if len(differences := pd.DataFrame(tests).dropna()):
        yield Table(
            "parameters-by-condition",
            differences,
            "Kruskal–Wallis tests of a difference between conditions. A lower p is stronger evidence of one. "
            "They are not corrected for the number of tests.",
        )


def pooled(results: Results) -> Iterator[Part]:
    if not results.pooled:
        raise DoesNotApplyError("they were not asked for (--pool)")
    people, conditions = results.pooled.participants, sorted(results.fits["condition"].unique())
    yield (
        "Pooling takes each condition's participants to come from one population. It draws an estimate "
        "toward the group as far as that person's own data leave it open. Pooled estimates are not "
        "independent, so compare groups by their intervals, and not by a test on the dots."
    )
    yield Table(
        "groups",
        results.pooled.groups.rename(columns={"mean_low": "95% from", "mean_high": "95% to"}),
        "Each parameter's mean in the population, with its 95% interval, and its SD between people. "
        "A narrower interval is a surer mean.",
    )
    for model in results.selection.models:
        if model.free:
            yield _draw(model, people[people["model"] == model.name], conditions, "pooled", "pooled estimate")


def _summarise(fits: pd.DataFrame, name: str) -> dict[str, float]:
    def flagged(column: str) -> int:
        return sum(name in names.split() for names in fits[column])

    return {
        "n": len(fits),
        "median": fits[name].median(),
        "lower_quartile": fits[name].quantile(0.25),
        "upper_quartile": fits[name].quantile(0.75),
        "at_bound": flagged("which_at_bound"),
        "not_pinned_down": flagged("not_pinned_down"),
    }


def _draw(model: Model, estimates: pd.DataFrame, conditions: list[str], prefix: str, what: str) -> Plot:
    groups = estimates.groupby("condition")
    columns = 1 if len(groups) > 4 else 3 if len(model.free) == 3 and len(groups) == 1 else 2
    figure, panels = new_panels([""] * len(model.free), columns=columns, height=2.1)
    figure.suptitle(model.name)
    for axes, name in zip(panels, model.free, strict=True):
        for place, (condition, rows) in enumerate(groups):
            draw_people(axes, place, rows[name], colour(conditions.index(condition)))
        slanted: dict[str, Any] = {"rotation": 30, "ha": "right"} if len("".join(groups.groups)) > 16 else {}
        axes.set_xticks(range(len(groups)), list(groups.groups), **slanted)
        axes.tick_params(bottom=False)
        axes.set(ylabel=name, xlim=(-0.6, len(groups) - 0.4))
        spread_out(axes, estimates[name])
    declared = model.learner.declared
    meanings = "".join(f" {name}: {declared[name].meaning}." for name in model.free if declared[name].meaning)
    return Plot(
        f"{prefix}-{file_stem(model.name)}",
        figure,
        f"A dot is one participant's {what} under {model.name}, and a bar the median. No direction is "
        f"better.{meanings}",
    )

"""Whether a parameter differs between groups or goes with a covariate, in the hierarchical fit."""

from collections.abc import Iterator

import pandas as pd

from ..effect_sentences import contrast_sentences, effect_sentences
from ..fitting.terms import Predictor
from ..pooling.hierarchy import Hierarchy
from ..presentation.drawing import (
    MUTED,
    WIDTH_INCHES,
    Chart,
    add_legend,
    colour,
    draw_people_by,
    new_panels,
    wrapped,
)
from ..presentation.parts import Part, Plot, Table, file_stem, listing
from .parameters import in_words
from .results import Results

MOST_SCORES, MOST_PANELS = 4, 8


def effects(results: Results) -> Iterator[Part]:
    """Yield the sentences, figures and tables of a hierarchical fit's effects and contrasts."""
    if not (pooled := results.pooled):
        return
    estimated = pooled.effects.dropna(subset="mean")
    yield from pooled.overlaps
    for hierarchy, _ in pooled.sampled:
        of_model = estimated[estimated["model"] == hierarchy.model.name]
        if hierarchy.model.name == pooled.best and len(of_model):
            yield " ".join(_opening(results, hierarchy, len(of_model)))
            yield from (sentence for sentence, _ in effect_sentences(results.analysed))
            yield _draw(results, hierarchy, of_model)
            yield from _changes(results, hierarchy)
            yield from _against_scores(results, hierarchy)
    if len(estimated):
        yield Table(
            "effects",
            _shown(estimated.drop(columns="sd")),
            "Each effect on the parameter's unbounded scale, with its 95% interval and the probability that "
            "it is above 0. The difference is the same in the parameter's own units, for a typical person. "
            "Only those marked as stated are findings: under a learner that is not people's own, parameters "
            "can differ where learning does not.",
        )
    yield from (sentence for sentence, _ in contrast_sentences(results.analysed))
    if len(pooled.contrasts):
        yield Table(
            "contrasts",
            _shown(pooled.contrasts),
            "A typical person's first learning rate less their second, with its 95% interval.",
        )
    if len(pooled.robustness):
        table = pooled.robustness.assign(
            holds=pooled.robustness["holds"].map({1: "yes", 0: "no"}).fillna("not fitted")
        )
        yield Table(
            "robustness",
            table,
            "Each finding, with its 95% interval, among other participants and under each rival explanation. "
            "Effects are on the unbounded scale. From the row in which every parameter may differ, those who "
            "do not beat chance are left out. All but the first row of a finding are approximate refits.",
        )


def _changes(results: Results, hierarchy: Hierarchy) -> Iterator[Part]:
    """Draw each person's estimates at the levels of a factor, joined by a line."""
    assert results.pooled
    model, people = hierarchy.model, results.pooled.participants
    people = people[people["model"] == model.name]
    panels_of: dict[tuple[str, str], tuple[Predictor, pd.DataFrame]] = {}
    for name in model.free:
        if factor := model.factor_of(name):
            if model.by:
                rows = people.assign(level=people[model.by], value=people[name])
            else:
                columns = {f"{name}[{level}]": level for level in factor.levels}
                rows = people.rename(columns=columns).melt(
                    ["participant", "condition"], list(factor.levels), "level"
                )
            groups = rows.groupby("condition") if model.by != "condition" else [("", rows)]
            panels_of |= {(name, str(condition)): (factor, of_group) for condition, of_group in groups}
    if not (drawn := list(panels_of.items())[:MOST_PANELS]):
        return
    figure, panels = new_panels([condition for (_, condition), _ in drawn], columns=2, height=2.3)
    for axes, ((name, _), (factor, rows)) in zip(panels, drawn, strict=True):
        draw_people_by(axes, rows, "level", factor.levels, results.colour_of(model.name))
        axes.set(xlabel=factor.name.replace("_", " "), ylabel=wrapped(in_words(model, name), 24))
    yield Plot(
        f"changes-{file_stem(model.name)}",
        figure,
        f"A line joins one participant's estimates under {model.name}, and a bar is the median. "
        "The fit draws people toward the group's change, so the lines agree more than the evidence does.",
    )


def _shown(table: pd.DataFrame) -> pd.DataFrame:
    """Return the table without the reasons why an effect is not stated, which the sentences give."""
    return table.drop(columns=["stands_out", "explained_by", "not_checked"])


def _opening(results: Results, hierarchy: Hierarchy, count: int) -> Iterator[str]:
    yield f"These are the effects under {hierarchy.model.name}."
    if len(results.model_names) > 1:
        fitted = results.fits.groupby("model")["condition"].nunique()
        kind = " fitted in every condition" if fitted.nunique() > 1 else ""
        kind += f" that explain {scored}" if (scored := hierarchy.model.learner.also_explains) else ""
        yield f"Of the learners{kind}, it has the lowest LOOIC."
    if len(hierarchy.between) > 1:
        yield f"The effects of {listing(hierarchy.between)} are each with the rest held equal."
    within = list(dict.fromkeys(name for coordinate in hierarchy.coordinates for name in coordinate.term))
    if hierarchy.between and within:
        yield (
            f"An effect of {listing(hierarchy.between)} is averaged over {listing(within)}, and one of "
            f"{listing(within)} over everyone."
        )
    if count > 1:
        yield f"An effect is stated only if it stands out among all {count}, by Holm's method."


def _against_scores(results: Results, hierarchy: Hierarchy) -> Iterator[Part]:
    assert results.pooled
    model, people = hierarchy.model, results.grouped(results.pooled.participants)
    people = people[people["model"] == model.name]
    for score in hierarchy.people.select_dtypes("number").columns.intersection(hierarchy.between)[
        :MOST_SCORES
    ]:
        names = [name for name in model.columns if name in people][:8]
        figure, panels = new_panels([""] * len(names), score, columns=2, height=2.2)
        for axes, name in zip(panels, names, strict=True):
            for number, (condition, members) in enumerate(people.groupby("condition")):
                values = hierarchy.people[score][members["participant"]].to_numpy()
                style = {"color": colour(number), "alpha": 0.6, "label": condition}
                axes.vlines(
                    values, members[f"{name}_low"], members[f"{name}_high"], colour(number), alpha=0.2
                )
                axes.plot(values, members[name], "o", markeredgewidth=0, **style)
            axes.set_ylabel(wrapped(in_words(model, name), 24))
        add_legend(figure)
        yield Plot(
            f"against-{file_stem(score)}",
            figure,
            f"Each participant's hierarchical estimate, with its 95% interval, against their {score}. "
            "The fit draws the dots toward the estimated effect, so they look tidier than the evidence is; "
            "do not correlate them.",
        )


def _draw(results: Results, hierarchy: Hierarchy, effects: pd.DataFrame) -> Plot:
    model = hierarchy.model
    by_effect = effects.groupby("effect", sort=False)
    titles = [name.replace("_", " ").replace("=", ": ") for name, _ in by_effect]
    heights = 0.6 + 0.4 * by_effect.size().to_numpy()
    figure = Chart((WIDTH_INCHES, 0.5 + heights.sum()), layout="constrained")
    panels = figure.subplots(len(titles), height_ratios=heights - 0.5, sharex=True, squeeze=False)[:, 0]
    panels[-1].set_xlabel("Effect on the unbounded scale")
    for axes, title, (_, rows) in zip(panels, titles, by_effect, strict=True):
        axes.set_title(wrapped(title, 40))
        places, shade = range(len(rows)), results.colour_of(model.name)
        axes.hlines(places, rows["low"], rows["high"], color=shade, linewidth=2)
        axes.plot(rows["mean"], places, "o", color=shade, markersize=6)
        axes.axvline(0, color=MUTED, linewidth=1)
        axes.set_yticks(places, [wrapped(in_words(model, name), 30) for name in rows["parameter"]])
        axes.set_ylim(len(rows) - 0.5, -0.5)
        axes.set_xlim(1.08 * min(effects["low"].min(), -0.1), 1.08 * max(effects["high"].max(), 0.1))
    columns = [
        *hierarchy.between,
        *(name for coordinate in hierarchy.coordinates for name in coordinate.term),
    ]
    firsts = [levels[0] for levels in map(hierarchy.levels_of, dict.fromkeys(columns)) if levels]
    against = f"Each level is compared with {' or '.join(firsts)}. " if firsts else ""
    return Plot(
        f"effects-{file_stem(model.name)}",
        figure,
        f"{against}A dot is the posterior mean of an effect, and a line its 95% interval. "
        "A line that crosses 0 leaves the direction open.",
    )

"""Which learner fits best."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ..fitting.comparison import CLEAR_SES, DECISIVE_PXP, explained, explaining_most, lead
from ..presentation.drawing import INK, MUTED, Chart, add_legend, count_along_x, new_panels, wrapped
from ..presentation.drawing import WIDTH_INCHES as WIDTH
from ..presentation.parts import Part, Plot, Table, listing
from .results import Results, by_fit

OTHER_SCORES = {
    "test_nll": "Test NLL scores the test choices, which are predicted from what was learned.",
    "test_nll_se": "Its SE is that of the difference from the best learner.",
    "cv_nll": "Held-out NLL scores each block from a fit to the others (cross-validation).",
    "ibic": "iBIC is the integrated BIC of the hierarchical fit.",
    "looic": "LOOIC scores each participant from a hierarchical fit to the others.",
    "looic_se": "Its SE is that of the difference from the best learner.",
    "loo_unreliable": "It is unreliable if it is so for any participant.",
}


def rule(results: Results) -> str:
    """Return the sentences that explain the rule by which a learner wins."""
    criterion = (
        "its LOOIC is clear of every other by two standard errors"
        if results.pooled
        else f"it has the lowest summed AIC and a PXP above {DECISIVE_PXP}, no richer learner gains more "
        "likelihood than its further parameters would by chance"
    )
    test = (
        " It does not win if the test choices clearly favour another."
        if "test_nll" in results.comparison
        else ""
    )
    kinds = set(explained(results.comparison))
    scored = listing(sorted(kinds - {""}) or [""], "or of")
    timed = f" Models of {scored} are compared only with each other." if len(kinds) > 1 else ""
    return f"A learner wins if {criterion}, and it beats chance for most participants.{test}{timed}"


def models(results: Results) -> Iterator[Part]:
    """Yield the text, tables and figures of the model comparison."""
    if len(results.model_names) > 1:
        yield f"{rule(results)} It is then the best of those tried, which need not be how people learn."
    yield Table(
        "comparison",
        results.comparison.drop(columns=list(OTHER_SCORES), errors="ignore"),
        "Lower is better for the summed NLL (negative log-likelihood), AIC and BIC. Higher is better for the "
        "rest: the participants for whom a learner has the lowest AIC, those for whom that is lower "
        "than by chance, its estimated frequency in the "
        "population, the protected exceedance probability (PXP) that it is the most frequent, and "
        "pseudo-R², which is 0 at chance and 1 for perfect prediction.",
    )
    yield from _by_looic(results) if results.pooled else ()
    yield from _differences(results)
    if len(results.model_names) > 2:
        yield _draw_winners(results)
    if held_out := [name for name in OTHER_SCORES if name in results.comparison]:
        over_levels = (
            " The hierarchical scores are of all levels together."
            if results.pooled and results.selection.by
            else ""
        )
        scores = results.comparison[["condition", "model", *held_out]].dropna(subset=held_out, how="all")
        yield Table(
            "other-scores",
            scores,
            " ".join([*map(OTHER_SCORES.__getitem__, held_out), "Lower is better."]) + over_levels,
        )


def leading_pair(results: Results, condition: str) -> list[str]:
    """Return the two learners with the lowest summed AIC, in the order given, or the only one."""
    rows = results.comparison[results.comparison["condition"] == condition]
    rows = rows[explained(rows) == explaining_most(explained(rows))]
    return list(rows.nsmallest(2, "aic").sort_index()["model"])


def aic_differences(results: Results) -> pd.DataFrame:
    """Return each participant's AIC difference between the two leading learners.

    A positive value favours the first. A lone learner is compared with chance.
    """
    aic, tables = by_fit(results.fits), []
    gains = 2 * results.fits.eval("pseudo_r2 * chance_nll - n_params")  # of the choices alone
    over_chance = by_fit(results.fits.assign(gain=gains), "gain")
    for condition, scores in aic.groupby("condition"):
        first, second, *_ = *leading_pair(results, condition), "chance"
        scores = scores.filter(leading_pair(results, condition))
        ahead = (
            lead(scores[first], scores.get(second, scores[first] + over_chance[first]))
            .dropna()
            .sort_values(ascending=False)
        )
        tables.append(pd.DataFrame({"first": first, "second": second, "delta_aic": ahead}).reset_index())
    return pd.concat(tables, ignore_index=True)


def _differences(results: Results) -> Iterator[Part]:
    differences = aic_differences(results)
    conditions = differences.groupby("condition")
    figure, panels = new_panels(list(conditions.groups), "Participants, sorted", height=2.6)
    for axes, (_, rows) in zip(panels, conditions, strict=True):
        first, second, delta = rows["first"].iloc[0], rows["second"].iloc[0], rows["delta_aic"].to_numpy()
        places = np.arange(1, len(delta) + 1)
        for name, wins in (first, delta > 0), (second, delta < 0):
            shade = results.colour_of(name)
            axes.bar(places[wins], delta[wins], 0.8 if len(delta) <= 100 else 1, color=shade)
            axes.fill([], [], color=shade, label=f"{name} fits better ({wins.sum():,})")
        axes.axhline(0, color=INK, linewidth=0.8)
        gap = " " if len(first + second) < 12 else "\n"
        axes.set(ylabel=f"AIC({second}){gap}− AIC({first})", xlim=(0, len(delta) + 1))
        count_along_x(axes)
        axes.margins(y=0.3)  # the bars fall to the right, and leave that corner free
        axes.legend(loc="upper right")
    pair = " The two learners are those with the lowest summed AIC." if len(results.model_names) > 2 else ""
    yield Plot(
        "delta-aic",
        figure,
        "A bar is a participant's difference in AIC. Bars above 0 favour the learner that is "
        "subtracted; bars below 0 favour the other. A difference under about 2 is weak evidence."
        + pair
        + _not_deciding(results),
    )
    yield Table("delta-aic", differences)


def _draw_winners(results: Results) -> Plot:
    is_main = explained(results.comparison) == results.ranked[0].learner.also_explains
    conditions = results.comparison[is_main].groupby("condition")
    height = 0.6 + 0.48 * conditions.size().max()
    figure, panels = new_panels(list(conditions.groups), "Share of participants", height=height)
    for axes, (_, rows) in zip(panels, conditions, strict=True):
        share = rows["best_for"] / rows["n_participants"]
        names = rows["model"].str.replace("+", " +").str.wrap(26)
        axes.barh(names, share, 0.6, color=list(rows["model"].map(results.colour_of)))
        axes.plot(rows["frequency"], names, "D", color=INK, label="estimated frequency")
        axes.set(xlim=(0, 1), ylim=(len(rows) - 0.5, -0.5))
    add_legend(figure)
    return Plot(
        "best-models",
        figure,
        "Bars give the share of participants whom a learner fits best by AIC. Diamonds give its frequency "
        "by random-effects model selection, which uses the stricter BIC. Further right is better."
        + _not_deciding(results),
    )


def _not_deciding(results: Results) -> str:
    return " These are the separate fits, which do not decide here: LOOIC does." if results.pooled else ""


def _by_looic(results: Results) -> Iterator[Part]:
    """Yield a figure and a table of LOOIC differences, by model and by participant."""
    assert results.pooled
    kind, scores = results.ranked[0].learner.also_explains, results.pooled.left_out
    names = results.comparison["model"][explained(results.comparison) == kind].unique()
    if len(names) < 2:
        return
    conditions = scores[scores["model"].isin(names)].groupby("condition")
    figure = Chart((WIDTH, len(conditions) * (3.1 + 0.3 * len(names))), layout="constrained")
    panels = figure.subplots(
        2 * len(conditions), height_ratios=[0.4 + 0.3 * len(names), 1.6] * len(conditions)
    )
    for (condition, rows), totals, people in zip(conditions, panels[::2], panels[1::2], strict=True):
        table = rows.pivot(index="participant", columns="model", values="looic").dropna()
        table = table[table.sum().sort_values().index]
        behind = table.sub(table.iloc[:, 0], axis=0)
        for place, name in enumerate(table):
            error = CLEAR_SES * behind[name].std() * np.sqrt(len(behind))
            totals.errorbar(behind[name].sum(), place, xerr=error, fmt="o", color=results.colour_of(name))
        totals.axvline(0, color=MUTED, linewidth=1, zorder=1)
        totals.set_yticks(range(table.shape[1]), [wrapped(name.replace("+", " +"), 22) for name in table])
        totals.set(title=condition, xlabel="LOOIC above the best model's", ylim=(table.shape[1] - 0.5, -0.5))
        for name, sign in zip(table.columns[:2], (1, -1), strict=False):
            leads = behind.iloc[:, min(1, table.shape[1] - 1)].sort_values(ascending=False).to_numpy()
            is_theirs, shade = sign * leads > 0, results.colour_of(name)
            people.bar(np.flatnonzero(is_theirs) + 1, leads[is_theirs], color=shade)
            people.fill([], [], color=shade, label=f"{name} predicts better ({is_theirs.sum():,})")
        people.axhline(0, color=INK, linewidth=0.8)
        people.set(xlabel="Participants, sorted", ylabel="Difference in LOOIC", xlim=(0, len(table) + 1))
        people.margins(y=0.4)
        people.legend(loc="upper right")
        count_along_x(people)
    yield Plot(
        "looic",
        figure,
        "LOOIC scores each participant from a hierarchical fit to the others, and lower is better. Above, "
        f"each model's distance from the best, with {CLEAR_SES} standard errors. Below, each participant's "
        "share of the distance between the first two.",
    )
    yield Table("looic", scores)

"""How far the contest of pg and rw depends on how the Rescorla-Wagner model is read."""

from collections.abc import Iterator

import pandas as pd

from ....learners import find_learner
from ...fitting import compare, fit
from ...fitting.comparison import lead
from ...presentation.drawing import add_legend, count_along_x, new_panels
from ...presentation.parts import Part, Plot, Table, in_condition
from ..results import Results, by_fit


def of_rw(results: Results) -> Iterator[Part]:
    """Fit other versions of the Rescorla–Wagner model, and yield their comparisons with `pg`."""
    if not {"pg", "rw"} <= set(results.model_names):
        return
    selection = results.selection
    parts = "+panel+repeat" if selection.can_fit(find_learner("pg+panel")) else "+repeat"
    pairs = [("pg", "rw"), ("pg", "rw-split"), ("pg", "rw-default"), (f"pg{parts}", f"rw{parts}")]
    further = dict.fromkeys(name for pair in pairs for name in pair if name not in results.model_names)
    richer = selection.with_learners([find_learner(name) for name in further])
    known = selection, results.analysed.fits
    more = fit(richer, workers=results.workers, progress=results.progress, known=known)
    more = results.grouped(more).drop(columns=selection.groups[1:])
    fits = pd.concat([results.fits, more] if further else [results.fits], ignore_index=True)
    contests = pd.DataFrame([row for pair in pairs for row in _contest(fits, *pair)])
    contests = contests.sort_values("condition", kind="stable")
    yield (
        "Deng et al. give no equation for their Rescorla–Wagner model. In rw, each chosen arm learns from "
        "the whole error; in rw-split the arms share it; rw-default also learns what choosing no arm is "
        "worth. +panel adds a reluctance to click, and +repeat a tendency to choose an arm again."
    )
    for condition, rows in contests.groupby("condition"):
        ahead = (rows["pg_better"] > rows["rw_better"]).sum()
        behind = (rows["pg_better"] < rows["rw_better"]).sum()
        tied = len(rows) - ahead - behind
        verdict = (
            "depends on the reading"
            if ahead and behind
            else "is the same under every reading that has one"
            if tied
            else "does not depend on the reading"
        )
        opening = (
            f"The side that fits more participants{in_condition(condition)} {verdict}"
            if ahead or behind
            else f"No reading puts either side ahead{in_condition(condition)}"
        )
        yield (
            f"{opening}: of {len(rows)} contests, pg is ahead in {ahead}, RW in {behind}, and {tied} are "
            "tied."
        )
    yield _draw(contests, results)
    yield Table(
        "readings-of-rw",
        contests,
        "The participants for whom each side has the lower AIC. ΔAIC is RW's minus pg's, so above 0 favours "
        "pg, as does a PXP above 0.5.",
    )
    yield Table("readings-of-rw-fits", fits)


def _contest(fits: pd.DataFrame, pg: str, rw: str) -> Iterator[dict[str, object]]:
    for condition, of_condition in fits[fits["model"].isin([pg, rw])].groupby("condition"):
        aic = by_fit(of_condition)
        delta = lead(aic[pg], aic[rw])
        yield {
            "condition": condition,
            "reading": rw,
            "against": pg,
            "pg_better": (delta > 0).sum(),
            "rw_better": (delta < 0).sum(),
            "median_delta_aic": delta.median(),
            "pxp": compare(of_condition).set_index("model")["pxp"][pg],
        }


def _draw(contests: pd.DataFrame, results: Results) -> Plot:
    conditions = contests.groupby("condition")
    figure, panels = new_panels(list(conditions.groups), "Participants", height=1.9)
    for axes, (_, rows) in zip(panels, conditions, strict=True):
        axes.barh(
            rows["reading"], rows["pg_better"], 0.6, color=results.colour_of("pg"), label="pg fits better"
        )
        axes.barh(
            rows["reading"],
            rows["rw_better"],
            0.6,
            rows["pg_better"],
            color=results.colour_of("rw"),
            label="RW fits better",
        )
        axes.invert_yaxis()
        count_along_x(axes)
    add_legend(figure)
    return Plot(
        "readings-of-rw",
        figure,
        "Participants by the side with the lower AIC, for each reading. A longer part of a bar is "
        "more of them. In the last contest both sides have the same further parts.",
    )

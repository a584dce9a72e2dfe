"""The path of a search over the parts of a model."""

from collections.abc import Iterator

from ..answers import search_sentences
from ..presentation.drawing import CELL, INK, MUTED, new_panels
from ..presentation.parts import Part, Plot, Table
from .results import Results

MOST_DRAWN = 6
"""The most changes to draw for each step."""


def path(results: Results) -> Iterator[Part]:
    """Yield a summary, a figure and a table of the steps that the search took."""
    if not (searched := results.analysed.searched):
        return
    from ..searching.stepwise import PRICE  # slow to import

    yield " ".join(search_sentences(results.analysed))
    steps = searched.steps.assign(start=searched.steps["model"].where(searched.steps["step"] == 0).ffill())
    steps["before"] = steps["model"].where(steps["taken"] == 1).ffill().shift()
    changes = steps[steps["step"] > 0].groupby(["start", "step"], sort=False)
    titles = [f"Step {step}, from {rows['before'].iloc[0]}" for (_, step), rows in changes]
    if titles:
        figure, panels = new_panels(titles, "Gain in log evidence", height=1.6)
        for axes, (_, rows) in zip(panels, changes, strict=True):
            rows = rows.dropna(subset="gain").head(MOST_DRAWN).sort_values("gain", ascending=False)
            labels = [
                " ".join(sign + name for sign, name in [("+", row.added), ("−", row.dropped)] if name)
                for row in rows.itertuples()
            ]
            axes.barh(labels, rows["gain"], color=[INK if taken else CELL for taken in rows["taken"]])
            axes.axvline(0, color=MUTED, linewidth=1)
            axes.invert_yaxis()
        yield Plot(
            "search-steps",
            figure,
            f"The best {MOST_DRAWN} changes at each step. The dark one was taken. A part is kept only if it "
            f"raises the log evidence by more than {PRICE:g}, and the search ends when no change does.",
        )
    yield Table(
        "search-path",
        searched.steps[searched.steps["taken"] == 1].drop(columns="taken"),
        "The steps that were taken; search.csv has every model that was tried. Log evidence is the log "
        "probability of the data under a hierarchical model, which already counts against idle parameters.",
    )

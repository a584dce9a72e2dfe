"""What the sections share: a dot for each person in each cell of a design, and tests within people."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import pandas as pd

from ...behaviour import by_participant
from ...presentation.drawing import add_legend, draw_people_by, draw_reference, new_panels
from ...presentation.parts import Finding, Part, Plot, Table, in_condition
from ...statistics import SIGNIFICANCE, t_test
from ..kinds_of_trial import DOTS
from ..results import Results


class Contrast(NamedTuple):
    name: str
    weights: Mapping[str, float]
    """The weight of each cell."""
    sentence: str
    """The sentence that reports the result, with {} for "higher" or "lower"."""
    is_main: bool = False
    """Whether it is the paper's question, and so heads the report."""
    caveat: str = ""
    """A caveat to add to a significant result that a plain delta rule would give too."""


class Lacking(NamedTuple):
    """A learner that lacks the mechanism of which a design's main contrast is the signature."""

    learner: str
    mechanism: str
    excess: pd.DataFrame
    """Each participant's `value` in each `cell`, less what that learner expects after the same history."""


def trials_of(results: Results) -> pd.DataFrame:
    """Return the trials with `condition` as the between-person group, without the level of `by`.

    A person's cells must stay together for a within-person test.
    """
    return results.trials.assign(
        condition="" if results.selection.by == "condition" else results.selection.kept["condition"]
    )


def cell_means(trials: pd.DataFrame, values: pd.Series, cells: pd.Series) -> pd.DataFrame:
    """Return each participant's mean `value` in each `cell`."""
    return by_participant(trials.assign(cell=cells), values, "cell")


def draw_cells(name: str, means: pd.DataFrame, order: Sequence[str], y_label: str, caption: str) -> Plot:
    """Draw each participant's share in each cell, with a panel for each condition and chance at 0.5."""
    conditions = means.groupby("condition")
    figure, panels = new_panels(list(conditions.groups), "", y_label, sharey=True)
    for axes, (_, rows) in zip(panels, conditions, strict=True):
        draw_people_by(axes, rows, "cell", order)
        draw_reference(axes, 0.5, "chance")
        axes.set_ylim(-0.03, 1.03)
    add_legend(figure)
    return Plot(name, figure, f"{caption} {DOTS}")


def tested(
    name: str,
    means: pd.DataFrame,
    contrasts: Sequence[Contrast],
    unit: str = "",
    lacking: Lacking | None = None,
) -> Iterator[Part]:
    """Test each contrast within people, and yield a sentence for each and a table of all.

    A contrast is skipped if nobody has all of its cells. Without a `unit`, the values are shares.
    """
    rows = []
    for condition, of_condition in means.groupby("condition"):
        people = of_condition.pivot(index="participant", columns="cell", values="value")
        for contrast in contrasts:
            cells = people.reindex(columns=list(contrast.weights)).dropna()
            if cells.empty:
                continue
            test = t_test(cells @ pd.Series(contrast.weights))
            verdict = (
                ("higher" if test.mean > 0 else "lower")
                if test.p < SIGNIFICANCE
                else "not clearly higher or lower"
            )
            verdict = "not tested for being higher or lower" if pd.isna(test.p) else verdict
            difference = (f"{test.mean:+z.3g}" if unit else f"{100 * test.mean:+z.1f}").replace("-", "−")
            sentence = (
                f"{contrast.sentence.format(verdict)}{in_condition(str(condition))} "
                f"({difference} {unit or 'percentage points'}; {test.in_words()})."
            )
            if contrast.caveat and test.p < SIGNIFICANCE:
                sentence += f" {contrast.caveat}"
            if lacking and contrast.is_main and test.p < SIGNIFICANCE:
                sentence += _beyond(lacking, str(condition), contrast, test.mean)
            yield Finding(sentence) if contrast.is_main and pd.notna(test.p) else sentence
            rows.append({"condition": condition, "contrast": contrast.name, **test._asdict()})
    if rows:
        yield Table(
            name,
            pd.DataFrame(rows),
            f"Differences within people, {'' if unit else 'as shares, '}with 95% intervals.",
        )


def _beyond(lacking: Lacking, condition: str, contrast: Contrast, found: float) -> str:
    rows = lacking.excess[lacking.excess["condition"] == condition]
    cells = rows.pivot(index="participant", columns="cell", values="value")
    test = t_test(cells.reindex(columns=list(contrast.weights)).dropna() @ pd.Series(contrast.weights))
    excess = f"by {100 * test.mean:+z.1f} points; {test.in_words()}".replace("-", "−")
    learner, mechanism, _ = lacking
    if test.p < SIGNIFICANCE and test.mean * found > 0:
        return f" That exceeds what {learner} expects without {mechanism} ({excess})."
    return f" That is no sign of {mechanism}: it is not shown to exceed what {learner} expects ({excess})."

"""The figures of recovery and power."""

import numpy as np
import pandas as pd
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.ticker import PercentFormatter

from ..presentation.drawing import (
    INK,
    MUTED,
    add_legend,
    draw_curve,
    draw_reference,
    line_style,
    new_figure,
    new_panels,
    wrapped,
)
from ..presentation.parts import Plot, file_stem

SIMULATED = "Not real data. These are simulated participants."
SHOWN_BEYOND_TRUTH = 1
"""How far past the true values a scatter plot reaches, in units of their range."""


def draw_confusion(matrix: pd.DataFrame, criterion: str, caption: str) -> Plot:
    figure, axes = new_figure(criterion, "Simulated", height=1.0 + 0.45 * len(matrix))
    shades = LinearSegmentedColormap.from_list("shares", ["#f1f3f8", INK])
    axes.pcolormesh(matrix.to_numpy(), cmap=shades, vmin=0, vmax=1, edgecolors="white", linewidth=2)
    for (row, column), share in np.ndenumerate(matrix.to_numpy()):
        ink = "white" if share > 0.65 else INK
        axes.text(column + 0.5, row + 0.5, f"{share:.0%}", ha="center", va="center", color=ink)
    axes.set_xticks(
        np.arange(matrix.shape[1]) + 0.5,
        [wrapped(name.replace("+", " +"), 60 // matrix.shape[1]) for name in matrix],
    )
    axes.set_yticks(np.arange(len(matrix)) + 0.5, matrix.index)
    axes.invert_yaxis()
    return Plot(
        "confusion",
        figure,
        f"{caption} Learners are told apart if each row is nearly all under its own name.",
    )


def draw_recovery(simulated: str, model: str, estimates: pd.DataFrame) -> Plot:
    parameters = estimates.groupby("parameter", sort=False)
    titles = list(estimates["parameter"].unique())
    figure, panels = new_panels(titles, "True value", "Estimate", columns=2)
    for axes, (_, estimated) in zip(panels, parameters, strict=True):
        true, estimate = estimated["true"], estimated["estimate"]
        reach = SHOWN_BEYOND_TRUTH * (true.max() - true.min()) or np.inf
        shown = estimate.clip(true.min() - reach, true.max() + reach)
        for marker, chosen in ("o", shown == estimate), ("^", shown < estimate), ("v", shown > estimate):
            axes.plot(true[chosen], shown[chosen], marker, color=MUTED, alpha=0.55, markeredgewidth=0)
        axes.plot([true.min(), true.max()], [true.min(), true.max()], color=INK, linewidth=1)
    return Plot(
        file_stem(f"recovery-{model}-from-{simulated}"),
        figure,
        f"{model} fitted to simulated {simulated}. A dot is a participant, and the nearer the line the "
        "better. A triangle is an estimate that lies further out than the axis reaches.",
    )


def draw_power(table: pd.DataFrame, enough: float) -> Plot:
    questions = table.groupby("question", sort=False)
    titles = [f"Chance of {question}" for question in table["question"].unique()]
    figure, panels = new_panels(titles, "Recruits in all", "Share of studies", height=1.9)
    for axes, (_, rows) in zip(panels, questions, strict=True):
        for number, (trials, curve) in enumerate(rows.groupby("trials")):
            style = line_style(number) | {"label": f"{trials} trials a block"}
            draw_curve(axes, curve.rename(columns={"power": "mean"}), "participants", **style)
        draw_reference(axes, enough, f"{enough:.0%}")
        axes.set_ylim(0, 1.04)
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    add_legend(figure)
    return Plot("power", figure, "Higher is better. A band is one standard error either side.")


def draw_designs(labels: list[str], shares: pd.Series, meaning: str) -> Plot:
    """Draw a horizontal bar for each design's share. `meaning` labels the axis."""
    lines = [label.replace(", task.", "\n").replace("task.", "") for label in labels]
    figure, axes = new_figure(
        meaning, "", height=0.9 + sum(0.14 + 0.17 * (1 + line.count("\n")) for line in lines)
    )
    axes.barh(range(len(lines)), shares, 0.6, color=MUTED, tick_label=lines)
    axes.set(xlim=(0, 1), ylim=(len(lines) - 0.5, -0.5))
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    return Plot("designs", figure, "A bar is a design. Longer is better.")

"""The look that all figures share."""

import io
import math
import re
import textwrap
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Literal

import matplotlib.style
import numpy as np
import pandas as pd
from fontTools import subset
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

INK = "#1c2333"
MUTED = "#566074"
BORDER = "#dde1ea"
CELL = "#cfd5e2"
BLUE = "#2f54c8"
MODEL_COLOURS = [BLUE, "#d55e00", "#009e73", "#cc79a7", "#56b4e9", "#e69f00", "#7f7f00"]
"""Our blue, then mostly Okabe and Ito's colours, which colour-blind readers can tell apart."""
GROUP_COLOURS = [INK, "#aa3377", "#a6761d", "#66999b", "#7b6fd0", "#8c564b"]
LEVEL_COLOURS = ["#440154", "#6ab547", "#2a788e", "#b5a000", "#b05fbf", "#0b4f3a", "#f08a8a"]
"""Models, groups of people and levels within people never share a colour. Other data are grey."""
DASHES = ["-", "--", "-.", ":"]
WIDTH_INCHES, MOST_JOINED = 5.6, 4
LEGEND_CHARACTERS = 84
TITLE_CHARACTERS, TICK_CHARACTERS = 54, 62
"""The number of characters that fit across a figure."""
UNLABELLED = re.compile(r"|_nolegend_|_(child|container)\d+")

STYLE = {
    "font.size": 10,
    "font.sans-serif": ["DejaVu Sans", "Helvetica", "Arial"],
    "text.parse_math": False,  # a condition may be called "$1 bonus"
    **dict.fromkeys(["text.color", "axes.labelcolor"], INK),
    **dict.fromkeys(["axes.edgecolor", "xtick.color", "ytick.color"], MUTED),
    **dict.fromkeys(["xtick.labelsize", "ytick.labelsize", "legend.fontsize"], 9),
    "figure.labelsize": 10,
    **dict.fromkeys(["axes.titlesize", "figure.titlesize"], 11),  # not bold: each font slows a PDF
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlelocation": "left",
    "legend.frameon": False,
    "lines.linewidth": 1.6,
    "lines.markersize": 4.5,
    # Text stays text that a drawing program can edit, and the same results give the same files.
    "svg.fonttype": "none",
    "pdf.fonttype": 42,
    "svg.hashsalt": "polyarm",
}
# A PDF places each letter itself, so drop the font's layout tables, which take a third of the time.
getattr(subset.Options, "_drop_tables_default", []).extend(["GDEF", "GPOS", "GSUB", "MATH"])


@contextmanager
def house_style() -> Iterator[None]:
    """Apply Polyarm's matplotlib style within the context."""
    with matplotlib.style.context(STYLE, after_reset=True), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")  # a browser has fonts for any script
        yield


class Chart(Figure):
    """A matplotlib figure that a notebook shows even if pyplot was never imported."""

    def _repr_svg_(self) -> str:
        return as_file(self, "svg").decode()


def as_file(figure: Figure, kind: Literal["svg", "pdf"]) -> bytes:
    undated = {"Date" if kind == "svg" else "CreationDate": None}
    with house_style():
        # Laid out once for all its files, and without the draft that saving would draw.
        if layout := figure.get_layout_engine():
            layout.execute(figure)
            figure.set_layout_engine(None)
        figure.savefig(content := io.BytesIO(), format=kind, metadata=undated)
    return content.getvalue()


def colour(number: int, palette: Sequence[str] = GROUP_COLOURS) -> str:
    return palette[number % len(palette)]


def line_style(number: int, palette: Sequence[str] = LEVEL_COLOURS) -> dict[str, Any]:
    """Return a line's colour and dashes. Lines differ in both, for readers who print in grey."""
    return {"color": colour(number, palette), "linestyle": DASHES[number % len(DASHES)]}


def wrapped(text: str, width: int) -> str:
    return "\n".join(textwrap.fill(line, width, max_lines=4, placeholder="…") for line in text.split("\n"))


def label_places(axes: Axes, labels: Sequence[str]) -> None:
    """Label the ticks 0, 1, … of the x axis: wrapped if every word fits, and otherwise slanted."""
    spec = axes.get_subplotspec()
    room = TICK_CHARACTERS // (spec.get_geometry()[1] if spec else 1) // len(labels) - 2
    if max((len(word) for label in labels for word in label.split()), default=0) <= room:
        axes.set_xticks(range(len(labels)), [wrapped(label, max(room, 1)) for label in labels])
    else:
        short = [textwrap.shorten(label, 32, placeholder="…").lstrip("…") or label[:32] for label in labels]
        axes.set_xticks(
            range(len(labels)), short, rotation=40 if room > 1 else 90, ha="right", rotation_mode="anchor"
        )
        figure: Any = axes.figure
        figure.set_figheight(max(figure.get_figheight(), _rows(axes) * (2.2 + 0.05 * max(map(len, short)))))


def _rows(axes: Axes) -> int:
    spec = axes.get_subplotspec()
    return spec.get_geometry()[0] if spec else 1


def new_figure(x_label: str, y_label: str, height: float = 3.2) -> tuple[Figure, Axes]:
    figure = Chart((WIDTH_INCHES, height), layout="constrained")
    return figure, figure.add_subplot(xlabel=x_label, ylabel=y_label)


def new_panels(
    titles: Sequence[str],
    x_label: str = "",
    y_label: str = "",
    columns: int = 1,
    height: float = 2.4,
    sharey: bool = False,
    least_height: float = 3.2,
) -> tuple[Figure, list[Axes]]:
    """Return a figure and a panel for each title, with one pair of axis labels."""
    if len(titles) == 1:
        figure, axes = new_figure(x_label, y_label, max(least_height, height))
        axes.set_title(wrapped(titles[0], TITLE_CHARACTERS))
        return figure, [axes]
    rows = math.ceil(len(titles) / columns)
    figure = Chart((WIDTH_INCHES, rows * height + 0.5), layout="constrained")
    titles = [wrapped(title, TITLE_CHARACTERS // columns) for title in titles]
    panels = [figure.add_subplot(rows, columns, place, title=title) for place, title in enumerate(titles, 1)]
    for axes in panels[-columns:]:
        axes.set_xlabel(x_label)
    for axes in panels[1:] if sharey else []:
        axes.sharey(panels[0])
    if y_label:
        figure.supylabel(y_label)
    return figure, panels


def add_legend(figure: Figure) -> None:
    """Add one legend above all the panels, so that it never hides data."""
    drawn: list[Any] = [
        artist
        for axes in figure.axes
        for artist in (*axes.lines, *axes.patches, *axes.collections, *axes.containers)
    ]
    entries = {
        str(artist.get_label()): artist
        for artist in drawn
        if not UNLABELLED.fullmatch(str(artist.get_label() or ""))  # matplotlib's own rule would hide "_low"
    }
    if entries:
        labels = [wrapped(label, LEGEND_CHARACTERS - 14) for label in entries]
        columns = max(min(LEGEND_CHARACTERS // (max(map(len, entries)) + 7), 4), 1)
        figure.legend(list(entries.values()), labels, loc="outside upper center", ncols=columns)


def count_along_x(axes: Axes) -> None:
    """Put the ticks of the x axis at whole numbers."""
    axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1, steps=[1, 2, 5, 10]))


def draw_curve(axes: Axes, curve: pd.DataFrame, x: str, **style: Any) -> None:
    """Draw a line through `mean`, in a band of one `se` either side."""
    (line,) = axes.plot(curve[x], curve["mean"], marker="o" if len(curve) <= 12 else "", **style)
    low, high = curve["mean"] - curve["se"], curve["mean"] + curve["se"]
    axes.fill_between(curve[x], low, high, color=line.get_color(), alpha=0.16, linewidth=0)
    count_along_x(axes)


def draw_conditions(axes: Axes, curves: pd.DataFrame, x: str, of: Sequence[str] = ()) -> None:
    """Draw a curve for each condition.

    If only some conditions are drawn, `of` lists them all, so that each keeps its colour.
    """
    order = sorted({*of, *curves["condition"]})
    for condition, curve in curves.groupby("condition"):
        draw_curve(axes, curve, x, label=condition, **line_style(order.index(condition), GROUP_COLOURS))


def draw_reference(axes: Axes, height: float, label: str, number: int = 0) -> None:
    """Draw a grey horizontal reference line, such as chance."""
    axes.axhline(height, color=MUTED, linewidth=1, linestyle=DASHES[::-1][number], label=label, zorder=1)


def draw_chance(axes: Axes, levels: pd.Series) -> None:
    """Draw one chance line if the groups share their chance level, or else one for each level."""
    if levels.max() - levels.min() < 0.02:
        draw_reference(axes, levels.mean(), "chance")
    else:
        for number, (_, alike) in enumerate(levels.groupby(levels.round(2))):
            draw_reference(axes, alike.mean(), f"chance: {', '.join(alike.index)}", number % len(DASHES))


def _sideways(count: int) -> NDArray[np.float64]:
    golden_ratio = (1 + math.sqrt(5)) / 2
    return ((np.arange(count) * golden_ratio + 0.5) % 1 - 0.5) * 0.5


def draw_people(axes: Axes, place: float, values: pd.Series, shade: str) -> None:
    """Draw a dot for each value, spread sideways, with a bar at the median."""
    axes.plot(place + _sideways(len(values)), values, "o", color=shade, alpha=0.55, markeredgewidth=0)
    axes.plot([place - 0.33, place + 0.33], [values.median()] * 2, color=INK)


def draw_people_by(
    axes: Axes, rows: pd.DataFrame, column: str, order: Sequence[str] = (), shade: str = MUTED
) -> None:
    """Draw each participant's `value` at each level of the column, joined by a line if paired."""
    levels = order or sorted(rows[column].unique())
    is_paired = "participant" in rows and not rows.duplicated(["participant", column]).any()
    if is_paired and 1 < len(levels) <= MOST_JOINED and rows["participant"].duplicated().any():
        people = rows.pivot(index=column, columns="participant", values="value").reindex(levels)
        places = np.add.outer(range(len(levels)), _sideways(people.shape[1]) / 2)
        axes.plot(
            places, people.to_numpy(float), "-o", color=shade, alpha=0.3, linewidth=0.6, markeredgewidth=0
        )
        axes.hlines(
            people.median(axis=1), places.mean(axis=1) - 0.3, places.mean(axis=1) + 0.3, INK, zorder=3
        )
    else:
        for place, level in enumerate(levels):
            draw_people(axes, place, rows["value"][rows[column] == level], shade)
    label_places(axes, levels)
    axes.tick_params(bottom=False)
    axes.set_xlim(-0.6, len(levels) - 0.4)


def spread_out(axes: Axes, values: pd.Series) -> None:
    """Make the y axis logarithmic (but linear near 0) if a few large values would flatten the rest."""
    typical = values[values != 0].abs().median()
    if values.abs().max() > 20 * typical:
        axes.set_yscale("symlog", linthresh=10 ** math.floor(math.log10(typical)), linscale=0.7)
        axes.yaxis.set_major_formatter("{x:g}")
        axes.set_ylabel(f"{axes.get_ylabel()},\nlog scale")
        axes.autoscale_view()

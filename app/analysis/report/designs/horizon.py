"""The first free choice after forced trials, by the choices that remain (Wilson et al., 2014)."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ....tables import facts
from ...behaviour import over_participants
from ...presentation.drawing import add_legend, draw_curve, line_style, new_panels
from ...presentation.parts import Part, Plot, Table
from ..results import Results
from .contrasts import Contrast, cell_means, tested, trials_of

BINS = 6
USUAL = 0.1
"""The least share of games that a horizon must have. Rarer horizons come from unfinished games."""
UNEQUAL, EQUAL = "Unequal information", "Equal information"


def first_free_choice(results: Results) -> Iterator[Part]:
    """Yield tests and a figure of directed and random exploration, by horizon."""
    if results.arms != 2:
        return
    games = _first_choices(trials_of(results))
    shares = games["horizon"].value_counts(normalize=True)
    if len(horizons := shares.index[shares >= USUAL]) < 2:
        return
    short, long = horizons.min(), horizons.max()
    is_unequal = games["information"] == UNEQUAL
    took_lower = (games["chose"] != (games["lead"] > 0)).where(games["lead"] != 0)
    explored = games["chose"].where(is_unequal, took_lower).astype(float)
    cells = games["information"] + " " + games["horizon"].astype(str)
    than = f"was {{}} with {long} choices left than with {short}"
    contrasts = [
        Contrast(name, {f"{kind} {long}": 1, f"{kind} {short}": -1}, f"{what} {than}", is_main=True)
        for name, kind, what in (
            ("directed exploration", UNEQUAL, "The share of first choices of the arm that was seen less"),
            (
                "random exploration",
                EQUAL,
                "With both arms seen equally, the share of choices of the lower mean",
            ),
        )
    ]
    yield from tested("horizon", cell_means(games, explored, cells), contrasts)

    bins = (
        pd.qcut(games["lead"].rank(), BINS, labels=False, duplicates="drop")
        if games["lead"].nunique() > 1
        else games["lead"]
    )
    games["lead"] = games["lead"].groupby(bins).transform("mean")
    curves = over_participants(games, games["chose"].astype(float), "information", "horizon", "lead")
    kinds = curves.groupby(["condition", "information"])
    titles = [", ".join(filter(None, key)) for key, _ in kinds]
    figure, panels = new_panels(
        titles,
        "Its lead in mean reward so far",
        "Share of choices of that arm",
        columns=2,
        height=2.8,
        sharey=True,
    )
    for axes, (_, of_panel) in zip(panels, kinds, strict=True):
        for number, horizon in enumerate((short, long)):
            curve = of_panel[of_panel["horizon"] == horizon]
            draw_curve(axes, curve, "lead", label=f"horizon {horizon}", **line_style(number))
    add_legend(figure)
    yield Plot(
        "horizon",
        figure,
        "The first free choice of the arm that was seen less or, if both were seen equally, of arm 1. A "
        "curve further left shows directed exploration, and a flatter one random (Wilson et al., 2014).",
    )
    yield Table("horizon-curves", curves)


def _first_choices(trials: pd.DataFrame) -> pd.DataFrame:
    """Return the first free choice of each game that opens with forced trials on both arms."""
    games = pd.Series(facts.played_blocks(trials), trials.index)
    is_open = pd.Series(~facts.is_forced(trials) & ~facts.is_test(trials), trials.index)
    so_far = is_open.groupby(games).cumsum()
    rewards = [trials["reward"].where((so_far == 0) & (trials["choice"] == arm)) for arm in (1, 2)]
    (seen_1, seen_2), (mean_1, mean_2) = (
        [of_arm.groupby(games).transform(summary) for of_arm in rewards] for summary in ("count", "mean")
    )
    is_second = seen_2 < seen_1
    last_trial = trials["trial"].where(is_open).groupby(games).transform("max").fillna(0).astype(int)
    table = trials[["condition", "participant"]].assign(
        horizon=last_trial - trials["trial"] + 1,
        information=np.where(seen_1 == seen_2, EQUAL, UNEQUAL),
        lead=(mean_1 - mean_2) * np.where(is_second, -1, 1),
        chose=trials["choice"] == 1 + is_second,
    )
    return table[is_open & (so_far == 1) & facts.is_answered(trials) & table["lead"].notna()].copy()

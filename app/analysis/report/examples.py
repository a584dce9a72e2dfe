"""A block's choices, cell by cell, under the probabilities that the fitted learners gave them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...errors import Option, PolyarmError
from ...tables import facts
from ..fitting import Selection
from ..fitting.latents import traces
from ..presentation.drawing import BORDER, CELL, add_legend, count_along_x, new_figure
from ..presentation.parts import Markup, Part, Plot, file_stem
from .comparison import aic_differences, leading_pair
from .results import Results

MOST_CELLS = 400_000
"""The most trials times arms in the page's list of blocks, which then takes about 3 MB."""
MARGIN = 0.1
"""The share of an arm's row that is left empty, above and below."""


class Example(NamedTuple):
    participant: str
    number: int
    trials: NDArray[np.int64]
    """The numbers of the answered trials."""
    chosen: NDArray[np.bool_]
    heights: dict[str, NDArray[np.float64]]
    """For each learner, its probabilities as heights: arm 1's row runs from 1 (never) up to 0 (surely)."""


def check_exist(selection: Selection) -> None:
    """Raise an error if a participant or a block that was asked for as an example does not exist."""
    for participant, block in selection.settings.asked.examples:
        if participant not in {history.participant for history in selection.histories}:
            raise PolyarmError(
                Option("examples"), f': no participant "{participant}" is fitted; name one who is.'
            )
        blocks = selection.kept["block"][selection.kept["participant"] == participant].unique()
        blocks = range(1, len(blocks) + 1) if isinstance(blocks[0], str) else blocks
        if block not in blocks:
            raise PolyarmError(
                Option("examples"),
                f": {participant} has no block {block}; give one from {min(blocks)} to {max(blocks)}.",
            )


def trial_by_trial(results: Results) -> Iterator[Part]:
    """Yield figures of example blocks, and a list of people's blocks for the reader to browse."""
    cells = results.training.groupby("participant", sort=False).size() * results.arms
    cells = cells[cells.index.isin(results.fits["participant"])]
    examples = results.selection.settings.asked.examples or [_typical(results)]
    blocks = _blocks(results, [*cells.index[cells.cumsum() <= MOST_CELLS], *(who for who, _ in examples)])
    for participant, number in dict.fromkeys(examples):
        yield from [_draw(block, results) for block in blocks.get(participant, ()) if block.number == number][
            :1
        ]
    values = {
        "people": {name: [_as_paths(block) for block in its_blocks] for name, its_blocks in blocks.items()},
        "of": len(cells),
        "colours": {name: results.colour_of(name) for name in results.model_names},
    }
    yield Markup("blocks.html", values)


def _typical(results: Results) -> tuple[str, int]:
    """Return the median participant by AIC difference in the first condition, and their first block."""
    differences = aic_differences(results)
    people = differences["participant"][differences["condition"] == differences["condition"][0]]
    history = next(
        candidate
        for candidate in results.selection.histories
        if candidate.participant == people[len(people) // 2]
    )
    return history.participant, int(results.trials["block"][history.rows.min()])


def _blocks(results: Results, people: list[str]) -> dict[str, list[Example]]:
    """Return every block of these people, with the two leading learners' choice probabilities."""
    leading = {
        name for condition in results.fits["condition"].unique() for name in leading_pair(results, condition)
    }
    pair, fits = [model.name for model in results.ranked if model.name in leading], results.analysed.fits
    fits = fits[fits["participant"].isin(people) & fits["model"].isin(pair)]
    found: dict[str, dict[int, Example]] = {}
    fits = fits.sort_values("model", key=lambda names: names.map(pair.index), kind="stable")
    for history, learner, trace in traces(results.selection.with_blocks("all"), fits):
        rows = results.trials.loc[history.rows]
        # While an arm is not on offer, its line keeps its height.
        chances = pd.DataFrame(trace["probabilities"]).where(history.trials["offered"] == 1)
        chances = chances.groupby(history.blocks).ffill().groupby(history.blocks).bfill()
        heights = np.arange(1, history.arms + 1) - MARGIN - (1 - 2 * MARGIN) * chances.fillna(0).to_numpy()
        played = np.where(facts.is_test(rows), 0, history.blocks)
        for place in np.unique(played[played > 0]).tolist():
            is_played = played == place
            number, trials = int(rows["block"][is_played].iloc[0]), rows["trial"].to_numpy()[is_played]
            block = Example(history.participant, number, trials, history.trials["chosen"][is_played] == 1, {})
            block = found.setdefault(history.participant, {}).setdefault(place, block)
            if len(block.heights) < 2:
                block.heights[learner.name] = heights[is_played]
    return {
        participant: list(found[participant].values())
        for participant in dict.fromkeys(people)
        if participant in found
    }


def _draw(block: Example, results: Results) -> Plot:
    arms = block.chosen.shape[1]
    figure, axes = new_figure("Trial", "Arm", height=1.2 + min(0.55 * arms, 5.5))
    axes.set_title(f"{block.participant}, block {block.number}")
    trial, arm = np.nonzero(block.chosen)
    axes.bar(block.trials[trial], 1 - 2 * MARGIN, 0.9, arm + MARGIN, color=CELL)
    axes.fill([], [], color=CELL, label="chosen")
    for name, heights in block.heights.items():
        axes.plot(block.trials, heights, linewidth=1.2, **results.line_of(name))[0].set_label(name)
    axes.hlines(range(arms), block.trials[0] - 0.5, block.trials[-1] + 0.5, color=BORDER, linewidth=0.8)
    axes.set_yticks(np.arange(arms) + 0.5, map(str, range(1, arms + 1)))
    axes.set(ylim=(arms, 0), xlim=(block.trials[0] - 0.5, block.trials[-1] + 0.5))
    axes.tick_params(left=False)
    count_along_x(axes)
    add_legend(figure)
    typical = " This participant is in the middle of the AIC differences."
    return Plot(
        f"choices-{file_stem(block.participant)}-block-{block.number}",
        figure,
        "A row is an arm, and a grey cell a trial on which it was chosen. A line is a learner's probability "
        "of that choice, from 0 at the foot of the cell to 1 at its top. A learner predicts better if it "
        "runs high through grey cells and low elsewhere. It stays level while the arm is not on offer."
        + ("" if results.selection.settings.asked.examples else typical),
    )


def _as_paths(block: Example) -> dict[str, object]:
    """Return a block's figure as compact SVG paths, in which a trial is 2 wide and an arm 100 high."""
    x = 2 * (block.trials - block.trials[0])
    cells = "".join(f"M{x[trial]} {100 * arm + 10}h2v80h-2" for trial, arm in np.argwhere(block.chosen))
    lines = {}
    for name, heights in block.heights.items():
        rows = np.nan_to_num(100 * heights.T).round().astype(int)
        steps = ("".join(map("{:+}{:+}".format, np.diff(x).tolist(), np.diff(row).tolist())) for row in rows)
        lines[name] = "".join(f"M1 {row[0]}l0 0{step}" for row, step in zip(rows, steps, strict=True))
    return {
        "number": block.number,
        "width": x[-1] + 2,
        "arms": block.chosen.shape[1],
        "cells": cells,
        "lines": lines,
    }

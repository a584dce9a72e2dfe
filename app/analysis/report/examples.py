"""A block's choices, cell by cell, under the probabilities that the fitted learners gave them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...errors import PolyarmError
from ..behaviour import answered, arm_values, chosen_arms, in_phase
from ..fitting import Selection, predict
from ..fitting.runs import pack_runs
from ..presentation.drawing import BORDER, CELL, add_legend, colour, count_along_x, line_style, new_figure
from ..presentation.parts import Markup, Part, Plot, file_stem
from .comparison import aic_differences, leading_pair
from .results import Results

MOST_CELLS = 400_000
"""In the page's own list of blocks, which then takes about 3 MB."""
MARGIN = 0.1
"""The share of an arm's row that is left empty, above and below."""


class Block(NamedTuple):
    participant: str
    number: int
    trials: NDArray[np.int64]
    """The numbers of those that were answered."""
    chosen: NDArray[np.bool_]
    heights: dict[str, NDArray[np.float64]]
    """For each learner, its probabilities as heights: arm 1's row runs from 1 (never) up to 0 (surely)."""


def check_exist(selection: Selection, examples: Sequence[tuple[str, int]]) -> None:
    trials = answered(in_phase(selection.kept, "training"))
    for participant, block in examples:
        blocks = trials["block"][trials["participant"] == participant].unique()
        if participant not in {run.participant for run in selection.runs}:
            raise PolyarmError(f'--example: no participant "{participant}" is fitted; name one who is.')
        if block not in blocks:
            raise PolyarmError(
                f"--example: {participant} has no block {block}; give one from {min(blocks)} to "
                f"{max(blocks)}."
            )


def trial_by_trial(results: Results) -> Iterator[Part]:
    runs = results.selection.runs
    sizes = results.training.groupby("participant").size()
    cells = np.cumsum([sizes[run.participant] * run.arms for run in runs])
    listed = [run.participant for run, total in zip(runs, cells, strict=True) if total <= MOST_CELLS]
    examples = results.options.examples or [_typical(results)]
    people = list(dict.fromkeys([*listed, *(participant for participant, _ in examples)]))
    blocks = {}
    for done, participant in enumerate(people, 1):
        blocks[participant] = {block.number: block for block in _blocks(results, participant)}
        results.progress(done, len(people))
    for participant, number in dict.fromkeys(examples):
        yield _draw(blocks[participant][number], results)
    values = {
        "people": {name: [_as_paths(block) for block in own.values()] for name, own in blocks.items()},
        "of": len(runs),
        "colours": [colour(0), colour(1)],
    }
    yield Markup("blocks.html", values)


def _typical(results: Results) -> tuple[str, int]:
    """The first fitted block of the participant in the middle of the first condition's AIC differences."""
    differences = aic_differences(results)
    people = differences["participant"][differences["condition"] == differences["condition"][0]]
    run = next(run for run in results.selection.runs if run.participant == people[len(people) // 2])
    return run.participant, int(run.blocks[0])


def _blocks(results: Results, participant: str) -> Iterator[Block]:
    trials = answered(results.training[results.training["participant"] == participant])
    fits = results.fits[results.fits["participant"] == participant]
    pair = leading_pair(results, fits["condition"].iloc[0])
    (run,) = pack_runs(trials, results.selection.trials)
    predicted = predict(replace(results.selection, runs=[run]), fits[fits["model"].isin(pair)])
    for number, rows in trials.groupby("block"):
        heights = {
            name: np.arange(1, run.arms + 1) - MARGIN - (1 - 2 * MARGIN) * arm_values(own, "p")
            for name, own in predicted[predicted["block"] == number].groupby("model", sort=False)
        }
        yield Block(participant, number, rows["trial"].to_numpy(), chosen_arms(rows, run.arms), heights)


def _draw(block: Block, results: Results) -> Plot:
    arms = block.chosen.shape[1]
    figure, axes = new_figure("Trial", "Arm", height=1.2 + min(0.55 * arms, 5.5))
    axes.set_title(f"{block.participant}, block {block.number}")
    trial, arm = np.nonzero(block.chosen)
    axes.bar(block.trials[trial], 1 - 2 * MARGIN, 0.9, arm + MARGIN, color=CELL)
    axes.fill([], [], color=CELL, label="chosen")
    for number, (name, heights) in enumerate(block.heights.items()):
        axes.plot(block.trials, heights, linewidth=1.2, **line_style(number))[0].set_label(name)
    axes.hlines(range(arms), block.trials[0] - 0.5, block.trials[-1] + 0.5, color=BORDER, linewidth=0.8)
    axes.set_yticks(np.arange(arms) + 0.5, map(str, range(1, arms + 1)))
    axes.set(ylim=(arms, 0), xlim=(block.trials[0] - 0.5, block.trials[-1] + 0.5))
    axes.tick_params(left=False)
    count_along_x(axes)
    add_legend(figure)
    typical = " This participant is in the middle of the AIC differences; --example picks another."
    return Plot(
        f"choices-{file_stem(block.participant)}-block-{block.number}",
        figure,
        "A row is an arm, and a grey cell a trial on which it was chosen. A line is a learner's probability "
        "of that choice, from 0 at the foot of the cell to 1 at its top. A learner predicts better if it "
        "runs high through grey cells and low elsewhere." + typical * (not results.options.examples),
    )


def _as_paths(block: Block) -> dict[str, object]:
    """The same picture in few bytes, as SVG paths in which a trial is 2 wide and an arm 100 high."""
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

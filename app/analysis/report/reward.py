"""What participants earned, beside what takes no learning."""

from collections.abc import Iterator

import pandas as pd

from ...tables import facts
from ..behaviour import binned, offered_means, over_participants
from ..presentation.drawing import (
    add_legend,
    colour,
    count_along_x,
    draw_conditions,
    draw_reference,
    new_figure,
    new_panels,
)
from ..presentation.parts import Part, Plot, Table
from .designs import subset_baselines
from .learning import BANDS, bin_note
from .plugin_reports import plugin_report
from .results import Results

MOST_BLOCKS = 24


def earnings(results: Results) -> Iterator[Part]:
    """Yield figures and tables of reward by block and by trial, beside baselines without learning."""
    trials = results.training
    expected = "expected_reward" in trials and bool(trials["expected_reward"].notna().any())
    values, name = (
        (trials["expected_reward"], "Expected reward") if expected else (trials["reward"], "Reward")
    )
    blocks = over_participants(trials, values, "block")
    levels = pd.DataFrame(
        [
            {"condition": condition, "strategy": strategy, "rule": rule, "expected_reward": level}
            for condition, rows in trials.groupby("condition")
            for strategy, rule, level in _without_learning(results, rows)
        ],
        columns=["condition", "strategy", "rule", "expected_reward"],
    )
    meaning = (
        "Expected reward is what the choice pays on average, without the luck of the draw. "
        if expected
        else ""
    )
    if blocks["block"].nunique() <= MOST_BLOCKS and len(blocks) + len(levels) > 1:
        yield _draw_blocks(blocks, levels, name, meaning)
    yield Table(
        "reward-by-block",
        blocks,
        (
            f"{name} a trial: the mean, SD and SE over participants. Higher is better."
            if blocks["block"].nunique() <= MOST_BLOCKS
            else ""
        ),
    )
    yield Table(
        "reward-without-learning", levels, "What a trial earns by these strategies, which take no learning."
    )

    middles, width = binned(trials)
    figure, axes = new_figure("Trial in the block", f"{name} a trial")
    draw_conditions(axes, over_participants(trials.assign(trial=middles), values, "trial"), "trial")
    add_legend(figure)
    yield Plot(
        "reward-by-trial", figure, f"{name} as a block goes on. Higher is better. {BANDS}{bin_note(width)}"
    )
    yield Table("reward-by-trial", over_participants(trials, values, "trial"))


def _draw_blocks(blocks: pd.DataFrame, levels: pd.DataFrame, name: str, meaning: str) -> Plot:
    conditions = blocks.groupby("condition")
    figure, panels = new_panels(list(conditions.groups), "Block", f"{name} a trial", columns=2, sharey=True)
    for number, (axes, (condition, rows)) in enumerate(zip(panels, conditions, strict=True)):
        axes.errorbar(rows["block"], rows["mean"], rows["sd"], fmt="o", color=colour(number), capsize=3)
        for style, level in enumerate(levels[levels["condition"] == condition].itertuples()):
            draw_reference(axes, level.expected_reward, level.strategy, style)
        axes.set_xlim(rows["block"].min() - 0.5, rows["block"].max() + 0.5)
        count_along_x(axes)
    add_legend(figure)
    lines = " Grey lines are strategies that take no learning." if len(levels) else ""
    return Plot(
        "reward-by-block",
        figure,
        f"{meaning}Dots are means over participants, and bars one SD. Higher is better.{lines}",
    )


def _without_learning(results: Results, trials: pd.DataFrame) -> Iterator[tuple[str, str, float]]:
    """Yield the name, rule and mean reward of each strategy that needs no learning, for one group."""
    means = pd.DataFrame(offered_means(trials))
    if "choice" in trials and means.notna().any(axis=None):
        yield "chance", "any arm on offer, evenly", means.mean(axis=1).mean()
    elif facts.is_grid(trials) and "map_mean" in trials:
        yield "chance", "any tile, evenly", trials["map_mean"].mean()
    source = plugin_report(trials, results.design) or subset_baselines
    if baselines := getattr(source, "baselines", None):
        design = results.selection.settings.design_of(results.selection.trials["condition"][trials.index[0]])
        yield from baselines(trials, design and design.task)

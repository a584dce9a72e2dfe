"""What participants earned, beside what takes no learning."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ...design.schema import Design
from ..behaviour import arm_values, over_participants
from ..presentation.drawing import (
    add_legend,
    colour,
    count_along_x,
    draw_conditions,
    draw_level,
    new_figure,
    new_panels,
)
from ..presentation.parts import Part, Plot, Table
from .learning import BANDS
from .results import Results
from .rules import default_earnings, find_rules, recorded_draws

LONGEST_CYCLE = 10


def earnings(results: Results) -> Iterator[Part]:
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
            for strategy, rule, level in _without_learning(rows, results.design)
        ],
        columns=["condition", "strategy", "rule", "expected_reward"],
    )
    meaning = "Expected reward is what the choice pays on average, without the luck of the draw. " * expected
    yield _draw_blocks(blocks, levels, name, meaning)
    yield Table(
        "reward-by-block", blocks, f"{name} a trial: the mean, SD and SE over participants. Higher is better."
    )
    yield Table(
        "reward-without-learning", levels, "What a trial earns without any learning: the levels to beat."
    )

    curves = over_participants(trials, values, "trial")
    figure, axes = new_figure("Trial in the block", f"{name} a trial")
    draw_conditions(axes, curves, "trial")
    add_legend(figure)
    yield Plot("reward-by-trial", figure, f"{name} as a block goes on. Higher is better. {BANDS}")
    yield Table("reward-by-trial", curves)


def _draw_blocks(blocks: pd.DataFrame, levels: pd.DataFrame, name: str, meaning: str) -> Plot:
    conditions = blocks.groupby("condition")
    figure, panels = new_panels(list(conditions.groups), "Block", f"{name} a trial", columns=2, sharey=True)
    for number, (axes, (condition, rows)) in enumerate(zip(panels, conditions, strict=True)):
        axes.errorbar(rows["block"], rows["mean"], rows["sd"], fmt="o", color=colour(number), capsize=3)
        for style, level in enumerate(levels[levels["condition"] == condition].itertuples()):
            draw_level(axes, level.expected_reward, level.strategy, style)
        axes.set_xlim(rows["block"].min() - 0.5, rows["block"].max() + 0.5)
        count_along_x(axes)
    add_legend(figure)
    lines = " Grey lines are what can be earned without learning." * bool(len(levels))
    return Plot(
        "reward-by-block",
        figure,
        f"{meaning}Dots are means over participants, and bars one SD. Higher is better.{lines}",
    )


def _without_learning(trials: pd.DataFrame, design: Design | None) -> Iterator[tuple[str, str, float]]:
    means = pd.DataFrame(arm_values(trials, "mean"))
    if "choice" in trials and means.notna().any(axis=None):
        yield "chance", "any arm, evenly", means.mean(axis=1).mean()
    if not (task := find_rules(trials, design)):
        return
    draws, all_on = recorded_draws(trials.head(1))[0], means.sum(axis=1).mean()

    def from_default(chances: list[float]) -> float:
        return default_earnings(task, draws, np.resize(chances, trials["trial"].max()).tolist())

    yield "chance", "any subset, evenly", all_on / 2 + from_default([0.5**task.n_arms])
    if "initial_1" in trials:
        initial = pd.DataFrame(arm_values(trials, "initial"))
        from_arms, all_off = (initial * means).sum(axis=1).mean(), (initial.sum(axis=1) == 0).mean()
        yield "never clicking", "confirm the panel as it opens", from_arms + from_default([all_off])
    cycles = {rest: [1.0] + [0.0] * rest for rest in range(1, LONGEST_CYCLE)}
    pay = {rest: from_default(cycle) + all_on * rest / (rest + 1) for rest, cycle in cycles.items()}
    rest = max(pay, key=pay.__getitem__)
    yield "best fixed cycle", f"the default, then all ON {rest} times", pay[rest]

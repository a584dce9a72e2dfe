"""The learning rate in stable and in volatile blocks (Behrens et al., 2007; Browning et al., 2015)."""

from collections.abc import Iterator

import pandas as pd

from ....tables import facts
from ...order import order_warning
from ...presentation.drawing import draw_people_by, new_panels
from ...presentation.parts import Part, Plot
from ..kinds_of_trial import DOTS
from ..results import Results
from .contrasts import Contrast, tested


def learning_rates(results: Results) -> Iterator[Part]:
    """Yield a figure, and a test, of the learning rates in stable and volatile blocks.

    The rates are from the best-supported learner with a single `alpha`, if it was fitted by block type.
    """
    models = [model.name for model in results.ranked if "alpha" in model.estimated]
    if not models or len(changes := _changes_of_the_best_arm(results.training)) != 2:
        return
    stable, volatile = changes.sort_values().index
    rates = _rates(results.analysed.fits.query("model == @models[0]"), [stable, volatile])
    if changes[stable] == changes[volatile] or rates.empty:
        return
    if not results.pooled:  # a hierarchical fit's effects are the better test
        sentence = f"The learning rate of {models[0]} was {{}} in {volatile} blocks than in {stable} ones"
        warning = order_warning(results.training, "block_type", (stable, volatile)).strip()
        difference = Contrast(f"{volatile} − {stable}", {volatile: 1, stable: -1}, sentence, caveat=warning)
        yield from tested("volatility", rates, [difference], "in the rate")
    conditions = rates.groupby("condition")
    figure, panels = new_panels(list(conditions.groups), "Type of block", "Learning rate", sharey=True)
    for axes, (_, of_condition) in zip(panels, conditions, strict=True):
        draw_people_by(axes, of_condition, "cell", [stable, volatile])
    yield Plot(
        "volatility",
        figure,
        f"Separate fits of {models[0]}. A learner who tracks volatility learns faster where "
        f"the best arm changes more often (Behrens et al., 2007). {DOTS}",
    )


def _changes_of_the_best_arm(trials: pd.DataFrame) -> pd.Series:
    """Return the share of trials on which the best arm changed, for each type of block.

    Where the table gives chances of paying, the best arm is the likeliest to pay.
    """
    levels = facts.arm_values(trials, "chance" if "chance_1" in trials else "mean")
    best = pd.DataFrame(levels, trials.index).fillna(float("-inf")).idxmax(axis=1)
    steps = best.groupby([facts.played_blocks(trials), facts.episodes(trials)]).diff()
    return (steps.fillna(0) != 0).groupby(trials["block_type"]).mean()


def _rates(fits: pd.DataFrame, types: list[str]) -> pd.DataFrame:
    """Return each participant's `alpha` in each type of block, as `cell` and `value`.

    In the fits, `by` gives each type a row, and a formula gives each a column.
    """
    who = ["condition", "participant"]
    if "block_type" in fits:
        return fits[[*who, "block_type", "alpha"]].set_axis([*who, "cell", "value"], axis=1).dropna()
    columns = {f"alpha[{name}]": name for name in types}
    return fits.reindex(columns=[*who, *columns]).rename(columns=columns).melt(who, var_name="cell").dropna()

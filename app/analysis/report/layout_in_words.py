"""The task in the Methods, as far as a table without a study file shows it."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ...importing.cells import as_text
from ...tables import facts
from ...tasks.record import GRID_SIZE
from ..presentation.parts import counted, listing

MOST_REWARDS_LISTED, MOST_CHANGES = 4, 0.25


def layout_in_words(trials: pd.DataFrame) -> Iterator[str]:
    """Yield Methods sentences on the task's arms, rewards and blocks, from the trials alone."""
    if facts.has_steps(trials):
        answered = trials[facts.is_answered(trials)]
        yield (
            f"Each choice led to one of {answered['n_states'].max():g} states with "
            f"{counted(int(answered['second_arms'].max()), 'arm')} each, and to its usual one on "
            f"{facts.is_common(answered).mean():.0%} of trials."
        )
    if facts.is_grid(trials):
        sizes = trials[list(GRID_SIZE)].drop_duplicates().itertuples(index=False)
        yield f"The arms were the tiles of a grid of {listing([f'{x:g} by {y:g}' for x, y in sizes], 'or')}."
    if len(rewards := np.unique(trials["reward"][facts.gives_feedback(trials)])):
        yield f"Rewards were {_values(rewards)}."
    amounts = facts.arm_values(trials, "amount")
    if len(amounts := np.unique(amounts[~np.isnan(amounts)])):
        yield f"Each arm showed an amount, which was {_values(amounts)}."
    has_types = "block_type" in trials and trials["block_type"].nunique() > 1
    if has_types:
        yield _types_of_block(trials)
    for name, rows in trials.groupby(as_text(trials["block_type"])) if has_types else [("", trials)]:
        if changes := _changes(rows):
            yield f"In {name} blocks, {changes}." if name else f"{changes.capitalize()}."


def _types_of_block(trials: pd.DataFrame) -> str:
    types, people = as_text(trials["block_type"]), trials["participant"]
    lengths = types.groupby([types, people]).size().groupby(level=0).median()
    firsts = types.groupby(people).first().value_counts(sort=False)
    return (
        f"A typical participant had {listing([f'{count:,g} {name}' for name, count in lengths.items()])} "
        f"trials, and {listing([f'{count:,} began with {name}' for name, count in firsts.items()])}."
    )


def _values(values: np.ndarray) -> str:
    written = [f"{value:.4g}".replace("-", "−") for value in values]
    is_short = len(written) <= MOST_REWARDS_LISTED
    return listing(written, "or") if is_short else f"from {written[0]} to {written[-1]}"


def _changes(trials: pd.DataFrame) -> str:
    """Return a phrase on how often the arms' means or chances changed, or "" if that is unknown.

    Where amounts are shown, the means change with them, so only the chances are used.
    """
    column = "chance" if "chance_1" in trials else "" if "amount_1" in trials else "mean"
    levels = pd.DataFrame(facts.arm_values(trials, column or "none"), trials.index)
    if levels.empty or levels.isna().any(axis=None):
        return ""
    stretches = [facts.played_blocks(trials), facts.episodes(trials)]
    changed = levels.groupby(stretches).diff().fillna(0).ne(0).any(axis=1)
    what = "chances of paying" if column == "chance" else "means"
    if not changed.any():
        return f"the arms' {what} did not change within a block"
    if changed.mean() > MOST_CHANGES:
        return f"the arms' {what} changed on {changed.mean():.0%} of trials"
    reversals = levels.idxmax(axis=1).groupby(stretches).diff().fillna(0).ne(0).groupby(stretches).sum()
    return (
        f"the arms' {what} changed, and the best arm did so {reversals.mean():.1f} times in an average block"
    )

"""Whether a factor within people is confounded with the order in which they met its levels."""

import pandas as pd

from ..importing.cells import as_text

MOST_PEOPLE, APART = 0.8, 0.2
"""An order is confounded if, for MOST_PEOPLE, two levels' mean trials are APART of the run apart."""


def order_warning(trials: pd.DataFrame, column: str, levels: tuple[str, str]) -> str:
    """Return a warning if one of two levels nearly always came first, or else an empty string."""
    people = trials["participant"]
    progress = people.groupby(people).cumcount() / people.groupby(people).transform("size")
    middles = progress.groupby([people, as_text(trials[column])]).mean().unstack().reindex(columns=levels)
    for first, second in levels, levels[::-1]:
        is_earlier = (middles[second] - middles[first]).dropna() > APART
        if len(is_earlier) and is_earlier.mean() >= MOST_PEOPLE:
            who = "everyone" if is_earlier.all() else f"{is_earlier.mean():.0%} of the participants"
            return (
                f" But {first} came before {second} for {who}, so this cannot be told from an effect of "
                "order, such as practice or fatigue."
            )
    return ""

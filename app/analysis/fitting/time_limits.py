"""Holding the time limit against a table, before a model of response times is fitted to it."""

import pandas as pd

from ...errors import Option, PolyarmError
from ...tables import facts
from ..presentation.parts import counted
from .settings import FitSettings

LATE, MOST_LATE = 1.2, 0.05
"""A clock or a network can make a few responses seem late, but not so many by so much."""
FAR_SOONER = 5
"""If people missed a limit, the slowest response cannot have come this many times sooner."""


def check_time_limit(trials: pd.DataFrame, settings: FitSettings) -> None:
    """Refuse a limit that is unknown and yet decided some trials, or one that the responses contradict."""
    for condition, rows in trials.groupby("condition"):
        limit, times = settings.time_limit_of(str(condition)), facts.response_times(rows).dropna()
        unanswered = (~facts.is_answered(rows) | facts.is_no_go(rows)).sum()
        if limit is None and unanswered:
            raise PolyarmError(
                f"The table has {counted(int(unanswered), 'trial')} without a response. A model of response "
                "times needs to know how long people had, or it takes slow people for hasty ones. Give that "
                "with ",
                Option("time_limit_ms", value="N"),
                f"; the slowest response took {times.max():,.0f} ms. If there was no limit, give 0.",
            )
        if limit and (late := (times > 1000 * LATE * limit).mean()) > MOST_LATE:
            raise PolyarmError(
                f"The time limit is {1000 * limit:,g} ms, but {late:.0%} of the responses took much longer. "
                "Give the right one, in milliseconds, with ",
                Option("time_limit_ms", value="N"),
                ".",
            )
        if (given := settings.asked.time_limit_ms) and unanswered and given > FAR_SOONER * times.max():
            raise PolyarmError(
                Option("time_limit_ms", value=f"{given:g}"),
                f": no response took over {times.max():,.0f} ms, so slowness cannot explain the trials "
                "without one. Correct the limit or, if people only looked away on those, give 0 to skip "
                "them.",
            )

"""Where the learning curve's lines and ticks go. A serving worker imports no plotting library."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import cycle

COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#1c2333", "#e69f00")  # mostly Okabe and Ito's
DASHES = ("none", "6 3", "2 2", "8 2 2 2", "12 4")


@dataclass(frozen=True)
class Axis:
    ticks: list[float]
    start: float
    end: float
    """The pixel of the last tick. `start` is that of the first."""

    @classmethod
    def covering(cls, values: Iterable[float], start: float, end: float, least_step: float = 0) -> "Axis":
        """Return an axis with round ticks that covers zero and the values, between two pixel positions."""
        low, *_, high = sorted([0, *values])
        rough = max((high - low) / 6, least_step) or 1
        magnitude = 10 ** math.floor(math.log10(rough))
        step = next(magnitude * factor for factor in (1, 2, 5, 10) if magnitude * factor >= rough)
        first = math.floor(low / step)
        return cls(
            [step * index for index in range(first, max(math.ceil(high / step), first + 1) + 1)], start, end
        )

    def at(self, value: float) -> float:
        """Return the pixel position of a value."""
        share = (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])
        return round(self.start + share * (self.end - self.start), 1)


def plot(curves: dict[str, list[tuple[int, float]]]) -> dict[str, object]:
    trials, rewards = zip(*(point for curve in curves.values() for point in curve), strict=True)
    x, y = Axis.covering(trials, 56, 405, least_step=1), Axis.covering(rewards, 190, 10)
    lines = [
        (name, colour, dashes, " ".join(f"{x.at(trial)},{y.at(reward)}" for trial, reward in curve))
        for (name, curve), colour, dashes in zip(curves.items(), cycle(COLOURS), cycle(DASHES))
    ]
    return {"x": x, "y": y, "lines": lines}

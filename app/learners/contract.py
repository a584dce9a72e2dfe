"""The words in which a learner is written. docs/extending.md shows them in use."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
State = Any
"""What a learner remembers: one attribute for each entry of its STATE, 0 as a block begins."""
Params = Any
"""One attribute for each entry of its PARAMETERS."""

# The shapes that an entry of STATE can have. A whole number gives that many numbers.
NUMBER = "number"
PER_ARM = "per arm"
PER_PAIR_OF_ARMS = "per pair of arms"


class Offer(NamedTuple):
    """What is known before the choice. Arms count from 0, and what the task lacks is 0."""

    arms: int
    initial: Floats
    """1 for each square that was ON as the trial began."""
    previous: Floats
    """1 for each arm chosen on the block's last answered trial."""
    x1: Floats
    x2: Floats


class Outcome(NamedTuple):
    """What is known after it."""

    chosen: Floats
    """1 for each chosen arm, else 0."""
    probabilities: Floats
    """The probability that each arm had of being chosen."""
    reward: float


@dataclass(frozen=True)
class Parameter:
    low: float
    high: float
    plausible: tuple[float, float]
    """Where people usually are. Simulations draw from this range, and the search is finest around it."""
    meaning: str = ""
    reward_power: int = 0
    """-1 if it multiplies a reward, 1 if it is a reward: `plausible` is then for rewards with an SD of 1."""
    constant: float | None = None
    """If given, the parameter keeps this value unless it is set or freed."""

    def __post_init__(self) -> None:
        if not -np.inf < self.low < self.high < np.inf:
            raise ValueError("a parameter needs finite bounds, the lower one first")
        low, high = self.plausible_for(1) if self.reward_power else self.plausible
        if not self.low <= low < high <= self.high:
            raise ValueError("a plausible range lies within the bounds, its lower end first")

    def plausible_for(self, reward_scale: float) -> tuple[float, float]:
        """The plausible range in a task's own units, shrunk toward 0 if it would pass a bound."""
        low, high = (end * reward_scale**self.reward_power for end in self.plausible)
        excess = max(1, high / self.high if self.high > 0 else 1)
        return max(low / excess, self.low), min(high / excess, self.high)

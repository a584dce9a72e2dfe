"""What a learner's file declares, and what its functions are given.

A learner is a module with `PARAMETERS`, `STATE`, and two functions. `logit` says how much an arm attracts,
and `learn` changes the state after a reward. docs/reference/extending.md has the optional parts.

Example:
    The delta rule, where one arm is picked::

        PARAMETERS = {"alpha": Parameter(0, 1, (0.1, 0.5)), "beta": Parameter(0, 100, (1, 5))}
        STATE = {"values": PER_ARM}

        def logit(state, params, offer, arm):
            return params.beta * state.values[arm]

        def learn(state, params, offer, outcome):
            arm = outcome.chosen.argmax()
            state.values[arm] += params.alpha * (outcome.reward - state.values[arm])
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
State = Any
"""A learner's memory: one attribute for each entry of its STATE, 0 when a block begins."""
Params = Any
"""A learner's parameter values: one attribute for each entry of its PARAMETERS."""
Arms = Any
"""The offer as a learner gets it: `arms`, their number; `new_arms`; `context`; the arrays of
`offer_arrays`; and the variables that it READS."""

# The shapes that an entry of STATE can have. A whole number gives that many numbers.
NUMBER = "number"
PER_ARM = "per arm"
PER_PAIR_OF_ARMS = "per pair of arms"
PER_CONTEXT = "per context"
PER_CONTEXT_AND_ARM = "per context and arm"
MAX_CONTEXTS = 64
"""The most contexts in a block, for a learner that sees across contexts."""


class Outcome(NamedTuple):
    """What is known after the choice. Arms count from 0."""

    chosen: Floats
    """1 for each chosen arm, else 0."""
    probabilities: Floats
    """The probability that each arm had of being chosen."""
    reward: float
    shown: Floats
    """The reward that was shown for each arm, else NaN."""
    loss: float
    """The amount lost, as 0 or more. The reward is the amount won, less this."""


class Rewards(NamedTuple):
    """A condition's rewards on answered trials with feedback. They set units and starting values."""

    amounts: Floats
    arms_chosen: Floats
    """The number of arms that were chosen, for each amount."""

    @property
    def sd(self) -> float:
        """Return the SD of the rewards or, if they do not vary, their size. It is never 0."""
        if not len(self.amounts):
            return 1.0
        return float(self.amounts.std() if np.ptp(self.amounts) else abs(self.amounts[0])) or 1.0


@dataclass(frozen=True)
class Parameter:
    """One entry of a learner's `PARAMETERS`. No fit leaves the bounds `low` and `high`."""

    low: float
    high: float
    plausible: tuple[float, float]
    """The range of most people's values. Simulations draw from it, and the search is finest near it."""
    meaning: str = ""
    reward_power: int = 0
    """-1 if it multiplies a reward, 1 if it is a reward: `plausible` is then for rewards with an SD of 1."""
    constant: float | Callable[[Rewards], float] | None = None
    """If given, the parameter keeps this value unless it is set or freed."""
    scaled_bounds: bool = False
    """Whether the bounds too are for rewards with an SD of 1, which makes a fit the same in any units."""
    per: str = ""
    """A variable that it multiplies. Its bounds and `plausible` are then for a variable with an SD of 1."""
    between_people: float | None = None
    """The population SD on the unbounded scale in `recover` and `power`, if not the usual one."""
    prior_mean: float = 0
    """The prior mean of the population mean in a hierarchical fit, on the unbounded scale."""
    prior_scale: float | None = None
    """For a signed parameter, the unit of its hierarchical priors. By default, `plausible` sets it."""
    idle_without: tuple[str, float] | None = None
    """A need of the table without which the parameter has no effect, and the value that it then keeps."""
    weighs_values: bool = False
    """Whether its `reward_power` holds only for a learner whose values are rewards, and so has a `q0`."""

    def __post_init__(self) -> None:
        if not -np.inf < self.low < self.high < np.inf:
            raise ValueError("a parameter needs finite bounds, the lower one first")
        low, high = self.plausible_for(1) if self.reward_power else self.plausible
        if not self.low <= low < high <= self.high:
            raise ValueError("a plausible range lies within the bounds, its lower end first")

    @property
    def limits(self) -> tuple[float, float]:
        """Return the bounds that hold in any units."""
        if self.scaled_bounds or self.per:
            return self.low and -np.inf, self.high and np.inf
        return self.low, self.high

    def bounds_for(self, reward_sd: float) -> tuple[float, float]:
        unit = reward_sd**self.reward_power if self.scaled_bounds else 1
        return self.low * unit, self.high * unit

    def plausible_for(self, reward_sd: float) -> tuple[float, float]:
        """Return the plausible range in the data's units, shrunk toward 0 if it would pass a bound."""
        least, most = self.bounds_for(reward_sd)
        low, high = (end * reward_sd**self.reward_power for end in self.plausible)
        excess = max(1, high / most if most > 0 else 1)
        return max(low / excess, least), min(high / excess, most)

    def for_spread(self, sd: float) -> "Parameter":
        """Return the parameter rescaled for a variable that has this SD."""
        plausible = self.plausible[0] / sd, self.plausible[1] / sd
        scaled = replace(self, low=self.low / sd, high=self.high / sd, plausible=plausible)
        if self.low >= 0:  # its unbounded scale is a logarithm, which has no unit
            return scaled
        widths = {name: getattr(self, name) for name in ("prior_scale", "between_people")}
        return replace(scaled, **{name: width / sd for name, width in widths.items() if width})

    def constant_for(self, rewards: Rewards) -> float:
        """Return the constant's default value for these rewards."""
        assert self.constant is not None
        return float(self.constant(rewards) if callable(self.constant) else self.constant)

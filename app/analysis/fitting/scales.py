"""Each parameter's unbounded scale, on which formulas act and people are normally distributed."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import special

from ...learners import Parameter
from ...learners.contract import Floats

LOGISTIC, EXPONENTIAL, LINEAR = range(3)
NARROW = 5
"""Bounds within this many plausible ranges of each other are natural limits, and get a logit scale."""


class Scale(NamedTuple):
    kind: int
    unit: float
    low: float
    high: float
    width: float = 1
    """How far apart people usually are on this scale, roughly. Priors are in this unit."""

    @classmethod
    def of(cls, parameter: Parameter, reward_sd: float) -> Self:
        """Choose a parameter's scale from its bounds: logit, logarithmic or linear."""
        (low, high), (least, most) = parameter.bounds_for(reward_sd), parameter.plausible
        if not parameter.reward_power and high - low <= max(2, NARROW * (most - least)):
            return cls(LOGISTIC, high - low, low, high)
        unit = reward_sd**parameter.reward_power
        if low < 0:
            usual = 1 if parameter.reward_power else max(-least, most) / 1.5
            return cls(LINEAR, unit, low, high, parameter.prior_scale or usual)
        return cls(EXPONENTIAL, unit if parameter.reward_power else (least + most) / 2, low, high)

    def value(self, z: Floats) -> Floats:
        """Transform values from the unbounded scale to the parameter's own units."""
        if self.kind == LOGISTIC:
            return self.low + self.unit * special.expit(z)
        return np.clip(
            self.unit * (np.exp(np.minimum(z, 700)) if self.kind == EXPONENTIAL else z), self.low, self.high
        )

    def in_words(self, name: str) -> str:
        """Return the expression that transforms the named parameter to this scale, as text."""
        shifted = f"({name} {-self.low:+g})" if self.kind == LOGISTIC and self.low else name
        scaled = shifted if self.unit == 1 else f"{shifted} / {self.unit:.4g}"
        return {LOGISTIC: f"logit({scaled})", EXPONENTIAL: f"log({scaled})"}.get(self.kind, scaled)

    def unbounded(self, value: Any) -> Floats:
        """Transform values from the parameter's own units to the unbounded scale."""
        with np.errstate(divide="ignore"):
            if self.kind == LOGISTIC:
                return special.logit((value - self.low) / self.unit)
            return np.log(value / self.unit) if self.kind == EXPONENTIAL else value / self.unit


def in_own_units(scales: Sequence[Scale], z: Floats) -> Floats:
    """Transform unbounded values to the parameters' own units. The last axis is the parameter."""
    return np.stack([scale.value(z[..., place]) for place, scale in enumerate(scales)], axis=-1)

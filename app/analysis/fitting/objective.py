"""A model's NLL on one history, as the function over the unit cube that the optimiser minimises."""

from collections.abc import Mapping
from copy import copy
from typing import Self

import numpy as np

from ...learners.compiled import as_pointer, likelihood
from ...learners.contract import Floats
from . import optimiser
from .coding import Coding
from .histories import History
from .model import Model, parameter_of

NO_TRACE = np.empty(0)
STEEPEST_SLOPE = 10


class Objective:
    """Each free coefficient is an axis from 0 to 1, its two bounds.

    An axis is linear in the parameter near 0 and logarithmic beyond a knee that its plausible range sets.
    It also folds back smoothly at both ends, so the optimiser needs no walls and can come to rest on a bound.
    """

    def __init__(self, model: Model, history: History) -> None:
        self.model, self.coding = model, Coding(model, history)
        self.bounds: dict[str, tuple[float, float]] = {}
        self.plausible: dict[str, tuple[float, float]] = {}
        for name in self.coding.names:
            if scale := self.coding.scales.get(name):
                self.bounds[name] = -STEEPEST_SLOPE * scale.width, STEEPEST_SLOPE * scale.width
                self.plausible[name] = -scale.width, scale.width
            else:
                parameter, sd = model.learner.declared[parameter_of(name)], history.units.reward_sd
                self.bounds[name], self.plausible[name] = (
                    parameter.bounds_for(sd),
                    parameter.plausible_for(sd),
                )
        self._likelihood = likelihood(model.learner, history.rule, history.arms)
        self._pointer, self._trials = as_pointer(self._likelihood), history.packed(model.learner).numbers
        self._pin({name: model.fixed[name] for name in self.coding.names if name in model.fixed})

    def _pin(self, values: Mapping[str, float]) -> None:
        coding, self.pinned = self.coding, dict(values)
        self.free = [name for name in coding.names if name not in values]
        self._problem = optimiser.Problem(
            self._trials,
            np.array([self._axis(name) for name in self.free], float).reshape(-1, 6),
            np.array([values.get(name, 0) for name in coding.names], float),
            coding.weights,
            coding.links,
            coding.blank.copy(),
        )

    def pinning(self, values: Mapping[str, float], history: History | None = None) -> Self:
        """Return a copy that also holds these coefficients fixed, and scores `history` if given."""
        pinned = copy(self)
        pinned._trials = history.packed(self.model.learner).numbers if history else self._trials
        pinned._pin({**values, **self.pinned})
        return pinned

    def _axis(self, name: str) -> tuple[float, ...]:
        low, high = self.bounds[name]
        knee = max(map(abs, self.plausible[name])) / (10 if low >= 0 else 1)
        start, end = np.arcsinh(low / knee), np.arcsinh(high / knee)
        return self.coding.names.index(name), low, high, knee, start, end - start

    def nll(self, values: Mapping[str, float]) -> float:
        return self._likelihood(self.coding.values({**values, **self.pinned}), self._trials, np.inf, NO_TRACE)

    def values_at(self, point: Floats) -> dict[str, float]:
        """Return the values of all coefficients at a point of the unit cube."""
        found = optimiser.free_values(point, self._problem.axes).tolist()
        return dict(zip(self.free, found, strict=True)) | self.pinned

    def point_of(self, values: Mapping[str, float]) -> Floats:
        """Return the point of the unit cube at which the free coefficients have these values."""
        _, _, _, knee, start, length = self._problem.axes.T
        along = (np.arcsinh([values[name] for name in self.free] / knee) - start) / length
        return np.arcsin(np.sqrt(along.clip(0, 1))) * 2 / np.pi

    def screen(self, points: Floats, keep: int) -> Floats:
        """Return the NLL at each point, or infinity once a point cannot be among the best `keep`."""
        return optimiser.screen(self._pointer, self._problem, points, keep)

    def descend(self, starts: Floats, step: float, tolerance: float) -> tuple[Floats, Floats]:
        """Run Nelder–Mead from each start, and return the NLLs and the points reached, best first."""
        points = np.array(starts, ndmin=2)
        nll = optimiser.descend(self._pointer, self._problem, points, step, tolerance)
        order = np.argsort(nll, kind="stable")
        return nll[order], 1 - np.abs(1 - points[order] % 2)

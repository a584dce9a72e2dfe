"""A model's NLL on one run, as a function over the unit cube."""

from collections.abc import Mapping

import numpy as np

from ...learners.addons import NO_HABITS
from ...learners.compiled import likelihood, value_names
from ...learners.contract import Floats
from . import descent
from .model import Model
from .runs import Run


class Landscape:
    """Each free parameter is an axis from 0 to 1, its two bounds.

    An axis is linear in the parameter near 0 and logarithmic beyond a knee that its plausible range sets.
    It also folds back smoothly at both ends, so a walk needs no walls and can come to rest on a bound.
    """

    def __init__(self, model: Model, run: Run, reward_scale: float | None = None) -> None:
        self.model, self.free, self._scale = model, model.free, reward_scale or run.reward_scale
        self._names = value_names(model.learner)
        self._likelihood = likelihood(model.learner, run.rule, run.arms)
        self._trials = run.packed()
        self._values = self._in_order(dict.fromkeys(self.free, 0))
        self._axes = np.array([self._axis(name) for name in self.free], float).reshape(-1, 6)

    def _axis(self, name: str) -> tuple[float, ...]:
        parameter = self.model.learner.declared[name]
        low, high = parameter.plausible_for(self._scale)
        knee = max(abs(low), abs(high)) / (10 if parameter.low >= 0 else 1)
        start, end = np.arcsinh(parameter.low / knee), np.arcsinh(parameter.high / knee)
        return self._names.index(name), parameter.low, parameter.high, knee, start, end - start

    def _in_order(self, values: Mapping[str, float]) -> Floats:
        known = {**NO_HABITS, **values, **self.model.fixed}
        return np.array([known[name] for name in self._names], float)

    def nll(self, values: Mapping[str, float]) -> float:
        return self._likelihood(self._in_order(values), self._trials, np.inf)

    def free_values(self, points: Floats) -> Floats:
        values: Floats = descent.free_values(points, self._axes)
        return values

    def values_at(self, point: Floats) -> dict[str, float]:
        return {
            **dict(zip(self.free, self.free_values(point[None])[0].tolist(), strict=True)),
            **self.model.fixed,
        }

    def point_of(self, values: Mapping[str, float]) -> Floats:
        _, _, _, knee, start, length = self._axes.T
        along = (np.arcsinh([values[name] for name in self.free] / knee) - start) / length
        point: Floats = np.arcsin(np.sqrt(along.clip(0, 1))) * 2 / np.pi
        return point

    def screen(self, points: Floats, keep: int) -> Floats:
        scores: Floats = descent.screen(
            self._likelihood, self._trials, self._values, self._axes, points, keep
        )
        return scores

    def descend(self, starts: Floats, step: float, tolerance: float) -> tuple[Floats, Floats]:
        """Walk downhill from each start. Gives the NLLs and the points reached, the best first."""
        points = np.array(starts, ndmin=2)
        nll = descent.descend(
            self._likelihood, self._trials, self._values, self._axes, points, step, tolerance
        )
        order = np.argsort(nll, kind="stable")
        return nll[order], 1 - np.abs(1 - points[order] % 2)

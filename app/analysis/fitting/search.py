"""The search for a model's global maximum likelihood on one run."""

from functools import cache
from typing import NamedTuple

import numpy as np

from ...learners.contract import Floats
from .landscape import Landscape
from .model import Model
from .runs import Run


class Estimate(NamedTuple):
    nll: float
    values: dict[str, float]


class Search:
    """Fits models to one run. It remembers them, since a simpler model's fit is a start for a richer one's."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._found: dict[object, Estimate] = {}

    def best(self, model: Model) -> Estimate:
        key = model.learner, frozenset(model.fixed.items())
        if key not in self._found:
            self._found[key] = self._search(Landscape(model, self._run))
        return self._found[key]

    def _search(self, landscape: Landscape) -> Estimate:
        size = len(landscape.free)
        if not size:
            return Estimate(landscape.nll({}), dict(landscape.model.fixed))
        points = spread_points(1024 * size, size)
        starts = list(points[np.argsort(landscape.screen(points, 8))[:8]])
        _, point = min((landscape.descend(start, 0.02, 1e-6) for start in starts), key=lambda found: found[0])
        values = landscape.values_at(point)
        return Estimate(landscape.nll(values), values)


@cache
def spread_points(count: int, size: int) -> Floats:
    """Quasi-random points of the unit cube: steps by the powers of a generalised golden ratio."""
    ratio = 2.0
    for _ in range(100):
        ratio = (1 + ratio) ** (1 / (size + 1))
    return (0.5 + np.arange(count)[:, None] / ratio ** np.arange(1, size + 1)) % 1

"""The search for a model's global maximum likelihood on one run."""

from functools import cache
from typing import NamedTuple

import numpy as np

from ...learners.contract import Floats
from .landscape import Landscape
from .model import Model, Sources
from .runs import Run


class Effort(NamedTuple):
    """For one free parameter. Each further one doubles the points, and adds as many walks."""

    points: int
    walks: int


SMOOTH = Effort(points=128, walks=3)
RUGGED = Effort(points=1024, walks=6)
"""For a learner that learns from its own probabilities, whose likelihood has many narrow peaks."""
KEPT_A_WALK = 6
CLOSER_RADII, CLOSER_POINTS = (0.1, 0.03, 0.01), 256
ROUGHLY, EXACTLY = 3e-3, 1e-7
WORTH_A_WALK = 10
RESTARTS = 10


class Estimate(NamedTuple):
    nll: float
    values: dict[str, float]


class Search:
    """Fits models to one run. It remembers them, as a simpler model's fit is a start for a richer one's."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._found: dict[object, Estimate] = {}

    def best(self, model: Model) -> Estimate:
        key = model.learner, frozenset(model.fixed.items())
        if key not in self._found:
            self._found[key] = self._search(Landscape(model, self._run))
        return self._found[key]

    def _search(self, landscape: Landscape) -> Estimate:
        model = landscape.model
        if not model.free:
            return Estimate(landscape.nll({}), dict(model.fixed))
        seeds = [self._seed(model, simpler, sources) for simpler, sources in model.simpler_models()]
        point = _lowest_point(landscape, [landscape.point_of(seed) for seed in seeds])
        candidates = [Estimate(landscape.nll(each), each) for each in [*seeds, _settle(landscape, point)]]
        return min(candidates, key=lambda estimate: estimate.nll)

    def _seed(self, model: Model, simpler: Model, sources: Sources) -> dict[str, float]:
        """The values at which the model behaves as the simpler one's best fit does."""
        theirs, seed = self.best(simpler).values, {}
        for name, parameter in model.learner.declared.items():
            source = sources.get(name, name)
            idle = sum(parameter.plausible_for(self._run.reward_scale)) / 2
            seed[name] = theirs.get(source, idle) if isinstance(source, str) else source
        return {**seed, **model.fixed}


def _lowest_point(landscape: Landscape, seeds: list[Floats]) -> Floats:
    rugged = landscape.model.learner.feeds_back
    scores, points = _explore(landscape, seeds, RUGGED if rugged else SMOOTH)
    if rugged:
        scores, points = _look_closer(landscape, scores, points)
    return _polish(landscape, *_try_bounds(landscape, scores, points))


def _explore(landscape: Landscape, seeds: list[Floats], effort: Effort) -> tuple[Floats, Floats]:
    """Score points all over the cube, and walk roughly downhill from the best that lie apart."""
    size = len(landscape.free)
    points = spread_points(effort.points * 2 ** min(size - 1, 5), size)
    spacing, walks = len(points) ** (-1 / size), effort.walks * max(size - 1, 1)
    keep = KEPT_A_WALK * walks
    best = points[np.argsort(landscape.screen(points, keep))[:keep]]
    starts = _apart(best, 1.5 * spacing)[:walks]
    return landscape.descend(np.array([*starts, *seeds]), min(spacing / 2, 0.1), ROUGHLY)


def _look_closer(landscape: Landscape, scores: Floats, points: Floats) -> tuple[Floats, Floats]:
    """A narrow valley often lies beside a wide one."""
    for radius in CLOSER_RADII:
        cloud = points[0] + radius * (2 * spread_points(CLOSER_POINTS, len(landscape.free)) - 1)
        found = landscape.descend(cloud[np.argsort(landscape.screen(cloud, 2))[:2]], radius / 8, ROUGHLY)
        if found[0][0] < scores[0]:
            scores, points = found
    return scores, points


def _try_bounds(landscape: Landscape, scores: Floats, points: Floats) -> tuple[Floats, Floats]:
    """A learner can change its nature at a bound, in a valley too thin for the screen to meet."""
    size = len(landscape.free)
    starts = np.array(
        [np.where(np.arange(size) == axis, end, points[0]) for axis in range(size) for end in (0, 1)]
    )
    near = starts[landscape.screen(starts, len(starts)) < scores[0] + WORTH_A_WALK]
    if not len(near):
        return scores, points
    found_scores, found = landscape.descend(near, 0.02, ROUGHLY)
    order = np.argsort(scores := np.concatenate([scores, found_scores]), kind="stable")
    return scores[order], np.concatenate([points, found])[order]


def _polish(landscape: Landscape, scores: Floats, points: Floats) -> Floats:
    size = len(landscape.free)
    rivals = _apart(points[scores <= scores[0] + 0.5], 0.02)[:size]
    scores, points = landscape.descend(np.array(rivals), 0.01, EXACTLY)
    for _ in range(RESTARTS if size > 2 else 0):  # in more dimensions a simplex can collapse too soon
        before = scores[0]
        scores, points = landscape.descend(points[0], 0.05, EXACTLY)
        if not scores[0] < before - 1e-4:
            break
    return points[0]


def _apart(points: Floats, radius: float) -> list[Floats]:
    """The points, less each that lies within the radius of an earlier one that is kept."""
    near = ((points[:, None] - points) ** 2).sum(axis=2) < radius**2
    kept, covered = [], np.zeros(len(points), bool)
    for index in range(len(points)):
        if not covered[index]:
            kept.append(points[index])
            covered |= near[index]
    return kept


def _settle(landscape: Landscape, point: Floats) -> dict[str, float]:
    """A walk only nears a bound, so step onto any that fits as well."""
    values = landscape.values_at(point)
    limit = landscape.nll(values) + 1e-6
    for name, position in zip(landscape.free, point, strict=True):
        parameter = landscape.model.learner.declared[name]
        on_bound = values | {name: float(parameter.low if position < 0.5 else parameter.high)}
        if landscape.nll(on_bound) <= limit:
            values = on_bound
    return values


@cache
def spread_points(count: int, size: int) -> Floats:
    """Quasi-random points of the unit cube: steps by the powers of a generalised golden ratio."""
    ratio = 2.0
    for _ in range(100):
        ratio = (1 + ratio) ** (1 / (size + 1))
    return (0.5 + np.arange(count)[:, None] / ratio ** np.arange(1, size + 1)) % 1

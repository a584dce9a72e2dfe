"""Finding a model's global maximum likelihood on one history."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from ...learners.contract import Floats
from .histories import History
from .model import Model, Sources, parameter_of
from .objective import Objective


class Effort(NamedTuple):
    """The effort for one free parameter. Each further one doubles the points and adds starts."""

    points: int
    starts: int


SMOOTH = Effort(points=128, starts=3)
RUGGED = Effort(points=1024, starts=6)
"""The effort for a learner that learns from its own probabilities, and so has many narrow peaks."""
KEPT_A_START = 6
CLOSER_RADII, CLOSER_POINTS = (0.1, 0.03, 0.01), 256
ROUGHLY, EXACTLY = 3e-3, 1e-7
WORTH_A_START = 10
RESTARTS = 10
MOST_SCREENED = 8
"""With more free coefficients, no set of points covers the cube, and only the seeds are followed."""


class Estimate(NamedTuple):
    nll: float
    values: dict[str, float]
    """The estimates of the model's coefficients."""


class Fitter:
    """Fits models to one history. It remembers them, as a simpler model's fit starts a richer one's."""

    def __init__(self, history: History, models: Sequence[Model] = ()) -> None:
        """Prepare to fit one history. None of `models` will fit worse than another nested in it."""
        self._history, self._models = history, models
        self._found: dict[object, Estimate] = {}
        self._objectives: dict[object, Objective] = {}

    def remember(self, model: Model, values: dict[str, float]) -> None:
        """Store an earlier fit of a model, so that the model is not fitted again."""
        self._found[model.key] = Estimate(self.objective(model).nll(values), values)

    def objective(self, model: Model) -> Objective:
        if model.key not in self._objectives:
            self._objectives[model.key] = Objective(model, self._history)
        return self._objectives[model.key]

    def best(self, model: Model) -> Estimate:
        """Return the model's maximum-likelihood estimate, and search for it if it is not yet known."""
        if model.key not in self._found:
            self._found[model.key] = self._search(self.objective(model))
        return self._found[model.key]

    def _search(self, objective: Objective) -> Estimate:
        if not objective.free:
            return Estimate(objective.nll({}), objective.pinned)
        seeds = [self._seed(objective, *simpler) for simpler in objective.model.simpler_models(self._models)]
        if rule := (learner := objective.model.learner).rating_rule:  # the choices alone show where to look
            parts = [name for name, part in learner.parts.items() if part is not rule]
            seeds.append(self._seed(objective, *objective.model.reduced_to(learner.with_parts(parts), {})))
        is_done = False
        if objective.model.varies:
            by_level, is_done = self._level_by_level(objective, seeds)
            seeds.append(by_level)
        found = seeds if is_done else [*seeds, _best_values(objective, seeds)]
        return min(
            (Estimate(objective.nll(values), values) for values in found), key=lambda estimate: estimate.nll
        )

    def _seed(self, objective: Objective, simpler: Model, sources: Sources) -> dict[str, float]:
        """Return the values at which the model behaves as the simpler model's best fit does."""
        theirs = self.objective(simpler).coding.held | self.best(simpler).values
        if np.isnan(theirs.get("q0", 0)):
            theirs["q0"] = float(self._history.trials["q0"].mean())
        seed = {}
        for name in objective.free:
            parameter, is_slope = parameter_of(name), name in objective.coding.scales
            source = sources.get(parameter, parameter)
            if isinstance(source, str):
                whole = 0 if is_slope else theirs.get(source, sum(objective.plausible[name]) / 2)
                seed[name] = theirs.get(source + name.removeprefix(parameter), whole)
            else:
                seed[name] = 0 if is_slope else source
        return seed | objective.pinned

    def _level_by_level(
        self, objective: Objective, seeds: list[dict[str, float]]
    ) -> tuple[dict[str, float], bool]:
        """Fit each level's values in turn, with the rest held fixed.

        Return the values, and whether they are the maximum, as they are if the levels share no learning.
        """
        history, coding, values = self._history, objective.coding, min(seeds, key=objective.nll)
        problems = history.blocks if objective.model.learner.sees_contexts else history.episodes
        levels: dict[bytes, list[str]] = {}
        for name in objective.free:
            if name not in coding.scales:
                levels.setdefault(coding.weights[:, coding.names.index(name)].tobytes(), []).append(name)
        searches = np.zeros(len(problems), int)
        for names in levels.values():
            in_level = coding.weights[history.cell_of_trial, coding.names.index(names[0])] == 1
            searches += (touched := np.isin(problems, problems[in_level]))
            others = {name: value for name, value in values.items() if name not in names}
            values = _best_values(objective.pinning(others, history.keeping(touched)), [values, *seeds])
        return values, searches.max() <= 1 and not coding.scales


def _best_values(objective: Objective, seeds: list[dict[str, float]]) -> dict[str, float]:
    starts, rugged = [objective.point_of(seed) for seed in seeds], objective.model.learner.has_many_peaks
    if len(objective.free) > MOST_SCREENED and seeds:
        return _settle(objective, _polish(objective, *objective.descend(np.array(starts), 0.05, ROUGHLY)))
    scores, points = _explore(objective, starts, RUGGED if rugged else SMOOTH)
    if rugged:
        scores, points = _look_closer(objective, scores, points)
    return _settle(objective, _polish(objective, *_try_bounds(objective, scores, points)))


def _explore(objective: Objective, seeds: list[Floats], effort: Effort) -> tuple[Floats, Floats]:
    """Score points all over the cube, and minimise roughly from the best that are not neighbours."""
    size, parts = len(objective.free), objective.model.learner.parts.values()
    # A part's weight in the logit has one broad peak, and the fit without it is a seed, so it needs no more.
    weights = {name for part in parts if hasattr(part, "logit") for name in getattr(part, "NO_EFFECT", ())}
    further = max(sum(parameter_of(name) not in weights for name in objective.free) - 1, 0)
    points = spread_points(effort.points * 2 ** min(further, 5), size)
    spacing, count = len(points) ** (-1 / size), effort.starts * max(further, 1)
    keep = KEPT_A_START * count
    best = points[np.argsort(objective.screen(points, keep))[:keep]]
    starts = _apart(best, 1.5 * spacing)[:count]
    return objective.descend(np.array([*starts, *seeds]), min(spacing / 2, 0.1), ROUGHLY)


def _look_closer(objective: Objective, scores: Floats, points: Floats) -> tuple[Floats, Floats]:
    """Search again in ever smaller clouds around the best point.

    A narrow valley often lies beside a wide one.
    """
    for radius in CLOSER_RADII:
        cloud = points[0] + radius * (2 * spread_points(CLOSER_POINTS, len(objective.free)) - 1)
        found = objective.descend(cloud[np.argsort(objective.screen(cloud, 2))[:2]], radius / 8, ROUGHLY)
        if found[0][0] < scores[0]:
            scores, points = found
    return scores, points


def _try_bounds(objective: Objective, scores: Floats, points: Floats) -> tuple[Floats, Floats]:
    """Search again from the best point with each coefficient moved to each of its bounds.

    A learner can change its nature at a bound, in a valley too thin for the screening to find.
    """
    size = len(objective.free)
    starts = np.array(
        [np.where(np.arange(size) == axis, end, points[0]) for axis in range(size) for end in (0, 1)]
    )
    near = starts[objective.screen(starts, len(starts)) < scores[0] + WORTH_A_START]
    if not len(near):
        return scores, points
    found_scores, found = objective.descend(near, 0.02, ROUGHLY)
    order = np.argsort(scores := np.concatenate([scores, found_scores]), kind="stable")
    return scores[order], np.concatenate([points, found])[order]


def _polish(objective: Objective, scores: Floats, points: Floats) -> Floats:
    size = len(objective.free)
    rivals = _apart(points[scores <= scores[0] + 0.5], 0.02)[:size]
    scores, points = objective.descend(np.array(rivals), 0.01, EXACTLY)
    for _ in range(RESTARTS if size > 2 else 0):  # in more dimensions a simplex can collapse too soon
        before = scores[0]
        scores, points = objective.descend(points[0], 0.05, EXACTLY)
        if not scores[0] < before - 1e-4:
            break
    return points[0]


def _apart(points: Floats, radius: float) -> list[Floats]:
    """Return the points, without any that lies within the radius of an earlier kept point."""
    near = ((points[:, None] - points) ** 2).sum(axis=2) < radius**2
    kept, covered = [], np.zeros(len(points), bool)
    for index in range(len(points)):
        if not covered[index]:
            kept.append(points[index])
            covered |= near[index]
    return kept


def _settle(objective: Objective, point: Floats) -> dict[str, float]:
    """Return the values at a point, each moved onto its nearer bound if that fits as well.

    The optimiser only approaches a bound.
    """
    values = objective.values_at(point)
    limit = objective.nll(values) + 1e-6
    for name, position in zip(objective.free, point, strict=True):
        on_bound = values | {name: float(objective.bounds[name][int(position >= 0.5)])}
        if objective.nll(on_bound) <= limit:
            values = on_bound
    return values


@cache
def spread_points(count: int, size: int) -> Floats:
    """Return quasi-random points of the unit cube: the additive recurrence of Roberts (2018).

    SciPy has other such sequences, but importing them takes longer than fitting a usual study.
    """
    ratio = np.roots([1, *[0] * (size - 1), -1, -1]).real.max()  # the golden ratio, in more dimensions
    return (0.5 + np.outer(np.arange(count), ratio ** -np.arange(1.0, size + 1))) % 1

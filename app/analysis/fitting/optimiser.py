"""The compiled steps of the search: scoring many points, and minimising from one.

They take any learner's likelihood as a function pointer, so they are compiled once for all learners.
"""

from typing import NamedTuple

import numpy as np
from numba import types

from ...learners.compiled import SIGNATURE, VECTOR, Likelihood
from ...learners.contract import Floats
from ...learners.jit import compiled, compiled_at_first_call, small_step, step
from .coding import MATRIX, fill_values


class Problem(NamedTuple):
    trials: Floats
    axes: Floats
    coefficients: Floats
    weights: Floats
    links: Floats
    values: Floats
    """The last four fields are the arguments of `fill_values`. Their free entries are overwritten."""


_NLL = types.FunctionType(SIGNATURE)
_PROBLEM = types.NamedTuple([VECTOR, MATRIX, VECTOR, MATRIX, MATRIX, VECTOR], Problem)


@small_step
def _value(position: float, axes: Floats, axis: int) -> float:
    """Return a parameter's value at a position on its axis. `Objective` explains the axes."""
    low, high, knee, start, length = axes[axis, 1], axes[axis, 2], axes[axis, 3], axes[axis, 4], axes[axis, 5]
    along = np.sin(position * np.pi / 2) ** 2
    value = high if along == 1 else low if along == 0 else knee * np.sinh(start + along * length)
    return float(min(max(value, low), high))


@small_step
def _score(nll: Likelihood, problem: Problem, point: Floats, cutoff: float) -> float:
    for axis in range(len(point)):
        problem.coefficients[int(problem.axes[axis, 0])] = _value(point[axis], problem.axes, axis)
    fill_values(problem.coefficients, problem.weights, problem.links, problem.values)
    return nll(problem.values, problem.trials, cutoff, problem.values[:0])


@compiled()
def free_values(point: Floats, axes: Floats) -> Floats:
    """Return the values of the free coefficients at a point of the unit cube."""
    found = np.empty_like(point)
    for axis in range(len(axes)):
        found[axis] = _value(point[axis], axes, axis)
    return found


@compiled_at_first_call(VECTOR(_NLL, _PROBLEM, MATRIX, types.int64))
def screen(nll: Likelihood, problem: Problem, points: Floats, keep: int) -> Floats:
    """Return the NLL at each point, or infinity once a point cannot be among the best `keep`."""
    scores, best, worst = np.empty(len(points)), np.full(keep, np.inf), 0
    for index in range(len(points)):
        scores[index] = _score(nll, problem, points[index], best[worst])
        if scores[index] < best[worst]:
            best[worst] = scores[index]
            worst = int(best.argmax())
    return scores


@step
def _descend(nll: Likelihood, problem: Problem, point: Floats, width: float, tolerance: float) -> float:
    """Move `point` to a nearby minimum by Nelder and Mead's simplex, and return the NLL there."""
    size = len(point)
    corners, scores = np.empty((size + 1, size)), np.empty(size + 1)
    centre, tried = np.empty(size), np.empty(size)
    for corner in range(size + 1):
        for axis in range(size):
            corners[corner, axis] = point[axis] + width * (axis + 1 == corner)
        scores[corner] = _score(nll, problem, corners[corner], np.inf)

    def move(corner: int, factor: float, cutoff: float) -> bool:
        """Put a corner `factor` times as far from the centre, if it then scores under the cutoff."""
        for axis in range(size):
            tried[axis] = centre[axis] + factor * (corners[corner, axis] - centre[axis])
        score = _score(nll, problem, tried, cutoff)
        if score < cutoff or cutoff == np.inf:
            scores[corner] = score
            for axis in range(size):
                corners[corner, axis] = tried[axis]
        return score < cutoff

    for _ in range(300 * size):
        best, worst = int(scores.argmin()), int(scores.argmax())
        if not scores[worst] - scores[best] > tolerance:
            break
        second_worst = -np.inf
        centre[:] = 0
        for corner in range(size + 1):
            if corner != worst:
                second_worst = max(second_worst, scores[corner])
                for axis in range(size):
                    centre[axis] += corners[corner, axis] / size
        move(worst, -1, min(scores[worst], 1e300))
        if scores[worst] < scores[best]:
            move(worst, 2, scores[worst])
        elif scores[worst] >= second_worst and not move(worst, 0.5, min(scores[worst], 1e300)):
            for axis in range(size):
                centre[axis] = corners[best, axis]
            for corner in range(size + 1):
                if corner != best:
                    move(corner, 0.5, np.inf)
    for axis in range(size):
        point[axis] = corners[scores.argmin(), axis]
    return float(scores.min())


@compiled_at_first_call(VECTOR(_NLL, _PROBLEM, MATRIX, types.float64, types.float64))
def descend(nll: Likelihood, problem: Problem, points: Floats, width: float, tolerance: float) -> Floats:
    """Move each point to a nearby minimum, in place, and return the NLL at each."""
    scores = np.empty(len(points))
    for index in range(len(points)):
        scores[index] = _descend(nll, problem, points[index], width, tolerance)
    return scores

"""The one loop that scores a learner on a participant's trials, compiled by Numba for each learner."""

import re
from collections.abc import Callable
from functools import cache
from math import factorial
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np
from numba import njit, types
from numba.core.errors import NumbaError
from numba.extending import overload, register_jitable

from ..errors import PolyarmError
from ..tasks.task import ChoiceRule
from . import addons, choice
from .contract import Floats, Offer, Outcome, Params, State
from .finding import SOURCE_DIGEST
from .learner import Learner

Likelihood = Callable[[Floats, Floats, float], float]
"""From values (see `value_names`), packed trials and a cutoff to the NLL; infinite once past the cutoff."""
SIGNATURE = types.float64(types.float64[::1], types.float64[::1], types.float64)

# Of the fast-math flags, those that leave infinity and NaN their meaning.
OPTIONS = {"error_model": "numpy", "fastmath": {"contract", "reassoc", "arcp", "nsz"}}
TRIALS_PER_LOGARITHM = 8
TAYLOR = np.array([1 / factorial(power) for power in range(12)])

_compiling = Lock()


def trial_type(arms: int) -> np.dtype[np.void]:
    """One answered trial. An array of these, viewed as floats, is a participant's packed trials."""
    per_arm = [(name, "f8", (arms,)) for name in ("chosen", "previous", "initial", "x1", "x2")]
    return np.dtype([("starts_block", "f8"), ("reward", "f8"), *per_arm], align=True)


def value_names(learner: Learner) -> list[str]:
    """The order of a likelihood's values. Every add-on has a place, so they share one compiled loop."""
    return list({**addons.NO_HABITS, **learner.declared})


def likelihood(learner: Learner, rule: ChoiceRule, arms: int) -> Likelihood:
    with _compiling:
        return _compile(Learner(learner.base, (), learner.path, learner.source), rule, arms)


@cache
def _compile(learner: Learner, rule: ChoiceRule, arms: int) -> Likelihood:
    rules = choice.pick_one, choice.any_subset, choice.any_subset_or_default, choice.with_lapse
    for function in *learner.functions, *rules, addons.habit:
        _make_callable_when_compiled(function)
    loop = _loop(learner, rule, arms)
    # Numba's disk cache notices an edit to this file alone, so the loop is named after all the sources.
    # A user's file may depend on anything, so it is never cached.
    loop.__qualname__ = f"{learner.base}_{rule}_{arms}_{SOURCE_DIGEST[:16]}"
    try:
        compiled: Likelihood = njit(SIGNATURE, nogil=True, cache=not learner.path, **OPTIONS)(loop)
    except NumbaError as error:
        if not learner.path:
            raise
        raise PolyarmError(_explain(learner, error)) from error
    return compiled


def _loop(learner: Learner, rule: ChoiceRule, arms: int) -> Likelihood:
    equations = learner.equations
    logit, learn = equations.logit, equations.learn
    start, empty_logit = getattr(equations, "start", _nothing), getattr(equations, "empty_logit", _nothing)
    has_default = hasattr(equations, "empty_logit")
    choose = choice.pick_one if rule == "one" else choice.any_subset
    actions = choice.count_actions(rule, arms)

    trial_record = trial_type(arms)
    params_record = np.dtype([(name, "f8") for name in value_names(learner)], align=True)
    shapes = {**learner.state_shapes(arms), "_logits": (arms,), "_probabilities": (arms,)}
    state_record = np.dtype([(name, "f8", shape) for name, shape in shapes.items()], align=True)
    state_size = state_record.itemsize // 8

    def loop(values: Floats, packed_trials: Floats, cutoff: float) -> float:
        params: Params = values.view(params_record)[0]
        trials: Any = packed_trials.view(trial_record)
        memory = np.empty(state_size)
        state: State = memory.view(state_record)[0]
        nll, normalisers = 0.0, 1.0
        for index in range(len(trials)):
            trial = trials[index]
            if trial.starts_block:
                for cell in range(state_size):
                    memory[cell] = 0.0
                start(state, params)

            offer = Offer(arms, trial.initial, trial.previous, trial.x1, trial.x2)
            logits, probabilities = state._logits, state._probabilities
            for arm in range(arms):
                logits[arm] = logit(state, params, offer, arm) + addons.habit(params, offer, arm)
            if has_default:
                empty = empty_logit(state, params)
                gap, normaliser = choice.any_subset_or_default(logits, empty, trial.chosen, probabilities)
            else:
                gap, normaliser = choose(logits, trial.chosen, probabilities)
            if params.lapse > 0:
                gap, normaliser = choice.with_lapse(gap, normaliser, params.lapse, actions)
            if not np.isnan(trial.reward):
                learn(state, params, offer, Outcome(trial.chosen, probabilities, trial.reward))

            nll += gap
            normalisers *= normaliser
            if (len(trials) - 1 - index) % TRIALS_PER_LOGARITHM == 0:
                nll, normalisers = nll + np.log(normalisers), 1.0
                if not nll <= cutoff:  # NaN too, from a learner that has diverged
                    return np.inf
        return nll

    return loop


@register_jitable
def _nothing(state: State, params: Params) -> float:
    return 0.0


@overload(choice.exp_minus, jit_options={"forceinline": True, **OPTIONS})
def _exp_minus(x):  # type: ignore[no-untyped-def]  # Numba compares the two signatures
    """A call into the C library takes one arm at a time. This takes several at once, to 14 digits."""

    def by_series(x):  # type: ignore[no-untyped-def]
        halvings = np.floor(min(x, 700.0) / np.log(2.0) + 0.5)
        rest = halvings * np.log(2.0) - x
        even, odd = 0.0, 0.0
        for power in range(10, -1, -2):
            even = even * rest**2 + TAYLOR[power]
            odd = odd * rest**2 + TAYLOR[power + 1]
        halved = np.int64((1023 - np.int64(halvings)) << 52).view(np.float64)
        return 0.0 if x > 700 else (even + rest * odd) * halved

    return by_series


@cache
def _make_callable_when_compiled(function: Callable[..., Any]) -> None:
    register_jitable(forceinline=True, **OPTIONS)(function)


def _explain(learner: Learner, error: NumbaError) -> str:
    lines = re.findall(rf'{re.escape(Path(learner.path).name)}", line (\d+)', str(error))
    place = f"{learner.path}, line {lines[0]}" if lines else learner.path
    return (
        f"{place}: this cannot be compiled. A learner's functions can use numbers, arrays, loops, `if`, "
        "`math`, most of `numpy` and other functions of the same file."
    )

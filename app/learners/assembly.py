"""Joining the functions of a learner and its parts into one for each step of a trial.

The result is plain Python, which `player` runs as it is and `compiled` hands to Numba.
"""

from collections.abc import Callable, Iterator
from functools import cache, reduce
from inspect import isfunction, ismodule
from typing import Any, NamedTuple

import numpy as np

from .contract import PER_ARM, Arms, Outcome, Params, State
from .learner import Hook, Learner

Function = Callable[..., Any]
BEFORE_THE_OUTCOME = ("start", "logit", "empty_logit", "second_logit")


class Equations(NamedTuple):
    start: Function
    logit: Function
    empty_logit: Function
    after_choice: Function
    perceive: Function
    learn: Function
    value: Function
    expectation: Function
    second_logit: Function
    after_second_choice: Function
    expected_rating: Function
    rating_sd: Function


@cache
def assemble(learner: Learner, switched: bool = False) -> Equations:
    """Join the learner's functions. If `switched`, each runs only where its entry of `switches` is 1."""

    def joined(join: Callable[[Function, Function], Function], idle: Function, *slots: str) -> Function:
        hooks = [hook for slot in slots for hook in learner.hooks(slot, keep_replaced=switched)]
        functions = [_switched(hook, idle) if switched else hook.function for hook in hooks]
        return reduce(join, functions) if functions else idle

    value = _last_of(learner, "value") or (
        _stored_value if learner.state.get("values") == PER_ARM else _no_value
    )
    return Equations(
        joined(_in_turn, _do_nothing, "start"),
        joined(_summed, _zero, "logit"),
        joined(_summed, _zero, "empty_logit"),
        joined(_in_turn, _do_nothing, "after_choice"),
        joined(_chained, _unchanged, "perceive"),
        joined(_in_turn, _do_nothing, "find_error", "find_rate", "learn", "learn_second"),
        value,
        _last_of(learner, "expectation") or _summed_over_chosen(value),
        joined(_summed, _zero, "second_logit"),
        joined(_in_turn, _do_nothing, "after_second_choice"),
        _last_of(learner, "expected_rating") or _zero,
        _last_of(learner, "rating_sd") or _zero,
    )


def switches(learner: Learner) -> dict[str, float]:
    """Return 1 for each function of a shared compiled loop that the learner uses, and 0 for the rest.

    The result is empty if the learner shares no loop.
    """
    if not learner.compiled_with:
        return {}
    own = {hook.switch for hook in learner.all_hooks()}
    return {hook.switch: float(hook.switch in own) for hook in learner.widest.all_hooks(keep_replaced=True)}


def functions_behind(*functions: Function) -> list[Function]:
    """Return these functions, and every function of a learner or of this package that they may call."""
    found = list(dict.fromkeys(functions))
    for function in found:
        found += [callee for callee in dict.fromkeys(_callees(function)) if callee not in found]
    return found


def _callees(function: Function) -> Iterator[Function]:
    names = function.__code__.co_names
    members = [cell.cell_contents for cell in function.__closure__ or ()]
    members += [function.__globals__.get(name) for name in names]
    ours = [member for member in members if ismodule(member) and member.__name__.startswith(str(__package__))]
    members += [getattr(module, name, None) for module in ours for name in names]
    return filter(isfunction, members)


def parameters_of_learning(learner: Learner) -> set[str]:
    """Return the parameters that act only once a trial's outcome is known, and so may depend on it."""
    early = [hook.function for slot in BEFORE_THE_OUTCOME for hook in learner.hooks(slot)]
    late = [hook.function for hook in learner.all_hooks() if hook.function not in early]
    read_early, read_late = (
        {name for function in functions_behind(*functions) for name in function.__code__.co_names}
        for functions in (early, late)
    )
    return (learner.declared.keys() & read_late) - read_early


@cache
def reads_probabilities(learner: Learner) -> bool:
    """Return whether the learner learns from its own probabilities. No part does; some only hand them on."""
    own = functions_behind(*(hook.function for hook in learner.with_parts([]).all_hooks()))
    return any("probabilities" in function.__code__.co_names for function in own)


def _last_of(learner: Learner, slot: str) -> Function | None:
    return next((hook.function for hook in reversed(learner.hooks(slot))), None)


def _switched(hook: Hook, idle: Function) -> Function:
    function, switch = hook.function, hook.switch

    def if_switched_on(state: State, params: Params, *rest: Any) -> Any:
        return function(state, params, *rest) if params[switch] else idle(state, params, *rest)

    return if_switched_on


def _summed(first: Function, second: Function) -> Function:
    def both(*arguments: Any) -> float:
        return first(*arguments) + second(*arguments)

    return both


def _in_turn(first: Function, second: Function) -> Function:
    def both(*arguments: Any) -> None:
        first(*arguments)
        second(*arguments)

    return both


def _chained(first: Function, second: Function) -> Function:
    def both(state: State, params: Params, offer: Arms, outcome: Outcome) -> Outcome:
        return second(state, params, offer, first(state, params, offer, outcome))

    return both


def _summed_over_chosen(value: Function) -> Function:
    def expectation(state: State, params: Params, offer: Arms, outcome: Outcome) -> float:
        total = 0.0
        for arm in range(offer.arms):
            total += outcome.chosen[arm] * value(state, params, offer, arm)
        return total

    return expectation


def _do_nothing(*arguments: Any) -> None:
    pass


def _zero(*arguments: Any) -> float:
    return 0.0


def _unchanged(state: State, params: Params, offer: Arms, outcome: Outcome) -> Outcome:
    return outcome


def _stored_value(state: State, params: Params, offer: Arms, arm: int) -> float:
    return state.values[arm]


def _no_value(state: State, params: Params, offer: Arms, arm: int) -> float:
    return np.nan

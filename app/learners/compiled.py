"""The one loop that scores a learner on a participant's trials, compiled by Numba for each learner."""

import re
from collections import namedtuple
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from hashlib import sha256
from math import factorial
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np
from numba import carray, types
from numba.core.errors import NumbaError
from numba.core.types.function_type import CompileResultWAP
from numba.extending import overload, register_jitable

from ..errors import PolyarmError
from ..tasks.task import ChoiceRule
from .arrays import VARIABLE, offer_arrays, trial_type
from .assembly import assemble, functions_behind, reads_probabilities, switches
from .contract import Arms, Floats, Outcome, Params, State
from .finding import SOURCE_DIGEST
from .jit import compiled
from .learner import Learner
from .memory import MOST_ON_STACK, on_stack, record_at
from .responses import NOT_OFFERED, ddm, exp_minus, lapse, rating, second, softmax, subsets, timed
from .responses.timed import Timing

Likelihood = Callable[[Floats, Floats, float, Floats], float]
"""From values, packed trials and a cutoff to the NLL; infinite once past the cutoff.

The values are those of `value_names`, once for each cell that a trial can name. A tracing likelihood also
fills its last argument with a record of `trace_type` for each trial.
"""
VECTOR = types.float64[::1]
SIGNATURE = types.float64(VECTOR, VECTOR, types.float64, VECTOR)

# Only the fast-math flags that keep the meaning of infinity and NaN.
OPTIONS = {"error_model": "numpy", "fastmath": {"contract", "reassoc", "arcp", "nsz"}}
TRIALS_PER_LOGARITHM = 8
RULES = subsets.score_with_default, lapse.score, rating.score
TAYLOR = np.array([1 / factorial(power) for power in range(12)])

_compiling = Lock()


def value_names(learner: Learner) -> list[str]:
    """Return the names of a likelihood's values, in order.

    A `q0` of NaN is taken from each block's trials.
    """
    return list({"q0": 0, **learner.widest.gathered("PARAMETERS"), **switches(learner)})


def trace_type(learner: Learner, arms: int) -> np.dtype[np.void]:
    """Return the record type of one trial's latents. Values and state are from before the choice."""
    shapes = learner.state_shapes(arms)
    kept = sum(int(np.prod(shapes[name])) for name in learner.latent_state)
    fields: dict[str, tuple[int, ...]] = dict.fromkeys(["nll", "choice_nll", "error", "rating"], ())
    fields |= {"logits": (arms,), "probabilities": (arms,), "values": (arms,), "state": (max(kept, 1),)}
    return np.dtype([(name, "f8", shape) for name, shape in fields.items()], align=True)


def likelihood(learner: Learner, rule: ChoiceRule, arms: int, tracing: bool = False) -> Likelihood:
    """Return the learner's compiled likelihood, with only its own parts and `compiled_with`."""
    shared = replace(
        learner.widest, compiled_with=tuple(learner.widest.parts) if learner.compiled_with else ()
    )
    with _compiling:
        return _compile(shared, rule, arms, offer_arrays(), tracing)


@cache
def as_pointer(function: Any) -> Likelihood:
    """Return a compiled function as a pointer, so that callers need not look it up on every call."""
    pointer: Any = CompileResultWAP(function.overloads[SIGNATURE.args])
    pointer._numba_type_ = types.FunctionType(SIGNATURE)
    return pointer


@cache
def _compile(
    learner: Learner, rule: ChoiceRule, arms: int, arrays: tuple[str, ...], tracing: bool
) -> Likelihood:
    loop = _loop(learner, rule, arms, tracing)
    # Numba's disk cache notices an edit to this file alone, so the loop is named after all the sources.
    # A user's file may depend on anything, so it is never cached.
    digest = sha256(
        f"{SOURCE_DIGEST} {learner.added} {learner.compiled_with} {arrays} {tracing}".encode()
    ).hexdigest()
    loop.__qualname__ = f"{learner.base}_{rule}_{arms}_{digest[:16]}"
    try:
        return compiled(SIGNATURE, cache=not learner.path, **OPTIONS)(loop)
    except NumbaError as error:
        if not learner.path:
            raise
        raise PolyarmError(_explain(learner, error)) from error


def _loop(learner: Learner, rule: ChoiceRule, arms: int, tracing: bool) -> Likelihood:
    """Build the learner's trial loop as a Python function, ready to be compiled.

    Numba drops each branch on a flag of this function, so a model pays nothing for features that it lacks.
    """
    equations, shapes = assemble(learner, bool(learner.compiled_with)), learner.state_shapes(arms)
    start, logit, empty_logit, after_choice, perceive, learn, value, expectation = equations[:8]
    second_logit, after_second_choice, expected_rating, rating_sd = equations[8:]
    score_second = second.scoring(second_logit)
    score = subsets.score if rule == "subset" else softmax.score_two if arms == 2 else softmax.score
    score_timed, fill_probabilities = timed.scoring(learner.timed_rule or ddm)

    def fill_logits(state: State, params: Params, offer: Arms, logits: Floats) -> None:
        for arm in range(arms):
            if_offered = logit(state, params, offer, arm)
            logits[arm] = if_offered if offer.offered[arm] else NOT_OFFERED

    for function in functions_behind(
        fill_logits, *equations, score, score_timed, fill_probabilities, score_second, *RULES
    ):
        _make_callable_when_compiled(function)
    is_subset, is_timed, has_default = rule == "subset", learner.is_timed, bool(learner.hooks("empty_logit"))
    lapses, jitters = "lapse" in learner.parts, "jitter" in learner.parts
    has_steps, is_rated = learner.has_steps, bool(learner.rating_rule)
    generalises = getattr(learner.equations, "GENERALISES", False)
    rates_early = getattr(learner.rating_rule, "RATES_BEFORE_OUTCOME", False)
    uses_probabilities = tracing or reads_probabilities(learner)  # under a race they take long to work out

    trial_record, trace_record = trial_type(arms, learner.reads), trace_type(learner, arms)
    params_record = np.dtype([(name, "f8") for name in value_names(learner)], align=True)
    choice_record = np.dtype([("logits", "f8", (arms,)), ("probabilities", "f8", (arms,))], align=True)
    shapes = dict(sorted(shapes.items(), key=lambda entry: entry[0] in learner.united("UNCLEARED")))
    state_record = np.dtype([(name, "f8", shape) for name, shape in shapes.items()], align=True)
    cleared = sum(
        int(np.prod(shape)) for name, shape in shapes.items() if name not in learner.united("UNCLEARED")
    )
    size, n_values = state_record.itemsize // 8, len(value_names(learner))
    needed = max(2 * size, 1)  # the state, and its copy during a test of new arms
    n_choice = 2 * arms
    is_small = needed <= MOST_ON_STACK
    trial_size, trace_size = trial_record.itemsize // 8, trace_record.itemsize // 8
    n_latents = trace_record["state"].shape[0]
    lasts = np.repeat(
        np.array([name not in learner.about_arms for name in shapes], bool),
        np.array([np.prod(shape) for shape in shapes.values()], int),
    )

    def loop(values: Floats, packed_trials: Floats, cutoff: float, packed_trace: Floats) -> float:
        memory = carray(on_stack(needed), needed) if is_small else np.empty(needed)
        state: State = record_at(memory, 0, state_record)
        # These records have separate memory, so the compiler knows that one cannot change another.
        own_values = carray(on_stack(n_values), n_values)
        params: Params = record_at(own_values, 0, params_record)
        choice = record_at(carray(on_stack(n_choice), n_choice), 0, choice_record)
        n_trials = len(packed_trials) // trial_size
        nll, normalisers, has_copy = 0.0, 1.0, False
        if is_timed or is_rated:  # a density can exceed 1, so the sum may yet come back under the cutoff
            cutoff = np.inf
        for index in range(n_trials):
            trial = record_at(packed_trials, index * trial_size, trial_record)
            if trial.differs:
                for place in range(n_values):
                    own_values[place] = values[int(trial.cell) * n_values + place]
                if np.isnan(params.q0):
                    params.q0 = trial.q0
                if trial.starts_afresh:
                    for place in range(cleared):
                        memory[place] = 0.0
                    start(state, params)
                elif has_copy:
                    for place in range(size):
                        memory[place] = memory[size + place]
                has_copy = trial.new_arms != 0
                if has_copy:
                    for place in range(size):
                        memory[size + place] = memory[place]
                        memory[place] = memory[place] if lasts[place] else 0.0

            offer = _offer(trial)
            logits, probabilities = choice.logits, choice.probabilities
            # In the second copy the compiler knows that the arms are old, and so takes several at once.
            if generalises and offer.new_arms:
                fill_logits(state, params, offer, logits)
            else:
                fill_logits(state, params, offer, logits)
            if is_timed:
                jitter = params.jitter if jitters else 0.0
                timing = Timing(
                    trial.variable__seconds, trial.variable__slowest, trial.variable__waited, jitter
                )
                gap, normaliser = score_timed(params, logits, offer, trial.chosen, timing)
                if uses_probabilities:
                    fill_probabilities(params, logits, offer, probabilities)
            elif has_default:
                empty = empty_logit(state, params)
                gap, normaliser = subsets.score_with_default(logits, empty, trial.chosen, probabilities)
            else:
                gap, normaliser = score(logits, trial.chosen, probabilities)
            if lapses:
                gap, normaliser = lapse.score(gap, normaliser, params.lapse, trial.actions)
            outcome = Outcome(trial.chosen, probabilities, trial.reward, trial.shown, trial.loss)
            second_gap, second_normaliser = 0.0, 1.0
            if has_steps and not np.isnan(trial.variable__second):
                reached, arm = int(trial.variable__reached), int(trial.variable__second)
                second_gap, second_normaliser = score_second(state, params, offer, reached, arm)
                if lapses:
                    second_gap, second_normaliser = lapse.score(
                        second_gap, second_normaliser, params.lapse, offer.second_arms
                    )
                gap, normaliser = gap + second_gap, normaliser * second_normaliser

            if tracing:
                row = record_at(packed_trace, index * trace_size, trace_record)
                row.nll = row.choice_nll = gap + np.log(normaliser)
                row.error = np.nan
                for arm in range(arms):
                    row.logits[arm], row.probabilities[arm] = logits[arm], probabilities[arm]
                    if lapses:
                        at_random = offer.offered[arm] * (0.5 if is_subset else 1 / trial.actions)
                        row.probabilities[arm] += params.lapse * (at_random - probabilities[arm])
                    if is_timed and trial.chosen[arm]:
                        row.choice_nll = second_gap + np.log(second_normaliser / probabilities[arm])
                    row.values[arm] = value(state, params, offer, arm)
                for place in range(n_latents):
                    row.state[place] = memory[place]

            if is_rated and rates_early:
                mean_rating = expected_rating(state, params, offer, trial.chosen, trial.variable__last_rating)
            if has_steps and not np.isnan(trial.variable__second):
                reached, arm = int(trial.variable__reached), int(trial.variable__second)
                after_second_choice(state, params, offer, outcome, reached, arm)
            if not is_timed or trial.chosen.sum():  # only a model of times is given the missed trials
                after_choice(state, params, offer, outcome)
            if not np.isnan(trial.reward):
                perceived = perceive(state, params, offer, outcome)
                if tracing:
                    row.error = perceived.reward - expectation(state, params, offer, perceived)
                learn(state, params, offer, perceived)
            if is_rated:
                if not rates_early:
                    last = trial.variable__last_rating
                    mean_rating = expected_rating(state, params, offer, trial.chosen, last)
                if not np.isnan(trial.variable__rating):
                    its_gap, spread = rating.score(trial.variable__rating, mean_rating, rating_sd(params))
                    gap, normaliser = gap + its_gap, normaliser * spread
                if tracing:
                    row.nll, row.rating = gap + np.log(normaliser), mean_rating
            if trial.scored:
                nll += gap
                normalisers *= normaliser
            if (n_trials - 1 - index) % TRIALS_PER_LOGARITHM == 0:
                nll, normalisers = nll + np.log(normalisers), 1.0
                if not (nll <= cutoff or tracing):  # NaN too, from a learner that has diverged
                    return np.inf
        return nll

    return loop


def _offer(trial: Any) -> Arms:
    """Return the fields of a trial that a learner may see before the choice (compiled code only)."""


@overload(_offer, jit_options={"forceinline": True, **OPTIONS})
def _offer_of_its_type(trial):  # type: ignore[no-untyped-def]  # Numba compares the two signatures
    """Generate `_offer` for this trial type. The number of arms is a constant, so loops unroll."""
    names = [name for name, _ in trial.members]
    fields = {
        "arms": trial.typeof("chosen").shape[0],
        "new_arms": "trial.new_arms",
        "context": "int(trial.context)",
    }
    fields |= {name: f"trial.{name}" for name in names[names.index("chosen") + 1 : names.index("shown")]}
    variables = (name.removeprefix(VARIABLE) for name in names if name.startswith(VARIABLE))
    fields |= {name: f"trial.{VARIABLE}{name}" for name in variables if not name.startswith("_")}
    source = f"lambda trial: offer({', '.join(map(str, fields.values()))})"
    return eval(source, {"offer": namedtuple("offer", list(fields))})


@overload(exp_minus, jit_options={"forceinline": True, **OPTIONS})
def _exp_minus(x):  # type: ignore[no-untyped-def]
    """Return a series for exp(-x) that is exact to 14 digits.

    Unlike a call into the C library, it can be vectorised over the arms.
    """

    def by_series(x):  # type: ignore[no-untyped-def]
        halvings = np.floor(min(x, 700.0) / np.log(2.0) + 0.5)
        rest = halvings * np.log(2.0) - x
        # Estrin's scheme: a tree of short sums, since each trial of some learners waits for this one.
        parts = (
            (TAYLOR[0] + TAYLOR[1] * rest) + (TAYLOR[2] + TAYLOR[3] * rest) * rest**2,
            (TAYLOR[4] + TAYLOR[5] * rest) + (TAYLOR[6] + TAYLOR[7] * rest) * rest**2,
            (TAYLOR[8] + TAYLOR[9] * rest) + (TAYLOR[10] + TAYLOR[11] * rest) * rest**2,
        )
        series = parts[0] + parts[1] * rest**4 + parts[2] * rest**8
        halved = np.int64((1023 - np.int64(halvings)) << 52).view(np.float64)
        return 0.0 if x > 700 else series * halved

    return by_series


@cache
def _make_callable_when_compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    if function is not exp_minus:
        register_jitable(forceinline=True, **OPTIONS)(function)
    return function


def _explain(learner: Learner, error: NumbaError) -> str:
    lines = re.findall(rf'{re.escape(Path(learner.path).name)}", line (\d+)', str(error))
    place = f"{learner.path}, line {lines[0]}" if lines else learner.path
    return (
        f"{place}: this cannot be compiled. A learner's functions can use numbers, arrays, loops, `if`, "
        "`math`, most of `numpy` and other functions of the same file."
    )

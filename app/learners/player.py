"""A learner at play, in plain Python. It sees only what a browser sees, and the variables that it READS."""

from collections import namedtuple
from collections.abc import Mapping, Sequence
from dataclasses import make_dataclass, replace
from functools import cache
from math import isfinite
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from ..errors import PolyarmError
from ..tasks import all_inputs
from ..tasks.ratings import Rating
from ..tasks.record import NOTHING, TEST, Offer
from ..tasks.task import ChoiceRule
from .arrays import offer_arrays
from .assembly import assemble, reads_probabilities
from .contract import PER_ARM, Arms, Floats, Outcome, State
from .learner import Learner
from .loading import mistakes_located
from .responses import NOT_OFFERED, softmax, subsets, timed

USUAL_SLOWEST = 3
"""How far stray response times reach, in seconds, where there is no time limit."""


class Player:
    """A learner that plays trial by trial.

    Call `start_block`; then on each trial `choose`, and `learn`. After a time-out, skip `learn`. `values`
    needs an entry for each of the learner's parameters and constants. `time_limit` is in seconds.
    """

    def __init__(
        self,
        learner: Learner,
        choice_rule: ChoiceRule,
        values: Mapping[str, float],
        rng: Generator,
        time_limit: float = 0,
    ) -> None:
        self._learner, self._rule, self._rng = learner, choice_rule, rng
        self._slowest = timed.STRAY_SPAN * time_limit or USUAL_SLOWEST
        self._equations, self._inputs, self._arrays = assemble(learner), all_inputs(), offer_arrays()
        self._timed_rule, self._has_default = learner.timed_rule, bool(learner.hooks("empty_logit"))
        self._reads_probabilities = reads_probabilities(learner)
        self._params = _tuple_type("params", tuple(values))(*map(np.float64, values.values()))
        self._states: dict[str, State] = {}
        self.seconds: float | None = None
        """How long the last choice took, for a model of response times."""
        self._last_rating = np.nan
        self._arms: Arms = None
        self._second: tuple[int, int] | None = None
        self._rating_before_outcome: float | None = None
        self.start_block()

    def start_block(self, constants: Mapping[str, float] = NOTHING) -> None:
        """Begin a block with these constants. All learning is forgotten, unless the block is a test."""
        self._next_constants: Mapping[str, float] | None = constants

    def take(self, values: Mapping[str, float]) -> None:
        """Use these parameter values from now on, and keep the learned state."""
        self._params = self._params._replace(**{name: np.float64(value) for name, value in values.items()})

    def choose(self, offer: Offer) -> list[int]:
        """Choose an action, and return its arms, counted from 1."""
        with mistakes_located(self._learner.path), np.errstate(all="ignore"):
            self._look(offer)
            logits = [self._logit(arm) if is_offered else NOT_OFFERED for arm, is_offered in self._offered()]
            empty_logit = self._equations.empty_logit(self._state, self._params)
            if not all(map(isfinite, [*logits, empty_logit])):
                raise PolyarmError(f"{self._learner.name} diverges at {self._params}; try lower rates.")
            self._chosen = self._respond(np.array(logits), empty_logit)
            if offer.forced_arm:
                self._chosen = _flags(offer.arms, (offer.forced_arm,))
            self._probabilities = self._probabilities_of(np.array(logits), empty_logit)
        return [arm for arm, chosen in enumerate(self._chosen.tolist(), 1) if chosen]

    def choose_second(self, offer: Offer) -> list[int]:
        """Return the arm of the second choice, counted from 1. A one-step learner picks at random."""
        reached, logits = int(offer.variables["state"]) - 1, np.zeros(offer.arms)
        if not self._lapses():
            second_logit, seen = self._equations.second_logit, (self._state, self._params, self._arms)
            logits += [second_logit(*seen, reached, arm) for arm in range(offer.arms)]
        self._second = reached, int(softmax.sample(logits, self._rng).argmax())
        return [self._second[1] + 1]

    def rate(self, scale: Rating) -> float:
        """Return a rating of the trial so far. A learner without a rating part rates at random."""
        if not (self._learner.rating_rule and scale.name == "rating"):
            return scale.nearest(self._rng.uniform(scale.lowest, scale.highest))
        mean = self._expected_rating() if self._rating_before_outcome is None else self._rating_before_outcome
        self._last_rating = scale.nearest(self._rng.normal(mean, self._equations.rating_sd(self._params)))
        return self._last_rating

    def _expected_rating(self) -> float:
        seen = self._state, self._params, self._arms
        return self._equations.expected_rating(*seen, self._chosen, self._last_rating)

    def _lapses(self) -> bool:
        return bool(self._rng.random() < (self._params.lapse if "lapse" in self._learner.parts else 0))

    def count_as(self, arms: Sequence[int]) -> None:
        """Replace the last action with these arms, as when a late response counts as a no-go."""
        self._chosen = _flags(len(self._chosen), tuple(arms))

    def learn(self, reward: float | None, shown: Mapping[int, float] = NOTHING, loss: float = 0) -> None:
        """Learn from the last action. Its reward is None on a trial without feedback."""
        if not self._offer.new_arms:
            previous = np.where(self._arms.offered, self._chosen, self._arms.previous)
            self._previous[self._offer.context] = _frozen(previous)
        paid = np.float64(np.nan if reward is None or self._offer.phase == TEST else reward)
        by_arm = _frozen([shown.get(arm, np.nan) for arm in range(1, len(self._chosen) + 1)])
        outcome = Outcome(self._chosen, self._probabilities, paid, by_arm, loss or max(-paid, 0.0))
        with mistakes_located(self._learner.path), np.errstate(all="ignore"):
            if getattr(self._learner.rating_rule, "RATES_BEFORE_OUTCOME", False):
                self._rating_before_outcome = self._expected_rating()
            if self._second:
                self._equations.after_second_choice(
                    self._state, self._params, self._arms, outcome, *self._second
                )
            self._equations.after_choice(self._state, self._params, self._arms, outcome)
            if isfinite(paid):
                perceived = self._equations.perceive(self._state, self._params, self._arms, outcome)
                self._equations.learn(self._state, self._params, self._arms, perceived)

    def _look(self, offer: Offer) -> None:
        self._offer, self._state = offer, self._state_for(offer)
        self._second = self._rating_before_outcome = None
        seen: dict[str, Any] = dict.fromkeys(self._arrays, _flags(offer.arms, ()))
        seen["offered"] = _flags(offer.arms, tuple(offer.on_offer))
        if offer.context in self._previous and not offer.new_arms:
            seen["previous"] = self._previous[offer.context]
        for name in offer.inputs.keys() & self._inputs.keys():
            columns = _frozen(offer.inputs[name]).reshape(offer.arms, -1).T
            seen.update(zip(self._inputs[name].columns, columns, strict=True))
        for name, shape in self._learner.variables.items():
            known = {"in_first_place": _flags(offer.arms, tuple(offer.on_offer[:1])), **offer.variables}
            seen[name] = _frozen(known[name]) if shape == PER_ARM else np.float64(known[name])
        context = self._contexts.setdefault(offer.context, len(self._contexts))
        offer_type = _tuple_type("offer", ("arms", "new_arms", "context", *seen))
        self._arms = offer_type(offer.arms, offer.new_arms, context, *seen.values())

    def _offered(self) -> "enumerate[float]":
        return enumerate(self._arms.offered.tolist())

    def _logit(self, arm: int) -> float:
        logit = self._equations.logit(self._state, self._params, self._arms, arm)
        if not isinstance(logit, float | int):
            line = self._learner.equations.logit.__code__.co_firstlineno
            raise PolyarmError(
                f"{self._learner.path}, line {line}: logit must return one number, for one arm."
            )
        return logit

    def _respond(self, logits: Floats, empty_logit: float) -> Floats:
        if rule := self._timed_rule:
            chosen, self.seconds = timed.sample(
                rule, self._params, logits, self._arms, self._slowest, self._rng
            )
            return chosen
        if self._lapses():
            logits, empty_logit = np.where(self._arms.offered, 0, NOT_OFFERED), 0
        if self._rule == "one":
            return softmax.sample(logits, self._rng)
        return subsets.sample(logits, empty_logit, self._rng)

    def _probabilities_of(self, logits: Floats, empty_logit: float) -> Floats:
        probabilities = np.empty(len(logits))
        if self._timed_rule:
            if self._reads_probabilities:
                timed.scoring(self._timed_rule)[1](self._params, logits, self._arms, probabilities)
        elif self._has_default:
            subsets.score_with_default(logits, empty_logit, self._chosen, probabilities)
        else:
            (softmax if self._rule == "one" else subsets).score(logits, self._chosen, probabilities)
        return probabilities

    def _state_for(self, offer: Offer) -> State:
        if self._next_constants is not None and not (offer.phase == TEST and self._states):
            self.take(self._next_constants)
            self._states, self._next_constants = {}, None
            self._previous: dict[str, Floats] = {}
            self._contexts: dict[str, int] = {}
        problem = "" if self._learner.sees_contexts else offer.context
        if problem not in self._states:
            self._states[problem] = self._blank_state(offer.arms)
            self._equations.start(self._states[problem], self._params)
        state = self._states[problem]
        if offer.new_arms:  # what was learned about particular arms says nothing of these
            blank = self._blank_state(offer.arms)
            return replace(state, **{name: getattr(blank, name) for name in self._learner.about_arms})
        return state

    def _blank_state(self, arms: int) -> State:
        shapes = self._learner.state_shapes(arms)
        return _state_type(tuple(shapes))(*(np.zeros(shape)[()] for shape in shapes.values()))


# Slots, tuples and read-only arrays turn a misspelt name or a changed input in a user's file into an error.


@cache
def _state_type(names: tuple[str, ...]) -> Any:
    return make_dataclass("state", names, slots=True)


@cache
def _tuple_type(kind: str, names: tuple[str, ...]) -> Any:
    return namedtuple(kind, names)


def _frozen(values: ArrayLike) -> Floats:
    array = np.array(values, dtype=float)
    array.flags.writeable = False
    return array


@cache
def _flags(arms: int, set_for: Sequence[int]) -> Floats:
    return _frozen([arm in set_for for arm in range(1, arms + 1)])

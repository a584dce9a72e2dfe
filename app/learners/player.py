"""A learner at play, in plain Python. It sees only what a browser sees."""

from collections import namedtuple
from collections.abc import Mapping, Sequence
from dataclasses import make_dataclass
from functools import cache
from itertools import product
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from ..errors import PolyarmError
from ..tasks.task import ChoiceRule
from ..tasks.task import Offer as TaskOffer
from . import choice
from .addons import NO_HABITS, habit
from .contract import Floats, Offer, Outcome, State
from .learner import Learner, mistakes_located


class Player:
    """Call `start_block`; then on each trial `choose` (or `observe` someone's action) and `learn`.

    After a time-out, skip `learn`. `parameters` needs a value for each of `learner.parameters`.
    """

    def __init__(
        self, learner: Learner, choice_rule: ChoiceRule, parameters: Mapping[str, float], rng: Generator
    ) -> None:
        values = {**NO_HABITS, **learner.constants, **parameters}
        self._learner, self._rule, self._rng = learner, choice_rule, rng
        self._equations = learner.equations
        self._params = _params_type(tuple(values))(*map(np.float64, values.values()))
        self.start_block()

    def start_block(self) -> None:
        """Forget all that was learned."""
        self._state: State = None
        self._previous: Floats | None = None

    def choose(self, offer: TaskOffer) -> list[int]:
        """The chosen arms, counted from 1."""
        with mistakes_located(self._learner.path), np.errstate(all="ignore"):
            self._look(offer)
            actions = _all_actions(self._rule, offer["arms"])
            scores = actions @ self._logits
            scores[0] += self._empty_logit or 0
            if not np.isfinite(scores).all():
                raise PolyarmError(f"{self._learner.name} diverges at {self._params}; try lower rates.")
            if self._rng.random() < self._params.lapse:
                scores[:] = 0
            # Adding Gumbel noise and taking the highest is a draw from the softmax.
            self._take(actions[np.argmax(scores + self._rng.gumbel(size=len(scores)))])
        return [arm for arm, chosen in enumerate(self._chosen, 1) if chosen]

    def observe(self, offer: TaskOffer, action: Sequence[int]) -> tuple[Floats, float]:
        """Take this action. Gives each arm's probability of being chosen, and the action's NLL."""
        arms, lapse = offer["arms"], self._params.lapse
        with mistakes_located(self._learner.path), np.errstate(all="ignore"):
            self._look(offer)
            gap, normaliser = self._take(_frozen([arm in action for arm in range(1, arms + 1)]))
            if lapse > 0:
                gap, normaliser = choice.with_lapse(
                    gap, normaliser, lapse, choice.count_actions(self._rule, arms)
                )
            nll = float(gap + np.log(normaliser))
        at_random = 1 / arms if self._rule == "one" else 1 / 2
        return (1 - lapse) * self._probabilities + lapse * at_random, np.inf if np.isnan(nll) else nll

    def learn(self, reward: float | None) -> None:
        """Learn from the last action's reward, which is None on a trial without feedback."""
        if self._testing:
            return
        self._previous = self._chosen
        if reward is not None:
            outcome = Outcome(self._chosen, self._probabilities, np.float64(reward))
            with mistakes_located(self._learner.path), np.errstate(all="ignore"):
                self._equations.learn(self._state, self._params, self._offer, outcome)

    def _look(self, offer: TaskOffer) -> None:
        arms, self._testing = offer["arms"], offer.get("phase") == "test"
        if self._state is None:
            self._state = self._blank_state(arms)
            if hasattr(self._equations, "start"):
                self._equations.start(self._state, self._params)
        state = self._state_for_new_arms(arms) if self._testing else self._state
        nothing = _nothing(arms)
        initial = _frozen(offer["initial"]) if "initial" in offer else nothing
        previous = nothing if self._testing or self._previous is None else self._previous
        x1, x2 = _frozen(offer["features"]).T if "features" in offer else (nothing, nothing)
        self._offer = seen = Offer(arms, initial, previous, x1, x2)
        self._logits = np.array(
            [self._logit(state, arm) + habit(self._params, seen, arm) for arm in range(arms)]
        )
        has_default = hasattr(self._equations, "empty_logit")
        self._empty_logit = self._equations.empty_logit(state, self._params) if has_default else None

    def _logit(self, state: State, arm: int) -> float:
        logit = self._equations.logit(state, self._params, self._offer, arm)
        if not isinstance(logit, float | int):
            line = self._equations.logit.__code__.co_firstlineno
            raise PolyarmError(
                f"{self._learner.path}, line {line}: logit must return one number, for one arm."
            )
        return logit

    def _take(self, chosen: Floats) -> tuple[float, float]:
        probabilities = np.empty(len(chosen))
        if self._empty_logit is not None:
            result = choice.any_subset_or_default(self._logits, self._empty_logit, chosen, probabilities)
        else:
            rule = choice.pick_one if self._rule == "one" else choice.any_subset
            result = rule(self._logits, chosen, probabilities)
        self._chosen, self._probabilities = chosen, probabilities
        return result

    def _blank_state(self, arms: int) -> State:
        shapes = self._learner.state_shapes(arms)
        return _state_type(tuple(shapes))(*(np.zeros(shape)[()] for shape in shapes.values()))

    def _state_for_new_arms(self, arms: int) -> State:
        """What was learned about particular arms says nothing of a test's new ones."""
        state, other_size = self._blank_state(arms), self._learner.state_shapes(arms + 1)
        for name, shape in self._learner.state_shapes(arms).items():
            if shape == other_size[name]:
                setattr(state, name, getattr(self._state, name))
        return state


# Slots, tuples and read-only arrays turn a misspelt name or a changed input in a user's file into an error.


@cache
def _state_type(names: tuple[str, ...]) -> Any:
    return make_dataclass("state", names, slots=True)


@cache
def _params_type(names: tuple[str, ...]) -> Any:
    return namedtuple("params", names)


def _frozen(values: ArrayLike) -> Floats:
    array = np.array(values, dtype=float)
    array.flags.writeable = False
    return array


@cache
def _nothing(arms: int) -> Floats:
    return _frozen(np.zeros(arms))


@cache
def _all_actions(rule: ChoiceRule, arms: int) -> Floats:
    """A row for each action. Among subsets, the empty one is first."""
    return _frozen(np.eye(arms) if rule == "one" else list(product([0, 1], repeat=arms)))

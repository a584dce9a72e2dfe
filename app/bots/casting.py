"""Which learner each bot plays."""

import asyncio
from collections.abc import Awaitable, Callable
from itertools import cycle
from typing import Any

from numpy.random import default_rng

from ..design.loading import build_design
from ..design.schema import Design
from ..learners import Learner, draw_parameters, find_learner, reward_scale
from ..learners.player import Player

STAND_IN = "rw"


class Role:
    """The design of one condition, and the learners that take turns to play it."""

    def __init__(self, design: Design, learner: Learner | None) -> None:
        self.design, task = design, design.task
        shown = task.shown()
        wanted = [learner] if learner else [find_learner(name) for name in design.analysis.models]
        if learner:
            learner.require(shown | {"features"}, "this study")
        # A feature learner cannot play a condition that hides the features.
        self.learners = [each for each in wanted if each.needs <= shown] or [find_learner(STAND_IN)]
        self._turns, self._scale = cycle(self.learners), reward_scale(task)

    def player(self, practising: bool) -> Player:
        learner, rng = find_learner("chance") if practising else next(self._turns), default_rng()
        parameters = draw_parameters(learner, self._scale, rng, self.design.analysis.constants)
        return Player(learner, self.design.task.choice_rule, parameters, rng)


class Cast:
    def __init__(self, model: str | None) -> None:
        self._learner = find_learner(model, allow_files=True) if model else None
        self._lock = asyncio.Lock()
        self.roles: dict[str, Role] = {}

    async def role(self, key: str, fetch_design: Callable[[], Awaitable[dict[str, Any]]]) -> Role:
        async with self._lock:
            if key not in self.roles:
                self.roles[key] = Role(build_design(await fetch_design()), self._learner)
        return self.roles[key]

"""Which learner each bot plays."""

import asyncio
from collections.abc import Awaitable, Callable
from itertools import cycle
from typing import Any

from numpy.random import default_rng

from ..design.loading import build_design
from ..design.schema import Design
from ..learners import Learner, find_learner
from ..learners.agent import Agent
from ..learners.plausible import constants_by_block_type, draw_parameters, in_units_of, sd_of_means

STAND_IN = "rw"


class Turns:
    """The design of one condition, and the learners that take turns to play it."""

    def __init__(self, design: Design, shown: set[str], learner: Learner | None) -> None:
        """Choose the learners that can play this design.

        `shown` has the needs that the real task meets, since bots get only a stand-in for a schedule file.
        """
        self.design, task = design, design.task
        wanted = [learner] if learner else [find_learner(name) for name in design.analysis.models]
        if learner:
            learner.require(shown | task.inputs.keys(), "this study")
        # A condition may hide an input that a learner needs.
        self.learners = [model for model in wanted if model.needs <= shown] or [find_learner(STAND_IN)]
        self.learners = [in_units_of(model, task) for model in self.learners]
        self._order, self._scale = cycle(self.learners), sd_of_means(task)
        self._constants = {
            model.name: constants_by_block_type(model, task, design.constants) for model in self.learners
        }

    def next_agent(self, practising: bool) -> tuple[Agent, dict[str, Any]]:
        """Return the next bot's agent, and its true learner and parameters for the export."""
        learner, rng = find_learner("chance") if practising else next(self._order), default_rng()
        constants = {"": {}} if practising else self._constants[learner.name]
        parameters = draw_parameters(learner, self._scale, rng, next(iter(constants.values())))
        truth = {
            "learner": learner.name,
            "parameters": {name: parameters[name] for name in learner.parameters},
        }
        return Agent(self.design.task, learner, parameters, rng, constants), truth


class Players:
    def __init__(self, model: str | None) -> None:
        self._learner = find_learner(model, allow_files=True) if model else None
        self._lock = asyncio.Lock()
        self.by_design: dict[str, Turns] = {}

    async def turns_for(self, key: str, fetch_design: Callable[[], Awaitable[dict[str, Any]]]) -> Turns:
        async with self._lock:
            if key not in self.by_design:
                told = await fetch_design()
                provided = set(told.pop("provides"))
                self.by_design[key] = Turns(build_design(told), provided, self._learner)
        return self.by_design[key]

    @property
    def longest_run(self) -> int:
        """Return the most trials in a run of any design that the bots have met."""
        return max(turns.design.task.n_trials for turns in self.by_design.values())

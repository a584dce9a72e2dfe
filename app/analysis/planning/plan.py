"""Whom to simulate and what to fit, and doing both."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Self
from zlib import crc32

import numpy as np
import pandas as pd

from ...design.loading import build_design
from ...design.schema import Design, overlay
from ...errors import PolyarmError
from ...learners import Learner, find_learner
from .. import fitting
from ..behaviour import earned
from ..fitting import Model, Settings, comparison
from ..fitting.model import make_models
from ..parallel import ALL_CORES, ONE_CORE, Progress, Workers
from ..presentation.parts import listing
from ..simulation import draw_participants, play, playable_conditions
from .pilot import parameter_values

PEOPLE_A_PIECE = 10
MAX_TRIALS = 20_000_000


@dataclass(frozen=True)
class Plan:
    design: Design
    settings: Settings
    models: list[Model]
    generators: list[Learner]
    seed: int = 0
    pilot: pd.DataFrame | None = None
    """Fits whose rows are drawn as generating parameters, in place of the plausible ranges."""
    workers: Workers = ALL_CORES

    @classmethod
    def of(
        cls,
        design: Design,
        *,
        models: str | Sequence[str] | None = None,
        generate: str | Sequence[str] | None = None,
        blocks: str | None = None,
        fix: Mapping[str, float] | None = None,
        free: Sequence[str] = (),
        seed: int = 0,
        pilot: pd.DataFrame | None = None,
        workers: Workers = ALL_CORES,
        allow_files: bool = False,
    ) -> Self:
        settings = Settings.of(
            design, models=models, blocks=blocks, fix=fix, free=free, allow_files=allow_files
        )
        names = Settings.of(models=generate).models or settings.models
        generators = list(dict.fromkeys(find_learner(name, allow_files=allow_files) for name in names))
        models_to_fit = make_models(settings.models, settings)
        # Learners are compared only in the conditions in which all of them can be fitted.
        shown = [set(playable_conditions(design, model.learner)) for model in models_to_fit]
        conditions = {
            name: own for name, own in design.conditions.items() if name in set.intersection(*shown)
        }
        design = build_design(design.model_dump() | {"conditions": conditions})
        return cls(design, settings, models_to_fit, generators, seed, pilot, workers)

    @property
    def model_names(self) -> list[str]:
        return [model.name for model in self.models]

    def with_trials(self, trials: int) -> Self:
        """The same plan with that many trials in a block."""
        values = overlay(self.design.model_dump(), {"task": {"trials": trials}})
        for own in values["conditions"].values():
            own.get("task", {}).pop("trials", None)
        return replace(self, design=build_design(values, f"With {trials} trials"))

    def check_size(self, people: int) -> None:
        if people * max(task.n_trials for task in self.design.tasks.values()) > MAX_TRIALS:
            raise PolyarmError(
                f"That is more than {MAX_TRIALS:,} simulated trials; ask for fewer people or trials."
            )

    def method(self) -> str:
        blocks = self.settings.blocks_in_words()
        conditions = f", in turn in {listing(list(self.design.conditions))}" if self.design.conditions else ""
        source = (
            "evenly from the plausible ranges of each learner"
            if self.pilot is None
            else "as whole rows of the pilot's fits"
        )
        return (
            f"Simulated participants played the design{conditions}. Their parameters were drawn {source} "
            f"(seed {self.seed}). Each was fitted by maximum likelihood, on {blocks}, with "
            f"{listing(self.model_names)}. Nobody timed out or was excluded."
        )

    def seed_for(self, *purpose: object) -> int:
        """A stream of its own for each purpose, so that adding one changes no other."""
        return self.seed << 32 | crc32(repr(purpose).encode())

    def draw(self, learner: Learner, count: int) -> pd.DataFrame:
        """Simulated people, with their true parameters. What is fixed in the fit is true of them."""
        seed = self.seed_for(learner.name)
        fixed = next((model.fixed for model in self.models if model.learner == learner), {})
        given = (
            pd.DataFrame(index=range(count)) if self.pilot is None else self._from_pilot(learner, count, seed)
        )
        return draw_participants(self.design, learner, given.assign(**fixed), count, seed)

    def _from_pilot(self, learner: Learner, count: int, seed: int) -> pd.DataFrame:
        """Whole rows, which keeps the parameters' correlations. Add-ons that the pilot lacks are drawn."""
        assert self.pilot is not None
        for name in learner.name, learner.base:
            if len(rows := self.pilot[self.pilot["model"].str.lower() == name.lower()]):
                rows = parameter_values(rows, list(learner.declared))
                return rows.iloc[np.random.default_rng(seed).integers(len(rows), size=count)]
        raise PolyarmError(
            f"The pilot has no fits of {learner.name}; it has "
            f"{', '.join(self.pilot['model'].unique()) or 'none'}."
        )

    def fit(self, learner: Learner, people: pd.DataFrame, progress: Progress) -> pd.DataFrame:
        """The fits of every model to these people, who play as the learner does. Nobody is excluded."""
        pieces = [
            people.iloc[first : first + PEOPLE_A_PIECE] for first in range(0, len(people), PEOPLE_A_PIECE)
        ]
        work = partial(_play_and_fit, replace(self, pilot=None), learner, self.seed_for(learner.name))
        return pd.concat(self.workers.map(work, pieces, progress), ignore_index=True)

    def wins(self, fits: pd.DataFrame) -> pd.DataFrame:
        return comparison.wins(
            fits.pivot(index="participant", columns="model", values="aic")[self.model_names]
        )


def _play_and_fit(plan: Plan, learner: Learner, seed: int, people: pd.DataFrame) -> pd.DataFrame:
    trials = play(plan.design, learner, people, seed)
    selection = fitting.select(trials, Settings(["chance"], plan.settings.blocks))
    fits = fitting.fit(replace(selection, models=plan.models), workers=ONE_CORE)
    totals = earned(trials).groupby(trials["participant"]).sum()
    return fits.assign(total_reward=fits["participant"].map(totals))

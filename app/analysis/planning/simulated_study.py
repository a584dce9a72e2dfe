"""A planned study: the people to simulate, the models to fit, and the code that does both."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import NamedTuple, Self
from zlib import crc32

import numpy as np
import pandas as pd

from ...design import cost
from ...design.loading import build_design
from ...design.schema import Design
from ...errors import PolyarmError
from ...learners import Learner
from ...learners.plausible import in_units_of
from ...progress import Progress, equal_stages, stage
from .. import fitting
from ..behaviour import earned
from ..fitting import FitSettings, Model, Selection, comparison
from ..fitting.model import make_models
from ..fitting.units import rewards_of
from ..options import Planning
from ..parallel import ALL_CORES, Workers
from ..presentation.parts import listing
from ..simulation import draw_participants, play, playable_conditions, simulate
from .pilot import read_pilot
from .population import Population, usual_population
from .varying import with_settings

PEOPLE_A_PIECE, PEOPLE_A_TABLE = 10, 200
MAX_TRIALS = 20_000_000


class Played(NamedTuple):
    fits: pd.DataFrame
    bonuses: list[int]
    """Each person's bonus, in pennies."""
    models: Sequence[Model]
    """The models as they were fitted, with any parameter that these trials leave idle held fixed."""


@dataclass(frozen=True)
class Plan:
    design: Design
    written: Design
    """The design before any setting is varied. Its pay and duration are scaled to the varied length."""
    settings: FitSettings
    generators: list[Learner]
    seed: int = 0
    pilot: Mapping[str, Population] = field(default_factory=dict)
    """The pilot's population for each learner, which replaces the usual population."""
    workers: Workers = ALL_CORES

    @classmethod
    def of(
        cls, design: Design, asked: Planning, workers: Workers = ALL_CORES, allow_files: bool = False
    ) -> Self:
        settings = FitSettings.of(asked, design, allow_files).asking(pool=False)
        named = map(settings.learner_named, getattr(asked, "generate", ()))
        generators = list(dict.fromkeys(named)) or settings.learners
        learners = [learner for learner in generators if learner.parameters]
        pilot = {} if asked.pilot is None else read_pilot(asked.pilot, learners, settings, workers)
        if len({learner.also_explains for learner in settings.learners}) > 1:
            raise PolyarmError(
                "Models with and without response times, ratings or second choices cannot be compared; "
                "fit only one kind."
            )
        return cls(design, design, settings, generators, asked.seed, pilot, workers)

    @cached_property
    def models(self) -> list[Model]:
        """Return the models with their fixed and freed values. Formulas are added once there are trials."""
        return make_models(self.settings.learners, self.settings)

    @property
    def model_names(self) -> list[str]:
        return [model.name for model in self.models]

    @property
    def conditions(self) -> list[str]:
        """Return the conditions in which all the learners can be fitted, and so compared."""
        playable = [playable_conditions(self.design, model.learner) for model in self.models]
        return [name for name in self.design.condition_names if all(name in names for names in playable)]

    def with_settings(self, changes: Mapping[str, object]) -> Self:
        """Return the plan with these settings of the design changed."""
        design = with_settings(self.design, changes)
        varied = {key.removeprefix("analysis.") for key in changes} & Planning.model_fields.keys()
        asked = self.settings.asked.keywords() | {name: getattr(design.analysis, name) for name in varied}
        settings = replace(self.settings, design=design, asked=type(self.settings.asked).of(**asked))
        generators = settings.learners if "models" in varied else self.generators
        return replace(self, design=design, settings=settings, generators=generators)

    @property
    def minutes(self) -> float:
        """Return the study's expected duration, in minutes."""
        return cost.minutes(self.design) * self._length(
            cost.minutes(self.design) == cost.minutes(self.written)
        )

    def cost_of_one(self, bonus_pennies: float) -> float:
        """Return the cost of one participant in pennies, with the bonus and fees."""
        base = cost.reward(self.design) * self._length(cost.reward(self.design) == cost.reward(self.written))
        return (base + bonus_pennies) * (1 + self.design.pay.fee_share)

    def _length(self, is_as_written: bool) -> float:
        """Return the design's length relative to the study file's, or 1 unless `is_as_written`.

        It scales a pay or a duration that was set for the study file's length.
        """
        now, written = (
            max(task.n_trials for task in design.tasks.values()) for design in (self.design, self.written)
        )
        return now / written if is_as_written else 1

    def check_size(self, people: int) -> None:
        """Raise an error if simulating this many people would take too many trials."""
        if people * max(task.n_trials for task in self.design.tasks.values()) > MAX_TRIALS:
            raise PolyarmError(
                f"That is more than {MAX_TRIALS:,} simulated trials; ask for fewer people or trials."
            )

    def population_of(self, learner: Learner) -> Population:
        """Return the pilot's population in this design's units, completed by the usual population."""
        task = self.design.under(self.conditions[0]).task
        if learner.name not in self._populations:
            population = usual_population(in_units_of(learner, task), task)
            if pilot := self.pilot.get(learner.name):
                reward_sd = rewards_of(simulate(self.design, learner, participants=8)).sd
                population = pilot.in_units(learner, reward_sd).completed_by(population)
            self._populations[learner.name] = population
        return self._populations[learner.name]

    @cached_property
    def _populations(self) -> dict[str, Population]:
        return {}

    def assumptions(self) -> Iterator[str]:
        """Yield sentences that say where each simulated learner's parameters come from."""
        for learner in (generator for generator in self.generators if generator.parameters):
            population = self.population_of(learner)
            middle = population.draw([""] * 4000, np.random.default_rng(0)).quantile([0.025, 0.975])
            spans = listing([f"{name} {low:.2g} to {high:.2g}" for name, (low, high) in middle.items()])
            yield f"{learner.name} is drawn from {population.source}, 95% within: {spans}."
            for (name, level), (mean, sd) in population.changes.items():
                change = f"{mean:+.2g} (SD {sd:.2g})".replace("-", "−")
                yield f"In that pilot, {name} changed by {change} on the unbounded scale in {level}."

    def method(self) -> str:
        """Return the Methods paragraph on how people were simulated and fitted."""
        conditions = f", in turn in {listing(self.conditions)}" if self.design.conditions else ""
        fixed = {
            name: (value, name in model.learner.constants)
            for model in self.models
            for name, value in model.fixed.items()
        }
        held = [
            f"{name} was held at {value:g} in the fit{', and was so in truth' if is_constant else ' alone'}."
            for name, (value, is_constant) in fixed.items()
        ]
        return " ".join(
            [
                f"Simulated participants played the design{conditions} (seed {self.seed}).",
                *self.assumptions(),
                f"Each was fitted on {self.settings.blocks_in_words()} with {listing(self.model_names)}.",
                *(f"The fit had the formula {text}." for text in self.settings.asked.formula),
                *held,
                "Nobody was excluded.",
            ]
        )

    def seed_for(self, *purpose: object) -> int:
        """Return a separate seed for each purpose, so that adding a purpose changes no other's draws."""
        return self.seed << 32 | crc32(repr(purpose).encode())

    def draw(self, learner: Learner, count: int) -> pd.DataFrame:
        """Draw simulated people's true parameters. A constant that the fit fixes has that true value."""
        seed = self.seed_for(learner.name)
        constants = {
            name: value
            for model in self.models
            for name, value in model.fixed.items()
            if name in learner.constants
        }
        conditions = [self.conditions[number % len(self.conditions)] for number in range(count)]
        given = pd.DataFrame(index=range(count))
        if learner.parameters:
            given = self.population_of(learner).draw(conditions, np.random.default_rng(seed), evenly=True)
        kept = {
            name: overrides for name, overrides in self.design.conditions.items() if name in self.conditions
        }
        design = build_design(self.design.model_dump() | {"conditions": kept}, assets=self.design.assets)
        return draw_participants(design, learner, given.assign(**constants), count, seed)

    def play(
        self, learner: Learner, people: pd.DataFrame, progress: Progress
    ) -> tuple[pd.DataFrame, list[int]]:
        """Simulate these people with the learner, and return their trials and bonuses in pennies."""
        pieces = [people[first : first + PEOPLE_A_PIECE] for first in range(0, len(people), PEOPLE_A_PIECE)]
        playing = partial(play, self.design, learner, seed=self.seed_for(learner.name))
        trials = pd.concat(self.workers.map(playing, pieces, progress), ignore_index=True).assign(overruled=1)
        totals = earned(trials).groupby([trials["participant"], trials["condition"]]).sum()
        return trials, [
            self.design.under(name).pay.bonus_pennies(total) for (_, name), total in totals.items()
        ]

    def select(self, trials: pd.DataFrame) -> Selection:
        """Select simulated trials for fitting, as real data would be, without using the true values.

        A score that a formula names but the trials lack is filled with noise.
        """
        named = {name for formula in self.settings.formulas for name in formula.columns} - set(trials)
        who, rng = trials["participant"], np.random.default_rng(self.seed_for("scores"))
        scores = {
            name: who.map(dict(zip(who.unique(), rng.normal(size=who.nunique()), strict=True)))
            for name in sorted(named)
        }
        return fitting.select(trials.assign(**scores), self.settings)

    def play_and_fit(self, learner: Learner, people: pd.DataFrame, progress: Progress) -> Played:
        """Simulate and fit these people in batches, so that a large number cannot fill the memory."""
        fits, bonuses, tables = (
            [],
            [],
            np.array_split(np.arange(len(people)), -(-len(people) // PEOPLE_A_TABLE)),
        )
        for rows, its_progress in zip(tables, equal_stages(progress, len(tables)), strict=True):
            trials, earnings = self.play(learner, people.iloc[rows], stage(its_progress, 0, 0.4))
            selection = self.select(trials)
            table = fitting.fit(selection, workers=self.workers, progress=stage(its_progress, 0.4, 1))
            fits.append(
                table.assign(
                    total_reward=table["participant"].map(earned(trials).groupby(trials["participant"]).sum())
                )
            )
            bonuses += earnings
        return Played(pd.concat(fits, ignore_index=True), bonuses, selection.models)

    def by_model(self, fits: pd.DataFrame, measure: str) -> pd.DataFrame:
        """Return a measure of fit with a row for each person and level, and a column for each model."""
        index = ["participant", *comparison.group_columns(fits)]
        return fits.pivot(index=index, columns="model", values=measure)[self.model_names]

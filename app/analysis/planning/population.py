"""The population from which simulated people's true parameters are drawn."""

from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy import special, stats

from ...learners import Learner
from ...learners.contract import Floats
from ...learners.plausible import sd_of_means
from ...tasks.task import Task
from ..fitting.scales import EXPONENTIAL, LINEAR, LOGISTIC, Scale, in_own_units

REAL_SDS = {LOGISTIC: 1.1, EXPONENTIAL: 0.6, LINEAR: 0.8}
"""Usual SDs between people on the unbounded scale, in its `width`. The manual's Methods cite sources."""


class Population(NamedTuple):
    names: list[str]
    scales: list[Scale]
    means: Floats
    sds: Floats
    """`means` and `sds` are on the unbounded scale, by plausible population, group and parameter."""
    groups: dict[str, float]
    """Each group's share of the people."""
    source: str
    knows_its_units: bool = True
    """False for old fits, which do not say how widely their rewards were spread."""
    changes: Mapping[tuple[str, str], tuple[float, float]] = MappingProxyType({})
    """For a parameter and a level, the mean and the SD of people's change to it from the first level."""

    def draw(self, conditions: Sequence[str], rng: np.random.Generator, evenly: bool = False) -> pd.DataFrame:
        """Draw a person for each given condition, from the group of that name or else from any group."""
        names, rows = list(self.groups), rng.integers(len(self.means), size=len(conditions))
        groups = rng.choice(len(names), len(conditions), p=list(self.groups.values()))
        groups = np.array(
            [
                names.index(condition) if condition in names else any_
                for condition, any_ in zip(conditions, groups, strict=True)
            ]
        )
        shape = len(rows), len(self.names)
        scores = _spread_evenly(*shape, rng) if evenly else rng.normal(size=shape)
        z = self.means[rows, groups] + self.sds[rows, groups] * scores
        return pd.DataFrame(in_own_units(self.scales, z), columns=self.names)

    def weights(self, people: pd.DataFrame, count: int) -> Floats:
        """Return importance weights of the drawn people under each of `count` plausible populations."""
        if len(self.means) < count:
            return np.ones((count, len(people)))
        varies = self.sds.min(axis=(0, 1)) > 0
        z = np.column_stack(
            [
                scale.unbounded(people[name].to_numpy())
                for name, scale in zip(self.names, self.scales, strict=True)
            ]
        )
        z = np.nan_to_num(z, posinf=30, neginf=-30)[:, None, varies]
        densities = stats.norm.logpdf(z, self.means[:, None, :, varies], self.sds[:, None, :, varies]).sum(
            axis=3
        )
        mixed = special.logsumexp(densities, axis=2, b=list(self.groups.values()))
        return special.softmax(mixed, axis=0)[:: len(self.means) // count][:count] + 1e-300

    def in_units(self, learner: Learner, reward_sd: float) -> Self:
        """Return the population rescaled to rewards with this SD.

        People judge rewards against their spread, so a pilot in points serves a design in pounds.
        """
        scales = [
            Scale.of(learner.declared[name], reward_sd) if learner.declared[name].reward_power else scale
            for name, scale in zip(self.names, self.scales, strict=True)
        ]
        return self._replace(scales=scales) if self.knows_its_units else self

    def completed_by(self, other: Self) -> Self:
        """Return the population with the parameters that only `other` has added to it.

        They may belong to a part that the pilot was fitted without.
        """
        lacking = [place for place, name in enumerate(other.names) if name not in self.names]
        shape = (*self.means.shape[:2], len(lacking))
        return self._replace(
            names=self.names + [other.names[place] for place in lacking],
            scales=self.scales + [other.scales[place] for place in lacking],
            means=np.dstack([self.means, np.broadcast_to(other.means[..., lacking], shape)]),
            sds=np.dstack([self.sds, np.broadcast_to(other.sds[..., lacking], shape)]),
        )


def usual_population(learner: Learner, task: Task) -> Population:
    """Return a population that is centred on the plausible ranges, and as varied as real people."""
    sd, parameters = sd_of_means(task), learner.parameters
    scales = [Scale.of(parameter, sd) for parameter in parameters.values()]
    middles = [np.mean(parameter.plausible_for(sd)) for parameter in parameters.values()]
    means = [scale.unbounded(middle) for scale, middle in zip(scales, middles, strict=True)]
    sds = [
        parameter.between_people or REAL_SDS[scale.kind] * scale.width
        for parameter, scale in zip(parameters.values(), scales, strict=True)
    ]
    source = "a population as varied as real ones"
    return Population(list(parameters), scales, np.array([[means]]), np.array([[sds]]), {"": 1}, source)


def _spread_evenly(people: int, parameters: int, rng: np.random.Generator) -> Floats:
    """Return standard normal scores by a Halton sequence, as a random sample would have luck of its own."""
    return stats.norm.ppf(rng.permutation(stats.qmc.Halton(parameters, rng=rng).random(people)))

"""Whether a study of some simulated people would state an effect, by the tests that a report applies."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy import stats

from ...learners.contract import Floats
from ...progress import Progress, stage
from ..fitting import Selection
from ..parallel import Workers
from ..pooling.effects import Effect, effects_of
from ..pooling.findings import measure_of
from ..pooling.hierarchy import Hierarchy
from ..pooling.members import hierarchy_of
from ..pooling.reweighting import Contributions, sds_among
from ..pooling.rivals import Rivals
from ..pooling.sampling import Posterior, sample
from ..pooling.summaries import flat
from ..pooling.variational import QuickFit
from ..statistics import SIGNIFICANCE
from .resampling import REDRAWS, Studies

STUDIES_FOR_SDS = 20
SAMPLED_STUDIES, SAMPLED_PEOPLE = 20, 40


class FittedPopulation(NamedTuple):
    """Fits of all the simulated people, under the model and under each rival explanation."""

    fit: QuickFit
    rivals: Rivals
    sampled: list[tuple[Hierarchy, Posterior]]
    """A few studies drawn from these people, fitted by the report's own sampler."""

    @classmethod
    def of(cls, selection: Selection, fit: QuickFit, workers: Workers, progress: Progress) -> Self:
        rivals = Rivals(selection, fit.hierarchy, fit.posterior.people, workers, stage(progress, 0, 0.7))
        histories, rng = fit.hierarchy.histories, np.random.default_rng(0)
        drawn = (np.sort(rng.permutation(len(histories))[:SAMPLED_PEOPLE]) for _ in range(SAMPLED_STUDIES))
        studies = [
            hierarchy_of(
                replace(selection, histories=[histories[place] for place in places]), fit.hierarchy.model
            )
            for places in dict.fromkeys(map(tuple, drawn))
        ]
        posteriors = sample(studies, workers, stage(progress, 0.7, 1), roughly=True)
        return cls(fit, rivals, list(zip(studies, posteriors, strict=True)))


@dataclass(frozen=True)
class Stating:
    """The test of whether a study states an effect: it must stand out, and hold under every rival."""

    population: FittedPopulation
    effect: Effect
    is_positive: bool
    true_size: float | None = None
    """The true effect, if known. The simulated sample's deviation from it is taken off each estimate."""
    _by_size: dict[tuple[int, int], Contributions] = field(default_factory=dict)

    def __call__(self, studies: Studies, redraw: int = 0) -> NDArray[np.bool_]:
        (main, rivals, _), people = self.population, np.hstack(studies)
        if (freedom := people.shape[1] - main.hierarchy.data.predictors.shape[1]) < 2:
            return np.zeros(len(people), bool)
        added = [(), *((name,) for name in rivals.against([self.effect.coordinate.parameter]))]
        luck = self._luck(people)
        is_stated = self._t(main, people, luck) * self._of_sampler[redraw] > stats.t.isf(self._tail, freedom)
        for fit in filter(None, (rivals.adding(parts).fit for parts in added)):
            if is_stated.any():
                is_stated[is_stated] = self._t(fit, people[is_stated], luck) > stats.t.isf(
                    SIGNIFICANCE / 2, freedom
                )
        return is_stated

    def redrawn(self) -> list[Callable[[Studies], NDArray[np.bool_]]]:
        """Return this test once for each bootstrap redraw of the sampler's correction."""
        return [partial(self, redraw=1 + number) for number in range(REDRAWS)]

    @property
    def _tail(self) -> float:
        return SIGNIFICANCE / 2 / len(effects_of(self.population.fit.hierarchy))

    @cached_property
    def _of_sampler(self) -> Floats:
        """Return the factor by which the sampler's test is stricter than this one, on the same studies.

        The sampler knows that the SDs are uncertain, and that no likelihood is quite normal. After the
        factor itself comes one for each redraw, from a bootstrap of those studies.
        """
        main, _, sampled = self.population
        draws = [measure_of(self.effect)(study, flat(posterior.population)) for study, posterior in sampled]
        people = np.array(
            [main.hierarchy.people.index.get_indexer(study.people.index) for study, _ in sampled]
        )
        freedom = people.shape[1] - main.hierarchy.data.predictors.shape[1]
        theirs = np.array([sizes.mean() / sizes.std() for sizes in draws]) / stats.norm.isf(self._tail)
        ours = self._t(main, people, 0) / stats.t.isf(self._tail, freedom)
        weights = np.random.default_rng(0).exponential(size=(1 + REDRAWS, len(ours)))
        weights[0] = 1
        return np.abs(weights @ (theirs * ours)) / (weights @ ours**2)

    def _luck(self, people: NDArray[np.int64]) -> float:
        """Return how far the effect among all these studies' people lies from its true size."""
        if self.true_size is None:
            return 0.0
        main = self.population.fit
        counts = _counts(people.reshape(1, -1), len(main.hierarchy.histories))
        return float(Contributions.of(main).estimates(measure_of(self.effect), counts)[0][0]) - self.true_size

    def _t(self, fit: QuickFit, people: NDArray[np.int64], luck: float) -> Floats:
        """Return each study's estimate in SDs, positive if it has the true sign.

        A rival's fit leaves out the participants who do not beat chance.
        """
        main, measure = self.population.fit, measure_of(self.effect)
        places = fit.hierarchy.people.index.get_indexer(main.hierarchy.people.index)[people]
        if (key := (id(fit), people.shape[1])) not in self._by_size:
            # A small study takes people to differ more than they do, as its prior says.
            with np.errstate(all="ignore"):
                found = [sds_among(fit, study[study >= 0]) ** 2 for study in places[:STUDIES_FOR_SDS]]
            self._by_size[key] = Contributions.of(fit, np.sqrt(np.mean(found, axis=0)))
        sizes, sds = self._by_size[key].estimates(measure, _counts(places, len(fit.hierarchy.histories)))
        return (sizes - luck) / sds * (1 if self.is_positive else -1)


def _counts(places: NDArray[np.int64], people: int) -> Floats:
    """Return how often each study contains each person. An index of −1 is ignored."""
    counts = np.zeros((len(places), people + 1))
    np.add.at(counts, (np.arange(len(places))[:, None], places), 1)
    return counts[:, :-1]

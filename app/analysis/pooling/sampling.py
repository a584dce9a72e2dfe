"""Running the chains: a warm-up that learns the approximation, and then draws until they agree."""

from collections.abc import Generator, Sequence
from copy import deepcopy
from functools import partial
from typing import NamedTuple

import numpy as np

from ...learners.contract import Floats
from ...progress import Progress, stage
from ..parallel import Workers
from .approximation import blank_approximation, learn_approximation
from .hierarchy import Hierarchy
from .moves import run_chain
from .peaks import log_height, negligible
from .proposals import Approximation

CHAINS, DRAWS = 4, 1000
WARM_UP = (100, 100, 200)
TUNING = 50
"""The tuning iterations at the start of each stretch, since each has a new approximation."""
TRIES, MAX_EXTENSION = 12, 27
"""Chains that disagree run on, for at most TRIES tries and MAX_EXTENSION times their first length."""
MAX_R_HAT, MIN_ESS = 1.01, 400
STUCK_SHARE = 0.0125
"""With an ESS under this share of the draws, chains sit on different peaks; running on cannot help."""


class Posterior(NamedTuple):
    """Posterior draws and their diagnostics. The draws' first two axes are the chain and the draw."""

    population: Floats
    people: Floats
    approximation: Approximation
    r_hat: Floats
    ess: Floats
    """`r_hat` and `ess` have each coordinate's worst value over the population and the people."""

    @property
    def has_converged(self) -> bool:
        return bool(self.r_hat.max() < MAX_R_HAT and self.ess.min() >= MIN_ESS)


class _Chain(NamedTuple):
    population: Floats
    people: Floats
    """The chain's latest draws. The last is its current position."""
    step_size: float
    rng: np.random.Generator


class _Stretch(NamedTuple):
    hierarchy: Hierarchy
    approximation: Approximation
    chain: _Chain
    draws: int
    thinning: int


def sample(
    hierarchies: Sequence[Hierarchy], workers: Workers, progress: Progress, roughly: bool = False
) -> list[Posterior]:
    """Sample each hierarchy's posterior, running all their chains in parallel.

    With `roughly`, the sample is short and is not checked for convergence.
    """
    samplers = dict(enumerate(_sampler(hierarchy, roughly) for hierarchy in hierarchies))
    due = {index: next(sampler) for index, sampler in samplers.items()}
    posteriors: dict[int, Posterior] = {}
    # The progress after each window of the warm-up. Each try then takes half of what is left.
    marks = iter([0, 0.05, 0.1, *(1 - 0.8 / 2**tried for tried in range(TRIES + 1))])
    start = next(marks)
    while due:
        its_progress = stage(progress, start, start := next(marks))
        chains = iter(
            workers.map(_run, [stretch for stretches in due.values() for stretch in stretches], its_progress)
        )
        for index in list(due):
            try:
                due[index] = samplers[index].send([next(chains) for _ in range(CHAINS)])
            except StopIteration as end:
                posteriors[index] = end.value
                del due[index]
    return [posteriors[index] for index in samplers]


def _sampler(hierarchy: Hierarchy, roughly: bool) -> Generator[list[_Stretch], list[_Chain], Posterior]:
    chains = [_start(hierarchy, np.random.default_rng([0, number])) for number in range(CHAINS)]
    approximation = blank_approximation(hierarchy)
    thinning = max(1, len(hierarchy.coordinates) // 2)  # iterations a draw, each of two moves a person
    for window, length in enumerate(WARM_UP):
        chains = yield [_Stretch(hierarchy, approximation, chain, length, thinning) for chain in chains]
        if window == 1:  # the chains have reached their peaks, and have a window left to move apart
            chains = _off_negligible_peaks(hierarchy, chains)
        approximation = _learned_from(hierarchy, chains)
    draws = _draws(chains)
    if roughly:
        return Posterior(*draws, approximation, np.array([np.inf]), np.zeros(1))
    is_stuck = np.zeros(len(hierarchy.coordinates), bool)
    length, earlier = 1, 0  # the next stretch, and all before it, as multiples of the first
    for tried in range(1, TRIES + 1):
        approximation = approximation._replace(slow_axes=np.flatnonzero(is_stuck))
        stretch = partial(_Stretch, hierarchy, approximation, draws=DRAWS, thinning=thinning * length)
        chains = yield [stretch(chain=chain) for chain in chains]
        approximation, share = _learned_from(hierarchy, chains), earlier / (earlier + length)
        draws = _joined(draws[0], _draws(chains)[0], share), _joined(draws[1], _draws(chains)[1], share)
        earlier += length
        is_last = tried == TRIES or earlier == MAX_EXTENSION
        posterior = Posterior(*draws, approximation, *_diagnose(hierarchy, *draws, is_last))
        if posterior.has_converged or is_last:
            break
        if (is_newly_stuck := (posterior.ess < STUCK_SHARE * CHAINS * DRAWS) & ~is_stuck).any():
            is_stuck, length, earlier = is_stuck | is_newly_stuck, 1, 0
        else:  # ESS grows with the length, and the excess of R-hat over 1 falls with it
            shortfall = max(MIN_ESS / posterior.ess.min(), (posterior.r_hat.max() - 1) / (MAX_R_HAT - 1))
            wanted = earlier * np.clip(1.1 * shortfall, 1.25, 2)
            length = min(int(np.ceil(wanted)), MAX_EXTENSION) - earlier
    return posterior


def _off_negligible_peaks(hierarchy: Hierarchy, chains: list[_Chain]) -> list[_Chain]:
    """Return the chains, with any that is on a negligible peak moved to where the best one stands."""
    late = slice(len(chains[0].population) // 2, None)
    heights = np.array(
        [log_height(hierarchy, chain.population[late], chain.people[late]) for chain in chains]
    )
    best, are_lost = chains[heights.argmax()], negligible(heights, len(hierarchy.histories))
    return [
        best._replace(rng=chain.rng) if is_lost else chain
        for chain, is_lost in zip(chains, are_lost, strict=True)
    ]


def _joined(earlier: Floats, later: Floats, share: float) -> Floats:
    """Thin two stretches of draws into one, as long as the later and evenly spaced over both.

    `share` is the earlier stretch's share of the iterations.
    """
    counts = (first := round(share * later.shape[1])), later.shape[1] - first
    parts = zip((earlier, later), counts, strict=True)
    return np.hstack([draws[:, np.linspace(0, draws.shape[1] - 1, n).astype(int)] for draws, n in parts])


def _draws(chains: list[_Chain]) -> tuple[Floats, Floats]:
    return np.array([chain.population for chain in chains]), np.array([chain.people for chain in chains])


def _run(stretch: _Stretch) -> _Chain:
    hierarchy, approximation, (population, people, step_size, rng), draws, thinning = stretch
    rng, kept = (
        deepcopy(rng),
        (np.empty((draws, *population.shape[1:])), np.empty((draws, *people.shape[1:]))),
    )
    where = population[-1].copy(), people[-1].copy()
    step_size = run_chain(
        hierarchy.likelihood,
        hierarchy.data.for_one_thread(),
        approximation,
        *where,
        step_size,
        TUNING,
        thinning,
        rng,
        *kept,
    )
    return _Chain(*kept, step_size, rng)


def _start(hierarchy: Hierarchy, rng: np.random.Generator) -> _Chain:
    """Return a chain at a random start. Chains start apart so that their agreement means something."""
    data = hierarchy.data
    size, columns = data.prior_sds.shape
    population = np.zeros((size, columns + len(hierarchy.conditions)))
    population[:, 0] = data.prior_means + np.minimum(data.prior_sds[:, 0], data.sd_priors) * rng.uniform(
        -1, 1, size
    )
    population[:, columns:] = (data.sd_priors * rng.uniform(0.5, 1.5, size))[:, None]
    people = rng.normal(population[:, 0], population[:, -1], (len(hierarchy.histories), size))
    return _Chain(population[None], people[None], 1.0, rng)


def _learned_from(hierarchy: Hierarchy, chains: list[_Chain]) -> Approximation:
    """Learn a new approximation from the chains' draws, without the first quarter of each."""
    population, people = (np.concatenate(draws[:, draws.shape[1] // 4 :]) for draws in _draws(chains))
    return learn_approximation(hierarchy, population, people)


def _diagnose(
    hierarchy: Hierarchy, population: Floats, people: Floats, is_last: bool
) -> tuple[Floats, Floats]:
    from arviz_stats.base import array_stats  # slow to import

    r_hat, ess = np.ones(people.shape[-1]), np.full(people.shape[-1], np.inf)
    of_population = [population[:, :, axis, is_drawn] for axis, is_drawn in enumerate(hierarchy.is_sampled)]
    for by_axis in of_population, np.moveaxis(people, -1, 0):
        for axis, draws in enumerate(by_axis):
            with np.errstate(all="ignore"):  # a chain that never moved gives NaN
                r_hats = np.nan_to_num(array_stats.rhat(draws, chain_axis=0, draw_axis=1), nan=np.inf)
                sizes = np.nan_to_num(array_stats.ess(draws, chain_axis=0, draw_axis=1))
            r_hat[axis], ess[axis] = max(r_hat[axis], r_hats.max()), min(ess[axis], sizes.min())
        if not is_last and not (r_hat.max() < MAX_R_HAT and ess.min() >= MIN_ESS):
            break  # another try is needed anyway, so the people need no check
    return r_hat, ess

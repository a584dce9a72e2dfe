"""Empirical-Bayes estimates, which share strength across the participants of a condition.

On each parameter's unbounded scale the participants are taken to come from a normal distribution, whose
mean and SD are found by expectation-maximisation. Each participant's posterior is importance-sampled,
since these likelihoods are too far from Gaussian for a Laplace approximation.
"""

from collections.abc import Iterator
from functools import partial
from itertools import count
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from ...errors import PolyarmError
from ...learners.contract import Floats
from ..parallel import ALL_CORES, Progress, Workers, no_progress
from .landscape import Landscape
from .model import Model
from .runs import Run
from .search import spread_points
from .selection import Selection

ROUNDS = 6
EM_STEPS = 10
DRAWS = 1024
"""In each round, for each participant: a quarter from the group, and the rest from around their posterior."""
FROM_GROUP = DRAWS // 4
MIN_PARTICIPANTS = 3
MIN_SD = 0.02


class Pooled(NamedTuple):
    participants: pd.DataFrame
    """A row for each participant and model: each parameter's posterior mean, and its SD as `NAME_sd`."""
    groups: pd.DataFrame
    """A row for each condition, model and parameter: the group's `mean`, its 95% interval, and its `sd`."""
    evidence: pd.DataFrame
    """A row for each condition and model: `ibic`, over the participants that `compare` takes."""


class Normal(NamedTuple):
    mean: Floats
    covariance: Floats

    def spread(self, standard: Floats) -> Floats:
        return self.mean + standard @ np.linalg.cholesky(self.covariance).T

    def log_density(self, points: Floats) -> Floats:
        root = np.linalg.cholesky(self.covariance)
        distances = (((points - self.mean) @ np.linalg.inv(root).T) ** 2).sum(axis=-1)
        density: Floats = -distances / 2 - np.log(np.diag(root) * np.sqrt(2 * np.pi)).sum()
        return density


def pool(
    selection: Selection,
    fits: pd.DataFrame,
    *,
    workers: Workers = ALL_CORES,
    progress: Progress = no_progress,
) -> Pooled:
    """Pool each model within each condition, starting from the selection's separate `fits`."""
    runs = {(run.participant, run.condition): run for run in selection.runs}
    models = {model.name: model for model in selection.models}
    groups = fits.groupby(["condition", "model"], sort=False)
    if groups.size().min() < MIN_PARTICIPANTS:
        raise PolyarmError(f"Pooling needs {MIN_PARTICIPANTS} participants or more in each condition.")
    rounds = count(1)
    models_fitted = fits.groupby(["condition", "participant"])["model"].transform("size")
    people, summaries, evidence = [], [], []
    for (condition, name), rows in groups:
        model, identity = models[name], {"condition": condition, "model": name}
        own = [runs[participant, condition] for participant in rows["participant"]]
        log_evidence = -rows["nll"].to_numpy()
        if model.free:
            group = _Group(model, own, rows.to_dict("records"))
            for _ in range(ROUNDS):
                group.refine(workers)
                progress(next(rounds), ROUNDS * groups.ngroups)
            people.append(pd.concat([rows[["participant", *identity]], group.estimates(rows.index)], axis=1))
            summaries += [identity | row for row in group.summary()]
            log_evidence = group.log_evidence
        compared = (models_fitted == models_fitted.groupby(fits["condition"]).transform("max"))[rows.index]
        penalty = 2 * len(model.free) * np.log(rows["n_trials"][compared].sum())
        evidence.append(identity | {"ibic": -2 * log_evidence[compared].sum() + penalty})
    if not people:
        raise PolyarmError("There is nothing to pool, as no model has a free parameter.")
    return Pooled(
        pd.concat(people).sort_index(ignore_index=True), pd.DataFrame(summaries), pd.DataFrame(evidence)
    )


class _Group:
    """One model in one condition. Arrays run over participants, then draws, then free parameters."""

    def __init__(self, model: Model, runs: list[Run], fits: list[dict[str, Any]]) -> None:
        self._model, self._runs = model, runs
        self._scale = float(np.median([run.reward_scale for run in runs]))
        self._axes = Landscape(model, runs[0], self._scale)
        along = np.sin(np.array([self._axes.point_of(fit) for fit in fits]) * np.pi / 2) ** 2
        separate = special.logit(along.clip(0.01, 0.99))
        self._prior = Normal(np.median(separate, axis=0), np.diag(separate.var(axis=0) + 0.25))
        self._near = [Normal(own, np.eye(len(own)) / 4) for own in separate]
        self._standard = special.ndtri(spread_points(DRAWS, len(model.free)))

    def refine(self, workers: Workers) -> None:
        """Draw afresh around what is known, and fit the group's distribution to those draws."""
        share, standard = FROM_GROUP / DRAWS, self._standard
        from_group = self._prior.spread(standard[:FROM_GROUP])
        self._draws = np.array(
            [np.vstack([from_group, near.spread(standard[FROM_GROUP:])]) for near in self._near]
        )
        log_proposal = np.logaddexp(
            np.log(share) + self._prior.log_density(self._draws),
            np.log(1 - share)
            + np.array([near.log_density(own) for near, own in zip(self._near, self._draws, strict=True)]),
        )
        work = list(zip(self._runs, _in_cube(self._draws), strict=True))
        nll = np.array(workers.map(partial(_score, self._model, self._scale), work))
        for _ in range(EM_STEPS):
            log_weights = self._prior.log_density(self._draws) - log_proposal - np.minimum(nll, 1e12)
            self._weights = special.softmax(log_weights, axis=1)
            means, variances = self._moments(self._draws)
            spread = np.maximum(means.var(axis=0) + variances.mean(axis=0), MIN_SD**2)
            self._prior = Normal(means.mean(axis=0), np.diag(spread))
        self.log_evidence: Floats = special.logsumexp(log_weights, axis=1) - np.log(DRAWS)
        for index, (near, mean) in enumerate(zip(self._near, means, strict=True)):
            # Wider than the posterior, and slow to narrow, so that a few heavy draws cannot trap it.
            covariance = np.cov(self._draws[index].T, aweights=self._weights[index], ddof=0)
            self._near[index] = Normal(mean, 2 * covariance + near.covariance / 5)

    def estimates(self, index: pd.Index) -> pd.DataFrame:
        means, variances = self._moments(self._values(self._draws))
        sds = pd.DataFrame(np.sqrt(variances), index, self._model.free).add_suffix("_sd")
        return pd.concat([pd.DataFrame(means, index, self._model.free), sds], axis=1)

    def summary(self) -> Iterator[dict[str, Any]]:
        """The mean and SD of each parameter in the population, in its own units."""
        centre, variance = self._prior.mean, np.diag(self._prior.covariance)
        # What each participant tells of the centre is the precision that their data add (Louis, 1982).
        information = ((variance - self._moments(self._draws)[1]) / variance**2).sum(axis=0)
        margin = special.stdtrit(len(self._runs) - 1, 0.975) / np.sqrt(information.clip(1e-6))
        deviations = special.ndtri((np.arange(1000) + 0.5) / 1000)[:, None] * np.sqrt(variance)
        low, values, high = (self._values(centre + side * margin + deviations) for side in (-1, 0, 1))
        for axis, name in enumerate(self._model.free):
            yield {
                "parameter": name,
                "n_participants": len(self._runs),
                "mean": values[:, axis].mean(),
                "mean_low": low[:, axis].mean(),
                "mean_high": high[:, axis].mean(),
                "sd": values[:, axis].std(),
            }

    def _values(self, draws: Floats) -> Floats:
        return self._axes.free_values(_in_cube(draws).reshape(-1, draws.shape[-1])).reshape(draws.shape)

    def _moments(self, values: Floats) -> tuple[Floats, Floats]:
        """Each participant's posterior means and variances."""
        means = np.einsum("pd,pdk->pk", self._weights, values)
        return means, np.einsum("pd,pdk->pk", self._weights, (values - means[:, None]) ** 2)


def _in_cube(draws: Floats) -> Floats:
    points: Floats = np.arcsin(np.sqrt(special.expit(draws))) * 2 / np.pi
    return points


def _score(model: Model, scale: float, work: tuple[Run, Floats]) -> Floats:
    run, points = work
    return Landscape(model, run, scale).screen(points, keep=len(points))

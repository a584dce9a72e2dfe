"""Fitting each model of a selection hierarchically, and the resulting tables."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ...errors import Option, PolyarmError
from ...progress import Progress, no_progress, stage
from ..fitting import Model, Selection
from ..fitting.comparison import distance_se, explained, explaining_most
from ..fitting.objective import Objective
from ..parallel import ALL_CORES, Workers
from ..presentation.parts import counted, file_stem
from . import draws, summaries
from .effects import EFFECT_COLUMNS, effect_rows
from .evidence import MAX_PARETO_K, Evidence, weigh
from .findings import judge
from .hierarchy import Hierarchy
from .members import hierarchy_of, pooled_people
from .predictors import overlaps
from .rivals import Rivals
from .sampling import MAX_R_HAT, MIN_ESS, Posterior, sample

if TYPE_CHECKING:
    from xarray import DataTree

FAR_OUT = 2.5
"""A posterior mean this many prior SDs from the prior's centre brings a warning."""
CONTRAST_COLUMNS = [
    *("condition", "model", "first", "second"),
    *("difference", "difference_low", "difference_high", "p_positive"),
]
Sampled = Sequence[tuple[Hierarchy, Posterior]]


@dataclass(frozen=True, repr=False)
class Pooled:
    participants: pd.DataFrame
    """The table of `pooled.csv`. `groups`, `effects` and `contrasts` match their files too."""
    groups: pd.DataFrame
    effects: pd.DataFrame
    contrasts: pd.DataFrame
    evidence: pd.DataFrame
    """A row for each condition and model, over the participants to whom all its models were fitted."""
    best: str
    """The best-supported model, whose effects alone can be stated."""
    rivals: Rivals | None
    """The rival models that the effects were checked against; None if no effect stood out."""
    warnings: Sequence[str]
    overlaps: Sequence[str]
    """The warnings about predictors so correlated that their effects can hardly be told apart."""
    sampled: Sampled
    robustness: pd.DataFrame
    """The table of `robustness.csv`. It is empty if no effect stood out."""
    left_out: pd.DataFrame
    """Each participant's `condition` and share of each model's `looic`."""

    @cached_property
    def posteriors(self) -> dict[str, "DataTree"]:
        """Return each model's draws as an ArviZ DataTree, by model name."""
        return {
            hierarchy.model.name: draws.as_data_tree(hierarchy, posterior)
            for hierarchy, posterior in self.sampled
        }

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        tables = {"pooled": self.participants, "groups": self.groups}
        return tables | {
            name: table
            for name in ("effects", "contrasts", "robustness")
            if len(table := getattr(self, name))
        }

    def draw_files(self) -> dict[str, bytes]:
        """Return each model's posterior draws as a NetCDF and a CSV file, by file name."""
        files = {}
        for name, tree in self.posteriors.items():
            files[f"posterior-{file_stem(name)}.nc"] = bytes(tree.to_netcdf(engine="h5netcdf"))
            files[f"draws-{file_stem(name)}.csv"] = draws.as_csv(tree)
        return files

    def __repr__(self) -> str:
        return "\n".join([*self.warnings, "Pooled: .participants, .groups, .effects, .evidence, .posteriors"])


def pool(
    selection: Selection,
    workers: Workers = ALL_CORES,
    progress: Progress = no_progress,
    checks_findings: bool = True,
) -> Pooled:
    """Fit each model hierarchically, and check its effects.

    Without `checks_findings`, no effect is marked as stated.
    """
    if not (models := [model for model in selection.models if model.free]):
        raise PolyarmError("There is nothing to fit hierarchically, as no model has a free parameter.")
    _check_groups_have_all_levels(selection)
    hierarchies, people = [hierarchy_of(selection, model) for model in models], pooled_people(selection)
    sampled = list(zip(hierarchies, sample(hierarchies, workers, stage(progress, 0, 0.6)), strict=True))
    weighed = dict(zip((model.name for model in models), workers.map(_weigh, sampled), strict=True))
    by_person = pd.concat(
        _own_evidence(selection, model, weighed.get(model.name)) for model in selection.models
    )
    by_person = by_person.assign(condition=people["condition"]).reset_index()
    evidence = _evidence(by_person)
    effects, contrasts = _effects_and_contrasts(sampled)
    best = _best_supported(selection, by_person)
    its_sample = next((fit for fit in sampled if fit[0].model.name == best.name and checks_findings), None)
    effects, contrasts, rivals, robustness = judge(
        selection, its_sample, effects, contrasts, workers, stage(progress, 0.6, 1)
    )

    order = {history.participant: place for place, history in enumerate(selection.histories)}
    rows = [row for fit in sampled for row in summaries.people_rows(selection, *fit)]
    rows.sort(key=lambda row: (order[row["participant"]], selection.levels.index(row.get(selection.by, ""))))
    close, left_out = list(overlaps(people)), len(selection.histories) - len(people)
    warnings = (
        [f"The hierarchical fit leaves out {counted(left_out, 'participant')} for want of a value."]
        if left_out
        else []
    )
    return Pooled(
        pd.DataFrame(rows),
        pd.DataFrame([row for fit in sampled for row in summaries.group_rows(selection, *fit)]),
        effects,
        contrasts,
        evidence.drop(columns="condition") if selection.by == "condition" else evidence,
        best.name,
        rivals,
        [*warnings, *close, *_warnings(sampled, evidence)],
        close,
        sampled,
        robustness,
        by_person.assign(looic=-2 * by_person["left_out"])[["participant", "condition", "model", "looic"]],
    )


def _check_groups_have_all_levels(selection: Selection) -> None:
    """Raise an error if a condition lacks a level of a within-person factor.

    Effects are averaged over groups and levels, and an empty cell would add only its prior to them.
    """
    for factor in (predictor for predictor in selection.within if predictor.levels):
        met: dict[str, set[str]] = defaultdict(set)
        for history in selection.histories:
            met[history.condition] |= history.by_level(factor.name).keys()
        for condition, levels in met.items():
            if lacking := set().union(*met.values()) - levels:
                raise PolyarmError(
                    f"Nobody in {condition} has trials where {factor.name} is {min(lacking)}, so its effect "
                    "cannot be told from that of the groups. Fit one group at a time, as with ",
                    Option("keep", "condition", max(met, key=lambda name: len(met[name]))),
                    f", or compare the groups without {factor.name}.",
                )


def _effects_and_contrasts(sampled: Sampled) -> tuple[pd.DataFrame, pd.DataFrame]:
    return (
        pd.DataFrame([row for fit in sampled for row in effect_rows(*fit)], columns=EFFECT_COLUMNS),
        pd.DataFrame(
            [row for fit in sampled for row in summaries.contrast_rows(*fit)], columns=CONTRAST_COLUMNS
        ),
    )


def _best_supported(selection: Selection, by_person: pd.DataFrame) -> Model:
    """Return the model with the best LOOIC, over the people to whom all models were fitted.

    Models that explain more than choices go first. A model that could not be fitted in every condition cannot
    compare the conditions, and is passed over.
    """
    conditions = by_person.groupby("model")["condition"].nunique()
    models = [model for model in selection.models if conditions[model.name] == conditions.max()]
    most = explaining_most(model.learner.also_explains for model in models)
    models = [model for model in models if model.learner.also_explains == most]
    left_out = by_person.pivot(index="participant", columns="model", values="left_out")
    left_out = left_out[[model.name for model in models]].dropna()
    return models[int(left_out.sum().argmax())]


def _weigh(sampled: tuple[Hierarchy, Posterior]) -> pd.DataFrame:
    hierarchy = sampled[0]
    table = pd.DataFrame(weigh(*sampled)._asdict(), hierarchy.people.index)
    sizes = (hierarchy.data.prior_sds > 0).sum() + len(hierarchy.coordinates) * len(hierarchy.conditions)
    return table.assign(n_params=sizes / len(hierarchy.conditions))


def _own_evidence(selection: Selection, model: Model, weighed: pd.DataFrame | None) -> pd.DataFrame:
    """Return a model's evidence, with a row for each participant.

    `weighed` is None for a model without free parameters, whose evidence is its likelihood.
    """
    people = pooled_people(selection).index
    histories = {
        history.participant: history
        for history in selection.histories
        if history.participant in people and model.learner.needs <= history.provides
    }
    if weighed is None:
        exact = -np.array([Objective(model, history).nll({}) for history in histories.values()])
        weighed = pd.DataFrame(Evidence(exact, exact, exact > np.inf)._asdict(), list(histories)).assign(
            n_params=0
        )
    n_trials = [history.n_trials for history in histories.values()]
    return weighed.assign(
        model=model.name, n_trials=n_trials, also_explains=model.learner.also_explains
    ).rename_axis("participant")


def _evidence(by_person: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for (condition, _), compared in by_person.groupby(["condition", explained(by_person)]):
        compared = compared[
            compared.groupby("participant")["model"].transform("size") == compared["model"].nunique()
        ]
        scores = -2 * compared.pivot(index="participant", columns="model", values="left_out")
        errors = distance_se(scores)
        for name, its in compared.groupby("model", sort=False):
            penalty = its["n_params"].max() * np.log(its["n_trials"].sum())
            rows.append(
                {
                    "condition": condition,
                    "model": name,
                    "ibic": -2 * its["log_marginal"].sum() + penalty,
                    "looic": scores[name].sum(),
                    "looic_se": errors[name],
                    "loo_unreliable": its["is_unreliable"].sum(),
                }
            )
    return pd.DataFrame(rows)


def _warnings(sampled: Sampled, evidence: pd.DataFrame) -> Iterator[str]:
    for hierarchy, posterior in sampled:
        if not posterior.has_converged:
            yield (
                f"The sampling of {hierarchy.model.name} did not converge: its worst R-hat is "
                f"{posterior.r_hat.max():.3f} (wanted: under {MAX_R_HAT}) and its least effective sample "
                f"size {posterior.ess.min():.0f} (wanted: {MIN_ESS}). Do not rely on these estimates; "
                "no effect is stated. Try a learner with fewer parameters, or fix one."
            )
        for name in _far_out(hierarchy, posterior):
            yield (
                f"The posterior of {name} in {hierarchy.model.name} lies far out in its prior, which holds "
                "it back. Its true mean, spread or effect may be more extreme than the estimate."
            )
    for name, count in evidence.groupby("model", sort=False)["loo_unreliable"].sum().items():
        if count:
            yield (
                f"The LOOIC of {name} is unreliable: leaving out {counted(count, 'participant')} would "
                f"change the population more than reweighting can show (Pareto k above {MAX_PARETO_K:.2f})."
            )


def _far_out(hierarchy: Hierarchy, posterior: Posterior) -> list[str]:
    data, (coefficients, sds) = hierarchy.data, hierarchy.split(posterior.population.mean(axis=(0, 1)))
    coefficients[:, 0] -= data.prior_means
    is_far: Any = (np.abs(coefficients) > FAR_OUT * data.prior_sds).any(axis=1)
    is_far |= (sds > FAR_OUT * data.sd_priors[:, None]).any(axis=1)
    return list(
        dict.fromkeys(
            coordinate.parameter for coordinate, far in zip(hierarchy.coordinates, is_far, strict=True) if far
        )
    )

"""Whether a model of response times gives the times that people took, for each choice."""

from collections.abc import Iterator
from types import SimpleNamespace

import numpy as np
import pandas as pd

from ...learners.responses import timed
from ..behaviour import best_arms, over_participants
from ..fitting.latents import estimates_in, trace, values_by_trial
from ..presentation.drawing import INK, add_legend, new_panels
from ..presentation.parts import Part, Plot, Table
from .checks import OBSERVED
from .results import Results

QUANTILES = [0.1, 0.3, 0.5, 0.7, 0.9]
LEAST_TIMES, MOST_TRIALS = 5, 30_000


def quantiles(results: Results) -> Iterator[Part]:
    """Yield a figure and a table of observed against simulated quantiles of response times."""
    models = [model.name for model in results.ranked if model.learner.is_timed][:2]
    if not models:
        return
    times = pd.concat(_times(results, models), ignore_index=True).dropna()
    keys = ["condition", "participant", "source", "choice"]
    times = times[times.groupby(keys)["ms"].transform("size") >= LEAST_TIMES]
    people = times.groupby(keys)["ms"].quantile(QUANTILES).rename_axis([*keys, "quantile"]).reset_index()
    if people.empty:
        return
    table = over_participants(people, people["ms"], "choice", "source", "quantile")
    groups = table.groupby(["condition", "choice"])
    titles = [", ".join(filter(None, key)) for key, _ in groups]
    figure, panels = new_panels(titles, "Quantile", "Response time (ms)", columns=2, sharey=True)
    for axes, (_, rows) in zip(panels, groups, strict=True):
        for source, source_rows in rows.groupby("source"):
            if source == OBSERVED:
                axes.errorbar(
                    source_rows["quantile"],
                    source_rows["mean"],
                    source_rows["se"],
                    fmt="o",
                    color=INK,
                    label=OBSERVED,
                )
            else:
                style = results.line_of(source)
                axes.plot(source_rows["quantile"], source_rows["mean"], label=source, **style)
        axes.set_xticks(QUANTILES)
    add_legend(figure)
    yield Plot(
        "time-check",
        figure,
        "Quantiles of each participant's response times for each kind of choice, averaged over participants, "
        "with one standard error. A line is the same for responses that the model drew on the same trials. "
        "Black far from a line is a pattern that the model misses.",
    )
    yield Table("time-check", table)


def _times(results: Results, models: list[str]) -> Iterator[pd.DataFrame]:
    """Yield tables of the people's response times, and of times that each model draws for them."""
    rng, estimates = np.random.default_rng(0), results.analysed.estimates
    best = (
        best_arms(results.trials) if "mean_1" in results.trials else np.full((len(results.trials), 1), np.nan)
    )
    share = min(MOST_TRIALS / sum(history.n_trials for history in results.selection.histories), 1)
    for history, model, fitted in estimates_in(results.selection, estimates[estimates["model"].isin(models)]):
        scored = np.flatnonzero(history.is_fitted & ~np.isnan(history.variables["_seconds"]))
        logits, values = trace(history, model, fitted)["logits"], values_by_trial(history, model, fitted)
        rule, limit = (
            model.learner.timed_rule,
            results.selection.settings.time_limit_of(history.condition) or np.inf,
        )
        assert rule
        places = results.trials.index.get_indexer(history.rows)
        responses = {
            OBSERVED: [(i, history.trials["chosen"][i], history.variables["_seconds"][i]) for i in scored]
        }
        responses = responses if model.name == models[0] else {}
        responses[model.name] = []
        for i in scored[rng.random(len(scored)) < share]:
            offer, params = (
                SimpleNamespace(offered=history.trials["offered"][i]),
                SimpleNamespace(**values[i]),
            )
            chosen, seconds = timed.sample(
                rule, params, logits[i], offer, history.variables["_slowest"][i], rng
            )
            # People's times are only of the responses that were made, and in time.
            if seconds < limit and not ("go" in history.provides and chosen[0]):
                responses[model.name].append((i, chosen, seconds))
        for source, made in responses.items():
            rows, arms = places[[i for i, _, _ in made]], [int(chosen.argmax()) for _, chosen, _ in made]
            kinds = [f"arm {arm + 1}" for arm in arms]
            if not np.isnan(best).all():
                kinds = list(pd.Series(best[rows, arms]).map({1: "better arm", 0: "worse arm"}))
            table = results.trials[["condition", "participant"]].iloc[rows]
            yield table.assign(source=source, choice=kinds, ms=[1000 * seconds for _, _, seconds in made])

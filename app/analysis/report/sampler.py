"""Diagnostics of a hierarchical fit: its priors, whether its chains agree, and its trade-offs."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import stats

from ..pooling.hierarchy import Hierarchy
from ..pooling.sampling import Posterior
from ..pooling.summaries import flat
from ..presentation.drawing import MUTED, add_legend, line_style, new_panels
from ..presentation.parts import Part, Plot, Table, file_stem
from .results import Results

RANK_BINS = 16


def diagnostics(results: Results) -> Iterator[Part]:
    """Yield the priors beside the posteriors, rank plots of the chains, and parameter trade-offs."""
    if not results.pooled:
        return
    sampled = results.pooled.sampled
    yield Table(
        "priors",
        pd.DataFrame([row for fit in sampled for row in _priors(*fit)]),
        "The normal prior of each population mean beside its posterior, on the unbounded scale. A posterior "
        "SD near the prior's means that the data say little.",
    )
    for hierarchy, posterior in sampled:
        if hierarchy.model.name == results.pooled.best:
            yield _draw_priors(results, hierarchy, posterior)
            yield _draw_ranks(hierarchy, posterior)
    if trade_offs := [row for fit in sampled for row in _trade_offs(*fit)]:
        yield Table(
            "trade-offs",
            pd.DataFrame(trade_offs, columns=["model", "first", "second", "correlation"]),
            "Trade-offs: the median correlation of two parameters within one person's posterior. Far from 0, "
            "a change in one can be mistaken for a change in the other.",
        )


def _means(hierarchy: Hierarchy, posterior: Posterior) -> dict[str, np.ndarray]:
    """Return the draws of each parameter's population mean in the first condition, by chain."""
    means = posterior.population[..., 0]
    return {name: means @ hierarchy.weights_at(name, {}) for name in hierarchy.model.free}


def _priors(hierarchy: Hierarchy, posterior: Posterior) -> Iterator[dict[str, object]]:
    for name, draws in _means(hierarchy, posterior).items():
        mean, sd = hierarchy.prior_of(name)
        yield {"model": hierarchy.model.name, "parameter": name, "prior_mean": mean, "prior_sd": sd} | {
            "posterior_mean": draws.mean(),
            "posterior_sd": draws.std(),
        }


def _draw_priors(results: Results, hierarchy: Hierarchy, posterior: Posterior) -> Plot:
    means, name = _means(hierarchy, posterior), hierarchy.model.name
    figure, panels = new_panels(list(means), "Population mean, unbounded", "Density", columns=2, height=1.7)
    for axes, (parameter, draws) in zip(panels, means.items(), strict=True):
        prior = stats.norm(*hierarchy.prior_of(parameter))
        ends = [*prior.interval(0.99), draws.min(), draws.max()]
        grid, (heights, edges) = np.linspace(min(ends), max(ends), 80), np.histogram(draws, 24, density=True)
        axes.plot(grid, prior.pdf(grid), "--", color=MUTED, label="prior")
        axes.stairs(heights, edges, fill=True, color=results.colour_of(name), label="posterior")
        axes.set_yticks([])
    add_legend(figure)
    caption = f"Priors and posteriors of {name}. A posterior in a tail of its prior has been held back by it."
    return Plot(f"priors-{file_stem(name)}", figure, caption)


def _draw_ranks(hierarchy: Hierarchy, posterior: Posterior) -> Plot:
    means, name = _means(hierarchy, posterior), hierarchy.model.name
    figure, panels = new_panels(list(means), "Rank among all draws", "Draws", columns=2, height=1.7)
    for axes, draws in zip(panels, means.values(), strict=True):
        edges = np.linspace(0, draws.size, RANK_BINS + 1)
        for chain, ranks in enumerate(stats.rankdata(draws).reshape(draws.shape)):
            axes.stairs(
                np.histogram(ranks, edges)[0],
                edges,
                baseline=None,
                label=f"chain {chain + 1}",
                **line_style(chain),
            )
        axes.set_ylim(bottom=0)
    add_legend(figure)
    caption = (
        f"Rank plots of the population means of {name} (Vehtari et al., 2021). "
        "Flat lines mean that the chains agree."
    )
    return Plot(f"ranks-{file_stem(name)}", figure, caption)


def _trade_offs(hierarchy: Hierarchy, posterior: Posterior) -> Iterator[tuple[str, str, str, float]]:
    people = flat(posterior.people)
    with np.errstate(all="ignore"):
        standardised = {
            name: stats.zscore(people @ hierarchy.weights_at(name, {})) for name in hierarchy.model.free
        }
    for first, second in combinations(standardised, 2):
        yield (
            hierarchy.model.name,
            first,
            second,
            float(np.median((standardised[first] * standardised[second]).mean(axis=0))),
        )

"""Recovery or power of several designs on one page."""

from collections.abc import Callable

import pandas as pd

from ...progress import Progress, equal_stages, no_progress
from ..presentation.drawing import house_style
from ..presentation.page import Page
from ..presentation.parts import Plot, Section, Table
from .figures import draw_designs
from .simulated_study import Plan
from .varying import Vary, combinations, described

MEASURES = {
    "identified": "True learner picked",
    "parameters_recovered": "Parameters recovered",
    "power": "Power, for the hardest question",
}
"""Designs are ranked by these in turn, and then by cost."""


def side_by_side(
    plan: Plan, vary: Vary | None, study: Callable[[Plan, Progress], Page], progress: Progress = no_progress
) -> Page:
    """Run `study` on each varied design, and return one page that compares them.

    `study` makes one design's page, with a table `designs`. Each table gets a column for each setting.
    """
    if not vary:
        return study(plan, progress)
    changes = combinations(vary)
    plans = [plan.with_settings(change) for change in changes]  # every mistake is found before any work
    pages = [
        study(varied, its_progress)
        for varied, its_progress in zip(plans, equal_stages(progress, len(plans)), strict=True)
    ]
    keys = [
        tuple(str(value) if isinstance(value, list | dict) else value for value in change.values())
        for change in changes
    ]
    results = {
        name: pd.concat([page.results[name] for page in pages], keys=keys, names=list(vary))
        .reset_index(list(vary))
        .reset_index(drop=True)
        for name in pages[0].results
    }
    designs = results["designs"]
    measures = [name for name in MEASURES if name in designs]
    measures.sort(key=lambda name: designs[name].nunique() < 2)
    names = [described(change) for change in changes]
    with house_style():
        figure = draw_designs(names, designs[measures[0]], MEASURES[measures[0]])
    caption = (
        "A row is a design. Higher is better, but for the minutes and the cost, which is in "
        f"{plan.design.pay.currency} with fees. Pay and time are taken to grow with the number of trials."
    )
    sections = [Section("Designs side by side", [figure, Table("designs", designs, caption)])]
    for number, (name, page) in enumerate(zip(names, pages, strict=True), 1):
        parts = [
            part._replace(name=f"design-{number}-{part.name}") if isinstance(part, Plot | Table) else part
            for section in page.sections
            for part in section.parts
        ]
        sections.append(Section(name, [page.lead, *page.findings, *parts]))
    return Page(
        pages[0].title, _verdict(designs.fillna(0), measures, names), sections, results, pages[0].warning
    )


def _verdict(designs: pd.DataFrame, measures: list[str], names: list[str]) -> str:
    """Return sentences that name the best design.

    `measures` begins with the first measure that tells any designs apart.
    """
    ranked = designs.sort_values([*measures, "cost"], ascending=[*(False for _ in measures), True])
    top, measured = ranked.iloc[0], designs[measures[0]]
    tied = ranked[ranked[measures].eq(top[measures]).all(axis=1)]
    figure = f"{MEASURES[measures[0]]}: {measured.max():.0%}"
    if len(tied) == len(designs):
        return f"Of {len(designs)} designs, none does better than another in these simulations. {figure}."
    best = names[ranked.index[0]]
    which = f"the best in these simulations has {best}"
    if len(tied) > 1:
        which = f"{len(tied)} do best in these simulations, and none of them costs less than {best}"
    return f"Of {len(designs)} designs, {which}. {figure}, against {measured.min():.0%} in the worst."

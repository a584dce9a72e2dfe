"""Which sections a report has, and the columns that each needs."""

from collections.abc import Sequence
from dataclasses import replace
from fnmatch import fnmatchcase

import pandas as pd

from ...errors import Option, PolyarmError
from ...progress import Progress, equal_stages, no_progress, stage
from ...tables import facts
from ..analysing import analyse
from ..answers import findings
from ..fitting import Selection
from ..parallel import ALL_CORES, Workers
from ..planning.on_own_trials import check_can_recover, recover_on_own_trials
from ..presentation.drawing import house_style
from ..presentation.page import Page
from ..presentation.parts import Finding, Part, Plot, Section, Table, file_stem, listing
from ..winner import headline
from . import (
    checks,
    comparison,
    designs,
    effects,
    examples,
    factors,
    kinds_of_trial,
    lagged,
    learning,
    methods,
    parameters,
    participants,
    playing_alone,
    ranks,
    ratings,
    responding,
    reversals,
    reward,
    sampler,
    search,
    time_checks,
)
from .plugin_reports import plugin_report
from .results import Results, Topic

MAX_CONDITIONS = 32

BEHAVIOUR = [
    Topic("Learning curve", learning.curve, ["mean_1"]),
    Topic("Reward", reward.earnings, ["reward"]),
    Topic("Choices around reversals", reversals.around_reversals, ["mean_1"]),
    Topic("Accuracy by pair", kinds_of_trial.by_pair, ["mean_1", "offered_1"]),
    Topic("Accuracy by type of block", kinds_of_trial.by_block_type, ["mean_1", "block_type"]),
    Topic("Behaviour by the table's factors", factors.splits),
    Topic("Staying and switching", responding.staying, ["choice"]),
    Topic("Past rewards and past choices", lagged.regression, ["choice"]),
    Topic("Rank of the chosen arm", ranks.by_bin, ["choice", "mean_3"]),
    Topic("Choices after a switch", ranks.after_switches, ["choice", "mean_3"]),
    Topic("Response times", responding.times, ["rt_ms"]),
    Topic("Ratings", ratings.by_outcome, ["rating"]),
]
MODELS = [
    Topic("Model comparison", comparison.models),
    Topic("Search over parts", search.path),
    Topic("Parameters", parameters.separate),
    Topic("Hierarchical estimates", parameters.pooled),
    Topic("Effects", effects.effects),
    Topic("Priors and sampling", sampler.diagnostics),
    Topic("Reliability", parameters.reliability),
    Topic("Checks of the fit", checks.predictions),
    Topic("Checks of response times", time_checks.quantiles),
    Topic("Checks of ratings", ratings.check),
    Topic("Playing alone", playing_alone.check),
    Topic("Trial by trial", examples.trial_by_trial),
]


def make_report(selection: Selection, workers: Workers = ALL_CORES, progress: Progress = no_progress) -> Page:
    """Run the analysis, and return the report as a page.

    With nobody to fit, fits.csv has no rows and there is no model figure.
    """
    if len(selection.trials.groupby(selection.groups)) > MAX_CONDITIONS:
        raise PolyarmError(
            f"The table has more than {MAX_CONDITIONS} conditions, too many to draw; merge some, or add ",
            Option("columns", "condition"),
            ".",
        )
    examples.check_exist(selection)
    if selection.settings.asked.recover:
        check_can_recover(selection)
        progress, of_recovery = stage(progress, 0, 0.25), stage(progress, 0.25, 1)
    analysed = analyse(selection, workers, stage(progress, 0, 0.6))
    results = Results.of(analysed, workers)
    topics = _topics(results)
    with house_style():
        sections = [Section("Participants", list(participants.overview(results)))]
        for topic, its_progress in zip(
            topics, equal_stages(stage(progress, 0.6, 1), len(topics)), strict=True
        ):
            its_progress(0, 1)
            if parts := list(topic.parts(replace(results, progress=its_progress))):
                sections.append(Section(topic.title, [_ungrouped(part, results) for part in parts]))
        if selection.settings.asked.recover:
            recovered = recover_on_own_trials(analysed.selection, workers, of_recovery)
            sections.append(Section("Recovery on these trials", [Finding(recovered.lead), *recovered.parts]))
    if selection.histories:
        sections.append(Section("Methods", list(methods.paragraphs(results))))
    if more := _what_would_add_more(results):
        sections.append(Section("Going further", more))
    parts = [part for section in sections for part in section.parts]
    own_titles = {
        topic.title for topic in topics if topic not in (*BEHAVIOUR, *MODELS) and not topic.is_of_models
    }
    own = (
        [part.name for part in section.parts if isinstance(part, Plot)]
        for section in sections
        if section.title in (*own_titles, "Ratings")
    )
    of_design = [names[0] for names in own if names]
    of_design += [f"by-{file_stem(name)}" for name in factors.analysed_factors(results)]
    sections = sorted(first_page(sections, of_design), key=lambda section: section.is_appendix)
    return Page(
        f"Report: {results.design.title}" if results.design else "Report",
        headline(analysed),
        sections,
        analysed.tables,
        _simulated(selection.trials),
        analysed.further_files(),
        [*findings(analysed), *(part for part in parts if isinstance(part, Finding))],
    )


def _topics(results: Results) -> list[Topic]:
    of_task = [
        *designs.TOPICS,
        *getattr(plugin_report(results.selection.trials, results.design), "TOPICS", []),
    ]
    topics = (
        [*BEHAVIOUR, *(topic for topic in of_task if not topic.is_of_models)] if len(results.training) else []
    )
    if results.selection.histories:
        topics += [MODELS[0], *(topic for topic in of_task if topic.is_of_models), *MODELS[1:]]
    return [topic for topic in topics if all(_has(results.trials, column) for column in topic.needs)]


def _has(trials: pd.DataFrame, column: str) -> bool:
    return column in trials and bool(trials[column].notna().any())


def _ungrouped(part: Part, results: Results) -> Part:
    """Split a table's group labels into columns for the condition and the level, as in the fits."""
    groups = results.selection.groups
    if not (
        isinstance(part, Table)
        and len(groups) > 1
        and "condition" in part.rows
        and groups[1] not in part.rows
    ):
        return part
    levels = results.selection.kept[groups].drop_duplicates()
    levels.index = results.grouped(levels)["condition"]
    if not part.rows["condition"].isin(levels.index).all():
        return part
    named = levels.loc[part.rows["condition"]].set_axis(part.rows.index)
    return part._replace(rows=pd.concat([named, part.rows.drop(columns="condition")], axis=1))


def _what_would_add_more(results: Results) -> list[str]:
    if not results.selection.histories:
        return [
            "No learner is fitted, as nobody who is kept has a trial to score in the blocks to be fitted."
        ]
    more = []
    if not (_has(results.trials, "mean_1") or facts.is_grid(results.trials)):
        more.append(
            "With each arm's true mean, in columns mean_1, mean_2 and so on, and choices numbered to match, "
            "the report also shows learning curves."
        )
    if not results.pooled:
        groups = (
            " It is also what tests whether the groups differ."
            if results.fits["condition"].nunique() > 1
            else ""
        )
        more.append(f"A hierarchical fit gives steadier estimates, with intervals and reliabilities.{groups}")
    return more


def _simulated(trials: pd.DataFrame) -> str:
    marks = (
        trials.groupby("participant")["simulated"].first().replace("", None).dropna()
        if "simulated" in trials
        else []
    )
    if not len(marks):
        return ""
    everyone = trials["participant"].nunique()
    who = "These are" if len(marks) == everyone else f"{len(marks):,} of the {everyone:,} are"
    kinds = ["rehearsals, by bots or experimenters"] if "rehearsal" in set(marks) else []
    if learners := sorted(set(marks) - {"rehearsal"}):
        kinds.append(f"bots that play as {listing(learners[:10])}")
    return f"Not real data. {who} {listing(kinds)}."


MOST_FIGURES = 6
OF_ANY_DESIGN = ["block-types", "learning-by-context", "learning-curve", "staying", "reward-by-trial"]
TABLES = {"Effects": "robustness"}
"""The table to show with each section of the first page that has one."""


def first_page(sections: Sequence[Section], of_design: Sequence[str]) -> list[Section]:
    """Return the first page's sections, followed by the others without the figures moved there.

    `of_design` names the figures of the design's own factors, which go before the general figures.
    """
    plots = [part for section in sections for part in section.parts if isinstance(part, Plot)]

    def first(count: int, *patterns: str) -> list[Plot]:
        found = {plot.name: plot for pattern in patterns for plot in plots if fnmatchcase(plot.name, pattern)}
        return list(found.values())[:count]

    chosen = {
        "The model beside the data": first(1, "rating-check", "fit-check", "fit-check-staying"),
        "Which model is best": first(1, "looic", "delta-aic"),
        "Effects": first(2, "effects-*", "changes-*", "against-*") or first(1, "pooled-*", "parameters-*"),
    }
    room = min(MOST_FIGURES - sum(map(len, chosen.values())), 2)
    chosen = {"Behaviour": first(room, *of_design, *OF_ANY_DESIGN)} | chosen
    tables = {part.name: part for section in sections for part in section.parts if isinstance(part, Table)}
    main: dict[str, list[Part]] = {
        title: [*figures, *filter(None, [tables.get(TABLES.get(title, ""))])]
        for title, figures in chosen.items()
    }
    if not first(1, "effects-*"):
        main["Parameters"] = main.pop("Effects")
    taken = {id(part) for parts in main.values() for part in parts}
    rest = [
        (section.title, [part for part in section.parts if id(part) not in taken]) for section in sections
    ]
    return [
        *(Section(title, parts) for title, parts in main.items() if parts),
        *(Section(title, parts, is_appendix=title != "Methods") for title, parts in rest if parts),
    ]

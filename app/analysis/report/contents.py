"""Which sections a report has, and the columns that each needs."""

from dataclasses import replace

from ...design.schema import Design
from ...errors import PolyarmError
from .. import fitting
from ..fitting import Selection
from ..parallel import Progress, no_progress
from ..presentation.drawing import house_style
from ..presentation.page import Page
from ..presentation.parts import Section, counted, listing
from ..stages import equal_stages, stage
from . import (
    checks,
    comparison,
    default,
    examples,
    features,
    learning,
    methods,
    parameters,
    participants,
    ranks,
    readings,
    reward,
    swaps,
)
from .results import Analysis, DoesNotApplyError, Options, Results

MAX_CONDITIONS = 32

BEHAVIOUR = [
    Analysis("Learning curve", learning.curve, needs=["mean_1"]),
    Analysis("Reward", reward.earnings, needs=["reward"]),
    Analysis("Choices around swaps", swaps.around_swaps, needs=["mean_1"]),
    Analysis("Use of the default", default.use, needs=["chosen_1", "default_value"]),
    Analysis("Rank of the chosen arm", ranks.by_bin, needs=["choice", "mean_1"]),
    Analysis("Choices after a switch", ranks.after_switches, needs=["choice", "mean_1"]),
    Analysis("Test choices", features.choices_in_test, needs=["choice", "mean_1", "phase"]),
]
MODELS = [
    Analysis("Model comparison", comparison.models),
    Analysis("Other readings of RW", readings.of_rw, needs=["chosen_1"]),
    Analysis("Feature learning and earnings", features.advantage, needs=["x1_1"]),
    Analysis("Parameters", parameters.separate),
    Analysis("Pooled estimates", parameters.pooled),
    Analysis("Checks of the fit", checks.simulated_curves, needs=["mean_1"]),
    Analysis("Trial by trial", examples.trial_by_trial),
]


def make_report(
    selection: Selection,
    design: Design | None = None,
    options: Options | None = None,
    progress: Progress = no_progress,
) -> dict[str, bytes]:
    """The report's files, by path. With nobody to fit, fits.csv has no rows and there is no model figure."""
    page = build_report(selection, design, options or Options(), stage(progress, 0, 0.85))
    return page.files(stage(progress, 0.85, 1))


def build_report(
    selection: Selection, design: Design | None, options: Options, progress: Progress = no_progress
) -> Page:
    if selection.trials["condition"].nunique() > MAX_CONDITIONS:
        raise PolyarmError(
            f"The table has more than {MAX_CONDITIONS} conditions, which no figure can show; "
            "merge some, or add --column condition= ."
        )
    examples.check_exist(selection, options.examples)
    results = _fit(selection, design, options, stage(progress, 0, 0.5))
    analyses = (BEHAVIOUR if len(results.training) else []) + (MODELS if selection.runs else [])
    with house_style():
        sections, left_out = [Section("Participants", list(participants.overview(results)))], []
        for analysis, own in zip(analyses, equal_stages(stage(progress, 0.5, 1), len(analyses)), strict=True):
            own(0, 1)
            try:
                sections.append(_section(analysis, replace(results, progress=own)))
            except DoesNotApplyError as reason:
                left_out.append(f"{analysis.title}: {reason}.")
    if selection.runs:
        sections.append(Section("Methods", list(methods.paragraphs(results))))
    else:
        left_out.append("Every model: nobody who is kept has an answered trial in the blocks to be fitted.")
    sections += [Section("Left out", left_out)] if left_out else []
    tables = {"fits": results.fits, "comparison": results.comparison}
    if results.pooled:
        tables |= {"pooled": results.pooled.participants, "groups": results.pooled.groups}
    return Page(f"Report: {design.title}" if design else "Report", _lead(results), sections, tables)


def _fit(selection: Selection, design: Design | None, options: Options, progress: Progress) -> Results:
    pool = options.pool and bool(selection.runs)
    stages = equal_stages(progress, 1 + pool)
    fits = fitting.fit(
        selection,
        cross_validate=options.cross_validate and bool(selection.runs),
        workers=options.workers,
        progress=stages[0],
    )
    compared = fitting.compare(fits)
    pooled = fitting.pool(selection, fits, workers=options.workers, progress=stages[1]) if pool else None
    if pooled:
        compared = compared.merge(pooled.evidence, how="left")
    return Results(selection, design, options, fits, compared, pooled, no_progress)


def _section(analysis: Analysis, results: Results) -> Section:
    filled = results.training.reindex(columns=analysis.needs).notna().any()
    if absent := [column for column in analysis.needs if not filled[column]]:
        raise DoesNotApplyError(f"the table has no {listing(absent, 'or')} column with values")
    return Section(analysis.title, list(analysis.parts(results)))


def _lead(results: Results) -> str:
    everyone, kept = (
        rows["participant"].nunique() for rows in (results.selection.trials, results.selection.kept)
    )
    if not kept:
        return f"There is nobody to analyse{', as everyone is excluded' if everyone else ' yet'}."
    return " ".join([f"{kept:,} of {counted(everyone, 'participant')} kept.", *comparison.verdicts(results)])

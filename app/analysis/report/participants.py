"""Who took part, and who is left out."""

from collections.abc import Iterator

import pandas as pd

from ..behaviour import earned
from ..fitting import summarise
from ..presentation.drawing import INK, MUTED, add_legend, count_along_x, draw_reference, new_figure
from ..presentation.parts import Part, Plot, Table
from .results import Results


def overview(results: Results) -> Iterator[Part]:
    """Yield a summary of the data, tables of participants and exclusions, and a figure of clicks."""
    trials = results.selection.trials
    if trials.empty:
        yield "Nobody has played a trial yet."
        return
    yield " ".join(summarise(results.selection))
    if len(results.selection.fitted) < len(results.selection.kept):
        yield "Only the fits skip blocks: what is said of behaviour is of all of them."
    people = _people(trials)
    status = people["excluded"].replace("", "kept").rename("status")
    counts = people.groupby(["condition", status]).size().rename("n").reset_index()
    yield Table(
        "exclusions", counts, "Who is kept, and why the others are excluded from every analysis below."
    )
    yield Table("participants", people)
    if people["clicks_per_trial"].notna().any():
        yield _draw_clicks(people, results.selection.settings.rules.min_clicks_per_trial)


def _people(trials: pd.DataFrame) -> pd.DataFrame:
    people = trials.assign(earned=earned(trials), clicks=trials.get("clicks", float("nan")))
    return people.groupby(["participant", "condition"], sort=False, as_index=False).agg(
        excluded=("excluded", "min"),  # empty if any of their trials is kept
        n_trials=("trial", "size"),
        timeout_share=("timed_out", "mean"),
        clicks_per_trial=("clicks", "mean"),
        total_reward=("earned", "sum"),
    )


def _draw_clicks(people: pd.DataFrame, threshold: float) -> Plot:
    figure, axes = new_figure("Participants, sorted", "Clicks a trial", height=2.6)
    people = people.sort_values("clicks_per_trial").set_axis(range(1, len(people) + 1))
    kept = people["excluded"] == ""
    for label, rows, marker, shade in ("kept", kept, "o", MUTED), ("excluded", ~kept, "X", INK):
        if rows.any():
            axes.plot(people["clicks_per_trial"][rows], marker, color=shade, label=label, clip_on=False)
    if threshold:
        draw_reference(axes, threshold, f"least allowed ({threshold:g})")
    axes.set_ylim(bottom=0)
    count_along_x(axes)
    add_legend(figure)
    rule = "Those below the line are excluded, unless overruled." if threshold else "No least number was set."
    return Plot("clicks", figure, f"Each participant's mean number of clicks. Few suggest low effort. {rule}")

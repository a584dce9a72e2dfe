"""How often the best arm is chosen as a block goes on, and whether that beats chance."""

from collections.abc import Iterator

import pandas as pd

from ...tables import facts
from ..behaviour import best_by_chance, binned, by_participant, chose_best, over_participants
from ..presentation.drawing import add_legend, draw_chance, draw_conditions, new_figure, new_panels
from ..presentation.parts import Part, Plot, Table, in_condition
from ..statistics import SIGNIFICANCE, has_enough_events, t_test
from .results import Results

MOST_CONTEXTS = 4
BANDS = "Lines are means over participants, and bands one standard error."


def bin_note(width: int) -> str:
    """Return a caption's sentence on the width of the bins, or "" if trials are not binned."""
    return f" A point is the mean of {width} trials." if width > 1 else ""


def curve(results: Results) -> Iterator[Part]:
    """Yield the learning curves, and a test of whether people favoured the best arm."""
    trials = results.training
    trials = trials.assign(best=chose_best(trials), chance=best_by_chance(trials)).dropna(subset="best")
    if trials.empty:
        return
    is_subset = results.selection.choice_rule == "subset"
    yield from _against_chance(trials, is_subset)
    middles, width = binned(trials)
    figure, axes = new_figure("Trial in the block", "Share of best choices")
    draw_conditions(axes, over_participants(trials.assign(trial=middles), trials["best"], "trial"), "trial")
    draw_chance(axes, trials["chance"].groupby(trials["condition"]).mean())
    axes.set_ylim(0, 1.02)
    add_legend(figure)
    yield Plot(
        "learning-curve",
        figure,
        f"How often a free choice {'included' if is_subset else 'was'} the arm on offer with the highest "
        f"true mean, over all blocks. Higher is better. {BANDS}{bin_note(width)}",
    )
    yield Table("learning-curve", over_participants(trials, trials["best"], "trial"))
    if "context" in trials and 1 < trials["context"].nunique() <= MOST_CONTEXTS:
        yield from _by_context(results)


def _by_context(results: Results) -> Iterator[Part]:
    trials = results.training.assign(condition=results.selection.kept["condition"])
    turns = trials.groupby([facts.played_blocks(trials), "context"], dropna=False).cumcount() + 1
    trials = trials.assign(trial=turns, best=chose_best(trials), chance=best_by_chance(trials))
    trials = trials.dropna(subset=["best", "context"])
    middles, width = binned(trials, least_choices=40 * trials["context"].nunique())
    curves = over_participants(trials.assign(trial=middles), trials["best"], "context", "trial")
    contexts = curves.groupby("context")
    titles = [str(name) for name, _ in contexts]
    figure, panels = new_panels(titles, "Trial of that context", "Share of best choices", columns=2)
    for axes, (context, rows) in zip(panels, contexts, strict=True):
        draw_conditions(axes, rows, "trial", list(curves["condition"].unique()))
        draw_chance(axes, trials[trials["context"] == context].groupby("condition")["chance"].mean())
        axes.set_ylim(0, 1.02)
    add_legend(figure)
    yield Plot("learning-by-context", figure, f"The same for each context. {BANDS}{bin_note(width)}")
    yield Table("learning-by-context", curves)


def _against_chance(trials: pd.DataFrame, is_subset: bool) -> Iterator[Part]:
    # Where subsets are chosen, someone who only turns more arms on includes the best one more often.
    against, rows = chose_best(trials, worst=True) if is_subset else trials["chance"], []
    rival = "the worst arm" if is_subset else "chance"
    for condition, condition_rows in trials.assign(against=against).groupby("condition"):
        gains = by_participant(condition_rows, condition_rows["best"] - condition_rows["against"])["value"]
        test = t_test(
            gains,
            has_events=has_enough_events(condition_rows["best"], condition_rows["participant"])
            or condition_rows["best"].mean() > 0.9,
        )
        rows.append({"condition": condition, **test._asdict()})
        best, other = (
            by_participant(condition_rows, condition_rows[name])["value"].mean()
            for name in ("best", "against")
        )
        # Not "learned": a habit, or the amounts on the screen, can lead to the best arm too.
        verdict = "favoured" if test.p < SIGNIFICANCE and test.mean > 0 else "are not shown to favour"
        opening = f"People{in_condition(condition)} {verdict} the best arm: it was chosen"
        if pd.isna(test.p):
            opening = f"People{in_condition(condition)} chose the best arm"
        yield f"{opening} on {best:.0%} of free choices, against {other:.0%} for {rival} ({test.in_words()})."
    yield Table("learning-test", pd.DataFrame(rows))

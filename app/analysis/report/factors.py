"""Behaviour at each level of the table's own factors, such as a cue or a kind of trial."""

from collections.abc import Iterator

import pandas as pd

from ...importing.cells import as_text
from ...tables import facts
from ...tables.trial_table import is_ours
from ..behaviour import by_participant, chose_best, last_outcomes, over_participants
from ..fitting.formulas import is_named_as_outcome
from ..presentation.drawing import draw_people_by, new_panels
from ..presentation.parts import Part, Plot, Table, file_stem
from .kinds_of_trial import DOTS
from .results import Results

MOST_FACTORS, MOST_LEVELS = 4, 8


def splits(results: Results) -> Iterator[Part]:
    """Yield a figure and a table of accuracy, staying and response time for each factor."""
    trials = results.trials.assign(condition=results.selection.kept["condition"])
    weights, _ = last_outcomes(trials, results.arms)
    measures = {
        "Share of best choices": chose_best(trials)
        if "mean_1" in trials
        else trials["reward"] * float("nan"),
        "Probability of staying": pd.Series(
            (weights * facts.chosen_arms(trials, results.arms)).sum(axis=1), trials.index
        ),
        "Response time (ms)": facts.response_times(trials),
    }
    is_scored = facts.is_scored(trials)
    trials, measures = trials[is_scored], {name: measure[is_scored] for name, measure in measures.items()}
    measures = {name: measure for name, measure in measures.items() if measure.notna().any()}
    for factor in _factors(results, trials)[:MOST_FACTORS] if measures else ():
        levels = trials.assign(level=as_text(trials[factor])).query("level != ''")
        figure, panels = new_panels([""] * len(measures), factor, height=2.1)
        for axes, (name, values) in zip(panels, measures.items(), strict=True):
            order = list(as_text(trials[factor].drop_duplicates().sort_values()).replace("", None).dropna())
            draw_people_by(axes, by_participant(levels, values[levels.index], "level"), "level", order)
            axes.set_ylabel(name)
        tables = [
            over_participants(levels, measure[levels.index], "level").assign(measure=name)
            for name, measure in measures.items()
        ]
        yield Plot(
            f"by-{file_stem(factor)}", figure, f"Free choices for each {factor}, without any model. {DOTS}"
        )
        yield Table(f"by-{file_stem(factor)}", pd.concat(tables, ignore_index=True))


def analysed_factors(results: Results) -> list[str]:
    """Return the factors that parameters differ by, and `block_type`, unless drawn elsewhere."""
    selection, trials = results.selection, results.trials
    drawn = ["condition", "block", *["block_type"] * ("mean_1" in trials)]
    names = dict.fromkeys([*(predictor.name for predictor in selection.within), selection.by, "block_type"])
    return [name for name in names if name in trials and name not in drawn]


def _factors(results: Results, trials: pd.DataFrame) -> list[str]:
    """Return the within-person factors to split behaviour by, with the formulas' factors first.

    A column that only restates the choice or its outcome is left out.
    """
    named = analysed_factors(results)
    others = (str(name) for name in trials if name == "context" or not is_ours(str(name)))
    others = (name for name in others if not is_named_as_outcome(name, trials))
    outcomes = [trials[name] for name in ("choice", "reward") if name in trials]
    outcomes += [chose_best(trials)] if "mean_1" in trials else []
    outcomes += [trials["choice"] == trials["offered_1"]] if {"choice", "offered_1"} <= set(trials) else []
    return [
        name
        for name in dict.fromkeys([*named, *others])
        if 1 < trials[name].nunique() <= MOST_LEVELS
        and not name.rpartition("_")[2].isdecimal()
        and trials[name].groupby(trials["participant"]).nunique().max() > 1
        and not any(trials[name].groupby(outcome).nunique().max() == 1 for outcome in outcomes)
    ]

"""Whether a fitted learner behaves like the people when it plays alone (Palminteri et al., 2017).

Predicting one step ahead is a weak test, since the person's own choices keep putting the learner right.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from ...tables import facts
from ..behaviour import binned, chose_best, over_participants
from ..fitting import Model
from ..presentation.drawing import INK, add_legend, draw_curve, new_panels
from ..presentation.parts import Finding, Part, Plot, Table, counted
from ..replaying import FROM_NEIGHBOURS, MADE_UP, play_again, source_of_rewards
from ..statistics import t_test
from .checks import OBSERVED
from .learning import BANDS, bin_note
from .results import Results

MOST_TRIALS, LEAST_PEOPLE = 8000, 12
"""Limits for each learner. With more trials, only a sample of at least LEAST_PEOPLE is replayed."""
SIGNIFICANCE = 0.01
"""Stricter than the other tests, since this one can reach the report's headline."""
WORTH_SAYING = 0.05
"""The least gap worth reporting, as a share of best choices or of the rewards' SD."""


def check(results: Results) -> Iterator[Part]:
    """Simulate the two best models, and yield their performance beside the participants'."""
    if results.selection.settings.asked.score:  # a fit to some of the choices makes no claim about the rest
        return
    if source_of_rewards(results.selection) in ("", FROM_NEIGHBOURS):
        return
    has_means = "mean_1" in results.trials and bool(chose_best(results.trials).notna().any())
    measure, plays = "Share of best choices" if has_means else "Reward a trial", {}
    for model in results.ranked[:2]:
        if played := list(_plays(results, model)):
            plays[model.name] = pd.concat(played, ignore_index=True)
    if not plays:
        return
    who = pd.concat(plays.values())["participant"]
    real = results.trials[results.trials.index.isin(results.selection.fitted.index)]
    tables = {OBSERVED: real[real["participant"].isin(who)], **plays}
    tables = {source: table[facts.is_scored(table)] for source, table in tables.items()}
    tables = {
        source: table.assign(value=chose_best(table) if has_means else table["reward"]).dropna(subset="value")
        for source, table in tables.items()
    }
    if any(table.empty for table in tables.values()):
        return
    tests, is_made_up = [], source_of_rewards(results.selection) == MADE_UP
    for name in plays:
        people, alone = (tables[source].groupby("participant")["value"].mean() for source in (OBSERVED, name))
        people = people.reindex(alone.index)
        test = t_test((alone - people).dropna())
        tests.append({"model": name, "people": people.mean(), "alone": alone.mean(), **test._asdict()})
        its_score, theirs = (
            f"{scores.mean():.0%}" if has_means else f"{scores.mean():.3g}" for scores in (alone, people)
        )
        did = f"chose the best arm {its_score} of the time" if has_means else f"earned {its_score} a trial"
        sentence = f"Playing alone, {name} {did}, against {theirs} for the people"
        unit = 1 if has_means else tables[OBSERVED]["value"].std()
        if is_made_up:
            yield f"{sentence}. That is not tested, as the table lacks what the other arms would have paid."
        elif test.p < SIGNIFICANCE and abs(test.mean) > WORTH_SAYING * unit:
            sentence = f"{sentence} ({test.in_words()}). So it does not account for how well they did."
            yield Finding(sentence) if name == results.ranked[0].name else sentence
        else:
            yield f"{sentence} ({test.in_words()})."
    yield from _draw(results, tables, measure, counted(who.nunique(), "participant"))
    yield Table("playing-alone-test", pd.DataFrame(tests))


def _plays(results: Results, model: Model) -> Iterator[pd.DataFrame]:
    """Yield the trials that a fitted model plays alone, for each of a sample of participants.

    It plays a person's own trials if the table says what they pay, and otherwise the study's task.
    """
    selection, rng = results.selection, np.random.default_rng(0)
    histories = [history for history in selection.histories if model.learner.needs <= history.provides]
    count = max(
        LEAST_PEOPLE,
        len(histories) * MOST_TRIALS // max(sum(len(history.trials) for history in histories), 1),
    )
    histories = [histories[place] for place in np.sort(rng.permutation(len(histories))[:count])]
    estimates = results.analysed.estimates.query("model == @model.name")
    yield from play_again(replace(selection, histories=histories), estimates, rng, results.trials)


def _draw(results: Results, tables: dict[str, pd.DataFrame], measure: str, whose: str) -> Iterator[Part]:
    both = pd.concat([table.assign(source=source) for source, table in tables.items()], ignore_index=True)
    middles, width = binned(both, most_points=20, least_choices=40 * len(tables))
    curves = over_participants(both.assign(trial=middles), both["value"], "source", "trial")
    conditions = curves.groupby("condition")
    figure, panels = new_panels(list(conditions.groups), "Trial in the block", measure, sharey=True)
    for axes, (_, rows) in zip(panels, conditions, strict=True):
        for source, curve in rows.groupby("source"):
            if source == OBSERVED:
                draw_curve(axes, curve, "trial", color=INK, label=OBSERVED)
            else:
                style = results.line_of(source)
                draw_curve(axes, curve, "trial", label=source, **style)
    add_legend(figure)
    estimates = "hierarchical" if results.pooled else "separate"
    yield Plot(
        "playing-alone",
        figure,
        f"Each learner played the task once with the {estimates} estimates of each of {whose}, and learned "
        f"from its own choices. {source_of_rewards(results.selection)} "
        "A learner far from the black line does not behave as they did. "
        f"{BANDS}{bin_note(width)}",
    )
    yield Table("playing-alone", curves)

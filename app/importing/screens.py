"""Rows of other screens, which the raw files of jsPsych, PsychoPy and Gorilla have between their trials."""

import numpy as np
import pandas as pd

from ..errors import Option
from ..tables.facts import is_test
from .cells import ROWS_A_FILE, TableOrigin, as_label, as_number, as_text, changes, is_among
from .doubts import NAME, Blank, Doubt, column
from .headings import has_word
from .options import Reading

SCREEN = r"type|part|screen|display|task|event|routine|section|stage|sender|tag|name|id"
"""In the heading of a column that says what a row is of."""
LOSS = r"loss|losses|lose|lost|penalty|punishment|fine|cost|shock|verlust"
MOST_SCREENS = 50
FEWEST_TO_TELL = 10
"""The answered trials that it takes to see a pattern in the rows."""


def with_next_rows_reward(
    table: pd.DataFrame, action: str, wanted: pd.Series
) -> tuple[pd.DataFrame, list[str]]:
    """Return the table with rewards moved up from feedback rows to their choices, and a note.

    Nothing is moved if any wanted row has both a choice and a reward.
    """
    chose, paid = (as_label(table[name]).notna() for name in (action, "reward"))
    if (chose & wanted & paid).any() or not paid.any():
        return table, []
    losses = [name for name in table if has_word(name, LOSS) and as_label(table[name][chose]).isna().all()]
    if "loss" in losses:
        paid |= as_label(table["loss"]).notna()
    rows = pd.Series(table.index, table.index).where(chose & (wanted | paid))
    choice_row = rows.groupby(table.index // ROWS_A_FILE).ffill()[paid].dropna().drop_duplicates()
    is_theirs = as_text(table["participant"])[choice_row.astype(int)].to_numpy()
    choice_row = choice_row[as_text(table["participant"])[choice_row.index] == is_theirs]
    outcomes = table.loc[choice_row.index, ["reward", *losses]].set_axis(choice_row.astype(int))
    note = "Each reward has a row of its own, and was given to the choice above it."
    return table.assign(**outcomes.reindex(table.index)), [note]


def without_screens(
    table: pd.DataFrame, action: list[str], has_no_gos: bool
) -> tuple[pd.DataFrame, list[str]]:
    """Return the table without the rows of other screens, and a note of their number.

    Any other row without a choice is a missed trial, and stays.
    """
    chose, paid = table[action].apply(as_label).notna().any(axis=1), as_label(table["reward"])
    if chose.all() or not (chose | paid.notna()).any():
        return table, []
    echoes = ~chose & paid.notna() & (paid == paid.where(chose).ffill())
    is_echoed = echoes.sum() >= max(0.9 * (chose & paid.notna()).sum(), FEWEST_TO_TELL)
    is_echoed &= paid[chose].nunique() > 1 and echoes.sum() > 0.8 * (~chose & paid.notna()).sum()
    is_filled_in = paid[~chose].nunique() == 1 and _comes_with_each_trial(~chose & paid.notna(), chose)
    empty = ~chose & (paid.isna() | ((is_echoed or is_filled_in) and not has_no_gos))
    screens = _named_as_screens(table, empty) | _outside_the_loop(table, empty)
    if _comes_with_each_trial(empty & ~screens, ~empty):
        screens |= empty & ~_looks_like_a_trial(table[~screens], empty[~screens]).reindex(
            table.index, fill_value=False
        )
    note = f"{screens.sum():,} rows of other screens were passed over."
    return table[~screens], [note] if screens.any() else []


def _named_as_screens(table: pd.DataFrame, empty: pd.Series) -> pd.Series:
    timed_out = is_among(table["timed_out"], ["1", "true"]) if "timed_out" in table else empty & False
    screens = empty.groupby(table.index // ROWS_A_FILE).transform("all") & ~timed_out
    for name, cells in table.items():
        if _names_screens(name, cells):
            labels = as_label(cells).fillna("")
            # In Gorilla, the time limit that ends a missed trial is a zone of its own.
            is_missed = timed_out & has_word(name, "zone|response|component|object")
            screens |= empty & ~labels.isin(labels[~empty]) & ~is_missed
    return screens


def _outside_the_loop(table: pd.DataFrame, empty: pd.Series) -> pd.Series:
    """Return whether each row is empty and also lacks what every trial has, such as its number."""
    outside = empty & False
    for name, cells in table.items():
        lacks = empty & as_label(cells[empty]).isna().reindex(table.index, fill_value=False)
        if not lacks.any():
            continue
        is_of_all = name in ("condition", "context") and as_label(cells[~empty]).notna().all()
        if name in ("block", "trial") or is_of_all or _counts_trials(cells[~empty][:200]):
            outside |= lacks
    return outside


def _counts_trials(cells: pd.Series) -> bool:
    numbers = as_number(cells)
    return bool(len(cells) >= FEWEST_TO_TELL and numbers.notna().all() and (numbers.diff() == 1).mean() > 0.7)


def _comes_with_each_trial(empty: pd.Series, is_trial: pd.Series) -> bool:
    """Return whether an empty row stands between nearly every two trials, as no missed trial would."""
    gaps = empty.cumsum()[is_trial].diff().dropna()
    return bool(len(gaps) >= FEWEST_TO_TELL and (gaps > 0).mean() > 0.9)


def _looks_like_a_trial(table: pd.DataFrame, empty: pd.Series) -> pd.Series:
    """Return whether each row is empty but matches the trials in the columns that mark out screens."""
    agreements = []
    for name, cells in table.items():
        labels = as_label(cells)
        is_alike = empty & labels.isin(labels[~empty])
        if name == "reward":
            continue
        if name == "trial":  # a missed trial has a number that no answered one has
            trials = table.groupby([table[key] for key in table.filter(["participant", "block", "trial"])])
            numbers = trials.ngroup()
            if numbers[empty].isin(numbers[~empty]).any():
                agreements.append(~numbers.isin(numbers[~empty]))
        elif labels[~empty].notna().all() and labels[~empty].nunique() <= MOST_SCREENS:
            agreements += [is_alike] if 0 < is_alike.sum() < (~empty).sum() / 2 else []
    alike = pd.concat(agreements, axis=1).all(axis=1) if agreements else empty & False
    return alike & ~numbers.where(alike).duplicated() if "trial" in table else alike


def check_no_trial_is_doubled(trials: pd.DataFrame, unread: list[str]) -> None:
    """Raise a doubt if the rows after a choice repeat it and its reward, so that it would count twice."""
    answered = trials[trials["timed_out"] == 0][:5000]
    if "choice" not in answered:
        return
    is_new = answered[["choice", "reward"]].apply(lambda cells: changes(cells, answered["participant"]))
    is_new = is_new.any(axis=1)
    if is_new.sum() < 1.5 * FEWEST_TO_TELL or (is_new & is_new.shift(fill_value=False)).mean() > 0.02:
        return
    for name in unread:
        kinds = as_text(answered[name])
        first = kinds[is_new].mode().iloc[0]
        is_first = kinds == first
        is_followed = ~is_first.shift(-1, fill_value=False)[is_first]
        if is_first[is_new].all() and is_followed.mean() > 0.9 and not is_new[is_first].all():
            raise Doubt(
                f'Each row in which {name} is "{first[:40]}" is followed by one with its choice and reward.',
                {"that is the same trial": Option("keep", name, first), "not": column("ignore", name)},
                is_settled=True,
            )
    if not (is_new & is_new.shift(fill_value=False)).any() and is_new.sum() >= 3 * FEWEST_TO_TELL:
        gaps = np.diff(np.flatnonzero(is_new))
        if (gaps % gaps.min() == 0).mean() > 0.95 and "trial" not in trials:
            raise Doubt(
                f"Each choice and its reward stand in {gaps.min()} rows, one after another.",
                {"a column tells them apart": Option("keep", Blank("COLUMN"), Blank("VALUE"))},
            )


def check_rows_without_reward(
    trials: pd.DataFrame, unread: list[str], reading: Reading, source: TableOrigin
) -> None:
    """Raise a doubt if rows with a choice but no reward seem to be other screens or missed trials.

    Otherwise such rows are trials without feedback.
    """
    answered = trials[trials["timed_out"] == 0]
    paid = answered["reward"].notna()
    unpaid = ~paid & ~is_test(answered)
    if not unpaid.any():
        return
    if not paid.any():
        raise Doubt("No row with a choice has a reward.", {"another column holds it": column("reward", NAME)})
    screens = {}
    for name in unread:
        if _names_screens(name, answered[name]) and not has_word(name, "feedback|outcome|reward"):
            labels = as_label(answered[name]).fillna("")
            screens[name] = unpaid & ~labels.isin(labels[paid]) & (not reading.lists_values_of(name))
    if name := max(screens, key=lambda name: screens[name].sum(), default=""):
        of_trials = as_text(answered[name][paid]).unique()
        choices = answered.filter(["choice"]).apply(as_label).to_numpy()
        if (
            len(np.intersect1d(choices[screens[name]], choices[paid])) > 1
            and screens[name].sum() > 0.9 * paid.sum()
        ):
            raise Doubt(
                f"Each reward follows two responses, which {name} tells apart. If both are choices, as in a "
                "two-step task, put them in one row for each trial.",
                {"the other response is no choice": [Option("keep", name, value) for value in of_trials]},
                reads_on=False,
            )
        source.refuse(
            screens[name],
            f'There is a response but no reward, and {name} is "{{}}".',
            answered[name],
            lambda _: {
                "such rows are other screens": [Option("keep", name, value) for value in of_trials],
                "they are trials without feedback": column("ignore", name),
            },
            is_settled=len(np.intersect1d(choices[screens[name]], choices[paid])) < 2 and "choice" in trials,
        )
    if "choice" in trials and not (reading.arms or {"offered_1", "mean_1", "grid_width"} & set(trials)):
        choices = as_label(answered["choice"])
        source.refuse(
            unpaid & ~choices.isin(choices[~unpaid]),
            'choice is "{}", which never has a reward.',
            answered["choice"],
            lambda code: {
                "it marks a missed trial": Option("missed", value=code),
                "the row is another screen's": Option("keep", Blank("COLUMN"), Blank("VALUE")),
                "it is an arm": Option("arms", value=max(choices.nunique(), 2)),
            },
        )


def _names_screens(heading: str, cells: pd.Series) -> bool:
    return has_word(heading, SCREEN) and cells.nunique() <= MOST_SCREENS

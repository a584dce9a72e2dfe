"""From rows of the trial table to each participant's history."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...importing.cells import as_text
from ...importing.sheets import column_key
from ...learners import PER_ARM
from ...learners.arrays import RATINGS, SECOND_CHOICE, TIMES, Reads, trial_type
from ...learners.contract import Floats
from ...learners.responses.timed import STRAY_SPAN
from ...tables import facts
from ...tables.facts import Flags
from ...tasks import all_inputs
from ...tasks.record import needs_variable
from .histories import History, Places
from .terms import Predictor
from .units import Units


def pack_histories(
    rows: pd.DataFrame,
    about: pd.DataFrame,
    condition: str,
    units: Units,
    within: Collection[Predictor],
    reads: Reads,
) -> Iterator[History]:
    """Yield a history for each participant who has a trial to score.

    `about` says of each row how many `arms` it has, its `q0`, its time `limit`, whether it is `scored` if it
    was answered, and whether it is `tested` if it is a test.
    """
    about = about.assign(episode=facts.episodes(rows), block=facts.learning_blocks(rows))
    is_packed = facts.is_answered(rows)
    if set(TIMES) <= set(reads):  # a reload restarts the clock, so nobody knows how long that person had
        was_reloaded = rows.reindex(columns=["reloads"])["reloads"] > 0
        is_packed = is_packed | (about["scored"] & (about["limit"] > 0) & ~was_reloaded).to_numpy()
    rows, about = rows[is_packed], about[is_packed]
    if rows.empty:
        return
    arms, rule = int(about["arms"].max()), facts.choice_rule(rows)
    trials, always = _records(rows, about, arms)
    variables, ever = _variables(rows, trials, reads, always, about["limit"].to_numpy(float))
    episodes, blocks = about["episode"].to_numpy(), about["block"].to_numpy()
    is_held_out = (
        facts.is_free(rows) & facts.is_test(rows) & (trials["scored"] == 0) & about["tested"].to_numpy(bool)
    )
    is_answered = facts.is_answered(rows)
    columns = pd.DataFrame({predictor.name: predictor.read(rows) for predictor in within}, rows.index)
    kinds = (
        columns.groupby(list(columns), dropna=False).ngroup().to_numpy() if within else np.zeros(len(rows))
    )
    values = {name: column.to_numpy() for name, column in columns.items()}

    for participant, places in rows.groupby("participant", sort=False).indices.items():
        _, first_of_cell, trials["cell"][places] = np.unique(
            kinds[places], return_index=True, return_inverse=True
        )
        met = [need for need, is_met in always.items() if is_met[places][is_answered[places]].all()]
        met += [need for need, is_met in ever.items() if is_met[places].any()]
        history = History(
            participant,
            condition,
            rule,
            arms,
            frozenset([rule, *met]),
            units,
            {name: column[places][first_of_cell] for name, column in values.items()},
            trials[places],
            rows.index.to_numpy()[places],
            episodes[places],
            blocks[places],
            is_held_out[places],
            {name: column[places] for name, column in variables.items()},
        )
        if not is_answered[places].all():
            # The row of a missed trial may not say what was on offer.
            is_known = np.all([always[need][places] for need in met if need in always], axis=0)
            missed = history.keeping(~is_answered[places] & is_known)
            history = replace(history.keeping(is_answered[places]), missed=missed)
        if history.n_trials:
            yield history


def _records(rows: pd.DataFrame, about: pd.DataFrame, arms: int) -> tuple[NDArray[np.void], dict[str, Flags]]:
    """Return the trial records, and a mask of trials for each need that every trial must meet."""
    trials, episodes = np.zeros(len(rows), trial_type(arms)), about["episode"].to_numpy()
    is_test, rewards = facts.is_test(rows), rows["reward"].where(facts.gives_feedback(rows))
    offered = facts.offered_arms(rows, arms) & (np.arange(arms) < about[["arms"]].to_numpy())
    trials["q0"], trials["scored"], trials["reward"] = about["q0"], about["scored"], rewards
    trials["loss"] = rows["loss"].fillna(0) if facts.has_losses(rows) else (-rewards).clip(0)
    trials["context"] = about["episode"].groupby(about["block"]).rank(method="dense") - 1
    trials["chosen"], trials["offered"] = (
        facts.chosen_arms(rows, arms) & facts.is_answered(rows)[:, None],
        offered,
    )
    trials["shown"] = facts.arm_values(rows, "shown", arms)
    trials["actions"] = (
        offered.sum(axis=1) if facts.choice_rule(rows) == "one" else 2.0 ** offered.sum(axis=1)
    )

    looks_other = _looks_other_than_in_training(rows, arms, episodes)
    has_fewer = (offered.sum(axis=1) < about["arms"].to_numpy()) & ("offered_1" not in rows)
    trials["new_arms"] = new_arms = is_test & (looks_other | has_fewer)
    is_remembered = offered & (~new_arms & facts.is_answered(rows))[:, None]
    last = pd.DataFrame(np.where(is_remembered, trials["chosen"], np.nan)).groupby(episodes).ffill()
    trials["previous"] = last.groupby(episodes).shift().fillna(0).to_numpy() * ~new_arms[:, None]
    is_alike = (pd.DataFrame(offered).groupby(episodes).transform("first") == offered).all(axis=1).to_numpy()
    return trials, _fill_inputs(trials, rows) | {
        "fixed": is_test | ~looks_other,
        "two": offered.sum(axis=1) == 2,
        "same": is_alike,
        "pairs": np.full(len(rows), bool(not is_alike.all() or trials["context"].any())),
        "losses": np.full(
            len(rows), bool((trials["loss"] > 0).any() and (rewards + trials["loss"] > 0).any())
        ),
        "binary": rewards.groupby(episodes).transform("nunique").to_numpy() <= 2,
        "go": np.full(len(rows), "go" in rows),
        "steps": np.full(len(rows), facts.has_steps(rows)),
        "second_arms": np.full(len(rows), facts.has_steps(rows) and rows["second_arms"].max() > 1),
        "grid": np.full(len(rows), facts.is_grid(rows)),
        "single": trials["context"] == 0,
        "pressed": np.full(len(rows), "go" not in rows),
    }


def _fill_inputs(trials: NDArray[np.void], rows: pd.DataFrame) -> dict[str, Flags]:
    """Write the arms' inputs into the records, and return which trials showed each input."""
    shows, offered = {}, trials["offered"] == 1
    for name, arm_input in all_inputs().items():
        values = [facts.arm_values(rows, column, offered.shape[1]) for column in arm_input.columns]
        was_hidden = rows[f"{name}_shown"].to_numpy() == 0 if f"{name}_shown" in rows else False
        shows[name] = ~((np.isnan(values) & offered).any(axis=(0, 2)) | was_hidden)
        for column, arm_values in zip(arm_input.columns, values, strict=True):
            trials[column] = np.where(shows[name][:, None], np.nan_to_num(arm_values), 0)
    return shows


def _looks_other_than_in_training(rows: pd.DataFrame, arms: int, episodes: Places) -> Flags:
    """Return whether each trial's arms look different from the episode's first training trial."""
    differs = np.zeros(len(rows), bool)
    for column in (
        column
        for arm_input in all_inputs().values()
        if arm_input.identifies_arms
        for column in arm_input.columns
    ):
        if f"{column}_1" in rows:
            values = pd.DataFrame(facts.arm_values(rows, column, arms))
            first = values[~facts.is_test(rows)].reindex(values.index).groupby(episodes).transform("first")
            differs |= ((values - first).abs() > 1e-9).any(axis=1).to_numpy()
    return differs


def _variables(
    rows: pd.DataFrame, trials: NDArray[np.void], reads: Reads, always: dict[str, Flags], limits: Floats
) -> tuple[Mapping[str, Floats], dict[str, Flags]]:
    """Return the variables in `reads`, and a mask of trials for each need that one trial can meet.

    A variable of the arms must be known for every arm on offer, so its need is added to `always`.
    """
    offered, seconds = trials["offered"] == 1, facts.response_times(rows) / 1000
    headings = {column_key(str(heading)): heading for heading in rows}
    numbers = rows.select_dtypes(["number", "bool"]).rename(columns=lambda heading: column_key(str(heading)))
    numbers = numbers.loc[:, ~numbers.columns.duplicated()]
    ever = {needs_variable(key, False): rows[heading].notna().to_numpy() for key, heading in headings.items()}
    ever["times"] = seconds.notna().to_numpy()
    ratings = facts.ratings(rows)
    ever["rating"] = ever["rated_outcome"] = ratings.notna().to_numpy() & (trials["scored"] == 1)
    ever["unchosen"] = (~np.isnan(trials["shown"]) & (trials["chosen"] == 0)).any(axis=1)
    for name in (key.removesuffix("_1") for key in numbers if key.endswith("_1")):
        is_unknown = np.isnan(facts.arm_values(numbers, name, offered.shape[1])) & offered
        always[needs_variable(name, True)] = ~is_unknown.any(axis=1)

    first = rows["offered_1"] - 1 if "offered_1" in rows else pd.Series(np.nan, rows.index)
    first = first.fillna(pd.Series(offered.argmax(axis=1), rows.index)).to_numpy()
    slowest = seconds.where(trials["scored"] == 1).groupby(rows["participant"]).transform("max")
    values: dict[str, Floats] = {
        "in_first_place": (first[:, None] == np.arange(offered.shape[1])).astype(float),
        "_seconds": seconds.to_numpy(),
        "_slowest": np.where(limits > 0, STRAY_SPAN * limits, slowest),
        "_waited": limits * (~facts.is_answered(rows) | facts.is_no_go(rows)),
    }
    if set(RATINGS) <= set(reads):
        people = rows["participant"]
        values["_rating"] = ratings.where(facts.is_answered(rows)).to_numpy()
        values["_last_rating"] = ratings.groupby(people).ffill().groupby(people).shift().to_numpy()
    if set(SECOND_CHOICE) <= set(reads) and facts.has_steps(rows):
        second = rows[["state", "second_choice"]].astype(float).where(rows["timed_out"] == 0) - 1
        values["_reached"], values["_second"] = second.to_numpy().T
    for name, shape in reads:
        key = column_key(name)
        if name in values:
            continue
        if shape == PER_ARM:
            values[name] = np.nan_to_num(facts.arm_values(numbers, key, offered.shape[1]))
            always[needs_variable(name, True)] = always.get(needs_variable(key, True), offered[:, 0] * False)
        elif key in headings:
            values[name] = numbers[key].to_numpy(float) if key in numbers else _numbered(rows[headings[key]])
            ever[needs_variable(name, False)] = ~np.isnan(values[name])
    return {name: values[name] for name, _ in reads if name in values}, ever


def _numbered(levels: pd.Series) -> Floats:
    """Return the levels as numbers, counted from 0 in alphabetical order."""
    texts = as_text(levels).replace("", None)
    order = sorted(texts.dropna().unique(), key=str.casefold)
    return texts.map({text: number for number, text in enumerate(order)}).to_numpy(float)

"""Each participant's answered trials, packed as the compiled loop reads them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...learners.compiled import trial_type
from ...learners.contract import Floats
from ...tasks.task import ChoiceRule


@dataclass(frozen=True)
class Run:
    participant: str
    condition: str
    rule: ChoiceRule
    arms: int
    shown: frozenset[str]
    """Which of a learner's possible needs these trials meet."""
    trials: NDArray[np.void]
    """Records of `trial_type`."""
    places: NDArray[np.int64]
    """The block and trial number of each."""
    test_arms: NDArray[np.int64]
    """The number of new arms on a test trial; 0 in training."""

    @property
    def n_trials(self) -> int:
        """Test trials are predicted, not scored."""
        return int((self.test_arms == 0).sum())

    @property
    def blocks(self) -> NDArray[np.int64]:
        return self.places[:, 0]

    @property
    def reward_scale(self) -> float:
        rewards = self.trials["reward"][self.test_arms == 0]
        return float(rewards.std() if np.ptp(rewards) else abs(rewards[0])) or 1.0

    def packed(self) -> Floats:
        return np.asarray(self.trials[self.test_arms == 0]).view(float)

    def keeping(self, kept: NDArray[np.bool_]) -> "Run":
        """Only some of its blocks."""
        return replace(
            self, trials=self.trials[kept], places=self.places[kept], test_arms=self.test_arms[kept]
        )


def choice_rule(trials: pd.DataFrame) -> ChoiceRule:
    return "subset" if "chosen_1" in trials else "one"


def pack_runs(scored: pd.DataFrame, whole_table: pd.DataFrame) -> list[Run]:
    """A run for each participant and condition with an answered training trial, in the table's order."""
    answered = scored[scored["timed_out"] == 0]
    runs: list[Run] = []
    for condition, rows in answered.groupby("condition", sort=False):
        runs += _pack_condition(rows, _count_arms(whole_table, condition))
    order = {participant: place for place, participant in enumerate(answered["participant"].unique())}
    return sorted((run for run in runs if run.n_trials), key=lambda run: order[run.participant])


def _count_arms(table: pd.DataFrame, condition: str) -> int:
    """Conditions may differ in their arms, and the columns of an arm that one lacks are empty there."""
    rows = table["condition"] == condition
    prefixes = "chosen" if choice_rule(table) == "subset" else "mean|x1"
    arm_of = {
        name: int(found[1]) for name in table if (found := re.fullmatch(rf"(?:{prefixes})_(\d+)", name))
    }
    filled = [arm for name, arm in arm_of.items() if table[name][rows].notna().any()]
    choices = table.get("choice", pd.Series(0, table.index)).fillna(0)
    return int(max(*filled, choices[rows].max()) if filled else max([*arm_of.values(), choices.max()]))


def _pack_condition(rows: pd.DataFrame, arms: int) -> Iterator[Run]:
    def per_arm(prefix: str) -> Any:
        return rows.reindex(columns=[f"{prefix}_{arm}" for arm in range(1, arms + 1)]).to_numpy(float)

    rule = choice_rule(rows)
    trials = np.zeros(len(rows), trial_type(arms))
    trials["reward"] = rows["reward"]
    trials["chosen"] = per_arm("chosen") if rule == "subset" else np.eye(arms)[rows["choice"].astype(int) - 1]
    for name in "initial", "x1", "x2":
        trials[name] = per_arm(name)

    test = (rows["phase"] == "test").to_numpy() if "phase" in rows else np.zeros(len(rows), bool)
    described = np.maximum(
        *((~np.isnan(values[test])).sum(axis=1) for values in (trials["x1"], per_arm("mean")))
    )
    test_arms = np.zeros(len(rows), int)
    test_arms[test] = np.maximum(described, 1 + trials["chosen"][test].argmax(axis=1).max(initial=0))
    on_offer = np.arange(arms) < np.where(test, test_arms, arms)[:, None]
    seen = (rows["features_shown"] != 0).to_numpy() if "features_shown" in rows else True
    complete = {
        "initial": ~np.isnan(trials["initial"]).any(axis=1),
        "features": ~(np.isnan(trials["x1"] + trials["x2"]) & on_offer).any(axis=1) & seen,
    }
    for name, need in ("initial", "initial"), ("x1", "features"), ("x2", "features"):
        trials[name] = np.where(on_offer & complete[need][:, None], trials[name], 0)

    places, condition = rows[["block", "trial"]].to_numpy(int), rows["condition"].iloc[0]
    for participant, own in rows.groupby("participant", sort=False).indices.items():
        shown = frozenset([rule, *(need for need, present in complete.items() if present[own].all())])
        run = Run(participant, condition, rule, arms, shown, trials[own], places[own], test_arms[own])
        starts_block = np.diff(run.blocks, prepend=run.blocks[0] - 1) != 0
        run.trials["starts_block"] = starts_block
        run.trials["previous"] = np.roll(run.trials["chosen"], 1, axis=0) * ~starts_block[:, None]
        yield run

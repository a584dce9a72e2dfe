"""Each participant's answered trials, as the compiled loop and a learner in plain Python read them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...learners import Learner
from ...learners.arrays import trial_type
from ...learners.contract import Floats
from ...learners.plausible import draw_parameters
from ...learners.player import Player
from ...tables import facts
from ...tables.facts import Flags
from ...tasks import all_inputs
from ...tasks.record import TEST, Offer
from ...tasks.task import ChoiceRule
from .terms import Cells
from .units import Units

Places = NDArray[np.int64]
PER_TRIAL = ("trials", "rows", "episodes", "blocks", "is_held_out")


class Packed(NamedTuple):
    numbers: Floats
    """Records of `trial_type`, viewed as floats."""
    order: Places
    """Each record's index in the history. Missed trials are numbered after the answered ones."""


@dataclass(frozen=True)
class History:
    """All of one participant's answered trials in the fitted blocks, in the order of play."""

    participant: str
    condition: str
    rule: ChoiceRule
    arms: int
    provides: frozenset[str]
    """The needs of learners that these trials meet."""
    units: Units
    cells: Cells
    trials: NDArray[np.void]
    """Records of `trial_type`. The arrays below also have an entry for each trial."""
    rows: Places
    """Each trial's index in the trial table."""
    episodes: Places
    blocks: Places
    is_held_out: Flags
    """Whether each trial is a free choice in a test phase, which is predicted and not fitted."""
    variables: Mapping[str, Floats]
    missed: "History | None" = None
    """The trials that ran out of time, which only a model of response times scores."""
    _packed: dict[Any, Packed] = field(default_factory=dict, init=False, repr=False, compare=False)

    @cached_property
    def is_fitted(self) -> Flags:
        """Return whether each trial's choice counts in the likelihood."""
        return self.trials["scored"] == 1

    @property
    def n_trials(self) -> int:
        """Return the number of scored trials."""
        return int(self.is_fitted.sum())

    @property
    def n_cells(self) -> int:
        """Return the number of distinct combinations of predictor values that the person met."""
        return max(map(len, self.cells.values()), default=1)

    @cached_property
    def cell_of_trial(self) -> Places:
        return self.trials["cell"].astype(np.int64)

    @cached_property
    def neighbours(self) -> Places:
        """Return, for each missed trial, the nearest similar answered trial, with which it is counted."""
        assert self.missed
        far, found = 1 + int(self.rows.max(initial=0) + self.missed.rows.max(initial=0)), []
        for row, cell, block in zip(
            self.missed.rows, self.missed.cell_of_trial, self.missed.blocks, strict=True
        ):
            unlikeness = 4 * ~self.is_fitted + 2 * (self.cell_of_trial != cell) + (self.blocks != block)
            found.append((far * unlikeness + np.abs(self.rows - row)).argmin())
        return np.array(found, np.int64)

    def by_level(self, column: str) -> dict[str, Flags]:
        """Return a mask of trials for each level of the column that has a scored choice.

        If `column` is empty, all trials form one level.
        """
        levels = self.cells[column][self.cell_of_trial] if column else np.full(len(self.trials), "")
        return {str(level): levels == level for level in dict.fromkeys(levels[self.is_fitted])}

    def packed(self, learner: Learner, whole: bool = False) -> Packed:
        """Return the trials as the flat records that the learner's compiled likelihood reads.

        Contexts that are learned apart are put one after another, which changes no likelihood. Unless `whole`
        is set, the trials after the last scored trial of each context are dropped.
        """
        key = learner.reads, learner.sees_contexts, whole
        if key not in self._packed and learner.is_timed and self.missed:
            self._packed[key] = self._followed_by(self.missed).packed(learner, whole)
        if key not in self._packed:
            problems = self.blocks if learner.sees_contexts else self.episodes
            order = np.lexsort((self.rows, problems))
            if not whole:
                next_scored = np.where(self.is_fitted[order], problems[order], np.iinfo(np.int64).max)
                order = order[np.minimum.accumulate(next_scored[::-1])[::-1] == problems[order]]
            self._packed[key] = Packed(self._records(learner, order, problems[order]).view(float), order)
        return self._packed[key]

    def _records(self, learner: Learner, order: Places, problems: Places) -> NDArray[np.void]:
        usual = self.trials.view(float).reshape(len(self.trials), -1)
        numbers = np.column_stack([usual, *(self.variables[name] for name, _ in learner.reads)])[order]
        records = numbers.ravel().view(trial_type(self.arms, learner.reads))
        records["starts_afresh"] = np.diff(problems, prepend=-1) != 0
        changes = (np.diff(records["cell"], prepend=-1) != 0) | (np.diff(records["new_arms"], prepend=0) != 0)
        records["differs"] = changes | (records["starts_afresh"] == 1)
        return records

    def _followed_by(self, other: "History") -> Self:
        per_trial: dict[str, Any] = {
            name: np.concatenate([getattr(self, name), getattr(other, name)]) for name in PER_TRIAL
        }
        variables = {
            name: np.concatenate([values, other.variables[name]]) for name, values in self.variables.items()
        }
        return replace(self, **per_trial, variables=variables, missed=None)

    def keeping(self, kept: Flags) -> Self:
        """Return a copy with only the trials that the mask selects."""
        per_trial = {name: getattr(self, name)[kept] for name in PER_TRIAL}
        variables = {name: values[kept] for name, values in self.variables.items()}
        missed = self.missed and self.missed.keeping(kept[self.neighbours])
        return replace(self, **per_trial, variables=variables, missed=missed)

    def scoring(self, scored: Flags) -> Self:
        """Return a copy that scores only the selected choices, but still learns from all trials."""
        trials = self.trials.copy()
        trials["scored"] = self.is_fitted & scored
        return replace(
            self, trials=trials, missed=self.missed and self.missed.scoring(scored[self.neighbours])
        )

    def widened(self, arms: int) -> Self:
        """Return a copy padded with arms that are never on offer, so conditions share a likelihood."""
        if arms == self.arms:
            return self
        trials = np.zeros(len(self.trials), trial_type(arms))
        trials["shown"] = np.nan
        for name in trials.dtype.names or ():
            trials[name][(slice(None), slice(self.arms))[: trials[name].ndim]] = self.trials[name]
        variables = {
            name: np.pad(values, [(0, 0), (0, arms - self.arms)]) if values.ndim == 2 else values
            for name, values in self.variables.items()
        }
        return replace(
            self,
            arms=arms,
            trials=trials,
            variables=variables,
            missed=self.missed and self.missed.widened(arms),
        )


def offers(rows: pd.DataFrame, history: History, learner: Learner) -> Iterator[Offer]:
    """Yield the offer that the participant saw on each trial of the history."""
    trials, is_forced, is_test = history.trials, facts.is_forced(rows), facts.is_test(rows)
    inputs = {
        name: np.stack([trials[column] for column in arm_input.columns], axis=2)
        for name, arm_input in all_inputs().items()
        if name in history.provides
    }
    for place, trial in enumerate(trials):
        yield Offer(
            history.arms,
            offered=(np.flatnonzero(trial["offered"]) + 1).tolist(),
            forced_arm=int(trial["chosen"].argmax()) + 1 if is_forced[place] else None,
            context=str(trial["context"]),
            phase=TEST if is_test[place] else "",
            new_arms=bool(trial["new_arms"]),
            inputs={name: shown[place] for name, shown in inputs.items()},
            variables={name: history.variables[name][place] for name in learner.variables},
        )


def try_out(learner: Learner, trials: pd.DataFrame, histories: Sequence[History]) -> None:
    """Run a learner as plain Python on the histories with the most extreme variables.

    Compiled code checks no index, so this catches errors in a user's file first.
    """
    served = [history for history in histories if learner.needs <= history.provides]
    extremes = [max(served, key=lambda history: history.trials["context"].max())]
    for name in learner.variables:
        extremes += [
            max(served, key=lambda candidate: np.nanmax(sign * candidate.variables[name])) for sign in (1, -1)
        ]
    rng = np.random.default_rng(0)
    for history in {id(extreme): extreme for extreme in extremes}.values():
        constants = {name: sum(constant.plausible) / 2 for name, constant in learner.constants.items()}
        player = Player(
            learner, history.rule, draw_parameters(learner, history.units.reward_sd, rng, constants), rng
        )
        for place, offer in enumerate(offers(trials.loc[history.rows], history, learner)):
            if place and history.blocks[place] != history.blocks[place - 1]:
                player.start_block()
            player.choose(offer)
            player.learn(history.trials["reward"][place])

"""The spread of a condition's rewards, and the constants that the study states or that follow from them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy  # which imports its slow `stats` only when that is used

from ...design.schema import Design
from ...learners import BUILT_IN, PARTS, Learner
from ...learners.contract import Rewards
from ...learners.models import two_step
from ...tables.facts import arm_values, gives_feedback, has_steps, is_answered, is_common


@dataclass(frozen=True)
class Units:
    """One condition's reward SD and constants. A `q0` of NaN means each block's own starting value."""

    reward_sd: float
    of_design: Mapping[str, float]
    from_rewards: Mapping[str, float]

    def constants(self, learner: Learner) -> dict[str, float]:
        """Return the value of each of a learner's constants: as the study states it, or its default."""
        constants = {
            name: parameter.constant
            for name, parameter in learner.constants.items()
            if parameter.constant is not None
        }
        return {
            name: self.of_design.get(name, self.from_rewards[name] if callable(value) else value)
            for name, value in constants.items()
        }


def rewards_of(trials: pd.DataFrame) -> Rewards:
    paid = trials[gives_feedback(trials)]
    chosen = np.nansum(arm_values(paid, "chosen"), axis=1) if "chosen_1" in paid else np.ones(len(paid))
    return Rewards(paid["reward"].to_numpy(float), chosen)


def find_units(trials: pd.DataFrame, design: Design | None, learners: Iterable[Learner]) -> Units:
    """Return the reward SD and the constants for one condition's trials."""
    rewards, of_design = rewards_of(trials), design.constants if design else _seen_transition(trials)
    from_rewards = {
        name: parameter.constant_for(rewards)
        for learner in (*map(Learner, BUILT_IN), Learner("rw", tuple(PARTS)), *learners)
        for name, parameter in learner.constants.items()
        if callable(parameter.constant) and name != "q0"
    }
    block_types = trials["block_type"].unique() if "block_type" in trials else [""]
    if design and any(design.task.starting_value(name) is not None for name in block_types):
        of_design["q0"] = np.nan
    return Units(rewards.sd, of_design, from_rewards | {"q0": np.nan})


def _seen_transition(trials: pd.DataFrame) -> dict[str, float]:
    """Return the observed share of common transitions, to 0.05, if it is clearly not the default."""
    seen = is_common(trials[is_answered(trials)]) if has_steps(trials) else np.empty(0)
    usual = two_step.PARAMETERS["transition"].constant
    if not len(seen) or scipy.stats.binomtest(int(seen.sum()), len(seen), usual).pvalue > 1e-4:
        return {}
    return {"transition": max(round(20 * seen.mean()) / 20, 0.5)}

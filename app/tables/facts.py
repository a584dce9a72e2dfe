"""The trial record's facts, for all rows of a table that has been read. Each rule stands here once.

| Trial                       | Scored                  | Learned from |
|-----------------------------|-------------------------|--------------|
| A free choice with feedback | Over the arms on offer  | Yes          |
| Forced                      | No                      | Yes          |
| Without feedback            | Yes                     | No           |
| Missed                      | No                      | No           |
| In a test phase             | Apart, and never fitted | No           |
"""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..tasks import all_inputs
from ..tasks.record import GRID_SIZE, TEST
from ..tasks.task import ChoiceRule
from .trial_table import arm_prefixes, per_arm

Flags = NDArray[np.bool_]


def choice_rule(trials: pd.DataFrame) -> ChoiceRule:
    return "subset" if "chosen_1" in trials else "one"


def is_grid(trials: pd.DataFrame) -> bool:
    return set(GRID_SIZE) <= set(trials)


def has_steps(trials: pd.DataFrame) -> bool:
    """Return whether each first choice leads to a state, and to a second choice there."""
    return {"state", "second_choice", "second_arms", "n_states"} <= set(trials)


def is_common(trials: pd.DataFrame) -> Flags:
    """Return whether each trial's first choice led to its usual state."""
    usual = arm_values(trials, "common_state")
    aimed_at = np.where(chosen_arms(trials, usual.shape[1]), usual, 0).sum(axis=1)
    return np.asarray(aimed_at == trials["state"].to_numpy(float))


def ratings(trials: pd.DataFrame) -> pd.Series:
    """Return the ratings that models explain, with NaN where there is none."""
    return pd.to_numeric(trials.reindex(columns=["rating"])["rating"], errors="coerce").astype(float)


def is_answered(trials: pd.DataFrame) -> Flags:
    return trials["timed_out"].to_numpy() == 0


def is_forced(trials: pd.DataFrame) -> Flags:
    return _equals(trials, "forced", 1)


def is_no_go(trials: pd.DataFrame) -> Flags:
    return is_answered(trials) & _equals(trials, "go", 0)


def is_test(trials: pd.DataFrame) -> Flags:
    return _equals(trials, "phase", TEST)


def is_free(trials: pd.DataFrame) -> Flags:
    """Return whether each trial was answered with a choice that was not forced."""
    return is_answered(trials) & ~is_forced(trials)


def is_scored(trials: pd.DataFrame) -> Flags:
    """Return whether each trial is a free choice outside a test phase."""
    return is_free(trials) & ~is_test(trials)


def gives_feedback(trials: pd.DataFrame) -> Flags:
    """Return whether each trial was answered, is not a test, and has a reward."""
    return is_answered(trials) & ~is_test(trials) & trials["reward"].notna().to_numpy()


def has_losses(trials: pd.DataFrame) -> bool:
    """Return whether the table has a column `loss` that says how much of each net reward was lost."""
    return (
        "loss" in trials and pd.api.types.is_numeric_dtype(trials["loss"]) and not (trials["loss"] < 0).any()
    )


def response_times(trials: pd.DataFrame) -> pd.Series:
    """Return the response times in milliseconds.

    A reload shows the offer again and restarts the clock, so a reloaded trial's time is NaN.
    """
    known = trials.reindex(columns=["rt_ms", "reloads"]).apply(pd.to_numeric, errors="coerce").astype(float)
    return known["rt_ms"].where((known["rt_ms"] > 0) & ~(known["reloads"] > 0))


def _equals(trials: pd.DataFrame, column: str, value: object) -> Flags:
    return (trials[column] == value).to_numpy() if column in trials else np.zeros(len(trials), bool)


def arm_values(trials: pd.DataFrame, prefix: str, arms: int | None = None) -> NDArray[np.float64]:
    """Return the columns PREFIX_1, PREFIX_2, … as a trials-by-arms array, with NaN where empty."""
    if prefix in ("x1", "x2") and is_grid(trials):
        width, height = (trials[[name]].to_numpy(float) for name in GRID_SIZE)
        rows, columns = np.divmod(
            np.arange(int((width * height).max(initial=0)) if arms is None else arms), width
        )
        return np.where(rows < height, columns if prefix == "x1" else rows, np.nan)
    names = per_arm(trials, prefix) if arms is None else [f"{prefix}_{arm}" for arm in range(1, arms + 1)]
    return trials.reindex(columns=names).to_numpy(float)


def chosen_arms(trials: pd.DataFrame, arms: int) -> Flags:
    """Return whether each arm was chosen on each trial, as a trials-by-arms array."""
    if choice_rule(trials) == "one":
        return trials["choice"].to_numpy(float)[:, None] == np.arange(1, arms + 1)
    return arm_values(trials, "chosen", arms) == 1


def count_arms(table: pd.DataFrame, rows: Flags) -> int:
    """Return the number of arms in the selected rows.

    Conditions may differ in their arms, and an arm that a condition lacks has empty columns.
    """
    if is_grid(table):
        return int(table[list(GRID_SIZE)].prod(axis=1)[rows].max()) if rows.any() else 0
    described = [
        (int(name.rpartition("_")[2]), prefix != "shown" and table[name][rows].notna().any())
        for prefix in arm_prefixes()
        for name in per_arm(table, prefix)
    ]
    named = table.reindex(columns=["choice", *per_arm(table, "offered")]).fillna(0).max(axis=1)
    if filled := [arm for arm, is_filled in described if is_filled]:
        return int(max(*filled, named[rows].max()))
    return int(max([named.max(), *(arm for arm, _ in described)]))


def offered_arms(trials: pd.DataFrame, arms: int) -> Flags:
    """Return whether each arm was on offer on each trial.

    The columns `offered_1`, … decide. Without them, a test trial offers the arms that it describes, and any
    other trial offers all arms.
    """
    described = np.zeros((len(trials), arms), bool)
    for prefix in "mean", *(arm_input.columns[0] for arm_input in all_inputs().values()):
        described |= ~np.isnan(arm_values(trials, prefix, arms))
    named = (arm_values(trials, "offered")[:, :, None] == np.arange(1, arms + 1)).any(axis=1)
    is_described = described.any(axis=1) & is_test(trials)
    offered = np.where(named.any(axis=1)[:, None], named, described | ~is_described[:, None])
    return offered | chosen_arms(trials, arms)


def played_blocks(trials: pd.DataFrame) -> NDArray[np.int64]:
    """Return each trial's block as a number that is unique across participants.

    A new block also begins where `trial` starts again, as in a second session with the same block names.
    """
    who, block, trial = (np.asarray(trials[name]) for name in ("participant", "block", "trial"))
    begins = (who[1:] != who[:-1]) | (block[1:] != block[:-1]) | (trial[1:] <= trial[:-1])
    return np.append(True, begins)[: len(trials)].cumsum()


def learning_blocks(trials: pd.DataFrame) -> NDArray[np.int64]:
    """Return the numbers of `played_blocks`, with blocks joined where learning goes on.

    A block that carries on, or has only test trials, gets the number of the block before it.
    """
    blocks = pd.Series(played_blocks(trials), trials.index)
    goes_on = is_test(trials) | _equals(trials, "carry_on", 1)
    if not goes_on.any():
        return blocks.to_numpy(np.int64)
    goes_on = pd.Series(goes_on, trials.index).groupby(blocks).transform("all")
    goes_on &= blocks != blocks.groupby(trials["participant"]).transform("first")
    return blocks.mask(goes_on).groupby(trials["participant"]).ffill().to_numpy(np.int64)


def episodes(trials: pd.DataFrame) -> NDArray[np.int64]:
    """Return each trial's episode number. An episode is a participant's context within a block."""
    blocks = pd.Series(learning_blocks(trials), trials.index)
    keys = [blocks]
    if "context" in trials:
        keys.append(trials["context"].astype(object).mask(_is_learned_together(trials, blocks), ""))
    return blocks.groupby(keys, sort=False, dropna=False).ngroup().to_numpy()


def _is_learned_together(trials: pd.DataFrame, blocks: pd.Series) -> pd.Series:
    """Return whether each trial is in a block whose contexts count as one episode.

    That is so if the contexts share no arm, and a test without a context pairs their arms anew.
    """
    has_context = trials["context"].notna() & (trials["context"] != "")
    is_transfer = ~has_context & is_test(trials)
    if not (is_transfer.any() and "offered_1" in trials):
        return is_transfer & False
    learned = trials[["context", *per_arm(trials, "offered")]].assign(block=blocks)[has_context]
    contexts = learned.melt(["block", "context"]).groupby(["block", "value"])["context"].nunique()
    return blocks.isin(blocks[is_transfer]) & ~blocks.isin(contexts[contexts > 1].index.get_level_values(0))

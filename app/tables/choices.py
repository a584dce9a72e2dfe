"""What was chosen on each trial, however the file codes it, and which trials were missed."""

import re
from string import ascii_lowercase

import numpy as np
import pandas as pd

from ..errors import PolyarmError
from .cells import MISSING, Source, as_text, readings
from .headings import PER_ARM, per_arm

MAX_ARMS = 100
MISSED = MISSING | {"miss", "missed", "missing", "timeout", "time-out", "timed out", "no response"}
LEAVE_EMPTY = "If it marks a missed trial, leave the cell empty or write NA"


def read_choices(trials: pd.DataFrame, source: Source) -> pd.DataFrame:
    """Count arms from 1, and make `timed_out` and an empty choice say the same."""
    flagged = trials["timed_out"] == 1
    if chosen := per_arm(trials, "chosen"):
        trials.loc[flagged, chosen] = np.nan
        missed = trials[chosen].isna().all(axis=1)
        _check_subsets(trials[~missed], chosen, source)
    else:
        trials = _read_single_choices(trials.assign(choice=trials["choice"].mask(flagged)), source)
        missed = trials["choice"].isna()
    tested = trials["phase"] == "test" if "phase" in trials else False
    source.refuse(
        trials["reward"].isna() & ~(missed | tested),
        "there is a choice but no reward. Give the reward, or empty the choice too if the trial was missed.",
    )
    return trials.assign(timed_out=missed.astype(int))


def _check_subsets(answered: pd.DataFrame, chosen: list[str], source: Source) -> None:
    # Conditions may differ in their number of arms, so the last columns may be empty throughout one.
    filled = answered[chosen].notna()
    in_use = filled.groupby(answered["condition"]).transform("any")
    for column in chosen:
        source.refuse(
            in_use[column] & ~filled[column],
            f"{column} is empty while other arms are not; give 0 or 1, or empty them all for a missed trial.",
        )


def _read_single_choices(trials: pd.DataFrame, source: Source) -> pd.DataFrame:
    labels = as_text(trials["choice"]).str.normalize("NFKC").str.casefold().str.rstrip(".")
    labels = labels.mask(labels.isin(MISSED))
    names = sorted(labels.dropna().unique())
    arms = max(len(per_arm(trials, prefix)) for prefix in ("mean", "x1"))
    if not any(map(readings, names)):
        if names and not (arms and _are_in_arm_order(names, arms)):
            # Nothing says which name is arm 1, so what is known about each arm cannot be used.
            trials[[column for column in trials if PER_ARM.fullmatch(column)]] = np.nan
        order = sorted(names, key=lambda name: (len(name), name))
        choices = labels.map({name: arm for arm, name in enumerate(order, 1)}).astype(float)
    else:
        choices = _count_from_one(source.numbers(labels.rename("choice")), trials, arms, source)
    source.refuse(
        choices > (arms or MAX_ARMS),
        f'choice is "{{}}", but there are at most {arms or MAX_ARMS} arms. {LEAVE_EMPTY}.',
        trials["choice"],
    )
    if not arms and choices.max() < 2:
        raise PolyarmError(
            f"{source.name}: every choice is the same, so the number of arms is unknown; "
            "add a column for each arm, named mean_1, mean_2 and so on (they may be empty)."
        )
    return trials.assign(choice=choices)


def _are_in_arm_order(names: list[str], arms: int) -> bool:
    """Whether they are A, B, C or arm1, arm2, arm3, one for each arm."""
    stem = re.sub(r"\d+$", "", names[0])
    return set(names) in (set(ascii_lowercase[:arms]), {f"{stem}{arm}" for arm in range(1, arms + 1)})


def _count_from_one(choices: pd.Series, trials: pd.DataFrame, arms: int, source: Source) -> pd.Series:
    source.refuse(
        (choices < 0) | (choices % 1 > 0),
        f'choice is "{{}}"; number the arms from 0 or 1, or name them. {LEAVE_EMPTY}.',
        choices,
    )
    zero = choices == 0
    if zero.any():
        rewards = trials["reward"].fillna(0)
        never_paid = (rewards[zero] == rewards[zero].iloc[0]).all() and rewards[zero].iloc[0] <= 0
        unflagged = trials["timed_out"].isna().all()
        if choices.max() == arms > 0 or (never_paid and unflagged and choices.max() > 1):
            source.refuse(
                zero,
                f"choice is 0, which could be an arm or a missed trial. {LEAVE_EMPTY}; "
                "if it is an arm, number the arms from 1.",
            )
        choices = choices + 1
    if not arms:
        used = np.sort(choices.dropna().unique())
        far_from_the_rest = used[np.diff(used, prepend=0) > 4]
        source.refuse(
            choices.isin(far_from_the_rest),
            f'choice is "{{}}", far above the next lowest arm. {LEAVE_EMPTY}; if it is a key code, '
            "number the arms from 1; if there are so many arms, add columns mean_1, mean_2 and so on "
            "(they may be empty).",
            trials["choice"],
        )
    return choices

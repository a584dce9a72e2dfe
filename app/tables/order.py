"""The order of each participant's trials. A learner depends on it, so nothing here is guessed."""

import pandas as pd

from ..errors import PolyarmError
from .cells import Source

SUMMARY_ROW = r"(grand )?(totals?|sum|summe|gesamt|mean|average):?"
OWN_ID = "If two people share the ID, name a column that tells them apart with --column participant=NAME"


def put_in_order(trials: pd.DataFrame, source: Source) -> pd.DataFrame:
    """Give every row a block and a trial, and sort by participant, block and trial."""
    who = trials["participant"]
    source.refuse(who == "", "participant is empty; fill it in on every row, or delete the row.")
    source.refuse(
        who.str.fullmatch(SUMMARY_ROW, case=False) & ~who.duplicated(keep=False),
        'participant is "{}", which looks like a summary of the other rows; delete the row.',
        who,
    )
    source.refuse(
        trials["condition"] != trials.groupby("participant")["condition"].transform("first"),
        f'participant "{{}}" is in a second condition. {OWN_ID}; '
        "to fit one person across conditions, add --column condition= .",
        who,
    )
    trials["block"] = source.whole_numbers(trials["block"]) if "block" in trials else 1
    if "trial" in trials:
        numbers = source.whole_numbers(trials["trial"])
        trials["trial"] = numbers + int(numbers.min() == 0)
        _check_no_trial_repeats(trials, source)
        _check_trials_restart(trials, source)
    else:
        _check_no_block_returns(trials, source)
        trials["trial"] = trials.groupby(["participant", "block"]).cumcount() + 1
    # By length first, so that 2 comes before 10.
    places = {name: place for place, name in enumerate(sorted(who.unique(), key=lambda n: (len(n), n)))}
    keys = pd.DataFrame({"place": who.map(places), "block": trials["block"], "trial": trials["trial"]})
    return trials.loc[keys.sort_values(list(keys)).index].reset_index(drop=True)


def _check_no_trial_repeats(trials: pd.DataFrame, source: Source) -> None:
    keys = trials[["participant", "block", "trial"]]
    repeats = keys.duplicated()
    if repeats.any():
        repeat = keys.loc[repeats.idxmax()]
        source.refuse(
            repeats,
            f'participant "{repeat["participant"]}" already has this trial, in row '
            f"{(keys == repeat).all(axis=1).idxmax()}. {OWN_ID}; if trials restart with each block or "
            "session, name that column with --column block=NAME; if the row is a copy, delete it.",
        )


def _check_trials_restart(trials: pd.DataFrame, source: Source) -> None:
    spans = trials.groupby(["participant", "block"])["trial"].agg(["min", "max"])
    last_before = spans.groupby("participant")["max"].shift()
    counts_on = (spans["min"] > last_before)[last_before.notna()]
    if counts_on.mean() > 0.5:
        raise PolyarmError(
            f"{source.name} has a block column, but trial counts on through the blocks. If learning carries "
            "on from block to block, add --column block= ; if it starts afresh with each block and the rows "
            "are in order, add --column trial= ."
        )


def _check_no_block_returns(trials: pd.DataFrame, source: Source) -> None:
    begins = trials["block"] != trials.groupby("participant")["block"].shift()
    source.refuse(
        begins & trials.duplicated(["participant", "block"]),
        f'participant "{{}}" returns to an earlier block. {OWN_ID}; '
        "if the rows are out of order, name the column that orders them with --column trial=NAME.",
        trials["participant"],
    )

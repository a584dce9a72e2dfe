"""The second step of a trial, in a table that has a row for each: the state, and the choice made there."""

import numpy as np
import pandas as pd

from ..errors import PolyarmError
from ..tables import facts
from ..tasks.record import MAX_SECOND_ARMS, MAX_STATES
from .cells import TableOrigin, as_label, as_number, is_among, some
from .doubts import NAME, Doubt, column
from .joint_choices import are_steps_in_order, names_state_too
from .missed import MISSED, if_missed
from .options import Reading

FEWEST_TO_TELL = 100


def is_named(trials: pd.DataFrame, reading: Reading) -> bool:
    """Return whether the table has a second step: a second choice, or a column named as the state."""
    return "second_choice" in trials or "state" in reading.roles


def with_misses_marked(
    trials: pd.DataFrame, headings: dict[str, str], reading: Reading, source: TableOrigin
) -> pd.DataFrame:
    """Return the trials, with any that was missed at its second step marked as missed altogether."""
    first, second = headings.get("choice", ""), headings.get("second_choice", "")
    if are_steps_in_order(second, first) and not reading.confirms(first):
        swapped = [column("choice", second), column("second_choice", first)]
        finding = f"By their names, {second} is the first choice and {first} the second."
        raise Doubt(finding, {"so": swapped, "not": column("confirmed", first)})
    later = trials.filter(["state", "second_choice"])
    is_blank = later.apply(lambda cells: as_label(cells).isna() | is_among(cells, [*reading.missed, *MISSED]))
    is_missed = is_blank.any(axis=1) | (trials["timed_out"] == 1)
    for name, cells in trials.filter(["choice", *later])[~is_missed].items():
        if not reading.confirms(heading := headings[str(name)]):
            _check_lowest_is_no_code(cells, heading, source)
    emptied = {name: cells.mask(is_missed) for name, cells in trials.filter(["choice"]).items()}
    return trials.assign(timed_out=is_missed.astype(int), **emptied)


def _check_lowest_is_no_code(cells: pd.Series, heading: str, source: TableOrigin) -> None:
    """Raise a doubt if a column's lowest value is rare and 0 or less, and so may mark a missed trial.

    A missed trial may keep any reward, so the rewards cannot tell.
    """
    numbers = as_number(cells)
    is_lowest = (numbers == numbers.min()) & (numbers <= 0)
    if numbers.nunique() > 2 and is_lowest.mean() < 0.5 / numbers.nunique():
        source.refuse(
            is_lowest,
            f'{heading} is "{{}}", which is far rarer than its other values.',
            cells,
            lambda code: if_missed(code) | {"it is as the others are": column("confirmed", heading)},
        )


def with_states_numbered(
    trials: pd.DataFrame, headings: dict[str, str], reading: Reading, source: TableOrigin
) -> tuple[pd.DataFrame, list[str]]:
    """Return the trials with states and second choices numbered from 1, and notes for the user.

    Each first arm's usual state is added too. The first arms are numbered already. Without a column of second
    choices, each state has one arm.
    """
    if "choice" not in trials:
        raise PolyarmError(f"{source.name}: a second step needs one first choice a trial, and not subsets.")
    answered, notes = trials[trials["timed_out"] == 0], []
    second = as_label(answered["second_choice"]) if "second_choice" in trials else answered["timed_out"]
    if "state" in trials:
        states = as_label(answered["state"])
    elif names_state_too(second):
        states = as_number(second) > 2
        notes = ["The second choices 1 and 2 were taken to be of one state, and 3 and 4 of the other."]
    else:
        finding = "A second choice needs the state in which it was made."
        raise Doubt(finding, {"a column says that": column("state", NAME)})
    states = _numbered(states, answered["participant"], [], MAX_STATES, "second states", source)
    second = _numbered(second, answered["participant"], [states], MAX_SECOND_ARMS, "arms in a state", source)
    if states.max() < 2:
        raise PolyarmError(
            f"{source.name}: every choice leads to the same state, so there is no second step."
        )
    numbered = trials.assign(
        state=states, second_choice=second, n_states=states.max(), second_arms=second.max()
    )
    numbered = numbered.assign(**_common_states(numbered))
    if not reading.confirms(state := headings.get("state") or headings["second_choice"]):
        _check_states_follow_choices(numbered.loc[answered.index], headings["choice"], state)
    transitions = pd.Series(np.where(facts.is_common(numbered), "common", "rare"), trials.index)[
        answered.index
    ]
    notes.append(f"{(transitions == 'common').mean():.0%} of first choices led to their usual state.")
    return numbered if "transition" in numbered else numbered.assign(transition=transitions), notes


def _check_states_follow_choices(answered: pd.DataFrame, choice: str, state: str) -> None:
    if len(answered) < FEWEST_TO_TELL:
        return
    overruling = {"these columns are right": column("confirmed", state)}
    if (share := facts.is_common(answered).mean()) < 1 / answered["n_states"].max() + 0.1:
        answers = {
            f"{choice} is a side, and another column says what stood there": column("flipped", NAME),
            "another column is the first choice": column("choice", NAME),
        }
        finding = (
            f"{state} hardly depends on {choice}: only {share:.0%} of first choices led to their usual state."
        )
        raise Doubt(finding, answers | overruling)
    if (np.ptp(facts.arm_values(answered, "common_state"), axis=1) == 0).mean() > 0.5:
        finding = f"Every first choice usually leads to the same {state}, as if that said common or rare."
        raise Doubt(finding, {"another column names the state": column("state", NAME)} | overruling)


def _numbered(
    labels: pd.Series, people: pd.Series, within: list[pd.Series], most: int, what: str, source: TableOrigin
) -> pd.Series:
    """Return labels as numbers from 1, over the table or, if people have their own, for each person."""
    codes = pd.Series(pd.factorize(labels, sort=True)[0], labels.index)
    overall, own = (codes.groupby([keys, *within]).rank(method="dense") for keys in (codes * 0, people))
    if own.max() > most:
        raise PolyarmError(f"{source.name} has more than {most} {what} ({some(labels.unique())}).")
    return overall if overall.max() == own.max() else own


def _common_states(trials: pd.DataFrame) -> dict[str, pd.Series]:
    """Return, for each first arm, the state to which it led most often in the block.

    Where its own transitions leave that open, it is the state to which the other arms led least often.
    """
    blocks, common = pd.Series(facts.learning_blocks(trials), trials.index), {}
    reached = pd.get_dummies(trials["state"], dtype=float)
    everyones = reached.groupby(blocks).transform("sum")
    for arm in range(1, facts.count_arms(trials, facts.is_answered(trials)) + 1):
        own = reached.mul(trials["choice"] == arm, axis=0).groupby(blocks).transform("sum")
        common[f"common_state_{arm}"] = (own - everyones / (len(trials) + 1)).idxmax(axis=1).astype(float)
    return common

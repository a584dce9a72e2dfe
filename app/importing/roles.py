"""Working the choice, the offer and the reward out of the columns that a user names for them."""

import numpy as np
import pandas as pd

from ..errors import PolyarmError
from ..tables import facts
from ..tables.trial_table import per_arm
from ..tasks.record import MAX_ARMS
from .arms import arm_labels
from .cells import TableOrigin, as_label, as_number, as_text, changes, is_among
from .doubts import NAME, Blank, Doubt, column
from .missed import MISSED, if_missed
from .options import Reading
from .places import places_in_order, places_of

NO_GO = ["0", "false", "falsch", "faux", "no", "nogo", "no-go", "no_go", "no go", "[]"]


def go_or_not(cells: pd.Series, missed: pd.Series) -> pd.Series:
    """Return go/no-go responses as choices: 1 for no-go and 2 for go. Missed trials keep their code."""
    labels = as_label(cells)
    holds_back = labels.isna() | labels.isin([*NO_GO, *MISSED])
    return cells.astype(object).where(missed, np.where(holds_back, "1", "2"))


def reward_of_winner(trials: pd.DataFrame, source: TableOrigin) -> pd.Series:
    """Return a reward of 1 where the choice is the winning arm, and 0 where it is not."""
    chosen, won = as_label(trials["choice"]), as_label(trials["winner"])
    if not (chosen == won).any():
        raise PolyarmError(f"{source.name}: the winner is never the choice; spell the arms alike in both.")
    return (chosen == won).astype(float).where(chosen.notna() & won.notna())


def net_reward(gains: pd.Series, losses: pd.Series) -> dict[str, pd.Series]:
    """Return the columns `reward`, which is the gain less the loss, and `loss`, which is positive."""
    losses = losses.abs()
    if gains.eq(0).any():  # then an empty gain is no way of writing 0
        losses = losses.mask(gains.isna() & losses.eq(0))
    return {"reward": gains.sub(losses, fill_value=0), "loss": losses}


def chosen_places(table: pd.DataFrame, headings: list[str], source: TableOrigin) -> pd.Series:
    """Return the place, from 0, of each response among the columns that have these headings."""
    labels = as_label(table["choice"])
    if not (known := places_in_order(labels, headings)) and labels.notna().any():
        raise PolyarmError(
            f"{source.name}: no position shows which of {', '.join(headings)} it stands for. Count them "
            "from 0 or from 1, or call them left and right."
        )
    places = labels.map(known)
    problem = f'position is "{{}}", which is not a place among {", ".join(headings)}.'
    source.refuse(labels.notna() & places.isna(), problem, table["choice"], if_missed)
    return places


def places_that_paid(
    table: pd.DataFrame, headings: list[str], offered: list[str], reading: Reading, source: TableOrigin
) -> pd.Series:
    """Return the place, from 0, that was chosen on each trial, where each place has a reward column.

    `headings` are those of the reward columns. `offered` has the headings of any columns that name the arms
    in the places.
    """
    is_offer = {"columns say what stood in each place": column("offered", Blank("A,B"))}
    if "choice" not in table or len(offered) not in (0, len(headings)):
        raise Doubt(f"{', '.join(headings)} need one choice a trial, among {len(headings)} places.", is_offer)
    table = table.assign(choice=table["choice"].mask(is_among(table["choice"], [*reading.missed, *MISSED])))
    chosen = as_label(table["choice"])
    if not offered and chosen.nunique() > len(headings) and not places_of(chosen, headings):
        raise Doubt(f"{', '.join(headings)} are of places, but the choice names no place.", is_offer)
    if not offered or "position" in reading.roles:
        return chosen_places(table, offered or headings, source)
    labels = arm_labels(table[["choice", *per_arm(table, "offered")]])
    holds = labels.drop(columns="choice").eq(labels["choice"], axis=0)
    if not holds.any(axis=None):
        answers = {"it is a place among them": column("position", NAME)}
        raise Doubt("The choice is never among the arms on offer.", answers)
    return pd.Series(holds.to_numpy().argmax(axis=1), table.index).where(holds.any(axis=1))


def restarts_of(cells: pd.Series, people: pd.Series) -> pd.Series:
    """Return whether learning starts afresh on each trial: where a flag is true, or where a count falls."""
    numbers = as_number(cells)
    return numbers == 1 if numbers.fillna(0).isin([0, 1]).all() else numbers.groupby(people).diff() < 0


def with_restarts(trials: pd.DataFrame, source: TableOrigin) -> pd.DataFrame:
    """Return the trials, which are in order, with a new block wherever the column `restart` says."""
    people, starts = trials["participant"], restarts_of(trials["restart"], trials["participant"])
    if not starts.any():
        raise PolyarmError(column("restart"), f": in {source.name}, it is never 1 and never falls.")
    starts = (starts | changes(trials["block"], people)) & people.duplicated()
    blocks = starts.groupby(people).cumsum() + 1
    return trials.assign(block=blocks, trial=blocks.groupby([people, blocks]).cumcount() + 1)


def offers_of_codes(trials: pd.DataFrame, arms: int, source: TableOrigin) -> dict[str, pd.Series]:
    """Return the choice and `offered_` columns. A code offers the arms that anyone chose under it."""
    codes, labels = as_label(trials["offer_code"]), arm_labels(trials[["choice"]], arms)["choice"]
    choices = as_text(trials["choice"]).groupby(labels).transform("first")
    source.refuse(codes.isna() & choices.notna(), "the code for the offer is empty; fill it in.")
    met = pd.DataFrame({"code": codes, "arm": choices}).dropna().drop_duplicates().sort_values("arm")
    places = met.groupby("code").cumcount()
    if not 0 < places.max() < MAX_ARMS:
        raise PolyarmError(column("offer_code"), f": a code must stand for 2 to {MAX_ARMS} chosen arms.")
    return {"choice": choices} | {
        f"offered_{at + 1}": codes.map(at_place.set_index("code")["arm"])
        for at, at_place in met.groupby(places)
    }


def is_flipped(cells: pd.Series, episodes: pd.Series) -> pd.Series:
    """Return 0 for a column's first value and 1 for its second.

    If the table has more than two values, they are numbered within each episode.
    """
    codes = pd.Series(pd.factorize(as_label(cells).fillna(""), sort=True)[0], cells.index)
    return codes if codes.max() < 2 else codes.groupby(episodes).rank(method="dense") - 1


def with_sides_undone(trials: pd.DataFrame, source: TableOrigin) -> pd.DataFrame:
    """Return the trials with each choice of a side turned into the arm that stood there.

    The two sides must be numbered already. The `offered_` columns then say where each arm was.
    """
    if "offered_1" in trials or "choice" not in trials or trials["choice"].max() > 2:
        raise PolyarmError(column("flipped"), ": that needs two arms, which are both always on offer.")
    answered = trials[trials["choice"].notna()]
    flips = is_flipped(answered["flipped"], pd.Series(facts.episodes(trials), trials.index)[answered.index])
    source.refuse(flips > 1, 'flipped is "{}", but two arms have only two orders.', answered["flipped"])
    flips = flips.reindex(trials.index, fill_value=0).astype(float)
    choices = trials["choice"].where(flips == 0, 3 - trials["choice"])
    return trials.assign(choice=choices, offered_1=1 + flips, offered_2=2 - flips)

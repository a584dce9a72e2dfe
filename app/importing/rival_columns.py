"""The readings in which a column that nothing reads is a block, a context, a swap of sides or an offer."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from .cells import as_label, as_number, changes
from .doubts import column
from .headings import has_word
from .order import SESSION, SHORTEST_RUN
from .roles import is_flipped, restarts_of
from .suspects import OF_THE_OUTCOME, STIMULUS, PartialTable, names_a_side
from .trying import MOST_CODES, Choices, Codes, Rival, determines, within

FEWEST_OF_A_VALUE, SHORTEST_PROBLEM, ROWS_TO_TELL = 3, 4, 500
KIND = r"types?|cond|condition|valence|set"


def rivals_of_columns(evidence: PartialTable, rows: pd.Index, plain: Choices) -> Iterator[Rival]:
    """Yield readings in which an unused column is the block, context, side swap or offer code."""
    reading = evidence.reading
    trials, episodes, arms = evidence.trials, pd.Series(plain.episode, rows), plain.offered.shape[1]
    picks_one_of_all = "choice" in trials and "offered_1" not in trials
    offers = np.unique(plain.offered, axis=0, return_inverse=True)[1].ravel()
    rewards = pd.factorize(plain.reward)[0] + 1
    stays = ~changes(pd.Series(plain.arm, rows), episodes).to_numpy()
    known = [within(plain.episode, values) for values in (rewards, plain.is_scored.astype(int), offers)]
    for name in [*evidence.unread, *evidence.levels]:
        heading, labels = evidence.heading(name), as_label(trials[name][rows]).fillna("")
        codes, changed = pd.factorize(labels)[0], changes(labels, episodes).to_numpy()
        split, ignoring = within(plain.episode, codes), column("ignore", heading)
        if name in evidence.unread and "restart" not in reading.columns:
            yield from _as_restart(trials, name, rows, plain)
        restates = changed.any() and (
            determines(split, plain.arm) or any(determines(k, codes) for k in known)
        )
        is_odd_cell = 0 < len(codes) - np.bincount(codes).max() < FEWEST_OF_A_VALUE
        if split.max() >= len(rows) / 2 or restates or is_odd_cell:
            continue
        is_named = name in evidence.unread and not has_word(name, OF_THE_OUTCOME) and not names_a_side(name)
        is_named &= not determines(within(split, plain.arm), rewards)  # as an outcome drawn beforehand does
        is_cue = has_word(name, STIMULUS) or (has_word(name, KIND) and changed.mean() > 1 / SHORTEST_RUN)
        is_session = has_word(name, SESSION) and not has_word(name, f"{OF_THE_OUTCOME}|score|total|type")
        in_runs = split.max() == plain.episode.max() + changed.sum() and "context" not in trials
        has_own_arms = (
            changed.any() and picks_one_of_all and determines(within(plain.episode, plain.arm), codes)
        )
        offered = _chosen_under(split, plain.arm, arms)[split] if has_own_arms else plain.offered
        if has_own_arms and pd.Series(offered.sum(axis=1)).groupby(codes).max().min() < 2:
            continue  # as with `correct`, a value stands for one arm
        role = "block" if in_runs or is_session else "context"
        if changed.any() and reading.columns.get(role) != "":
            seems = (
                "learning may start afresh there"
                if role == "block"
                else "each value seems to be a problem that is learned by itself"
            )
            yield Rival(
                f"{heading} changes within a participant's block, and {seems}.",
                [column(role, ",".join(filter(None, [evidence.heading(role), heading])))],
                ignoring,
                plain._replace(episode=split, offered=offered),
                is_suspect=is_named and is_cue,
                is_presumed=is_session,
                is_open=in_runs and changed.mean() <= 1 / SHORTEST_RUN,
                cost=_surprise(codes, within(plain.person, np.roll(codes, 1))) if has_own_arms else None,
                may_follow_choice=role == "context"
                and not has_own_arms
                and changed[stays].sum() < 0.15 * changed.mean() * stays.sum(),
            )
        if not picks_one_of_all or has_own_arms:
            continue
        if arms == 2 and "flipped" not in reading.columns and changed.any():
            if (flips := is_flipped(labels, episodes)).max() == 1:
                finding = f"The choice seems to be a side, and the two arms change sides with {heading}."
                sides = plain._replace(arm=plain.arm ^ flips.to_numpy(int))
                yield Rival(finding, [column("flipped", heading)], ignoring, sides)
        elif arms > 2 and not ("offer_code" in reading.columns or reading.arms) and codes.max() < MOST_CODES:
            yield from _as_offer_code(trials, name, heading, labels, plain)


def _as_restart(trials: pd.DataFrame, name: str, rows: pd.Index, plain: Choices) -> Iterator[Rival]:
    """Yield a reading in which a column marks each new problem, if it is a rare flag or a count."""
    own = trials[trials["participant"].isin(trials["participant"][rows])]
    steps = as_number(own[name][:ROWS_TO_TELL]).diff()
    if not ((steps == 1).mean() > 0.7 or as_number(own[name][:ROWS_TO_TELL]).fillna(0).isin([0, 1]).all()):
        return
    starts = restarts_of(own[name], own["participant"])
    split = within(plain.episode, starts.cumsum()[rows].to_numpy())
    gaps = np.diff(np.flatnonzero(starts))
    if split.max() > plain.episode.max() and len(gaps) and np.quantile(gaps, 0.1) >= SHORTEST_PROBLEM:
        finding = f"{name} seems to mark the first trial of each new problem, where learning starts afresh."
        restarting = plain._replace(episode=split)
        yield Rival(finding, [column("restart", name)], column("ignore", name), restarting, is_open=True)


def _as_offer_code(
    trials: pd.DataFrame, name: str, heading: str, labels: pd.Series, plain: Choices
) -> Iterator[Rival]:
    choices, episodes = trials["choice"].dropna(), pd.Series(plain.episode, labels.index)
    codes = pd.Series(pd.factorize(as_label(trials[name][choices.index]))[0], choices.index)
    if codes.min() < 0:
        return
    offers = _chosen_under(codes.to_numpy(), choices.to_numpy(int) - 1, plain.offered.shape[1])
    if offers.sum(axis=1).min() > 1 and not offers.all():
        offered = offers[codes[labels.index]]
        # A column that follows from the choice changes when that does.
        changed, switched = (
            changes(column[labels.index], episodes).to_numpy(int) for column in (codes, choices)
        )
        follows = _surprise(changed, changed * 0) - _surprise(changed, switched)
        yield Rival(
            f"Each value of {heading} seems to stand for an offer of only some of the arms.",
            [column("offer_code", heading)],
            column("offer_code"),
            plain._replace(offered=offered),
            is_presumed=(offered.sum(axis=1).astype(str) == labels).all(),  # it counts the arms
            cost=follows + 2 * (~offers).sum(),
        )


def _chosen_under(codes: Codes, chosen: Codes, arms: int) -> np.ndarray:
    offers = np.zeros((codes.max() + 1, arms), bool)
    offers[codes, chosen] = True
    return offers


def _surprise(codes: Codes, given: Codes) -> float:
    """Return the negative log likelihood of `codes`, from their frequencies for each value of `given`."""
    both = within(given, codes)
    return -np.log(np.bincount(both)[both] / np.bincount(given)[given]).sum()

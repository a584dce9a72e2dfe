"""Other readings of a table: an unread column has a role, or a read one means something else."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ..errors import Option
from ..tables.trial_table import per_arm
from .arms import arm_labels
from .cells import as_label, as_name, as_number, changes, some
from .doubts import column
from .headings import MIRRORED, has_word
from .order import SESSION, SHORTEST_RUN
from .places import SIDES, at_places, places_in_order, places_of, places_on_screen
from .roles import is_flipped, restarts_of
from .suspects import OF_THE_OUTCOME, STIMULUS, PartialTable, names_a_side
from .trying import MOST_CODES, Choices, Codes, Rival, determines, within

FEWEST_OF_A_VALUE, SHORTEST_PROBLEM, ROWS_TO_TELL = 3, 4, 500
KIND = r"types?|cond|condition|valence|set"


def rivals_of_columns(partial: PartialTable, rows: pd.Index, plain: Choices) -> Iterator[Rival]:
    """Yield readings in which an unused column is the block, context, side swap or offer code."""
    reading = partial.reading
    trials, episodes, arms = partial.trials, pd.Series(plain.episode, rows), plain.offered.shape[1]
    picks_one_of_all = "choice" in trials and "offered_1" not in trials
    offers = np.unique(plain.offered, axis=0, return_inverse=True)[1].ravel()
    rewards = pd.factorize(plain.reward)[0] + 1
    stays = ~changes(pd.Series(plain.arm, rows), episodes).to_numpy()
    known = [within(plain.episode, values) for values in (rewards, plain.is_scored.astype(int), offers)]
    for name in [*partial.unread, *partial.levels]:
        heading, labels = partial.heading(name), as_label(trials[name][rows]).fillna("")
        codes, changed = pd.factorize(labels)[0], changes(labels, episodes).to_numpy()
        split, ignoring = within(plain.episode, codes), column("ignore", heading)
        if name in partial.unread and "restart" not in reading.columns:
            yield from _as_restart(trials, name, rows, plain)
        restates = changed.any() and (
            determines(split, plain.arm) or any(determines(k, codes) for k in known)
        )
        is_odd_cell = 0 < len(codes) - np.bincount(codes).max() < FEWEST_OF_A_VALUE
        if split.max() >= len(rows) / 2 or restates or is_odd_cell:
            continue
        is_named = name in partial.unread and not has_word(name, OF_THE_OUTCOME) and not names_a_side(name)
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
                [column(role, ",".join(filter(None, [partial.heading(role), heading])))],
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


def rivals_of_roles(partial: PartialTable, rows: pd.Index, plain: Choices) -> Iterator[Rival]:
    """Yield readings in which the blocks, rewards or choices mean something other than was assumed."""
    if "block" not in partial.reading.columns and "restart" not in partial.reading.roles:
        yield from _without_blocks(partial, rows, plain)
    if "choice" in partial.trials:
        yield from _of_rewards(partial, rows, plain) if partial.is_in_doubt("reward") else ()
        if "position" in partial.reading.roles:
            yield from _from_the_other_side(partial, rows, plain)
        elif not ("offered_1" in partial.trials or "offered" in partial.reading.columns):
            yield from _as_places(partial, rows, plain)


def _without_blocks(partial: PartialTable, rows: pd.Index, plain: Choices) -> Iterator[Rival]:
    trials = partial.trials.loc[rows]
    contexts = pd.factorize(trials["context"])[0] if "context" in trials else plain.person
    unbroken = within(plain.person, contexts)
    if unbroken.max() >= plain.episode.max():
        return
    counts_on = (trials["trial"].diff() > 0)[changes(trials["block"], trials["participant"])].mean() > 0.5
    # Names such as stable and volatile may be of one game's phases, unless each counts its own trials.
    are_phases = trials["block"].dtype.kind not in "iuf" and "trial" not in partial.headings
    blocks = f"one block to the next ({some(trials['block'].unique(), 4)})"
    yield Rival(
        f"Learning may go on from {blocks}{', and trial counts on' if counts_on else ''}.",
        [column("block")],
        column("block", partial.heading("block")),
        plain._replace(episode=unbroken),
        is_presumed=counts_on or are_phases,
        is_open=True,
    )


def _of_rewards(partial: PartialTable, rows: pd.Index, plain: Choices) -> Iterator[Rival]:
    """Yield other readings of the reward: empty as 0, places reversed, a loss, or the winning arm."""
    reading, heading, confirming = partial.reading, partial.heading("reward"), partial.confirming("reward")
    if not reading.roles.isdisjoint(["winner", "loss"]):
        return
    is_empty = np.isnan(plain.reward) & plain.is_scored
    amounts = np.unique(plain.reward[~np.isnan(plain.reward)])
    if is_empty.any() and 0 not in amounts:
        yield Rival(
            f"{heading} is {some(f'{amount:g}' for amount in amounts[:4])} or empty, and never 0. An empty "
            "cell seems to be a reward of 0, rather than a trial without feedback.",
            [Option("reward_code", value="=0")],
            confirming,
            plain._replace(reward=np.where(is_empty, 0, plain.reward)),
            is_presumed=len(amounts) == 1 or (amounts.min() > 0 and is_empty.mean() > 0.2),
            is_open=True,
        )
    if MIRRORED in partial.cells:
        headings, labels = heading.split(","), as_label(partial.cells["choice"][rows])
        yield Rival(
            f"The rewards of the places were taken in the order {heading}. It may be the other way round.",
            [column("reward", ",".join(headings[::-1]))],
            confirming,
            plain._replace(reward=_mirrored_rewards(partial, rows, plain)),
            is_presumed="offered_1" not in partial.trials and not places_of(labels, headings),
            is_open=True,
        )
        return
    if not ((plain.reward < 0).any() or reading.reward_code):
        finding = f"People avoid the arms with a high {heading}, so it seems to be a loss, such as a shock."
        advice = [column("reward"), column("loss", heading)]
        yield Rival(finding, advice, confirming, plain._replace(reward=-plain.reward), is_open=True)
    chosen, won = (as_label(partial.cells[name][rows]) for name in ("choice", "reward"))
    if won.dropna().isin(chosen).all() and not reading.reward_code:
        rewards = np.where(np.isnan(plain.reward), np.nan, chosen == won)
        finding = f"{heading} seems to name the arm that won, and not what was paid."
        advice = [column("winner", heading), *([column("reward")] if "reward" in reading.columns else [])]
        yield Rival(finding, advice, confirming, plain._replace(reward=rewards), is_open=True)


def _mirrored_rewards(partial: PartialTable, rows: pd.Index, plain: Choices) -> np.ndarray:
    """Return each trial's reward as it would be if the places' reward columns were in reverse order."""
    cells = partial.cells.loc[rows]
    known = dict(zip(as_label(cells["reward"]), plain.reward, strict=True))
    return as_label(cells[MIRRORED]).map(known).fillna(as_number(cells[MIRRORED])).to_numpy(float)


def _as_places(partial: PartialTable, rows: pd.Index, plain: Choices) -> Iterator[Rival]:
    """Yield readings in which the choice is a place among columns that name the arms on offer."""
    trials, episodes = partial.trials.loc[rows], pd.Series(plain.episode, rows)
    chosen = as_label(partial.cells["choice"][rows])
    for names in places_on_screen(trials[partial.unread].apply(as_name), episodes):
        is_named, labels = all(map(names_a_side, names)), arm_labels(trials[names])
        if len(names) != plain.offered.shape[1]:
            continue
        shown = pd.factorize(labels.fillna("").to_numpy().ravel())[0]
        shown = pd.Series(shown).groupby(plain.episode.repeat(len(names))).rank(method="dense")
        shown = shown.to_numpy(int).reshape(-1, len(names)) - 1
        if shown.max() < (1 if is_named else 2) or shown.max() >= MOST_CODES:
            continue  # two arms on two sides are a change of sides
        offered = (shown[:, :, None] == np.arange(shown.max() + 1)).any(axis=1)
        moves = changes(labels[names[0]], episodes).mean() > 1 / SHORTEST_RUN
        finding = (
            f"{' and '.join(names)} seem to name the arms on offer, and the choice to be a place among them."
        )
        for order, its_shown in (names, shown), (names[::-1], shown[:, ::-1]):
            places = chosen.map(places_in_order(chosen, order))
            picked = its_shown[
                np.arange(len(rows)), places.to_numpy(int) if places.notna().all() else plain.arm
            ]
            advice = [column("offered", ",".join(order)), column("position", partial.heading("choice"))]
            advice += [column("choice")] if "choice" in partial.reading.columns else []
            placed = plain._replace(arm=picked, offered=offered)
            yield Rival(finding, advice, column("offered"), placed, (is_named or moves) and shown.max() > 1)
            if any(label.removeprefix("arrow") in SIDES for label in chosen.unique()):
                break  # a word says which side it is


def _from_the_other_side(partial: PartialTable, rows: pd.Index, plain: Choices) -> Iterator[Rival]:
    """Yield a reading in which the positions count from the last column of the offer."""
    places, heading = per_arm(partial.trials, "offered"), partial.heading("choice")
    headings = [partial.heading(name) for name in places]
    labels = as_label(partial.cells["choice"][rows])
    known = places_in_order(labels, headings)
    shown = partial.trials.loc[rows, places[::-1]]
    if known != places_in_order(labels, headings[::-1]) or partial.reading.confirms(heading):
        return
    picked = at_places(shown, labels.map(known))
    if picked.notna().all():
        first = min(known, key=known.__getitem__)
        advice = [column("offered", ",".join(headings[::-1]))]
        mirrored = plain._replace(arm=picked.to_numpy(int) - 1)
        if MIRRORED in partial.cells:
            advice.append(column("reward", ",".join(partial.heading("reward").split(",")[::-1])))
            mirrored = mirrored._replace(reward=_mirrored_rewards(partial, rows, plain))
        yield Rival(
            f'{heading} was read with "{first}" for {headings[known[first]]}. It may be the other way round.',
            advice,
            column("confirmed", heading),
            mirrored,
            is_presumed=not places_of(labels, headings) and partial.trials[places].max(axis=None) > 2,
            is_open=True,
        )

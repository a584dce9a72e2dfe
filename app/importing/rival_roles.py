"""The readings in which the blocks, the rewards or the choices mean something else than was assumed."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ..errors import Option
from ..tables.trial_table import per_arm
from .arms import arm_labels
from .cells import as_label, as_name, as_number, changes, some
from .doubts import column
from .headings import MIRRORED
from .order import SHORTEST_RUN
from .places import SIDES, at_places, places_in_order, places_of, places_on_screen
from .suspects import PartialTable, names_a_side
from .trying import MOST_CODES, Choices, Rival, within


def rivals_of_roles(evidence: PartialTable, rows: pd.Index, plain: Choices) -> Iterator[Rival]:
    """Yield readings in which the blocks, rewards or choices mean something other than was assumed."""
    if "block" not in evidence.reading.columns and "restart" not in evidence.reading.roles:
        yield from _without_blocks(evidence, rows, plain)
    if "choice" in evidence.trials:
        yield from _of_rewards(evidence, rows, plain) if evidence.is_in_doubt("reward") else ()
        if "position" in evidence.reading.roles:
            yield from _from_the_other_side(evidence, rows, plain)
        elif not ("offered_1" in evidence.trials or "offered" in evidence.reading.columns):
            yield from _as_places(evidence, rows, plain)


def _without_blocks(evidence: PartialTable, rows: pd.Index, plain: Choices) -> Iterator[Rival]:
    trials = evidence.trials.loc[rows]
    contexts = pd.factorize(trials["context"])[0] if "context" in trials else plain.person
    unbroken = within(plain.person, contexts)
    if unbroken.max() >= plain.episode.max():
        return
    counts_on = (trials["trial"].diff() > 0)[changes(trials["block"], trials["participant"])].mean() > 0.5
    # Names such as stable and volatile may be of one game's phases, unless each counts its own trials.
    are_phases = trials["block"].dtype.kind not in "iuf" and "trial" not in evidence.headings
    blocks = f"one block to the next ({some(trials['block'].unique(), 4)})"
    yield Rival(
        f"Learning may go on from {blocks}{', and trial counts on' if counts_on else ''}.",
        [column("block")],
        column("block", evidence.heading("block")),
        plain._replace(episode=unbroken),
        is_presumed=counts_on or are_phases,
        is_open=True,
    )


def _of_rewards(evidence: PartialTable, rows: pd.Index, plain: Choices) -> Iterator[Rival]:
    """Yield other readings of the reward: empty as 0, places reversed, a loss, or the winning arm."""
    reading, heading, confirming = evidence.reading, evidence.heading("reward"), evidence.confirming("reward")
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
    if MIRRORED in evidence.cells:
        headings, labels = heading.split(","), as_label(evidence.cells["choice"][rows])
        yield Rival(
            f"The rewards of the places were taken in the order {heading}. It may be the other way round.",
            [column("reward", ",".join(headings[::-1]))],
            confirming,
            plain._replace(reward=_mirrored_rewards(evidence, rows, plain)),
            is_presumed="offered_1" not in evidence.trials and not places_of(labels, headings),
            is_open=True,
        )
        return
    if not ((plain.reward < 0).any() or reading.reward_code):
        finding = f"People avoid the arms with a high {heading}, so it seems to be a loss, such as a shock."
        advice = [column("reward"), column("loss", heading)]
        yield Rival(finding, advice, confirming, plain._replace(reward=-plain.reward), is_open=True)
    chosen, won = (as_label(evidence.cells[name][rows]) for name in ("choice", "reward"))
    if won.dropna().isin(chosen).all() and not reading.reward_code:
        rewards = np.where(np.isnan(plain.reward), np.nan, chosen == won)
        finding = f"{heading} seems to name the arm that won, and not what was paid."
        advice = [column("winner", heading), *([column("reward")] if "reward" in reading.columns else [])]
        yield Rival(finding, advice, confirming, plain._replace(reward=rewards), is_open=True)


def _mirrored_rewards(evidence: PartialTable, rows: pd.Index, plain: Choices) -> np.ndarray:
    """Return each trial's reward as it would be if the places' reward columns were in reverse order."""
    cells = evidence.cells.loc[rows]
    known = dict(zip(as_label(cells["reward"]), plain.reward, strict=True))
    return as_label(cells[MIRRORED]).map(known).fillna(as_number(cells[MIRRORED])).to_numpy(float)


def _as_places(evidence: PartialTable, rows: pd.Index, plain: Choices) -> Iterator[Rival]:
    """Yield readings in which the choice is a place among columns that name the arms on offer."""
    trials, episodes = evidence.trials.loc[rows], pd.Series(plain.episode, rows)
    chosen = as_label(evidence.cells["choice"][rows])
    for names in places_on_screen(trials[evidence.unread].apply(as_name), episodes):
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
            advice = [column("offered", ",".join(order)), column("position", evidence.heading("choice"))]
            advice += [column("choice")] if "choice" in evidence.reading.columns else []
            placed = plain._replace(arm=picked, offered=offered)
            yield Rival(finding, advice, column("offered"), placed, (is_named or moves) and shown.max() > 1)
            if any(label.removeprefix("arrow") in SIDES for label in chosen.unique()):
                break  # a word says which side it is


def _from_the_other_side(evidence: PartialTable, rows: pd.Index, plain: Choices) -> Iterator[Rival]:
    """Yield a reading in which the positions count from the last column of the offer."""
    places, heading = per_arm(evidence.trials, "offered"), evidence.heading("choice")
    headings = [evidence.heading(name) for name in places]
    labels = as_label(evidence.cells["choice"][rows])
    known = places_in_order(labels, headings)
    shown = evidence.trials.loc[rows, places[::-1]]
    if known != places_in_order(labels, headings[::-1]) or evidence.reading.confirms(heading):
        return
    picked = at_places(shown, labels.map(known))
    if picked.notna().all():
        first = min(known, key=known.__getitem__)
        advice = [column("offered", ",".join(headings[::-1]))]
        mirrored = plain._replace(arm=picked.to_numpy(int) - 1)
        if MIRRORED in evidence.cells:
            advice.append(column("reward", ",".join(evidence.heading("reward").split(",")[::-1])))
            mirrored = mirrored._replace(reward=_mirrored_rewards(evidence, rows, plain))
        yield Rival(
            f'{heading} was read with "{first}" for {headings[known[first]]}. It may be the other way round.',
            advice,
            column("confirmed", heading),
            mirrored,
            is_presumed=not places_of(labels, headings) and evidence.trials[places].max(axis=None) > 2,
            is_open=True,
        )

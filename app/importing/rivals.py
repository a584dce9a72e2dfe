"""Other ways to read a table, each tried on its choices. One that explains them clearly better is a doubt.

A column that follows from the choice, such as `correct`, also "explains" it. So a rival must gain through
learning from rewards too, which such a column cannot bring about.
"""

from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..errors import Option
from ..tables import facts
from . import delta_rule
from .cells import as_label, changes
from .delta_rule import Choices, Codes, Fit
from .doubts import Doubt, column
from .headings import has_word
from .options import Reading
from .order import SESSION, SHORTEST_RUN
from .roles import is_flipped, places_of
from .suspects import OF_THE_OUTCOME, STIMULUS, Evidence, names_a_side, places_on_screen

SAMPLE = 8000
"""Trials times arms. More add time, and little certainty."""
TRIALS_A_PERSON = 300
TOO_FEW_TO_TELL = 150
KIND = r"types?|cond|condition|valence|set"
MOST_CODES = 100


class Rival(NamedTuple):
    finding: str
    advice: list[Option]
    overruling: Option
    choices: Choices
    is_suspect: bool = False
    """Whether names speak for it, which decides where there are too few choices to."""
    is_presumed: bool = False
    """Whether it stands unless the choices speak against it."""
    cost: float | None = None
    """For a rival that narrows the offer, and so owes nothing to rewards: what it gains for free."""


def check_rivals(evidence: Evidence, reading: Reading) -> None:
    rows, plain = _sample(evidence.trials)
    if not len(rows):
        return
    scored = plain.is_scored.sum() if "choice" in evidence.trials else 0
    base = delta_rule.fit(plain) if scored else Fit(0, 0)
    clear = 8 + 2 * np.sqrt(plain.person.max() + 1)  # each person's best fit gains a little by chance
    standing: list[tuple[float, Rival]] = []
    for rival in chain(
        _of_columns(evidence, rows, plain, reading), _of_table(evidence, rows, plain, reading)
    ):
        gain, of_rewards = np.subtract(delta_rule.fit(rival.choices) if scored else base, base)
        earned = min(gain, of_rewards) if rival.cost is None else gain - rival.cost
        is_presumed = rival.is_presumed or (rival.is_suspect and scored < TOO_FEW_TO_TELL)
        if (gain if rival.is_suspect else earned) > clear or (is_presumed and gain > -clear):
            standing.append((round(gain + 2 * max(of_rewards, 0), 1), rival))
    if not standing:
        return
    best, *others = (rival for _, rival in sorted(standing, key=lambda each: -each[0]))
    twins = [each for each in others if each.advice[0].key == best.advice[0].key != "block"][:2]
    answers: dict[str, Option | list[Option]] = {"so": best.advice}
    answers |= {f"it is rather {each.advice[0].value}": each.advice for each in twins}
    # Or a column that says the same would be asked about next.
    ignored = dict.fromkeys(
        str(each.overruling.value) for each in (best, *others) if each.overruling.key == "ignore"
    )
    answers["not"] = (
        column("ignore", ",".join(ignored)) if best.overruling.key == "ignore" else best.overruling
    )
    raise Doubt(best.finding, answers)


def _sample(trials: pd.DataFrame) -> tuple[pd.Index, Choices]:
    """The first answered trials of people from all over the table."""
    trials = trials.assign(episode=facts.episodes(trials))[facts.is_answered(trials)]
    arms = max(facts.count_arms(trials, np.ones(len(trials), bool)), 2) if len(trials) else 2
    people, most = trials.groupby("participant", sort=False), max(SAMPLE // arms, 1000)
    is_early = people.cumcount() < max(TRIALS_A_PERSON, min(most // max(people.ngroups, 1), 1000))
    taken = np.linspace(0, people.ngroups - 1, int(people.ngroups * most / max(is_early.sum(), most)) or 1)
    trials = trials[is_early & people.ngroup().isin(taken.round())]
    return trials.index, Choices(
        pd.factorize(trials["participant"])[0],
        pd.factorize(trials["episode"])[0],
        facts.chosen_arms(trials, arms).argmax(axis=1),
        trials["reward"].where(facts.gives_feedback(trials)).to_numpy(float),
        facts.offered_arms(trials, arms),
        facts.is_scored(trials),
    )


def _within(groups: Codes, codes: Codes) -> Codes:
    return pd.factorize(groups * (codes.max() + 1) + codes)[0]


def _determines(codes: Codes, others: Codes) -> bool:
    """Whether each of the codes goes with only one of the others."""
    return len(np.unique(_within(codes, others))) == len(np.unique(codes))


def _of_columns(evidence: Evidence, rows: pd.Index, plain: Choices, reading: Reading) -> Iterator[Rival]:
    """Each column of few values as the block, the context, a change of sides, or a code for the offer."""
    trials, episodes, arms = evidence.trials, pd.Series(plain.episode, rows), plain.offered.shape[1]
    picks_one_of_all = "choice" in trials and "offered_1" not in trials
    offers = np.unique(plain.offered, axis=0, return_inverse=True)[1].ravel()
    rewards = pd.factorize(plain.reward)[0] + 1
    known = [_within(plain.episode, each) for each in (rewards, plain.is_scored.astype(int), offers)]
    for name in [*evidence.unread, *evidence.levels]:
        heading, labels = evidence.heading(name), as_label(trials[name][rows]).fillna("")
        codes, changed = pd.factorize(labels)[0], changes(labels, episodes).to_numpy()
        split, ignoring = _within(plain.episode, codes), column("ignore", heading)
        restates = changed.any() and (
            _determines(split, plain.arm) or any(_determines(k, codes) for k in known)
        )
        if split.max() >= len(rows) / 2 or restates:
            continue
        is_named = name in evidence.unread and not has_word(name, OF_THE_OUTCOME) and not names_a_side(name)
        is_cue = has_word(name, STIMULUS) or (has_word(name, KIND) and changed.mean() > 1 / SHORTEST_RUN)
        is_session = has_word(name, SESSION) and not has_word(name, f"{OF_THE_OUTCOME}|score|total|type")
        in_runs = split.max() == plain.episode.max() + changed.sum() and "context" not in trials
        has_own_arms = (
            changed.any() and picks_one_of_all and _determines(_within(plain.episode, plain.arm), codes)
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
                is_named and is_cue,
                is_session,
                _surprise(codes, _within(plain.person, np.roll(codes, 1))) if has_own_arms else None,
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
    """The NLL of the codes, from how often each goes with what is given."""
    both = _within(given, codes)
    return -np.log(np.bincount(both)[both] / np.bincount(given)[given]).sum()


def _of_table(evidence: Evidence, rows: pd.Index, plain: Choices, reading: Reading) -> Iterator[Rival]:
    """No blocks; the outcome as a loss, or as the winner's name; and the choice as a place on the screen."""
    trials, episodes = evidence.trials.loc[rows], pd.Series(plain.episode, rows)
    unbroken = _within(
        plain.person, pd.factorize(trials["context"])[0] if "context" in trials else plain.person
    )
    if "block" not in reading.columns and unbroken.max() < plain.episode.max():
        counts_on = (trials["trial"].diff() > 0)[changes(trials["block"], trials["participant"])].mean() > 0.5
        yield Rival(
            f"Learning seems to go on from block to block{', and trial counts on' if counts_on else ''}.",
            [column("block")],
            column("block", evidence.heading("block")),
            plain._replace(episode=unbroken),
            is_presumed=counts_on,
        )
    if "choice" not in trials:
        return
    cells = evidence.cells.loc[rows]
    if evidence.doubts_reward:
        heading = evidence.heading("reward")
        if not (plain.reward < 0).any():
            finding = (
                f"People avoid the arms with a high {heading}, so it seems to be a loss, such as a shock."
            )
            advice = [column("reward"), column("loss", heading)]
            yield Rival(finding, advice, column("reward", heading), plain._replace(reward=-plain.reward))
        chosen, won = as_label(cells["choice"]), as_label(cells["reward"])
        if won.dropna().isin(chosen).all():
            rewards = np.where(np.isnan(plain.reward), np.nan, chosen == won)
            finding = f"{heading} seems to name the arm that won, and not what was paid."
            advice = [column("winner", heading), *([column("reward")] if "reward" in reading.columns else [])]
            yield Rival(finding, advice, column("reward", heading), plain._replace(reward=rewards))
    if "offered_1" in trials or "offered" in reading.columns:
        return
    for names in places_on_screen(trials[evidence.unread].apply(as_label), episodes):
        chosen = as_label(cells["choice"])
        places = chosen.map(places_of(chosen, names))
        is_named = all(map(names_a_side, names))
        if len(names) != plain.offered.shape[1]:
            continue
        shown = pd.factorize(trials[names].apply(as_label).fillna("").to_numpy().ravel())[0]
        shown = pd.Series(shown).groupby(plain.episode.repeat(len(names))).rank(method="dense")
        shown = shown.to_numpy(int).reshape(-1, len(names)) - 1
        if shown.max() < (1 if is_named else 2) or shown.max() >= MOST_CODES:
            continue  # two arms on two sides are a change of sides
        offered = (shown[:, :, None] == np.arange(shown.max() + 1)).any(axis=1)
        picked = shown[np.arange(len(rows)), places.to_numpy(int) if places.notna().all() else plain.arm]
        finding = (
            f"{' and '.join(names)} seem to name the arms on offer, and the choice to be a place among them."
        )
        advice = [column("offered", ",".join(names)), column("position", evidence.heading("choice"))]
        if "choice" in reading.columns:
            advice.append(column("choice"))
        placed = plain._replace(arm=picked, offered=offered)
        yield Rival(finding, advice, column("offered"), placed, is_suspect=is_named and shown.max() > 1)

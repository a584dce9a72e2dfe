"""Which column could be the choice or the reward, where the table does not say or the one named fails.

Each candidate is tried on the trials, by how much of the choices a delta rule explains from the rewards.
One is advised only if it is far ahead of every other, and its name agrees. Otherwise they are listed.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations, product

import numpy as np
import pandas as pd

from ..errors import Option
from ..tables.trial_table import is_ours
from .cells import as_label, as_name, as_number, changes, some
from .doubts import NAME, Doubt, column
from .headings import columns_in_words, has_word, words
from .joint_choices import JointChoice, joint_choices
from .places import SIDES, at_places, places_in_order, places_on_screen
from .screens import LOSS
from .trying import (
    SAMPLE,
    Fit,
    choices_of,
    clear_gain,
    determines,
    fit_delta_rule,
    is_same_partition,
    sample_rows,
    within,
)

LIKELY = {
    "choice": ["choice|chosen|wahl", "resp|response|action|deck|arm|pick|selected", "keys?|button|side"],
    "reward": ["rewards?|outcome|payoff", "points|gain|win|won|feedback|money|punkte", "score"],
}
UNLIKELY = (
    "corr|correct|best|optimal|acc|accuracy|rt|time|onset|duration|started|stopped|type|prev|previous|last"
    "|switch|unchosen|unobserved|total|cum|cumulative|p|prob|probability|left|right"
)
UNNAMED = 3
"""The rank of a heading that suggests nothing."""
MOST_TRIED, MOST_LISTED, MOST_PAIRED = 60, 6, 12
PLACEBO_LAG = 7
LEAD = 0.25
"""The share of its gain by which a candidate must be ahead of the next."""


@dataclass(frozen=True, eq=False)
class Candidate:
    """A column, or several that are read together, as the choice or as the reward."""

    heading: str
    options: list[Option]
    cells: pd.Series
    """A choice's labels, or a reward's numbers. They are NaN on the rows of other screens."""
    examples: str = ""
    rank: int = UNNAMED
    """How strongly its name suggests the role, from 0."""
    is_literal: bool = True
    """Whether the cells are the column's own, rather than its words coded or its sign turned."""
    gain: float = 0


class Contest:
    """The candidates for the choice and for the reward, tried on a sample of a table's rows."""

    def __init__(self, table: pd.DataFrame, roles: list[str]) -> None:
        """Rank the candidates for each of `roles`. The table's own column is used for any other role."""
        rows = table.loc[sample_rows(table["participant"], 3 * SAMPLE, 1000)]
        self.keys = rows.filter(["participant", "block", "context"]).apply(as_label).fillna("")
        self.episodes = self.keys.groupby(list(self.keys), sort=False).ngroup().to_numpy()
        self.clear = clear_gain(self.keys["participant"].nunique())
        self.cells = {name: as_name(cells) for name, cells in rows.items()}
        self.columns = {name: cells for name, cells in self.cells.items() if not is_ours(name)}
        finders = {"choice": self._choices, "reward": self._rewards}
        found = {
            role: sorted(finders[role](), key=lambda candidate: candidate.rank)[:MOST_TRIED] for role in roles
        }
        for role, read in ("choice", as_label), ("reward", as_number):
            if role not in roles and role in rows:
                found[role] = [Candidate(role, [], read(rows[role]), rank=0)]
        if "reward" in found and "reward" not in roles:  # it may be a loss
            found["reward"].append(replace(found["reward"][0], cells=-found["reward"][0].cells))
        self.ranked = {role: found[role] for role in roles}
        self.is_partner_named = False
        """Whether the candidates for each role were tried with a column that is named like the other."""
        choices, rewards = found.get("choice", []), found.get("reward", [])
        if not (choices and rewards):
            return
        choices += self._choices_by_place(choices) if "choice" in roles else []
        choice, reward = self._best_pair(choices, rewards)
        choices += self._choices_by_swap(choices, reward) if "choice" in roles else []
        self.is_partner_named = len(roles) == 1 or max(choice.rank, reward.rank) < UNNAMED
        if "reward" in roles:
            rewards += self._rewards_by_place(rewards, choice)
            self.ranked["reward"] = _by_gain(
                [replace(tried, gain=self._gain(choice, tried)) for tried in rewards]
            )
        if "choice" in roles:
            self.ranked["choice"] = _by_gain(
                [replace(tried, gain=self._gain(tried, reward)) for tried in choices]
            )

    def winner(self, role: str) -> Candidate | None:
        """Return the candidate for a role that the data clearly support and whose name fits, or None."""
        ranked = self.ranked[role]
        if not (ranked and self.is_partner_named):
            return None
        twins = [candidate for candidate in ranked if self._says_the_same(ranked[0], candidate, role)]
        best = min(
            twins, key=lambda twin: (twin.rank >= UNNAMED, len(twin.options), not twin.is_literal, twin.rank)
        )
        if best.gain <= self.clear or best.rank >= UNNAMED or "," in best.heading:
            return None
        if any(best.heading in joint.headings for joint in self._joint(role)):
            return None
        for other in ranked:
            if other.options == best.options or self._says_the_same(best, other, role):
                continue
            is_finer = other.gain > self.clear and determines(_codes(other), _codes(best))
            if is_finer or other.gain > best.gain - max(self.clear, LEAD * best.gain):
                return None
        return best

    def doubt(self, role: str, header: list[str]) -> Doubt:
        """Return the doubt that asks which column has the role, listing the likeliest candidates."""
        winner = self.winner(role)
        listed = {winner.heading: winner} if winner else {}
        for candidate in sorted(self.ranked[role], key=self._place_in_list):
            if candidate.heading not in listed:
                listed[candidate.heading] = (
                    candidate
                    if role == "reward"
                    else replace(candidate, options=[column(role, candidate.heading)])
                )
        named = [candidate for candidate in listed.values() if candidate.rank < UNNAMED]
        others = [candidate for candidate in listed.values() if candidate.rank >= UNNAMED]
        shown = [*named[:3], *others[:1]] if winner else [*named[:MOST_LISTED], *others[: MOST_LISTED // 2]]
        answers = {
            f"it is {candidate.heading} ({candidate.examples})": candidate.options for candidate in shown
        }
        if winner:
            return Doubt(f"There is no {role} column. The choices point to {winner.heading}.", answers, True)
        joint = {
            f"{' and '.join(pair.headings)} are {pair.meaning}": pair.options for pair in self._joint(role)
        }
        finding = f"There is no {role} column, and the choices do not settle which it is."
        is_open = any(other.gain > named[0].gain + self.clear for other in others) if named else True
        return Doubt(
            finding if named else f"{finding} {columns_in_words(header)}.",
            joint | answers | {"it is another" if answers else "one is it": [column(role, NAME)]},
            reads_on=len(named) == 1 and not is_open and not joint,
        )

    def _joint(self, role: str) -> list[JointChoice]:
        """Return up to two pairs of columns that may together be one choice.

        The two steps of a trial count only if the first is named like a choice.
        """
        ranks = {
            candidate.heading: candidate.rank
            for candidate in self.ranked[role]
            if candidate.heading in self.columns
        }
        found = joint_choices({name: self.columns[name] for name in ranks} if role == "choice" else {})
        return [pair for pair in found if pair.options[0].key == "grid" or ranks[pair.headings[0]] < UNNAMED][
            :2
        ]

    def _place_in_list(self, candidate: Candidate) -> tuple[float, ...]:
        """Return a key that sorts by a clear gain, else by the name, else by having only a few values."""
        if candidate.gain > self.clear:
            return (0, not candidate.is_literal and len(candidate.options) == 1, -candidate.gain)
        return (1, candidate.rank, abs(np.log((candidate.cells.nunique() or 1) / 3)))

    def _says_the_same(self, first: Candidate, second: Candidate, role: str) -> bool:
        """Return whether two candidates give the same fit. Rewards that differ in their units do not."""
        if role == "reward":
            are_literal = first.is_literal and second.is_literal
            return (
                first.cells.equals(second.cells)
                if are_literal
                else is_same_partition(_codes(first), _codes(second))
            )
        is_choice = (first.cells.notna() & second.cells.notna()).to_numpy()
        return is_choice.sum() > 0.95 * max(first.cells.count(), second.cells.count()) and is_same_partition(
            *(within(self.episodes, _codes(candidate))[is_choice] for candidate in (first, second))
        )

    def _choices(self) -> Iterator[Candidate]:
        for heading, names in self.columns.items():
            labels, rank = as_label(names), self._rank(heading, "choice")
            repeats = 0 < labels.nunique() <= max(labels.count() / 2, 4) and labels.count() > len(labels) / 20
            counts = (as_number(labels).dropna().diff() == 1).mean() > 0.7
            has_options = labels.nunique() > 1 or labels.isna().mean() > 0.25  # a no-go is an empty cell
            if repeats and has_options and not counts and self._varies(labels, rank):
                yield Candidate(heading, [column("choice", heading)], labels, _examples(names), rank)

    def _rewards(self) -> Iterator[Candidate]:
        for heading, names in self.columns.items():
            labels, rank = as_label(names), self._rank(heading, "reward")
            if not labels.count() or not (self._varies(labels, rank) or rank < UNNAMED):
                continue
            numbers = as_number(labels)
            plain = Candidate(heading, [column("reward", heading)], numbers, _examples(names), rank)
            if numbers.count() > labels.count() / 2:
                yield replace(plain, cells=numbers.fillna(0)) if numbers.nunique() == 1 else plain
                yield replace(plain, cells=-numbers, is_literal=False)
            elif labels.nunique() <= 4:
                for word in labels.dropna().unique():
                    cells = (labels == word).astype(float).where(labels.notna())
                    yield replace(plain, cells=cells, is_literal=False)

    def _rank(self, heading: str, role: str) -> int:
        """Return a heading's rank for a role, or the worst rank if its column lags another by one trial."""
        if (rank := _rank(heading, role)) >= UNNAMED:
            return rank
        later, people = self.columns[heading], self.keys["participant"]
        for earlier in self.cells.values():
            before = earlier.groupby(people).shift()
            if (before == later)[before.notna()].mean() > 0.98 and (earlier == later).mean() < 0.98:
                return UNNAMED + 1
        return rank

    def _varies(self, labels: pd.Series, rank: int) -> bool:
        """Return whether a column changes from trial to trial. With a fitting name, its gaps count too."""
        filled = labels if rank < UNNAMED else labels.dropna()
        return bool(changes(filled, self.keys["participant"]).mean() > (0 if rank < UNNAMED else 0.03))

    def _choices_by_swap(self, choices: list[Candidate], reward: Candidate) -> list[Candidate]:
        """Return the readings in which a response is a side, and the two arms swap with another column.

        Undoing a swap makes the choices more regular. A column that follows from the outcome makes them less
        so, though the rewards then seem to explain more.
        """
        sides = [choice for choice in choices if choice.is_literal and choice.cells.nunique() == 2][
            :MOST_PAIRED
        ]
        plain = {side: self._fit(side, reward).log_likelihood for side in sides}
        found = []
        for side, swap in combinations(sides, 2):
            arms = pd.Series((_codes(side) != _codes(swap)).astype(int), side.cells.index)
            options = [*side.options, column("flipped", swap.heading)]
            cells = arms.where(side.cells.notna() & swap.cells.notna())
            undone = replace(side, options=options, cells=cells, is_literal=False)
            is_regular = self._fit(undone, reward).log_likelihood > max(plain[side], plain[swap]) + self.clear
            found += [undone] if is_regular and cells.count() == side.cells.count() else []
        return found

    def _choices_by_place(self, choices: list[Candidate]) -> list[Candidate]:
        """Return the readings in which a response is a place, and other columns say what stood there."""
        found = []
        for headings, side in product(self._places[:3], choices[:MOST_PAIRED]):
            for order in [headings, headings[::-1]] if side.heading not in headings else []:
                if places := places_in_order(side.cells, order):
                    cells = at_places(self._frame(order), side.cells.map(places))
                    options = [column("offered", ",".join(order)), column("position", side.heading)]
                    found.append(replace(side, options=options, cells=cells, is_literal=False))
        return found

    def _rewards_by_place(self, rewards: list[Candidate], choice: Candidate) -> list[Candidate]:
        """Return the readings in which each place has its own reward, as in L_reward and R_reward."""
        siblings = defaultdict(list)
        for reward in (candidate for candidate in rewards if candidate.is_literal):
            parts = words(reward.heading)
            for place in range(len(parts)):
                if len(parts[place]) == 1 or parts[place] in SIDES:
                    siblings[*parts[:place], "", *parts[place + 1 :]].append(reward)
        found = []
        for key, group in siblings.items():
            if not (1 < len(group) <= MOST_PAIRED and len(key) > 1):
                continue
            headings = [sibling.heading for sibling in group]
            numbers, heading = pd.concat([sibling.cells for sibling in group], axis=1), ",".join(headings)
            both = Candidate(heading, [], numbers, "one for each place", _rank(" ".join(key), "reward"))
            if places := places_in_order(choice.cells, headings):
                cells = at_places(numbers, choice.cells.map(places)).astype(float)
                found.append(replace(both, options=[column("reward", heading)], cells=cells))
            for offered in (columns for columns in self._places[:3] if len(columns) == len(group)):
                holds = self._frame(offered).apply(as_label).eq(choice.cells, axis=0)
                at = pd.Series(holds.to_numpy().argmax(axis=1), holds.index).where(holds.any(axis=1))
                options = [column("offered", ",".join(offered)), column("reward", heading)]
                if at.count() > 0.9 * choice.cells.count():
                    found.append(replace(both, options=options, cells=at_places(numbers, at).astype(float)))
        return found

    @cached_property
    def _places(self) -> list[list[str]]:
        people = self.keys["participant"]
        moving = [name for name, cells in self.columns.items() if changes(cells, people).mean() > 0.1]
        return places_on_screen(self._frame(moving), people)

    def _frame(self, headings: list[str]) -> pd.DataFrame:
        return pd.DataFrame({heading: self.columns[heading] for heading in headings}, self.keys.index)

    def _best_pair(self, choices: list[Candidate], rewards: list[Candidate]) -> tuple[Candidate, Candidate]:
        """Return the pair that explains most, among those with fitting names if there are any."""
        likeliest = [
            ([candidate for candidate in found if candidate.rank < UNNAMED] or found)[:MOST_PAIRED]
            for found in (choices, rewards)
        ]
        pairs = [(choice, reward) for choice, reward in product(*likeliest)]
        return max(pairs, key=lambda pair: self._gain(*pair)) if pairs[1:] else pairs[0]

    def _gain(self, choice: Candidate, reward: Candidate) -> float:
        """Return the log likelihood that a delta rule gains from these rewards, beyond a placebo.

        The placebo is the gain from the rewards of some trials before. A clock, for one, seems to reward
        whatever was chosen last, and does so at any lag.
        """
        readings = [reward]
        names = as_number(choice.cells)
        if reward.cells.dropna().isin(names.unique()).all():  # it may name the arm that won
            readings.append(replace(reward, cells=(reward.cells == names).astype(float).where(names.notna())))
        return max(
            self._fit(choice, reading).of_rewards - self._fit(choice, reading, PLACEBO_LAG).of_rewards
            for reading in readings
        )

    def _fit(self, choice: Candidate, reward: Candidate, lag: int = 0) -> Fit:
        """Return the delta rule's fit. A choice's reward may stand on a row after its own."""
        is_choice = choice.cells.notna()
        paid = reward.cells.groupby([self.keys["participant"], is_choice.cumsum()]).transform("first")
        rows = self.keys.assign(choice=choice.cells, reward=paid)[is_choice & paid.notna()][:SAMPLE]
        choices = choices_of(rows.assign(reward=rows["reward"].groupby(rows["participant"]).shift(lag)))
        return fit_delta_rule(choices) if choices and choice.heading != reward.heading else Fit(0, 0)


def _by_gain(candidates: list[Candidate]) -> list[Candidate]:
    return sorted(candidates, key=lambda candidate: -round(candidate.gain, 3))


def missing_columns(table: pd.DataFrame, roles: list[str], header: list[str]) -> Doubt:
    """Return a doubt about the first of the roles that no column has.

    If it has no advice to read on with, the doubts about the other roles are attached to it.
    """
    contest = Contest(table, roles)
    first, *others = (contest.doubt(role, header) for role in roles)
    first.further = [] if first.advice else others
    return first


def better_column(table: pd.DataFrame, role: str) -> Candidate | None:
    """Return another column that the data support in a role, for a table in which nobody seems to learn."""
    if all(_rank(name, role) >= UNNAMED for name in table if not is_ours(name)):
        return None
    return Contest(table, [role]).winner(role)


def _rank(heading: str, role: str) -> int:
    if has_word(heading, f"{UNLIKELY}|{LOSS}"):
        return UNNAMED + 1
    return next((rank for rank, pattern in enumerate(LIKELY[role]) if has_word(heading, pattern)), UNNAMED)


def _codes(candidate: Candidate) -> np.ndarray:
    return pd.factorize(candidate.cells, sort=True)[0] + 1


def _examples(names: pd.Series) -> str:
    counts = names.value_counts()
    return some(name if len(name) < 20 else f"…{name[-18:]}" for name in counts.index[:4]) + ", …" * (
        len(counts) > 4
    )

"""What a fit to the choices cannot show: practice, forced choices, other people, losses, a second choice.

Naming a role, even as empty, settles the doubts about it, and `ignore` settles those about a column.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..errors import Option
from ..tables import facts
from ..tables.trial_table import arm_prefixes, per_arm
from ..tasks.record import MAX_ARMS
from .cells import as_label, as_name, as_number, as_text, changes, some
from .doubts import NAME, Doubt, column
from .headings import ALIASES, MIRRORED, has_word, words
from .joint_choices import joint_choices
from .missed import MISSED, RARE
from .options import Reading
from .order import SESSION, SHORTEST_RUN
from .places import places_on_screen
from .records import PART
from .rows import picking
from .screens import LOSS
from .sheets import column_key
from .trying import answered_sample, choices_of, fit_delta_rule, is_clearly_best, is_same_partition

PERSON = r"id|pid|subj?|subjects?|participants?|worker|prolific|person|ppt?|user|vp|vpn|proband|sid|mouse|rat"
PRACTICE = r".*(practi[cs]e|tutorial|warm.?up|übung).*|prac|demo|example"
FORCED = r"forced?|instructed|guided|free|freechoice|forcedchoice"
STIMULUS = r"pairs?|cues?|stim|stims|stimul(us|i)|symbols?|images?|img|pictures?|fractals?|contexts?"
OPTION = rf"{STIMULUS}|opt|offer(ed)?|(option|arm|bandit|deck|item|shape|colou?r|face|door|card)s?"
OF_THE_OUTCOME = (
    r"chosen|choice|picked|selected|unchosen|response|resp|keys?|feedback|fb|outcomes?|rewards?|rew|payoff"
    r"|points|correct|corr|error|best|rt|time|onset|started|stopped|duration|dur|count|remaining|trials"
)
"""In the heading of a column that follows from the trial, rather than sets it."""
OF_THE_STUDY = "study|experiment|exp|group|list|condition|batch|component"
"""In the heading of an ID that is not a person's."""
MOST_LEVELS = 200
FEWEST_TRIALS_OF_A_PERSON = 40
RISES_OF_A_TOTAL, STEPS_OF_A_WALK = 20, 30


class PartialTable(NamedTuple):
    """A table as far as it has been read."""

    trials: pd.DataFrame
    cells: pd.DataFrame
    """The same columns as the file spells them."""
    headings: dict[str, str]
    """The file's heading for each role."""
    unread: list[str]
    levels: list[str]
    """Columns that have a use, but may be contexts too."""
    reading: Reading

    def heading(self, name: str) -> str:
        return self.headings.get(name, "" if name in ("block", "context") else name)

    def confirming(self, role: str) -> Option:
        """Return the option that ends the doubts about the choice's or the reward's column.

        Naming a column that would have had the role anyway confirms it. Any other must be named as
        `confirmed`.
        """
        heading = self.heading(role)
        key = column_key(heading)
        is_default = key == role or (ALIASES.get(key) == role and f"{role}_column" not in self.cells)
        return column(role if is_default else "confirmed", heading)

    def is_in_doubt(self, role: str) -> bool:
        """Return whether the user has yet to confirm the column for the choice or the reward."""
        heading = self.heading(role)
        is_named_again = self.confirming(role).key == role and self.reading.columns.get(role)
        return not (is_named_again or self.reading.confirms(heading))


def _named(role: str, finding: str, heading: str, is_settled: bool = False) -> Doubt:
    answers = {"so": column(role, heading), "not": column(role)}
    return Doubt(f"{heading} seems to {finding}.", answers, is_settled)


def check_before_ordering(partial: PartialTable) -> None:
    """Raise a doubt about choices, practice, participants or counters, before the rows are sorted."""
    trials, reading = partial.trials[partial.trials["timed_out"] == 0], partial.reading
    is_plain = "choice" in trials and "offered_1" not in trials and not facts.is_grid(trials)
    if is_plain and partial.is_in_doubt("choice"):
        _check_choices_repeat(as_label(trials["choice"]), partial)
    ours = [name for name in ("file", "block_type", "block", "condition", "context") if name in partial.cells]
    for name in dict.fromkeys([*partial.unread, *ours]):
        heading, values = partial.heading(name), trials[name].drop_duplicates()
        if (
            (len(values) <= MOST_LEVELS or name == "file")
            and "," not in heading
            and not reading.lists_values_of(heading)
        ):
            _check_no_practice(trials, name, heading, as_text(values).unique().tolist())
    if not {"participant"} & {*partial.headings, *reading.columns}:
        _check_one_participant(trials, partial.unread)
    if "block" in trials and trials["block"].nunique() == 2:
        _check_block_is_no_flag(partial)
    if "trial" not in reading.columns:
        _check_counters(partial.trials, partial.unread)


def _check_block_is_no_flag(partial: PartialTable) -> None:
    is_set = as_number(partial.trials["block"]) == 1
    is_lone = is_set & ~is_set.shift(fill_value=False) & ~is_set.shift(-1, fill_value=False)
    if (
        is_set.mean() < RARE
        and is_lone.equals(is_set)
        and is_set.sum() > partial.trials["participant"].nunique()
    ):
        heading = partial.heading("block")
        answers = {"so": [column("restart", heading), column("block")]}
        raise Doubt(f"{heading} seems to mark the first trial of each block, and not to name it.", answers)


def _check_choices_repeat(labels: pd.Series, partial: PartialTable) -> None:
    """Raise a doubt if the choice has a new value on nearly every row, as a response time would."""
    numbers = as_number(labels)
    could_be_arms = numbers.isin(range(MAX_ARMS + 1)).all() and partial.reading.arms
    if len(labels) >= 20 and labels.nunique() > 0.8 * len(labels) and not could_be_arms:
        raise Doubt(
            f"{partial.heading('choice')} has another value on nearly every row "
            f"({some(labels[:3])}, …), so it seems to be no choice.",
            {"another column is": column("choice", NAME), "it is the choice": partial.confirming("choice")},
        )


def _check_no_practice(trials: pd.DataFrame, name: str, heading: str, values: list[str]) -> None:
    lowered = {value: value.lower().removesuffix(".0") for value in values}
    flags = (
        {"1", "true", "yes", "wahr", "vrai"} if has_word(heading, PRACTICE) and len(values) <= 3 else set()
    )
    practice = [
        value
        for value, low in lowered.items()
        if low in flags or (len(low) < 100 and "<" not in low and re.fullmatch(PRACTICE, low))
    ]
    if practice and (rest := [value for value in values if value not in practice]):
        is_practice = as_text(trials[name]).isin(practice)
        comes_first = is_practice.equals(is_practice.groupby(trials["participant"]).cummin())
        raise Doubt(
            f'Some rows have {heading} "{practice[0][:40]}", and seem to be practice.',
            {"so": picking("drop", heading, practice, rest), "not": Option("keep", heading, "*")},
            is_settled=(comes_first and is_practice.mean() < 0.4) or name == "file",
        )


def _check_one_participant(trials: pd.DataFrame, unread: list[str]) -> None:
    files = trials["participant"]
    if PART in unread and trials[PART].groupby(files).nunique().max() > 1:
        finding = f"It holds several lists with a row for each trial ({some(trials[PART].unique(), 4)})."
        answers = {"each is a person": column("participant", PART)}
        raise Doubt(
            finding,
            answers | {"each is a block of one person": [column("block", PART), column("participant")]},
        )
    found = {}
    for name in sorted(unread, key=lambda name: (not names_people(name), -trials[name].nunique())):
        if names_people(name) or (name == unread[0] and not has_word(name, f"{SESSION}|{OPTION}")):
            people = trials[name].groupby(files).nunique().sum() - files.nunique()
            in_runs = changes(trials[name], files).sum() == people <= len(trials) / SHORTEST_RUN
            if 0 < people < len(trials) / 2 and (names_people(name) or in_runs):
                found[name] = in_runs and people <= len(trials) / FEWEST_TRIALS_OF_A_PERSON
    if not found:
        return
    name, *others = found
    # Each ID has one long run of rows, and no other column of IDs divides the rows differently.
    ids = [pd.factorize(trials[heading])[0] for heading in found]
    is_settled = found[name] and all(is_same_partition(ids[0], other) for other in ids)
    if not is_settled:
        rows = answered_sample(trials)
        rivals = [choices_of(rows), *(choices_of(rows, rows[other]) for other in others)]
        is_settled = is_clearly_best(choices_of(rows, rows[name]), rivals)
    finding = "tell several people apart, and there is no participant column"
    raise _named("participant", finding, name, is_settled and names_people(name))


def names_people(heading: str) -> bool:
    return has_word(heading, PERSON) and not has_word(heading, f"trials?|{SESSION}|{OPTION}|{OF_THE_STUDY}")


def _check_counters(trials: pd.DataFrame, unread: list[str]) -> None:
    """Raise a doubt if an unused column seems to count the trials, and restarts or is out of order.

    PsychoPy's thisTrialN and thisIndex are skipped, as they go by its file of conditions. Only thisN counts a
    loop's trials.
    """
    blocks = trials.groupby(list(trials.filter(["participant", "block", "context"])), dropna=False).ngroup()
    counters = {
        name: pd.to_numeric(trials[name], errors="coerce").groupby(blocks).diff().dropna()
        for name in unread
        if has_word(name, "trials?|durchgang")
        and not re.search(r"this(TrialN|Index|RepN)$|(?i:remaining|left)", name)
    }
    are_in_order = "trial" in trials or any((steps > 0).mean() > 0.7 for steps in counters.values())
    for name, steps in counters.items():
        if (steps > 0).mean() > 0.7 and (steps < -1).any() and "trial" not in trials:
            finding = "count the trials, and starts again within a participant's block"
            raise _named("trial", finding, name, is_settled=(steps[steps >= -1] > 0).all())
        if len(steps) and not are_in_order and not trials[[name]].assign(_=blocks).duplicated().any():
            rows = answered_sample(trials)
            keys = rows[["participant"]].assign(number=as_number(rows[name]))
            in_order = rows.loc[keys.sort_values(list(keys), kind="stable").index]
            is_settled = is_clearly_best(choices_of(in_order), [choices_of(rows)])
            raise _named(
                "trial", "give the order of the trials, which is not that of the rows", name, is_settled
            )


def check_in_order(partial: PartialTable) -> None:
    """Raise the first of the doubts that need the order of play. Call this before numbering the arms."""
    answered = partial.trials["timed_out"] == 0
    trials = partial.trials[answered]
    episodes = pd.Series(facts.episodes(partial.trials)[answered], trials.index)
    checks = {
        "forced": _forced(trials, partial.unread),
        "offered": _offered(trials, partial, episodes),
        "timed_out": _time_outs(trials, partial.unread),
        "loss": _losses(trials, partial),
        "condition": _groups(trials, partial.unread),
        "second_choice": _halves_of_a_choice(trials, partial),
    }
    for role, doubts in checks.items():
        if role not in partial.reading.columns and not trials.empty and (doubt := next(doubts, None)):
            raise doubt
    if partial.is_in_doubt("reward") and (sign := _sign_of_a_total(trials, episodes)):
        answers = {"another column has each trial's own": column("reward", NAME)}
        finding = f"{partial.heading('reward')} {sign}."
        raise Doubt(finding, answers | {"not": partial.confirming("reward")})


def _sign_of_a_total(trials: pd.DataFrame, episodes: pd.Series) -> str:
    rewards = trials["reward"].groupby(trials["participant"])
    is_constant = rewards.nunique().max() == 1 and rewards.count().min() >= SHORTEST_RUN
    if (
        is_constant
        and (trials["reward"].nunique() > 1 or trials["reward"].min() > 1)
        and trials["reward"].notna().all()
    ):
        return "is the same on all of a person's trials, so it seems to be their total"
    if _is_a_running_total(trials, episodes):
        return "builds on its last value whatever is chosen, so it seems to be a running total"
    return ""


def _varies(trials: pd.DataFrame, name: str) -> bool:
    return bool(changes(trials[name], trials["participant"]).any())


def _forced(trials: pd.DataFrame, unread: list[str]) -> Iterator[Doubt]:
    for name in unread:
        values = trials[name].unique()
        says_so = len(values) <= 4 and re.search(rf"(?i)\b({FORCED})\b|forced", " ".join(map(str, values)))
        if (has_word(name, FORCED) or says_so) and len(values) <= 4 and _varies(trials, name):
            if has_word(name, "free|freechoice") and not has_word(name, "forced?"):
                answers = {"you add a column that is 1 where the choice was forced": column("forced", NAME)}
                finding = f"{name} seems to mark the free choices, which alone are to be scored."
                yield Doubt(finding, answers | {"no choice was forced": column("forced")})
            yield _named("forced", "mark forced choices, which are not to be scored", name)


def _time_outs(trials: pd.DataFrame, unread: list[str]) -> Iterator[Doubt]:
    """Yield a doubt for each flag that seems to mark trials answered by default after a time-out.

    oTree, for one, fills in such answers.
    """
    outcomes = trials.filter(["choice", "reward"]).apply(as_label).fillna("")
    for name in unread:
        if trials[name].nunique() > 2 or not 0 < (is_set := as_number(trials[name]) == 1).mean() < RARE:
            continue
        is_named = any(word in " ".join(words(name)) for word in ("timed out", *MISSED) if len(word) > 4)
        default = outcomes[is_set].iloc[0]
        is_alike = (outcomes == default).all(axis=1)
        is_default = is_set.sum() >= SHORTEST_RUN and is_alike[is_set].all() and is_alike[~is_set].any()
        if is_named or (is_default and "choice" in trials and not trials["reward"][is_set].gt(0).any()):
            yield _named("timed_out", "mark missed trials, though they have a choice", name)


def names_a_side(heading: str) -> bool:
    is_plain = words(heading) in (["left"], ["middle"], ["right"])
    sides = r"left|middle|right|l|r|top|bottom|links|rechts|[1-4ab]"
    return is_plain or (
        has_word(heading, sides) and has_word(heading, OPTION) and not has_word(heading, OF_THE_OUTCOME)
    )


def _offered(trials: pd.DataFrame, partial: PartialTable, episodes: pd.Series) -> Iterator[Doubt]:
    if "offered_1" in trials or "choice" not in trials:
        return
    names = set(trials["context"]) if "context" in trials else set()
    mirrored = sorted(name for name in names if len(name) in (2, 3) and name != name[::-1] in names)
    if mirrored and len(mirrored) >= len(names) / 2:
        finding = (
            f'The contexts "{mirrored[0]}" and "{mirrored[0][::-1]}" seem to be one pair on other sides.'
        )
        advice = [column("offer_code", partial.heading("context")), column("context")]
        yield Doubt(
            finding, {"so": advice, "not": column("offered")}, reads_on=trials["choice"].nunique() > 2
        )
    labels, choices = trials[partial.unread][:2000].apply(as_name), as_label(trials["choice"][:2000])
    for columns in places_on_screen(labels, episodes[:2000]):
        labelled = labels[columns]
        holds = labelled.apply(as_label).eq(choices, axis=0)
        arms = labelled.stack().groupby(episodes[:2000].repeat(len(columns)).to_numpy()).nunique().max()
        if (
            holds.any(axis=1).mean() > 0.95
            and holds.mean().between(0.05, 0.95).all()
            and (arms > len(columns) or MIRRORED in trials)
        ):
            finding = "name the arms on offer, which change from trial to trial"
            yield _named("offered", finding, ",".join(columns), is_settled=holds.any(axis=1).all())


def _losses(trials: pd.DataFrame, partial: PartialTable) -> Iterator[Doubt]:
    unread, is_net = partial.unread, partial.confirming("reward").key == "reward"
    rewards, found = trials["reward"].fillna(0), []
    for name in unread:
        if has_word(name, LOSS) and not has_word(name, "p|prob|probability|total|cum|stay|shift|left|right"):
            losses = as_number(trials[name]).fillna(0).abs()
            is_flag = is_net and losses.isin([0, 1]).all() and losses.groupby(rewards).nunique().max() == 1
            is_taken_off = (rewards[losses > 0] < 0).all() or any(
                np.allclose(as_number(trials[gain]).fillna(0) - losses, rewards)
                for gain in unread
                if gain != name
            )
            found += [name] if _varies(trials, name) and not (is_flag or is_taken_off) else []
    if not found:
        return
    rows = answered_sample(trials)
    net = {
        name: choices_of(rows.assign(reward=rows["reward"] - as_number(rows[name]).fillna(0).abs()))
        for name in found[:12]
    }
    best = max(net, key=lambda name: fit_delta_rule(choices).of_rewards if (choices := net[name]) else 0)
    is_settled = is_clearly_best(net[best], [choices_of(rows), *net.values()])
    if len(found) == 1 or is_settled:
        yield _named("loss", "hold losses that are not in the reward", best, is_settled)
    answers = {
        f"it is {name} ({some(as_text(trials[name]).unique(), 3)})": column("loss", name) for name in net
    }
    yield Doubt(
        "Several columns could hold the trial's loss, and the choices do not show which.",
        answers | {"none does": column("loss")},
        reads_on=False,
    )


def _groups(trials: pd.DataFrame, unread: list[str]) -> Iterator[Doubt]:
    for name in unread:
        is_named = has_word(name, "group|grp|gruppe|diagnosis") and not has_word(name, "age")
        if (
            is_named
            and (trials["condition"] == "").all()
            and 1 < trials[name].nunique() < max(trials["participant"].nunique(), 3)
            and not _varies(trials, name)
        ):
            yield _named("condition", "put participants in groups, which you may want to compare", name, True)


def _halves_of_a_choice(trials: pd.DataFrame, partial: PartialTable) -> Iterator[Doubt]:
    if "choice" not in trials or facts.is_grid(trials) or "second_choice" in trials:
        return
    own = partial.heading("choice")
    for name in partial.unread:
        for joint in joint_choices({own: trials["choice"], name: trials[name]}):
            answers = {"so": joint.options, f"{name} has no bearing on the reward": [column("ignore", name)]}
            yield Doubt(
                f"{' and '.join(joint.headings)} seem to be {joint.meaning}.", answers, reads_on=False
            )


def _is_a_running_total(trials: pd.DataFrame, episodes: pd.Series) -> bool:
    """Return whether the reward column seems to be a running total.

    Drifting arms also move by small steps, but their rewards jump at a switch, and noise undoes the step
    before.
    """
    paid = trials[trials["reward"].notna()]
    steps = paid["reward"].groupby(episodes).diff()
    if paid["reward"].nunique() <= 4:
        return False
    if (steps > 0).sum() >= RISES_OF_A_TOTAL and not (steps < 0).any():
        return True
    if "choice" not in paid or any(per_arm(paid, prefix) for prefix in arm_prefixes()):
        return False
    switched = changes(paid["choice"], episodes)
    at_switch, at_stay = steps[switched].dropna() ** 2, steps[~switched].dropna() ** 2
    if min(len(at_switch), len(at_stay)) < STEPS_OF_A_WALK:
        return False
    spread = paid["reward"].groupby(paid["participant"]).var().mean()
    undone = -(steps * steps.groupby(episodes).shift()).mean()
    return bool(at_switch.mean() < min(3 * at_stay.mean(), spread / 2) and undone < 0.15 * (steps**2).mean())

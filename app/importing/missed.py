"""Which trials were missed, however the file marks them."""

import pandas as pd

from ..errors import Option
from ..tables.trial_table import per_arm
from .cells import TableOrigin, as_label, as_number, is_among
from .doubts import Answers, column, likeliest_first
from .numerals import readings
from .options import Reading
from .reward_codes import decoded_rewards

MISSED = {"miss", "missed", "missing", "timeout", "time-out", "timed out", "no response", "no_response", "[]"}
CODES = [sign * (10**digits - 1) for digits in range(2, 7) for sign in (1, -1)] + [-888, 888]
"""What labs write for a reward that there was not."""
RARE, LONE = 0.25, 0.005
MOST_CODES = 3


def if_missed(code: str) -> dict[str, Option]:
    return {"it marks a missed trial": Option("missed", value=code)}


def mark_missed(
    trials: pd.DataFrame, reading: Reading, source: TableOrigin
) -> tuple[pd.DataFrame, list[str]]:
    """Return the trials with every missed trial marked alike, and notes for the user.

    A missed trial gets `timed_out` 1 and an empty choice. The rewards and losses become numbers.
    """
    action = per_arm(trials, "chosen") or ["choice"]
    paid = trials[["reward", *(["loss"] if "loss" in reading.roles else [])]]
    if not (source.is_written or "timed_out" in reading.columns) and action == ["choice"]:
        _check_time_outs_are_empty(trials, source)
    in_words = paid.apply(as_label).isin(MISSED)
    missed, paid, notes = (trials["timed_out"] == 1) | in_words.any(axis=1), paid.mask(in_words), []
    for code in reading.missed:
        in_choice = is_among(trials[action[0]], [code]) & (action == ["choice"])
        in_paid = pd.DataFrame(
            {name: _marked(entries, code, in_choice.any()) for name, entries in paid.items()}
        )
        in_reward = in_paid.any(axis=1)
        missed, paid = missed | in_choice | in_reward, paid.mask(in_paid)
        notes.append(
            f'"{code}" marks a missed trial in {in_choice.sum():,} choices and {in_reward.sum():,} rewards.'
        )
    labels = trials[action].apply(as_label)
    is_blank = labels.isna().all(axis=1) & ~missed
    missed |= is_blank | labels[action[0]].isin(MISSED)
    paid = paid.assign(reward=decoded_rewards(paid["reward"], missed, reading, source))
    paid = pd.DataFrame({name: source.numbers(entries) for name, entries in paid.items()})
    if not source.is_written:
        if "none" not in map(str.lower, reading.missed):
            _check_no_reward_is_a_code(paid[~missed], source)
        if action == ["choice"] and not reading.missed:
            _check_blanks_are_misses(trials["choice"], is_blank, paid["reward"], reading, source)
    chosen = {name: trials[name].mask(missed) for name in action}
    return trials.assign(**chosen, **paid, timed_out=missed.astype(int)), notes


def _check_time_outs_are_empty(trials: pd.DataFrame, source: TableOrigin) -> None:
    """Raise a doubt if `timed_out` marks rows that have a choice and were paid like any other."""
    is_marked, choices = trials["timed_out"] == 1, as_label(trials["choice"])
    rewards = as_number(trials["reward"])
    has_both = is_marked & choices.notna() & rewards.notna()
    has_both &= choices.isin(choices[~is_marked]) | is_marked.all()
    if rewards[has_both].nunique() > 1 or (rewards[has_both] > 0).any():
        answers = {
            "it is about something else, such as the block": column("timed_out"),
            "those choices are not to count": column("timed_out", "timed_out"),
        }
        problem = f"timed_out is 1, but {has_both.sum():,} such rows have a choice and a reward."
        source.refuse(has_both, problem, answers=lambda _: answers)


def marks_a_miss(is_code: pd.Series, rewards: pd.Series) -> bool:
    """Return whether the rows with an odd choice look like missed trials: few, and never paid."""
    return bool(
        is_code.mean() < RARE and rewards[is_code].nunique() <= 1 and not (rewards[is_code] > 0).any()
    )


def check_no_word_among_numbers(labels: pd.Series, trials: pd.DataFrame, source: TableOrigin) -> None:
    words = [name for name in labels.dropna().unique() if isinstance(name, str) and not readings(name)]
    if 0 < len(words) < labels.nunique():
        is_word, problem = labels.isin(words), 'choice is "{}", which is not a number.'
        if len(words) > MOST_CODES:
            problem = (
                f'choice is "{{}}", one of {len(words):,} texts among its numbers; mend or delete those rows.'
            )
            source.refuse(is_word, problem, trials["choice"])
        source.refuse(is_word, problem, trials["choice"], if_missed, marks_a_miss(is_word, trials["reward"]))


def _marked(rewards: pd.Series, code: str, marks_choices: bool) -> pd.Series:
    """Return whether each reward is the code for a missed trial, as opposed to a real amount.

    A number counts only if it lies outside the other rewards, so that a code of 0 for a missed choice does
    not take every reward of 0 with it.
    """
    is_code = is_among(rewards, [code]) & as_label(rewards).notna()  # an empty reward is no feedback
    numbers = pd.to_numeric(rewards, errors="coerce")
    if not is_code.any() or numbers[is_code].isna().all():
        return is_code
    number, others = numbers[is_code].iloc[0], numbers[~is_code].dropna()
    is_odd = (
        is_code.mean() < RARE and others.nunique() > 1 and not min(others.min(), 0) <= number <= others.max()
    )
    return is_code & (_is_far_out(number, others) or (is_odd and not marks_choices))


def _check_no_reward_is_a_code(paid: pd.DataFrame, source: TableOrigin) -> None:
    for name, entries in paid.items():
        is_code = looks_like_a_code(entries)
        is_far = is_code if is_code.any() else _is_a_lone_extreme(entries)
        source.refuse(
            is_far,
            f'{name} is "{{}}", far from every other. If it is a slip or a total, mend or delete it.',
            entries,
            lambda code: if_missed(code) | {"it was really paid": Option("missed", value="none")},
            is_settled=bool(is_code.any() and (entries[is_code] <= -999).all()),  # 999 may be a jackpot
        )


def looks_like_a_code(numbers: pd.Series) -> pd.Series:
    """Return whether each number is a usual missing-value code, such as -999, far from the others."""
    codes = numbers[numbers.isin(CODES)].unique()
    return numbers.isin([code for code in codes if _is_far_out(code, numbers[numbers != code])])


def _is_a_lone_extreme(rewards: pd.Series) -> pd.Series:
    lone = []
    for extreme in rewards.min(), rewards.max():
        low, high = rewards[rewards != extreme].agg(["min", "max"])
        is_rare = (rewards == extreme).sum() <= LONE * rewards.count()
        if is_rare and 0 < 2 * (high - low) < max(low - extreme, extreme - high):
            lone.append(extreme)
    return rewards.isin(lone)


def _check_blanks_are_misses(
    choices: pd.Series, is_blank: pd.Series, rewards: pd.Series, reading: Reading, source: TableOrigin
) -> None:
    """Raise a doubt if many empty choices have varying rewards, as a no-go would in go/no-go."""
    is_paid = is_blank & rewards.notna()
    if is_paid.mean() >= 0.2 and is_paid.sum() >= 3 and rewards[is_paid].nunique() > 1:
        go = column("go", reading.columns.get("choice", "choice"))
        answers = {
            "holding back was a choice, as in go/no-go": go,
            "they were missed": Option("missed", value="NA"),
        }
        source.refuse(
            is_paid,
            f'choice is "{{}}", as for a missed trial, but {is_paid.mean():.0%} of rows are so and their '
            "rewards vary.",
            choices,
            lambda _: likeliest_first(answers, as_label(choices).nunique() == 1),
            is_settled=as_label(choices).nunique() == 1,
        )


def _is_far_out(code: float, others: pd.Series) -> bool:
    if others.nunique() < 2:
        return False
    low, high = others.min(), others.max()
    return bool(max(low - code, code - high) > (high - low) / 2 and abs(code) >= 9)


def check_no_arm_is_a_code(
    labels: pd.Series, rewards: pd.Series, blocks: pd.Series, source: TableOrigin
) -> None:
    """Raise a doubt if an arm at one end of the others never pays, and so may mark a missed trial."""
    paid = rewards.fillna(0)[labels.notna()].groupby(labels).agg(["min", "max", "size"])
    if len(paid) < 3:
        return
    most = labels.groupby(blocks).nunique().max()

    def answers(code: str) -> Answers:
        return if_missed(code) | {"it is an arm": Option("arms", value=max(int(most), 2))}

    if list(paid.index) == [-1, 0, 1]:  # two arms are 0 and 1, or −1 and 1
        code = paid.loc[[-1, 0], "size"].idxmin()
        is_arm = paid["size"][code] > 0.2 * labels.count() and paid["min"][code] < paid["max"][code]
        problem = 'choice is "{}", beside two other values from -1 to 1.'
        source.refuse(
            labels == code,
            problem,
            labels,
            lambda code: likeliest_first(answers(code), not is_arm),
            marks_a_miss((labels == code)[labels.notna()], rewards[labels.notna()]),
        )
    is_number = pd.api.types.is_numeric_dtype(labels)
    if is_number:
        paid = paid[(paid.index <= max(paid.index[0], 0)) | (paid.index == paid.index[-1])]
    if most < labels.nunique():  # where blocks have arms of their own, a code is what they share
        paid = paid[blocks.groupby(labels).nunique()[paid.index] > 1]
    for label, (low, high, count) in paid.sort_values("size").iterrows():
        is_rare = count < RARE * labels.count() and labels.count() >= 20
        if (
            low == high <= 0
            and (count > 2 or low == 0)
            and (is_rare or (is_number and label <= 0))
            and rewards.nunique() > 1
        ):
            problem = f'choice is "{{}}", which always has a reward of {low:g}.'
            # An arm, too, may never pay, but no arm has a negative number.
            source.refuse(labels == label, problem, labels, answers, is_number and is_rare and label < 0)

"""Which arm was chosen and which were on offer, however the file names them. Arms then count from 1."""

import re
from string import ascii_lowercase

import numpy as np
import pandas as pd

from ..errors import Option, PolyarmError
from ..tables import facts
from ..tables.trial_table import arm_prefixes, is_ours, per_arm
from ..tasks.record import MAX_ARMS
from .cells import TableOrigin, as_label, as_name, some
from .doubts import NAME, Blank, Doubt, column
from .missed import check_no_arm_is_a_code, check_no_word_among_numbers, if_missed
from .numerals import readings

WIDEST_GAP = 4
"""The widest gap between the numbers of arms that someone chose. Beyond it, a number is a code."""
BLOCKS_WITH_FEWER_ARMS, TRIALS_TO_TRY_ALL = 8, 10


def check_subsets(trials: pd.DataFrame, source: TableOrigin) -> None:
    """Refuse an answered trial in which only some of the `chosen_` columns are filled."""
    # Conditions may differ in their number of arms, so the last columns may be empty throughout one.
    answered, chosen = trials[trials["timed_out"] == 0], per_arm(trials, "chosen")
    filled = answered[chosen].notna()
    in_use = filled.groupby(answered["condition"]).transform("any")
    for name in chosen:
        source.refuse(
            in_use[name] & ~filled[name],
            f"{name} is empty while other arms are not; give 0 or 1, or empty them all for a missed trial.",
        )


def number_arms(trials: pd.DataFrame, arms: int, source: TableOrigin) -> tuple[pd.DataFrame, list[str]]:
    """Return the trials with the choice and the offer numbered from 1, and notes for the user.

    `arms` is the number of arms that the user says each block has, or 0.
    """
    offered, notes = per_arm(trials, "offered"), list[str]()
    labels = _as_numbers(arm_labels(trials.filter(["choice", *offered]), arms), source)
    described = max(len(per_arm(trials, prefix)) for prefix in arm_prefixes())
    episodes = pd.Series(facts.episodes(trials), trials.index)
    if offered and "choice" in labels:
        strays = labels["choice"].notna() & ~labels[offered].eq(labels["choice"], axis=0).any(axis=1)
        is_place = {"it is a place among them": column("position", NAME)}
        problem = 'choice is "{}", which is not among the arms on offer.'
        are_many = labels["choice"][strays].nunique() > 1
        source.refuse(
            strays,
            problem,
            trials["choice"],
            lambda code: is_place if are_many else if_missed(code) | is_place,
        )
    if not offered:
        check_no_word_among_numbers(labels["choice"], trials, source)
    if not (arms or described or offered):
        check_no_arm_is_a_code(labels["choice"], trials["reward"], episodes, source)
        arms = _arms_of_a_context(labels["choice"], trials) if "context" in trials else 0
    names = pd.Series(labels.to_numpy().ravel()).dropna().unique()
    if _are_numbers_of_arms(names, arms, described):
        numbers = _count_from_one(labels, described, is_sure=bool(arms or offered), source=source)
        if labels.min(axis=None) == 0:
            trials = trials.rename(columns=_counted_from_one(trials))
    else:
        if not _are_in_arm_order(names, described or len(names)):
            trials, notes = without_columns_of_arms(trials, "Nothing says which choice is arm 1")
            arms = arms or described
        numbers = _number_names(labels, names, arms, [trials["participant"], episodes], source)
    if not (arms or described or offered):
        _check_blocks_share_arms(numbers["choice"], episodes, names)
    if described and arms > described:
        raise PolyarmError(Option("arms", value=arms), f": {source.name} has columns for {described} arms.")
    # Empty means keep the number of arms with the table, even if nobody chose the last.
    unknown = {f"mean_{arm}": np.nan for arm in range(1, arms + 1) if not (described or offered)}
    return trials.assign(**numbers, **unknown), notes


def without_columns_of_arms(
    trials: pd.DataFrame, reason: str, prefixes: list[str] | None = None
) -> tuple[pd.DataFrame, list[str]]:
    """Return the trials without their per-arm data, and a note that gives `reason` for that.

    The user's per-arm variables are dropped. Our own columns with these prefixes are only emptied, since they
    give the number of arms.
    """
    ours = [
        name
        for prefix in (arm_prefixes() if prefixes is None else prefixes)
        for name in per_arm(trials, prefix)
    ]
    variables = _variables_of_arms(trials)
    lost = [*variables, *(name for name in ours if trials[name].notna().any())]
    trials = trials.drop(columns=variables).assign(**dict.fromkeys(ours, np.nan))
    return trials, [f"{reason}, so these columns were left out: {some(lost)}."] if lost else []


def _variables_of_arms(trials: pd.DataFrame) -> list[str]:
    stems = [name[:-2] for name in trials if name.endswith("_1") and not is_ours(name)]
    found = [per_arm(trials, re.escape(stem)) for stem in stems]
    return [name for names in found if len(names) > 1 for name in names]


def _counted_from_one(trials: pd.DataFrame) -> dict[str, str]:
    """Return a mapping that renames the columns NAME_0 to NAME_K so that they count from 1."""
    parts = [name.rpartition("_") for name in _variables_of_arms(trials)]
    return {f"{stem}_{arm}": f"{stem}_{int(arm) + 1}" for stem, _, arm in parts if f"{stem}_0" in trials}


def arm_labels(columns: pd.DataFrame, arms: int = 0) -> pd.DataFrame:
    """Return the labels of the choice and the offer.

    Letter case tells two arms apart if they are on offer together, or if there would else be too few.
    """
    labels, names = columns.apply(as_label), columns.apply(as_name)
    if (count := _count_names(names)) == _count_names(labels):
        return labels
    offers = names.drop(columns="choice", errors="ignore").drop_duplicates()
    are_together = (offers.nunique(axis=1) > offers.apply(as_label).nunique(axis=1)).any()
    return names if are_together or max(arms, 2) >= count else labels


def _count_names(labels: pd.DataFrame) -> int:
    return int(pd.Series(labels.to_numpy().ravel()).nunique())


def check_letter_case(columns: pd.DataFrame, people: pd.Series) -> None:
    """Raise a doubt if one person often has two arm names that differ only in letter case.

    A rare spelling is taken for a slip of the hand.
    """
    names, labels = columns.apply(as_name), arm_labels(columns)
    if _count_names(names) == _count_names(labels):
        return
    counts = names.set_axis(people).stack().dropna().droplevel(1).rename("name").reset_index().value_counts()
    spellings = counts.groupby(lambda key: (key[0], key[1].casefold()))
    is_common = (counts >= 3) & (counts / spellings.transform("sum")).between(0.15, 0.85)
    if is_common.any():
        name = is_common.idxmax()[1]
        first, second, *_ = (
            spelling for spelling in names.stack().dropna().unique() if spelling.casefold() == name.casefold()
        )
        raise Doubt(
            f'The same person has both "{first}" and "{second}", which differ only in letter case.',
            {
                "they are two arms": Option("arms", value=_count_names(names)),
                "they are one": Option("arms", value=_count_names(labels)),
            },
        )


def _as_numbers(labels: pd.DataFrame, source: TableOrigin) -> pd.DataFrame:
    """Return the arms' labels as numbers if all are numeric, and otherwise unchanged."""
    names = pd.Series(labels.to_numpy().ravel()).dropna().unique()
    return labels.apply(source.numbers) if all(map(readings, names)) else labels


def _are_numbers_of_arms(names: np.ndarray, arms: int, described: int) -> bool:
    """Return whether the labels are arm numbers, as opposed to names, key codes, ±1 or probabilities."""
    if not len(names) or isinstance(names[0], str):
        return not len(names)
    if (len(names) == 2 and names.min() < 0) or (names % 1 > 0).mean() > 0.5:
        return False
    if described:
        return True
    if arms:
        return set(names) <= set(range(arms)) or set(names) <= set(range(1, arms + 1))
    return names.min() <= WIDEST_GAP + 1 and len(names) <= MAX_ARMS


def _count_from_one(labels: pd.DataFrame, described: int, is_sure: bool, source: TableOrigin) -> pd.DataFrame:
    first = 0 if labels.min(axis=None) == 0 and labels.max(axis=None) != (described or None) else 1
    most = described or MAX_ARMS
    for name, labelled in labels.items():
        problem = f'{name} is "{{}}", but the arms go from {first} to {most - 1 + first}.'
        source.refuse(
            (labelled < first) | (labelled % 1 > 0) | (labelled - first >= most), problem, labelled, if_missed
        )
    if not (described or is_sure):
        used = np.sort(labels["choice"].dropna().unique())
        source.refuse(
            labels["choice"].isin(used[1:][np.diff(used) > WIDEST_GAP]),
            'choice is "{}", far above the next lowest arm.',
            labels["choice"],
            lambda code: if_missed(code) | {"it is an arm": Option("arms", value=len(used))},
        )
    return labels + 1 - first


def _are_in_arm_order(names: np.ndarray, arms: int) -> bool:
    """Return whether the names are a, b, c or arm1, arm2, arm3, with one name for each arm."""
    stem = re.sub(r"\d+$", "", str(names[0]))
    return set(names) in (set(ascii_lowercase[:arms]), {f"{stem}{arm}" for arm in range(1, arms + 1)})


def _number_names(
    labels: pd.DataFrame, names: np.ndarray, arms: int, scopes: list[pd.Series], source: TableOrigin
) -> pd.DataFrame:
    """Return the arms' names as numbers from 1, ordered by length and then by the alphabet.

    They are numbered over the whole table if they are few enough, and otherwise within the first of `scopes`
    that makes them so.
    """
    order = sorted(names, key=lambda name: (len(name), name) if isinstance(name, str) else name)
    numbers = labels.apply(
        lambda column: column.map({name: arm for arm, name in enumerate(order, 1)})
    ).astype(float)
    most = arms or MAX_ARMS
    if len(names) <= most or (not arms and len(labels.columns) == 1):
        return numbers
    stacked = numbers.stack()
    for scope in scopes:
        numbers = stacked.groupby(scope.repeat(len(labels.columns)).to_numpy()).rank(method="dense").unstack()
        if numbers.max(axis=None) <= most:
            return numbers
    source.refuse(
        (numbers > most).any(axis=1),
        f"Its block has more than {most} arms ({some(order)}).",
        answers=lambda _: {"one marks a missed trial": Option("missed", value=Blank("CODE"))},
    )
    return numbers


def _arms_of_a_context(choices: pd.Series, trials: pd.DataFrame) -> int:
    """Return the number of arms in each context if no two contexts share an arm, or else 0."""
    met = (
        trials[["context"]].assign(block=facts.played_blocks(trials), arm=choices).dropna().drop_duplicates()
    )
    sizes = met.groupby(["block", "context"]).size().groupby("context").max()
    if met.duplicated(["block", "arm"]).any() or not (most := sizes.max()) > 1:
        return 0
    if len(fewer := sizes[sizes.between(2, most - 1)]):
        raise Doubt(
            f'{fewer.iloc[0]} arms were chosen in context "{fewer.index[0]}", and {most} in another.',
            {
                f"every context has {most}": Option("arms", value=int(most)),
                "they differ": column("offer_code", NAME),
            },
            reads_on=False,
        )
    return int(most)


def _check_blocks_share_arms(choices: pd.Series, episodes: pd.Series, names: np.ndarray) -> None:
    if choices.isna().all():
        return
    if (last := int(choices.max())) < 2:
        finding = "Every choice is the same, so the number of arms is unknown."
        raise Doubt(finding, {"there were N": Option("arms", value=Blank("N"))})
    if 1 < len(names) < last and choices.count() >= (10 if len(names) == 2 else 25 * last):
        answers = {"those are all the arms": len(names), "there were others that nobody chose": last}
        finding = f"The choices are only {some(f'{name:g}' for name in sorted(names))}."
        raise Doubt(finding, {case: Option("arms", value=count) for case, count in answers.items()})
    most = int(choices.groupby(episodes).nunique().max())
    is_named = isinstance(names[0], str) or names.min() > WIDEST_GAP + 1
    if (1 < most < len(names) and (is_named or 2 * most <= len(names))) or len(names) > MAX_ARMS:
        answers = {"each block has its own": most, "all were always on offer": len(names)}
        finding = f"There are {len(names):,} arms, but no block has more than {most:,} of them chosen."
        raise Doubt(
            finding, {case: Option("arms", value=n) for case, n in answers.items() if 1 < n <= MAX_ARMS}
        )


def check_blocks_have_all_arms(trials: pd.DataFrame) -> None:
    """Raise a doubt if many blocks use the same few arms, and so may have offered only those.

    People who merely pass over arms do not all pass over the same ones.
    """
    is_known = any(per_arm(trials, prefix) for prefix in ("offered", *arm_prefixes()))
    if is_known or not trials["choice"].max() > 2:
        return
    answered, arms = trials["choice"].notna(), int(trials["choice"].max())
    blocks = facts.episodes(trials)[answered]
    tried = np.zeros((blocks.max() + 1, arms), bool)
    tried[blocks, trials["choice"][answered].astype(int) - 1] = True
    tried = tried[np.bincount(blocks) >= TRIALS_TO_TRY_ALL]
    for few, count in pd.DataFrame(tried).value_counts().head(3).items():
        counts = np.array(few)
        others = (tried.sum(axis=1) < min(counts.sum() + 2, arms)) & tried[:, ~counts].any(axis=1)
        if 1 < counts.sum() < arms and count >= max(
            BLOCKS_WITH_FEWER_ARMS, len(tried) / 10, 5 * others.sum()
        ):
            raise Doubt(
                f"In {count:,} blocks, the same {counts.sum()} of the {arms} arms are the only ones chosen.",
                {
                    "those blocks had no others, and a column tells them apart": column("offer_code", NAME),
                    "all were always on offer": Option("arms", value=arms),
                },
            )

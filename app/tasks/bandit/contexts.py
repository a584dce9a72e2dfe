"""Interleaved problems within a block, and the numbers by which their arms are known."""

from collections import Counter
from collections.abc import Mapping
from itertools import accumulate, combinations

from numpy.random import Generator

from ..record import TEST
from ..task import Draws
from .blocks import OF_EACH_ARM, Block, in_turns


def interleaved(block: Block, contexts: Mapping[str, Block], share_arms: bool, rng: Generator) -> list[Draws]:
    """The contexts take turns, and each counts only its own trials toward a reversal.

    If they share arms, those are responses such as going. Else each has arms of its own.
    """
    turns = in_turns(list(contexts), block.trials, rng)
    made = {
        name: rules.model_copy(
            update={"trials": max(turns.count(name), 1), "test_trials": block.test_trials}
        ).make_trials(rng)
        for name, rules in contexts.items()
    }
    latest = {name: trials[0] for name, trials in made.items()}
    trials, played = [], Counter[str]()
    for name in turns:
        latest[name] = made[name][played[name]]
        played[name] += 1
        trials.append((latest[name] if share_arms else _side_by_side(latest, name)) | {"context": name})
    if share_arms:
        return trials

    arms = range(1, len(trials[0]["means"]) + 1)
    pairs = in_turns([list(pair) for pair in combinations(arms, 2)], block.test_trials, rng)
    for from_end, pair in enumerate(pairs, -len(pairs)):
        last = _side_by_side({name: trials[from_end] for name, trials in made.items()}, turns[0])
        trials.append(
            {key: last[key] for key in (*OF_EACH_ARM, "numbers") if key in last}
            | {"offered": pair, "phase": TEST, "feedback": "none"}
        )
    numbers = (rng.permutation(len(arms)) + 1).tolist()  # or a number would tell its context
    return [renumbered(trial, numbers) for trial in trials]


def _side_by_side(trials: Mapping[str, Draws], name: str) -> Draws:
    """The trial of one context, with the arms of all numbered one after another."""
    sizes = (len(each["means"]) for each in trials.values())
    before, trial = dict(zip(trials, accumulate(sizes, initial=0), strict=False)), trials[name]
    joined = {
        key: [of_arm for each in trials.values() for of_arm in each[key]]
        for key in OF_EACH_ARM
        if key in trial
    }
    joined["numbers"] = [before[other] + arm for other, each in trials.items() for arm in each["numbers"]]
    return _with_arms(trial, {arm: arm + before[name] for arm in trial["numbers"]}) | joined


def renumbered(trial: Draws, numbers: list[int]) -> Draws:
    """`numbers` has one for each arm, in the order in which the settings list them."""
    new = dict(zip(trial["numbers"], numbers, strict=True))
    old = sorted(new, key=new.__getitem__)
    moved = {key: [trial[key][arm - 1] for arm in old] for key in OF_EACH_ARM if key in trial}
    return _with_arms(trial, new) | moved | {"numbers": numbers}


def _with_arms(trial: Draws, new: Mapping[int, int]) -> Draws:
    forced = {"forced_arm": new[trial["forced_arm"]]} if "forced_arm" in trial else {}
    offered = trial["offered"] if trial.get("placed") else [new[arm] for arm in trial["offered"]]
    return trial | forced | {"offered": offered}


def carried_on(block: list[Draws], before: list[Draws]) -> list[Draws]:
    """With the numbers that its arms had in the block before, so that each keeps its picture."""
    numbers: dict[str, list[int]] = {trial.get("context", ""): trial["numbers"] for trial in before}
    return [
        renumbered(trial, numbers.get(trial.get("context", "")) or before[0]["numbers"]) for trial in block
    ]


def tell_apart(stretch: list[Draws]) -> None:
    """Number the contexts as they first come, since a browser must not learn their names.

    A test that pairs the arms of different contexts needs one learner to have learned them all.
    """
    cues: dict[str, str] = {}
    learned = set[tuple[str, int]]()
    for trial in (each for each in stretch if each.get("context")):
        trial.setdefault("cue", cues.setdefault(trial["context"], str(len(cues) + 1)))
        learned.update((trial["context"], arm) for arm in trial["offered"])
    has_transfer = any(each.get("phase") == TEST and not each.get("context") for each in stretch)
    if has_transfer and len(learned) == len({arm for _, arm in learned}):
        for trial in (each for each in stretch if each.get("context")):
            trial["learned_together"] = True

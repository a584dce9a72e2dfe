"""Settings of the general bandit that are right one at a time, and cannot hold together."""

from collections.abc import Iterator
from itertools import chain
from typing import TYPE_CHECKING

from ..record import MAX_ARMS
from .blocks import Block

if TYPE_CHECKING:
    from .layout import Layout

PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".webp", ".gif")


def mistakes_in_contexts(task: "Layout") -> Iterator[str]:
    types = list(task.types.values())
    has_sets = any(of_type.set_size for of_type in types)
    if task.schedule and (task.contexts or has_sets):
        yield "has a schedule file; give contexts and set sizes in its columns, and not as settings"
    if has_sets and (task.contexts or not all(of_type.set_size and not of_type.cue for of_type in types)):
        yield "has a set_size, which makes its own contexts and cues; give every block one, and no others"
    if (has_sets or task.go_no_go) and any(
        played.test_trials or played.groups or played.on_offer for played in task.played
    ):
        yield "has arms that are responses and not pictures; remove test_trials, groups and on_offer"
    if task.go_no_go and not task.time_limit_s:
        yield "has go_no_go, in which waiting is a choice; give a time_limit_s"
    if task.go_no_go and (
        task.n_arms != 2
        or any(played.forced_trials or played.amounts or played.feedback == "all" for played in task.played)
        or (task.file and task.file.uses & {"forced", "amounts", "labels", "full_feedback"})
        or (task.file and task.file.offer_sizes != {2})
    ):
        yield "has go_no_go; give two arms, no-go first, and no forcing, amounts, labels or full feedback"
    for name, block in task.types.items():
        if len(block.end_at_accuracy) > 1 and any(
            context.groups != block.groups for context in task.problems[name].values()
        ):
            yield "has contexts with groups of their own; give one end_at_accuracy for all"
    if any(
        len({bool(context.amounts) for context in contexts.values()}) > 1
        for contexts in task.problems.values()
    ):
        yield "has amounts in only some contexts; give them in all or in none"
    if task.n_arms > MAX_ARMS:
        yield f"has {task.n_arms} arms in its contexts; give at most {MAX_ARMS}"
    sizes = [[len(context.levels) for context in contexts.values()] for contexts in task.problems.values()]
    for place, rules in enumerate(() if task.schedule else types):
        is_only_first = place == 0 and task.blocks == len(types)
        before = ([] if is_only_first else [sizes[place - 1]]) if task.block_order == "fixed" else sizes
        if rules.carry_on and any(earlier != sizes[place] for earlier in before):
            yield "has carry_on after a block with other arms; give both the same number of arms"


def mistakes_in_cues(task: "Layout") -> Iterator[str]:
    texts = {rules.cue for rules in task.played}
    for row in chain(*task.file.blocks) if task.file and task.file.further.shown else ():
        texts.update([row.cue_shown, *row.labels])
    for text in sorted(texts - {picture.file for picture in task.cue_pictures}):
        if text.lower().endswith(PICTURE_SUFFIXES):
            yield f"shows {text} as a cue or a label; list it in cue_pictures, with its description"


def mistakes_in_endings(task: "Layout") -> Iterator[str]:
    if "early_end" not in task.uses:
        return
    if task.show_horizon:
        yield "has end_at_accuracy, so the rounds that are left are not known; remove show_horizon"
    if "phase" in task.uses and task.uses & {"reversal", "drift"}:
        yield (
            "has end_at_accuracy and a test, whose arms must not change; "
            "remove reversals and drift from every block type"
        )


def idle_settings(task: "Layout") -> Iterator[str]:
    """Yield a message for each setting that would have no effect. A study that is stored with one still
    opens.
    """
    if task.block_order != "fixed" and len({of_type.carry_on for of_type in task.types.values()}) > 1:
        yield 'has carry_on in only some block types; give it to all, or set block_order = "fixed"'
    if task.schedule:
        return
    for key in ("probabilities", "means") if task.block_types else ():
        is_given = getattr(task, key) != Block.model_fields[key].default
        if is_given and all(getattr(of_type, key) != getattr(task, key) for of_type in task.types.values()):
            yield f"gives {key} that no block uses, as each block type has its own; change those"
    for name, block in task.types.items():
        where, contexts = f" in {name}" * bool(name), task.problems[name].values()
        own_trials = block.trials // len(contexts)
        if late := [trial for rules in contexts for trial in rules.reverse_at if trial >= own_trials]:
            whose = "a context" if len(contexts) > 1 else "the block"
            yield f"has reverse_at = {late[0]}{where}, but {whose} ends at trial {own_trials}; remove it"

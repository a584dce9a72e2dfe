"""The general bandit in the sentences of a Methods section, from which a reader could rebuild it."""

from collections.abc import Iterator

from ....analysis.presentation.parts import counted, listing
from ..blocks import Block
from ..rules import Bandit

ORDERS = {"fixed": "a fixed", "shuffled": "a random", "counterbalanced": "a counterbalanced"}
FEEDBACK = {
    "chosen": "the chosen arm's reward was shown",
    "all": "the rewards of all arms on offer were shown",
    "none": "no reward was shown",
}


def method(task: Bandit) -> str:
    return " ".join([*_screen(task), *(_schedule(task) if task.schedule else _blocks(task))])


def _screen(task: Bandit) -> Iterator[str]:
    if task.go_no_go:
        yield "Each trial showed one picture. Waiting was arm 1 (no-go), and responding was arm 2 (go)."
    elif task.is_cued:
        yield "Each trial showed one picture above buttons that kept their places, which were the arms."
    else:
        yield "Each arm was a picture, assigned at random for each participant."
        if not task.schedule:
            yield f"The pictures' places were shuffled on each {task.shuffle_positions}."
    if task.history:
        yield f"Each arm's last {counted(task.history, 'reward')} stayed in view."
    if task.show_horizon:
        yield "A row of boxes showed how many trials of the block were left."


def _schedule(task: Bandit) -> Iterator[str]:
    several = (
        f", whose {len(task.versions)} schedules were dealt out evenly" if len(task.versions) > 1 else ""
    )
    yield f"The trials followed the file {task.schedule}{several}."
    if understanding := task.understanding():
        facts = dict(understanding.facts)
        told = (label for label in facts if label.startswith(("Arms", "Rewards", "Means", "Forced", "Test")))
        yield from (f"{label}: {facts[label]}." for label in told)
    yield f"Unless the file said otherwise, {FEEDBACK[task.feedback]}."


def _blocks(task: Bandit) -> Iterator[str]:
    if task.block_types:
        yield f"The types of block came in {ORDERS[task.block_order]} order."
    for name, block in task.types.items():
        where = f"In a {name} block" if name else "In a block"
        where += f" of {counted(block.trials, 'trial')}"
        if task.contexts:
            yield f"{where}, {counted(len(task.contexts), 'context')} took turns at random, equally often."
            yield from (
                f"In {context}, {_problem(rules, task)}." for context, rules in task.problems[name].items()
            )
        elif block.set_size:
            turns = f"{counted(block.set_size, 'picture')} took turns at random"
            yield f"{where}, {turns}; for each, in an order of its own, {_problem(block, task)}."
        else:
            yield f"{where}, {_problem(block, task)}."
        if block.test_trials:
            yield (
                f"A transfer test of {counted(block.test_trials, 'choice')} followed {name or 'each'} block"
                f"{'s' if name else ''}, between every two of the pictures in turn, without feedback."
            )
    if carrying := [name for name, block in task.types.items() if block.carry_on and task.blocks > 1]:
        which = "Each block" if len(carrying) == len(task.types) else f"A {listing(carrying, 'or')} block"
        yield f"{which} kept the pictures of the one before, in the order of the values above."


def _problem(block: Block, task: Bandit) -> str:
    def numbers(values: list[float]) -> str:
        return listing([f"{value:g}".replace("-", "−") for value in values])

    levels, win, lose = numbers(block.levels), numbers([block.win]), numbers([block.lose])
    arms = "no-go and go" if task.go_no_go else "the arms"
    rewards = {
        "binary": f"{arms} paid {'their amounts' if block.amounts else win} with probabilities of {levels}, "
        f"and else {lose}",
        "normal": f"rewards were normal with an SD of {block.reward_sd:g} around means of {levels}",
    }
    limits, amounts = numbers(block.limits or [0, 1]), numbers([*block.amounts] or [0])
    groups = ", ".join(
        " against ".join(f"{block.levels[arm - 1]:g}" for arm in arms) for arms in block.groups
    )
    counting = f"among the last {block.criterion_window}" if block.criterion_window else "in a row"
    clauses = {
        rewards[block.rewards]: True,
        f"each trial showed an amount on each arm, drawn evenly between {amounts}": block.amounts,
        "exactly one arm won": block.one_winner,
        f"each block drew its own values around these, with an SD of {block.start_sd:g}": block.start_sd,
        f"they drifted on each trial, with an SD of {block.drift_sd:g}": block.drift_sd,
        f"they turned back at {limits}": block.limits and (block.drift_sd or block.start_sd),
        f"their order reversed every {block.reverse_every} trials": block.reverse_every,
        f"a trial's chance of a reversal was {block.reverse_probability:g}": block.reverse_probability,
        f"their order reversed after {block.reverse_after_correct} choices of the best arm {counting}": (
            block.reverse_after_correct
        ),
        f"the arms were offered in {len(block.groups)} interleaved groups ({groups})": block.groups,
        f"each trial offered {block.on_offer} of the arms": block.on_offer,
        f"the first {block.forced_trials} trials were forced": block.forced_trials,
        f"the cue was “{block.cue}”": block.cue,
        FEEDBACK[block.feedback]: True,
    }
    return "; ".join(text for text, applies in clauses.items() if applies)

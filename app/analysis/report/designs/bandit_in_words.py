"""The general bandit in the sentences of a Methods section, from which a reader could rebuild it."""

from collections.abc import Iterator

from ....tasks.bandit.blocks import Block
from ....tasks.bandit.row import BY_FEEDBACK
from ....tasks.bandit.rules import Bandit
from ...presentation.parts import counted, listing

ORDERS = {"fixed": "a fixed", "shuffled": "a random", "counterbalanced": "a counterbalanced"}
FEEDBACK = {
    "chosen": "the chosen arm's reward was shown",
    "all": "the rewards of all arms on offer were shown",
    "none": "no reward was shown",
}


def bandit_in_words(task: Bandit) -> str:
    rules = _schedule(task) if task.schedule else [*_blocks(task), *_endings(task)]
    return " ".join([*_screen(task), *rules, *_missing(task)])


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
        told = ("Blocks", "Arms", "Rewards", "Means", "Forced", "Test")
        yield from (f"{label}: {fact}." for label, fact in facts.items() if label.startswith(told))
    kinds = [FEEDBACK[kind] for kind, use in BY_FEEDBACK.items() if use in task.uses]
    yield f"On each trial, {listing(kinds, 'or')}."


def _blocks(task: Bandit) -> Iterator[str]:
    if task.block_types:
        yield f"The types of block came in {ORDERS[task.block_order]} order."
    for name, block in task.types.items():
        where, problems = f"In a {name} block" if name else "In a block", task.problems[name]
        where += f" of {'up to ' * block.can_end_early}{counted(block.trials, 'trial')}"
        # A context that has fewer trials than another can have one fewer.
        own_trials, is_even = -(-block.trials // len(problems)), not block.trials % len(problems)
        turns = f"took turns at random{', equally often' * is_even}, and each counted only its own trials"
        if task.contexts:
            yield f"{where}, {counted(len(problems), 'context')} {turns}."
            yield from (
                f"In {context}, {_problem(rules, task, own_trials)}." for context, rules in problems.items()
            )
        elif block.set_size:
            yield f"{where}, {counted(block.set_size, 'picture')} {turns}."
            yield f"For each picture, in an order of its own, {_problem(block, task, own_trials)}."
        else:
            yield f"{where}, {_problem(block, task, own_trials)}."
        forced = [min(rules.forced_trials, own_trials) for rules in problems.values()]
        if len(problems) > 1 and any(forced) and (is_even or max(forced) < own_trials):
            yield f"So {sum(forced):,} of the block's trials were forced."
        if block.test_trials:
            yield (
                f"A transfer test of {counted(block.test_trials, 'choice')} followed {name or 'each'} block"
                f"{'s' if name else ''}, between every two of the pictures in turn, without feedback."
            )
    if carrying := [name for name, block in task.types.items() if block.carry_on and task.blocks > 1]:
        which = "Each block" if len(carrying) == len(task.types) else f"A {listing(carrying, 'or')} block"
        yield f"{which} kept the pictures of the one before, in the order of the values above."


def _endings(task: Bandit) -> Iterator[str]:
    for name, block in task.types.items():
        if block.can_end_early:
            shares = listing([f"{100 * share:g}%" for share in block.end_at_accuracy])
            interval = "trial" if block.end_every == 1 else counted(block.end_every, "trial")
            problem = (
                "group"
                if any(rules.groups for rules in task.problems[name].values())
                else "context" * ("context" in task.uses)
            )
            yield (
                f"The training of {f'a {name}' if name else 'a'} block ended once at least {shares} of the "
                f"last {counted(block.end_window, 'free trial')}{f' of each {problem}' * bool(problem)} "
                f"were choices of the best arm, which was checked after every {interval}. "
                "The trials that this left out earned the best arm's mean, if that was a gain."
            )


def _missing(task: Bandit) -> Iterator[str]:
    if task.time_limit_s and not task.go_no_go:
        paid = str(task.timeout_reward).replace("-", "−")
        yield f"A missed trial paid {paid}, or less where the worst choice did."


def _problem(block: Block, task: Bandit, trials: int) -> str:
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
    listed = numbers([*sorted(set(block.reverse_at))] or [0])
    counting = f"among the last {block.criterion_window}" if block.criterion_window else "in a row"
    clauses = {
        rewards[block.rewards]: True,
        f"each trial showed an amount on each arm, drawn evenly between {amounts}": block.amounts,
        "exactly one arm won": block.one_winner,
        f"each block drew its own values around these, with an SD of {block.start_sd:g}": block.start_sd,
        f"they drifted on each trial, with an SD of {block.drift_sd:g}": block.drift_sd,
        f"they turned back at {limits}": block.limits and (block.drift_sd or block.start_sd),
        f"their order reversed every {block.reverse_every} trials": 0 < block.reverse_every < trials,
        f"their order reversed after trial{'s' * (len(block.reverse_at) > 1)} {listed}": block.reverse_at,
        f"a trial's chance of a reversal was {block.reverse_probability:g}": block.reverse_probability,
        f"their order reversed after {block.reverse_after_correct} choices of the best arm {counting}": (
            block.reverse_after_correct
        ),
        f"the arms were offered in {len(block.groups)} interleaved groups ({groups})": block.groups,
        f"each trial offered {block.on_offer} of the arms": block.on_offer,
        f"the first {min(block.forced_trials, trials)} trials were forced": block.forced_trials,
        f"the cue was “{block.cue}”": block.cue,
        FEEDBACK[block.feedback]: True,
    }
    return "; ".join(text for text, applies in clauses.items() if applies)

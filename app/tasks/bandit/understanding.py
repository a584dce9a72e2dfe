"""What was understood of a schedule file, in words, and the readings that cannot have been meant."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from ..sheet import Understanding
from .blocks import Block
from .schedule_columns import exported_name
from .schedule_file import KNOWN, ScheduleFile, most_in_a_block

MEANINGS = {
    "block": "The game that the row belongs to.",
    "trial": "The round within that game.",
    "mean": "What each arm pays on average.",
    "draw": "What each arm pays if it is chosen.",
    "offered": "The arms on offer, in their order on the screen.",
    "forced_arm": "The only arm that can be picked.",
    "feedback": "Whose rewards are shown: the chosen arm's, all, or none.",
    "phase": "A test trial has no feedback, and is not fitted.",
    "context": "Which of several interleaved problems this is. Each has its own pictures.",
    "block_type": "The kind of block.",
    "schedule": "Which of several schedules the row belongs to. Each participant gets one.",
    "amount": "Shown on each arm, and paid if it wins. The means are then chances to win.",
    "label": "A text or a picture on each arm.",
    "cue": "A text or a picture above the arms.",
    "loss": "What each arm takes away, which is shown beside what it pays.",
}


def understand(file: ScheduleFile, rules: Mapping[str, Block], is_shuffled: bool) -> Understanding:
    """Describe a schedule file for the experimenter to check. `rules` has the settings of each block type."""
    schedules, arms = file.schedules.values(), len(file.blocks[0][0].means)
    order = "in the file's order" if "offered_1" in file.columns else "in shuffled places"
    facts = [
        ("Schedules", f"{len(schedules):,}"),
        ("Blocks", _span(map(len, schedules)) + ", in a random order for each run" * is_shuffled),
        ("Trials in a block", _span(map(len, file.blocks))),
        ("Arms", f"{arms}, of which {_span(file.offer_sizes)} are on the screen, {order}"),
        *(
            (f"Rewards in {name}" if name else "Rewards", _rewards(file, name, of_type))
            for name, of_type in rules.items()
        ),
    ]
    changes = [
        word for use, word in (("reversal", "now and then"), ("drift", "on most trials")) if use in file.uses
    ]
    if changes or "steady" in file.uses:
        facts.append(("Means change", " and ".join(changes) or "never within a block"))
    longest = most_in_a_block(file.blocks)
    for setting, label in ("forced_trials", "Forced trials"), ("test_trials", "Test trials"):
        if count := longest[setting]:
            facts.append((label, f"up to {count:,} in a block"))
    for name, of_type in rules.items():
        if of_type.q0 is not None:
            least, most = file.ranges[name]
            is_among = min(least, 0) <= of_type.q0 <= max(most, of_type.win)
            doubt = (
                "" if is_among else ", outside these rewards. Change or remove “Starting value for fits” (q0)"
            )
            facts.append(("Fits start from", f"{of_type.q0:g}{doubt}"))
    columns = defaultdict(list)
    for name in filter(None, file.columns):
        columns[_meaning(file, name)].append(name)
    explained = ((", ".join(names), meaning) for meaning, names in columns.items())
    return Understanding(file.name, tuple(dict.fromkeys(facts)), tuple(explained))


def _meaning(file: ScheduleFile, column: str) -> str:
    if column in KNOWN or column in file.further.shown:
        return MEANINGS[column.rstrip("_0123456789")]
    if column not in file.further.variables:
        return "Empty, and so left out."
    renamed = f" as {exported_name(column)}" if exported_name(column) != column else ""
    return f"A variable, which is exported{renamed} and never shown."


def _span(numbers: Iterable[float]) -> str:
    least, *others = sorted(set(numbers))
    return f"{least:g} to {others[-1]:g}" if others else f"{least:g}"


def _rewards(file: ScheduleFile, block_type: str, rules: Block) -> str:
    amounts = file.ranges[block_type]
    if "amounts" in file.uses:
        return "the amount on the arm if it wins, and else 0"
    if "draw_1" in file.columns:
        cards = "; the n-th choice of an arm pays its n-th row" * ("deck" in file.uses)
        losses = ", before the losses" * ("losses" in file.uses)
        return f"as the file gives them, {_span(amounts)}{losses}{cards}"
    if rules.rewards == "normal":
        return f"drawn around means of {_span(amounts)}, with an SD of {rules.reward_sd:g}"
    chances = (round(100 * (mean - rules.lose) / (rules.win - rules.lose), 1) for mean in amounts)
    return f"{rules.win:g} with a chance of {_span(chances)}%, and else {rules.lose:g}"


def misreadings(file: ScheduleFile, rules: Mapping[str, Block]) -> Iterator[str]:
    if file.unread_offers:
        yield (
            f"would offer all the arms of {file.name} at once, in shuffled places, though its columns "
            f"{' and '.join(file.unread_offers)} seem to name those on offer; rename them offered_1, "
            "offered_2 and so on, or delete them"
        )
    for name, of_type in rules.items():
        least, most = file.ranges[name]
        if "draw_1" in file.columns or "amounts" in file.uses or not (least >= 0 and 0 < most <= 1):
            continue
        if of_type.rewards == "normal" and of_type.reward_sd >= 2:
            yield (
                f"would pay rewards {_rewards(file, name, of_type)}, though the means of {file.name} "
                'look like chances to win; set rewards = "binary" and remove q0, or give the means in points'
            )
        elif of_type.rewards == "binary" and of_type.win >= 2:
            yield (
                f"would pay {_rewards(file, name, of_type)}, as the means of {file.name} are points and not "
                "chances; set win = 1 and lose = 0, or give the means in points"
            )

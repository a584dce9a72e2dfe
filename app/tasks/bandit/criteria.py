"""Reversals, and early ends of training, that follow enough correct choices.

The schedule is dealt without them. A block's state says whose dealt draws each arm has now.
"""

from ..record import Action
from ..task import BlockState, Payout
from .blocks import Block
from .row import Goal, Row

SOURCES, CORRECT = (
    "sources of draws",
    "latest choices",
)  # the state is also keyed by picture, and no picture has these names


def _arms_key(row: Row) -> str:
    return row.context if row.cued else ""


def after_reversals(row: Row, state: BlockState) -> dict[str, list[float]]:
    """Return the arms' means and rewards after the reversals so far, or nothing if there were none."""
    sources = state.get(SOURCES, {}).get(_arms_key(row))
    paying = {"means": row.means, "rewards": row.rewards} if sources else {}
    return {key: [values[arm - 1] for arm in sources] for key, values in paying.items()}


def counted(row: Row, state: BlockState, chosen: int) -> BlockState:
    """Count a choice toward the next reversal, and return the block's new state.

    `row` must already have the earlier reversals applied.
    """
    if not row.criterion or row.forced_arm or row.phase:
        return state
    (needed, window), key = row.criterion, _arms_key(row)
    ranked = sorted(row.offered, key=lambda arm: row.means[arm - 1])
    problem = f"{key} {min(ranked)}"
    correct = [*state.get(CORRECT, {}).get(problem, []), int(row.is_best(chosen))][-window:]
    if sum(correct) >= needed:
        arms = range(1, len(row.means) + 1)
        sources, opposite = (
            state.get(SOURCES, {}).get(key) or arms,
            dict(zip(ranked, ranked[::-1], strict=True)),
        )
        swapped = [sources[opposite.get(arm, arm) - 1] for arm in arms]
        state, correct = state | {SOURCES: state.get(SOURCES, {}) | {key: swapped}}, []
    return state | {CORRECT: state.get(CORRECT, {}) | {problem: correct}}


LATEST = "latest choices of each problem"
"""The key under which a block's state has, for each problem, the accuracy needed and the latest results."""


def with_goals(rows: list[Row], rules: Block) -> list[Row]:
    """Return a block's rows, each with the accuracy criterion that can end the training there."""
    if not rules.can_end_early:
        return rows
    length = sum(not row.phase for row in rows)
    training, accuracies = rows[:length], rules.end_at_accuracy
    problems = list(dict.fromkeys((row.context, row.group) for row in training))
    # Learning fast must not cost a bonus, so the trials that are left out count as played at their best.
    credit, with_goal = 0.0, []
    for turn, row in reversed(list(enumerate(training, 1))):
        goal = Goal(
            turn,
            problems.index((row.context, row.group)),
            len(problems),
            accuracies[row.group if len(accuracies) > 1 else 0],
            rules.end_window,
            0 if turn % rules.end_every else length - turn,
            round(credit, 6),
        )
        with_goal.append(row._replace(goal=list(goal)))
        credit += max(*row.offered_means, 0)
    return [*reversed(with_goal), *rows[length:]]


def judged(row: Row, action: Action, paid: Payout) -> Payout:
    """Count a choice toward the accuracy criterion, and end the training early if that is met.

    A missed trial counts as wrong.
    """
    if not row.goal:
        return paid
    goal = Goal(*row.goal)
    latest = {} if goal.turn == 1 else dict(paid.state.get(LATEST, {}))
    if not row.forced_arm:
        _, results = latest.get(str(goal.problem), (0, []))
        is_correct = bool(action and row.is_best(action[0]))
        latest[str(goal.problem)] = [goal.accuracy, [*results, int(is_correct)][-goal.window :]]
    paid = paid._replace(state=paid.state | {LATEST: latest})
    is_met = len(latest) == goal.problems and all(
        len(results) == goal.window and sum(results) >= round(accuracy * goal.window, 9)
        for accuracy, results in latest.values()
    )
    return paid._replace(skips=goal.skips, credit=goal.credit) if goal.skips and is_met else paid

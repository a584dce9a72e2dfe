"""Training that ends once the choices are good enough. All its trials are dealt, and the rest are skipped."""

from ..record import Action
from ..task import Payout
from .blocks import Block
from .row import Goal, Row

LATEST = "latest choices of each problem"
"""The key under which a block's state has, for each problem, the accuracy needed and the latest results."""


def with_goals(rows: list[Row], rules: Block) -> list[Row]:
    """Give each trial of a block's training its part in the criterion, if there is one."""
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
    """Count the action toward the goal, and end the training if that is met. A missed trial is wrong."""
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

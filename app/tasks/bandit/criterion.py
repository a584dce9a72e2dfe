"""Reversals that follow a run of correct choices.

The schedule is dealt without them. A block's state says whose dealt draws each arm has now.
"""

from ..task import BlockState
from .row import Row

SOURCES, CORRECT = "sources of draws", "latest choices"  # no picture has these names


def _arms_key(row: Row) -> str:
    return row.context if row.cued else ""


def after_reversals(row: Row, state: BlockState) -> dict[str, list[float]]:
    """Return the means and the rewards that hold now, if any have changed places."""
    sources = state.get(SOURCES, {}).get(_arms_key(row))
    paying = {"means": row.means, "rewards": row.rewards} if sources else {}
    return {key: [values[arm - 1] for arm in sources] for key, values in paying.items()}


def counted(row: Row, state: BlockState, chosen: int) -> BlockState:
    """Return the state after a choice. `row` is as it stands after the reversals so far."""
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

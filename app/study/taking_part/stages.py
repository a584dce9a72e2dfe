"""The order of a run's stages, and what entering one records."""

from datetime import datetime
from typing import Any

from ...design.questions import Place
from ...design.schema import Design
from ...store.base import now
from ...store.runs import ENDINGS, Stage

PLACES: dict[str, Place] = {Stage.FIRST_QUESTIONS: "before", Stage.QUESTIONS: "after"}


def stages(design: Design) -> list[Stage]:
    """Return the stages from consent to the finish, without those for which the design has nothing."""
    content = {
        Stage.CONSENT: True,
        Stage.FIRST_QUESTIONS: design.questions_at("before"),
        Stage.INSTRUCTIONS: True,
        Stage.PRACTICE: design.task.practice_trials,
        Stage.CHECK: design.check_questions,
        Stage.TASK: True,
        Stage.QUESTIONS: design.questions_at("after"),
        Stage.FINISHED: True,
    }
    return [stage for stage, present in content.items() if present]


def stage_after(stage: str, design: Design) -> Stage:
    way = stages(design)
    return way[way.index(Stage(stage)) + 1]


def has_reached(current: str, stage: Stage) -> bool:
    return list(Stage).index(Stage(current)) >= list(Stage).index(stage)


def entering(stage: Stage, design: Design, arrived_at: datetime, total_reward: float) -> dict[str, Any]:
    """Return the column values to set on a run that enters the stage."""
    changes: dict[str, Any] = {"stage": stage}
    if stage in ENDINGS:
        ended_at = now()
        changes |= {"ended_at": ended_at, "duration_s": (ended_at - arrived_at).total_seconds()}
    if stage == Stage.FINISHED:
        changes["bonus_pennies"] = design.pay.bonus_pennies(total_reward)
    return changes

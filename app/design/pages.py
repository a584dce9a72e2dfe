"""What participants read before the task: instructions and the comprehension check."""

from collections.abc import Mapping
from typing import Self

from pydantic import Field, model_validator

from ..tasks.settings import Markdown, Settings
from ..tasks.task import Task
from .pay import Pay

FACTS = {
    "time_limit_s": "a time limit",
    "practice_trials": "a practice",
    "several_blocks": "several blocks",
    "starting_points": "starting points",
    "any_bonus": "a bonus",
    "show_points": "outcomes shown as points",
    "show_money": "outcomes shown as money",
    "any_loss": "losses",
    "any_reversal": "reversals",
    "any_drift": "drift",
    "no_change": "means that never change",
    "any_turns": "arms that take turns",
    "any_forced": "forced trials",
    "any_full_feedback": "unchosen rewards shown",
    "any_unseen": "rewards that are not shown",
    "any_test": "transfer trials",
    "any_amounts": "amounts on the arms",
    "any_early_end": "training that can end early",
    "picks_pictures": "a choice between pictures",
    "any_rating": "ratings",
    "can_be_missed": "rounds that can be missed",
}
"""The facts that the forms offer for `only_if`, each with its wording."""


def facts_of(task: Task, pay: Pay) -> dict[str, object]:
    """Return the facts about a design that `only_if` can name, such as whether it has a bonus."""
    facts = {**dict(task), **task.numbers()}
    derived = {"several_blocks": facts["blocks"] > 1, "starting_points": pay.starting_points, "never": False}
    derived |= {"any_bonus": pay.has_bonus, "show_points": not task.show_money}
    return facts | derived | ({"any_test": facts["test_trials"]} if "test_trials" in facts else {})


class Conditional(Settings):
    only_if: str = Field("", title="Shown")
    """What must be true of the design for this to be shown, such as "time_limit_s"; or "never"."""

    def applies_to(self, facts: Mapping[str, object]) -> bool:
        return all(facts[name] for name in self.only_if.split())


class Picture(Settings):
    chosen: list[int] = Field([], max_length=30, title="Arms drawn as chosen")
    """The arms drawn as chosen."""
    reward: float | None = Field(None, title="Reward drawn")
    """A reward to draw beneath them. The general bandit draws the nearest that it pays."""
    timer: bool = Field(False, title="Timer drawn")
    """Whether to draw the timer."""
    arms: int = Field(0, ge=0, le=30, title="Arms drawn")
    """Draws only this many arms, and so draws them larger; 0 for all."""

    def drawn_in(self, task: Task) -> dict[str, object]:
        """Return the illustration's settings, with its reward changed to one that the task can pay."""
        return self.model_dump() | {"reward": None if self.reward is None else task.pictured(self.reward)}


class InstructionPage(Conditional):
    text: Markdown
    """The page."""
    picture: Picture | None = Field(None, title="Illustration of the game")
    """An illustration of the task's board."""


class CheckQuestion(Conditional):
    text: str = Field(title="Question")
    """The question."""
    options: list[str] = Field(min_length=2, max_length=20, title="Answers")
    """The answers offered, in this order."""
    correct: int = Field(ge=1, title="Number of the right answer")
    """Which of them is right, counted from 1."""

    @model_validator(mode="after")
    def _correct_is_an_option(self) -> Self:
        if self.correct > len(self.options):
            raise ValueError(f"has correct = {self.correct}; give a number from 1 to {len(self.options)}")
        return self


class Comprehension(Settings):
    tries: int = Field(2, ge=2, le=10)
    """How often someone may try. It is at least two, as panels require."""
    questions: list[CheckQuestion] = Field([], max_length=50)
    """With none, there is no check."""

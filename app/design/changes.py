"""What a change to a design means for the runs that saw it as it was."""

from collections.abc import Iterator, Mapping

from .questions import Answer, Question
from .schema import CONDITION_SECTIONS, Design

WORDING = ("introduction", "alt", "adapted_from")
"""The settings of a task that are only words, and so can be corrected under live runs."""


def task_differs(before: Design, after: Design) -> bool:
    return _tasks(before) != _tasks(after)


def plays_alike(one: Design, other: Design) -> bool:
    """Return whether two conditions look the same to participants, and so differ only as labels."""
    met = set(CONDITION_SECTIONS) - {"analysis"}
    return one.model_dump(include=met) == other.model_dump(include=met)


def conditions_alike(design: Design, condition: str) -> list[str]:
    """Return the conditions whose task has the same rules as this one's, itself included."""
    rules = _rules(design)
    return [name for name in rules if rules[name] == rules[condition]]


def _rules(design: Design) -> dict[str, object]:
    return {name: _without_wording(task.rules_in_play()) for name, task in design.tasks.items()}


def _tasks(design: Design) -> list[object]:
    """Return the tasks' rules and the digests of their schedule files, for comparing two designs."""
    return [_rules(design), design.tables]


def _without_wording(settings: object) -> object:
    if isinstance(settings, dict):
        return {
            name: _without_wording(value)
            for name, value in settings.items()
            if not (name in WORDING and isinstance(value, str))
        }
    return list(map(_without_wording, settings)) if isinstance(settings, list) else settings


def reshaped_questionnaires(before: Design, after: Design) -> Iterator[str]:
    earlier = {questionnaire.name: questionnaire for questionnaire in before.questionnaires}
    for questionnaire in after.questionnaires:
        if questionnaire.name in earlier and not questionnaire.has_shape_of(earlier[questionnaire.name]):
            yield questionnaire.name


def rescaled_sliders(before: Design, after: Design) -> Iterator[str]:
    ends = {
        question.name: (question.min, question.max)
        for question in before.questions
        if question.kind == "slider"
    }
    for question in after.questions:
        if ends.get(question.name, (question.min, question.max)) != (question.min, question.max):
            yield question.name


def replaced_pictures(before: Design, after: Design) -> list[str]:
    """Return the names of the task's pictures whose content differs between the two designs."""
    shown = {name for condition in before.condition_names for name in before.under(condition).task_pictures}
    kept = sorted(shown & after.assets.keys())
    return [name for name in kept if before.assets[name].digest != after.assets[name].digest]


def failed_checks(answers: Mapping[str, Answer], seen: Design, latest: Design) -> int:
    """Count the attention checks that a participant failed.

    The latest expected answers apply, wherever the question is still worded as the participant saw it.
    """
    failed = 0
    for asked in (
        question for question in seen.all_questions if question.name in answers and question.is_asked(answers)
    ):
        alike = (question for question in latest.all_questions if _as_seen(question) == _as_seen(asked))
        failed += next(alike, asked).is_failed_by(answers.get(asked.name))
    return failed


def _as_seen(question: Question) -> dict[str, object]:
    return question.model_dump(include={"name", "kind", "text", "options"})

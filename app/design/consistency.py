"""Mistakes that show only when the parts of a design are held against each other."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from .analysis import known_constants
from .markdown import lacks_a_description
from .mistakes import unknown
from .pages import CheckQuestion
from .presets import preset_values
from .questions import Question
from .schema import CONDITION_SECTIONS, PAGE_LISTS, Design, own_pages
from .wording import BLANK, Wording

MAY_BE_EMPTY = (
    "keys",
    "optional",
    "unseen_points",
    "questions_intro",
    "first_questions_intro",
    "pictures_again",
)


def design_mistakes(design: Design) -> Iterator[str]:
    if design.analysis.constants:
        constants = known_constants()
        for name in design.analysis.constants.keys() - constants:
            yield unknown(f"analysis.constants.{name}", name, constants)
    yield from design.source.mistakes(design.pay.currency)
    if design.task.show_money and not design.pay.has_bonus:
        yield "task.show_money writes points as the bonus that they earn; give a bonus, or remove it."
    yield from _text_mistakes(design)
    for key, pages in (
        ("instructions", design.instructions),
        ("comprehension.questions", design.comprehension.questions),
    ):
        for number, page in enumerate(pages, 1):
            for setting in set(page.only_if.split()) - design.facts.keys():
                yield unknown(f'{key}[{number}].only_if "{setting}"', setting, design.facts)
    for name, count in Counter(question.name for question in design.all_questions).items():
        if count > 1:
            yield f'questions has {count} named "{name}"; give each its own name.'
    earlier: dict[str, Question] = {}
    for question in design.all_questions:
        asked = earlier.get(question.only_after)
        follows = f'questions: "{question.name}" follows'
        if question.only_after and not (asked and asked.has_options):
            yield f'{follows} "{question.only_after}"; name a scale or a choice that comes before it.'
        elif asked and (odd := [answer for answer in question.given if asked.numbers_of([answer]) == [0]]):
            yield (
                f'{follows} the answer {odd[0]!r}, which "{asked.name}" does not have; '
                "give a point's number for a scale, and an option's text for a choice."
            )
        earlier[question.name] = question
    scores = [questionnaire.name for questionnaire in design.questionnaires]
    scores += [
        f"{questionnaire.name}_{part.name}"
        for questionnaire in design.questionnaires
        for part in questionnaire.subscales
    ]
    for name, count in Counter(scores).items():
        if count > 1:
            yield f'questionnaires has {count} scores named "{name}"; give each its own name.'


def condition_mistakes(overrides: dict[str, Any]) -> Iterator[str]:
    for section, values in overrides.items():
        if section not in CONDITION_SECTIONS:
            yield f"{section} cannot differ by condition; only {', '.join(CONDITION_SECTIONS)} can."
        elif section in ("task", "pay", "analysis") and not isinstance(values, dict):
            yield f"{section} is not a table; write {section}.SETTING = VALUE."
        elif section == "analysis" and (others := values.keys() - {"constants"}):
            yield f"analysis.{min(others)} cannot differ by condition; only analysis.constants can."
        elif (shared := {"task": "kind", "pay": "currency"}.get(section)) and shared in values:
            yield f"{section}.{shared} cannot differ by condition; remove it."


def page_number_mistakes(design: Design, overrides: dict[str, Any]) -> Iterator[str]:
    counts = len(design.instructions), len(design.comprehension.questions)
    for key, count in zip(PAGE_LISTS, counts, strict=True):
        pages = own_pages(overrides, key)
        for number in pages if isinstance(pages, dict) else ():
            if number not in map(str, range(1, count + 1)):
                yield f"{key}.{number} is not one of those that all share; give a number from 1 to {count}."


def empty_texts(design: Design) -> Iterator[str]:
    """Yield a message for each page, question or button that has no text."""
    texts = {"title": [design.title], "consent_ticks": design.consent_ticks}
    texts |= {
        f"instructions[{n}].text": [page.text]
        for n, page in enumerate(design.instructions, 1)
        if not page.picture
    }
    for number, check in enumerate(design.comprehension.questions, 1):
        key = f"comprehension.questions[{number}]"
        texts |= {f"{key}.text": [check.text], f"{key}.options": check.options}
    for number, question in enumerate(design.questions, 1):
        texts[f"questions[{number}].text"] = [question.text]
        texts[f"questions[{number}].options"] = question.options if question.kind == "choice" else []
    texts |= {f"questionnaires[{n}].items": scale.items for n, scale in enumerate(design.questionnaires, 1)}
    preset = preset_values(design.task.kind)
    for section, written in ("words", design.words), ("texts", design.texts):
        needed = (name for name in written if preset.get(section, {}).get(name) and name not in MAY_BE_EMPTY)
        texts |= {f"{section}.{name}": [written[name]] for name in needed}
    for key, own_texts in texts.items():
        if not all(text.strip() for text in own_texts):
            yield f"{key} is empty, so participants would see nothing there; write something."


def _text_mistakes(design: Design) -> Iterator[str]:
    facts, preset = Wording(design).facts, preset_values(design.task.kind)
    for key, text in _passages(design):
        yield from _unknown_blanks(key, text, list(facts))
        if lacks_a_description(text):
            yield f"{key} has a picture without a description; write it as in ![a red fox](fox.png)."
    for section, texts in (("words", design.words), ("texts", design.texts)):
        for name, text in texts.items():
            if name in preset.get(section, {}):
                # Blanks such as {bonus} are filled as the run goes, only in the text that is made for them.
                yield from _unknown_blanks(
                    f"{section}.{name}", text, [*facts, *BLANK.findall(preset[section][name])]
                )
            else:
                yield unknown(f"{section}.{name}", name, preset.get(section, {}))


def _passages(design: Design) -> Iterator[tuple[str, str]]:
    yield "consent", design.consent
    yield "consent_ticks", " ".join(design.consent_ticks)
    yield from (("task", text) for text in design.task.passages().values())
    for number, rating in enumerate(design.task.ratings, 1):
        yield f"task.ratings[{number}]", " ".join([rating.question, rating.low_label, rating.high_label])
    yield "debriefing", design.debriefing
    for number, questionnaire in enumerate(design.questionnaires, 1):
        options = (option for item in questionnaire.questions for option in item.options)
        yield (
            f"questionnaires[{number}]",
            " ".join(
                [
                    questionnaire.text,
                    *dict.fromkeys(options),
                    *(item.text for item in questionnaire.with_checks),
                ]
            ),
        )
    for number, page in enumerate(design.instructions, 1):
        yield f"instructions[{number}].text", page.text
    asked: dict[str, Sequence[CheckQuestion | Question]] = {
        "comprehension.questions": design.comprehension.questions,
        "questions": design.questions,
    }
    for key, questions in asked.items():
        for number, question in enumerate(questions, 1):
            yield f"{key}[{number}]", " ".join([question.text, *question.options])


def _unknown_blanks(key: str, text: str, known: list[str]) -> Iterator[str]:
    for blank in dict.fromkeys(BLANK.findall(text)):
        if blank not in known:
            yield unknown(f"{key}: {{{blank}}}", blank, known)

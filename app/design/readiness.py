"""What must be mended in a design before real participants meet it."""

import re
import tomllib
from collections.abc import Iterator
from functools import cache

from ..sources.settings import PLACEHOLDER
from .presets import preset_source, preset_values, presets_of
from .schema import Design

ENGLISH = {"the", "you", "your", "and", "with", "that", "this", "each", "what", "does", "which"}
"""A text with two of these words is taken to be in English."""


def obstacles_to_opening(design: Design) -> list[str]:
    consents = [design.under(name).consent for name in design.condition_names]
    obstacles = []
    if any(PLACEHOLDER in consent or not consent.strip() for consent in consents):
        obstacles.append("consent is still a placeholder; give the text that your ethics board approved.")
    if PLACEHOLDER in design.contact or not design.contact.strip():
        obstacles.append("contact is still a placeholder; say whom participants can write to.")
    return [*obstacles, *design.source.flaws(), *design.source.obstacles_to_opening(design.codes)]


def untranslated(design: Design) -> list[str]:
    """Return the keys of the texts that are still in English, in a study of another language."""
    if design.locale.language == "en":
        return []
    keys = list(shared := dict.fromkeys(_in_english(design)))
    for name in design.conditions:
        keys += [f"conditions.{name}.{key}" for key in _in_english(design.under(name)) if key not in shared]
    return keys


def _in_english(design: Design) -> Iterator[str]:
    for key, texts in _passages(design).items():
        if any(text in _preset_texts(design.task.kind) or _reads_as_english(text) for text in texts):
            yield key
    has_slider = "slider" in [
        *(question.kind for question in design.all_questions),
        *(rating.kind for rating in design.task.ratings),
    ]
    for section, english in english_texts(design).items():
        written = {
            name: text
            for name, text in getattr(design, section).items()
            if has_slider or name != "slider_hint"
        }
        yield from (f"{section}.{name}" for name, text in written.items() if text == english.get(name))


def _reads_as_english(text: str) -> bool:
    return len(ENGLISH.intersection(re.findall(r"\w+", text.lower()))) > 1


def _passages(design: Design) -> dict[str, list[str]]:
    """Return what participants read, by the key of the setting that holds it."""
    passages = {"title": [design.title], "consent": [design.consent], "consent_ticks": design.consent_ticks}
    passages |= {"debriefing": [design.debriefing], "task": list(design.task.passages().values())}
    for number, rating in enumerate(design.task.ratings, 1):
        passages[f"task.ratings[{number}]"] = [rating.question, rating.low_label, rating.high_label]
    for number, page in enumerate(design.instructions, 1):
        if page.applies_to(design.facts):
            passages[f"instructions[{number}].text"] = [page.text]
    checks = enumerate(design.comprehension.questions, 1)
    asked = {f"comprehension.questions[{n}]": check for n, check in checks if check.applies_to(design.facts)}
    for key, question in (
        asked | {f"questions[{n}]": single for n, single in enumerate(design.questions, 1)}
    ).items():
        passages |= {f"{key}.text": [question.text], f"{key}.options": question.options}
    for number, questionnaire in enumerate(design.questionnaires, 1):
        options = [option for item in questionnaire.questions for option in item.options]
        passages[f"questionnaires[{number}]"] = [
            questionnaire.text,
            *(item.text for item in questionnaire.with_checks),
            *options,
        ]
    return passages


@cache
def _preset_texts(kind: str) -> set[str]:
    """Return the titles, pages, questions and answers of all presets of that kind of task."""
    presets = (tomllib.loads(preset_source(name)) for name in presets_of(kind))
    texts = set()
    for preset in presets:
        pages = preset["instructions"] + preset["comprehension"].get("questions", [])
        texts |= {
            preset["title"],
            *(text for page in pages for text in [page["text"], *page.get("options", ())]),
        }
    return texts - {"No"}  # which other languages have too


def english_texts(design: Design) -> dict[str, dict[str, str]]:
    """Return the design's `words` and `texts` as they are before anyone edits or translates them."""
    preset = preset_values(design.task.kind)
    return {
        "words": preset.get("words", {}),
        "texts": design.source.worded(preset["texts"], design.pay.has_bonus),
    }

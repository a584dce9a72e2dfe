"""What must be mended in a design before real participants meet it."""

import re
from collections.abc import Iterator

from ..sources.settings import PLACEHOLDER
from .presets import preset_values
from .schema import Design

ENGLISH = {"the", "you", "your", "and", "with", "that", "this", "each", "what", "does", "which"}
"""Two of these give away a text that was edited, and not translated."""


def obstacles_to_opening(design: Design) -> list[str]:
    consents = [design.under(name).consent for name in design.condition_names]
    obstacles = []
    if any(PLACEHOLDER in consent or not consent.strip() for consent in consents):
        obstacles.append("consent is still a placeholder; give the text that your ethics board approved.")
    if PLACEHOLDER in design.contact or not design.contact.strip():
        obstacles.append("contact is still a placeholder; say whom participants can write to.")
    return [*obstacles, *design.source.flaws(), *design.source.obstacles_to_opening(design.codes)]


def untranslated(design: Design) -> list[str]:
    """In a study of another language, the keys of the texts that some participants read in English."""
    if design.locale.language == "en":
        return []
    keys = list(shared := set(_in_english(design)))
    for name in design.conditions:
        keys += [f"conditions.{name}.{key}" for key in _in_english(design.under(name)) if key not in shared]
    return sorted(keys)


def _in_english(design: Design) -> Iterator[str]:
    preset = preset_values(design.task.kind)
    known = {page["text"] for page in preset["instructions"] + preset["comprehension"].get("questions", [])}
    passages = {
        "consent": [design.consent],
        "debriefing": [design.debriefing],
        "task": list(design.task.passages().values()),
        "instructions": [page.text for page in design.instruction_pages],
        "comprehension.questions": [question.text for question in design.check_questions],
    }
    for key, texts in passages.items():
        if any(
            text in known or len(ENGLISH.intersection(re.findall(r"\w+", text.lower()))) > 1 for text in texts
        ):
            yield key
    for section, english in english_texts(design).items():
        written = getattr(design, section)
        yield from (f"{section}.{name}" for name, text in written.items() if text == english.get(name))


def english_texts(design: Design) -> dict[str, dict[str, str]]:
    """Its `words` and `texts`, as they are until they are edited."""
    preset = preset_values(design.task.kind)
    return {
        "words": preset.get("words", {}),
        "texts": design.source.worded(preset["texts"], design.pay.has_bonus),
    }

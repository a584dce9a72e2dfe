"""A design as forms, and those forms written back into the study file."""

from .differences import Difference, changed_lines, changed_settings
from .entries import Entries, entries_of, rearranged
from .mistakes import Mistake, in_words, line_of
from .settings import Setting, meaning_of, numbers_to_vary, setting_of, settings_of
from .writing import edited

__all__ = [
    "Difference",
    "Entries",
    "Mistake",
    "Setting",
    "changed_lines",
    "changed_settings",
    "edited",
    "entries_of",
    "in_words",
    "line_of",
    "meaning_of",
    "numbers_to_vary",
    "rearranged",
    "setting_of",
    "settings_of",
]

"""The one error that users are meant to read, and the options that its messages name.

Library code says what is needed. The command line words that as a flag, Python as a keyword, and the
dashboard as a control.
"""

from collections.abc import Callable
from typing import NamedTuple


class Option(NamedTuple):
    """A part of a message, as in PolyarmError("Name it with ", Option("columns", "reward", "NAME"), ".")."""

    name: str
    """Its keyword in Python, which is its field in the declaration."""
    key: str = ""
    """For an option that takes pairs: the role of a column, or the column whose rows are kept."""
    value: object = ""

    def as_keyword(self) -> str:
        if self.key:
            return f'{self.name}={{"{self.key}": "{self.value}"}}'
        value = str(self.value)
        return f"{self.name}={value if value.isdigit() else repr(value)}" if value else f"`{self.name}`"


class PolyarmError(Exception):
    """A mistake that a user can mend. The message names the place, the cause and the cure."""

    def __init__(self, *parts: str | Option) -> None:
        super().__init__(*parts)

    def worded(self, spell: Callable[[Option], str]) -> str:
        """Return the message, with each option in it written by `spell`."""
        return "".join(spell(part) if isinstance(part, Option) else part for part in self.args)

    def __str__(self) -> str:
        return self.worded(Option.as_keyword)

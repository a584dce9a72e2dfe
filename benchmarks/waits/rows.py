"""What a row of the table of waits is given, and what it gives."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from ..versions import Version

RATE = "a second"


class Trial(NamedTuple):
    version: Version
    folder: Path
    scale: int
    """How many times the usual size the work is to have."""
    two_arms: str | None = None


class Figure(NamedTuple):
    work: str
    value: float
    unit: str
    megabytes: float

    def gain_over(self, earlier: "Figure") -> float:
        return self.value / earlier.value if self.unit == RATE else earlier.value / self.value

    def __str__(self) -> str:
        return f"{self.value:,.{2 if self.value < 3 else 1 if self.value < 30 else 0}f} {self.unit}"


class Row(NamedTuple):
    measure: Callable[[Trial], Iterator[Figure]]
    is_new: bool = False
    """Whether the earlier commit cannot do this work."""

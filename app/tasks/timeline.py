"""The waits of a trial, each fixed or jittered, and the keys that a study can name."""

from typing import Annotated, Any

from numpy.random import Generator
from pydantic import AfterValidator, BeforeValidator, Field

from .record import Column

WAITS = [
    Column("fixation_ms", "integer", "The planned time of the cross before the offer"),
    Column("outcome_delay_ms", "integer", "The planned time from the choice to the outcome"),
    Column("interval_ms", "integer", "The planned time of the empty screen after the outcome"),
]
NAMED_KEYS = ("Space", "ArrowLeft", "ArrowRight", "ArrowUp", "ArrowDown")


def as_list(given: Any) -> Any:
    return given if isinstance(given, list) else [given]


def _in_order(ends: list[int]) -> list[int]:
    if ends != sorted(ends):
        raise ValueError(f"is {ends}; give the least first, as in {sorted(ends)}")
    return ends if any(ends) else []


def _is_a_key(key: str) -> str:
    if len(key) > 1 and key not in NAMED_KEYS:
        raise ValueError(f'is "{key[:20]}"; give one letter or digit, or one of {", ".join(NAMED_KEYS)}')
    return key if key in NAMED_KEYS else key.lower().replace(" ", "Space")


Wait = Annotated[
    list[Annotated[int, Field(ge=0, le=60_000)]],
    Field(max_length=2),
    BeforeValidator(as_list),
    AfterValidator(_in_order),
]
"""A delay in milliseconds: empty for none, one number, or the least and the most of a jitter."""
Key = Annotated[str, AfterValidator(_is_a_key)]


def draw_waits(wait: list[int], count: int, rng: Generator) -> list[int]:
    return rng.integers(wait[0], wait[-1], count, endpoint=True).tolist()

"""What a design will and will not show, found by simulating it."""

from .plan import Plan
from .recovery import recover
from .sample_size import power

__all__ = ["Plan", "power", "recover"]

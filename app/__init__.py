"""Bandit experiments, from a Prolific link to fitted learning models."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .api import analyse, compare, fit, pool, power, predict, read_trials, recover, report, simulate
from .errors import PolyarmError

__all__ = [
    "PolyarmError",
    "analyse",
    "compare",
    "fit",
    "pool",
    "power",
    "predict",
    "read_trials",
    "recover",
    "report",
    "simulate",
]


def __getattr__(name: str) -> Any:
    """Import the API on first use, so that a server or `--help` imports no scientific library."""
    if name in __all__:
        return getattr(import_module(".api", __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__

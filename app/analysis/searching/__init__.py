"""`--search`: the combination of parts that the data support best, and what even that model misses."""

from .misses import Misses, find_misses
from .stepwise import Searched, search

__all__ = ["Misses", "Searched", "find_misses", "search"]

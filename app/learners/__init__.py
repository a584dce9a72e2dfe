"""Cognitive models of learning. Only `compiled` and `jit` import Numba, so a server can import the rest."""

from .contract import NUMBER, PER_ARM, PER_CONTEXT, PER_CONTEXT_AND_ARM, PER_PAIR_OF_ARMS, Parameter
from .finding import BUILT_IN, find_learner, learner_names
from .learner import Learner
from .parts import PARTS
from .units import Q0

__all__ = [
    "BUILT_IN",
    "NUMBER",
    "PARTS",
    "PER_ARM",
    "PER_CONTEXT",
    "PER_CONTEXT_AND_ARM",
    "PER_PAIR_OF_ARMS",
    "Q0",
    "Learner",
    "Parameter",
    "find_learner",
    "learner_names",
]

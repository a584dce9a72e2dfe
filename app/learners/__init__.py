"""Cognitive models of learning. Only `compiled` imports Numba, so a server can import the rest."""

from .addons import ADD_ONS
from .contract import NUMBER, PER_ARM, PER_PAIR_OF_ARMS, Parameter
from .finding import BUILT_IN, find_learner
from .learner import Learner
from .plausible import draw_parameters, reward_scale

__all__ = [
    "ADD_ONS",
    "BUILT_IN",
    "NUMBER",
    "PER_ARM",
    "PER_PAIR_OF_ARMS",
    "Learner",
    "Parameter",
    "draw_parameters",
    "find_learner",
    "reward_scale",
]

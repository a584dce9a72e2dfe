"""Chooses at random and learns nothing."""

from ..contract import Offer, Outcome, Params, State


def logit(state: State, params: Params, offer: Offer, arm: int) -> float:
    return 0.0


def learn(state: State, params: Params, offer: Offer, outcome: Outcome) -> None:
    pass

"""The prediction error is divided among the chosen arms."""

from ..contract import Arms, Outcome, Params, State

TITLE = "a shared error"
EQUATION = "The rate is divided by the number of chosen arms"
MEANT_FOR = {"subset"}
USES = {"_rate"}


def find_rate(state: State, params: Params, offer: Arms, outcome: Outcome) -> None:
    state._rate /= max(outcome.chosen.sum(), 1.0)

"""Policy gradient and Rescorla-Wagner side by side, with their logits added."""

from ..contract import Offer, Outcome, Params, State
from . import pg, rw

PARAMETERS = {"eta": pg.PARAMETERS["eta"], "alpha_baseline": pg.PARAMETERS["alpha"]} | rw.PARAMETERS
STATE = pg.STATE | rw.STATE
CONTAINS = {"pg": {"alpha_baseline": "alpha", "beta": 0}, "rw": {"eta": 0}}
start = rw.start


def logit(state: State, params: Params, offer: Offer, arm: int) -> float:
    return pg.logit(state, params, offer, arm) + rw.logit(state, params, offer, arm)


def learn(state: State, params: Params, offer: Offer, outcome: Outcome) -> None:
    pg.reinforce(state, params.eta, params.alpha_baseline, offer, outcome)
    rw.learn(state, params, offer, outcome)

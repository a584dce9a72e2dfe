"""The rate falls as an arm becomes familiar, as that of a Bayesian learner does (Sutton and Barto, 2018)."""

from ..contract import PER_ARM, Arms, Outcome, Parameter, Params, State

TITLE = "a falling rate"
EQUATION = "The rate is divided by `1 + fall·n`, where `n` counts the earlier outcomes of the chosen arm"
PARAMETERS = {"fall": Parameter(0, 20, (0.1, 0.6), "fall of the learning rate", prior_mean=-1.5)}
NO_EFFECT = {"fall": 0}
STATE = {"outcomes_seen": PER_ARM}
NEEDS = {"one"}
USES = {"_rate"}
FAMILY = "changing rate"


def find_rate(state: State, params: Params, offer: Arms, outcome: Outcome) -> None:
    earlier = 0.0
    for arm in range(offer.arms):
        earlier += outcome.chosen[arm] * state.outcomes_seen[arm]
        state.outcomes_seen[arm] += outcome.chosen[arm]
    state._rate /= 1 + params.fall * earlier

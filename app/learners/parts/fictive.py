"""People take the other arms to have paid the opposite (Hampton et al., 2007)."""

from ..contract import Arms, Outcome, Parameter, Params, State

TITLE = "fictive updating"
EQUATION = "Every other arm on offer moves by `fictive·rate·(2·q0 − R − Q[i])`"
PARAMETERS = {"fictive": Parameter(0, 1, (0.2, 1), "share of learning about other arms")}
NO_EFFECT = {"fictive": 0}
NEEDS = {"one"}
USES = {"_rate"}


def learn(state: State, params: Params, offer: Arms, outcome: Outcome) -> None:
    opposite = 2 * params.q0 - outcome.reward
    for arm in range(offer.arms):
        is_other = offer.offered[arm] * (1 - outcome.chosen[arm])
        state.values[arm] += is_other * params.fictive * state._rate * (opposite - state.values[arm])

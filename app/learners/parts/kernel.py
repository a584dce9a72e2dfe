"""A choice kernel: a pull toward arms that were often chosen of late (Wilson and Collins, 2019)."""

from ..contract import PER_ARM, Arms, Outcome, Parameter, Params, State

TITLE = "a choice kernel"
EQUATION = "Adds `kernel·C[i]`. After each choice, `C[i] += alpha_kernel·(a[i] − C[i])` for arms on offer"
PARAMETERS = {
    "kernel": Parameter(-20, 20, (0.5, 2.5), "weight of the choice kernel"),
    "alpha_kernel": Parameter(0, 1, (0.1, 0.6), "learning rate of the choice kernel"),
}
NO_EFFECT = {"kernel": 0}
STATE = {"choice_kernel": PER_ARM}
FAMILY = "staying"


def logit(state: State, params: Params, offer: Arms, arm: int) -> float:
    return params.kernel * state.choice_kernel[arm]


def after_choice(state: State, params: Params, offer: Arms, outcome: Outcome) -> None:
    for arm in range(offer.arms):
        error = outcome.chosen[arm] - state.choice_kernel[arm]
        state.choice_kernel[arm] += offer.offered[arm] * params.alpha_kernel * error

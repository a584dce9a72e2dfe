"""One rate for good news, and another for bad (Frank et al., 2007)."""

from ..contract import Arms, Outcome, Parameter, Params, State

TITLE = "two rates"
EQUATION = "The rate is `alpha_positive` if the error is above 0, else `alpha_negative`"
PARAMETERS = {
    "alpha_positive": Parameter(0, 1, (0.1, 0.5), "learning rate after a positive error"),
    "alpha_negative": Parameter(0, 1, (0.1, 0.5), "learning rate after a negative error"),
}
NO_EFFECT = {"alpha_positive": "alpha", "alpha_negative": "alpha"}
CONTRAST = "alpha_positive", "alpha_negative"
USES = {"_rate"}
REPLACES = {"alpha", "find_rate"}


def find_rate(state: State, params: Params, offer: Arms, outcome: Outcome) -> None:
    state._rate = params.alpha_positive if state._error > 0 else params.alpha_negative

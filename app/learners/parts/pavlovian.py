"""Go/no-go: cues that have paid well invite going, whatever going pays (Guitart-Masip et al., 2012)."""

from ..contract import NUMBER, Arms, Outcome, Parameter, Params, State

TITLE = "a Pavlovian bias"
EQUATION = (
    "Adds `go_bias + pavlovian·beta·V` to the logit of arm 2, which is go. The cue's value `V`, from `q0`, "
    "moves by `rate·(R − V)`"
)
PARAMETERS = {
    "go_bias": Parameter(-20, 20, (0, 1.5), "bias toward going"),
    "pavlovian": Parameter(-20, 20, (0.1, 0.9), "Pavlovian bias"),
}
NO_EFFECT = {"go_bias": 0, "pavlovian": 0}
STATE = {"cue_value": NUMBER}
NEEDS = {"one", "two"}
MEANT_FOR = {"go"}
USES = {"_rate"}
INCLUDES = {"side"}
FAMILY = "bias"
GO = 1  # arm 2


def start(state: State, params: Params) -> None:
    state.cue_value = params.q0


def logit(state: State, params: Params, offer: Arms, arm: int) -> float:
    return params.go_bias + params.pavlovian * params.beta * state.cue_value if arm == GO else 0.0


def learn(state: State, params: Params, offer: Arms, outcome: Outcome) -> None:
    state.cue_value += state._rate * (outcome.reward - state.cue_value)

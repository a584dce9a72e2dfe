"""Mood follows what was expected of recent choices, and their errors (Blain and Rutledge, 2020)."""

from ..contract import NUMBER, Arms, Floats, Outcome, Parameter, Params, State
from ..responses import rating

TITLE = "ratings of mood"
EQUATION = (
    "After each outcome, `lift = mood_retention·lift + mood_expected·Q[c] + mood_error·error`. A rating is "
    "normal around `mood_base + lift`, with the SD `mood_sd`"
)
PARAMETERS = {
    "mood_base": rating.level("baseline of mood"),
    "mood_expected": rating.weight((0, 0.04), "weight of expectations on mood"),
    "mood_error": rating.weight((0.05, 0.15), "weight of prediction errors on mood"),
    "mood_retention": Parameter(0, 1, (0.4, 0.8), "share of mood that lasts a trial"),
    "mood_sd": rating.noise("SD of a rating of mood"),
}
STATE = {"lift": NUMBER}
USES = {"values", "_error"}
NEEDS = {"one", "rating", "rated_outcome", "single"}
EXCLUDES = {"confidence"}


def find_rate(state: State, params: Params, offer: Arms, outcome: Outcome) -> None:
    """Update the mood. In this slot the error is known, and the values have not yet changed."""
    expected = 0.0
    for arm in range(offer.arms):
        expected += outcome.chosen[arm] * state.values[arm]
    felt = params.mood_expected * expected + params.mood_error * state._error
    state.lift = params.mood_retention * state.lift + felt


def expected_rating(state: State, params: Params, offer: Arms, chosen: Floats, previous: float) -> float:
    return params.mood_base + state.lift


def rating_sd(params: Params) -> float:
    return params.mood_sd

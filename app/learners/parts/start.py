"""People differ in what they expect of an arm that they have not tried."""

TITLE = "a fitted starting value"
EQUATION = "`q0` is fitted"
USES = FREES = {"q0"}
NO_EFFECT: dict[str, float] = {}

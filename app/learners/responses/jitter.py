"""Non-decision time varies from trial to trial (Ratcliff and Tuerlinckx, 2002)."""

from ..contract import Parameter

TITLE = "a varying non-decision time"
EQUATION = "Non-decision time is spread evenly from `non_decision` to `non_decision + jitter`"
PARAMETERS = {
    "jitter": Parameter(0, 2, (0.1, 0.3), "range of non-decision times in seconds", prior_mean=-2.5)
}
NO_EFFECT = {"jitter": 0}
NEEDS = {"times"}
USES = {"non_decision"}

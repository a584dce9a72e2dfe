"""The trial record as learners read it: numbers, and an array of them for each fact about the arms."""

import numpy as np

from ..tasks import all_inputs
from .contract import PER_ARM

Reads = tuple[tuple[str, str], ...]
"""Variables by name, each NUMBER or PER_ARM."""
TIMES: Reads = (("_seconds", "number"), ("_slowest", "number"), ("_waited", "number"))
"""The first three fields of a trial's `Timing`. Only a response rule gets them."""
SECOND_CHOICE: Reads = (("_reached", "number"), ("_second", "number"))
"""The second state and the arm that was chosen there, both from 0; NaN on a missed trial."""
RATINGS: Reads = (("_rating", "number"), ("_last_rating", "number"))
VARIABLE = "variable_"


def offer_arrays() -> tuple[str, ...]:
    """Return the names of the arrays in a learner's `offer`. An input that the task lacks is 0.

    `offered` is 1 for each arm that can be chosen, and `previous` for each arm that was chosen the last time
    that it was on offer.
    """
    return (
        "offered",
        "previous",
        *(column for arm_input in all_inputs().values() for column in arm_input.columns),
    )


def trial_type(arms: int, reads: Reads = ()) -> np.dtype[np.void]:
    """Return the record type of one trial. The compiled loop takes an array of these, as floats."""
    facts = [
        "differs",  # from the trial before, in any of the next three
        "starts_afresh",
        "cell",  # which row of the values it takes
        "new_arms",
        "q0",  # where the values start, for a model that takes that from the block
        "context",
        "scored",
        "actions",  # how many there were to choose from
        "reward",  # NaN if there is nothing to learn from
        "loss",
    ]
    fields: list[tuple[str, str, tuple[int, ...]]] = [(name, "f8", ()) for name in facts]
    fields += [(name, "f8", (arms,)) for name in ("chosen", *offer_arrays(), "shown")]
    fields += [(VARIABLE + name, "f8", (arms,) if shape == PER_ARM else ()) for name, shape in reads]
    return np.dtype(fields, align=True)

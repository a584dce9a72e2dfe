"""What the parts that explain ratings share. A rating adds a normal density, in its own units.

Such a part has `expected_rating(state, params, offer, chosen, previous)` and `rating_sd(params)`. `previous`
is the person's last rating, or NaN. The mean is taken after the trial's learning, unless the part says that
it RATES_BEFORE_OUTCOME.
"""

import numpy as np

from ..contract import Parameter

PER_RATING = "1 / largest rating"
"""Parameters are declared for ratings of up to 1, and this brings them to the ratings' own units."""


def level(meaning: str) -> Parameter:
    """Return a parameter for the baseline of the ratings."""
    return Parameter(-10, 10, (0.45, 0.7), meaning, per=PER_RATING, between_people=0.15)


def noise(meaning: str) -> Parameter:
    """Return a parameter for the SD of the ratings around their expected value."""
    return Parameter(0.002, 10, (0.05, 0.12), meaning, per=PER_RATING, between_people=0.3)


def weight(plausible: tuple[float, float], meaning: str, weighs_values: bool = True) -> Parameter:
    """Return a parameter that turns rewards, or the learner's values, into ratings."""
    return Parameter(
        -100,
        100,
        plausible,
        meaning,
        -1,
        prior_scale=0.1,
        scaled_bounds=True,
        per=PER_RATING,
        weighs_values=weighs_values,
    )


def score(rating: float, mean: float, sd: float) -> tuple[float, float]:
    """Return the density as `(gap, normaliser)`, which stands for exp(−gap) / normaliser."""
    return ((rating - mean) / sd) ** 2 / 2, sd * np.sqrt(2 * np.pi)

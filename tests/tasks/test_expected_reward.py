import numpy as np
import pytest
from scipy.stats import norm

from polyarm.tasks.restless.rules import Restless


@pytest.mark.parametrize(("mean", "sd"), [(98.3, 4), (-7, 4), (50.25, 4), (50.25, 0), (80, 300)])
def test_restless_expected_reward_is_the_mean_of_what_is_paid(mean, sd):
    paid = np.rint(norm.ppf((np.arange(100_000) + 0.5) / 100_000) * sd + mean).clip(1, 100)
    payout = Restless(kind="restless", reward_sd=sd).pay({"means": [mean, 0], "rewards": [1, 1]}, {}, [1])
    assert payout.expected_reward == pytest.approx(paid.mean(), abs=0.002)

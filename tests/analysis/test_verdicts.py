"""The rules behind a winner and an effect, on numbers that can be checked by hand."""

import pandas as pd
import pytest

from polyarm.analysis.fitting.comparison import verdict
from polyarm.analysis.pooling.findings import _holm


@pytest.mark.parametrize(
    ("behind", "se", "doubt"), [(9, 5, "close"), (11, 5, ""), (3, 1, "close"), (5, 1, "")]
)
def test_looic_must_lead_by_two_standard_errors_and_by_four(behind, se, doubt):
    contest = pd.DataFrame({"model": ["rw", "pg"], "looic": [100, 100 + behind], "looic_se": [0, se]})
    assert verdict(contest.assign(beats_chance=20, n_participants=20))[:2] == ("rw", doubt)


def test_holm_widens_for_the_effects_that_are_left_and_stops_at_the_first_failure():
    # Sorted, they are held against 0.05 over 4, 3, 2 and 1. The third fails, so the fourth does too.
    assert _holm(pd.Series([0.04, 0.012, 0.03, 0.016])).sort_index().tolist() == [False, True, False, True]

"""The rules behind a winner and an effect, on numbers that can be checked by hand."""

import numpy as np
import pandas as pd
import pytest

import polyarm
from polyarm.analysis.fitting.comparison import verdict
from polyarm.analysis.pooling.findings import _holm
from tests.support.tables import delta_learners


@pytest.mark.parametrize(
    ("behind", "se", "doubt"), [(9, 5, "close"), (11, 5, ""), (3, 1, "close"), (5, 1, "")]
)
def test_looic_must_lead_by_two_standard_errors_and_by_four(behind, se, doubt):
    contest = pd.DataFrame({"model": ["rw", "pg"], "looic": [100, 100 + behind], "looic_se": [0, se]})
    assert verdict(contest.assign(beats_chance=20, n_participants=20))[:2] == ("rw", doubt)


def test_holm_widens_for_the_effects_that_are_left_and_stops_at_the_first_failure():
    # Sorted, they are held against 0.05 over 4, 3, 2 and 1. The third fails, so the fourth does too.
    assert _holm(pd.Series([0.04, 0.012, 0.03, 0.016])).sort_index().tolist() == [False, True, False, True]


@pytest.mark.filterwarnings("ignore:The LOOIC")
def test_group_with_more_guessers_stands_out_but_is_not_said_to_differ():
    betas = np.repeat([6, 6, 0], [14, 7, 7])
    trials = delta_learners(np.full(28, 0.4), betas, 150, np.random.default_rng(0))
    trials["condition"] = np.tile(np.repeat(["control", "patient"], 14), 150)
    (effect,) = polyarm.pool(trials, "rw", fix={"alpha": 0.4}).effects.itertuples()
    assert (effect.stands_out, effect.stated) == (1, 0)

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import polyarm
from polyarm.design.loading import parse_design
from tests.support.obvious import obvious_nll
from tests.support.studies import study_file
from tests.support.tables import delta_learners

TABLES = {
    "restless": (
        polyarm.simulate("restless", "rw+lapse", participants=2).query("trial <= 40"),
        "rw,pg,kalman,decay,wsls,kalman-ucb",
    ),
    "combinatorial": (
        polyarm.simulate("combinatorial", "rw-default", participants=2).query("block == 1"),
        "rw,pg,rw-default",
    ),
}


def nll(trials, models, change=lambda reward: reward):
    return polyarm.fit(trials.assign(reward=change(trials["reward"])), models)["nll"].to_numpy()


@settings(max_examples=6)
@given(st.sampled_from(list(TABLES)), st.floats(-4, 4))
@pytest.mark.slow
def test_scaling_all_rewards_changes_no_nll(name, power):
    assert nll(*TABLES[name], lambda reward: reward * 10**power) == pytest.approx(
        nll(*TABLES[name]), abs=1e-3
    )


@pytest.mark.parametrize("shift", [-5000, -90, -20, -1.5, 7, 5000])
def test_shifting_all_rewards_changes_no_nll_unless_it_centres_them_on_zero(shift):
    trials, models = TABLES["restless"][0], "rw,pg,kalman"
    assert nll(trials, models, lambda reward: reward + shift) == pytest.approx(nll(trials, models), abs=1e-3)


@pytest.mark.parametrize(("rewards", "q0"), [([0, 1], 0.5), ([-1, 0], -0.5), ([-1, 5], 0), ([1, 100], 50.5)])
def test_values_start_at_a_neutral_point(rewards, q0):
    trials = pd.DataFrame({"participant": "a", "choice": [1, 2, None], "reward": [*rewards, -50]})
    assert polyarm.fit(trials, "rw,pg")["q0"].tolist() == [q0, q0]


def test_same_learners_have_the_same_rate_with_gains_and_with_losses():
    gains = delta_learners(np.full(20, 0.3), 5, 80, np.random.default_rng(0))
    losses = gains.assign(participant=gains["participant"] + "-", reward=gains["reward"] - 1)
    trials = pd.concat([gains.assign(condition="gain"), losses.assign(condition="loss")])
    alpha = polyarm.fit(trials, "rw")["alpha"].to_numpy()
    assert alpha[:20] == pytest.approx(alpha[20:], abs=1e-3)
    from_zero = polyarm.fit(trials, "rw", fix={"q0": 0})
    assert not np.allclose(*(own for _, own in from_zero.groupby("condition")["alpha"]), atol=0.01)


def test_each_type_of_block_starts_from_its_own_value():
    gains = delta_learners([0.3], 5, 30, np.random.default_rng(0)).assign(
        timed_out=0, block=1, block_type="gain"
    )
    trials = pd.concat([gains, gains.assign(block=2, block_type="loss", reward=gains["reward"] - 1)])
    fit = polyarm.fit(trials, "rw", fix={"alpha": 0.3, "beta": 2}).iloc[0]
    assert fit["nll"] == pytest.approx(2 * obvious_nll("rw", gains, alpha=0.3, beta=2, q0=0.5))


def test_condition_has_its_own_constants_in_simulations_and_fits(tmp_path):
    conditions = {"low": {"analysis": {"constants": {"q0": 10}}}, "usual": {}}
    (file := tmp_path / "study.toml").write_text(study_file("restless", conditions=conditions))
    trials = polyarm.simulate(file, "rw", participants=2)
    assert polyarm.fit(trials, "rw", study=file)["q0"].tolist() == [10, 50]


def test_upgrade_step_serves_learners_without_a_start_too():
    assert len(polyarm.fit(TABLES["restless"][0], "decay", fix={"q0": 0})) == 2


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [
        ({"alhpa": 0.3}, 'no parameter "alhpa"'),
        (pd.DataFrame({"alhpa": [0.3]}), 'no parameter "alhpa"'),
        (pd.DataFrame({"condition": ["cmba"]}), 'condition "cmba"'),
    ],
)
def test_simulation_ignores_nothing_that_it_is_given(parameters, cause):
    with pytest.raises(polyarm.PolyarmError, match=cause):
        polyarm.simulate("contextual-low-noise", "rw", parameters)


def test_simulation_takes_a_table_of_fits_with_its_people_and_conditions():
    fits = polyarm.fit(polyarm.simulate("contextual-low-noise", "rw", participants=2), "rw")[::-1]
    again = polyarm.simulate("contextual-low-noise", "rw", fits)
    assert again.groupby("participant", sort=False)["condition"].first().to_dict() == {
        "p0002": "mab",
        "p0001": "cmab",
    }


@pytest.mark.parametrize(
    ("analysis", "cause"),
    [
        ({"blocks": "2-1"}, "analysis.blocks"),
        ({"models": ["lms"]}, "lms cannot apply"),
        ({"by": "mood"}, "analysis.by"),
    ],
)
def test_study_whose_analysis_cannot_run_is_not_saved(analysis, cause):
    with pytest.raises(polyarm.PolyarmError, match=cause):
        parse_design(study_file("restless", analysis=analysis))


def test_start_does_not_follow_one_extreme_reward():
    rng = np.random.default_rng(0)
    trials = pd.DataFrame({"participant": np.arange(2000) // 50, "choice": rng.integers(1, 3, 2000)})
    trials = trials.assign(
        reward=rng.normal(50, 15, 2000).clip(1).round(), condition=trials["participant"] % 2
    )
    trials.loc[7, "reward"] = -1
    (start,) = set(polyarm.fit(trials, "rw", fix={"alpha": 0.3, "beta": 0.1})["q0"])
    assert start == pytest.approx(50, abs=4)
    apart = trials.assign(reward=trials["reward"] - 100 * trials["condition"])
    starts = polyarm.fit(apart, "rw", fix={"alpha": 0.3, "beta": 0.1}).groupby("condition")["q0"].first()
    assert starts.tolist() == pytest.approx([50, -50], abs=6)


def test_conditions_that_differ_only_in_case_are_two(tmp_path):
    (file := tmp_path / "study.toml").write_text(study_file("restless", conditions={"AB": {}, "ab": {}}))
    polyarm.simulate(file, "rw", participants=2).to_csv(tmp_path / "trials.csv", index=False)
    assert polyarm.fit(tmp_path / "trials.csv", "chance")["condition"].tolist() == ["AB", "ab"]

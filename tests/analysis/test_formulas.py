import subprocess

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, log_expit

import polyarm
from polyarm.analysis.answers import findings
from tests.support.programs import program
from tests.support.tables import delta_learners, diffusing_learners

pytestmark = [pytest.mark.filterwarnings("ignore:The LOOIC"), pytest.mark.usefixtures("one_rival")]
HELD = {"q0": 0.5, "beta": 5}


def by_hand(trials, rates):
    """Each choice's log probability."""
    values = np.full(2, 0.5)
    for arm, reward, rate in zip(trials["choice"].astype(int) - 1, trials["reward"], rates, strict=True):
        yield log_expit(5 * (values[arm] - values[1 - arm]))
        values[arm] += rate * (reward - values[arm])


@pytest.fixture(scope="module")
def one():
    rng = np.random.default_rng(0)
    return delta_learners([0.3], 5, 60, rng).assign(
        light=rng.choice(["calm", "tense"], 60), dose=rng.normal(9, 3, 60)
    )


def test_learning_is_unbroken_and_each_trial_takes_its_own_levels_value(one):
    each = -np.array(list(by_hand(one, np.where(one["light"] == "calm", 0.1, 0.7))))
    fix = HELD | {"alpha[calm]": 0.1, "alpha[tense]": 0.7}
    assert polyarm.fit(one, "rw", formula="alpha ~ light", fix=fix)["nll"][0] == pytest.approx(each.sum())
    by_level = polyarm.fit(one, "rw", by="light", fix=fix).set_index("light")["nll"]
    assert by_level.to_dict() == pytest.approx(pd.Series(each).groupby(one["light"]).sum().to_dict())


def test_number_acts_on_the_unbounded_scale_for_each_sd(one):
    rates = expit(0.8 * (one["dose"] - one["dose"].mean()) / one["dose"].std())
    fit = polyarm.fit(one, "rw", formula="alpha ~ dose", fix=HELD | {"alpha": 0.5, "alpha:dose": 0.8})
    assert fit["nll"][0] == pytest.approx(-sum(by_hand(one, rates)))


def test_only_the_picked_choices_are_scored_and_all_are_learned_from(one):
    each = -np.array(list(by_hand(one, [0.3] * 60)))
    fit = polyarm.fit(one, "rw", score={"trial": [5, 40]}, fix=HELD | {"alpha": 0.3}).iloc[0]
    assert (fit["n_trials"], fit["nll"]) == (2, pytest.approx(each[4] + each[39]))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"formula": "alhpa ~ light"}, 'no parameter "alhpa"'),
        ({"formula": "alpha ~ mood"}, "mood"),
        ({"formula": "alpha ~ __import__('os')"}, "formula"),
        ({"formula": "alpha ~ dose", "by": "light"}, "write it into the formulas"),
        ({"score": {"trial": 99}}, "no trial has that"),
        ({"prior": {"alpha": (0, -1)}}, "SD"),
    ],
)
def test_mistake_is_named(one, options, cause):
    with pytest.raises(polyarm.PolyarmError, match=cause):
        polyarm.fit(one, "rw", **options)


@pytest.fixture(scope="module")
def anxious():
    """The calm speed up when the world is volatile, and the anxious do not."""
    rng = np.random.default_rng(0)
    anxiety, is_volatile = np.linspace(-1.7, 1.7, 24), np.arange(200) // 50 % 2
    rates = expit(-0.8 + np.outer(is_volatile - 0.5, 1.2 - anxiety))
    trials = delta_learners(rates, 5, 200, rng).assign(anxiety=np.tile(anxiety, 200))
    trials["world"] = np.where(is_volatile, "volatile", "stable").repeat(24)
    return polyarm.report(trials, "rw", formula="alpha ~ world * anxiety", fix={"q0": 0.5}, latents=True)


def test_interaction_is_found_and_other_parameters_are_left_alone(anxious):
    effects = anxious.tables["effects"].set_index("effect")
    assert set(effects["parameter"]) == {"alpha"}
    truth = {"anxiety": 0, "world=volatile": 1.2, "anxiety × world=volatile": -1.04}
    assert effects["mean"].to_dict() == pytest.approx(truth, abs=0.5)
    assert effects["stated"].to_dict() == {name: int(size != 0) for name, size in truth.items()}
    assert "from stable to volatile is more negative for each SD" in anxious.findings[1]
    assert {"priors-rw", "ranks-rw", "by-world", "past-trials", "playing-alone"} <= set(anxious.figures)


def test_latents_follow_the_pooled_fit(anxious):
    first = anxious.tables["latents"].query("participant == 'p0000'")
    step = first[["value_1", "value_2"]].sum(axis=1).diff().iloc[1] / first["prediction_error"].iloc[0]
    assert step == pytest.approx(anxious.tables["pooled"]["alpha[stable]"][0])


def test_draws_open_in_r(anxious, tmp_path):
    (tmp_path / "draws.csv").write_bytes(anxious.files()["draws-rw.csv"])
    script = (
        'd <- posterior::as_draws_df(read.csv("draws.csv", check.names = FALSE));'
        'cat(posterior::nchains(d), median(plogis(d[["mu[alpha]"]])))'
    )
    chains, rate = subprocess.check_output(
        [program("Rscript"), "-e", script], cwd=tmp_path, text=True
    ).split()
    assert (chains, float(rate)) == ("4", pytest.approx(expit(-0.8), abs=0.07))


def test_prior_is_heeded_and_one_that_holds_the_posterior_back_is_named():
    trials = delta_learners(np.full(8, 0.7), 5, 150, np.random.default_rng(0))
    with pytest.warns(UserWarning, match="alpha in rw lies far out in its prior"):
        pooled = polyarm.pool(trials, "rw", fix=HELD, prior={"alpha": (-4, 0.2)})
    assert pooled.groups["typical"][0] == pytest.approx(expit(-4), abs=0.01)


def test_response_times_give_back_the_diffusion_and_are_not_compared_with_choices_alone():
    truth = {"alpha": 0.3, "beta": 3, "boundary": 1.5, "non_decision": 0.3}
    trials = diffusing_learners(200, np.random.default_rng(0), **{k: np.full(6, v) for k, v in truth.items()})
    report = polyarm.report(trials, "rw,rw+ddm")
    assert report.tables["fits"].query("model == 'rw+ddm'")[list(truth)].median().to_dict() == pytest.approx(
        truth, rel=0.2
    )
    assert report.tables["comparison"]["best_for"].tolist() == [6, 6]
    assert "time-check" in report.figures


def test_formula_that_the_best_learner_lacks_is_said_to_be_untested():
    anxiety, rng = np.linspace(-1.5, 1.5, 12), np.random.default_rng(0)
    trials = delta_learners(expit(1 + anxiety), 5, 150, rng, alpha_negative=0.1)
    analysed = polyarm.analyse(
        trials.assign(anxiety=np.tile(anxiety, 150)), "rw,rw-dual", formula="rw.alpha ~ anxiety"
    )
    assert not analysed.tables["effects"]["stated"].any()
    assert "formula for rw.alpha is not tested under rw-dual" in " ".join(findings(analysed))


def test_group_that_lacks_a_level_is_not_pooled():
    trials = delta_learners(np.full(6, 0.3), 5, 20, np.random.default_rng(0))
    trials["condition"] = np.where(trials["participant"] < "p0003", "control", "patient")
    trials["drug"] = np.where((trials["condition"] == "patient") & (trials["trial"] > 10), "on", "off")
    with pytest.raises(polyarm.PolyarmError, match="Nobody in control has trials where drug is on"):
        polyarm.pool(trials, "rw", formula="alpha ~ drug")


def test_fit_of_fast_responses_is_no_worse_than_the_truth():
    truth = {"alpha": 0.2, "beta": 7, "boundary": 0.8, "non_decision": 0.28}
    trials = diffusing_learners(120, np.random.default_rng(0), **{k: np.full(6, v) for k, v in truth.items()})
    at_truth = polyarm.fit(trials, "rw+ddm", fix=truth)["nll"]
    assert (at_truth < 0).all() and (polyarm.fit(trials, "rw+ddm")["nll"] <= at_truth).all()

"""What the columns of a formula mean: lags, centring, interactions, and the order of events."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import polyarm
from polyarm.analysis.analysing import open_table
from polyarm.analysis.fitting.summary import summarise
from polyarm.analysis.options import Fitting
from polyarm.analysis.pooling.members import hierarchy_of
from tests.support.mechanisms import people_with, usual_people

RNG = np.random.default_rng(0)
TRIALS = people_with(RNG, *usual_people(RNG, 8), {})


def test_lag_is_the_trial_before_and_a_first_trial_is_average():
    trials = pd.DataFrame(
        {"participant": "a", "block": [1, 1, 1, 2], "choice": [1, 1, 1, 2], "reward": [1, 0, 1, 1]}
    )
    fix = {"side[0]": -1, "side[1]": 2}
    fit = polyarm.fit(trials, "chance+side", formula="side ~ factor(lag(Reward))", fix=fix)
    assert fit["nll"][0] == pytest.approx(-np.log(expit([0.5, 2, -1, -0.5])).sum())


@pytest.mark.parametrize(
    "asked",
    [
        {"formula": "beta ~ factor(reward)"},
        {"formula": "beta ~ choice"},
        {"formula": "alpha, beta ~ smiley"},
        {"formula": "beta ~ hand"},
        {"by": "smiley"},
    ],
)
def test_parameter_of_the_choice_cannot_follow_what_comes_of_it(asked):
    trials = TRIALS.assign(smiley=TRIALS["reward"].map({0: "sad", 1: "glad"}), hand=3 - TRIALS["choice"])
    unused = [name for name in ("smiley", "hand") if name not in str(asked)]
    with pytest.raises(polyarm.PolyarmError, match=r"known only after it.*lag\("):
        polyarm.fit(trials.drop(columns=unused), "rw", **asked)


def test_learning_rate_may_follow_the_outcome():
    by_reward = polyarm.fit(TRIALS, "rw", formula="alpha ~ reward")
    assert by_reward["nll"].tolist() == pytest.approx(
        polyarm.fit(TRIALS, "rw+dual")["nll"].tolist(), abs=0.01
    )


def test_number_is_centred_within_each_person():
    trials = pd.DataFrame(
        {"participant": np.repeat(["a", "b"], 2), "choice": [1, 2] * 2, "reward": [1, 0] * 2}
    )
    trials = pd.concat([trials.assign(mood=[1, 3, 11, 13])] * 2).sort_values("participant", kind="stable")
    fits = polyarm.fit(trials, "chance+side", formula="side ~ mood", fix={"side": 0.5, "side:mood": 1})
    step = 1 / np.std([1, -1] * 4, ddof=1)
    assert fits["nll"].tolist() == pytest.approx([-2 * np.log(expit(0.5 - step) * expit(-0.5 - step))] * 2)


@pytest.mark.parametrize(
    ("formula", "effects"),
    [
        ("dx:sex", {"dx=b", "sex=m", "dx=b × sex=m"}),
        ("dx:age", {"age", "dx=b × age"}),
        ("age:iq", {"age × iq"}),
    ],
)
def test_colon_spans_what_it_does_in_r(formula, effects):
    """R's model.matrix has a column for each cell of two factors, and a slope for each level of one."""
    who = TRIALS["participant"]
    columns = {
        "dx": np.where(who % 2, "a", "b"),
        "sex": np.where(who < 4, "f", "m"),
        "age": who,
        "iq": who**2 % 5,
    }
    trials = TRIALS.assign(**{name: values for name, values in columns.items() if name in formula})
    selection = open_table(trials, Fitting.of(models="rw", formula=f"alpha ~ {formula}"))
    found = hierarchy_of(selection, selection.models[0]).predictors
    assert {frozenset(name.split(" × ")) for name in found} == {
        frozenset(name.split(" × ")) for name in effects
    }


def test_formula_with_a_million_coefficients_is_refused_before_they_are_made():
    trials = TRIALS.assign(a=np.arange(len(TRIALS)) % 1000, b=RNG.permutation(len(TRIALS)) % 1000)
    tracemalloc.start()
    with pytest.raises(polyarm.PolyarmError, match="999,999 coefficients"):
        polyarm.fit(trials, "rw", formula="alpha ~ factor(a) * factor(b)")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100e6


def test_more_effects_than_people_are_refused():
    trials = TRIALS.assign(
        site="s" + (TRIALS["participant"] % 4).astype(str), dx="d" + (TRIALS["participant"] % 3).astype(str)
    )
    with pytest.raises(polyarm.PolyarmError, match="11 effects between people, of whom there are only 8"):
        polyarm.fit(trials, "rw", formula="alpha ~ site * dx")


def test_chosen_block_keeps_what_carried_on_into_it():
    trials = pd.DataFrame({"participant": "a", "block": [1, 2, 3, 4], "choice": [2, 1, 1, 2], "reward": 1})
    fit = polyarm.fit(
        trials.assign(carry_on=[0, 0, 1, 1]), "rw", blocks="3", fix={"alpha": 0.5, "beta": 4, "q0": 0}
    )
    assert (fit["n_trials"][0], fit["nll"][0]) == (1, pytest.approx(-np.log(expit(2))))


def test_amounts_on_show_are_weighed_by_default():
    trials = TRIALS.assign(
        amount_1=RNG.integers(1, 99, len(TRIALS)), amount_2=RNG.integers(1, 99, len(TRIALS))
    )
    names = [model.name for model in open_table(trials, Fitting()).models]
    assert {"rw+amount", "rw+product", "rw-amounts"} < set(names)


HALVES = TRIALS.assign(half=np.where(TRIALS["block"] > 2, "late", "early"))


def test_two_rates_follow_a_formula_for_the_one_that_they_replace():
    for formula, expected in ("alpha ~ half", [3, 5]), ("rw.alpha ~ half", [3, 3]):
        models = open_table(HALVES, Fitting.of(models="rw,rw+dual", formula=formula)).models
        assert [len(model.columns) for model in models] == expected


def test_formula_of_a_fixed_parameter_is_not_said_to_be_followed():
    asked = Fitting.of(models="rw", formula=["alpha ~ half", "beta ~ half"], fix={"alpha": 0.3})
    said = summarise(open_table(HALVES, asked))
    assert "Formulas: beta ~ half." in said and any('"alpha ~ half" is not used' in line for line in said)


@pytest.mark.parametrize("formula", ["beta ~ half", "beta ~ trial"])
def test_fits_that_were_made_with_a_formula_predict_nothing_without_it(formula):
    with pytest.raises(polyarm.PolyarmError, match="made with a formula"):
        polyarm.predict(HALVES, polyarm.fit(HALVES, "rw", formula=formula))


@pytest.mark.parametrize(
    ("formula", "cause"),
    [
        ("alpha ~ factor(who)", "7 effects between people"),
        ("alpha ~ factor(row)", "199 coefficients"),
        ("alpha ~ 0 + half", "cannot be read"),
        ("beta ~ lag(rewrd)", "Did you mean reward"),
    ],
)
def test_formula_that_cannot_be_meant_is_refused(formula, cause):
    trials = HALVES.assign(who=HALVES["participant"], row=HALVES.groupby("participant").cumcount())
    with pytest.raises(polyarm.PolyarmError, match=cause):
        polyarm.fit(trials, "rw", formula=formula)

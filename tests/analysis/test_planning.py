import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy.special import expit, logit
from scipy.stats import binom

import polyarm
from polyarm.cli import main
from tests.support.studies import study_file
from tests.support.wording import wording

pytestmark = pytest.mark.usefixtures("one_rival")


@pytest.fixture(scope="module")
def short_design(tmp_path_factory):
    path = tmp_path_factory.mktemp("design") / "short.toml"
    path.write_text(study_file(task={"trials": 40}, pay={"bonus_max": 0, "base": 3, "fee_share": 0.5}))
    return path


@pytest.mark.slow
def test_pg_earns_what_an_independent_simulation_of_these_rules_gives():
    trials = polyarm.simulate("combinatorial", "pg", {"eta": 0.053, "alpha": 0.2}, participants=150)
    assert trials["expected_reward"].mean() == pytest.approx(24.7, abs=1)


def test_preset_tells_pg_from_rw_and_gives_their_parameters_back():
    tables = polyarm.recover("combinatorial", "pg,rw", participants=30).tables
    shares = tables["confusion"].set_index(["simulated", "best"])["share"]
    assert min(shares["pg", "pg"], shares["rw", "rw"]) >= 0.9
    assert (tables["parameters"]["rank_correlation"] > 0.7).all()
    eta = tables["estimates"].query("parameter == 'eta'")
    assert tables["parameters"].iloc[0][["correlation", "bias"]].tolist() == pytest.approx(
        [eta["true"].corr(eta["estimate"]), (eta["estimate"] - eta["true"]).mean()]
    )


def test_unmodelled_pull_of_the_panel_shrinks_eta():
    pilot = pd.DataFrame({"model": ["pg+panel"], "eta": 0.05, "alpha": 0.2, "pull": 1.5})
    estimates = polyarm.recover(
        "combinatorial", "pg", generate="pg+panel", participants=20, pilot=pilot
    ).tables["estimates"]
    eta = estimates.query("parameter == 'eta'")
    assert eta["true"].tolist() == pytest.approx([0.05] * 20)
    assert eta["estimate"].median() / 0.05 == pytest.approx(0.42, abs=0.12)


def test_pilot_may_be_saved_by_a_spreadsheet_and_must_hold_the_learner(short_design, tmp_path):
    (pilot := tmp_path / "fits.csv").write_text("Participant;Model;alpha;beta;eta\na;rw;0,25;0,1;\n")
    page = polyarm.recover(short_design, "rw", participants=3, pilot=pilot)
    assert sorted(page.tables["estimates"]["true"]) == pytest.approx([0.1] * 3 + [0.25] * 3)
    assert "1 separate fit of a pilot" in page.text() and wording("most leave") not in page.text()
    with pytest.raises(polyarm.PolyarmError, match="no fits of pg; it has rw"):
        polyarm.recover(short_design, "pg", pilot=pilot)


def test_wild_estimates_of_a_short_pilot_do_not_become_the_truth(short_design, tmp_path):
    trials = polyarm.simulate("combinatorial", "rw", participants=14, seed=4).query(
        "block == 1 and trial <= 10"
    )
    trials.to_csv(tmp_path / "pilot.csv", index=False)
    CliRunner().invoke(main, f"fit {tmp_path}/pilot.csv --models rw --pool --out {tmp_path}/fits")
    fits = pd.read_csv(tmp_path / "fits/fits.csv")
    assert fits["beta"].max() > 5  # the truth lies from 0.045 to 0.22
    for pilot, source in (
        (tmp_path / "fits/fits.csv", "fitted population of a pilot of 14"),
        (fits, "14 separate fits of a pilot (most leave beta open"),
    ):
        page = polyarm.recover(short_design, "rw", participants=20, pilot=pilot)
        assert page.tables["estimates"].query("parameter == 'beta'")["true"].quantile(0.9) < 0.7
        assert source in page.text()


@pytest.mark.slow
def test_error_of_power_includes_the_size_of_the_pilot(short_design):
    def error(people):
        alpha, beta = np.random.default_rng(0).permuted(np.tile(np.linspace(0, 1, people), (2, 1)), axis=1)
        pilot = pd.DataFrame({"model": "rw", "alpha": 0.15 + 0.3 * alpha, "beta": 0.05 + 0.1 * beta})
        options = {"participants": [30], "trials": [40], "differences": {"alpha": 0.1}, "population": 240}
        return polyarm.power(short_design, "rw", pilot=pilot, **options).tables["power"]["se"][0]

    assert error(4) > 1.5 * error(200)


def test_fixing_a_parameter_leaves_its_truth_drawn_and_a_biased_estimate_is_not_recovered(short_design):
    page = polyarm.recover(short_design, "rw", participants=20, fix={"beta": 3})
    assert page.tables["parameters"]["median_bias"][0] < -0.1 and "Not well recovered: rw.alpha" in page.lead
    assert "beta 0.041 to 0.43" in page.text() and "beta was held at 3 in the fit alone" in page.text()


def test_simulated_people_are_fitted_from_one_start_near_the_centre_of_their_rewards(tmp_path):
    (design := tmp_path / "study.toml").write_text(
        'task = { kind = "restless", trials = 5, centre = 30 }\nanalysis = {}'
    )
    (start,) = set(polyarm.recover(design, "rw", participants=25).tables["fits"]["q0"])
    assert start == pytest.approx(30, abs=6)  # three standard errors of the mean of some 60 first rewards


@pytest.mark.slow
def test_learners_are_compared_only_where_all_can_be_fitted_and_the_others_are_recruited_too():
    options = {"participants": [4, 8, 24], "trials": [40], "population": 20}
    page = polyarm.power("contextual-low-noise", "rw,lms", **options)
    power = page.tables["power"].query("question == 'picking lms when it is true'")["power"].tolist()
    # Only half are in cmab, and even 4 who all agree give a PXP of 0.86.
    assert power[:2] == [0, 0] and power[2] > 0.8
    assert "24 recruits in all" in page.lead and "Those in mab are recruited and paid too" in page.text()


def test_learner_that_only_some_follow_needs_more_people(short_design):
    options = {"participants": [12], "trials": [40], "population": 20}
    everyone, some = (
        polyarm.power(short_design, "pg,rw", share=share, **options).tables["power"]["power"]
        for share in (1, 0.7)
    )
    # A PXP above 0.95 needs 11 of 12.
    assert (everyone > 0.8).all() and some.tolist() == pytest.approx([binom.sf(10, 12, 0.7)] * 2, abs=0.06)


@pytest.mark.slow
def test_power_is_that_of_a_false_alarm_without_a_difference_and_grows_with_one(short_design):
    differences = {"rw.beta": 0, "alpha": 0.15}
    page = polyarm.power(
        short_design, "rw", participants=[20, 100], trials=[20], differences=differences, population=60
    )
    table = page.tables["power"]
    null, real = (table[table["question"].str.contains(name)] for name in ("beta", "alpha"))
    assert (null["power"] < 0.05 / 2).all()  # for two parameters, and before any rival is tried
    assert 0.05 < real["power"].iloc[0] < real["power"].iloc[1] - 0.3
    spread = expit(np.random.default_rng(0).normal(logit(0.3), 1.1, 10_000)).std()
    assert real["effect_size"].iloc[0] == pytest.approx(0.15 / spread, rel=0.15)
    assert real["cost"].tolist() == [45, 225]


def test_designs_are_compared_side_by_side(short_design):
    page = polyarm.recover(
        short_design, "pg,rw", participants=10, vary={"task.trials": "3,40", "task.show_default": [True]}
    )
    designs = page.tables["designs"]
    assert designs[["task.trials", "trials", "cost"]].to_numpy().tolist() == [[3, 3, 0.34], [40, 40, 4.5]]
    assert designs["identified"][0] < 0.75 < designs["identified"][1]
    assert set(page.tables["confusion"]["task.trials"]) == {3, 40}
    with pytest.raises(polyarm.PolyarmError, match=r"task\.trails"):
        polyarm.recover(short_design, vary={"task.trails": "3"})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"models": "rw"}, "needs a question"),
        ({"differences": {"alpha": 0.1}}, r"pg\.alpha, rw\.alpha"),
        ({"differences": {"pg.alpha": 5}, "population": 20}, "past its bounds"),
        ({"participants": [10**6]}, "from 2 to 2,000"),
        ({"population": 10**7}, "simulated trials"),
        ({"trials": [10**6]}, r"task\.trials"),
    ],
)
def test_impossible_request_is_refused(short_design, options, message):
    with pytest.raises(polyarm.PolyarmError, match=message):
        polyarm.power(short_design, **options)


def test_design_that_is_only_cheaper_is_not_the_best_for_one_learner(short_design):
    page = polyarm.recover(short_design, "rw", participants=20, vary={"task.trials": "2,200"})
    assert "the best in these simulations has task.trials = 200. Parameters recovered" in page.lead


@pytest.mark.slow
def test_design_is_not_called_the_best_where_others_do_as_well():
    def lead(trials):
        pilot = pd.DataFrame(
            {"model": "rw", "alpha": np.linspace(0.2, 0.6, 50), "beta": np.linspace(0.1, 0.3, 50)}
        )
        return polyarm.recover(
            "restless", "rw", participants=40, pilot=pilot, vary={"task.trials": trials}
        ).lead

    assert "Of 2 designs, none does better than another" in lead("2,3")
    assert "2 do best in these simulations, and none of them costs less than task.trials = 150" in lead(
        "2,200,150"
    )


def test_pilot_keeps_its_groups_and_is_brought_to_the_designs_units(short_design):
    def truth(scale):
        pilot = pd.DataFrame(
            {"condition": ["control", "patient"] * 10, "model": "rw", "alpha": [0.1, 0.7] * 10}
        )
        pilot = pilot.assign(beta=0.1 / scale, reward_sd=30 * scale)
        estimates = polyarm.recover(short_design, "rw", participants=12, pilot=pilot).tables["estimates"]
        return estimates.groupby("parameter")["true"].agg(lambda own: sorted(set(own.round(3)))).to_dict()

    assert truth(1) == truth(100) and truth(1)["alpha"] == [0.1, 0.7]


def test_trials_cannot_hide_a_comparison_of_lengths(short_design):
    with pytest.raises(polyarm.PolyarmError, match="both give the trials"):
        polyarm.power(short_design, "pg,rw", trials=[60], vary={"task.trials": "60,120"})


def test_power_for_an_interaction_comes_from_the_formula():
    sizes = {"alpha:block_type": 1.5, "alpha:block_type:anxiety": 0}
    page = polyarm.power(
        "reversal",
        "rw",
        formula="alpha ~ block_type * anxiety",
        effect_sizes=sizes,
        participants=[40],
        population=40,
    )
    real, null = page.tables["power"].groupby("question", sort=False)["power"].max()
    assert real > 0.8 and null < 0.06


def test_people_differ_by_level_where_a_formula_is_to_be_recovered_and_a_misspelt_factor_is_no_score():
    estimates = polyarm.recover("reversal", "rw", formula="alpha ~ block_type", participants=5).tables[
        "estimates"
    ]
    truth = estimates.pivot_table("true", "participant", "parameter")
    assert (truth["alpha[stable]"] != truth["alpha[volatile]"]).all()
    with pytest.raises(polyarm.PolyarmError, match="did you mean block_type"):
        polyarm.power("reversal", "rw", formula="alpha ~ Block_Type", effect_sizes={"alpha:Block_Type": 0.5})


def test_recovery_names_whose_people_a_verdict_is_of_and_judges_no_idle_parameter():
    page = polyarm.recover("reversal", "rw,rw+sensitivity", participants=6)
    assert "rw.beta[stable] of simulated rw+sensitivity" in page.lead
    assert {name.partition("[")[0] for name in page.tables["parameters"]["parameter"]} == {"alpha", "beta"}

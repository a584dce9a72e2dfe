import pandas as pd
import pytest

import polyarm
from tests.support.studies import study_file


@pytest.fixture(scope="module")
def short_design(tmp_path_factory):
    path = tmp_path_factory.mktemp("design") / "short.toml"
    path.write_text(study_file(task={"trials": 40}, pay={"bonus_max": 0, "base": 3, "fee_share": 0.5}))
    return path


def test_pg_earns_what_an_independent_simulation_of_these_rules_gives():
    trials = polyarm.simulate("combinatorial", "pg", {"eta": 0.053, "alpha": 0.2}, participants=250)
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
    assert set(eta["true"]) == {0.05}
    assert eta["estimate"].median() / 0.05 == pytest.approx(0.42, abs=0.12)


def test_pilot_may_be_saved_by_a_spreadsheet_and_must_hold_the_learner(short_design, tmp_path):
    (pilot := tmp_path / "fits.csv").write_text("Participant;Model;alpha;beta;eta\na;rw;0,25;0,1;\n")
    estimates = polyarm.recover(short_design, "rw", participants=3, pilot=pilot).tables["estimates"]
    assert set(estimates["true"]) == {0.25, 0.1}
    with pytest.raises(polyarm.PolyarmError, match="no fits of pg; it has rw"):
        polyarm.recover(short_design, "pg", pilot=pilot)


def test_learners_are_compared_only_where_all_can_be_fitted():
    fits = polyarm.recover("contextual-low-noise", "rw,lms", participants=4).tables["fits"]
    assert (set(fits["condition"]), len(fits)) == ({"cmab"}, 16)


def test_power_is_five_percent_without_a_difference_and_grows_with_one(short_design):
    differences = {"rw.beta": 0, "alpha": 0.15}
    table = polyarm.power(
        short_design, "rw", participants=[20, 100], trials=[20, 40], differences=differences, population=80
    ).tables["power"]
    null, real = (table[table["question"].str.contains(name)] for name in ("beta", "alpha"))
    assert null["power"].tolist() == pytest.approx([0.05] * 4, abs=0.015)
    assert 0.15 < real["power"].iloc[0] < real["power"].iloc[2] < real["power"].iloc[3] > 0.9
    assert real["se"].iloc[0] > 0
    assert real["cost"].tolist() == [45, 225, 90, 450]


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

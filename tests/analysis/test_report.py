import re

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from statsmodels.formula.api import logit, ols
from statsmodels.stats.anova import AnovaRM, anova_lm

import polyarm
from polyarm.analysis.statistics import mixed_anova


@pytest.fixture(scope="module")
def trials():
    people = [
        polyarm.simulate("combinatorial", model, participants=3).assign(
            participant=lambda table, model=model: table["participant"] + model
        )
        for model in ("pg", "rw")
    ]
    return pd.concat(people, ignore_index=True)


@pytest.fixture(scope="module")
def report(trials):
    return polyarm.report(trials, study="combinatorial", examples=[("p0002rw", 3)])


def test_report_is_one_self_contained_page_with_each_figure_and_table_as_files(report, tmp_path):
    report.save(tmp_path)
    page = (tmp_path / "report.html").read_text()
    assert not re.search(r'<script|(src|href)="(?!data:|#)', page)
    assert {
        "learning-curve",
        "reward-by-block",
        "swaps",
        "default",
        "delta-aic",
        "readings-of-rw",
        "fit-check",
        "parameters-pg",
        "choices-p0002rw-block-3",
    } <= set(report.figures)
    for name, figure in report.figures.items():
        assert isinstance(figure, Figure)
        assert (tmp_path / f"figures/{name}.pdf").read_bytes().startswith(b"%PDF")
        assert b"<svg" in (tmp_path / f"figures/{name}.svg").read_bytes()
    assert len(pd.read_csv(tmp_path / "fits.csv")) == 12
    assert re.search(r"Made on \d{4}-\d\d-\d\d with Polyarm \d", page)
    assert "around means of 35, 15, −5 and −25" in page and "swap_probability" not in page
    assert "blocks 2–4" in page and "Lower is better" in page


def test_delta_aic_is_above_zero_where_pg_is_true(report):
    delta = report.tables["delta-aic"]
    assert (
        (delta["delta_aic"] > 0).tolist()
        == delta["participant"].str.endswith("pg").tolist()
        == [True] * 3 + [False] * 3
    )
    assert report.figures["delta-aic"].axes[0].get_ylabel() == "AIC(rw) − AIC(pg)"


def test_behaviour_agrees_with_a_direct_calculation(report, trials):
    best = trials.filter(like="mean_").to_numpy().argmax(axis=1)
    scored = trials.assign(best=trials.filter(like="chosen_").to_numpy()[np.arange(len(trials)), best])
    assert report.tables["learning-curve"]["mean"].tolist() == pytest.approx(
        scored.groupby("trial")["best"].mean().tolist()
    )
    slope = logit("best ~ trial", scored.query("trial <= 10")).fit(disp=False).params["trial"]
    assert report.tables["learning-regression"]["odds_ratio"][0] == pytest.approx(np.exp(slope))
    blocks = trials.groupby(["block", "participant"])["expected_reward"].mean().groupby("block")
    assert report.tables["reward-by-block"]["sd"].tolist() == pytest.approx(blocks.std().tolist())
    assert report.tables["reward-without-learning"]["expected_reward"].tolist() == pytest.approx(
        [13, 17.5, 27.5], abs=0.5
    )


@pytest.mark.parametrize(
    ("rows", "says"),
    [
        ("participant == 'p0001pg'", "1 of 1 participant kept"),
        ("participant == 'p0001pg' and block == 2 and trial == 1", "1 of 1 participant kept"),
        ("block == 1 and trial < 4", "everyone is excluded"),
    ],
)
def test_report_works_with_very_little(trials, rows, says):
    few = trials.query(rows).assign(excluded="unfinished" if "excluded" in says else "", clicks=1)
    assert says in polyarm.report(few, study="combinatorial").files()["report.html"].decode()


def test_analysis_without_its_columns_is_offered_and_names_stay_text():
    bare = pd.DataFrame(
        {"participant": "=<b>$x_$", "condition": "<i>$\\a$", "choice": [1, 2, 2, 1], "reward": [0, 1, 1, 0]}
    )
    files = polyarm.report(bare, "rw").files()
    page = files["report.html"].decode()
    assert "the report also shows learning curves" in page
    assert "default" not in polyarm.report(bare, "rw").text()  # which only another task has
    assert "<b>$" not in page and "<i>$" not in page
    assert b"\n'=<b>" in files["fits.csv"]


@pytest.mark.parametrize(("model", "low", "high"), [("lms", 0.5, 1), ("rw", 0.29, 0.38)])
def test_feature_learners_prefer_the_dominating_arm_and_others_are_at_chance(model, low, high):
    report = polyarm.report(polyarm.simulate("contextual-low-noise", model, participants=16), "lms,rw")
    assert low < report.tables["test-choices"].set_index("arm")["mean"]["dominating"] < high
    for table in "rank-by-bin", "learning-curve", "parameters":
        assert set(report.tables[table]["condition"]) == ({"cmab"} if model == "lms" else {"cmab", "mab"})


def test_figures_follow_from_the_columns_and_agree_with_a_direct_calculation():
    trials = polyarm.simulate("reversal", "rw", participants=6).assign(
        rt_ms=lambda own: 1000.0 + own["trial"]
    )
    tables = polyarm.report(trials, "chance", study="reversal").tables
    trials["best"] = (trials["choice"] == 1) == (trials["mean_1"] > trials["mean_2"])
    accuracy = trials.groupby("block_type")["best"].mean()
    assert tables["block-types"]["mean"][0] == pytest.approx(accuracy["volatile"] - accuracy["stable"])
    # The pictures carry on, so a reversal can also open a block.
    just_reversed = trials.groupby("participant")["mean_1"].diff().abs() > 0
    for since in 0, 5:
        then = trials[just_reversed.shift(since, fill_value=False)]
        expected = then.groupby(["block_type", "participant"])["best"].mean().groupby("block_type").mean()
        reported = tables["reversals"].query(f"since_reversal == {since}").set_index("block_type")["mean"]
        assert reported.to_dict() == pytest.approx(expected.to_dict())
    assert (
        tables["response-times"]["mean"].tolist()
        == (1000 + trials.groupby("block_type")["trial"].median()).tolist()
    )

    trials = polyarm.simulate("pairs", "rw", participants=3).query("phase == 'training'")
    means = trials.filter(like="mean_").to_numpy()
    chosen, *offered = (
        means[np.arange(len(trials)), trials[name].astype(int) - 1]
        for name in ("choice", "offered_1", "offered_2")
    )
    pairs = polyarm.report(trials, "chance").tables["pairs"].set_index("pair")["mean"]
    assert pairs["0.8 v 0.2"] == pytest.approx((chosen == 0.8)[np.maximum(*offered) == 0.8].mean())


def test_anova_agrees_with_statsmodels():
    scores = pd.DataFrame(np.random.default_rng(0).normal(np.arange(4) / 3, 1, (12, 4)), index=list("ab") * 6)
    long = (
        scores.reset_index(names="condition")
        .reset_index(names="person")
        .melt(["person", "condition"], var_name="bin")
    )
    between = anova_lm(
        ols("value ~ condition", long.groupby(["person", "condition"], as_index=False)["value"].mean()).fit()
    )
    assert mixed_anova(scores)["F"][0] == pytest.approx(between["F"]["condition"])
    alone = AnovaRM(long, "value", "person", ["bin"]).fit().anova_table["F Value"]["bin"]
    assert mixed_anova(scores.set_axis(["a"] * 12))["F"][0] == pytest.approx(alone)
    additive = ols("value ~ C(person) + C(bin)", long).fit()
    crossed = ols(
        "value ~ C(person) + C(bin) + crossed",
        long.assign(crossed=long["bin"].astype(str).where((long["condition"] == "a"), "0")),
    ).fit()
    assert mixed_anova(scores)["F"][2] == pytest.approx(crossed.compare_f_test(additive)[0])

"""Each sentence of a report is simulated where it is false, and must then not be said."""

import numpy as np
import pandas as pd
import pytest

import polyarm
from tests.support.null_studies import CLAIMS, false_alarms
from tests.support.tables import delta_learners, guessers
from tests.support.unruly_studies import judged
from tests.support.wording import wording


@pytest.mark.parametrize("claim", CLAIMS)
@pytest.mark.slow
def test_false_claim_is_made_about_one_time_in_twenty(claim):
    assert 0.015 < false_alarms(claim, people=12, count=200).mean() < 0.095


def test_guessers_have_no_winner_and_learners_do():
    rng = np.random.default_rng(0)
    text = polyarm.report(guessers(30, 60, rng), "rw,rw-dual").text()
    assert "No learner wins: the leading one" in text and "not shown to favour the best arm" in text
    text = polyarm.report(delta_learners(np.full(20, 0.4), 6, 100, rng), "rw,wsls").text()
    assert "The model rw wins" in text and "People favoured the best arm" in text


def test_turning_more_squares_on_is_not_learning():
    report = polyarm.report(
        polyarm.simulate("combinatorial", "chance+repeat", {"stay": 2}, participants=20), "chance"
    )
    assert report.tables["learning-regression"]["p_clustered"][0] < 0.05
    assert (
        "not shown to favour the best arm" in report.text() and "it does not show learning" in report.text()
    )


def test_one_best_choice_gives_no_p():
    trials = polyarm.simulate("combinatorial", "chance", participants=7).query("block == 1 and trial <= 10")
    trials = trials.assign(mean_1=0, mean_2=0, mean_3=0, mean_4=1, chosen_4=(np.arange(70) == 30).astype(int))
    report = polyarm.report(trials, "chance")
    assert report.tables["learning-regression"]["p_clustered"].isna().all()


def test_regression_of_the_combinatorial_paper_is_in_no_other_report():
    assert wording("Deng") not in polyarm.report(guessers(7, 10, np.random.default_rng(0)), "chance").text()


def test_going_back_to_a_good_arm_is_not_directed_exploration_but_following_features_is():
    report = polyarm.report(guessers(30, 50, np.random.default_rng(0), arms=10, explore=0.3), "chance")
    assert report.tables["rank-after-switch"]["mean"][0] > 0.15
    assert "is not shown to be directed" in report.text()
    assert (
        "in cmab was directed"
        in polyarm.report(polyarm.simulate("contextual-low-noise", "lms", participants=10), "chance").text()
    )


@pytest.mark.filterwarnings("ignore:The LOOIC")
def test_groups_differ_only_by_a_pooled_interval_of_the_best_learner():
    rng = np.random.default_rng(0)
    tasks = {"_low": (0.6, 0.4), "high": (0.9, 0.1)}
    trials = pd.concat(
        delta_learners(np.full(10, 0.2), 8, 80, rng, chances).assign(
            condition=name, participant=lambda own: own["participant"] + own["condition"]
        )
        for name, chances in tasks.items()
    )
    report = polyarm.report(trials, "rw,wsls", pool=True)
    assert "No effect is shown, under rw, among 20 participants." in report.findings
    assert "The learning rate is not shown to be higher or lower in high than in _low" in report.text()
    assert [name for name in report.figures if name.startswith("effects-")] == ["effects-rw"]
    assert "_low" in [each.get_text() for each in report.figures["learning-curve"].legends[0].texts]


@pytest.mark.slow
def test_tie_does_not_depend_on_the_reading():
    trials = polyarm.simulate("combinatorial", "pg", participants=1).query("trial == 1")
    text = polyarm.report(trials, "pg,rw", fix={"v0": 0, "q0": 0}).text()
    assert wording("depends on the reading") not in text and "are tied" in text


def test_checks_of_a_fit_cover_the_true_learner_and_not_one_that_misses_staying():
    trials = delta_learners(np.full(100, 0.7), 5, 60, np.random.default_rng(0))
    trials["condition"] = trials["participant"].str[-1]  # ten studies
    report = polyarm.report(trials, "rw,chance")
    for name, place in ("fit-check", "trial"), ("fit-check-staying", "after"):
        table = report.tables[name].set_index(["source", place, "condition"]).sort_index()
        seen = table.loc["participants", "mean"]
        covered = {
            model: seen.between(table.loc[model, "low"], table.loc[model, "high"]).mean()
            for model in ("rw", "chance")
        }
        assert covered["rw"] >= 0.85 and covered["chance"] <= 0.5
    after_win = trials.groupby("participant")["reward"].shift() == 1
    assert seen["a win"].tolist() == pytest.approx(
        (trials.groupby("participant")["choice"].diff() == 0)[after_win]
        .groupby(trials["condition"])
        .mean()
        .tolist()
    )


def test_bots_are_announced_and_people_are_not_called_bots():
    bots = polyarm.simulate("restless", "rw", participants=2).query("trial < 5")
    assert polyarm.report(bots, "rw").text().startswith("Not real data. These are bots that play as rw.")
    assert wording("Not real") not in polyarm.report(bots.assign(simulated=""), "rw").text()


def test_estimates_are_called_open_only_where_the_data_are_too_few():
    few, many = (delta_learners(np.full(6, 0.4), 5, trials, np.random.default_rng(0)) for trials in (3, 400))
    assert "the data do not pin down the learning rate in 6" in polyarm.report(few, "rw").text()
    assert "do not pin down the" not in polyarm.report(many, "rw").text()


def test_avoided_loss_is_a_win_where_gains_and_losses_come_apart():
    gains = delta_learners(np.full(8, 0.4), 6, 60, np.random.default_rng(0)).drop(
        columns=["mean_1", "mean_2"]
    )
    losses = gains.assign(reward=gains["reward"] - 1)
    gains_alone = polyarm.report(gains, "chance").tables["staying"]["mean"].tolist()
    blocks = polyarm.report(pd.concat([gains.assign(block=1), losses.assign(block=2)]), "chance")
    assert blocks.tables["staying"]["mean"].tolist() == pytest.approx(gains_alone)
    pairs = [
        own.assign(context=f"pair {n}", trial=2 * own["trial"] - n) for n, own in enumerate([gains, losses])
    ]
    interleaved = polyarm.report(pd.concat(pairs), "chance")
    assert interleaved.tables["staying"]["mean"].tolist() == pytest.approx(gains_alone)
    assert "fit by context" in interleaved.text()


def test_condition_with_shorter_blocks_stays_in_the_anova():
    rng = np.random.default_rng(0)
    groups = [
        guessers(6, trials, rng, arms=3).assign(condition=f"c{n}") for n, trials in enumerate([60, 60, 40])
    ]
    trials = pd.concat(groups).assign(
        participant=lambda own: own["condition"] + own["participant"].astype(str)
    )
    anova = polyarm.report(trials, "chance").tables["rank-anova"].set_index("effect")
    assert anova.loc["condition", ["df", "df_error"]].tolist() == [2, 15]


@pytest.mark.filterwarnings("ignore:The LOOIC")
@pytest.mark.parametrize("name", ["sticky_patients_under_plain_rw", "anxious_guessers", "two_rates"])
@pytest.mark.slow
def test_people_who_are_not_the_model_give_no_false_finding(name):
    assert judged(name, seed=0) == (set(), set())


def test_simpler_learner_does_not_win_where_everyone_has_a_little_of_the_richer():
    def wins(gain):
        rows = [("rw", 2, 50), ("rw-dual", 3, 50 - gain)] * 60
        fits = pd.DataFrame(rows, columns=["model", "n_params", "nll"]).assign(
            participant=np.arange(120) // 2,
            aic=lambda own: 2 * own["nll"] + 2 * own["n_params"],
            bic=lambda own: 2 * own["nll"] + 4.6 * own["n_params"],
            chance_nll=69,
            pseudo_r2=0.27,
        )
        return polyarm.compare(fits)["wins"].tolist()

    # An idle parameter gains 0.5. AIC asks for 1, and BIC for 2.3.
    assert [wins(gain) for gain in (0.5, 0.9, 1.5, 4)] == [[1, 0], [0, 0], [0, 0], [0, 1]]


def test_learner_that_only_predicts_is_shown_up_by_playing_alone():
    trials = delta_learners(np.full(20, 0.3), 8, 120, np.random.default_rng(0), reverse_every=40)
    for arm in 1, 2:
        drawn = np.random.default_rng(arm).random(len(trials)) < trials[f"mean_{arm}"]
        trials[f"draw_{arm}"] = trials["reward"].where(trials["choice"] == arm, drawn.astype(float))
    assert "does not account for how well they did" in polyarm.report(trials, "chance+repeat").findings[0]
    assert wording("does not account") not in polyarm.report(trials, "rw").text()

"""Tables on which a report's sentence was once false. Each test has the truth by construction."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import polyarm
from tests.support.tables import delta_learners

pytestmark = [pytest.mark.filterwarnings("ignore:The LOOIC"), pytest.mark.usefixtures("one_rival")]


def stayers(pay, is_win, arms=2, people=12):
    """They stay 90% of the time after a win, and 20% after a loss."""
    rng, rows = np.random.default_rng(0), []
    for person in range(people):
        choice = 0
        for _ in range(150):
            rows.append({"participant": person, "choice": choice + 1, "reward": (reward := pay(rng))})
            if rng.random() > (0.9 if is_win(reward) else 0.2):
                choice = (choice + rng.integers(1, arms)) % arms
    return pd.DataFrame(rows)


@pytest.mark.parametrize(
    ("pay", "is_win"),
    [
        (lambda rng: rng.integers(1, 100) * rng.integers(2), lambda reward: reward > 0),
        (lambda rng: -rng.integers(1, 100) * rng.integers(2), lambda reward: reward == 0),
        (lambda rng: rng.choice([100, 50, -150, -1150], p=[0.4, 0.4, 0.15, 0.05]), lambda reward: reward > 0),
        (lambda rng: rng.lognormal(3, 1), lambda reward: reward > np.exp(3)),
    ],
    ids=["amounts or nothing", "losses or nothing", "rare large losses", "skewed"],
)
def test_wins_and_losses_are_what_a_participant_would_call_so(pay, is_win):
    report = polyarm.report(stayers(pay, is_win), "chance", columns={"reward": "reward"})
    stays = report.tables["staying"].set_index("after")["mean"]
    assert stays.to_dict() == pytest.approx({"a win": 0.9, "a loss": 0.2}, abs=0.06)


def test_true_learner_playing_alone_meets_the_same_risks():
    rng, rows = np.random.default_rng(0), []
    for person in range(20):
        values = np.full(2, 5.0)
        for _ in range(150):
            arm = int(rng.random() < expit(0.8 * (values[1] - values[0])))
            reward = 10.0 * rng.integers(2) if arm else 4.0
            values[arm] += 0.4 * (reward - values[arm])
            rows.append(
                {"participant": person, "choice": arm + 1, "reward": reward, "mean_1": 4, "mean_2": 5}
            )
    (test,) = polyarm.report(pd.DataFrame(rows), "rw").tables["playing-alone-test"].itertuples()
    assert test.people < 0.42 and test.alone == pytest.approx(test.people, abs=0.1)


def test_each_number_of_arms_has_its_own_line_of_chance_and_trials_count_within_blocks():
    two = delta_learners(np.full(3, 0.3), 5, 60, np.random.default_rng(0)).assign(condition="two")
    four = two.assign(condition="four", participant=two["participant"] + "x", mean_3=0.1, mean_4=0.1)
    trials = pd.concat([two, four]).assign(block=lambda table: (table["trial"] - 1) // 20 + 1)
    report = polyarm.report(trials, "chance", columns={"offer_code": "", "block": "block"})
    lines = {line.get_label(): line.get_ydata()[0] for line in report.figures["learning-curve"].axes[0].lines}
    assert (lines["chance: four"], lines["chance: two"]) == (0.25, 0.5)
    assert report.tables["learning-curve"]["trial"].max() == 20


@pytest.mark.slow
def test_interaction_names_its_scale_and_gives_the_difference_of_the_changes():
    betas = {("control", "a"): 1.2, ("control", "b"): 4.2, ("patient", "a"): 6, ("patient", "b"): 10.5}
    rng = np.random.default_rng(0)
    trials = pd.concat(
        delta_learners(np.full(10, 0.3), beta, 400, rng, (0.6, 0.4)).assign(
            condition=group,
            day=day,
            block=day,
            participant=lambda table, group=group: table["participant"] + group,
        )
        for (group, day), beta in betas.items()
    )
    report = polyarm.report(trials, "rw", pool=True, formula="beta ~ day", fix={"alpha": 0.3})
    effect = report.tables["effects"].set_index("effect").loc["condition=patient × day=b"]
    assert effect["mean"] == pytest.approx(np.log(10.5 / 6) - np.log(4.2 / 1.2), abs=0.4)
    assert effect["difference"] == pytest.approx((10.5 - 6) - (4.2 - 1.2), abs=2)
    assert "On the log scale, the change in the inverse temperature" in report.text()


def test_horizons_are_those_of_the_design_though_someone_left_within_a_game():
    rng = np.random.default_rng(0)
    trials = pd.DataFrame(
        {"participant": person, "block": game, "trial": trial, "forced": trial <= 4}
        | {"choice": [1, 1, 1 + game // 2 % 2, 2][trial - 1] if trial <= 4 else rng.integers(1, 3)}
        | {"reward": rng.normal(50, 8)}
        for person in range(6)
        for game in range(12)
        for trial in range(1, 1 + (9, 14)[game % 2])
    )
    compared = re.findall(
        r"with (\d+) choices left than with (\d+)", polyarm.report(trials[:-8], "chance").text()
    )
    assert set(compared) == {("10", "5")}


def test_methods_count_those_who_are_kept_but_not_fitted():
    trials = delta_learners(np.full(4, 0.3), 5, 20, np.random.default_rng(0))
    trials = trials.assign(excluded=(trials["participant"] == "p0000").astype(int))
    trials.loc[trials["participant"] == "p0001", ["choice", "reward"]] = np.nan
    text = polyarm.report(trials, "chance").text()
    assert "we excluded 1 as marked in the table, which left 3" in text
    assert "Of those, 1 had no choice to score, and could not be fitted." in text


def test_neutral_pair_has_no_wins_or_losses_and_an_unscored_one_no_effect():
    rng = np.random.default_rng(0)
    paying = stayers(lambda rng: rng.integers(2), bool, people=6).assign(context="gain")
    neutral = paying.assign(context="neutral", reward=0, choice=rng.integers(1, 3, len(paying)))
    trials = pd.concat([paying, neutral, paying.assign(context="more")]).sort_index(kind="stable")
    report = polyarm.report(trials, "rw", formula="beta ~ context", score={"context": ["gain", "more"]})
    assert report.tables["staying"].set_index("after")["mean"]["a loss"] == pytest.approx(0.2, abs=0.07)
    assert [name for name in report.tables["fits"] if "beta" in name] == ["beta[gain]", "beta[more]"]


def test_effects_are_against_the_level_that_is_named():
    groups = {"placebo": 0.2, "dopa": 0.7, "haloperidol": 0.2}
    trials = delta_learners(np.repeat(list(groups.values()), 5), 6, 150, np.random.default_rng(0))
    trials["condition"] = np.tile(np.repeat(list(groups), 5), 150)
    report = polyarm.report(trials, "rw", pool=True, fix={"beta": 6}, reference="placebo")
    differences = report.tables["effects"].set_index("effect")["difference"].to_dict()
    assert differences == pytest.approx({"condition=dopa": 0.5, "condition=haloperidol": 0}, abs=0.2)
    assert "higher in dopa than in placebo" in report.text() and "compared with placebo" in report.text()
    with pytest.raises(polyarm.PolyarmError, match="no group or level is called that"):
        polyarm.fit(trials, "rw", reference="placbo")


def test_study_that_scores_its_test_is_fitted_before_anyone_has_reached_one():
    trials = polyarm.simulate("valence", "rw", participants=1).query("phase == 'training'")
    for table in trials, trials.drop(columns="phase"):
        assert polyarm.fit(table, "rw", study="valence")["n_trials"].tolist() == [len(trials)]


def test_sessions_of_the_same_people_are_not_called_groups():
    rng = np.random.default_rng(0)
    trials = pd.concat(
        delta_learners(np.full(4, 0.4), 6, 100, rng).assign(block=number, session=day)
        for number, day in enumerate(["monday", "friday"], 1)
    )
    report = polyarm.report(trials, "rw", by="session")
    assert "for 4 of 4 in every session." in report.lead

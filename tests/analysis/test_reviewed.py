"""What reviewers ask of a report. Each table is of people for whom a tempting sentence would be false."""

import re
import shutil
import tomllib
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import polyarm
from polyarm.analysis.planning.sample_size import _headlines
from polyarm.analysis.pooling.rivals import Rival, Rivals
from polyarm.analysis.pooling.variational import Quadratics
from polyarm.design.loading import load_design
from tests.support.manual import save_examples
from tests.support.tables import delta_learners, diffusing_learners

pytestmark = [pytest.mark.filterwarnings("ignore:The LOOIC"), pytest.mark.usefixtures("one_rival")]


def in_two_blocks(first, second, orders, rng, trials=120):
    """Their learning rates are those of the first block and of the second, whatever its type."""
    return pd.concat(
        delta_learners(rates, 6, trials, rng).assign(
            block=block + 1,
            block_type=lambda table, block=block: [
                orders[int(name[1:]) % len(orders)][block] for name in table["participant"]
            ],
        )
        for block, rates in enumerate([first, second])
    ).sort_values(["participant", "block", "trial"])


@pytest.fixture(scope="module")
def tiring():
    """Everyone plays stable first, and speeds up with time alone. Worry goes with nothing."""
    rng = np.random.default_rng(0)
    trait = rng.normal(0, 0.4, 20)
    trials = in_two_blocks(expit(trait - 1.7), expit(trait + 0.3), [("stable", "volatile")], rng)
    worry = dict(zip(trials["participant"].unique(), rng.normal(size=20), strict=True))
    trials["worry"] = trials["participant"].map(worry)
    return polyarm.report(trials, "rw", formula="alpha ~ block_type", effects="worry")


def test_block_type_that_always_comes_first_is_not_stated_without_a_word_on_order(tiring):
    (finding,) = [each for each in tiring.findings if "higher in volatile blocks" in each]
    assert (
        "stable came before volatile for everyone, so this cannot be told from an effect of order" in finding
    )


def test_balanced_order_draws_no_warning():
    rng = np.random.default_rng(0)
    first = np.array([0.15, 0.6] * 8)
    trials = in_two_blocks(first, 0.75 - first, [("stable", "volatile"), ("volatile", "stable")], rng)
    findings = polyarm.report(trials, "rw", formula="alpha ~ block_type", pool=True).findings
    (finding,) = [each for each in findings if "higher in volatile blocks" in each]
    assert finding.endswith(").")


def test_score_is_tested_against_the_change_and_each_null_has_its_interval(tiring):
    effects, said = tiring.tables["effects"], " ".join(tiring.findings)
    assert "worry × block_type=volatile" in set(effects["effect"])
    assert said.count("is not shown to be") == said.count("95% interval") - 1 == 3
    assert "Not tested: whether beta differs by block_type." in said


def test_robustness_table_has_the_finding_beside_each_change_to_the_analysis(tiring):
    table = tiring.tables["robustness"].set_index("analysis")
    assert table["mean"].to_numpy() == pytest.approx(2, abs=0.4) and table["holds"].all()
    assert table.filter(like="who weighs most", axis=0)["n_participants"].tolist() == [19]
    assert {"as reported", "every parameter may differ", "and with +lapse"} < set(table.index)


def test_robustness_table_puts_back_the_excluded_and_takes_out_the_guessers():
    rng = np.random.default_rng(0)
    trials = in_two_blocks(np.full(16, 0.15), np.full(16, 0.6), [("a", "b")], rng)
    trials["excluded"] = np.where(trials["participant"].isin(["p0000", "p0001", "p0002"]), "timeouts", "")
    is_guesser = trials["participant"] == "p0003"
    trials.loc[is_guesser, "choice"] = rng.integers(1, 3, is_guesser.sum())
    table = polyarm.analyse(trials, "rw", formula="alpha ~ block_type", pool=True).tables["robustness"]
    people = table.set_index("analysis")["n_participants"]
    assert people[
        ["as reported", "with those who were excluded", "without those who do not beat chance"]
    ].tolist() == [
        13,
        16,
        12,
    ]


def test_methods_give_the_scale_on_which_each_prior_holds(tiring):
    unit = float(re.search(r"logit\(alpha\) and log\(beta / ([\d.]+)\)", tiring.text())[1])
    assert unit == pytest.approx(1 / tiring.tables["fits"]["reward_sd"][0], rel=0.001)
    assert "120 stable and 120 volatile trials, and 20 began with stable" in tiring.text()


def test_first_page_has_at_most_six_figures_and_among_them_the_paired_lines(tiring):
    first_page, _, appendix = tiring.files()["report.html"].decode().partition("<details")
    assert 3 <= first_page.count("<img") <= 6 and appendix.count("<img") > 3
    assert "changes-rw" in tiring.figures


def test_retest_of_the_hierarchical_fit_finds_a_trait_that_noisy_separate_fits_hide():
    rng = np.random.default_rng(0)
    rates = expit(rng.normal(-0.5, 0.9, 50))
    trials = in_two_blocks(rates, rates, [("monday", "friday")], rng, 60).rename(
        columns={"block_type": "session"}
    )
    table = polyarm.report(trials, "rw", by="session", pool=True, fix={"beta": 6}).tables["reliability"]
    retest = table.set_index("kind")["reliability"]
    assert retest["test–retest"] < 0.8 and retest["test–retest, hierarchical"] > 0.9  # the truth is 1


def test_winner_that_one_person_decides_names_that_person_and_has_its_figure():
    rng = np.random.default_rng(0)
    plain = delta_learners(np.full(8, 0.3), 5, 60, rng)
    sticky = delta_learners([0.3], 5, 900, rng, stay=2).assign(participant="odd")
    report = polyarm.report(pd.concat([plain, sticky]), "rw,rw+repeat", pool=True)
    assert "That rests on one participant: without odd, rw leads." in " ".join(report.findings)
    assert "looic" in report.figures


def test_rewards_that_are_made_up_are_said_to_be_and_give_no_verdict():
    """The arm that is said to be worse was the one that paid, so the people rightly favoured it."""
    trials = delta_learners(np.full(20, 0.3), 6, 100, np.random.default_rng(0))
    trials[["mean_1", "mean_2"]] = 0.5 + (trials[["mean_1", "mean_2"]] - 0.5) / 10
    report = polyarm.report(trials, "rw")
    (test,) = report.tables["playing-alone-test"].itertuples()
    assert test.people - test.alone > 0.1
    assert "That is not tested, as the table lacks" in report.text() and not report.findings
    assert "made up from the arms' true means" in report.text()


def goers(pavlovian, rng, people=30):
    """They have a bias toward going, and reward weighs more with them than loss does."""
    rows, cues = [], {"a": (0.2, 0.8), "b": (0.8, 0.2), "c": (-0.8, -0.2), "d": (-0.2, -0.8)}
    for person in range(people):
        values, worth = {cue: np.zeros(2) for cue in cues}, dict.fromkeys(cues, 0.0)
        for cue in rng.permutation(list(cues) * 40):
            go = int(rng.random() < expit(3 * np.diff(values[cue])[0] + 1.2 + pavlovian * worth[cue]))
            reward = np.sign(cues[cue][go]) * (rng.random() < abs(cues[cue][go]))
            values[cue][go] += 0.2 * (reward - values[cue][go])
            worth[cue] += 0.2 * (reward - worth[cue])
            means = dict(zip(("mean_1", "mean_2"), cues[cue], strict=True))
            rows.append(
                {"participant": person, "context": cue, "choice": go + 1, "go": go, "reward": reward} | means
            )
    return pd.DataFrame(rows)


@pytest.mark.parametrize("pavlovian", [0, 2])
def test_go_bias_alone_is_not_called_pavlovian(pavlovian):
    report = polyarm.report(goers(pavlovian, np.random.default_rng(0)), "rw")
    assert "Accuracy was higher for going to win and holding back" in (text := report.text())
    assert ("That is no sign of a Pavlovian bias" in text) == (not pavlovian)
    assert ("expects without a Pavlovian bias" in text) == bool(pavlovian)


def test_pilots_change_within_people_is_simulated_and_its_recovery_judged():
    rng = np.random.default_rng(0)
    pilot = in_two_blocks(np.full(12, 0.15), np.full(12, 0.6), [("stable", "volatile")], rng)
    page = polyarm.recover("reversal", "rw", formula="alpha ~ block_type", pilot=pilot, participants=20)
    truth = page.tables["estimates"].groupby("parameter")["true"].mean()
    assert truth["alpha[volatile]"] - truth["alpha[stable]"] == pytest.approx(0.45, abs=0.12)
    # Everyone changed alike, so there is no spread of changes for separate fits to find.
    assert "rw.alpha[volatile] − alpha[stable]" in page.lead.partition("Not well recovered")[2]


def test_power_tries_no_length_that_nobody_asked_for():
    page = polyarm.power("reversal", "rw,wsls", participants=[10], population=20)
    assert page.tables["power"]["trials"].nunique() == 1


@pytest.mark.parametrize(("trials", "is_recovered"), [(8, False), (300, True)])
def test_recovery_on_a_table_is_that_of_its_own_trials(trials, is_recovered):
    rng = np.random.default_rng(0)
    table = delta_learners(expit(rng.normal(-0.5, 1, 25)), 6, trials, rng)
    page = polyarm.recover(table, "rw,wsls", recover=2)
    alpha = page.tables["recovery-parameters"].set_index(["model", "parameter"]).loc["rw", "alpha"]
    wins = page.tables["recovery-confusion"].set_index(["simulated", "best"])["share"]
    assert alpha["recovered"] == is_recovered and wins["rw", "wsls"] <= (not is_recovered)


def test_methods_of_a_diffusion_model_give_its_equations():
    trials = diffusing_learners(60, np.random.default_rng(0), np.full(3, 0.3), 3, 1.5, 0.3)
    methods = polyarm.report(trials, "rw+ddm", time_limit_ms=0).text().partition("Model rw+ddm.")[2]
    assert "diffusion" in methods and "alpha" in methods and "Pedersen" in methods


def test_folder_runs_again_elsewhere_with_its_learner_and_notices_other_data(tmp_path):
    save_examples("extending", tmp_path)
    learner = tmp_path / "asymmetric.py"
    trials = delta_learners(np.full(4, 0.3), 5, 60, np.random.default_rng(0))
    polyarm.report(trials, [str(learner), "rw"], fix={"rw.alpha": 0.2}).save(tmp_path / "first")
    learner.unlink()
    moved = shutil.move(tmp_path / "first", tmp_path / "moved")
    again = polyarm.report(trials, analysis=moved / "analysis.toml")
    assert again.files()["fits.csv"] == (moved / "fits.csv").read_bytes()
    assert tomllib.loads((moved / "analysis.toml").read_text())["versions"]["numpy"] == np.__version__
    assert "not the same trial table" in polyarm.report(trials[4:], analysis=moved).text()


def test_separate_fits_that_favour_the_rival_are_said_to():
    """A few very sticky people outweigh the many in LOOIC, while the plain learner is the most frequent."""
    rng = np.random.default_rng(0)
    plain = delta_learners(np.full(24, 0.3), 5, 80, rng)
    sticky = delta_learners(np.full(3, 0.3), 5, 700, rng, stay=2).assign(
        participant=lambda rows: rows["participant"] + "s"
    )
    said = " ".join(polyarm.report(pd.concat([plain, sticky]), "rw,rw+repeat", pool=True).findings)
    assert "By LOOIC, rw+repeat is" in said and "by BIC, rw is the most frequent" in said


@pytest.mark.slow
def test_power_counts_no_study_in_which_a_rival_explains_the_finding(monkeypatch):
    def power():
        options = {"trials": [40], "participants": [60], "population": 60, "differences": {"alpha": 0.25}}
        return polyarm.power("restless", "rw", **options).tables["power"]["power"][0]

    def without_the_effect(rivals, parts):
        fit = fitted(rivals, ()).fit
        precisions, _ = fit.quadratics
        alike = Quadratics(precisions, np.matvec(precisions, fit.posterior.coefficients[:, 0]))
        return Rival(fit._replace(quadratics=alike))

    fitted, found = Rivals.adding, power()
    monkeypatch.setattr(Rivals, "adding", without_the_effect)
    assert found > 0.4 and power() < 0.05


@pytest.mark.parametrize(("error", "is_recommended"), [(0.16, False), (0.03, True)])
def test_size_is_not_recommended_on_a_power_that_may_be_far_lower(error, is_recommended):
    row = {"question": "it", "participants": 40, "trials": 60, "cost": 100, "effect_size": np.nan}
    plan = SimpleNamespace(design=load_design("restless"), pilot={})
    (said,) = _headlines(pd.DataFrame([row | {"power": 0.92, "se": error}]), plan)
    assert ("the cheapest size tried" in said) == is_recommended != ("as little as 66%" in said)

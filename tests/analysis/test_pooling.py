import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from pandas.testing import assert_frame_equal
from scipy import special, stats
from xarray import load_datatree

import polyarm
from polyarm.analysis import fitting
from polyarm.analysis.analysing import open_table
from polyarm.analysis.options import Fitting
from polyarm.analysis.pooling import sampling
from polyarm.analysis.pooling.members import hierarchy_of
from polyarm.analysis.pooling.peaks import log_height
from polyarm.analysis.reliability import reliability
from polyarm.cli import main
from tests.support.calibration import calibrate
from tests.support.tables import delta_learners

pytestmark = [pytest.mark.filterwarnings("ignore:The LOOIC"), pytest.mark.usefixtures("one_rival")]
HALF = {"q0": 0.5}


def learners(z_alpha, trials=60, seed=0):
    return delta_learners(special.expit(z_alpha), 6, trials, np.random.default_rng(seed))


def log_likelihoods(trials, z):
    """A row for each person and a column for each logit of alpha, at a beta of 6."""
    rows = []
    for _, own in trials.groupby("participant"):
        values, total = np.full((2, len(z)), 0.5), 0
        for arm, reward in zip(own["choice"].astype(int) - 1, own["reward"], strict=True):
            total += special.log_expit(6 * (values[arm] - values[1 - arm]))
            values[arm] += special.expit(z) * (reward - values[arm])
        rows.append(total)
    return np.array(rows)


@pytest.mark.parametrize("with_ensembles", [False, True])
def test_posterior_and_evidence_agree_with_integration_on_a_grid(with_ensembles, monkeypatch):
    if with_ensembles:
        monkeypatch.setattr("polyarm.analysis.pooling.sampling.STUCK_SHARE", 100)
    trials = learners(np.random.default_rng(1).normal(-1, 0.7, 8), trials=30)
    z = np.linspace(-12, 10, 1500)
    mu, sigma = (each.ravel() for each in np.meshgrid(np.linspace(-4, 2.5, 80), np.arange(0.02, 3.5, 0.04)))
    likelihoods = np.exp(log_likelihoods(trials, z))
    priors = special.softmax(stats.norm.logpdf(z, mu[:, None], sigma[:, None]), axis=1)
    marginals = priors @ likelihoods.T
    weights = special.softmax(np.log(marginals).sum(axis=1) - (mu / 1.5) ** 2 / 2 - sigma**2 / 2)
    people = ((weights[:, None] / marginals).T @ priors) * likelihoods
    means = people @ special.expit(z)

    pooled = polyarm.pool(trials, "rw,chance", fix=HALF | {"beta": 6})
    draws = pooled.posteriors["rw"]["posterior"]
    assert [draws["mu"].mean(), draws["sigma"].mean()] == pytest.approx(
        [weights @ mu, weights @ sigma], abs=0.04
    )
    assert pooled.participants["alpha"].tolist() == pytest.approx(means, abs=0.01)
    assert pooled.participants["alpha_sd"].tolist() == pytest.approx(
        np.sqrt(people @ special.expit(z) ** 2 - means**2), rel=0.08
    )
    assert pooled.participants["alpha_low"].tolist() == pytest.approx(
        special.expit(z[(people.cumsum(axis=1) < 0.025).sum(axis=1)]), abs=0.015
    )
    left_out = -np.log(weights @ (1 / marginals)).sum()
    assert pooled.evidence["looic"].tolist() == pytest.approx(
        [-2 * left_out, 2 * 8 * 30 * np.log(2)], abs=0.7
    )


@pytest.mark.slow
def test_intervals_are_calibrated(monkeypatch):
    monkeypatch.setattr("polyarm.analysis.pooling.sampling.DRAWS", 200)
    monkeypatch.setattr("polyarm.analysis.pooling.sampling.TRIES", 1)
    found = pd.concat(calibrate(seed, people=10, trials=20) for seed in range(40))
    # The people of one study are missed together, so this mean has a standard error of 0.016.
    assert 0.89 < found["is_covered"][found["kind"] == "people"].mean() < 0.995
    assert stats.kstest(found["below"][found["kind"] != "people"], "uniform").pvalue > 0.001


def test_pooling_has_a_lower_error_than_separate_fits_and_the_same_draws_on_any_cores():
    z = np.random.default_rng(0).normal(-1, 0.5, 20)
    trials = learners(z, trials=20)
    pooled = polyarm.pool(trials, "rw", jobs=1).participants
    errors = [
        ((each["alpha"] - special.expit(z)) ** 2).mean() for each in (pooled, polyarm.fit(trials, "rw"))
    ]
    assert errors[0] < errors[1] / 2
    assert_frame_equal(pooled, polyarm.pool(trials, "rw", jobs=2).participants)


def test_command_estimates_effects_of_a_condition_and_of_covariates_beside_the_table(tmp_path):
    rng = np.random.default_rng(2)
    people = pd.DataFrame(
        {
            "participant": [f"p{number:04}" for number in range(40)],
            "Anxiety": rng.normal(50, 10, 40),
            "hand": rng.choice(["left", "right"], 40),
        }
    )
    treated = np.arange(40) % 2
    trials = learners(-1.5 + 1.2 * treated + 0.6 * stats.zscore(people["Anxiety"]), trials=80)
    trials.assign(condition=np.tile(np.where(treated, "drug", "control"), 80)).to_csv(
        tmp_path / "trials.csv", index=False
    )
    people.assign(Anxiety=people["Anxiety"].mask(people.index == 3))[::-1].to_csv(
        tmp_path / "participants.csv", sep=";", decimal=",", index=False
    )
    said = CliRunner().invoke(
        main,
        f"fit {tmp_path}/trials.csv --models rw --fix beta=6 --effect anxiety --effect hand --out "
        f"{tmp_path}/out",
    )
    assert "for want of a value of anxiety: 1 participant" in said.output
    effects = pd.read_csv(tmp_path / "out/effects.csv").set_index("effect")
    for name, true in {"condition=drug": 1.2, "anxiety": 0.6, "hand=right": 0}.items():
        assert effects["mean"][name] == pytest.approx(true, abs=4 * effects["sd"][name])
        assert effects["sd"][name] < 0.25
        assert effects["low"][name] > 0 or true == 0
    assert effects["difference"]["condition=drug"] == pytest.approx(
        special.expit(-0.3) - special.expit(-1.5), abs=0.12
    )
    draws = load_datatree(tmp_path / "out/posterior-rw.nc")["posterior"]
    assert dict(draws["alpha"].sizes) == {"chain": 4, "draw": 1000, "participant": 39}
    assert draws["effects"].sel(effect="anxiety").mean() == pytest.approx(effects["mean"]["anxiety"])


def test_contrast_within_people_is_paired_and_its_reliability_is_given():
    z = np.random.default_rng(3).normal(-1.3, 1.1, 16)
    trials = pd.concat(
        learners(z + shift, 200, seed).assign(day=day)
        for seed, (day, shift) in enumerate({"first": 0, "second": 1}.items())
    )
    report = polyarm.report(trials, "rw", fix={"beta": 6}, by="day", pool=True)
    effect = report.tables["effects"].set_index("effect").loc["day=second"]
    assert effect["mean"] == pytest.approx(1, abs=4 * effect["sd"])
    assert effect["sd"] < 0.25  # unpaired, it would be 0.4
    assert "is higher where day is second than where it is first" in report.text()
    assert {"effects-rw", "pooled-rw"} <= set(report.figures)
    fits = report.tables["fits"].pivot(index="participant", columns="day", values="alpha")
    reliability = report.tables["reliability"].set_index("kind")["reliability"]
    assert reliability["test–retest"] == pytest.approx(
        stats.spearmanr(fits["first"], fits["second"]).statistic
    )
    assert (reliability["split-half"] > 0.5).all()


def test_only_a_chain_on_a_negligible_peak_starts_again_from_the_best():
    trials = learners(np.random.default_rng(2).normal(-1, 0.5, 40))
    selection = open_table(trials, Fitting.of(models=["rw"], fix=HALF | {"beta": 6}))
    hierarchy, rng = hierarchy_of(selection, selection.models[0]), np.random.default_rng(0)
    z, means = np.linspace(-12, 10, 1500), [-1.0, -0.8, -6.0, -1.2]
    likelihoods = np.exp(log_likelihoods(trials, z))
    exact = [np.log(likelihoods @ special.softmax(stats.norm.logpdf(z, mean, 0.5))).sum() for mean in means]
    chains = [
        sampling._Chain(np.tile([[mean, 0.5]], (100, 1, 1)), rng.normal(mean, 0.4, (100, 40, 1)), 1.0, mean)
        for mean in means
    ]
    assert log_height(hierarchy, *chains[0][:2]) == pytest.approx(exact[0], abs=1)
    assert exact[2] < max(exact) - 50 and min(exact[:2] + exact[3:]) > max(exact) - 10
    moved = sampling._off_negligible_peaks(hierarchy, chains)
    assert [chain.population[-1, 0, 0] for chain in moved] == [-1.0, -0.8, means[np.argmax(exact)], -1.2]
    assert [chain.rng for chain in moved] == means


def test_chains_that_disagree_say_so_and_state_no_effect(monkeypatch):
    monkeypatch.setattr("polyarm.analysis.pooling.sampling.DRAWS", 40)
    monkeypatch.setattr("polyarm.analysis.pooling.sampling.TRIES", 1)
    trials = learners(np.zeros(6), 20).assign(condition=lambda table: table["participant"] > "p0002")
    with pytest.warns(UserWarning, match="did not converge"):
        pooled = polyarm.pool(trials, "rw")
    assert len(pooled.effects) == 2 and pooled.effects[["mean", "low", "high", "p_positive"]].isna().all(
        axis=None
    )


def test_conditions_with_other_numbers_of_arms_are_pooled_together():
    two = learners(np.zeros(4), 20).assign(condition="two")
    three = two.assign(condition="three", participant=two["participant"] + "x", mean_3=0.5)
    trials, fix = pd.concat([two, three]), HALF | {"beta": 0}
    evidence = polyarm.pool(trials, "rw", fix=fix, columns={"offer_code": ""}).evidence.set_index(
        "condition"
    )["looic"]
    assert evidence.to_dict() == pytest.approx({"two": 160 * np.log(2), "three": 160 * np.log(3)}, abs=0.5)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"effects": "reward"}, "changes within a participant"),
        ({"effects": "age"}, "no such column"),
        ({"formula": "alpha ~ rewad"}, r"formula.*rewad.*It may be reward\."),
        ({"keep": {"participant": "p0000"}}, "3 participants or more"),
    ],
)
def test_what_cannot_be_pooled_is_refused(options, cause):
    with pytest.raises(polyarm.PolyarmError, match=cause):
        polyarm.pool(learners(np.zeros(4), 20), "rw", **options)


def test_covariates_that_would_mislead_are_named():
    trials = learners(np.linspace(-2, 1, 6), trials=20)
    people = pd.DataFrame({"participant": trials["participant"].unique(), "age": [20, 30, 25, 41, 33, 28]})
    people = people.assign(born=2000 - people["age"], bdi=[3, 9, 4, 12, 7, -999])
    options = {"fix": HALF | {"beta": 6}, "covariates": people}
    with pytest.warns(UserWarning, match=r"age and born go so closely together \(\|r\| = 1.00"):
        polyarm.pool(trials, "rw", effects="age,born", **options)
    with pytest.raises(polyarm.errors.PolyarmError, match="bdi is -999"):
        polyarm.pool(trials, "rw", effects="bdi", **options)
    with pytest.raises(polyarm.errors.PolyarmError, match="Spell the IDs alike"):
        polyarm.pool(trials.assign(participant="x" + trials["participant"]), "rw", effects="age", **options)


@pytest.mark.slow
def test_groups_that_differ_at_one_level_alone_do_so_however_the_levels_are_spelt():
    z, is_patient = np.random.default_rng(4).normal(-1.4, 0.2, 24), np.arange(24) % 2
    trials = pd.concat(
        learners(z + shift * (1 - is_patient), 100, seed).assign(world=world)
        for seed, (world, shift) in enumerate({"stable": 0, "volatile": 1.8}.items())
    ).assign(condition=np.tile(np.where(is_patient, "patient", "control"), 200))
    options = {"fix": HALF | {"beta": 6}, "by": "world"}
    report = polyarm.report(trials, "rw", pool=True, **options)
    assert report.tables["groups"]["mean"].tolist() == pytest.approx([0.2, 0.6, 0.2, 0.2], abs=0.06)
    effects = report.tables["effects"].set_index("effect")
    truth = {"condition=patient": -0.9, "world=volatile": 0.9, "condition=patient × world=volatile": -1.8}
    assert effects["mean"].to_dict() == pytest.approx(truth, abs=0.3)
    assert effects["difference"].iloc[2] == pytest.approx(-0.4, abs=0.08)
    assert "from stable to volatile is more negative in patient than in control" in report.text()

    respelt = polyarm.pool(trials.replace("volatile", "changing"), "rw", **options).effects
    assert respelt["mean"].tolist() == pytest.approx(list(effects["mean"] * [1, -1, -1]), abs=0.03)


def test_each_condition_has_its_own_spread_and_a_typical_person():
    z = np.r_[np.linspace(-1.2, -0.8, 12), np.linspace(-3.5, 1.5, 12)]
    trials = learners(z, trials=200).assign(condition=np.tile(np.repeat(["control", "patient"], 12), 200))
    groups = polyarm.pool(trials, "rw", fix=HALF | {"beta": 6}).groups.set_index("condition")
    assert groups["sd"]["patient"] > 3 * groups["sd"]["control"]
    assert groups["typical"].tolist() == pytest.approx([special.expit(-1)] * 2, abs=0.06)
    assert groups["mean"]["patient"] > groups["typical"]["patient"] + 0.03


def test_identical_people_have_no_reliability():
    trials = delta_learners(
        np.full(100, 0.5), 5, 120, np.random.default_rng(0), (0.7, 0.4), 999, alpha_negative=0.1
    )
    selection = open_table(trials, Fitting.of(models="rw"))
    assert (reliability(selection, fitting.fit(selection))["low"] < 0.1).all()


def test_chains_that_need_every_try_end_with_a_warning(monkeypatch):
    monkeypatch.setattr("polyarm.analysis.pooling.sampling.DRAWS", 40)
    diagnoses = []

    def just_short(*_, **__):
        diagnoses.append(None)
        return np.array([1.0101]), np.array([1000])

    monkeypatch.setattr("polyarm.analysis.pooling.sampling._diagnose", just_short)
    with pytest.warns(UserWarning, match="did not converge"):
        polyarm.pool(learners(np.zeros(4), 20), "rw", fix={"beta": 6})
    assert len(diagnoses) == len([1, 2, 3, 4, 5, 7, 9, 12, 15, 19, 24, 27])  # each a quarter longer, up to 27


def test_person_for_whom_smoothing_fails_stays_in_the_looic_and_is_marked(monkeypatch):
    from arviz_stats.base import array_stats

    trials, smoothed = polyarm.simulate("two-pictures", "rw", participants=5), array_stats.loo
    whole = polyarm.pool(trials, "rw").evidence.iloc[0]

    def fail_for_the_first(*given, **options):
        left_out, pareto_k, rest = smoothed(*given, **options)
        return np.r_[np.nan, left_out[1:]], np.zeros_like(pareto_k), rest

    monkeypatch.setattr(array_stats, "loo", fail_for_the_first)
    failed = polyarm.pool(trials, "rw").evidence.iloc[0]
    assert failed["looic"] == pytest.approx(whole["looic"], abs=10) and failed["loo_unreliable"] == 1

"""A finding is stated only if no rival explains it. The people here are simulated apart from Polyarm."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit

import polyarm
from polyarm.analysis.answers import findings
from polyarm.analysis.pooling import variational
from polyarm.analysis.pooling.effects import effect_draws, effects_of
from tests.support.mechanisms import MECHANISMS, people_with, usual_people
from tests.support.tables import delta_learners
from tests.support.unruly_studies import ON_DRUG, with_drug

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore:The LOOIC")]


def drug_study(alpha_change=0, beta_factor=1):
    rng = np.random.default_rng(0)
    alpha, beta = usual_people(rng)
    return with_drug(
        people_with(rng, expit(logit(alpha) + alpha_change * ON_DRUG), beta * beta_factor**ON_DRUG, {})
    )


def test_drug_that_only_adds_noise_is_not_said_to_change_learning():
    analysed = polyarm.analyse(drug_study(beta_factor=0.45), "rw", formula="alpha ~ drug", pool=True)
    (effect,) = analysed.pooled.effects.itertuples()
    assert (effect.stands_out, effect.stated, effect.explained_by) == (1, 0, "other parameters")
    assert "when every other parameter may differ too" in findings(analysed)[1]


def test_drug_that_slows_learning_survives_and_its_quick_fit_is_the_samplers():
    pooled = polyarm.pool(drug_study(alpha_change=-1), "rw", formula="alpha, beta ~ drug")
    assert pooled.effects["stated"].tolist() == [1, 0]
    assert set(pooled.rivals.parts) >= {
        "start",
        "kernel",
        "forget",
        "lapse",
    }
    quick = variational.quick_fit(hierarchy := pooled.sampled[0][0], {})
    for effect, row in zip(effects_of(hierarchy), pooled.effects.itertuples(), strict=True):
        draws = effect_draws(hierarchy, effect, quick.population_draws())
        assert abs(draws.mean() - row.mean) < 0.3 * row.sd and draws.std() == pytest.approx(row.sd, rel=0.15)


def test_finding_whose_refits_do_not_converge_is_neither_stated_nor_refuted(monkeypatch):
    monkeypatch.setattr(variational, "MAX_ROUNDS", 2)
    analysed = polyarm.analyse(drug_study(alpha_change=-1), "rw", formula="alpha ~ drug", pool=True)
    (effect,) = analysed.pooled.effects.itertuples()
    assert (effect.stated, effect.explained_by) == (0, "") and effect.not_checked
    assert "it is not checked" in findings(analysed)[1]


@pytest.mark.parametrize(
    ("mechanism", "words"), [("start", "a fitted starting value"), ("kernel", "a choice kernel")]
)
def test_two_rates_are_not_stated_of_people_with_one_and_the_report_names_the_cause(mechanism, words):
    rng = np.random.default_rng(0)
    trials = people_with(rng, *usual_people(rng), {mechanism: MECHANISMS[mechanism](rng, 40)})
    analysed = polyarm.analyse(trials, "rw-dual", pool=True)
    assert analysed.pooled.contrasts[["stands_out", "stated"]].to_numpy().tolist() == [[1, 0]]
    assert words in " ".join(findings(analysed))


def test_gap_of_two_rates_is_found_among_people_who_differ_greatly():
    rng = np.random.default_rng(0)
    trials = people_with(rng, expit(rng.normal(-0.7, 1.2, 40)), np.full(40, 5), {"dual": 0.8})
    analysed = polyarm.analyse(trials, "rw,rw+dual", pool=True)
    assert analysed.pooled.contrasts["stated"].tolist() == [1] and analysed.comparison["wins"].tolist() == [
        0,
        1,
    ]
    typical = analysed.pooled.groups.query("model == 'rw+dual'")["typical"].to_numpy()
    assert logit(typical[0]) - logit(typical[1]) == pytest.approx(0.8, abs=0.3)


def test_trait_is_not_stated_as_a_change_within_people():
    rng = np.random.default_rng(0)
    (alpha, beta), trait = usual_people(rng), rng.normal(size=40)
    trials = people_with(rng, alpha, beta * np.exp(0.5 * trait), {})
    moods = rng.normal(trait, 0.4, (4, 40))[trials["block"] - 1, trials["participant"]]
    effects = polyarm.pool(trials.assign(mood=moods), "rw", formula="beta ~ mood").effects
    assert dict(effects[["effect", "stated"]].to_numpy()) == {"mean(mood)": 1, "mood": 0}


def test_groups_do_not_differ_because_they_were_given_different_starts():
    rng = np.random.default_rng(0)
    groups = {"gain": (0, 0), "loss": (-1, 1)}  # what is added to rewards, and so where 0 lies before that
    trials = pd.concat(
        delta_learners(np.full(15, 0.3), 5, 20, rng, start=start)
        .assign(condition=group, block=block)
        .eval(f"reward = reward + {shift}")
        .assign(participant=lambda table, group=group: table["participant"] + group)
        .drop(columns=["mean_1", "mean_2"])
        for group, (shift, start) in groups.items()
        for block in range(1, 9)
    )
    effects = polyarm.pool(trials, "rw").effects
    assert effects["stands_out"].any() and not effects["stated"].any()

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import polyarm
from polyarm.analysis.analysing import open_table
from polyarm.analysis.fitting.histories import offers
from polyarm.analysis.options import Fitting
from polyarm.learners import find_learner
from polyarm.learners.player import Player
from polyarm.tasks.record import Offer
from tests.support import published
from tests.support.tables import diffusing_learners

FULL = published.two_arms(np.random.default_rng(0))
PLAIN = FULL[["participant", "choice", "reward"]]
RW = {"alpha": 0.3, "beta": 0.04, "q0": 20.0}
CASES = {
    "rw-fictive+side+amount": (
        published.fictive_with_side_and_amounts,
        FULL,
        RW | {"fictive": 0.6, "side": 0.4, "weight_amount": 0.02},
    ),
    "rw-confirm": (
        published.confirming,
        FULL,
        {"alpha_confirm": 0.4, "alpha_disconfirm": 0.1, "beta": 0.04, "q0": 20.0},
    ),
    "pavlovian": (published.pavlovian, PLAIN, RW | {"go_bias": 0.5, "pavlovian": -0.3}),
    "rw-relative": (published.relative, FULL, RW | {"alpha_unchosen": 0.15, "alpha_context": 0.2}),
    "rw-amounts+kernel": (
        published.amounts_with_kernel,
        FULL,
        {"alpha": 0.3, "beta": 4, "mix": 0.6, "power": 0.7, "kernel": 0.8, "alpha_kernel": 0.2},
    ),
    "rw-valence": (
        published.valence,
        PLAIN.assign(reward=PLAIN["reward"] - 30),
        {"alpha_win": 0.3, "alpha_loss": 0.1, "sensitivity_win": 0.05, "sensitivity_loss": 0.1},
    ),
    "horizon": (published.horizon, PLAIN, {"beta": 0.05, "information_bonus": 8, "q0": 20}),
    "rlwm": (
        published.working_memory,
        PLAIN.assign(context=[f"s{each % 7 % 4}" for each in range(80)], set_size=4),
        RW | {"reliance": 0.9, "capacity": 3, "forget": 0.2},
    ),
    "kalman": (
        published.decaying_kalman,
        PLAIN,
        {"drift": 9, "beta": 0.04, "q0": 20.0, "prior_variance": 40, "persistence": 0.9, "centre": 35},
    ),
    "rw+ddm": (published.diffusion, FULL, RW | {"boundary": 1.6, "non_decision": 0.35}),
}


@pytest.mark.parametrize("model", CASES)
def test_likelihood_is_that_of_its_source(model):
    source, trials, values = CASES[model]
    expected = -sum(source(trials, **values))
    assert polyarm.fit(trials, model, fix=values)["nll"][0] == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize("model", [name for name in CASES if name != "rw+ddm"])
def test_simulated_learner_has_the_probabilities_of_its_source(model):
    source, trials, values = CASES[model]
    selection = open_table(trials, Fitting.of(models=model))
    (history,), learner = selection.histories, selection.models[0].learner
    player = Player(learner, "one", history.units.constants(learner) | values, np.random.default_rng(0))
    found = []
    for offer, row in zip(offers(selection.trials, history, learner), trials.to_dict("records"), strict=True):
        player.choose(offer._replace(forced_arm=row["choice"]))
        found.append(player._probabilities[row["choice"] - 1])
        player.learn(row["reward"], {arm: row.get(f"shown_{arm}", np.nan) for arm in (1, 2)})
    assert np.log(found) == pytest.approx(list(source(trials, **values)), rel=1e-6)


def test_hgf_has_the_beliefs_of_pyhgf():
    """Level 2's expected means in pyhgf 0.2.12, for inputs of ten 1s, ten 0s and ten 1s."""
    trials = pd.DataFrame({"participant": "a", "choice": 1, "reward": np.repeat([1, 0, 1], 10)})
    chances = polyarm.predict(trials, "hgf", fix={"omega": -1, "beta": 1}, arms=2)["p_1"]
    assert np.log(chances / (1 - chances))[[1, 10, 15, 29]].tolist() == pytest.approx(
        [0.509654, 2.527094, -1.391291, 2.166038], abs=1e-5
    )


def test_simulated_response_times_are_those_of_a_random_walk():
    rng, values = np.random.default_rng(0), {"alpha": 0.0, "beta": 0.0, "boundary": 1.5, "non_decision": 0.3}
    walked = diffusing_learners(1, rng, **{name: np.full(1500, each) for name, each in values.items()})
    player, drawn = Player(find_learner("rw+ddm"), "one", values | {"q0": 0, "outliers": 0}, rng), []
    for _ in range(1500):
        player.choose(Offer(2))
        drawn.append(1000 * player.seconds)
    assert stats.ks_2samp(walked["rt_ms"], drawn).pvalue > 0.001
    assert np.mean(drawn) == pytest.approx(300 + 1000 * 0.75**2, rel=0.05)


@pytest.mark.parametrize(
    ("model", "need"),
    [
        ("rw-amounts", "amount_1"),
        ("rlwm", "set_size"),
        ("rw+ddm", "rt_ms"),
        ("rw+repaet", "you meant .repeat"),
    ],
)
def test_table_that_lacks_what_a_model_reads_is_refused(model, need):
    with pytest.raises(polyarm.PolyarmError, match=need):
        polyarm.fit(PLAIN, model)


def test_choice_kernel_of_an_arm_rests_while_it_is_not_on_offer():
    trials = pd.DataFrame({"offered_1": [1, 3, 1], "offered_2": [2, 4, 2], "choice": [1, 3, 1], "reward": 1})
    fit = polyarm.fit(trials.assign(participant="a"), "chance+kernel", fix={"kernel": 2, "alpha_kernel": 0.5})
    assert fit["nll"][0] == pytest.approx(2 * np.log(2) + np.log1p(np.exp(-2 * 0.5)))

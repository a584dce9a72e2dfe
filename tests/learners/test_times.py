"""Rules of response times against SciPy's distributions, and against random walks taken step by step."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy import integrate, stats

import polyarm
from polyarm.learners import find_learner
from polyarm.learners.player import Player
from polyarm.learners.responses import ddm
from polyarm.tasks.record import Offer

DDM = {"side": 0.9, "boundary": 1.6, "non_decision": 0.25, "outliers": 0}
RACE = DDM | {"urgency": 1.2}


def table(choices, times, **columns):
    rewards = [None if choice is None else 1 for choice in choices]
    return pd.DataFrame({"participant": "a", "choice": choices, "reward": rewards, "rt_ms": times, **columns})


def nll(trials, model, values, **options):
    return polyarm.fit(trials, model, fix=values, **options)["nll"][0]


def diffusion(time, drift, boundary=1.6):
    """The density at the bound that the drift is toward, by Feller's series."""
    k = np.arange(1, 2000)
    series = (k * np.exp(-((k * np.pi / boundary) ** 2) * time / 2) * np.sin(k * np.pi / 2)).sum()
    return np.pi / boundary**2 * np.exp(drift * boundary / 2 - drift**2 * time / 2) * series


def reached(time, drift):
    return integrate.quad(diffusion, 1e-3, time, (drift,))[0]


def wald(drift, boundary=1.6):
    return stats.invgauss(1 / (drift * boundary), scale=boundary**2)


@pytest.mark.parametrize("time", [0.1, 0.4, 0.42, 2])
@pytest.mark.parametrize("drift", [0, -0.9, 5])
def test_survival_of_a_diffusion_is_what_its_densities_leave(time, drift):
    offer = SimpleNamespace(arms=2, offered=np.ones(2))
    found = ddm.survival(SimpleNamespace(boundary=1.6), np.array([drift, 0]), offer, time)
    assert found == pytest.approx(1 - reached(time, drift) - reached(time, -drift), abs=1e-7)


def test_missed_trial_is_scored_by_the_chance_of_no_response_in_time():
    trials, answered = table([1, None, 2], [700, None, 900]), diffusion(0.45, 0.9) * diffusion(0.65, -0.9)
    missed = 1 - reached(1, 0.9) - reached(1, -0.9)
    assert nll(trials, "chance+side+ddm", DDM, time_limit_ms=1250) == pytest.approx(
        -np.log(answered * missed)
    )
    assert nll(trials, "chance+side+ddm", DDM, time_limit_ms=0) == pytest.approx(-np.log(answered))
    # Stray times reach twice the limit, so half are misses and the rest are spread over two arms.
    each = [0.9 * diffusion(0.45, 0.9) + 0.02, 0.9 * missed + 0.05, 0.9 * diffusion(0.65, -0.9) + 0.02]
    stray = nll(trials, "chance+side+ddm", DDM | {"outliers": 0.1}, time_limit_ms=1250)
    assert stray == pytest.approx(-np.log(each).sum())


def test_no_go_is_scored_by_the_chance_that_going_was_not_decided_in_time():
    trials = pd.DataFrame({"participant": "a", "go": [1, 0], "reward": [1, 0], "rt_ms": [700, None]})
    found = nll(trials, "chance+side+ddm", DDM, time_limit_ms=1250, columns={"go": "go"})
    assert found == pytest.approx(-np.log(diffusion(0.45, -0.9) * (1 - reached(1, -0.9))))


@pytest.mark.parametrize(
    ("limit", "cause"),
    [(None, "1 trials? without a response"), (1.25, "took much longer"), (12500, "over 900 ms")],
)
def test_time_limit_that_is_unknown_or_mistyped_is_refused(limit, cause):
    with pytest.raises(polyarm.PolyarmError, match=cause):
        polyarm.fit(table([1, None, 2], [700, None, 900]), "rw+ddm", time_limit_ms=limit)


def test_varying_non_decision_time_averages_the_density():
    found = nll(table([1, 2], [400, 900]), "chance+side+ddm+jitter", DDM | {"jitter": 0.2})
    each = reached(0.15, 0.9) / 0.2, (reached(0.65, -0.9) - reached(0.45, -0.9)) / 0.2
    assert found == pytest.approx(-np.log(each).sum(), abs=1e-3)


def test_race_is_one_wald_density_times_the_survival_of_the_others():
    first, other = wald(2.1), wald(1.2)
    each = first.pdf(0.45) * other.sf(0.45) ** 2, first.sf(1) * other.sf(1) ** 2
    third = other.pdf(0.65) * other.sf(0.65) * first.sf(0.65)
    found = nll(table([1, None, 3], [700, None, 900]), "chance+side+race", RACE, time_limit_ms=1250)
    assert found == pytest.approx(-np.log([*each, third]).sum())


def test_advantage_race_of_two_arms_weighs_their_difference_and_their_sum():
    first, second = wald(1.2 + 0.9 + 0.2 * 0.9), wald(1.2 - 0.9 + 0.2 * 0.9)
    found = nll(table([1, 2], [700, 900]), "chance+side+advantage", RACE | {"sum_weight": 0.2})
    assert found == pytest.approx(
        -np.log(first.pdf(0.45) * second.sf(0.45) * second.pdf(0.65) * first.sf(0.65))
    )


@pytest.mark.parametrize("rule", ["race", "advantage"])
def test_races_are_simulated_and_scored_as_random_walks_run(rule):
    rng, values, z = np.random.default_rng(0), RACE | {"sum_weight": 0.2}, np.array([0.9, 0, 0])
    drifts = 1.2 + (z[:, None] if rule == "race" else z[:, None] - z + 0.2 * (z[:, None] + z))
    paths = np.cumsum(0.004 * drifts + rng.normal(0, 0.004**0.5, (1500, 900, *drifts.shape)), axis=0)
    arrived = np.logical_or.accumulate(paths > 1.6 - 0.5826 * 0.004**0.5)  # the shift makes up for the steps
    arrived = (arrived | np.eye(3, dtype=bool)).all(axis=3) if rule == "advantage" else arrived[..., 0]
    steps = (~arrived).sum(axis=0)
    learner = find_learner(f"chance+side+{rule}")
    values = {name: values[name] for name in learner.declared}
    player = Player(learner, "one", values, rng)
    choices, seconds = np.array([(player.choose(Offer(3))[0], player.seconds) for _ in range(900)]).T
    assert stats.ks_2samp(0.25 + 0.004 * (steps.min(axis=1) + 0.5), seconds).pvalue > 0.001
    chance = polyarm.predict(table([1, 3], [700, 900]), learner.name, fix=values)["p_1"][0]
    assert [np.mean(steps.argmin(axis=1) == 0), np.mean(choices == 1)] == pytest.approx(
        [chance] * 2, abs=0.05
    )


def test_late_go_is_simulated_as_a_no_go():
    trials = polyarm.simulate("go-nogo", "rw+ddm", {"non_decision": 9, "outliers": 0}, participants=1)
    assert (trials["go"] == 0).all() and not trials["timed_out"].any()

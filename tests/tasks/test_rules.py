import json

import numpy as np
import pytest
from numpy.random import default_rng

from polyarm.design.loading import load_design
from polyarm.design.presets import preset_names
from polyarm.tasks.combinatorial.rules import Combinatorial
from polyarm.tasks.contextual.rules import Contextual
from polyarm.tasks.restless.rules import Restless
from tests.support.playing import take


def column(block, name):
    return np.array([draws[name] for draws in block])


@pytest.mark.parametrize("preset", preset_names())
def test_schedule_depends_on_the_generator_alone_and_can_be_stored(preset):
    for task in load_design(preset).tasks.values():
        first, again, other = (json.dumps(task.deal(default_rng(seed))) for seed in (1, 1, 2))
        assert first == again != other


def test_default_falls_when_taken_and_recovers_after_three_trials_without_it():
    task, state, paid = Combinatorial(kind="combinatorial"), {}, []
    draws = task.deal_block(default_rng(0))[0]
    for action in [[]] * 6 + [[1], [1], []] + [[1], None, [1], []] + [[1]] * 30 + [[]]:
        outcome = take(task, draws, action, state).paid
        state = outcome.state
        paid += [outcome.reward] if action == [] else []
    assert paid == [50, 40, 30, 20, 10, 10, 10, 20, 50]


def test_reward_is_the_sum_of_the_chosen_arms_and_a_time_out_costs_fifty():
    task, draws = (
        Combinatorial(kind="combinatorial"),
        {"means": [35, 15, -5, -25], "rewards": [40, 1, -9, -20], "initial": [0] * 4},
    )
    assert take(task, draws, [1, 3]).paid[:2] == (31, 30)
    assert take(task, draws, None).paid.reward == -50


@pytest.mark.parametrize(("independently", "rate"), [(False, 0.025), (True, 0.05)])
def test_only_opposite_means_trade_places_and_at_the_stated_rate(independently, rate):
    task = Combinatorial(kind="combinatorial", blocks=1, trials=2000, pairs_swap_independently=independently)
    block = [draws for seed in range(10) for draws in task.deal_block(default_rng(seed))]
    means = column(block, "means").reshape(10, 2000, 4)
    changed = means[:, 1:] != means[:, :-1]
    assert set((means[:, 1:] + means[:, :-1])[changed]) == {10}
    assert changed.mean() == pytest.approx(rate, rel=0.1)
    assert (column(block, "rewards") - column(block, "means")).std() == pytest.approx(15, rel=0.02)
    assert set(column(block, "initial").sum(axis=1)) == {0, 4}


def test_contextual_means_follow_the_features_and_test_arms_lie_apart():
    block = Contextual(kind="contextual", noise_sd=0.25).deal_block(default_rng(0))
    training, test = block[:100], block[100:]
    for part, shape in (training, (100, 20)), (test, (70, 3)):
        assert column(part, "means").shape == shape
        assert column(part, "means") == pytest.approx(2 * column(part, "x1") + column(part, "x2"))
    assert (column(training, "rewards") - column(training, "means")).std() == pytest.approx(0.25, rel=0.05)
    assert np.diff(np.sort(column(test, "means"))).min() >= 0.2


def test_contextual_test_trial_shows_nothing_and_expects_the_chosen_arms_mean():
    task = Contextual(kind="contextual", noise_sd=0.25)
    trial = task.deal_block(default_rng(0))[-1]
    paid = task.pay(trial, {}, [3])
    assert (paid.reward, paid.earned) == (None, pytest.approx(2 * trial["x1"][2] + trial["x2"][2]))


def test_restless_means_walk_back_toward_fifty():
    block = Restless(kind="restless", trials=2000, arms=9).deal_block(default_rng(0))
    means, rewards = column(block, "means") - 50, column(block, "rewards")
    assert np.polyfit(means[:-1].ravel(), means[1:].ravel(), 1)[0] == pytest.approx(0.9836, abs=0.004)
    assert (means[1:] - 0.9836 * means[:-1]).std() == pytest.approx(2.8, rel=0.02)
    assert 1 <= rewards.min() < rewards.max() <= 100

from collections import Counter
from itertools import groupby, pairwise, permutations

import numpy as np
import pytest
from numpy.random import default_rng

from polyarm.design.assets import read_asset
from polyarm.design.loading import DesignError, build_design, load_design, parse_design
from polyarm.tasks.bandit.dealing import latin_square
from tests.support.playing import take
from tests.support.studies import study_file


def bandit(**settings):
    return build_design({"task": {"kind": "bandit", "practice_trials": 0} | settings}).task


def scheduled(text, **settings):
    source = study_file("scheduled", task=settings)
    return parse_design(source, files=lambda name: read_asset(name, text.encode())).task


def dealt(task, key, seed=1, version=0):
    return [each.draws.get(key) for each in task.deal(default_rng(seed), version) if each.block]


def test_losses_come_with_the_given_probability():
    task = bandit(trials=2000, probabilities=[0.9, 0.3], win=0, lose=-5)
    means, rewards = np.array(dealt(task, "means")), np.array(dealt(task, "rewards"))
    assert (sorted(means[0]), set(rewards.flat)) == ([-3.5, -0.5], {0, -5})
    assert rewards.mean(axis=0) == pytest.approx(means[0], abs=0.16)  # three standard errors


def test_normal_rewards_have_the_given_mean_and_sd():
    rewards = np.array(dealt(bandit(trials=2000, rewards="normal", means=[-20, 30], reward_sd=8), "rewards"))
    assert sorted(rewards.mean(axis=0)) == pytest.approx([-20, 30], abs=0.55)
    assert rewards.std(axis=0) == pytest.approx([8, 8], abs=0.4)


def test_best_arm_becomes_the_worst_on_time():
    means = np.array(dealt(bandit(trials=50, probabilities=[0.9, 0.5, 0.1], reverse_every=20), "means"))
    assert (np.flatnonzero(np.diff(means, axis=0).any(axis=1)) + 2).tolist() == [21, 41]
    assert (means[19] + means[20]).tolist() == pytest.approx([1, 1, 1])


def test_random_reversals_come_at_their_rate():
    means = np.array(dealt(bandit(trials=2000, reverse_probability=0.1), "means"))
    assert np.diff(means[:, 0]).astype(bool).mean() == pytest.approx(0.1, abs=0.02)


def test_each_pair_reverses_by_itself():
    task = bandit(trials=2, probabilities=[0.9, 0.7, 0.4, 0.1], groups=[[1, 2], [3, 4]], reverse_every=1)
    assert dict(zip(*dealt(task, "means"), strict=True)) == {0.9: 0.7, 0.7: 0.9, 0.4: 0.1, 0.1: 0.4}


def test_drift_has_its_step_and_turns_back_at_the_limits():
    means = np.array(
        dealt(bandit(trials=2000, probabilities=[0.5, 0.5], drift_sd=0.02, limits=[0.25, 0.75]), "means")
    )
    assert (means.min(), means.max()) == pytest.approx((0.25, 0.75), abs=0.005)
    assert np.diff(means, axis=0).std() == pytest.approx(0.02, rel=0.05)


def test_thousand_short_blocks_each_draw_their_own_means():
    task = bandit(blocks=1000, trials=5, rewards="normal", means=[0, 0], start_sd=10)
    assert np.std(dealt(task, "means")[::5]) == pytest.approx(10, rel=0.05)


def test_pairs_come_equally_often_and_then_every_pairing_without_feedback():
    task = load_design("pairs").task
    offers = zip(*(dealt(task, key) for key in ("feedback", "means", "offered")), strict=True)
    seen = Counter((feedback, *sorted(means[arm - 1] for arm in arms)) for feedback, means, arms in offers)
    assert [seen.pop(("chosen", *pair)) for pair in [(0.2, 0.8), (0.3, 0.7), (0.4, 0.6)]] == [120] * 3
    assert ({key[0] for key in seen}, list(seen.values())) == ({"none"}, [6] * 15)


def test_neither_number_nor_place_nor_picture_tells_the_best_arm():
    task = bandit(trials=1)
    firsts = [task.deal(default_rng(seed))[0].draws for seed in range(400)]
    best = [1 + np.argmax(draws["means"]) for draws in firsts]
    places = [draws["offered"].index(arm) for draws, arm in zip(firsts, best, strict=True)]
    assert (np.mean(best), np.mean(places)) == pytest.approx((1.5, 0.5), abs=0.08)
    assert len({draws["pictures"][place] for draws, place in zip(firsts, places, strict=True)}) == 16


def test_arm_keeps_its_picture_through_a_block_and_the_next_block_has_others():
    task = bandit(blocks=2, trials=20)
    seen = {
        (block, arm, picture)
        for block, _, draws in task.deal(default_rng(0))
        for arm, picture in zip(draws["offered"], draws["pictures"], strict=True)
    }
    assert len(seen) == len({picture for *_, picture in seen}) == 4


def test_forced_trials_open_a_block_and_take_each_arm_equally_often():
    forced = dealt(bandit(trials=6, forced_trials=4), "forced_arm")
    assert (sorted(forced[:4]), forced[4:]) == ([1, 1, 2, 2], [None, None])


@pytest.mark.parametrize("count", [2, 3, 4, 5])
def test_counterbalancing_gives_each_type_each_place_and_each_predecessor_equally(count):
    names = list("abcde"[:count])
    orders = latin_square(names)
    assert all(
        Counter(place) == dict.fromkeys(names, len(orders) // count) for place in zip(*orders, strict=True)
    )
    followers = Counter(pair for order in orders for pair in pairwise(order))
    assert followers == dict.fromkeys(permutations(names, 2), len(orders) // count)


def test_block_type_keeps_the_shared_settings_that_it_does_not_change_even_in_a_condition():
    task = {
        "kind": "bandit",
        "trials": 2,
        "block_types": {"gain": {}, "loss": {"win": 0, "lose": -1, "trials": 3}},
    }
    design = build_design({"task": task, "conditions": {"long": {"task": {"trials": 5}}}})
    lengths = [
        (name, len(list(rows))) for name, rows in groupby(dealt(design.under("long").task, "block_type"))
    ]
    assert lengths == [("gain", 5), ("loss", 3)]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"means": [5, 1]}, 'only rewards = "normal" uses'),
        ({"win": -1}, "win at or below lose"),
        ({"groups": [[1, 3]]}, r"group \[1, 3\]"),
        ({"block_types": {"loss": {"loose": -1}}}, "loss.loose.*use lose"),
        (
            {"block_types": {"loss": {"probabilities": [80, 20]}}},
            r"task.block_types.loss.probabilities\[1\] is 80",
        ),
        ({"block_types": {"a": {}, "b": {}}, "blocks": 3}, "multiple of its 2 block types"),
        ({"block_types": {"a b": {}}}, "starting with a letter"),
        ({"pictures": [{"file": "fox.png", "alt": "a fox"}]}, "at least that many different pictures"),
        ({"blocks": 1000, "trials": 6}, "6000 trials"),
        ({"seed": 7}, "yoked = true"),
    ],
)
def test_mistake_in_the_settings_is_named(settings, message):
    with pytest.raises(DesignError, match=message):
        bandit(**settings)


HEADER = "block,trial,mean_1,mean_2,mean_3,offered_1,offered_2,forced_arm,feedback\n1,1,5,6,7,1,2,,\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEADER + "1,2,5,x,7,1,2,,", 'row 3: mean_2 is "x"; give a number'),
        (HEADER + "1,2,5,,7,1,2,,", "row 3: mean_2 is empty"),
        (HEADER + "1,2,5,6,7,1,4,,", 'row 3: offered_2 is "4"'),
        (HEADER + "1,2,5,6,7,1,1,,", 'row 3: offered_2 is "1"'),
        (HEADER + "1,2,5,6,7,1,2,3,", 'row 3: forced_arm is "3"; give an arm that is on offer'),
        (HEADER + "1,2,5,6,7,1,2,,both", 'row 3: feedback is "both"; give chosen or all or none'),
        (HEADER + "1,1,5,6,7,1,2,,", 'row 3: trial is "1".*this is 2'),
        (HEADER + "3,1,5,6,7,1,2,,", 'row 3: block is "3".*this is 2'),
        (HEADER + '1,2,"1,000",6,7,1,2,,', "row 3: mean_1.*no mark between thousands"),
        (HEADER.replace("forced_arm", "forced"), 'did you mean "forced_arm"'),
        (HEADER.replace("mean_2", "mean_4"), "from mean_1 without a gap"),
        ("trial,context,mean_1,mean_2\n1,AB,1,2\n2,ab,1,2", 'row 3: context is "ab"; spell it "AB"'),
        ("block,trial,left,right\n1,1,5,6", "needs the columns"),
    ],
)
def test_mistake_in_a_schedule_is_named_by_row_and_column(text, message):
    with pytest.raises(DesignError, match=f"schedule.csv.*{message}"):
        scheduled(text)


def test_schedule_saved_by_a_german_spreadsheet_reads_the_same():
    saved = (
        "\ufeffMy schedule;;;;\r\nBlock;Trial;Mean 1;Mean 2;Note\r\n1;2;1,125;−2;b\r\n1;1;0,5;3;a\r\n;;;;\r\n"
    )
    assert dealt(scheduled(saved), "means") == [[0.5, 3], [1.125, -2]]


def test_with_means_alone_each_run_gets_its_own_draws():
    task = scheduled(
        "trial,mean_1,mean_2\n" + "".join(f"{n},0.9,0\n" for n in range(1, 201)), rewards="binary"
    )
    first, second = dealt(task, "rewards", seed=1), dealt(task, "rewards", seed=2)
    assert first != second
    assert np.mean(first, axis=0) == pytest.approx([0.9, 0], abs=0.07)
    with pytest.raises(DesignError, match=r"row 2: mean_1.*from lose to win"):
        scheduled("trial,mean_1,mean_2\n1,80,20", rewards="binary")


def test_each_context_has_its_own_pictures_and_its_name_stays_on_the_server():
    task = scheduled("trial,context,mean_1,mean_2\n1,easy,1,9\n2,hard,4,5\n3,easy,1,9")
    easy, hard, again = map(set, dealt(task, "pictures"))
    assert (easy, easy & hard) == (again, set())
    assert "easy" not in str(task.offer(task.deal(default_rng(0))[0].draws, {}).as_json())


def test_missing_a_trial_is_no_better_than_losing_it():
    task = bandit(trials=1, time_limit_s=2, block_types={"gain": {}, "loss": {"win": 0, "lose": -3}})
    assert [take(task, each, None).paid.reward for each in task.deal(default_rng(0))] == [0, -3]


def test_transfer_block_of_a_schedule_shows_the_pictures_that_were_learned():
    task = scheduled(
        "block,trial,context,phase,offered_1,offered_2,mean_1,mean_2,mean_3,mean_4\n"
        "1,1,AB,,1,2,8,2,7,3\n1,2,CD,,3,4,8,2,7,3\n2,1,,test,1,3,8,2,7,3\n3,1,,,1,2,8,2,7,3"
    )
    (a, b), (c, d), transfer, afresh = dealt(task, "pictures")
    assert transfer == [a, c]
    assert not {a, b, c, d} & set(afresh)


def test_missed_trial_never_pays_more_than_the_worst_choice():
    def paid(task):
        return task.time_out(task.deal(default_rng(0))[0].draws, {}).reward

    def task_with(settings):
        return parse_design(f'task = {{ kind = "bandit", time_limit_s = 2, {settings} }}').task

    losses = "trial,draw_1,draw_2\n1,0,-2\n2,-1,0\n"  # whose worst arm pays −1 on average
    assert paid(scheduled(losses, time_limit_s=2, timeout_reward=0)) == -1
    assert paid(scheduled(losses, time_limit_s=2, timeout_reward=-5)) == -5
    assert paid(task_with('rewards = "normal", means = [-20, -10]')) == -20
    assert paid(task_with('rewards = "normal", means = [20, 10]')) == 0
    assert paid(task_with("win = 0, lose = -1")) == -1


def test_probabilities_that_every_block_type_overrides_are_not_saved():
    with pytest.raises(DesignError, match="gives probabilities that no block uses"):
        parse_design(study_file("reversal", task={"probabilities": [0.7, 0.3]}))

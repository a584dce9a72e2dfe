"""Training that ends at a criterion, listed reversals, decks, and what a missed trial pays."""

from collections import Counter
from itertools import count

import numpy as np
import pandas as pd
import pytest
from numpy.random import default_rng

import polyarm
from polyarm.design.loading import DesignError, load_design, parse_design
from polyarm.tasks import stepping
from tests.support.people import Person
from tests.support.playing import best, play_by, take, worst
from tests.support.studies import exported, opened, study_file
from tests.tasks.test_bandit import bandit, dealt, scheduled
from tests.tasks.test_designs import played


def table(task, rule, seed=1):
    return pd.DataFrame(play_by(task, played(task, seed), rule))


def wrong_at_first(mistakes):
    """That many choices of each pair, by the chance of its better arm, and then none."""
    seen = Counter()

    def rule(offer, means):
        seen[pair := max(means[arm - 1] for arm in offer.on_offer)] += 1
        return (worst if seen[pair] <= mistakes.get(pair, 0) else best)(offer, means)

    return rule


@pytest.mark.parametrize(
    ("mistakes", "trained"),
    [({0.8: 7, 0.7: 8, 0.6: 10}, 60), ({0.8: 8}, 120), ({0.7: 9}, 120), ({0.6: 31}, 180), ({0.8: 999}, 360)],
)
def test_pairs_are_trained_until_65_60_and_50_percent_are_right_in_a_block_of_60(mistakes, trained):
    rows = table(load_design("pairs").task, wrong_at_first(mistakes))
    assert rows["phase"].value_counts().to_dict() == {"training": trained, "test": 90}
    assert rows["trial"].tolist() == list(range(1, trained + 91))
    assert rows["early_end_credit"].sum() == pytest.approx((360 - trained) * 0.7)


def test_each_block_counts_afresh_and_a_missed_trial_is_wrong():
    task = bandit(blocks=2, trials=9, carry_on=True, end_at_accuracy=[1], end_window=3, time_limit_s=1)
    turns = count(1)
    rows = table(task, lambda offer, means: None if next(turns) == 2 else best(offer, means))
    assert rows.groupby("block")["trial"].apply(list).tolist() == [[1, 2, 3, 4, 5], [1, 2, 3]]


def test_server_skips_to_the_test_pays_the_credit_and_answers_repeats(site):
    task = {"trials": 10, "probabilities": [1, 1], "end_at_accuracy": [1], "end_window": 2, "test_trials": 1}
    person = Person(site, opened("two-pictures", task=task, pay={"points_per_step": 1})).go_to("task")
    assert "rounds" not in person.due["offer"]
    person.play([1])
    repeat, reply = person.choice([1]), person.play([1])
    assert (reply["next"]["trial"], reply["next"]["offer"]["phase"], reply["total"]) == (3, "test", 2)
    assert person.post("trial", repeat).json() == reply
    assert person.post("trial", repeat | {"position": 5}).status_code == 409
    person.open_tab()
    assert exported(person.study, "events").query("kind == 'reload'")["trial"].tolist() == [3]
    assert person.go_to("finished").run.bonus_pennies == 11
    assert exported(person.study)[["trial", "early_end_credit"]].to_numpy().tolist() == [
        [1, 0],
        [2, 8],
        [3, 0],
    ]


def test_reversal_preset_swaps_after_30_or_40_trials_with_the_same_pictures_throughout():
    task = load_design("reversal").task
    swaps = np.flatnonzero(np.diff(np.argmax(dealt(task, "means"), axis=1))) + 1
    assert swaps.tolist() == [120, 150, 190, 220, 260] and task.n_trials == 290
    assert len({name for each in dealt(task, "pictures") for name in each}) == 2


def test_listed_reversal_that_would_never_come_is_not_saved():
    with pytest.raises(DesignError, match="reverse_at = 3 in a, but the block ends at trial 3"):
        parse_design(study_file("two-pictures", task={"block_types": {"a": {"reverse_at": [1, 3]}}}))


def test_deck_pays_its_next_card_however_long_it_was_left_alone():
    decks = iter([1, 1, 2, 1] + [3] * 50 + [2] * 13 + [4] * 33)
    rows = table(load_design("iowa").task, lambda *_: [next(decks)])
    losses = rows.groupby("choice")["loss"].apply(list)
    assert losses[1] == [0, 0, 150]
    assert np.flatnonzero(losses[2]).tolist() == [8, 13]  # its ninth card and its fourteenth
    assert rows.query("choice == 3")["reward"].sum() == 5 * 250
    assert set(map(tuple, rows.filter(regex="^mean_").to_numpy())) == {(-25, -25, 25, 25)}


@pytest.mark.parametrize("has_decks", [True, False])
def test_missing_a_card_costs_what_the_worst_deck_does_on_average(has_decks):
    cards = "".join(f"{n},100,50,{1250 * (n == 9)},{50 * (n % 2)}\n" for n in range(1, 11))
    task = scheduled(f"trial,draw_1,draw_2,loss_1,loss_2\n{cards}", time_limit_s=2, decks=has_decks)
    assert set(table(task, lambda *_: None)["reward"]) == {-25}


def test_preview_is_not_dealt_the_real_decks():
    task = load_design("iowa").task
    first_deck = [table(each, lambda *_: [1])["reward"].tolist() for each in (task, task.for_preview())]
    assert first_deck[0] != first_deck[1]


def test_missed_trial_never_beats_an_arm_of_a_short_game():
    task = bandit(blocks=200, trials=1, rewards="normal", means=[0, 0], start_sd=10, time_limit_s=2)
    rows = table(task, lambda *_: None)
    assert (rows["reward"] <= rows[["mean_1", "mean_2"]].min(axis=1)).all()
    assert (rows["reward"] == 0).any()


def test_waiting_is_a_no_go_unless_the_page_was_out_of_sight():
    task = load_design("go-nogo").task
    due = played(task)[0]
    assert take(task, due, None).cells["go"] == 0
    away = stepping.step(task, due, {}, stepping.Response(was_away=True)).cells
    assert (away["timed_out"], away["choice"], away.get("go")) == (1, None, None)


def test_slow_simulated_response_is_a_no_go_as_on_the_server():
    rows = polyarm.simulate("go-nogo", "rw+ddm", {"non_decision": 1.4, "boundary": 3}, participants=1)
    assert rows["timed_out"].sum() == 0 and rows["go"].mean() < 0.1


def test_yoked_runs_play_the_same_blocks_in_orders_of_their_own(site, tmp_path):
    task = {
        "yoked": True,
        "blocks": 8,
        "trials": 2,
        "block_order": "shuffled",
        "carry_on": True,
        "rewards": "normal",
    }
    study = opened("two-pictures", task=task)
    for _ in range(3):
        Person(site, study).go_to("finished")
    (tmp_path / "study.toml").write_text(study_file("two-pictures", task=task))
    for trials in exported(study), polyarm.simulate(tmp_path / "study.toml", "chance", participants=3):
        draws = trials.groupby("participant")["draw_1"].agg(tuple)
        assert (draws.nunique(), draws.map(sorted).map(tuple).nunique()) == (3, 1)
        assert (trials["carry_on"] == (trials["block"] > 1)).all()


@pytest.mark.parametrize("preset", ["scheduled", "horizon"])
def test_each_game_comes_once_with_each_horizon(preset):
    task = load_design(preset).task
    forced = table(task, best).query("forced == 1")
    games = forced.groupby(["block_type", "block"])[["mean_1", "mean_2", "choice"]].agg(tuple)
    short, long = (Counter(map(tuple, games.loc[kind].to_numpy())) for kind in ("short", "long"))
    assert short == long and short.total() == 40
    assert set(abs(forced["mean_1"] - forced["mean_2"])) == {4, 8, 12, 20, 30}
    assert (dealt(task, "block_type", 1) != dealt(task, "block_type", 2)) == (preset == "horizon")


def test_practice_is_as_long_as_it_says_though_the_schedule_is_shorter():
    task = scheduled("trial,mean_1,mean_2\n1,40,60\n2,40,60", practice_trials=5)
    assert [each.block for each in task.deal(default_rng(0))] == [0] * 5 + [1] * 2

"""What the server deals: schedule files, orders of block types, and seeds."""

import io
import json
from collections import Counter

import pandas as pd
import pytest

import polyarm
from polyarm.config import Config
from polyarm.design.loading import DesignError, build_design
from polyarm.store.backup import back_up, restore
from polyarm.store.base import db
from polyarm.store.engine import connected
from polyarm.study.managing.studies import find_study
from tests.support.people import Person, connect
from tests.support.server import Server
from tests.support.studies import add_files, exported, opened, study_file
from tests.support.wording import wording

SCHEDULE = """\
block,trial,block_type,context,offered_1,offered_2,forced_arm,feedback,\
mean_1,mean_2,mean_3,mean_4,draw_1,draw_2,draw_3,draw_4
1,1,early,AB,2,1,1,chosen,7100,7200,7300,7400,8111,8112,8113,8114
1,2,early,CD,3,4,4,all,7100,7200,7300,7400,8121,8122,8123,8124
1,3,early,AB,1,2,,all,7100,7200,7300,7400,8131,8132,8133,8134
2,1,late,CD,4,3,,none,7500,7600,7700,7800,8211,8212,8213,8214
2,2,late,AB,2,1,,chosen,7500,7600,7700,7800,8221,-8222.5,8223,8224
"""


def with_schedule(text=SCHEDULE, **changes):
    return opened("scheduled", files={"schedule.csv": text.encode()}, **changes)


def check_row_for_row(study, participants=1):
    """Everyone took the arm on the left, unless forced."""
    schedule = pd.concat([pd.read_csv(io.StringIO(SCHEDULE))] * participants, ignore_index=True)
    trials, same = exported(study), schedule.columns.drop(["forced_arm", "feedback"])
    pd.testing.assert_frame_equal(trials[same], schedule[same], check_dtype=False)
    assert trials[["choice", "forced", "reward"]].fillna(0).to_numpy().tolist() == [
        [1, 1, 8111], [4, 1, 8124], [1, 0, 8131], [4, 0, 0], [2, 0, -8222.5]
    ] * participants  # fmt: skip
    assert trials.filter(like="shown_").fillna(0).to_numpy().tolist() == [
        [8111, 0, 0, 0], [0, 0, 8123, 8124], [8131, 8132, 0, 0], [0, 0, 0, 0], [0, -8222.5, 0, 0]
    ] * participants  # fmt: skip
    assert set(exported(study, "participants")["total_reward"]) == {8111 + 8124 + 8131 + 8214 - 8222.5}


def test_schedule_is_played_on_two_servers_and_exported_row_for_row_also_after_a_restore(config, tmp_path):
    with (
        Server(config, "--workers", "1") as one,
        Server(config, "--workers", "1") as other,
        connected(config),
    ):
        study = with_schedule()
        person = Person(one.address, study).go_to("task")
        for server in one, other, one, other, one:
            person.client = connect(server.address)
            person.play(person.usual_action())
        check_row_for_row(study)
        name = study.name
        back_up(db.engine, tmp_path / "backup")
    with connected(restored := Config(tmp_path / "restored")):
        restore(tmp_path / "backup", db.engine)
        with Server(restored, "--workers", "1") as server:
            Person(server.address, study := find_study(name)).go_to("finished")
        check_row_for_row(study, participants=2)


def test_browser_is_told_only_the_rewards_that_are_shown(site):
    person, replies = Person(site, with_schedule(), rehearsal=True), []
    person.client.event_hooks["response"] = [lambda reply: replies.append(reply.read().decode())]
    person.go_to("task")
    person.client.get(f"/runs/{person.view['run']}/design", headers=person.headers)
    told = "".join(replies).replace(person.view["rehearsal"]["design"], "")  # a key of random digits
    assert not [secret for secret in ("8111", "7100", '"AB"', "schedule.csv") if secret in told]
    assert person.post("trial", person.choice([2])).status_code == 400  # it is forced
    assert person.post("trial", person.choice([3])).status_code == 400  # it is not on offer
    assert person.play([1])["shown"] == {"1": 8111}
    repeat, reply = person.choice([4]), person.play([4])
    assert reply["shown"] == {"3": 8123, "4": 8124}
    assert person.post("trial", repeat).json() == reply
    total = person.play([1])["total"]
    unseen = person.play([4])
    assert (unseen["reward"], unseen["total"]) == (None, total)
    assert "821" not in json.dumps(unseen)


@pytest.mark.sqlite_suffices
def test_preview_plays_other_rewards_than_the_file(site):
    study = with_schedule()
    Person(site, study, submission="preview00001").go_to("finished")
    draws = pd.read_csv(io.StringIO(SCHEDULE)).filter(like="draw_")
    assert exported(study).filter(like="draw_").to_numpy().tolist() != draws.to_numpy().tolist()


@pytest.mark.sqlite_suffices
def test_schedule_cannot_be_replaced_under_a_live_run(site):
    study = with_schedule()
    Person(site, study).open_tab()
    with pytest.raises(DesignError, match="cannot change once a live run has begun"):
        add_files(study, {"schedule.csv": SCHEDULE.replace("8111", "1").encode()})


@pytest.mark.sqlite_suffices
def test_several_schedules_are_dealt_evenly_and_exported(site):
    study = with_schedule("schedule,trial,draw_1,draw_2\na,1,1,1\nb,1,2,2\nc,1,3,3\n")
    for _ in range(6):
        Person(site, study).go_to("finished")
    played = Counter(map(tuple, exported(study)[["schedule", "reward"]].to_numpy()))
    assert played == {("a", 1): 2, ("b", 2): 2, ("c", 3): 2}


def test_orders_are_balanced_within_each_condition(site):
    study = opened("reversal", task={"trials": 1}, conditions={"x": {}, "y": {}})
    for _ in range(8):
        Person(site, study).go_to("finished")
    orders = exported(study).groupby(["condition", "participant"])["block_type"].agg(" ".join)
    assert orders.groupby("condition").value_counts().tolist() == [2] * 4
    assert (
        exported(study, "participants").set_index("participant")["version"].to_dict()
        == orders.droplevel(0).to_dict()
    )


@pytest.mark.parametrize("preset", ["combinatorial", "pairs"])
@pytest.mark.sqlite_suffices
def test_seed_gives_the_same_schedule_live_and_simulated(site, tmp_path, preset):
    task = {"yoked": True, "seed": 7}
    (tmp_path / "study.toml").write_text(study_file(preset, task=task))
    simulated = polyarm.simulate(tmp_path / "study.toml", "chance", participants=1, seed=3)
    live = exported(Person(site, opened(preset, task=task)).go_to("finished").study)
    pd.testing.assert_frame_equal(
        *(table.filter(regex="^(mean|draw|offered)_") for table in (live, simulated)), check_dtype=False
    )


def test_yoked_runs_share_their_rewards_and_not_their_pictures(site):
    study = opened("pairs", task={"yoked": True, "test_trials": 0})
    for _ in range(2):
        Person(site, study).go_to("finished")
    trials = exported(study).fillna({f"picture_{arm}": "" for arm in range(1, 7)})
    draws, pictures = (trials.filter(like=name).to_numpy().tolist() for name in ("draw_", "picture_"))
    assert draws[:3] == draws[3:]
    assert pictures[:3] != pictures[3:]


@pytest.mark.sqlite_suffices
def test_draws_without_means_are_not_exported_as_true_means(site):
    study = with_schedule("trial,draw_1,draw_2\n1,5,7\n2,9,3\n")
    Person(site, study).go_to("finished", action=[1])
    trials = exported(study)
    assert trials["reward"].tolist() == [5, 9]
    assert trials[["mean_1", "mean_2", "expected_reward"]].isna().all(axis=None)
    text = polyarm.report(polyarm.read_trials(trials), "rw").text()
    assert wording("best arm") not in text and wording("luck of the draw") not in text


@pytest.mark.sqlite_suffices
def test_bot_is_told_the_questions_that_a_schedule_brings(site):
    swaps = b"trial,block_type,mean_1,mean_2\n1,stable,1,0\n2,stable,1,0\n3,stable,0,1\n"
    study = opened("reversal", {"s.csv": swaps}, task={"schedule": "s.csv", "block_order": "fixed"})
    bot = Person(site, study, rehearsal=True).go_to("check")
    told = bot.client.get(f"/runs/{bot.view['run']}/design", headers=bot.headers).json()
    assert "two" in told.pop("provides")
    assert len(build_design(told).check_questions) == bot.view["html"].count("<fieldset") == 3

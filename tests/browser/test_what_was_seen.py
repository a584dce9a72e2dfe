"""Whatever interrupts a trial, and when, the export says what the participant did and saw."""

import json
from itertools import groupby
from pathlib import Path

import pytest
from playwright.sync_api import expect

from polyarm.store.base import db
from polyarm.study.export.bids import bids_files
from tests.support.browsing import HIDE, PHONE, open_task, press, see
from tests.support.programs import eventually
from tests.support.studies import exported, opened

OPEN = ".game:not(.veiled) .board:not(.answered)"
# The last trial is interrupted too, since no trial follows to tell of its outcome.
MOMENTS = ["fixation", "offer", "sending", "stored", "delay", "outcome", "interval", "stored"]
WAITS = {"fixation_ms": 100, "outcome_delay_ms": 600, "feedback_ms": 300, "interval_ms": 100}
NO_STORAGE = """Object.defineProperty(window, "localStorage", {get() { throw new Error("Blocked"); }});"""


@pytest.mark.parametrize(
    ("kind", "has_storage"), [("hide", True), ("reload", True), ("drop", True), ("reload", False)]
)
def test_each_exported_reward_was_seen_whole_whenever_a_trial_is_interrupted(page, server, kind, has_storage):
    rewards = list(range(11, 11 + len(MOMENTS)))
    rows = "".join(f"{trial},1,2,{reward},99\n" for trial, reward in enumerate(rewards, 1))
    schedule = f"trial,offered_1,offered_2,draw_1,draw_2\n{rows}".encode()
    study, told = opened("scheduled", {"schedule.csv": schedule}, task=WAITS), {"seen": [], "interrupted": []}
    plan = {"moments": MOMENTS, "kind": kind, "feedbackMs": WAITS["feedback_ms"]}
    page.expose_function("tell", lambda what, value: told[what].append(value))
    script = Path(__file__).with_name("interrupting.js").read_text()
    page.add_init_script(f"window.plan = {json.dumps(plan)}; {NO_STORAGE * (not has_storage)} {script}")
    open_task(page, server.address, study)
    expect(page.get_by_text("DONE1234")).to_be_visible(timeout=90_000)

    trials, events = exported(study), exported(study, "events")
    assert told["interrupted"] == MOMENTS
    assert [reward for reward, _ in groupby(told["seen"])] == trials["reward"].tolist() == rewards
    assert (trials["outcome_seen"] == 1).all() and (trials["timed_out"] == 0).all()
    if has_storage:
        assert told["seen"] == rewards  # and none twice
        assert trials[["onset_ms", "outcome_onset_ms"]].stack().diff().iloc[1:].gt(0).all()
    else:
        assert trials["onset_ms"][2:].isna().all()
    again = events.query("kind == 'shown_again'")["trial"] - 1  # as it is told with the next trial
    assert (6 in again.tolist()) == (kind != "drop")
    if kind == "hide":  # a drop this short is no outage, and is not logged
        assert "visible" in events.query("trial == 8")["kind"].tolist()
    if kind != "reload":
        assert (
            events["kind"].isin(["hidden", "offline"]).sum()
            == events["kind"].isin(["visible", "online"]).sum()
        )
    if kind == "reload":
        assert trials["rt_ms"][[0, 1, 2]].isna().all()


def go_no_go(page, server, **task):
    study = opened("go-nogo", task={"fixation_ms": [], "outcome_delay_ms": [], "time_limit_s": 60} | task)
    page.clock.install()
    open_task(page, server.address, study)
    press(page, "Start")
    expect(page.locator(OPEN)).to_be_visible()
    return study


def run_out(page):
    with page.expect_response("**/trial") as replied:
        page.clock.fast_forward(60_000)
    replied.value.finished()


def test_no_go_in_a_hidden_tab_is_a_missed_trial_and_the_game_waits(page, server):
    study = go_no_go(page, server)
    page.evaluate(HIDE, True)
    run_out(page)
    page.clock.fast_forward(600_000)
    page.evaluate(HIDE, False)
    see(page, "Paused")
    trials = exported(study)
    assert trials["timed_out"].tolist() == [1] and trials[["choice", "go"]].isna().all(axis=None)


@pytest.mark.parametrize(
    "ending", ["touchEnd", "touchCancel", None], ids=["slips", "is cancelled", "is held"]
)
def test_touch_is_a_go_from_the_moment_that_it_lands(new_page, server, ending):
    page = new_page(**PHONE)
    study, touch = go_no_go(page, server), page.context.new_cdp_session(page)
    box = page.locator(".square").bounding_box()
    point = {"x": box["x"] + 20, "y": box["y"] + 20}
    with page.expect_response("**/trial") as replied:
        touch.send("Input.dispatchTouchEvent", {"type": "touchStart", "touchPoints": [point]})
        if ending:
            touch.send("Input.dispatchTouchEvent", {"type": "touchMove", "touchPoints": [point | {"y": 5}]})
            touch.send("Input.dispatchTouchEvent", {"type": ending, "touchPoints": []})
    replied.value.finished()
    assert exported(study)["go"].tolist() == [1]


def test_someone_who_walks_away_is_paused_and_does_not_finish(page, server):
    study = go_no_go(page, server, trials=11)
    for _ in range(10):
        eventually(lambda: page.locator(OPEN).is_visible() or page.clock.fast_forward(300), 30)
        run_out(page)
    see(page, "Paused")
    page.clock.fast_forward(3_600_000)
    assert len(exported(study)) == 10


def test_button_box_alone_gets_through_a_scan_whose_clock_outlasts_a_hidden_change_and_a_reload(page, server):
    task = {"blocks": 2, "trials": 1, "test_trials": 1, "carry_on": True, "rest_every": 0, "time_limit_s": 0}
    study = opened("two-pictures", task=task | {"start_key": "t", "response_keys": ["b", "y"]})

    def press_until(key, selector):
        eventually(lambda: page.locator(selector).is_visible() or page.keyboard.press(key), 30)

    def choose():
        press_until("t", f"{OPEN}, .interlude button")
        while page.locator(".interlude button").is_visible():
            page.keyboard.press("t")  # the scanner's pulses press nothing
            page.wait_for_timeout(600)
            see(page, "Press any of your buttons")
            page.keyboard.press("y")
            press_until("t", f"{OPEN}, .interlude button")
        with page.expect_response("**/trial") as replied:
            page.keyboard.press("b")
        replied.value.finished()
        expect(page.locator(".answered")).to_have_count(0)

    open_task(page, server.address, study)
    choose(), choose()
    expect(page.locator(OPEN)).to_be_visible()  # without a wait for the scanner
    page.reload()
    choose(), choose()
    see(page, "DONE1234")
    assert exported(study)["onset_ms"].diff()[1:].gt(0).all()
    db.session.rollback()
    assert [name[-17:] for name in bids_files(study, False) if "func" in name] == ["run-01_events.tsv"]

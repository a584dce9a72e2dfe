import pytest
from playwright.sync_api import expect

from tests.support.browsing import (
    LONG_FEEDBACK,
    answer_check,
    await_round,
    press,
    prolific_link,
    reach_task,
    read_instructions,
    see,
    set_panel,
    shown_number,
)
from tests.support.people import Person
from tests.support.pictures import picture
from tests.support.programs import eventually
from tests.support.studies import exported, opened

UNTIMED = {"time_limit_s": 60}
WITHOUT_STORAGE_OR_FULLSCREEN = """
for (const name of ["localStorage", "sessionStorage", "indexedDB"])
  Object.defineProperty(window, name, {get() { throw new DOMException("Blocked", "SecurityError"); }});
delete Element.prototype.requestFullscreen;
delete Element.prototype.webkitRequestFullscreen;
"""


def confirm_rounds(page, *numbers):
    for number in numbers:
        await_round(page, number)
        press(page, "Confirm")


@pytest.mark.slow
def test_thirty_seconds_offline_lose_nothing(page, server):
    study = opened(task=UNTIMED)
    page.clock.install()
    reach_task(page, prolific_link(server.address, study), study)
    page.context.set_offline(True)
    press(page, "Confirm")
    see(page, "Reconnecting")
    for _ in range(8):  # it waits at most 4 s between tries
        with page.expect_event("requestfailed"):
            page.clock.fast_forward(4000)
    page.context.set_offline(False)
    press(page, "Continue")
    confirm_rounds(page, 2, 3)
    see(page, "DONE1234")
    trials = exported(study)
    assert trials["timed_out"].tolist() == [0, 0, 0]
    assert {"offline", "online"} <= set(exported(study, "events")["kind"])


def test_slow_reply_does_not_pause_the_game(page, server):
    study, held = opened(task=UNTIMED), []
    page.clock.install()
    reach_task(page, prolific_link(server.address, study), study)
    page.route("**/trial", lambda route: held.append(route), times=1)
    with page.expect_request("**/trial"):
        press(page, "Confirm")
    page.clock.fast_forward(5000)
    eventually(lambda: page.evaluate("0") or held)[0].continue_()
    await_round(page, 2)


def test_request_that_hangs_is_announced_tried_again_and_logged_and_the_game_waits(page, server):
    study, held = opened(task=UNTIMED), []
    page.clock.install()
    reach_task(page, prolific_link(server.address, study), study)
    page.route("**/trial", lambda route: held.append(route), times=1)
    page.clock.pause_at(page.evaluate("Date.now()") / 1000 + 30)
    press(page, "Confirm")
    eventually(lambda: page.evaluate("0") or held)
    page.clock.run_for(2100)
    see(page, "Reconnecting")
    page.clock.run_for(4000)
    page.clock.resume()
    see(page, "Welcome back")
    press(page, "Continue")
    confirm_rounds(page, 2, 3)
    see(page, "DONE1234")
    assert exported(study)["timed_out"].tolist() == [0, 0, 0]
    assert exported(study, "events")["kind"].tolist().count("offline") == 1


def test_picture_that_hangs_is_asked_for_again(page, server):
    files, held = {"fox.png": picture("orange"), "owl.png": picture("grey")}, []
    study = opened("reversal", files, task={"pictures": [{"file": name, "alt": name} for name in files]})
    person = Person(server.address, study).go_to("task")
    page.clock.install()
    page.route("**/files/*", lambda route: held.append(route), times=1)
    page.goto(prolific_link(server.address, study, person.pid, person.submission), wait_until="commit")
    eventually(lambda: page.evaluate("0") or held)
    page.clock.run_for(12_100)
    press(page, "Start")
    expect(page.locator(".square img")).to_have_count(2)


def test_key_that_plays_the_game_does_not_dismiss_the_next_introduction(page, server):
    study = opened(task=UNTIMED | {"blocks": 2, "trials": 1})
    reach_task(page, prolific_link(server.address, study), study)
    page.keyboard.press("Enter")
    see(page, "Take a short rest")
    for key in "Enter", "Space":
        page.keyboard.press(key)
    assert page.get_by_text("Take a short rest").is_visible()
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    await_round(page, 1)


def test_reload_at_a_break_shows_the_break_again(page, server):
    conditions = {name: {"task": {"show_features": True}} for name in ("cmab", "mab")}
    study = opened(
        "contextual-low-noise", conditions=conditions, task={"blocks": 2, "trials": 1, "test_trials": 1}
    )
    person = Person(server.address, study).go_to("task")
    for text in "The second part", "You have finished 1 of 2 games":
        person.open_tab()
        had_an_outcome = person.play([1])["reward"] is not None
        page.goto(prolific_link(server.address, study, person.pid, person.submission))
        if had_an_outcome:  # which no browser has shown yet
            press(page, "Continue")
            page.locator(".game button.primary").click()
        see(page, text)


def test_reply_that_is_dropped_after_the_commit_shows_the_stored_reward(page, server):
    study = opened(task=UNTIMED | LONG_FEEDBACK)
    reach_task(page, prolific_link(server.address, study), study)
    page.route("**/trial", lambda route: (route.fetch(), route.abort()), times=2)
    set_panel(page, [1, 1, 0, 1])
    press(page, "Confirm")
    assert [shown_number(page.locator(".reward bdi"))] == exported(study)["reward"].tolist()


def test_code_appears_only_once_the_last_trial_is_stored_even_with_storage_blocked(page, server):
    study, finished = opened(task=UNTIMED), []
    page.add_init_script(WITHOUT_STORAGE_OR_FULLSCREEN)
    page.on("requestfinished", lambda request: finished.append(request))
    reach_task(page, prolific_link(server.address, study), study)
    confirm_rounds(page, 1, 2)
    await_round(page, 3)
    page.route("**/trial", lambda route: route.fulfill(status=503))
    press(page, "Confirm")
    see(page, "Reconnecting")
    bodies = [request.response().text() for request in finished.copy()]
    assert "DONE1234" not in "".join([*bodies, page.content()])
    page.unroute("**/trial")
    see(page, "DONE1234")
    assert len(exported(study)) == 3


def test_newest_tab_wins_and_the_older_says_so(page, server):
    study = opened(task=UNTIMED)
    reach_task(page, link := prolific_link(server.address, study), study)
    newer = page.context.new_page()
    newer.goto(link)
    press(newer, "Start")
    confirm_rounds(newer, 1)
    await_round(newer, 2)
    press(page, "Confirm")
    see(page, "open somewhere else")
    assert len(exported(study)) == 1
    press(page, "Continue")
    see(page, "Welcome back")
    press(page, "Continue")
    await_round(page, 2)


def test_back_and_reload_work_at_every_stage(page, server):
    study = opened(task=UNTIMED | {"trials": 1})

    def come_back_to(text):
        see(page, text)
        page.reload()
        see(page, text)
        page.goto(f"{server.address}/healthz")
        page.go_back()
        see(page, text)

    page.goto(prolific_link(server.address, study))
    come_back_to("Do you agree?")
    press(page, "I agree to take part")
    come_back_to("Page 1 of")
    read_instructions(page)
    come_back_to("A quick check")
    answer_check(page, study)
    see(page, "Ready?")
    page.reload()
    page.locator(".card button").click()
    confirm_rounds(page, 1)
    come_back_to("DONE1234")
    assert exported(study, "participants")["status"].tolist() == ["finished"]


def test_two_studies_in_one_browser_stay_apart(page, server):
    first, second = opened(task=UNTIMED | {"trials": 1}), opened(codes={"finished": "OTHER567"})
    reach_task(page, prolific_link(server.address, first, "ab" * 12), first)
    other = page.context.new_page()
    other.goto(prolific_link(server.address, second, "ab" * 12))
    press(other, "I agree to take part")
    see(other, "Page 1 of")
    confirm_rounds(page, 1)
    see(page, "DONE1234")
    other.goto(f"{server.address}/play/{second.name}")
    see(other, "Page 1 of")


@pytest.mark.slow
def test_experimenter_can_rehearse_again_and_again_without_seeing_the_real_code(page, server):
    study = opened()
    page.goto(f"{prolific_link(server.address, study)}&rehearsal={study.secret}")
    for _ in range(3):
        press(page, "I do not agree")
        press(page, "Leave the study")
        expect(page.locator(".code")).to_have_text("REHEARSAL")
        page.get_by_role("link", name="Rehearse again").click()
    assert exported(study, "participants").empty
    assert (exported(study, "participants", rehearsal=True)["status"] == "declined").sum() == 3

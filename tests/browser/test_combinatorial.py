import re

import pytest
from playwright.sync_api import expect

from tests.support.browsing import (
    HIDE,
    LONG_FEEDBACK,
    PHONE,
    answer_check,
    await_round,
    check_page,
    double_click,
    panel,
    press,
    prolific_link,
    reach_task,
    read_instructions,
    see,
    set_panel,
    shown_reward,
    stop_clock,
)
from tests.support.programs import eventually
from tests.support.studies import QUESTIONS, exported, opened


def play(page, number, wanted):
    """Gives the opening panel and the reward, as the page showed them."""
    await_round(page, number)
    initial = panel(page)
    if wanted is not None:
        set_panel(page, wanted)
        press(page, "Confirm")
    else:
        page.clock.fast_forward(60_000)
    return initial, shown_reward(page)


def test_export_holds_what_the_page_showed_from_the_link_to_the_completion_redirect(page, server):
    task = {"blocks": 2, "trials": 3, "practice_trials": 1, "time_limit_s": 60} | LONG_FEEDBACK
    study = opened(task=task, pay={"points_per_step": 1, "bonus_max": 100})
    page.clock.install()
    page.goto(prolific_link(server.address, study))
    press(page, "I agree to take part")
    read_instructions(page)
    press(page, "Start")
    play(page, 1, [1, 1, 0, 0])
    answer_check(page, study)
    press(page, "Start")
    choices = [[0, 0, 0, 0], None, [1, 0, 1, 0], [0, 0, 0, 0], [0, 0, 0, 0], [0, 1, 1, 1]]
    shown = [play(page, 1, choices[0]), play(page, 2, choices[1])]
    await_round(page, 3)
    before_reload = panel(page)
    page.locator(".square").first.click()
    page.reload()
    press(page, "Continue")
    shown.append(play(page, 3, choices[2]))
    see(page, "Take a short rest")
    press(page, "Start")
    shown += [play(page, number, choice) for number, choice in enumerate(choices[3:], 1)]
    total = sum(reward for _, reward in shown)
    see(page, f"Your bonus is £{max(total, 0) / 100:.2f}")
    page.get_by_role("link", name="Return to Prolific").click()

    expect(page).to_have_url("https://app.prolific.com/submissions/complete?cc=DONE1234")
    trials = exported(study)
    assert trials["reward"].tolist() == [reward for _, reward in shown]
    assert trials["reward"][[0, 1, 3, 4]].tolist() == [50, -50, 50, 40]
    assert trials.filter(like="initial_").to_numpy().tolist() == [initial for initial, _ in shown]
    assert trials.filter(like="chosen_").dropna().to_numpy().tolist() == [each for each in choices if each]
    assert shown[2][0] == before_reload
    assert trials["timed_out"].tolist() == [0, 1, 0, 0, 0, 0]
    assert trials["reloads"].tolist() == [0, 0, 1, 0, 0, 0]
    assert trials["rt_ms"].dropna().between(1, 60_000).sum() == 4  # none for the reloaded trial
    assert (exported(study, "events")["kind"] == "click").sum() == trials["clicks"].sum()
    assert exported(study, "participants")["total_reward"].tolist() == [total]


@pytest.mark.parametrize("device", [{}, PHONE], ids=["laptop", "phone"])
def test_every_page_is_accessible_and_fits_the_screen(new_page, server, device):
    study = opened(task={"trials": 1, "time_limit_s": 60} | LONG_FEEDBACK, questions=QUESTIONS)
    page = new_page(**device)
    page.clock.install()
    page.goto(f"{server.address}/play/{study.name}?PROLIFIC_PID={{{{%PROLIFIC_PID%}}}}")
    page.get_by_label("Prolific ID").fill("me")
    press(page, "Continue")
    see(page, "24 letters and digits")
    check_page(page)
    page.get_by_label("Prolific ID").fill(f" {'AB12' * 6}@email.prolific.com")
    press(page, "Continue")
    see(page, "Do you agree?")
    check_page(page)
    press(page, "I agree to take part")
    read_instructions(page, check_page)
    answer_check(page, study, wrongly=True)
    see(page, "Not quite")
    check_page(page)
    answer_check(page, study)
    see(page, "Ready?")
    check_page(page)
    press(page, "Start")
    await_round(page, 1)
    check_page(page)
    assert page.evaluate("document.documentElement.scrollHeight <= innerHeight")
    press(page, "Confirm")
    expect(page.locator(".reward")).to_be_visible()
    check_page(page)
    page.clock.fast_forward(10_000)
    page.get_by_label("Disagree").check()
    page.get_by_label("Left").check()
    page.get_by_label("Hours of sleep?").fill("7.5")
    check_page(page)
    press(page, "Send my answers")
    see(page, "DONE1234")
    check_page(page)
    person = exported(study, "participants").iloc[0]
    assert (person["prolific_pid"], person["answer_hand"], person["answer_hours"]) == (
        "ab12" * 6,
        "Left",
        7.5,
    )


def test_keyboard_plays_and_a_held_key_answers_only_one_trial(page, server):
    study = opened(task={"time_limit_s": 60})
    reach_task(page, prolific_link(server.address, study), study)
    initial = panel(page)
    page.keyboard.press("2")
    page.keyboard.down("Enter")
    await_round(page, 2)
    for _ in range(5):
        page.keyboard.down("Enter")  # the browser marks these as repeats
    page.keyboard.up("Enter")
    expect(page.locator(".board:not(.answered)")).to_be_visible()
    initial[1] ^= 1
    assert exported(study).filter(like="chosen_").to_numpy().tolist() == [initial]


def test_next_trial_has_its_full_time_after_an_answer_at_the_last_moment(page, server):
    study, held = opened(), []
    page.clock.install()
    page.goto(prolific_link(server.address, study))
    press(page, "I agree to take part")
    read_instructions(page)
    answer_check(page, study)
    see(page, "Ready?")
    stop_clock(page)
    press(page, "Start")
    page.clock.run_for(500 + 5900)
    with page.expect_response("**/trial"):
        page.keyboard.press("Enter")
    expect(page.locator(".reward")).to_be_visible()
    page.clock.run_for(5950)
    await_round(page, 2)
    page.route("**/trial", lambda route: held.append(route))  # or the clock may run on past the reply
    page.clock.run_for(200)
    eventually(lambda: page.evaluate("0") or held)[0].continue_()
    see(page, "Too slow")
    assert exported(study)["timed_out"].tolist() == [0, 1]


def test_double_clicks_skip_no_page_and_answer_one_trial(page, server):
    study = opened(task={"time_limit_s": 60})

    def await_second_round():
        expect(page.locator(".reward")).to_be_visible()
        page.clock.run_for(60)
        await_round(page, 2)

    page.clock.install()
    page.goto(prolific_link(server.address, study))
    see(page, "Do you agree?")
    stop_clock(page)
    double_click(page, "I agree to take part", lambda: see(page, "Page 1 of"))
    see(page, "Page 1 of")
    double_click(page, "Next", lambda: see(page, "Page 2 of"))
    see(page, "Page 2 of")
    press(page, "Back")
    read_instructions(page)
    answer_check(page, study)
    press(page, "Start")
    page.clock.run_for(550)
    double_click(page, "Confirm", await_second_round)
    await_round(page, 2)
    assert len(exported(study)) == 1


def test_double_click_on_start_does_not_answer_the_first_trial(page, server):
    study = opened("restless")
    page.goto(prolific_link(server.address, study))
    press(page, "I agree to take part")
    read_instructions(page)
    answer_check(page, study)
    see(page, "Ready?")
    page.clock.install()
    stop_clock(page)
    press(page, "Start")
    page.clock.run_for(450)
    expect(page.get_by_role("button")).to_have_count(0)
    page.clock.run_for(100)
    await_round(page, 1)


# As iOS sends them: every tap is a first click.
TAP = """(times) => times.forEach((timeStamp) => {
  const button = document.querySelector("section:not([hidden]) .primary");
  button.dispatchEvent(new PointerEvent("pointerdown", {bubbles: true, pointerType: "touch"}));
  const click = new MouseEvent("click", {bubbles: true, cancelable: true, detail: 1, clientX: 9, clientY: 9});
  button.dispatchEvent(Object.defineProperty(click, "timeStamp", {value: timeStamp}));
})"""


def test_double_tap_that_the_browser_does_not_count_turns_one_page(new_page, server):
    page = new_page(**PHONE)
    page.goto(prolific_link(server.address, opened()))
    press(page, "I agree to take part")
    see(page, "Page 1 of")
    page.evaluate(TAP, [1e6, 1e6 + 200])
    see(page, "Page 2 of")
    page.evaluate(TAP, [1e6 + 900])
    see(page, "Page 3 of")


def test_three_time_outs_in_a_row_pause_the_game(page, server):
    study = opened(task={"trials": 9, "time_limit_s": 0.3})
    page.clock.install()
    page.goto(prolific_link(server.address, study))
    press(page, "I agree to take part")
    read_instructions(page)
    answer_check(page, study)
    press(page, "Start")
    see(page, "Paused")
    page.clock.fast_forward(5000)
    assert exported(study)["timed_out"].tolist() == [1, 1, 1]


def test_hidden_tab_pauses_before_the_next_trial_and_is_logged(page, server):
    study = opened(task={"time_limit_s": 60})
    reach_task(page, prolific_link(server.address, study), study)
    page.evaluate(HIDE, True)
    page.evaluate(HIDE, False)
    press(page, "Confirm")
    see(page, "Paused")
    assert "hidden" in exported(study, "events")["kind"].tolist()


@pytest.mark.parametrize("code", ["NOCONSENT", "FAILED12"])
def test_declining_and_failing_the_check_end_with_their_own_codes(page, server, code):
    study = opened()
    page.goto(prolific_link(server.address, study))
    if code == "NOCONSENT":
        press(page, "I do not agree")
        press(page, "Leave the study")
    else:
        press(page, "I agree to take part")
        read_instructions(page)
        answer_check(page, study, wrongly=True)
        see(page, "Tries left: 1")
        answer_check(page, study, wrongly=True)
    see(page, code)
    check_page(page)
    expect(page.get_by_role("link", name="Return to Prolific")).to_have_attribute(
        "href", re.compile(f"cc={code}$")
    )


def test_phone_is_turned_away_where_the_study_says_so(new_page, server):
    study = opened(enrolment={"allow_phones": False})
    page = new_page(**PHONE)
    page.goto(prolific_link(server.address, study))
    see(page, "PHONE123")
    assert exported(study, "participants").empty

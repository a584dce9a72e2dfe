import re

import pytest
from playwright.sync_api import expect

from polyarm.study.managing.revisions import current_design
from tests.support.browsing import (
    LONG_FEEDBACK,
    PHONE,
    await_round,
    check_page,
    open_task,
    press,
    prolific_link,
    see,
    shown_reward,
    spoken_name,
)
from tests.support.hands import Keyboard, Mouse, Touch
from tests.support.pictures import picture
from tests.support.programs import eventually
from tests.support.studies import exported, opened

TWO_GAMES = b"block,trial,mean_1,mean_2,forced_arm\n1,1,40,60,2\n1,2,40,60,\n2,1,50,30,\n"
# For each preset: its changes, and before each trial the button to press, if any.
SHORT = {
    "reversal": ({"trials": 1}, ["Start", "Start"]),
    "pairs": ({"trials": 1, "test_trials": 1}, ["Start", "Start"]),
    "scheduled": ({}, ["Start", "", ""]),
}


def pick(hands):
    """Take the last picture that can be taken. Gives its place and what a screen reader calls it."""
    board = hands.page.locator(".game .board:not(.answered)")
    expect(board).to_be_visible()
    place, square = [each for each in enumerate(board.locator(".square").all(), 1) if each[1].is_enabled()][
        -1
    ]
    name = spoken_name(square)
    hands.pick(place)
    return place, name


@pytest.mark.parametrize(
    ("kind", "device"),
    [(Mouse, {}), (Touch, PHONE), pytest.param(Keyboard, {}, marks=pytest.mark.slow)],
    ids=["mouse", "touch", "keyboard"],
)
@pytest.mark.parametrize("preset", SHORT)
def test_preset_is_played_to_its_end_and_the_export_holds_what_was_seen(
    new_page, server, preset, kind, device
):
    changes, buttons = SHORT[preset]
    task = changes | LONG_FEEDBACK | {"practice_trials": 1, "time_limit_s": 600}
    study, page = opened(preset, files={"schedule.csv": TWO_GAMES}, task=task), new_page(**device)
    design, hands, seen = current_design(study), kind(page), []
    check = (lambda page: None) if kind is Mouse else check_page  # the keyboard has the same screen
    page.clock.install()
    page.goto(prolific_link(server.address, study))
    hands.press("I agree to take part")
    see(page, "Page 1 of")
    check(page)
    for _ in design.instruction_pages[1:]:
        hands.press("Next")
    hands.press("Continue")
    hands.press("Start")
    pick(hands)
    shown_reward(page)
    for number, question in enumerate(design.check_questions, 1):
        hands.tick(number, question.correct)
    hands.press("Send my answers")
    for number, button in enumerate(buttons, 1):
        if button:
            hands.press(button)
        expect(page.locator(".game .board:not(.answered)")).to_be_visible()
        check(page)
        assert page.evaluate("document.documentElement.scrollHeight <= innerHeight")
        if preset == "pairs" and number == 2:
            with page.expect_response("**/trial"):
                seen.append((*pick(hands), None))
            eventually(lambda: page.clock.fast_forward(10_000) or page.locator(".code").count())
        else:
            seen.append((*pick(hands), shown_reward(page)))
    see(page, "DONE1234")
    trials = exported(study).astype(object).where(lambda table: table.notna(), None)
    for (place, name, reward), (_, trial) in zip(seen, trials.iterrows(), strict=True):
        assert (trial["choice"], trial["reward"]) == (trial[f"offered_{place}"], reward)
        shape = design.words[f"shape_{trial[f'picture_{trial.choice}']}"]
        assert name.startswith(shape if kind is Touch else f"{place} {shape}")  # a phone shows no keys


def test_no_trial_begins_before_its_pictures_have_come_and_full_feedback_shows_both_rewards(page, server):
    files = {"fox.png": picture("orange"), "owl.png": picture("grey")}
    pictures = [{"file": f"{name}.png", "alt": f"the {name}"} for name in ("fox", "owl")]
    task = {"pictures": pictures, "feedback": "all", "time_limit_s": 60} | LONG_FEEDBACK
    study = opened("reversal", files=files, task=task)
    page.route("**/files/*", lambda route: route.abort())
    with page.expect_event("requestfailed"):
        open_task(page, server.address, study)
    see(page, "Loading")
    page.unroute("**/files/*")
    press(page, "Start")
    await_round(page, 1)
    assert page.locator(".square img").evaluate_all("(all) => all.map((each) => each.naturalWidth)") == [
        40,
        40,
    ]
    press(page, re.compile("^[12] the fox$"))
    expect(page.locator(".shown")).to_have_count(2)
    on_screen = list(map(int, page.locator(".shown").all_inner_texts()))  # a slow check outlasts them
    check_page(page)
    trial = exported(study).iloc[0]
    assert trial[f"picture_{trial.choice}"] == "fox.png"
    shown = [trial[f"shown_{trial[f'offered_{place}']}"] for place in (1, 2)]
    assert on_screen == shown


def test_rests_and_introductions_come_only_where_the_design_asks(page, server):
    types = {"stable": {"introduction": "# Calm waters"}}
    task = {
        "blocks": 4,
        "trials": 1,
        "rest_every": 3,
        "block_order": "fixed",
        "block_types": types,
        "time_limit_s": 0,
    }
    open_task(page, server.address, opened("reversal", task=task))
    for block, text in enumerate(["Calm waters", "", "Calm waters", "You have finished 3 of 4 games"], 1):
        if text:
            see(page, text)
            press(page, "Start")
        see(page, f"Game {block} of 4")
        page.keyboard.press("ArrowLeft")
    see(page, "DONE1234")

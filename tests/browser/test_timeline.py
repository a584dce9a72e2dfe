"""The presets that have a timeline, and the settings of the screen."""

import pytest
from playwright.sync_api import expect

from polyarm.study.managing.revisions import current_design
from tests.support.browsing import (
    LONG_FEEDBACK,
    PHONE,
    check_page,
    open_task,
    press,
    prolific_link,
    see,
    shown_number,
    spoken_name,
    stop_clock,
)
from tests.support.hands import Keyboard, Mouse, Touch
from tests.support.pictures import picture
from tests.support.programs import eventually
from tests.support.studies import exported, opened

OPEN = ".game:not(.veiled) .board:not(.answered)"
SETS = {f"set_{size}": {"trials": 1} for size in range(2, 7)}
SHORT = {
    "valence": {"trials": 2, "test_trials": 0},
    "volatility": {"trials": 1},
    "go-nogo": {"trials": 2},
    "working-memory": {"block_types": SETS, "rest_every": 0},
}


def hurry_to(page, selector):
    """In steps that are shorter than any outcome or time limit here."""
    eventually(lambda: page.locator(selector).is_visible() or page.clock.fast_forward(2000), 30)


def play(hands, holds_back, check):
    """Gives what a screen reader calls all that was on the board, the place taken, and the reward."""
    page = hands.page
    hurry_to(page, OPEN)
    check(page)
    assert page.evaluate("document.documentElement.scrollHeight <= innerHeight")
    names = [spoken_name(each) for each in page.locator(".cue svg, .square").all()]
    place, is_go_no_go = page.locator(".square").count(), page.get_by_text("Press, or wait").count()
    with page.expect_response("**/trial") as replied:
        if is_go_no_go and holds_back:
            page.clock.fast_forward(600_000)
        elif is_go_no_go and isinstance(hands, Keyboard):
            page.keyboard.press("Space")
        else:
            hands.pick(place)
    replied.value.finished()
    if is_go_no_go and not holds_back:
        check(page)
        assert not page.locator(".reward").count()  # going does not shorten the wait
        page.clock.fast_forward(600_000)
    hurry_to(page, ".reward")
    reward = shown_number(page.locator(".reward bdi"))
    page.clock.fast_forward(LONG_FEEDBACK["feedback_ms"])
    expect(page.locator(".reward")).to_be_hidden()
    return names, place, reward


@pytest.mark.parametrize(
    ("kind", "device"),
    [(Mouse, {}), (Touch, PHONE), pytest.param(Keyboard, {}, marks=pytest.mark.slow)],
    ids=["mouse", "touch", "keyboard"],
)
@pytest.mark.parametrize("preset", SHORT)
def test_preset_is_played_to_its_end_and_the_export_holds_what_was_seen(
    new_page, server, preset, kind, device
):
    study = opened(preset, task=SHORT[preset] | LONG_FEEDBACK | {"time_limit_s": 600})
    design, page = current_design(study), new_page(**device)
    hands, unchecked = kind(page), lambda page: None
    check = unchecked if kind is Mouse else check_page  # the keyboard has the same screen
    page.clock.install()
    if kind is Touch:
        page.goto(prolific_link(server.address, study))
        hands.press("I agree to take part")
        see(page, "Page 1 of")
        check(page)
        for _ in design.instruction_pages[1:]:
            hands.press("Next")
        hands.press("Continue")
        for number, question in enumerate(design.check_questions, 1):
            hands.tick(number, question.correct)
        hands.press("Send my answers")
    else:
        open_task(page, server.address, study)
    hands.press("Start")
    seen = [
        play(hands, number == 1, unchecked if number else check) for number in range(design.task.n_trials)
    ]
    see(page, "DONE1234")

    trials = exported(study)
    assert (trials["outcome_onset_ms"] > trials["onset_ms"]).all()
    for number, ((names, place, reward), trial) in enumerate(
        zip(seen, trials.to_dict("records"), strict=True)
    ):
        choice = 2 - number if preset == "go-nogo" else trial[f"offered_{place}"]
        assert (trial["choice"], trial["reward"]) == (choice, reward)
        name, shape = (
            (names[0], trial["picture"]) if "picture" in trial else (names[-1], trial[f"picture_{choice}"])
        )
        amount = f" {trial[f'amount_{choice}']}" if preset == "volatility" else ""
        key = "" if kind is Touch or "picture" in trial else f"{place} "  # a phone shows no keys
        assert name == key + design.words[f"shape_{shape}"] + amount


def test_block_waits_for_the_scanner_and_each_screen_comes_at_its_time(page, server):
    waits = {"fixation_ms": 1000, "outcome_delay_ms": 2000, "feedback_ms": 1000, "interval_ms": 1000}
    keys = {"start_key": "t", "response_keys": ["b", "y", "g", "r"], "hide": ["count", "timer"]}
    study = opened("restless", task=waits | keys | {"trials": 2, "time_limit_s": 60})
    page.clock.install()
    open_task(page, server.address, study)
    press(page, "Start")
    see(page, "Waiting for the scanner")
    stop_clock(page)
    page.keyboard.press("t")

    def after(ms, selector):
        page.clock.run_for(ms)
        expect(page.locator(selector)).to_be_visible()

    after(1400, ".fixating")
    page.keyboard.press("y")
    after(200, OPEN)
    assert page.locator(".square kbd").all_inner_texts() == ["B", "Y", "G", "R"]
    assert [spoken_name(each)[:2] for each in page.locator(".square").all()] == ["B ", "Y ", "G ", "R "]
    assert page.locator(".timer, .bar").count() == 0 and "Round" not in page.locator(".game").inner_text()
    page.keyboard.press("1")
    with page.expect_response("**/trial") as replied:
        page.keyboard.press("g")
    replied.value.finished()
    after(1900, ".answered")
    assert (page.locator(".reward").count(), page.locator(".total strong").inner_text()) == (0, "0")
    after(200, ".reward")
    after(1000, ".veiled:not(.fixating)")
    after(1000, ".fixating")
    after(1000, OPEN)
    with page.expect_response("**/trial"):
        page.keyboard.press("b")
    trials = exported(study)
    assert trials["choice"].tolist() == [3, 1]
    assert trials["onset_ms"].tolist() == pytest.approx([1500, 6600], abs=50)
    assert trials["outcome_onset_ms"][0] == pytest.approx(3600, abs=10)


def test_schedules_cue_labels_and_loss_are_shown_as_money_or_pictures(page, server):
    table = (
        b"trial,offered_1,offered_2,draw_1,draw_2,loss_1,loss_2,label_1,label_2,cue\n"
        b"1,1,2,100,50,250,0,Deck A,owl.png,Pick a deck\n2,1,2,100,50,0,0,Deck A,owl.png,owl.png\n"
    )
    task = LONG_FEEDBACK | {
        "show_money": True,
        "cue_pictures": [{"file": "owl.png", "alt": "an owl"}],
        "outcome_pictures": [{"reward": 50, "file": "smile.png", "alt": "a smile"}],
    }
    files = {"schedule.csv": table, "owl.png": picture("grey"), "smile.png": picture("yellow")}
    study = opened("scheduled", files=files, task=task, pay={"points_per_step": 1})
    page.clock.install()
    open_task(page, server.address, study)
    press(page, "Start")
    see(page, "Pick a deck")
    page.get_by_role("button", name="Deck A").click()
    expect(page.locator(".reward bdi")).to_have_text(["+£1.00", "−£2.50"])
    expect(page.locator(".total strong")).to_have_text("−£1.50")
    page.clock.fast_forward(10_000)
    expect(page.locator(".cue img")).to_have_accessible_name("an owl")
    check_page(page)
    press(page, "2 an owl")
    expect(page.locator(".reward img")).to_have_accessible_name("a smile")

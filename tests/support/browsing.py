"""What a participant does in a real browser."""

import re
from pathlib import Path

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from polyarm import accounts
from polyarm.study.managing.revisions import current_design

from .people import PASSWORD, PROLIFIC_STUDY, Person, new_id

HIDE = """(hidden) => {
  Object.defineProperty(document, "hidden", { value: hidden, configurable: true });
  document.dispatchEvent(new Event("visibilitychange"));
}"""
PHONE = {
    "viewport": {"width": 320, "height": 568},
    "screen": {"width": 320, "height": 568},
    "has_touch": True,
    "is_mobile": True,
}
LONG_FEEDBACK = {"feedback_ms": 10_000}


def prolific_link(address, study, pid=None, submission=None):
    query = f"PROLIFIC_PID={pid or new_id()}&STUDY_ID={PROLIFIC_STUDY}&SESSION_ID={submission or new_id()}"
    return f"{address}/play/{study.name}?{query}"


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def see(page, text):
    expect(page.get_by_text(text).locator("visible=true").first).to_be_visible()


def stop_clock(page):
    """The fake clock, on a screen that waits for the participant. It jumps further than any stall lasts."""
    page.clock.pause_at(page.evaluate("Date.now()") / 1000 + 600)


def double_click(page, name, between):
    """The second click comes after `between`. By a stopped clock, that takes no time."""
    press(page, name)
    between()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)


def check_page(page):
    """Nothing that axe can find, and nothing wider than the screen."""
    page.evaluate("Promise.allSettled(document.getAnimations().map((each) => each.finished)).then(() => {})")
    found = Axe().run(page, options={"resultTypes": ["violations"], "preload": False})
    assert found.violations_count == 0, f"{page.url}\n{found.generate_report()}"
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"], page.url


def spoken_name(control):
    """What a screen reader calls a button or a picture."""
    return re.search(r'"(.*?)"', control.aria_snapshot())[1]


def check_at_both_widths(page):
    page.wait_for_load_state()
    check_page(page)
    page.set_viewport_size(PHONE["viewport"])
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), page.url
    page.set_viewport_size({"width": 1280, "height": 720})


def follow(page, name):
    """Each page on the way is checked, on a laptop's screen and on a phone's."""
    page.get_by_role("link", name=name, exact=True).first.click()
    check_at_both_widths(page)


def download(page, name):
    with page.expect_download() as started:
        page.get_by_role("link", name=name, exact=True).first.click()
    return Path(started.value.path()).read_bytes()


def read_instructions(page, at_each=lambda page: None):
    expect(page.locator(".instruction").first).to_be_visible()
    for _ in range(page.locator(".instruction").count() - 1):
        at_each(page)
        press(page, "Next")
    press(page, "Continue")


def answer_check(page, study, condition="", wrongly=False):
    for number, question in enumerate(current_design(study).under(condition).check_questions, 1):
        option = question.correct % len(question.options) + 1 if wrongly else question.correct
        page.locator(f"input[name='{number}'][value='{option}']").check()
    press(page, "Send my answers")


def reach_task(page, link, study):
    """Of a study without a practice. The first trial is then open."""
    page.goto(link)
    press(page, "I agree to take part")
    read_instructions(page)
    answer_check(page, study)
    press(page, "Start")
    await_round(page, 1)


def await_round(page, number):
    expect(page.locator(".game:has(.board:not(.answered)) h1")).to_contain_text(f"Round {number} of")


def panel(page):
    return [int(square.get_attribute("aria-pressed") == "true") for square in page.locator(".square").all()]


def set_panel(page, wanted):
    for square, now, then in zip(page.locator(".square").all(), panel(page), wanted, strict=True):
        if now != then:
            square.click()


def shown_number(locator):
    return float(locator.inner_text().replace("−", "-").replace(",", ""))


def shown_reward(page):
    """Read it, and end its time on the screen. The page needs a fake clock, and the task LONG_FEEDBACK."""
    reward = shown_number(page.locator(".reward bdi"))
    page.clock.fast_forward(LONG_FEEDBACK["feedback_ms"])
    return reward


def open_task(page, address, study):
    """As someone who has passed the check."""
    person = Person(address, study).go_to("task")
    page.goto(prolific_link(address, study, person.pid, person.submission))


def signed_in(page, server):
    """Return the page, signed in to a new account whose name is `page.name`."""
    page.goto(accounts.invitation_link(server.address, "a colleague"))
    page.name = f"ada {new_id()}"
    page.get_by_label("Name").fill(page.name)
    page.get_by_label("Password").fill(PASSWORD)
    press(page, "Make the account")
    return page

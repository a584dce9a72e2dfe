"""Trials of several steps, ratings and grids, by each hand, with a reload and a lost reply at every step."""

import pytest
from playwright.sync_api import expect

from tests.support.browsing import PHONE, check_page, open_task, see
from tests.support.hands import Keyboard, Mouse, Touch
from tests.support.studies import exported, opened

OPEN = ".game:not(.veiled) :is(.board:not(.answered), .rating:has(input:enabled))"
WATCH_REWARDS = """new MutationObserver((changes) => {
  for (const node of changes.flatMap((change) => [...change.addedNodes])) {
    if (node.matches?.(".reward")) tell(node.querySelector("bdi").textContent);
  }
}).observe(document, { childList: true, subtree: true });"""
QUICK = {"trials": 2, "time_limit_s": 0, "feedback_ms": 150, "outcome_delay_ms": []}
BENEATH = {
    "question": "How good was that?",
    "when": "after_outcome",
    "kind": "scale",
    "lowest": 1,
    "highest": 5,
}
HAPPY = {"question": "How happy are you?", "every": 2}
DESIGNS = {
    "two-step": ("two-step", {}, ["first", "second"] * 2),
    "two-step-points": ("two-step-points", {}, ["first", "collect"] * 2),
    "mood": ("mood", {"ratings": [HAPPY], "trials": 2}, ["first", "first", "rate"] * 2),
    "confidence": ("confidence", {"trials": 4}, ["first", "rate"] * 4),
    "two steps and a scale": ("two-step", {"ratings": [BENEATH], "trials": 1}, ["first", "second", "rate"]),
    "grid": ("grid", {"long_trials": 0}, ["marked", "tile", "tile"]),
}


class Player:
    def __init__(self, hands):
        self.hands, self.page, self.loses_reply = hands, hands.page, False
        self.page.route("**/trial", self.pass_on)

    def pass_on(self, route):
        reply = route.fetch()
        route.abort() if self.loses_reply else route.fulfill(response=reply)
        self.loses_reply = False

    def await_step(self):
        """Go through any screens that wait, such as those before an outcome that is shown again."""
        waiting = self.page.locator(".interlude button")
        while True:
            expect(waiting.or_(self.page.locator(OPEN))).to_be_visible()
            if self.page.locator(OPEN).is_visible():
                return
            pressed = waiting.element_handle()
            self.hands.press(pressed.inner_text())
            pressed.wait_for_element_state("hidden")

    def answer(self, step):
        """Return what the export should have of it."""
        self.loses_reply = True
        with self.page.expect_response("**/trial"):
            expected = self.act(step)
        assert not self.loses_reply
        return expected

    def act(self, step):
        hands, page = self.hands, self.page
        if step == "rate":
            expect(page.get_by_role("button", name="Continue")).to_be_disabled()
            assert not page.locator(".slider:not(.unset), input:checked").count()
            rating = hands.rate()
            hands.press("Continue")
            return "rating", rating
        if step in ("marked", "tile"):
            return "choice", hands.pick_tile(step == "marked")
        place = 1 if step == "collect" else 2
        hands.pick(place)
        return ("place", place) if step == "first" else ("second_place", place)


@pytest.mark.parametrize(
    ("kind", "device"),
    [
        (Mouse, {}),
        pytest.param(Touch, PHONE, marks=pytest.mark.slow),
        pytest.param(Keyboard, {}, marks=pytest.mark.slow),
    ],
    ids=["mouse", "touch", "keyboard"],
)
@pytest.mark.parametrize("name", DESIGNS)
def test_export_has_what_was_done_and_seen_at_each_step(new_page, server, name, kind, device):
    preset, changes, steps = DESIGNS[name]
    study, page, seen, done = opened(preset, task=QUICK | changes), new_page(**device), [], {}
    player = Player(kind(page))
    page.clock.install()
    page.expose_function("tell", lambda text: seen.append(float(text.replace("−", "-"))))
    page.add_init_script(WATCH_REWARDS)
    open_task(page, server.address, study)
    for number, step in enumerate(steps):
        player.await_step()
        before = page.locator(OPEN).inner_html()
        page.reload()
        player.await_step()
        assert step == "tile" or page.locator(OPEN).inner_html() == before
        if step not in steps[:number]:
            check_page(page)
            assert page.evaluate("document.documentElement.scrollHeight <= innerHeight")
        shown = page.locator(OPEN).element_handle()
        column, value = player.answer(step)
        done.setdefault(column, []).append(value)
        shown.wait_for_element_state("hidden")
    see(page, "DONE1234")

    trials = exported(study)
    if "place" in done:
        trials["place"] = 1 + (trials["choice"] == trials["offered_2"])
    assert {column: trials[column].dropna().tolist() for column in done} == done
    assert trials["reward"].tolist() == seen
    assert (trials["outcome_seen"] == 1).all() and not trials["timed_out"].any()
    assert trials["reloads"].sum() >= len(steps)
    assert trials.filter(like="rt_ms").isna().all(axis=None)  # since each step was seen before a reload

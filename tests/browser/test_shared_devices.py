"""Back and Forward at each stage of a tablet in the lab and of a shared computer, in Chromium and WebKit.

Playwright turns off the cache from which browsers show a page on Back, so these tests turn it on again.
"""

import json
import time
from contextlib import suppress

import pytest
from playwright.sync_api import Error, expect
from selenium.common import WebDriverException
from urllib3.exceptions import HTTPError

from polyarm import accounts
from polyarm.store.base import db
from polyarm.store.jobs import Job, JobFile
from tests.support import engines
from tests.support.browsing import press, see
from tests.support.chromium import system_chromium
from tests.support.people import PASSWORD, new_id, page_of
from tests.support.programs import eventually
from tests.support.studies import exported, opened

STAGES = ["consent", "first_questions", "instructions", "task", "questions", "finished"]
SHORT = {
    "task": {"trials": 1, "time_limit_s": 0},
    "instructions": [{"text": "# Rules"}],
    "comprehension": {"questions": []},
    "questionnaires": [
        {"name": "mood", "place": "before", "items": ["I feel low"], "options": ["No", "Yes"]}
    ],
    "questions": [{"name": "diary", "kind": "text", "text": "What troubles you?"}],
}
SECRET = "voices at night"
# What shows that a run is open at each stage.
SIGNS = {
    "consent": "Do you agree?",
    "first_questions": "I feel low",
    "instructions": "Rules",
    "task": "Round 1",
    "questions": "What troubles you?",
    "finished": "Thank you!",
}
ON_SCREEN = """document.documentElement.hidden ? "" : [
  document.body.innerText, ...[...document.querySelectorAll("input, textarea")].map((field) => field.value)
].join(" ")"""


class Chromium:
    """Through the DevTools protocol, since Playwright loses track of a page that comes from that cache."""

    def __init__(self, page):
        self.session = page.context.new_cdp_session(page)

    def visit(self, url):
        self.session.send("Page.navigate", {"url": url})

    def evaluate(self, script):
        asked = {"expression": script, "returnByValue": True, "userGesture": True}
        return self.session.send("Runtime.evaluate", asked)["result"].get("value")


class Device:
    def __init__(self, engine):
        self.engine = engine

    def evaluate(self, script):
        with suppress(Error, WebDriverException, HTTPError):  # between two pages
            return self.engine.evaluate(script)

    def visit(self, url):
        self.evaluate("window.isLeft = true")
        self.engine.visit(url)
        eventually(lambda: self.evaluate("!window.isLeft && document.readyState === 'complete'"), 30)

    def text(self):
        return self.evaluate(ON_SCREEN) or ""

    def see(self, *any_of):
        with suppress(AssertionError):
            eventually(lambda: any(text in self.text() for text in any_of), 30)
        assert any(text in self.text() for text in any_of), (any_of, self.text())

    def on(self, selector, action):
        found = f"document.querySelector({json.dumps(selector)})"
        eventually(lambda: self.evaluate(f"Boolean({found}) && document.readyState === 'complete'"), 30)
        self.evaluate(f"((found) => {{ {action} }})({found})")

    def click(self, selector):
        self.on(selector, "found.click()")

    def send(self, **fields):
        for name, value in fields.items():
            self.on(f"[name='{name}']", f"found.value = {json.dumps(value)}")
        self.on(f"[name='{name}']", "found.form.requestSubmit()")

    def travel(self, steps):
        """Press Back or Forward, and give all that is on screen until the page has been still for a while."""
        self.evaluate(f"history.go({steps})")
        shown, deadline = [""], time.monotonic() + 20
        changed_at = time.monotonic() + 0.2
        while time.monotonic() < deadline:
            if (text := self.text()) != shown[-1]:
                shown.append(text)
                changed_at = time.monotonic()
            elif text and "Loading" not in text and time.monotonic() > changed_at + 0.3:
                break
            time.sleep(0.02)
        return shown

    def wander(self, steps):
        """Press Back and then Forward that often, and give all that came on screen."""
        before = self.text()
        seen = [text for way in (-1, 1) for _ in range(steps) for text in self.travel(way)]
        return " ".join(text for text in seen if text != before)

    def play_to(self, stage):
        steps = {
            "consent": ["button[value=agree]"],
            "first_questions": ["[name=answer-mood_1][value='2']", ".questions .primary"],
            "instructions": [".instruction .primary", ".interlude button"],
            "task": [".board:not(.answered) .square"],
            "questions": [".questions .primary"],
        }
        for each in STAGES:
            self.see(SIGNS[each])
            if each == "questions":
                typed = "found.dispatchEvent(new Event('input', {bubbles: true}))"
                self.on("[name=answer-diary]", f"found.value = '{SECRET}'; {typed}")
            if each == stage:
                return
            for selector in steps[each]:
                self.click(selector)


@pytest.fixture(params=["chromium", pytest.param("webkit", marks=pytest.mark.slow)])
def device(request, browser, tmp_path):
    if request.param == "webkit":
        with engines.webkit(tmp_path, waits_for_pages=False) as engine:
            yield Device(engine)
    else:
        with browser.browser_type.launch(
            executable_path=system_chromium(), ignore_default_args=["--disable-back-forward-cache"]
        ) as caching:
            yield Device(Chromium(caching.new_page()))


def hand_over(device, server, study):
    """Give the name of the experimenter, who has set the device up with the PIN 2468."""
    name = f"ada {new_id()}"
    device.visit(accounts.invitation_link(server.address, "a colleague"))
    device.send(name=name, password=PASSWORD)
    device.see("Sign out")
    device.visit(server.address + page_of(study, "recruit"))
    device.send(password="2468")
    device.see("Next participant")
    return name


def test_patient_finds_no_way_back_to_the_dashboard(device, server):
    study = opened("restless", enrolment={"source": "lab"}, **SHORT)
    name = hand_over(device, server, study)
    device.send(code="MDD017", pin="2468")
    device.play_to("finished")
    db.session.add(job := Job(study_id=study.id, rehearsal=False, kind="report", options={}, status="done"))
    db.session.flush()
    db.session.add(JobFile(job_id=job.id, name="report.html", content=f"<body>{SECRET}</body>".encode()))
    db.session.commit()
    device.visit(f"{server.address}/admin/sign-in")
    device.send(name=name, password=PASSWORD)
    device.see("Sign out")
    for path in f"/admin/jobs/{job.id}/files/report.html", page_of(study, "runs/1"):
        device.visit(server.address + path)
        device.see(SECRET)
    device.visit(f"{server.address}/lab/{study.name}")
    device.send(code="HC002", pin="2468")
    device.see(SIGNS["consent"])

    seen = device.wander(5)

    assert "Sign in" in seen
    assert [text for text in (SECRET, "MDD017", "Sign out", PASSWORD, "2468") if text in seen] == []
    device.see(SIGNS["consent"])


def test_interrupted_run_opens_only_with_the_pin_at_every_stage(device, server):
    study = opened("restless", enrolment={"source": "lab"}, **SHORT)
    hand_over(device, server, study)
    for stage in STAGES:
        device.send(code=f"MDD-{stage}", pin="2468")
        device.play_to(stage)
        device.visit(f"{server.address}/lab/{study.name}")
        device.see("Next participant")
        seen = " ".join(device.travel(-1))
        assert "This page is closed" in seen and SIGNS[stage] not in seen and SECRET not in seen
        device.click(".interlude button")
        device.see("Please call the experimenter")
        device.travel(1)
        device.see("Next participant")
    assert exported(study, "participants")["stage"].tolist() == STAGES

    device.click("[name=resumes]")
    device.send(code="mdd-questions", pin="2468")
    device.see(SECRET)  # their own draft


def test_student_cannot_go_back_into_the_run_of_the_one_before_at_any_stage(device, server):
    study = opened("restless", enrolment={"source": "link", "id_parameter": "id"}, **SHORT)
    link = f"{server.address}/play/{study.name}?id="
    device.visit(f"{server.address}/admin/sign-in")
    for stage in STAGES:
        device.visit(f"{link}alice-{stage}&age=19")
        device.play_to(stage)
        device.travel(-1), device.travel(1)
        device.see(SIGNS[stage], "Ready?")  # it is still her turn

        device.visit(f"{link}bob-{stage}")
        device.see(SIGNS["consent"])
        seen = " ".join(device.travel(-1))
        assert "This page is closed" in seen and device.evaluate("location.search") == "?_closed="
        assert stage == "consent" or (SIGNS[stage] not in seen and SECRET not in seen)
        device.travel(1)
        device.see(SIGNS["consent"])
    assert exported(study, "participants")["stage"].tolist()[::2] == STAGES


def test_slow_start_page_is_reached_and_one_in_another_tab_is_cleared(page, server):
    study = opened("restless", enrolment={"source": "lab"}, **SHORT)
    page.goto(accounts.invitation_link(server.address, "a colleague"))
    page.get_by_label("Name").fill(f"ada {new_id()}")
    page.get_by_label("Password").fill(PASSWORD)
    press(page, "Make the account")
    page.goto(server.address + page_of(study, "recruit"))
    network = page.context.new_cdp_session(page)
    network.send("Network.enable")
    slow = {"offline": False, "latency": 700, "downloadThroughput": -1, "uploadThroughput": -1}
    network.send("Network.emulateNetworkConditions", slow)
    page.get_by_label("A PIN of your choice").fill("2468")
    press(page, "Use this device for participants")
    see(page, "Next participant")
    page.wait_for_load_state()

    page.get_by_label("Participant code").fill("MDD017")
    page.get_by_label("Your PIN").fill("2468")
    page.context.new_page().goto(page.url)
    expect(page.get_by_label("Your PIN")).to_have_value("")
    expect(page.get_by_label("Participant code")).to_have_value("")

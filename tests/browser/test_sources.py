"""Students, patients and a crossover, each set up in the forms."""

import io
from zipfile import ZipFile

import pandas as pd
import pytest
from playwright.sync_api import expect

from polyarm import accounts
from polyarm.study.managing.studies import add_study, find_study
from tests.support.browsing import (
    answer_check,
    await_round,
    check_at_both_widths,
    check_page,
    download,
    follow,
    press,
    prolific_link,
    read_instructions,
    see,
)
from tests.support.people import PASSWORD, new_id
from tests.support.studies import opened, study_file

A_JOB_MS = 240_000
TABLET = {"viewport": {"width": 820, "height": 1100}, "has_touch": True}


@pytest.fixture
def ada(new_page, server):
    """Signed in, on the enrolment form of a short study with two conditions."""
    page = new_page(**TABLET)
    page.name, page.study = f"ada {new_id()}", f"study-{new_id()[:8]}"
    page.goto(accounts.invitation_link(server.address, "a colleague"))
    sign_in(page, "Make the account")
    short = {
        "task": {"trials": 2, "time_limit_s": 0},
        "analysis": {"models": ["rw"], "by": "", "max_fast_share": 1},
    }
    add_study(page.study, study_file("reversal", conditions={"control": {}, "patient": {}}, **short), "ada")
    page.home = f"{server.address}/admin/studies/{page.study}/live/"
    page.goto(f"{page.home}design?page=enrolment")
    return page


def sign_in(page, button):
    page.get_by_label("Name").fill(page.name)
    page.get_by_label("Password").fill(PASSWORD)
    press(page, button)


def save(page):
    press(page, "Save the design")
    see(page, "The design is saved")


def go(page, name):
    page.get_by_role("link", name=name, exact=True).first.click()
    page.wait_for_load_state()


def come_from(page, source, **settings):
    page.get_by_label("Participants come from").select_option(source)
    save(page)
    for name, value in settings.items():
        page.locator(f"[name='enrolment.{name}']").fill(value)
    if settings:
        save(page)
    go(page, "Launch")
    press(page, "Open the study")
    check_page(page)


def play(page, study):
    press(page, "I agree to take part")
    read_instructions(page)
    answer_check(page, find_study(study))
    for _ in range(2):
        page.get_by_role("button", name="Start").or_(page.get_by_role("button", name="Continue")).click()
        for number in 1, 2:
            await_round(page, number)
            page.wait_for_timeout(150)
            page.locator(".board button").first.click()
    see(page, "Thank you!")
    assert "Prolific" not in page.content()


def fits(page, button="Fit models"):
    press(page, button)
    expect(page.locator(".verdict")).to_contain_text("participants kept", timeout=A_JOB_MS)
    with ZipFile(io.BytesIO(download(page, "Download all its files"))) as files:
        return pd.read_csv(files.open("fits.csv"))[["participant", "condition"]].to_numpy().tolist()


def separate_fits(page):
    page.goto(f"{page.home}analysis")
    page.get_by_label("Test whether groups or levels differ").uncheck()
    return fits(page)


@pytest.mark.slow
def test_students_take_part_for_credit(ada, new_page, stand_in):
    credit = f"{stand_in.url}/credit?survey_code={{id}}"
    come_from(
        ada, "link", id_parameter="id", return_url=credit, condition_parameter="group", return_after_s="1"
    )
    for code, group in ("48213", "patient"), ("7", "control"):
        student = new_page()
        student.route(f"{stand_in.url}/credit*", lambda route: route.fulfill(body="Credit granted"))
        student.goto(ada.get_by_label(f"Link for {group}").input_value().replace("%SURVEY_CODE%", code))
        play(student, ada.study)
        expect(student).to_have_url(credit.replace("{id}", code))
    go(ada, "Payments")
    check_page(ada)
    assert separate_fits(ada) == [["p0001", "patient"], ["p0002", "control"]]


def start_run(page, code, condition):
    page.get_by_label("Participant code").fill(code)
    page.get_by_label("Condition").select_option(condition)
    page.get_by_label("Your PIN").fill("2468")
    press(page, "Start the run")


@pytest.mark.slow
def test_three_patients_take_turns_on_one_tablet(ada):
    come_from(ada, "lab")
    ada.get_by_label("A PIN of your choice").fill("2468")
    press(ada, "Use this device for participants")
    check_page(ada)
    for code, group in ("MDD017", "patient"), ("HC002", "control"), ("MDD018", "patient"):
        start_run(ada, code, group)
        play(ada, ada.study)
        go(ada, "Experimenter: next participant")
        see(ada, "This page is for the experimenter")
    ada.goto(ada.url.replace("/lab/", "/play/"))
    see(ada, "Please call the experimenter")
    ada.goto(ada.home)
    sign_in(ada, "Sign in")
    assert separate_fits(ada) == [["p0001", "patient"], ["p0002", "control"], ["p0003", "patient"]]


def test_item_with_options_of_its_own_shows_them(page, server):
    items = {"items": ["Sleep", "I am calm"], "own_options": [{"item": 1, "options": ["As usual", "Less"]}]}
    study = opened(questionnaires=[items | {"name": "mood", "place": "before", "options": ["No", "Yes"]}])
    page.goto(prolific_link(server.address, study))
    press(page, "I agree to take part")
    assert page.get_by_text("As usual").bounding_box()["width"] > 30
    check_page(page)


@pytest.mark.slow
def test_two_sessions_cross_over(ada, new_page):
    come_from(ada, "link", id_parameter="id")
    links = {ada.study: ada.get_by_label("Link for participants").input_value()}
    go(ada, "Sessions")
    ada.get_by_label("Each person").select_option("crossover")
    press(ada, "Add a session")
    go(ada, "Launch")
    press(ada, "Open the study")
    links[f"{ada.study}-2"] = ada.get_by_label("Link for participants").input_value()
    for person in "abc":
        page = new_page()
        for study, link in links.items():
            page.goto(link.replace("%SURVEY_CODE%", person))
            play(page, study)
    go(ada, "Sessions")
    check_page(ada)
    expect(ada.get_by_role("link", name="finished")).to_have_count(6)
    expected = [[f"p000{number}", group] for number in (1, 2, 3) for group in ("control", "patient")]
    assert sorted(fits(ada, "Fit all sessions")) == expected


@pytest.mark.parametrize("leaves_by", ["the timer", "the button"])
def test_credit_is_sent_once_however_the_student_comes_back(page, server, stand_in, leaves_by):
    credit, sent = f"{stand_in.url}/credit?survey_code={{id}}", []
    enrolment = {"source": "link", "id_parameter": "id", "return_url": credit, "return_after_s": 5}
    study = opened("reversal", enrolment=enrolment, task={"trials": 2, "time_limit_s": 0})
    page.route(f"{stand_in.url}/credit*", lambda route: sent.append(route.fulfill(body="Credit granted")))
    page.clock.install()
    page.goto(link := f"{server.address}/play/{study.name}?id=48213")
    play(page, study.name)
    page.clock.fast_forward(5000) if leaves_by == "the timer" else go(page, "Finish")
    see(page, "Credit granted")
    page.go_back()
    assert "/play/" not in page.url
    page.goto(link)
    see(page, "Thank you!")
    page.clock.fast_forward(10_000)
    page.wait_for_timeout(300)
    assert page.url == link and len(sent) == 1


def test_student_is_corrected_moved_to_another_device_and_withdrawn(ada, new_page):
    come_from(ada, "link", id_parameter="id", keep_parameters="age", condition_parameter="group")
    link = ada.get_by_label("Link for control").input_value().replace("%SURVEY_CODE%", "4821")
    (old := new_page()).goto(f"{link}&age=twenty")
    press(old, "I agree to take part")
    see(old, "Page 1")
    ada.goto(f"{ada.home}runs/1")
    for label, value, button in [("What it should be", "48213", "ID"), ("age", "20", "parameters")]:
        follow(ada, "Correct, move or discard…")
        ada.get_by_label(label, exact=True).fill(value)
        press(ada, f"Correct the {button}")
    go(ada, "Correct, move or discard…")
    press(ada, "Let them go on from another device")
    check_at_both_widths(ada)
    (new := new_page()).goto(ada.get_by_label("Send them this link").input_value())
    see(new, "Page 1")
    new.reload()
    see(new, "Page 1")

    follow(ada, "Discard the run…")
    go(ada, "Go back")
    follow(ada, "Correct their pay…")
    go(ada, "Go back")
    follow(ada, "delete their data")
    see(ada, "48213")
    press(ada, "Delete their data")
    see(ada, "The data of p0001 is deleted")
    read_instructions(new)
    see(new, "The researchers have removed your run")

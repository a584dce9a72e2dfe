"""Fit a file, as a researcher without a terminal does it."""

import io
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest
from openpyxl import Workbook
from playwright.sync_api import expect

from tests.support.browsing import check_at_both_widths, download, press, see, signed_in
from tests.support.mechanisms import people_with, usual_people

CASES = Path(__file__).with_name("tables")
NEEDS_AN_EMPTY_SERVER = True
A_JOB_MS = 240_000


@pytest.fixture
def page(page, server):
    return signed_in(page, server)


def file(name, content):
    return {"name": name, "mimeType": "application/octet-stream", "buffer": content}


def upload(page, *files):
    page.get_by_role("link", name="Fit a file").click()
    page.get_by_label("Tables of trials").set_input_files(files)
    read_by(page, "Upload")


def read_by(page, button):
    with page.expect_navigation():
        press(page, button)
    await_reading(page)


def await_reading(page):
    expect(page.locator("#understood")).to_be_visible(timeout=A_JOB_MS)


def fit_by_rw(page, alpha="0.4", beta="4"):
    """With both parameters held, so that the likelihood can be held against one worked out by hand."""
    for other in page.locator("[name=models]:not([value=rw])").locator("visible=true").all():
        other.uncheck()
    page.get_by_text("Held values, variants and priors").click()
    for place, (name, value) in enumerate([("rw.alpha", alpha), ("rw.beta", beta)]):
        page.get_by_label("Hold a parameter").nth(place).select_option(name)
        page.get_by_label("At", exact=True).nth(place).fill(value)
    press(page, "Fit models")
    latest = page.locator("#jobs section").first
    expect(latest.locator(".verdict")).to_be_visible(timeout=A_JOB_MS)
    with ZipFile(io.BytesIO(download(page, "Download all its files"))) as files:
        return pd.read_csv(files.open("fits.csv"))


def case(name):
    return file(Path(name).name, (CASES / name).read_bytes())


@pytest.mark.slow
def test_table_with_practice_rows_is_fitted_after_one_question(page):
    upload(page, case("practice-rows.csv"))
    check_at_both_widths(page)
    expect(page.get_by_label("Leave out rows: block_type is practice")).to_be_checked()
    read_by(page, "Use these answers")
    assert fit_by_rw(page)["nll"].sum() == pytest.approx(13.1712, abs=1e-3)


@pytest.mark.slow
def test_options_on_offer_are_picked_from_menus(page):
    upload(page, case("two-of-four-offered.csv"))
    see(page, "Options on offer: left,right")
    page.get_by_text("Other columns, missed trials").click()
    page.locator("[name=column-choice]").select_option("(none)")
    page.get_by_label("Side chosen").select_option("side")
    read_by(page, "Read it again")
    check_at_both_widths(page)
    assert fit_by_rw(page)["nll"].sum() == pytest.approx(10.1528, abs=1e-3)


@pytest.mark.slow
def test_words_for_each_sides_reward_are_given_numbers_and_the_first_trials_are_shown(page):
    rows = ["left,win,lose", "right,win,lose", "right,lose,win", "left,lose,"]
    upload(page, file("s1.csv", "\n".join(["choice,L_reward,R_reward", *rows]).encode()))
    page.locator("[name=column-reward]").select_option("L_reward")
    read_by(page, "Read it again")
    page.locator("[name=column-reward]").nth(1).select_option("R_reward")
    page.get_by_label("Reward for win").fill("2")
    page.get_by_label("Reward for lose").fill("-1")
    check_at_both_widths(page)
    read_by(page, "Read it again")
    shown = page.locator("#understood tbody tr")
    assert [row.locator("td").all_inner_texts()[4:6] for row in shown.all()] == [
        ["left", "2"],
        ["right", "-1"],
        ["right", "2"],
        ["left", "-1"],
    ]
    check_at_both_widths(page)


@pytest.mark.slow
def test_a_file_for_each_participant_is_dropped_at_once(page):
    upload(page, case("a-file-each/k1.csv"), case("a-file-each/k2.csv"))
    assert fit_by_rw(page)["nll"].sum() == pytest.approx(18.6295, abs=1e-3)
    check_at_both_widths(page)


@pytest.mark.slow
def test_parts_a_variant_and_a_search_are_asked_for_by_clicks_and_kept_for_the_next_run(page):
    rng = np.random.default_rng(0)
    trials = people_with(rng, *usual_people(rng, 12), {"repeat": 1.2}, arms=3)
    upload(page, file("sticky.csv", trials.to_csv(index=False).encode()))
    for other in page.locator("[name=models]:not([value=rw])").locator("visible=true").all():
        other.uncheck()
    page.get_by_text("Other learners, and parts").click()
    page.get_by_label("(+forget)").check()
    page.get_by_label("Search for the best combination").check()
    page.get_by_text("Held values, variants and priors").click()
    page.get_by_label("Variants").fill("hopeless: rw; q0=0")
    check_at_both_widths(page)
    press(page, "Fit models")
    expect(page.locator("#jobs section").first.locator(".verdict")).to_be_visible(timeout=A_JOB_MS)
    see(page, "the data support rw+repeat best")
    with ZipFile(io.BytesIO(download(page, "Download all its files"))) as files:
        fitted = pd.read_csv(files.open("comparison.csv"))["model"].tolist()
    assert fitted == ["rw", "rw+forget", "hopeless", "rw+repeat"]
    page.get_by_role("link", name="Change and run again").first.click()
    expect(page.get_by_label("Variants")).to_have_value("hopeless: rw; q0=0")
    expect(page.get_by_label("Search for the best combination")).to_be_checked()


@pytest.mark.slow
def test_german_workbook_is_read_in_one_round_and_takes_scores_later(page, new_page, server):
    book, content = Workbook(), io.BytesIO()
    book.active.append(["VP", "Gruppe", "Session", "Wahl", "Punkte"])
    for row in range(80):
        book.active.append(
            [f"v{row // 20}", "AB"[row // 40], row // 10 % 2 + 1, "LR"[row % 3 == 0], row % 4 / 2]
        )
    book.save(content)
    upload(page, file("Daten.xlsx", content.getvalue()))
    see(page, "5 questions about the table")
    check_at_both_widths(page)
    (colleague := signed_in(new_page(), server)).goto(page.url)
    expect(page.get_by_label("Block: Session")).not_to_be_checked()  # only its name speaks for that
    for answer in "Choice: Wahl", "Reward: Punkte", "Participant: VP", "Block: Session":
        page.get_by_label(f"“{answer}”").check()
    read_by(page, "Use these answers")
    picked = [
        page.locator(f"[name=column-{role}]").first.input_value()
        for role in ("participant", "condition", "block")
    ]
    assert picked == ["VP", "Gruppe", "Session"]
    see(page, "Read 4 participants, 2 blocks")

    for answer in "Choice: Wahl", "Reward: Punkte", "Participant: VP", "Of no concern: Session":
        colleague.get_by_label(f"“{answer}”").check()  # on the page as it was
    read_by(colleague, "Use these answers")
    see(colleague, "Read 4 participants, 1 block")

    page.get_by_label("Table of participants").set_input_files(file("a.csv", b"Code,Angst\nV0,3\nv1,5\nv2,9"))
    read_by(page, "Use this table")
    page.get_by_label("Its column of IDs").select_option("Code")
    read_by(page, "Use this table")
    see(page, "Read 4 participants, 2 blocks")
    see(page, "has a row for 3 of 4, and none for v3")
    expect(page.get_by_role("checkbox", name="Angst")).to_be_visible()
    check_at_both_widths(page)
    read_by(page, "Drop the table")
    expect(page.get_by_role("checkbox", name="Angst")).to_have_count(0)

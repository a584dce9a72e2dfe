"""Two experimenters, each in a browser of their own."""

import pytest
from playwright.sync_api import expect

from polyarm import accounts
from polyarm.store.base import db
from polyarm.study.managing.revisions import current_design
from polyarm.study.paying.batches import record_batch
from tests.support.browsing import check_at_both_widths, press, see
from tests.support.people import PASSWORD, Person, new_id, page_of
from tests.support.studies import opened


@pytest.fixture
def colleagues(new_page, server):
    pages = new_page(), new_page()
    for page, name in zip(pages, ("ada", "grace"), strict=True):
        page.goto(accounts.invitation_link(server.address, "a colleague"))
        page.get_by_label("Name").fill(f"{name} {new_id()[:8]}")
        page.get_by_label("Password").fill(PASSWORD)
        press(page, "Make the account")
    return pages


def write_debriefing(page, text, outcome="The design is saved"):
    page.get_by_label("Debriefing", exact=True).fill(text)
    press(page, "Save the design")
    see(page, outcome)


@pytest.mark.slow
def test_back_and_save_does_not_put_an_old_text_over_a_colleagues(colleagues, server):
    (ada, grace), study = colleagues, opened()
    ada.goto(address := server.address + page_of(study, "design"))
    write_debriefing(ada, "By Ada")
    ada.get_by_role("link", name="Pay", exact=True).click()
    grace.goto(address)
    write_debriefing(grace, "By Grace")
    ada.go_back(), ada.go_back()
    with ada.expect_navigation():
        press(ada, "Save the design")
    db.session.rollback()
    assert current_design(study).debriefing == "By Grace\n"

    write_debriefing(ada, "By Ada again")
    write_debriefing(grace, "By Grace again", "“Debriefing” is now:")
    check_at_both_widths(grace)
    press(grace, "Replace their changes with mine")
    see(grace, "The design is saved")


def test_stale_list_of_bonuses_is_refused_and_then_recorded(colleagues, server):
    (ada, grace), study = colleagues, opened()
    first, _ = (Person(server.address, study).go_to("finished") for _ in range(2))
    record_batch(study, False, "ada")
    for page in colleagues:
        page.goto(server.address + page_of(study, "payments/1"))
    grace.get_by_text("Who is in it").click()
    grace.get_by_label(f"Leave out {first.pid}").check()
    grace.get_by_label("Prolific has paid none").check()
    press(grace, "Leave them out")
    see(grace, "Nobody whose pay is on hold")
    press(ada, "Prolific has taken them")
    see(ada, "took p0001 out of batch 1")
    check_at_both_widths(ada)
    ada.get_by_label(first.pid).check()
    press(ada, "Prolific has paid those ticked")
    see(ada, "The ledger now has their bonuses as paid")
    assert first.run.owed_pennies == 0


def test_schedule_is_checked_before_it_is_saved_and_a_condition_is_played(colleagues, server):
    page, study = colleagues[0], opened("scheduled", conditions={"plain": {}, "told": {"consent": "Told"}})
    page.goto(server.address + page_of(study, "design?page=task"))
    content = b"trial,draw_1,draw_2,note\n1,40,60,a\n"
    page.get_by_label("Upload a new schedule").set_input_files(
        {"name": "mine.csv", "mimeType": "text/csv", "buffer": content}
    )
    press(page, "Save the design")
    see(page, "What was understood of mine.csv")
    check_at_both_widths(page)
    press(page, "Save the design")
    see(page, "The design is saved")
    page.get_by_role("link", name="Only in told").click()
    for _ in range(2):  # by balance alone, one of two would be plain
        with page.expect_popup() as popup:
            page.get_by_role("link", name="Play it").click()
        expect(popup.value.locator("form p").first).to_have_text("Told")

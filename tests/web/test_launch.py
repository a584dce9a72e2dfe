import pytest

from polyarm.store.base import db
from polyarm.study.managing.revisions import current_design
from polyarm.study.managing.studies import find_study, revise
from tests.support.people import Person, page_of, words
from tests.support.studies import exported, opened, study_file
from tests.support.wording import wording

pytestmark = pytest.mark.sqlite_suffices

FORM = {"description": "A game.\n<b>Short</b>", "places": "10"}


def test_one_button_makes_the_draft_with_a_code_for_each_ending(ada, prolific):
    ada.post("/admin/new", {"name": "gems", "start": "preset:combinatorial"})
    project = f"https://app.prolific.com/researcher/workspaces/projects/{'c' * 24}/drafts"
    page = words(ada.post(page_of(study := find_study("gems"), "launch/draft"), FORM | {"project": project}))
    (draft,), codes = prolific.drafts, current_design(study).codes
    assert draft["external_study_url"].startswith("http://lab.test/play/gems?PROLIFIC_PID={{%PROLIFIC_PID%}}")
    assert (draft["reward"], draft["estimated_completion_time"], draft["total_available_places"]) == (
        490,
        25,
        10,
    )
    assert (draft["description"], draft["project"]) == (
        "<p>A game.</p><p>&lt;b&gt;Short&lt;/b&gt;</p>",
        "c" * 24,
    )
    assert {each["code"]: each["actions"][0]["action"] for each in draft["completion_codes"]} == {
        codes.finished: "MANUALLY_REVIEW",
        **dict.fromkeys([codes.declined, codes.failed_check, codes.unsuitable_device], "REQUEST_RETURN"),
    }
    assert "By Prolific's own sum it costs £73.50" in page


def test_draft_that_the_design_has_outrun_is_pointed_out(ada, prolific):
    study = opened()
    assert wording("you have changed") not in words(ada.post(page_of(study, "launch/draft"), FORM))
    revise(study, study_file(pay={"base": 9}), "ada")
    assert "you have changed the base pay" in words(ada.get(page_of(study, "launch")))


def test_draft_whose_reply_is_lost_is_not_made_twice_and_the_form_is_kept(ada, prolific):
    prolific.faults["draft"].append("lost")
    ada.client.headers["Referer"] = f"http://lab.test{page_of(study := opened(), 'launch')}"
    page = words(ada.post(page_of(study, "launch/draft"), FORM))
    assert "It may have made the draft" in page and "A game." in page and len(prolific.drafts) == 1


def test_demographics_come_through_the_api(site, ada, prolific):
    prolific.add(Person(site, study := opened()).go_to("finished"))
    ada.post(page_of(study, "reconcile/api"))
    assert exported(study, "participants")["demographic_age"].tolist() == [31]


def test_rehearsals_give_the_typical_bonus_under_the_pay_as_it_now_stands(site, ada):
    pay = {"base": 2, "bonus_step": 0.01, "points_per_step": 10, "bonus_max": 1, "fee_share": 0.5}
    launch = page_of(study := opened(pay=pay), "launch")
    assert wording("Their mean bonus") not in words(ada.get(launch))
    for points, seconds, bot in (100, 600, None), (300, 1, {"learner": "rw"}), (2000, 900, None):
        run = Person(site, study, rehearsal=True).go_to("finished").run
        run.total_reward, run.duration_s, run.bot = points, seconds, bot
        db.session.commit()
    page = words(ada.get(launch))
    assert "People took 12.5 min Their mean bonus £0.47 Cost, with that bonus £185.00" in page
    assert wording("would earn") not in page
    revise(study, study_file(pay=pay | {"bonus_max": 0.2}), "ada")
    assert "2 of the rehearsals would earn the greatest bonus" in words(ada.get(launch))


def test_no_draft_is_left_in_a_workspace_of_another_currency(ada, prolific):
    prolific.currency = "USD"
    page = words(ada.post(page_of(study := opened(), "launch/draft"), FORM))
    assert "is in GBP, and the workspace on Prolific pays in USD" in page
    assert (prolific.drafts, study.prolific_draft) == ([], None)


def test_draft_has_no_more_places_than_the_design_and_a_returned_one_is_free_at_once(site, ada, prolific):
    study = opened(enrolment={"places": 2})
    assert "The design has 2 places" in words(ada.post(page_of(study, "launch/draft"), FORM))
    assert prolific.drafts == []
    ada.post(page_of(study, "launch/draft"), FORM | {"places": "2"})
    Person(site, study).go_to("finished"), Person(site, study).go_to("task")  # who then returns it
    assert Person(site, study, study="e" * 24).open_tab().json()["error"] == "full"
    Person(site, study).go_to("finished")
    assert Person(site, study).open_tab().json()["error"] == "full"


def test_cost_of_a_draft_stays_in_its_own_currency(ada, prolific):
    ada.post(page_of(study := opened(), "launch/draft"), FORM)
    revise(study, study_file(pay={"currency": "USD"}), "ada")
    page = words(ada.get(page_of(study, "launch")))
    assert "it costs £73.50" in page and "you have changed the currency" in page


def test_draft_recruits_for_one_group_where_links_name_them(ada, prolific):
    study = opened(enrolment={"condition_parameter": "group"}, conditions={"young": {}, "old": {}})
    assert "Choose the condition" in words(ada.post(page_of(study, "launch/draft"), FORM))
    assert wording("you have changed") not in words(
        ada.post(page_of(study, "launch/draft"), FORM | {"condition": "old"})
    )
    assert prolific.drafts[0]["external_study_url"].endswith("&group=old")

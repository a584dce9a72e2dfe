from datetime import timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from polyarm.design.editing import entries_of, settings_of
from polyarm.store.base import db, now
from polyarm.study.managing.revisions import current_design, current_revision
from polyarm.study.managing.studies import add_study, find_study, study_named
from polyarm.web.admin.design import PAGES
from tests.support.people import Person, page_of, words
from tests.support.studies import QUESTIONS, opened, study_file
from tests.support.wording import wording


def test_study_is_made_from_a_preset_a_copy_or_a_file(ada):
    ada.post("/admin/new", {"name": "first", "start": "preset:scheduled"})
    ada.post("/admin/new", {"name": "second", "start": "copy:first"})
    ada.post(
        "/admin/new",
        {"name": "third", "start": ""},
        {"file": ("mine.toml", study_file(title="Mine").encode("utf-8-sig"))},
    )
    assert current_revision(find_study("second")).source == current_revision(find_study("first")).source
    assert current_design(find_study("third")).title == "Mine"
    assert "already a study" in words(ada.post("/admin/new", {"name": "first", "start": "preset:restless"}))


@pytest.mark.sqlite_suffices
def test_form_keeps_the_files_comments(ada):
    ada.post("/admin/new", {"name": "gems", "start": "preset:combinatorial"})
    path = page_of(study := find_study("gems"), "design")
    ada.post(
        path,
        {"revision": "1", "task.means": "30, 0, -30", "enrolment.allow_phones": "false", "pay.base": "4,50"},
    )
    assert "means = [30, 0, -30]" in current_revision(study).source
    assert "# one for each arm" in current_revision(study).source
    assert not current_design(study).enrolment.allow_phones
    assert current_design(study).pay.base == 4.5


@pytest.mark.sqlite_suffices
def test_mistake_in_the_toml_keeps_what_was_typed(ada):
    reply = ada.post(page_of(opened(), "design/source"), {"source": "title = my long edit"})
    assert "Line 1 : this is not valid TOML" in words(reply) and "title = my long edit" in reply.text


def test_overview_counts_statuses_dropouts_duration_and_pay(site, ada):
    study = opened()
    for minutes in 10, 20, 60:
        Person(site, study).go_to("finished").run.duration_s = minutes * 60
        db.session.commit()
    Person(site, study).go_to("check").run.last_seen_at = now() - timedelta(hours=1)
    db.session.commit()
    Person(site, study).go_to("task"), Person(site, study, rehearsal=True).go_to("finished")
    page = words(ada.get(page_of(study)))
    assert "Arrived 5 Playing 1 Finished 3 Left 1" in page
    assert "Median duration 20.0 min Base pay an hour £14.70 Bonus owed £0.36" in page
    assert "instructions 0 check 1 block 1 0" in page


def test_duration_of_rehearsals_is_that_of_people_and_not_of_bots(site, ada):
    study = opened()
    for minutes, bot in (12, None), (0.01, {"learner": "rw"}), (0.02, {"learner": "pg"}):
        run = Person(site, study, rehearsal=True).go_to("finished").run
        run.duration_s, run.bot = minutes * 60, bot
        db.session.commit()
    assert "Median duration 12.0 min" in words(ada.get(page_of(study, mode="rehearsal")))


@pytest.mark.sqlite_suffices
def test_launch_page_prices_the_study(ada):
    page = words(ada.get(page_of(opened(pay={"base": 2, "fee_share": 0.5}), "launch?participants=10")))
    assert "Base pay an hour £4.80 Cost, with no bonus £30.00 Cost, at most £42.00" in page
    assert "at least £6.00 an hour" in page and "does not use HTTPS" in page


@pytest.mark.sqlite_suffices
def test_launch_page_lists_what_is_not_yet_translated(ada):
    page = words(ada.get(page_of(opened(language="de", words={"on": "AN"}), "launch")))
    assert "are still in English" in page and "“Instruction pages 1, Text”" in page
    assert wording("still in English") not in words(ada.get(page_of(opened(), "launch")))


def test_runs_are_searched_filtered_and_paged(site, ada, monkeypatch):
    monkeypatch.setattr("polyarm.web.admin.paging.PAGE_SIZE", 2)
    study = opened()
    pids = [Person(site, study).go_to(page).pid for page in ("finished", "task", "consent")]

    def listed(query):
        return [pid for pid in pids if pid in words(ada.get(page_of(study, f"runs?{query}")))]

    assert [
        listed(query) for query in ("", "page=2", "show=finished", f"search=+{pids[1].upper()}", "search=%25")
    ] == [pids[1:], pids[:1], pids[:1], pids[1:2], []]
    assert ada.get(page_of(study, "blocklist.txt")).text == ",".join(sorted(pids[:2]))


def test_run_page_shows_time_outs_and_interruptions(site, ada):
    person = Person(site, opened()).go_to("task")
    person.post("trial", person.choice(None) | {"events": [["hidden", 100]]})
    person.open_tab()
    page = words(ada.get(page_of(person.study, "runs/1")))
    assert "timed out" in page and "hidden" in page and "Since the last stored trial reload" in page


@pytest.mark.sqlite_suffices
def test_cost_has_vat_and_the_base_pay_of_the_best_paid_condition(ada):
    study = opened(
        pay={"base": 2, "bonus_max": 1},
        conditions={"short": {}, "long": {"pay": {"base": 3, "bonus_max": 2}}},
    )
    page = words(ada.get(page_of(study, "launch?participants=10")))
    assert "Base pay £3.00" in page and "Cost, with no bonus £42.00 Cost, at most £63.00" in page


@pytest.mark.sqlite_suffices
def test_setting_of_another_page_that_a_change_makes_wrong_is_mended_on_the_spot(ada):
    study = opened(task={"blocks": 2}, analysis={"blocks": "2"})
    path, change = page_of(study, "design?page=task"), {"task.blocks": "1"}
    page = ada.post(path, change)
    assert "must change too" in words(page) and 'name="analysis.blocks"' in page.text
    ada.post(path, change | {"analysis.blocks": ""})
    assert current_design(study).task.blocks == 1


@pytest.mark.parametrize("config", ["sqlite"], indirect=True)
@settings(max_examples=60)
@given(data=st.data())
@pytest.mark.slow
def test_nothing_that_a_design_form_can_send_is_a_fault(ada, data):
    study = study_named("any") or add_study("any", study_file("reversal", questions=QUESTIONS), "ada")
    design = current_design(study)
    keys = [
        key
        for key in entries_of(settings_of(design), design.model_dump())
        if not key.startswith(("texts", "words"))
    ]
    typed = st.sampled_from(
        ["", "0", "3", "-1", "nan", "1e999", "0,5", "1, 2\n3", '"""', "{x}", "![](a.png)"]
    ) | st.text(max_size=8)
    # By place, as a saved form changes the keys, and what is drawn must not depend on earlier examples.
    drawn = data.draw(st.dictionaries(st.sampled_from(range(1000)), typed, min_size=1, max_size=3))
    form = {keys[place % len(keys)]: text for place, text in drawn.items()}
    if verb := data.draw(st.sampled_from(["", "", "", "add", "remove", "up"])):
        form["rearrange"] = f"{verb} {min(form).rstrip('#')}"
    page = data.draw(st.sampled_from(list(PAGES)))
    assert ada.post(page_of(study, f"design?page={page}"), form).status_code in (200, 400)

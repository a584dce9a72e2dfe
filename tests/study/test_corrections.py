"""What an experimenter can enter by mistake, they can correct."""

import html
import re
from urllib.parse import parse_qsl, urlsplit

import pytest

from polyarm.jobs.uploads import store_upload
from polyarm.study.managing.corrections import correct_id
from polyarm.study.managing.erasure import withdraw
from polyarm.study.managing.sessions import add_session
from polyarm.study.managing.studies import open_study
from polyarm.study.paying.batches import lines_of, parts_of, record_batch
from polyarm.study.paying.holds import leave_out
from polyarm.study.paying.payments import total_owed
from polyarm.study.taking_part.supervised import Start, start_run
from tests.support.forms import Page
from tests.support.people import Person, connect, new_id, page_of, words
from tests.support.prolific import demographic_export, demographic_row
from tests.support.studies import LINK, everything_stored, exported, opened, pay_and_delete

GROUPS = {"control": {}, "patient": {}}


def two_sessions(rule="same", conditions=GROUPS):
    first = opened(enrolment=LINK | {"condition_parameter": "group"}, conditions=conditions)
    open_study(second := add_session(first, "again", rule, "ada"), "ada")
    return first, second


def student(site, study, code, condition="control", page="finished"):
    return Person(site, study, participant=code, condition=condition).go_to(page)


def correct(ada, study, number, button, **typed):
    return Page(ada, page_of(study, f"runs/{number}/correct")).press(button, typed)


def who_is_who(study):
    return exported(study, "participants")[["participant", "external_id"]].to_numpy().tolist()


def test_mistyped_code_is_corrected_in_all_sessions_and_on_the_ledger_and_is_then_free(site, ada):
    first, second = two_sessions()
    typist, _ = student(site, first, "MDD071"), student(site, second, "MDD071")
    ada.post(page_of(first, "bonuses"), {"paid": "12:1"})
    correct(ada, second, 1, "Correct the ID", id="MDD017", scope="all")
    assert who_is_who(first) == who_is_who(second) == [["p0001", "MDD017"]]
    assert "MDD017 £0.12" in words(ada.get(page_of(first, "bonuses"))) and total_owed(first, False) == 0
    assert "ada again corrected the ID of p0001" in words(ada.get("/admin/log"))
    assert typist.open_tab().json()["error"] == "already_taken"  # a reload, with the old ID in the address
    assert student(site, first, "MDD071").run.pseudonym == "p0002"
    store_upload({"old.csv": b"who,choice\nMDD071,1\n"}, "ada")
    assert "old.csv mentions mdd071" in words(ada.get(page_of(first, "runs/1/withdraw")))


def test_typo_in_a_later_session_joins_its_person_after_a_question_and_is_not_paid_again(site, ada):
    first, second = two_sessions("crossover")
    student(site, first, "MDD017"), student(site, second, "MDD17", page="consent").go_to("finished")
    ada.post(page_of(second, "bonuses"), {"paid": "12:2"})
    page = correct(ada, second, 2, "Correct the ID", id="mdd017")
    assert "Are p0002 and p0001 one person?" in words(page) and who_is_who(second) == [["p0002", "MDD17"]]
    assert ("in control twice" in words(page)) == (exported(second)["condition"][0] == "control")
    assert "Its pseudonym is now p0001" in words(page.press("They are one person"))
    assert who_is_who(second) == [["p0001", "MDD017"]] and len(everything_stored()["person"]) == 1
    assert (
        "MDD017 £0.12 p0001" in words(ada.get(page_of(second, "bonuses"))) and total_owed(second, False) == 0
    )


def test_run_under_another_patients_code_is_parted_from_their_record(site, ada):
    first, second = two_sessions()
    student(site, first, "MDD017"), student(site, second, "MDD017")
    correct(ada, second, 1, "Correct the ID", id="MDD018", scope="here")
    assert (who_is_who(first), who_is_who(second)) == ([["p0001", "MDD017"]], [["p0002", "MDD018"]])
    assert student(site, second, "MDD017").run.pseudonym == "p0001"


@pytest.mark.parametrize(("typed", "cause"), [("hc002", "has come to"), ("%SURVEY_CODE%", "cannot be")])
@pytest.mark.sqlite_suffices
def test_code_of_someone_in_the_same_session_or_no_code_at_all_is_refused(site, ada, typed, cause):
    study = opened(enrolment=LINK)
    student(site, study, "MDD017"), student(site, study, "HC002")
    assert cause in words(correct(ada, study, 1, "Correct the ID", id=typed))
    assert who_is_who(study) == [["p0001", "MDD017"], ["p0002", "HC002"]]


@pytest.mark.sqlite_suffices
def test_prolific_id_is_corrected_only_until_prolific_has_confirmed_it(site, ada):
    person = Person(site, study := opened(), study="", submission="").go_to("finished")
    person.pid, person.submission = new_id(), new_id()
    correct(ada, study, 1, "Correct the ID", id=person.pid)
    ada.post(page_of(study, "reconcile"), files={"file": demographic_export(demographic_row(person))})
    assert total_owed(study, False) == 12
    refused = ada.post(page_of(study, "runs/1/correct/id"), {"id": new_id()})
    assert "Prolific has confirmed this ID" in words(refused) and person.run.external_id == person.pid


def test_wrong_group_is_corrected_in_every_session_in_which_people_keep_theirs(site, ada):
    first, second = two_sessions()
    student(site, first, "MDD017"), student(site, second, "MDD017")
    correct(ada, second, 1, "Correct the condition", **{f"condition-{first.name}": "patient"})
    assert [set(exported(study)["condition"]) for study in (first, second)] == [{"patient"}] * 2


@pytest.mark.sqlite_suffices
def test_labels_of_a_crossover_are_swapped_together_and_never_made_equal(site, ada):
    first, second = two_sessions("crossover")
    runs = [student(site, study, "MDD017") for study in (first, second)]
    one = {f"condition-{first.name}": "patient"}
    assert "in patient twice" in words(correct(ada, first, 1, "Correct the condition", **one))
    assert [each.run.condition for each in runs] == ["control", "patient"]
    correct(ada, first, 1, "Correct the condition", **one, **{"condition-again": "control"})
    assert [each.run.condition for each in runs] == ["patient", "control"]


@pytest.mark.parametrize(
    "difference", [{"task": {"swap_probability": 0.5}}, {"consent": "Other"}, {"pay": {"base": 9}}]
)
@pytest.mark.sqlite_suffices
def test_condition_that_was_played_is_not_relabelled_as_one_that_differs(site, ada, difference):
    study, _ = two_sessions(conditions={"control": {}, "patient": difference})
    played, waiting = (
        student(site, study, "A", page="instructions"),
        student(site, study, "B", page="consent"),
    )
    assert "cannot be relabelled" in words(ada.get(page_of(study, "runs/1/correct")))
    for number in 1, 2:
        ada.post(page_of(study, f"runs/{number}/correct/condition"), {f"condition-{study.name}": "patient"})
    assert (played.run.condition, waiting.run.condition) == ("control", "patient")
    assert waiting.post("consent", {"agrees": True}).json()["error"] == "other_tab"  # to the old text


def test_parameter_of_a_link_is_corrected_or_made_missing_and_the_log_holds_no_value(site, ada):
    study = opened(enrolment=LINK | {"keep_parameters": ["age", "site"]})
    Person(site, study, parameters={"age": "twenty", "site": "Leds"}).go_to("finished")
    correct(ada, study, 1, "Correct the parameters", **{"link-age": "20", "link-site": ""})
    row = exported(study, "participants").iloc[0]
    assert row["link_age"] == 20 and row.isna()["link_site"]
    assert "corrected age, site in the link of p0001" in words(ada.get("/admin/log"))
    assert "twenty" not in str(everything_stored())


def test_bonus_that_was_ticked_by_mistake_is_owed_again(site, ada):
    study = opened(enrolment=LINK)
    student(site, study, "A"), student(site, study, "B")
    page = Page(ada, page_of(study, "bonuses")).press("Record the ticked as paid", {"paid": ["12:1", "12:2"]})
    page.press("The ticked were not paid after all", {"line": "2"})
    assert ada.get(page_of(study, "bonuses.csv")).text.split()[1:] == ["B,0.12"]
    assert "said that £0.12 to p0002 was not paid after all" in words(ada.get("/admin/log"))


@pytest.mark.sqlite_suffices
def test_pay_is_not_corrected_below_what_was_earned_or_is_in_a_batch(site, ada):
    person = Person(site, study := opened()).go_to("finished")

    def save(due, paid="0", **more):
        typed = {"due": due, "paid": paid, "reason": "a slip"} | more
        return words(Page(ada, page_of(study, "runs/1/pay")).press("Save the correction", typed))

    assert "the £0.12 that they earned" in save("0.05") and "tick that you mean it" in save("80")
    save("80", large="on"), record_batch(study, False, "ada")
    assert "cancel it first" in save("0.80") and person.run.due_pennies == 8000
    ada.post(page_of(study, "payments/1/parts/1/cancel"))
    save("0.80", paid="0.30")
    assert total_owed(study, False) == 50


def test_discarded_run_leaves_nothing_and_its_code_starts_again(site, ada):
    first, second = two_sessions()
    mistake = student(site, first, "MDD017", page="task")
    page = Page(ada, page_of(first, "runs/1/discard")).press("Discard the run")
    assert "its ID can start again" in words(page) and "MDD017" not in str(everything_stored())
    assert mistake.post("trial", mistake.choice([1])).json()["error"] == "run_ended"
    assert student(site, first, "MDD017", "patient").run.condition == "patient"

    student(site, second, "MDD017", "patient")
    ada.post(page_of(second, "runs/2/discard"))
    assert (who_is_who(first), who_is_who(second)) == ([["p0002", "MDD017"]], [])
    ada.post(page_of(first, "bonuses"), {"paid": "12:2"})
    assert "is in the ledger" in words(ada.post(page_of(first, "runs/2/discard"))) and who_is_who(first)


@pytest.mark.parametrize("enrolment", [LINK, {"source": "link"}], ids=["with an ID", "anonymous"])
def test_link_for_another_device_opens_the_run_in_one_browser_and_closes_it_in_the_first(
    site, ada, enrolment
):
    old = student(site, study := opened(enrolment=enrolment), "48213", page="task")
    old.play([1])
    page = correct(ada, study, 1, "Let them go on from another device")
    link = dict(parse_qsl(urlsplit(html.unescape(re.search('readonly value="(.+?)"', page.text)[1])).query))
    assert old.post("trial", old.choice([1])).json()["error"] == "other_tab"
    new = Person(site, study, participant=link.get("id", ""), moving_token=link["_resume"])
    assert [new.open_tab().json()["next"] for _ in "12"] == [old.due] * 2
    assert old.open_tab().json().get("run") != new.view["run"]
    new.client = connect(site)
    assert new.open_tab().json()["error"] == "already_taken"


def test_id_of_someone_who_withdrew_is_not_joined_to_someone_who_has_not(site, ada):
    first, second = two_sessions()
    student(site, first, "MDD017")
    withdraw(second, student(site, second, "MDD17").run.person, "ada")
    page = Page(ada, page_of(second, "withdrawn/1/pay")).press("Correct the ID", {"id": "MDD017"})
    assert "who has not withdrawn" in words(page) and who_is_who(first) == [["p0001", "MDD017"]]


def test_run_that_is_parted_from_a_patient_does_not_keep_their_diagnosis(site, ada):
    first = opened(enrolment={"source": "lab", "keep_parameters": ["diagnosis"]})
    open_study(second := add_session(first, "again", "same", "ada"), "ada")
    patient = start_run(first, Start("MDD017", parameters={"diagnosis": "bipolar"}), "tablet", "ada").person
    correct_id(second, start_run(second, Start("MDD017"), "tablet", "ada"), "HC002", False, "ada")
    withdraw(first, patient, "ada")
    assert "HC002" in (stored := str(everything_stored())) and "bipolar" not in stored


def test_saving_an_id_unchanged_keeps_the_warning_of_an_earlier_list(site, ada):
    study = opened()
    Person(site, study).go_to("finished"), Person(site, study).go_to("finished")
    (batch,) = parts_of(study, False, record_batch(study, False, "ada"))
    leave_out(study, batch, [lines_of(batch)[0][0].id], "ada")
    correct(ada, study, 1, "Correct the ID")
    assert "An earlier list" in words(ada.get(page_of(study, "payments/1")))


def test_wrong_group_is_corrected_after_the_first_session_is_deleted(site, ada):
    first, second = two_sessions()
    student(site, first, "A17"), student(site, second, "A17"), pay_and_delete(first)
    correct(ada, second, 1, "Correct the condition", **{"condition-again": "patient"})
    assert exported(second, "participants")["condition"].tolist() == ["patient"]

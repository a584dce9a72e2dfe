import csv
import io
from types import SimpleNamespace

import pytest
from openpyxl import Workbook

from polyarm.errors import PolyarmError
from polyarm.store.base import db
from polyarm.study.paying.findings import findings
from polyarm.study.paying.payments import total_owed
from polyarm.study.paying.reconciliation import read_demographics, reconcile
from tests.support.people import PROLIFIC_STUDY, Person, new_id, page_of, words
from tests.support.prolific import demographic_export, demographic_row
from tests.support.studies import everything_stored, exported, opened
from tests.support.wording import wording


def stranger(pid=None):
    return SimpleNamespace(pid=pid or new_id(), submission=new_id())


def upload(study, *rows):
    reconcile(study, False, read_demographics(demographic_export(*rows), "export.csv"), "ada")
    return {finding.session_id: finding.kind for finding in db.session.scalars(findings(study, False))}


def test_each_difference_is_found_and_a_newer_file_settles_it(site):
    study = opened()
    fine, no_code, timed_out, returned, absent, odd = (
        Person(site, study).go_to("finished") for _ in range(6)
    )
    unfinished, unknown = Person(site, study).go_to("task"), stranger()
    found = upload(
        study,
        demographic_row(fine, code=" done1234"),
        demographic_row(no_code, code="NOCODE"),
        demographic_row(timed_out, "TIMED-OUT", ""),
        demographic_row(returned, "RETURNED"),
        demographic_row(odd, "ON ICE"),
        demographic_row(unfinished),
        demographic_row(unknown),
    )
    people = no_code, timed_out, returned, absent, odd, unfinished, unknown
    kinds = "no_code", "timed_out", "finished_returned", "absent", "odd_status", "unfinished", "unknown"
    assert found == {person.submission: kind for person, kind in zip(people, kinds, strict=True)}
    assert no_code.submission not in upload(study, demographic_row(no_code, "APPROVED", "NOCODE"))


def test_returned_and_revoked_runs_are_withheld_and_still_owed(site):
    study = opened()
    kept, returned, revoked = (Person(site, study).go_to("finished") for _ in range(3))
    upload(
        study,
        demographic_row(kept, answers="31,DATA_EXPIRED,Peru"),
        demographic_row(returned, "RETURNED", answers="44,Male,Chad"),
        demographic_row(revoked, "APPROVED", answers="CONSENT_REVOKED,CONSENT_REVOKED,Mali"),
    )
    people = exported(study, "participants")
    assert people[
        ["prolific_pid", "demographic_age", "demographic_country_of_residence"]
    ].to_numpy().tolist() == [[kept.pid, 31, "Peru"]]
    assert (
        set(exported(study)["participant"])
        == set(exported(study, "events")["participant"]) | {"p0001"}
        == {"p0001"}
    )
    assert total_owed(study, rehearsal=False) == 36
    assert not [word for word in ("Chad", "Mali", "DATA_EXPIRED") if word in str(everything_stored())]


def test_older_export_undoes_no_status_finding_or_withholding(site, ada):
    study = opened()
    returned, revoked, no_code, late = (Person(site, study).go_to("finished") for _ in range(4))
    older = [demographic_row(each, "ACTIVE", "") for each in (returned, revoked, no_code)]
    found = upload(
        study,
        demographic_row(returned, "RETURNED"),
        demographic_row(revoked, answers="CONSENT REVOKED,DATA EXPIRED,"),
        demographic_row(no_code, code="NOCODE"),
        demographic_row(late),
    )
    assert upload(study, *older) == found and len(found) == 3
    assert (returned.run.prolific_status, returned.run.demographics) == ("RETURNED", {})
    upload(study, demographic_row(returned, "APPROVED"))  # which is how they get their base pay
    assert exported(study, "participants")["prolific_pid"].tolist() == [no_code.pid, late.pid]
    assert wording("Included") not in words(ada.get(page_of(study, "runs/1")))

    for number in 1, 2:
        ada.post(page_of(study, f"runs/{number}/keep-data"), {"reason": "wrote that it was a slip"})
    upload(study, demographic_row(returned, "RETURNED"))
    assert (returned.run.may_have_withdrawn, revoked.run.may_have_withdrawn) == (False, True)


def test_typing_consent_revoked_as_the_code_withholds_nothing():
    content = demographic_export(demographic_row(stranger(), code="consent revoked"))
    assert not read_demographics(content, "export.csv")[0].consent_revoked


def test_run_without_a_submission_id_becomes_payable(site):
    study = opened()
    other, typed = (
        Person(site, study).go_to("task"),
        Person(site, study, study="", submission="").go_to("finished"),
    )
    upload(study, demographic_row(other, "ACTIVE"), demographic_row(stranger(typed.pid)))
    assert (total_owed(study, rehearsal=False), typed.run.prolific_study_id) == (12, PROLIFIC_STUDY)


def test_returning_a_second_submission_does_not_withhold_the_run_of_the_first(site):
    person = Person(site, study := opened()).go_to("finished")
    second = stranger(person.pid)
    assert upload(study, demographic_row(second, "RETURNED"), demographic_row(person)) == {
        second.submission: "second"
    }
    assert len(exported(study)) == 3


def test_file_of_another_study_is_refused(site):
    Person(site, study := opened()).go_to("finished")
    with pytest.raises(PolyarmError, match="None of these submissions"):
        upload(study, demographic_row(stranger()))


CLEAN = demographic_export(demographic_row(stranger()), demographic_row(stranger(), "TIMED-OUT", ""))
ROWS = list(csv.reader(CLEAN.decode().splitlines()))


def saved(separator, encoding, time, decimal):
    text = io.StringIO()
    respelled = {"2025-03-04T10:25:00Z": time, "1500.5": f"1500{decimal}5"}
    csv.writer(text, delimiter=separator).writerows(
        [[respelled.get(cell, cell) for cell in row] for row in ROWS] + [[""] * 14]
    )
    return text.getvalue().encode(encoding)


def workbook():
    book, content = Workbook(), io.BytesIO()
    for row in [["Export"], [], *ROWS]:
        book.active.append([int(cell) if cell.isdigit() else cell for cell in row])
    book.save(content)
    return content.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        saved(";", "cp1252", "04.03.2025 10:25", ","),
        saved(";", "utf-8-sig", "04/03/2025 10:25", ","),
        saved(",", "cp1252", "3/4/25 10:25 AM", "."),
        saved("\t", "utf-16", "2025/3/4 10:25", "."),
        workbook(),
    ],
    ids=["German", "French", "American", "Japanese Unicode text", "xlsx"],
)
def test_file_saved_by_excel_reads_the_same(content):
    submissions = read_demographics(content, "export")
    assert submissions == read_demographics(CLEAN, "export")
    assert submissions[0].demographics == {
        "total_approvals": "12",
        "age": "31",
        "sex": "Female",
        "country_of_residence": "Côte d’Ivoire",
    }


def test_old_layout_is_read():
    header = (
        "session_id,participant_id,status,started_datetime,completed_date_time,time_taken,age,entered_code"
    )
    (found,) = read_demographics(f"{header}\n{'a' * 24},{'b' * 24},approved,,,60,29,XY12".encode(), "old.csv")
    assert (found.id, found.status, found.code, found.demographics) == (
        "a" * 24,
        "APPROVED",
        "XY12",
        {"age": "29"},
    )


def test_id_that_a_spreadsheet_made_a_number_is_named():
    content = demographic_export(demographic_row(stranger("5.61E+23")))
    with pytest.raises(PolyarmError, match=r'row 2: the participant ID is "5\.61E\+23".*spreadsheet'):
        read_demographics(content, "export.csv")


@pytest.mark.parametrize("code", ["DONE1234", "NOCODE"])
@pytest.mark.sqlite_suffices
def test_finisher_on_hold_is_listed_as_needing_a_decision_for_as_long_as_they_do(site, ada, code):
    person = Person(site, study := opened()).go_to("finished")
    ada.post(page_of(study, "runs/1/hold"))
    upload(study, demographic_row(person, code=code))
    page = words(ada.get(page_of(study, "reconcile")))
    assert "Decide on their page" in page and wording("They are on its approval list") not in page
    ada.post(page_of(study, "runs/1/accept"))
    assert "They are on its approval list" in words(ada.get(page_of(study, "reconcile")))


@pytest.mark.parametrize("is_marked_first", [True, False])
def test_someone_who_submits_after_their_batch_was_pasted_gets_on_a_later_list(site, ada, is_marked_first):
    late = Person(site, study := opened()).go_to("finished")
    ada.post(page_of(study, "payments"))
    if not is_marked_first:
        upload(study, demographic_row(late, code="NOCODE"))
        assert "mark the batch as taken and reconcile again" in words(ada.get(page_of(study, "reconcile")))
    ada.post(page_of(study, "payments/1/parts/1/mark/pasted"))
    upload(study, demographic_row(late, code="NOCODE"))
    assert "Record a batch. They are on its approval list." in words(ada.get(page_of(study, "reconcile")))
    ada.post(page_of(study, "payments"))
    files = [ada.get(page_of(study, f"payments/2/{name}")).text for name in ("approve.txt", "bonus.csv")]
    assert files == [late.pid, ""]


@pytest.mark.sqlite_suffices
def test_mistyped_id_is_listed_beside_the_submission_that_nobody_has(site, ada):
    other = Person(site, study := opened()).go_to("finished")
    typist, real = Person(site, study, study="", submission="").go_to("finished"), stranger()
    rows = demographic_row(other), demographic_row(real)
    assert sorted(upload(study, *rows).values()) == ["mistyped", "unknown"]
    ada.post(page_of(study, "runs/2/correct/id"), {"id": real.pid})
    assert upload(study, *rows) == {} and typist.run.session_id == real.submission

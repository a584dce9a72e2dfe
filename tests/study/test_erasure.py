import gzip
import io
import re
from datetime import timedelta
from types import SimpleNamespace
from zipfile import ZipFile

import pytest
from openpyxl import Workbook
from sqlalchemy import select

from polyarm.store.base import db, now
from polyarm.store.jobs import Job, JobFile
from polyarm.study.export import export_files
from polyarm.study.managing.copies import possible_copies
from polyarm.study.managing.erasure import delete_study, obstacle_to_deleting, withdraw
from polyarm.study.managing.exclusion import overrule
from polyarm.study.managing.runs import run_numbered
from polyarm.study.managing.sessions import add_session
from polyarm.study.managing.studies import close_study, open_study
from polyarm.study.paying.batches import record_batch
from polyarm.study.paying.holds import put_on_hold
from polyarm.study.paying.payments import set_bonus, total_owed
from tests.support.forms import Page
from tests.support.people import Person, new_id, page_of, words
from tests.support.prolific import demographic_export, demographic_row
from tests.support.studies import (
    LINK,
    QUESTIONS,
    everything_stored,
    exported,
    opened,
    pay_by_hand,
)


def store_report(study, rehearsal=False):
    db.session.add(
        job := Job(study_id=study.id, rehearsal=rehearsal, kind="report", options={}, status="done")
    )
    db.session.flush()
    db.session.add(JobFile(job_id=job.id, name="fits.csv", content=b"p0001"))
    db.session.commit()


def store_job(kind, files, **options):
    """Under Fit a file."""
    db.session.add(job := Job(rehearsal=False, kind=kind, options=options, status="done"))
    db.session.flush()
    db.session.add_all(JobFile(job_id=job.id, name=name, content=content) for name, content in files.items())
    db.session.commit()
    return job.id


def export_of(study, name):
    return b"".join(export_files(study, rehearsal=False)[name])


def test_withdrawing_asks_first_and_leaves_only_what_paying_needs(site, ada, config):
    study = opened(questions=QUESTIONS)
    leaver, stayer = Person(site, study).go_to("questions"), Person(site, study).go_to("questions")
    leaver.step(
        "questions", entered={"attention": "1", "hand": "1", "hours": "7", "strategy": "my secret plan"}
    )
    store_report(study)
    set_bonus(study, leaver.run, 50, "told me: my secret plan", "ada")
    overrule(study, leaver.run, "excluded", "see my secret plan", "ada")
    overrule(study, stayer.run, "excluded", f"shares a home with {leaver.pid.upper()}", "ada")
    upload = store_job("table", {"people.csv": export_of(study, "participants.csv")}, inputs=["people.csv"])
    config.file("polyarm-before-upgrade-from-0001.sqlite3").write_text("my secret plan")
    assert "Delete the data of p0001?" in words(ada.get(page_of(study, "runs/1/withdraw")))
    assert len(exported(study)) == 6
    Page(ada, page_of(study, "runs/1/withdraw")).press("Delete their data", {f"copy-{upload}": "delete"})
    stored = everything_stored()
    assert [table for table, rows in stored.items() if leaver.pid in str(rows).lower()] == ["person"]
    assert (len(stored["trial"]), len(stored["deal"]), stored["job_file"]) == (3, 3, [])
    assert exported(study, "participants")["prolific_pid"].tolist() == [stayer.pid]
    assert "my secret plan" not in str(stored)
    assert not any(b"my secret plan" in path.read_bytes() for path in config.data.iterdir())
    assert "ada" in (log := words(ada.get("/admin/log"))) and "withdrew p0001" in log


@pytest.mark.parametrize("yoked", [False, True])
def test_clearing_rehearsals_leaves_the_live_study_as_it_was(site, ada, yoked):
    study = opened(task={"yoked": yoked})
    Person(site, study).go_to("finished")
    before = everything_stored()
    Person(site, study, rehearsal=True).go_to("finished")
    record_batch(study, True, "ada")
    store_report(study, rehearsal=True)
    ada.post(page_of(study, "clear-rehearsals"))
    after, yoked_draws = everything_stored(), {"schedule", "deal"} if yoked else set()
    assert {table for table in after if after[table] != before[table]} - yoked_draws == {
        "series",
        "log_entry",
    }
    assert all(set(before[table]) <= set(after[table]) for table in yoked_draws)


def test_study_is_deleted_only_when_named_closed_and_paid(site, ada):
    study = opened()
    Person(site, study).go_to("finished")
    store_report(study)
    path, named = page_of(study, "delete"), {"retyped": study.name}
    assert "Nothing is deleted" in words(ada.post(path, {"retyped": "yes"}))
    assert "close it first" in words(ada.post(path, named))
    close_study(study, "ada")
    assert "still owes £0.12" in words(ada.post(path, named))
    record_batch(study, False, "ada")
    assert "not marked as taken by Prolific" in words(ada.post(path, named))
    ada.post(page_of(study, "payments/1/parts/1/mark/pasted"))
    upload = store_job("table", {"trials.csv": export_of(study, "trials.csv")}, inputs=["trials.csv"])
    Page(ada, path).press("Delete", named | {f"copy-{upload}": "delete"})
    assert {table for table, rows in everything_stored().items() if rows} - {"sent_form"} == {
        "account",
        "log_entry",
    }


@pytest.mark.parametrize("page", ["task", "finished"])
def test_withdrawn_person_does_not_return(site, ada, page):
    study = opened()
    leaver, other = Person(site, study).go_to(page), Person(site, study).go_to("finished")
    withdraw(study, leaver.run.person, "ada")
    second_try = SimpleNamespace(pid=leaver.pid, submission=new_id())
    export = demographic_export(
        demographic_row(leaver, "RETURNED"), demographic_row(second_try), demographic_row(other)
    )
    ada.post(page_of(study, "reconcile"), files={"file": export})
    assert [table for table, rows in everything_stored().items() if leaver.pid in str(rows)] == ["person"]
    assert Person(site, study, participant=leaver.pid).open_tab().json()["error"] == "taken_part"
    assert leaver.pid in ada.get(page_of(study, "blocklist.txt")).text
    assert ("approve it yourself" in words(ada.get(page_of(study, "payments")))) == (page == "finished")


def test_held_run_that_is_withdrawn_can_still_be_paid(site, ada):
    person = Person(site, study := opened()).go_to("finished")
    put_on_hold(study, person.run, "ada")
    withdraw(study, person.run.person, "ada")
    assert total_owed(study, rehearsal=False) == 0
    ada.post(page_of(study, "withdrawn/1/accept"))
    assert total_owed(study, rehearsal=False) == 12


def test_study_is_not_deleted_under_a_player_or_an_undecided_hold(site, ada):
    study = opened()
    player, held = Person(site, study).go_to("task"), Person(site, study).go_to("finished")
    put_on_hold(study, held.run, "ada")
    close_study(study, "ada")
    assert "still playing" in obstacle_to_deleting(study)
    player.run.last_seen_at = now() - timedelta(hours=1)
    db.session.commit()
    assert "pay on hold" in words(ada.post(page_of(study, "delete"), {"retyped": study.name}))
    ada.post(page_of(study, "runs/2/refuse"))
    assert obstacle_to_deleting(study) == ""


def two_sessions(**changes):
    first = opened(questions=QUESTIONS[3:], **changes)
    open_study(second := add_session(first, f"{first.name}-2", "crossover", "ada"), "ada")
    return first, second


def write_diary(site, study, participant, diary):
    person = Person(site, study, participant=participant).go_to("questions")
    person.step("questions", entered={"strategy": diary})
    return person


def test_withdrawal_is_of_all_sessions_and_keeps_the_person_out_of_those_to_come(site, ada):
    first, second = two_sessions()
    open_study(third := add_session(first, "third", "same", "ada"), "ada")
    leaver, stayer = new_id(), new_id()
    for study in first, second:
        write_diary(site, study, leaver, "my secret"), write_diary(site, study, stayer, "nothing much")
    overrule(second, run_numbered(second, False, 2), "excluded", "twin of p0001", "ada")
    store_report(second)
    page = Page(ada, page_of(first, "runs/1/withdraw"))
    assert f"Their run in {second.name}, with its answers and 3 trials" in words(page)
    assert "The data of p0001 is deleted from all sessions" in words(
        page.press("Delete their data from all sessions")
    )
    for study in first, second:
        assert set(exported(study, for_publication=True)["participant"]) == {"p0002"}
        assert total_owed(study, rehearsal=False) == 24
    stored = everything_stored()
    assert stored["job"] == [] and "my secret" not in str(stored) and "twin of" not in str(stored)
    assert Person(site, third, participant=leaver).open_tab().json()["error"] == "not_invited"


@pytest.mark.parametrize("goes", ["their run", "the study"])
def test_later_session_still_crosses_over_when_the_earlier_data_is_deleted(site, ada, goes):
    first, second = two_sessions(conditions={"a": {}, "b": {}, "c": {}}, pay={"bonus_max": 0})
    open_study(third := add_session(first, "third", "crossover", "ada"), "ada")
    pid = new_id()
    had = {write_diary(site, study, pid, "a diary").run.condition for study in (first, second)}
    if goes == "their run":
        page = Page(ada, page_of(first, "runs/1/withdraw")).press(f"Delete only their run in {first.name}")
        assert "Their other sessions stay" in words(page)
    else:
        close_study(first, "ada"), delete_study(first, "ada")
    assert len(everything_stored()["run"]) == 1
    assert {Person(site, third, participant=pid).go_to("task").run.condition} == {"a", "b", "c"} - had


@pytest.mark.sqlite_suffices
def test_person_of_a_deleted_session_can_be_withdrawn_and_goes_with_the_last_session(site, ada):
    first, second = two_sessions(pay={"bonus_max": 0})
    leaver, other = (write_diary(site, first, new_id(), "a diary") for _ in range(2))
    close_study(first, "ada"), delete_study(first, "ada")
    assert page_of(second, "runs/1/withdraw") in ada.get(page_of(second, "sessions")).text
    Page(ada, page_of(second, "runs/1/withdraw")).press("Delete their data")
    assert [person.pid in str(everything_stored()) for person in (leaver, other)] == [False, True]
    close_study(second, "ada"), delete_study(second, "ada")
    assert {table for table, rows in everything_stored().items() if rows} == {"account", "log_entry"}


@pytest.mark.parametrize("order", ["paid first", "withdrawn first"])
def test_code_of_a_withdrawn_patient_is_kept_only_until_they_are_paid(site, ada, config, order):
    study = opened(enrolment=LINK)
    patient = Person(site, study, participant="MDD017").go_to("finished")
    steps = [
        lambda: ada.post(page_of(study, "bonuses"), {"paid": "12:1", "sure": "yes"}),
        lambda: ada.post(page_of(study, "runs/1/withdraw")),
    ]
    steps[order != "paid first"]()
    assert "MDD017" in words(ada.get(page_of(study, "bonuses")))
    if order == "withdrawn first":
        ada.post(
            page_of(study, "withdrawn/1/pay"), {"due": "0.20", "paid": "0.08", "reason": "cash to MDD017"}
        )
        assert "Have you paid" in words(ada.post(page_of(study, "bonuses"), {"paid": "12:1"}))
    steps[order == "paid first"]()
    assert "deleted £0.12" in words(ada.get(page_of(study, "bonuses")))
    assert "mdd017" not in str(everything_stored()).lower()
    assert not any(b"mdd017" in path.read_bytes().lower() for path in config.data.iterdir())
    assert patient.open_tab().json()["page"] == "consent"


def workbook_with(cell):
    book = Workbook()
    book.create_sheet("people").append(["id", cell])
    book.save(content := io.BytesIO())
    return content.getvalue()


def zipped(name, content):
    with ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr(name, content)
    return packed.getvalue()


@pytest.mark.parametrize(
    ("code", "name", "content", "is_listed"),
    [
        ("S7", "a.tsv", b"participant_id\tchoice\nsub-p0001\t1\n", True),
        ("S7", "a.csv", b"who,choice\ns7,1\n", True),
        ("S7", "S7_session1.csv", b"choice,reward\n1,1\n", True),
        ("48213", "a.csv.gz", gzip.compress(b"who;choice\n48213;1\n"), True),
        ("0048213", "a.xlsx", workbook_with(48213), True),
        ("MDD 017", "a.zip", zipped("deep/in/a.xlsx", workbook_with("mdd 017")), True),
        ("Zoë", "a.csv", "who,choice\nZoe\u0308,1\n".encode("utf-16"), True),
        ("Zoë", "a.csv", "who,city\nZoë,Besançon\nChloé,Orléans\n".encode("cp1252"), True),
        ("S7", "a.csv.gz", gzip.compress(b"who,choice\nS8,1\n")[:-9], True),
        ("S7", "a.csv", b"who,choice\nS70,1\nAS7,2\np00012,1\n", False),
        ("S7", "a.xlsx", workbook_with("S8"), False),
    ],
    ids=lambda value: "content" if isinstance(value, bytes) else None,
)
@pytest.mark.sqlite_suffices
def test_upload_that_names_the_person_or_cannot_be_searched_is_listed(site, code, name, content, is_listed):
    study = opened(enrolment=LINK)
    person = Person(site, study, participant=code).go_to("consent").run.person
    upload = store_job("table", {name: content}, inputs=[name])
    store_job("upload", {}, upload=upload)
    assert [bool(copy.why) for copy in possible_copies([person])] == [is_listed] * 2


def test_only_the_uploads_and_results_that_the_experimenter_ticks_are_deleted(site, ada, grace, no_processes):
    study = opened()
    Person(site, study).go_to("finished")
    ada.post("/admin/uploads", files={"file": ("ours.csv", export_of(study, "trials.csv"))})
    grace.post("/admin/uploads", files={"file": ("hers.csv", b"participant,choice,reward\np0001,1,1\n")})
    ours, hers = db.session.scalars(select(Job.id).filter_by(kind="table").order_by(Job.id))
    cut_off = store_job("table", {"big.csv//1": b"the second half"}, inputs=["big.csv"])
    renamed, unrelated = (store_job("upload", {"fits.csv": b"s1,0.3"}, inputs=["x"], upload=99) for _ in "12")

    page = Page(ada, page_of(study, "runs/1/withdraw"))
    assert re.search(r"“hers.csv”, by grace, [^“]+ hers.csv mentions p0001\. p0001,1,1", words(page))
    assert "big.csv was cut off" in words(page)
    page = page.press("Delete their data", {f"copy-{ours}": "delete"})
    assert "Say of each upload" in words(page) and len(exported(study)) == 3
    answers = {f"copy-{hers}": "keep", f"copy-{cut_off}": "delete", "also": renamed}
    assert "deleted: 3. Listed, and kept as you chose: 1." in words(page.press("Delete their data", answers))
    left = db.session.scalars(select(Job).order_by(Job.id)).all()
    assert [(job.kind, job.id if job.kind != "reading" else job.options["upload"]) for job in left] == [
        ("table", hers),
        ("reading", hers),
        ("upload", unrelated),
    ]


def test_hold_on_someone_who_was_paid_and_withdrew_does_not_keep_the_study(site, ada):
    person = Person(site, study := opened(enrolment=LINK), participant="A17").go_to("finished")
    pay_by_hand(study), put_on_hold(study, person.run, "ada")
    withdraw(study, person.run.person, "ada"), close_study(study, "ada")
    assert obstacle_to_deleting(study) == ""


def test_tick_of_someone_whose_id_is_forgotten_is_not_taken_back(site, ada):
    person = Person(site, study := opened(enrolment=LINK), participant="A17").go_to("finished")
    pay_by_hand(study)
    stale = Page(ada, page_of(study, "bonuses"))
    withdraw(study, person.run.person, "ada")
    stale.press("The ticked were not paid after all", {"line": "1"})
    assert total_owed(study, False) == 0


def test_forgetting_the_code_7_leaves_the_reasons_of_other_studies(site, ada):
    other = Person(site, theirs := opened()).go_to("finished")
    overrule(theirs, other.run, "excluded", "fell asleep in block 7", "grace")
    Person(site, ours := opened(enrolment=LINK), participant="7").go_to("task")
    ada.post(page_of(ours, "runs/1/discard"))
    assert len(everything_stored()["run"]) == 1 and other.run.overrule_reason == "fell asleep in block 7"

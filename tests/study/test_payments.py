from concurrent.futures import ThreadPoolExecutor

import pytest
from click.testing import CliRunner

from polyarm.cli import main
from polyarm.cli import pay as pay_command
from polyarm.errors import PolyarmError
from polyarm.store.base import db
from polyarm.store.engine import connected
from polyarm.store.ledger import Delivery
from polyarm.study.managing.erasure import withdraw
from polyarm.study.managing.exclusion import overrule
from polyarm.study.managing.studies import find_study
from polyarm.study.paying.batches import all_batches, batch_files, declare, parts_of, record_batch
from polyarm.study.paying.holds import accept
from polyarm.study.paying.payments import set_bonus, total_owed
from tests.support.forms import Page
from tests.support.people import Person, page_of, words
from tests.support.prolific import demographic_export, demographic_row
from tests.support.studies import exported, opened
from tests.support.wording import wording


def pay(study, rehearsal=False):
    number = record_batch(study, rehearsal, "ada")
    files = batch_files(parts_of(study, rehearsal, number)) if number else {}
    return {name: content.decode() for name, content in files.items()}


def test_later_batch_holds_only_what_is_still_owed_and_the_earlier_stays_the_same(site):
    study = opened()
    early, late = Person(site, study).go_to("finished"), Person(site, study).go_to("task")
    first = pay(study)
    assert first == {"bonus.csv": f"{early.pid},0.12\n", "approve.txt": early.pid}
    assert pay(study) == {}
    late.go_to("finished")
    assert pay(study) == {"bonus.csv": f"{late.pid},0.12\n", "approve.txt": late.pid}
    assert batch_files(parts_of(study, False, 1))["bonus.csv"].decode() == first["bonus.csv"]
    assert (
        batch_files(parts_of(study, False, 1), by_submission=True)["bonus.csv"]
        == f"{early.submission},0.12\n".encode()
    )


@pytest.mark.sqlite_suffices
def test_finisher_without_a_bonus_or_excluded_is_still_approved(site):
    study = opened(task={"time_limit_s": 1})
    person = Person(site, study).go_to("task")
    for _ in range(3):
        person.play(None)
    overrule(study, person.run, "excluded", "asleep", "ada")
    assert pay(study) == {"bonus.csv": "", "approve.txt": person.pid}


def test_rehearsals_and_exports_change_no_live_payment(site):
    study = opened()
    bot, person = Person(site, study, rehearsal=True).go_to("finished"), Person(site, study).go_to("finished")
    exported(study, "participants")
    assert pay(study, rehearsal=True)["approve.txt"] == bot.pid
    assert pay(study)["approve.txt"] == person.pid


@pytest.mark.sqlite_suffices
def test_files_split_by_prolific_study_and_by_size(site, monkeypatch):
    monkeypatch.setattr("polyarm.study.paying.batches.BONUS_LINES", 2)
    study = opened()
    a, other, b, c = (Person(site, study, study=feeder * 24).go_to("finished").pid for feeder in "abaa")
    assert pay(study) == {
        "bonus.csv": f"{a},0.12\n{b},0.12\n",
        "bonus-2.csv": f"{other},0.12\n",
        "bonus-3.csv": f"{c},0.12\n",
        "approve.txt": f"{a},{b},{c}",
        "approve-2.txt": other,
    }


def test_setting_a_bonus_twice_pays_once_and_counts_toward_a_late_finish(site):
    person = Person(site, study := opened()).go_to("task")
    for _ in range(2):
        set_bonus(study, person.run, 5, "it froze", "ada")
    assert pay(study) == {"bonus.csv": f"{person.pid},0.05\n", "approve.txt": ""}
    set_bonus(study, person.run, 5, "it froze", "ada")
    declare(study, parts_of(study, False, 1)[0], Delivery.PASTED, "ada")
    person.go_to("finished")
    assert pay(study) == {"bonus.csv": f"{person.pid},0.07\n", "approve.txt": person.pid}
    with pytest.raises(PolyarmError, match=r"from £0\.12"):
        set_bonus(study, person.run, 11, "less", "ada")


def test_run_on_hold_is_paid_once_accepted_and_a_person_only_once(site):
    study = opened(pay={"currency": "USD"})
    first = Person(site, study, submission="preview00001").go_to("finished")
    second = Person(site, study, participant=first.pid, submission="preview00002").go_to("finished")
    assert pay(study) == {}
    accept(study, first.run, "ada")
    with pytest.raises(PolyarmError, match="same Prolific ID"):
        accept(study, second.run, "ada")
    assert pay(study)["bonus.csv"] == f"{first.pid},0.12\n"


def test_doubted_run_is_not_paid_until_accepted(site, ada):
    person = Person(site, study := opened()).go_to("finished")
    ada.post(page_of(study, "runs/1/hold"))
    ada.post(page_of(study, "reconcile"), files={"file": demographic_export(demographic_row(person))})
    assert (person.run.prolific_status, pay(study)) == ("AWAITING REVIEW", {})
    ada.post(page_of(study, "runs/1/accept"))
    assert pay(study)["bonus.csv"] == f"{person.pid},0.12\n"


@pytest.mark.sqlite_suffices
def test_batch_page_shows_each_part(site, ada, monkeypatch):
    monkeypatch.setattr("polyarm.study.paying.batches.BONUS_LINES", 1)
    study = opened()
    first, second, other = (Person(site, study, study=feeder * 24).go_to("finished").pid for feeder in "aab")
    ada.post(page_of(study, "payments"))
    pages = [words(ada.get(page_of(study, f"payments/1?part={part}"))) for part in (1, 2, 3)]
    assert [[pid for pid in (first, second, other) if pid in page] for page in pages] == [
        [first],
        [second],
        [other],
    ]
    assert ada.get(page_of(study, "payments/1/approve.txt")).text == f"{first},{second}"


def test_withdrawing_cancels_no_pay_and_gives_no_second_run(site):
    person = Person(site, study := opened()).go_to("finished")
    withdraw(study, person.run.person, "ada")
    assert total_owed(study, rehearsal=False) == 12
    assert person.open_tab().json()["error"] == "not_invited"
    assert pay(study) == {"bonus.csv": f"{person.pid},0.12\n", "approve.txt": person.pid}


def test_paying_from_several_tabs_at_once_pays_each_once(site, config):
    study = opened()
    name, people = study.name, [Person(site, study).go_to("finished") for _ in range(3)]

    def in_a_tab(_):
        with connected(config):
            return pay(find_study(name)).get("bonus.csv", "")

    with ThreadPoolExecutor(6) as tabs:
        assert "".join(tabs.map(in_a_tab, range(6))) == "".join(f"{person.pid},0.12\n" for person in people)


@pytest.mark.sqlite_suffices
def test_command_leaves_no_old_file_to_be_pasted_again(site, config, tmp_path):
    study = opened()
    person, _ = (Person(site, study, study=feeder * 24).go_to("finished") for feeder in "ab")

    def run(*options):
        result = CliRunner(env=config.environment()).invoke(
            main, ["pay", study.name, "--out", f"{tmp_path}/out", *options]
        )
        assert result.exit_code == 0, result.output
        return {path.name: path.read_text() for path in (tmp_path / "out").iterdir()}

    first = run()
    assert (first["bonus.csv"], len(first)) == (f"{person.pid},0.12\n", 4)
    assert run() == {"bonus.csv": "", "approve.txt": ""}
    assert run("--batch", "1") == first


@pytest.mark.sqlite_suffices
def test_command_that_ran_beside_another_leaves_its_files(site, config, tmp_path, monkeypatch):
    person = Person(site, study := opened()).go_to("finished")
    command, fingerprint = ["pay", study.name, "--out", str(tmp_path / "out")], pay_command._fingerprint

    def let_the_other_finish(folder):
        monkeypatch.setattr(pay_command, "_fingerprint", fingerprint)
        seen = fingerprint(folder)
        CliRunner(env=config.environment()).invoke(main, command)
        return seen

    monkeypatch.setattr(pay_command, "_fingerprint", let_the_other_finish)
    assert "Its files stay" in CliRunner(env=config.environment()).invoke(main, command).output
    assert (tmp_path / "out/bonus.csv").read_text() == f"{person.pid},0.12\n"


def test_only_those_whom_prolific_can_approve_in_bulk_are_on_the_list(site, ada):
    study = opened()
    statuses = "AWAITING REVIEW", "REJECTED", "TIMED-OUT", "RETURNED", "AWAITING REVIEW"
    people = [Person(site, study).go_to("finished") for _ in statuses]
    ada.post(
        page_of(study, "reconcile"),
        files={"file": demographic_export(*map(demographic_row, people, statuses))},
    )
    files = pay(study)
    assert (files["approve.txt"], files["bonus.csv"].count(",0.12")) == (
        f"{people[0].pid},{people[4].pid}",
        5,
    )
    ada.post(
        page_of(study, "reconcile"),
        files={"file": demographic_export(demographic_row(people[4], "REJECTED"))},
    )
    assert ada.get(page_of(study, "payments/1/approve.txt")).text == people[0].pid


@pytest.mark.parametrize(("answer", "owed_later"), [("correct", 12), ("mark/pasted", 0)])
def test_batch_to_paste_gives_no_list_with_a_held_run_until_told_what_became_of_it(
    site, ada, answer, owed_later
):
    study = opened()
    held, other = (Person(site, study).go_to("finished") for _ in range(2))
    pay(study)
    assert "already in batch 1" in words(ada.post(page_of(study, "runs/1/hold")))
    assert (
        held.pid
        not in ada.get(page_of(study, "payments/1")).text
        + ada.get(page_of(study, "payments/1/bonus.csv")).text
    )
    ada.post(page_of(study, f"payments/1/parts/1/{answer}"))
    assert (held.pid in ada.get(page_of(study, "payments/1/bonus.csv")).text) == (not owed_later)
    assert ada.get(page_of(study, "payments/1/approve.txt")).text == other.pid
    ada.post(page_of(study, "runs/1/accept"))
    assert total_owed(study, rehearsal=False) == owed_later


def test_cancelled_batch_has_no_files_and_its_people_enter_the_next(site, ada):
    Person(site, study := opened()).go_to("finished")
    first = pay(study)
    assert "Its bonuses are owed again" in words(ada.post(page_of(study, "payments/1/parts/1/cancel")))
    assert ada.get(page_of(study, "payments/1/bonus.csv")).status_code == 404
    assert pay(study) == first


@pytest.mark.sqlite_suffices
def test_amount_is_added_to_the_bonus_after_a_second_look_and_can_be_taken_back(site, ada):
    person = Person(site, study := opened()).go_to("finished")
    slip = ada.post(page_of(study, "runs/1"), {"amount": "80", "reason": "it froze"})
    assert "If you meant £0.80" in words(slip) and person.run.due_pennies == 12
    look = ada.post(page_of(study, "runs/1"), {"amount": "3,00", "reason": "base pay"})
    assert "Whole bonus £3.12" in words(look) and wording("I do mean") not in words(look)
    saved = Page(ada, look).press("Add £3.00")
    assert total_owed(study, rehearsal=False) == 312
    assert "ada set the bonus of p0001 to £3.12" in words(Page(ada, slip).press("Add £80.00"))
    saved.press("Take back the £3.00 that was added")
    assert total_owed(study, rehearsal=False) == 12


def test_second_click_gets_the_answer_of_the_first(site, ada):
    Person(site, study := opened()).go_to("finished")
    for path, button, fields, answer in [
        (page_of(study, "payments"), "Record a batch to paste", {}, "Batch 1 is recorded"),
        (page_of(study, "runs/1/withdraw"), "Delete their data", {}, "The data of p0001 is deleted"),
        ("/admin/new", "Make the study", {"name": "gems", "start": "preset:restless"}, "The study is made"),
        ("/admin/studies/gems/live/delete", "Delete", {"retyped": "gems"}, "gems is deleted"),
    ]:
        page = Page(ada, path)
        ada.client.post(path, data=page.fields(button) | fields)
        assert words(page.press(button, fields)).count(answer) == 1


@pytest.mark.sqlite_suffices
def test_rehearsals_batch_is_called_practice(site, ada):
    Person(site, study := opened(), rehearsal=True).go_to("finished")
    page = words(ada.post(page_of(study, "payments", "rehearsal")))
    assert "Give none of it to Prolific" in page and wording("Paste") not in page


@pytest.mark.parametrize("colleague", ["leaves one out", "cancels and records anew"])
def test_list_pasted_from_a_stale_page_is_recorded_as_it_was_pasted(site, ada, grace, colleague):
    study = opened()
    first, second = (Person(site, study).go_to("finished") for _ in range(2))
    pay(study)
    stale = Page(ada, page_of(study, "payments/1"))
    if colleague == "leaves one out":
        grace.post(page_of(study, "payments/1/parts/1/correct"), {"line": "1"})
    else:
        grace.post(page_of(study, "payments/1/parts/1/cancel"))
        pay(study)
    fresh = stale.press("Prolific has taken them")
    assert "Nothing is done" in words(fresh) and "UTC, grace" in words(fresh)
    fresh = fresh.press("Prolific has paid those ticked", {"person": [first.pid, second.pid]})
    if colleague == "leaves one out":
        fresh.press("Prolific has taken them")
        accept(study, first.run, "ada")
    assert [each.run.entered_pennies for each in (first, second)] == [12, 12]
    assert pay(study)["bonus.csv"] == ""  # what is left is to approve them
    to_paste = [each for each in db.session.scalars(all_batches(study, False)) if each.delivery == "file"]
    assert sum(each.pennies for each in to_paste) == 0


@pytest.mark.sqlite_suffices
def test_batch_of_approvals_alone_can_be_closed(site, ada):
    Person(site, study := opened(pay={"bonus_max": 0})).go_to("finished")
    page = Page(ada, page_of(study, "payments")).press("Record a batch to paste")
    assert "Batch 1 is pasted into Prolific" in words(page.press("Prolific has taken the approvals"))

"""What came between a backup and its restore."""

from contextlib import contextmanager
from datetime import timedelta

import pytest
from click.testing import CliRunner

from polyarm import accounts
from polyarm.cli import main
from polyarm.config import WITHDRAWALS_FILE, Config
from polyarm.store.backup import back_up
from polyarm.store.base import db, now
from polyarm.store.engine import connected
from polyarm.study.managing.erasure import (
    delete_study,
    discard,
    obstacle_to_deleting,
    withdraw,
    withdraw_from_session,
)
from polyarm.study.managing.people import person_with_id
from polyarm.study.managing.runs import participant_ids
from polyarm.study.managing.sessions import add_session
from polyarm.study.managing.studies import close_study, find_study, open_study
from polyarm.study.paying.batches import batch_files, parts_of, record_batch
from polyarm.study.paying.on_word import correct_pay
from polyarm.study.paying.payments import set_bonus, total_owed
from polyarm.study.paying.restored import add_finisher, end_restore, unchecked
from polyarm.study.taking_part.supervised import Start, start_run
from polyarm.web import create_app
from tests.support.forms import Page
from tests.support.people import Experimenter, Person, page_of, words
from tests.support.prolific import TOKEN, demographic_export, demographic_row
from tests.support.studies import LINK, everything_stored, exported, opened, pay_and_delete, pay_by_hand
from tests.support.wording import wording


@pytest.fixture
def restored(site, config, tmp_path, request):
    """Restores the backup, into a database of the same kind."""

    @contextmanager
    def restore(name, *options, folder="new"):
        url = config.database_url and request.getfixturevalue("postgres").new_database()
        new = Config(tmp_path / folder, url, prolific_token=TOKEN, prolific_url=config.prolific_url)
        command = ["restore", str(tmp_path / "backup"), *map(str, options)]
        restore.output = CliRunner(env=new.environment()).invoke(main, command).output
        with connected(new):
            yield (new_site := create_app(new)), find_study(name), Experimenter(new_site).join("ida")
            with new_site.app_context():
                db.engine.dispose()

    return restore


def next_files(study):
    return {
        name: text.decode()
        for name, text in batch_files(parts_of(study, False, record_batch(study, False, "ida"))).items()
    }


def fields_for(study, answers):
    """The fields of the checks, from each ID's answer and whole bonus."""
    ids = {pid: person_with_id(study, False, pid).id for pid in answers}
    return {f"person-{ids[pid]}": answer for pid, (answer, _) in answers.items()} | {
        f"due-{ids[pid]}": due for pid, (_, due) in answers.items()
    }


def test_finishers_whom_the_backup_lacks_are_approved_and_given_their_bonus_once(
    site, ada, restored, tmp_path, monkeypatch
):
    study = opened()
    made_at = now() - timedelta(days=2)
    monkeypatch.setattr("polyarm.store.backup.now", lambda: made_at)
    back_up(db.engine, tmp_path / "backup")
    paid, unpaid, quitter, decliner = (Person(site, study).go_to("finished") for _ in range(4))
    export = demographic_export(
        *map(demographic_row, (paid, unpaid)),
        demographic_row(quitter, "TIMED-OUT", ""),
        demographic_row(decliner, code="NOCONSENT"),
    )
    with restored(study.name) as (site, study, ida):
        for path in "", "runs", "design":
            assert f"from a backup of {made_at:%Y-%m-%d %H:%M} UTC" in words(ida.get(page_of(study, path)))
        findings = words(ida.post(page_of(study, "reconcile"), files={"file": export}))
        assert [each for each in (paid, unpaid, quitter, decliner) if each.pid in findings] == [decliner]
        assert "whose runs were lost: 3" in findings
        assert Person(site, study, participant=paid.pid).open_tab().json()["error"] == "taken_part"
        close_study(study, "ida")
        assert "was restored" in obstacle_to_deleting(study)
        page = Page(ida, page_of(study, "restored"))
        assert wording("Finish the checks") not in page.buttons
        answers = fields_for(
            study,
            {paid.pid: ("paid", "0.12"), unpaid.pid: ("unpaid", "0,40"), quitter.pid: ("unfinished", "")},
        )
        page = page.press("Save my answers", answers)
        assert wording("restored from") not in words(page.press("Finish the checks"))
        files = next_files(study)
        assert files["bonus.csv"] == f"{unpaid.pid},0.40\n"
        assert set(files["approve.txt"].split(",")) == {paid.pid, unpaid.pid}


def test_all_were_paid_does_not_mark_someone_who_finished_while_the_page_was_open(
    site, ada, restored, tmp_path
):
    Person(site, study := opened()).go_to("finished")
    back_up(db.engine, tmp_path / "backup")
    with restored(study.name) as (site, study, ida):
        page = Page(ida, page_of(study, "restored"))
        late = Person(site, study).go_to("finished")
        page = page.press("All were paid")
        assert "Nothing is done" in words(page) and late.pid in words(page)
        page.press("Save my answers", fields_for(study, {late.pid: ("unpaid", "")}))
        assert next_files(study)["bonus.csv"] == f"{late.pid},0.12\n"


def test_someone_who_was_paid_after_the_backup_and_plays_again_is_not_paid_again(
    site, ada, prolific, restored, tmp_path, monkeypatch
):
    monkeypatch.setattr("polyarm.study.paying.transfers.LANDING", timedelta(0))
    study = opened()
    back_up(db.engine, tmp_path / "backup")
    prolific.add(first := Person(site, study).go_to("finished"), "APPROVED")
    prolific.submissions[first.submission]["bonus_payments"].append(12.0)
    with restored(study.name) as (site, study, ida):
        prolific.add(Person(site, study, participant=first.pid).go_to("finished"))
        prolific.add(newcomer := Person(site, study).go_to("finished"))
        assert record_batch(study, False, "ida") is None
        ida.post(page_of(study, "restored/api"))
        assert next_files(study)["bonus.csv"] == f"{newcomer.pid},0.12\n"


@pytest.mark.sqlite_suffices
def test_no_pseudonym_is_given_again_however_often_a_backup_is_restored(
    site, ada, restored, tmp_path, monkeypatch
):
    name = (study := opened()).name
    back_up(db.engine, tmp_path / "backup")
    given = [Person(site, study).go_to("consent").run.pseudonym for _ in range(3)]
    for minutes in 0, 1:
        monkeypatch.setattr(
            "polyarm.study.paying.restored.now", lambda m=minutes: now() + timedelta(minutes=m)
        )
        with restored(name, "--nothing-paid-since", folder=f"new-{minutes}") as (site, study, _):
            given += [Person(site, study).go_to("consent").run.pseudonym for _ in range(3)]
    assert len(set(given)) == 9 and int(given[3][1:]) > 10_000


@pytest.mark.parametrize("has_the_list", [True, False])
@pytest.mark.sqlite_suffices
def test_removed_account_is_removed_again_or_else_named(ada, grace, config, restored, tmp_path, has_the_list):
    name = opened().name
    back_up(db.engine, tmp_path / "backup")
    accounts.remove_account("grace", "ada")
    with restored(name, *["--withdrawals", config.file(WITHDRAWALS_FILE)] * has_the_list) as (site, _, _):
        assert ("grace" in [each.name for each in accounts.all_accounts()]) != has_the_list
        assert ("removed again: grace" if has_the_list else "had then: ada, grace") in restored.output
        old_browser = Experimenter(site)
        old_browser.client.cookies = grace.client.cookies
        assert old_browser.get("/admin/").url.path == "/admin/sign-in"


def test_checks_list_those_who_were_under_way_and_the_batches_that_were_open(site, ada, restored, tmp_path):
    study = opened()
    Person(site, study).go_to("finished")
    record_batch(study, False, "ada")
    finisher, quitter = (Person(site, study).go_to("task") for _ in range(2))
    back_up(db.engine, tmp_path / "backup")
    with restored(study.name) as (site, study, ida):
        page = Page(ida, page_of(study, "restored"))
        assert "Batch 1 , with £0.12, is perhaps paid" in words(page) and quitter.pid in words(page)
        answers = fields_for(study, {finisher.pid: ("unpaid", "0.30")}) | {"none-finished": "on"}
        assert wording("Finish the checks") not in page.press("Save my answers", answers).buttons
        assert "not checked yet" in words(ida.post(page_of(study, "restored/end")))
        ida.post(page_of(study, "payments/1/parts/1/mark/pasted"))
        assert "Nobody in the backup is left to check" in words(ida.get(page_of(study, "restored")))
        assert next_files(study) == {"bonus.csv": f"{finisher.pid},0.30\n", "approve.txt": finisher.pid}


@pytest.mark.parametrize("answer", ["paid", "unpaid"])
def test_lost_persons_bonus_of_80_is_queried_and_can_be_corrected(site, ada, restored, tmp_path, answer):
    study = opened()
    back_up(db.engine, tmp_path / "backup")
    late = Person(site, study).go_to("finished")
    with restored(study.name) as (site, study, ida):
        ida.post(page_of(study, "reconcile"), files={"file": demographic_export(demographic_row(late))})
        slip = fields_for(study, {late.pid: (answer, "80")})
        page = Page(ida, page_of(study, "restored")).press("Save my answers", slip)
        assert "£80.00 as the bonus" in words(page)
        page.press("Save my answers", {"large": "on"})
        assert page_of(study, "withdrawn/1/pay") in ida.get(page_of(study, "payments")).text
        right = {"due": "0.80", "paid": "0.80" if answer == "paid" else "0", "reason": "a slip"}
        Page(ida, page_of(study, "withdrawn/1/pay")).press("Save the correction", right)
        assert next_files(study)["bonus.csv"] == ("" if answer == "paid" else f"{late.pid},0.80\n")
        assert "ida" in (log := words(ida.get("/admin/log"))) and "to £0.80" in log


@pytest.mark.parametrize("other_study", ["elsewhere", "a copy here", "a copy elsewhere"])
@pytest.mark.sqlite_suffices
def test_another_studys_export_is_refused_though_one_person_did_both(
    site, ada, restored, tmp_path, other_study
):
    both = Person(site, study := opened()).go_to("finished")
    theirs = [Person(site, other := opened(), participant=both.pid), Person(site, other)]
    if other_study == "a copy here":
        theirs = [theirs[1].go_to("finished")]
    code = "OTHER999" if other_study == "elsewhere" else "DONE1234"
    export = demographic_export(*(demographic_row(person, code=code) for person in theirs))
    back_up(db.engine, tmp_path / "backup")
    with restored(study.name) as (site, study, ida):
        assert "of the right Prolific study" in words(
            ida.post(page_of(study, "reconcile"), files={"file": export})
        )
        assert participant_ids(study) == [both.pid]


@pytest.mark.sqlite_suffices
def test_stranger_who_was_taken_for_lost_is_forgotten_and_can_take_part(site, ada, restored, tmp_path):
    stranger = Person(site, study := opened())
    back_up(db.engine, tmp_path / "backup")
    with restored(study.name) as (site, study, ida):
        ida.post(page_of(study, "reconcile"), files={"file": demographic_export(demographic_row(stranger))})
        assert participant_ids(study) == [stranger.pid]
        ida.post(page_of(study, "restored"), fields_for(study, {stranger.pid: ("stranger", "")}))
        assert stranger.pid not in str(everything_stored())
        assert Person(site, study, participant=stranger.pid).open_tab().is_success


@pytest.mark.parametrize("is_given_later", [False, True])
def test_deletions_are_repeated_and_a_deleted_study_comes_back_closed_and_named(
    site, ada, config, restored, tmp_path, is_given_later
):
    first, gone = opened(enrolment=LINK), opened(pay={"bonus_max": 0})
    open_study(second := add_session(first, "again", "same", "ada"), "ada")
    leaver, _, mistake = (
        Person(site, study, participant=code).go_to("finished")
        for study, code in [(first, "MDD017"), (second, "MDD017"), (first, "HC002")]
    )
    Person(site, gone).go_to("finished")
    back_up(db.engine, tmp_path / "backup")
    name, gone_name = first.name, gone.name
    withdraw(first, leaver.run.person, "ada"), discard(first, mistake.run, "ada")
    close_study(gone, "ada"), delete_study(gone, "ada")
    listed = config.file(WITHDRAWALS_FILE)
    with restored(name, *["--withdrawals", listed] * (not is_given_later)) as (site, first, ida):
        page = Page(ida, page_of(first, "restored"))
        if is_given_later:
            assert "Whoever withdrew after the backup is back" in words(page)
            page = page.press("Repeat its deletions", files={"file": listed.read_bytes()})
        assert "withdrawn or discarded after the backup: 2." in words(page)
        assert exported(first).empty and exported(find_study("again")).empty
        gone = find_study(gone_name)
        assert gone.status == "closed"
        assert "had been deleted, and came back" in words(ida.get(page_of(gone, "restored")))
        assert "is deleted" in words(ida.post(page_of(gone, "delete"), {"retyped": gone_name}))


@pytest.mark.sqlite_suffices
def test_prolific_is_not_said_to_have_been_asked_where_its_study_is_unknown(
    ada, prolific, restored, tmp_path
):
    name = opened().name
    back_up(db.engine, tmp_path / "backup")
    with restored(name) as (_, study, ida):
        assert "Prolific cannot be asked" in words(ida.post(page_of(study, "restored/api")))
        assert study.reconciled_at is None


@pytest.mark.parametrize(
    ("typed", "cause"),
    [({"paid-1": "0.05"}, "The ledger has £0.12"), ({"paid-1": "0.20", "person-1": "unpaid"}, "two answers")],
)
@pytest.mark.sqlite_suffices
def test_answer_that_cannot_be_true_is_refused(site, ada, restored, tmp_path, typed, cause):
    person = Person(site, study := opened(enrolment=LINK)).go_to("finished")
    ada.post(page_of(study, "bonuses"), {"paid": "12:1"})
    set_bonus(study, person.run, 20, "it froze", "ada")
    back_up(db.engine, tmp_path / "backup")
    with restored(study.name) as (site, study, ida):
        assert cause in words(Page(ida, page_of(study, "restored")).press("Save my answers", typed))
        assert len(unchecked(study)) == 1


def test_run_that_left_its_batch_and_was_discarded_is_not_paid_after_a_restore(
    site, ada, config, restored, tmp_path
):
    study = opened()
    mistake, other = (Person(site, study).go_to("finished") for _ in range(2))
    record_batch(study, False, "ada")
    back_up(db.engine, tmp_path / "backup")
    ada.post(page_of(study, "payments/1/parts/1/cancel"))
    discard(study, mistake.run, "ada")
    options = "--withdrawals", config.file(WITHDRAWALS_FILE), "--nothing-paid-since"
    with restored(study.name, *options) as (site, study, _):
        assert batch_files(parts_of(study, False, 1))["bonus.csv"].decode() == f"{other.pid},0.12\n"
        assert mistake.pid not in str(everything_stored())


def test_lab_enters_those_who_came_after_the_backup_and_can_correct_and_withdraw_them(
    site, ada, restored, tmp_path
):
    name = opened(enrolment=LINK).name
    back_up(db.engine, tmp_path / "backup")
    with restored(name) as (site, study, ida):
        for code, answer in ("PAID8", "paid"), ("OWED0", "unpaid"):
            Page(ida, page_of(study, "restored")).press(
                "Enter this person", {"id": code, "due": "0.12", "answer": answer}
            )
        Page(ida, page_of(study, "withdrawn/2/pay")).press("Correct the ID", {"id": "OWED9"})
        assert ida.get(page_of(study, "bonuses.csv")).text.split()[1:] == ["OWED9,0.12"]
        assert Person(site, study, participant="paid8").open_tab().json()["error"] == "not_invited"
        Page(ida, page_of(study, "withdrawn/1/withdraw")).press("Delete their data")
        assert "PAID8" not in str(everything_stored())


@pytest.mark.parametrize("record", ["a run that was started twice", "no run"])
@pytest.mark.sqlite_suffices
def test_withdrawal_is_repeated_though_the_run_in_the_backup_is_not_the_one_that_was_deleted(
    site, config, restored, tmp_path, record
):
    study = opened(enrolment={"source": "lab", "keep_parameters": ["diagnosis"]})
    start = Start("MDD017", parameters={"diagnosis": "bipolar"})
    if record == "no run":
        study.backup_at = now()
        db.session.commit()
        add_finisher(study, "MDD017", 50, True, "ada"), end_restore(study, "ada")
    else:
        start_run(study, start, "tablet", "ada")
    back_up(db.engine, tmp_path / "backup")
    if record != "no run":
        start_run(study, start, "tablet", "ada")
    withdraw(study, person_with_id(study, False, "MDD017"), "ada")
    with restored(study.name, "--withdrawals", config.file(WITHDRAWALS_FILE)):
        assert [word for word in ("MDD017", "bipolar") if word in str(everything_stored())] == []


@pytest.mark.sqlite_suffices
def test_withdrawal_from_one_session_does_not_become_one_from_all(site, config, restored, tmp_path):
    first = opened(enrolment=LINK)
    open_study(second := add_session(first, "second", "same", "ada"), "ada")
    open_study(add_session(second, "third", "same", "ada", needs_earlier=True), "ada")
    leaver, _ = (Person(site, study, participant="A17").go_to("finished") for study in (first, second))
    withdraw_from_session(first, leaver.run, "ada"), pay_by_hand(first), pay_and_delete(second)
    back_up(db.engine, tmp_path / "backup")
    with restored("third", "--withdrawals", config.file(WITHDRAWALS_FILE)) as (site, third, _):
        assert Person(site, third, participant="A17").open_tab().json()["page"] == "consent"


@pytest.mark.sqlite_suffices
def test_someone_who_came_and_withdrew_after_the_backup_is_kept_out_of_later_sessions(
    site, config, restored, tmp_path
):
    open_study(add_session(first := opened(), "again", "same", "ada"), "ada")
    back_up(db.engine, tmp_path / "backup")
    withdraw(first, (leaver := Person(site, first).go_to("finished")).run.person, "ada")
    with restored(first.name, "--withdrawals", config.file(WITHDRAWALS_FILE)) as (site, first, ida):
        ida.post(page_of(first, "reconcile"), files={"file": demographic_export(demographic_row(leaver))})
        reply = Person(site, find_study("again"), participant=leaver.pid).open_tab()
        assert reply.json()["error"] == "not_invited"


@pytest.mark.sqlite_suffices
def test_deleted_study_that_was_wanted_back_is_left_alone_by_the_next_restore(
    site, config, restored, tmp_path
):
    name = (study := opened(enrolment=LINK)).name
    back_up(db.engine, tmp_path / "backup")
    pay_and_delete(study)
    options = "--nothing-paid-since", "--withdrawals"
    with restored(name, *options, config.file(WITHDRAWALS_FILE)) as (site, study, _):
        end_restore(study, "ida"), open_study(study, "ida")
        Person(site, study, participant="A17").go_to("finished")
        accounts.remove_account("ida", "ada")  # who joins after each restore
        (tmp_path / "backup").unlink(), back_up(db.engine, tmp_path / "backup")
    with restored(name, *options, tmp_path / "new" / WITHDRAWALS_FILE, folder="newer") as (_, study, ida):
        assert (study.status, total_owed(study, False)) == ("open", 12)
        assert wording("is deleted") not in words(ida.post(page_of(study, "delete"), {"retyped": name}))


@pytest.mark.parametrize("voucher", [0, 50])
def test_bonus_that_prolific_shows_is_paid_for_good_unless_a_voucher_leaves_it_in_doubt(
    site, prolific, restored, tmp_path, monkeypatch, voucher
):
    monkeypatch.setattr("polyarm.study.paying.transfers.LANDING", timedelta(0))
    prolific.add(person := Person(site, study := opened()).go_to("finished"), "APPROVED")
    correct_pay(study, person.run, 12 + voucher, voucher, "the game froze", "ada")
    back_up(db.engine, tmp_path / "backup")
    prolific.submissions[person.submission]["bonus_payments"].append(12.0)
    with restored(study.name) as (_, study, ida):
        ida.post(page_of(study, "restored/api"))
        assert len(unchecked(study)) == bool(voucher)
        assert ("An experimenter has said" in words(ida.get(page_of(study, "payments/1")))) == bool(voucher)
        if not voucher:
            ida.post(page_of(study, "payments/1/parts/1/cancel"))
        assert total_owed(study, False) == 0


@pytest.mark.sqlite_suffices
def test_export_of_a_second_prolific_study_is_taken_once_the_experimenter_vouches_for_it(
    site, restored, tmp_path
):
    early = Person(site, study := opened()).go_to("finished")
    back_up(db.engine, tmp_path / "backup")
    wave = [Person(site, study, study="6b" * 12).go_to("finished") for _ in range(3)]
    turned_away = Person(site, study, study="6b" * 12, participant=early.pid)
    files = {"file": demographic_export(*map(demographic_row, [*wave, turned_away]))}
    with restored(study.name) as (_, study, ida):
        page = Page(ida, page_of(study, "reconcile")).press("Reconcile", files=files)
        assert participant_ids(study) == [early.pid]
        page.press("Reconcile", {"vouched": "on"}, files)
        assert set(participant_ids(study)) == {person.pid for person in (early, *wave)}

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
from polyarm.study.managing.erasure import obstacle_to_deleting
from polyarm.study.managing.studies import close_study, find_study
from polyarm.study.paying.batches import batch_files, parts_of, record_batch
from polyarm.web import create_app
from tests.support.forms import Page
from tests.support.people import Experimenter, Person, page_of, words
from tests.support.prolific import TOKEN, demographic_export, demographic_row
from tests.support.studies import opened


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
        assert "Finish the checks" not in page.buttons
        answers = {
            paid.pid: "paid",
            f"due-{paid.pid}": "0.12",
            unpaid.pid: "unpaid",
            f"due-{unpaid.pid}": "0,40",
        }
        page = page.press("Save my answers", answers | {quitter.pid: "absent"})
        assert "restored from" not in words(page.press("Finish the checks"))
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
        page.press("Save my answers", {late.pid: "unpaid"})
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

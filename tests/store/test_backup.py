import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext
from click.testing import CliRunner
from sqlalchemy import text

from polyarm.cli import main
from polyarm.config import Config
from polyarm.errors import PolyarmError
from polyarm.store.base import Record, db
from polyarm.store.engine import connected
from polyarm.study.managing.studies import find_study
from polyarm.study.paying.batches import batch_files, parts_of, record_batch
from polyarm.study.paying.payments import total_owed
from polyarm.web import create_app
from tests.support.people import Experimenter, Person, page_of, words
from tests.support.studies import everything_stored, exported, opened


def run(config, *arguments):
    return CliRunner(env=config.environment()).invoke(main, list(map(str, arguments)))


@pytest.mark.parametrize("target", ["sqlite", "postgresql"])
def test_backup_restores_everything_and_the_study_goes_on(site, ada, config, tmp_path, target, request):
    study = opened()
    Person(site, study).go_to("finished")
    record_batch(study, False, "ada")
    under_way, stored, name = Person(site, study).go_to("task"), everything_stored(), study.name
    assert run(config, "backup", tmp_path / "backup").exit_code == 0

    new = Config(
        tmp_path / "new", request.getfixturevalue("postgres").new_database() if target == "postgresql" else ""
    )
    assert run(new, "restore", tmp_path / "backup", "--nothing-paid-since").exit_code == 0
    with connected(new):
        changed = {table for table, rows in everything_stored().items() if rows != stored[table]}
        assert changed == {"study", "series", "run", "log_entry", "account"}  # which note the restore
        new_site, study = create_app(new), find_study(name)
        Person(
            new_site, study, **{key: under_way.arrival[key] for key in ("participant", "submission")}
        ).go_to("finished")
        Person(new_site, study).go_to("finished")
        assert len(exported(study)) == 9
        assert record_batch(study, False, "ada") == 2


def test_neither_command_overwrites(database, config, tmp_path):
    opened()
    run(config, "backup", tmp_path / "backup")
    before = everything_stored()
    assert "exists, and is left as it is" in run(config, "backup", tmp_path / "backup").stderr
    assert "is left as it is" in run(config, "restore", tmp_path / "backup").stderr
    assert everything_stored() == before


@pytest.mark.parametrize("keep", [0, 100, 20_000, -1])
def test_cut_off_backup_is_refused(tmp_path, keep):
    with connected(config := Config(tmp_path / "data")):
        opened()
    run(config, "backup", file := tmp_path / "backup")
    file.write_bytes(file.read_bytes()[:keep])
    assert "not a whole backup" in run(Config(tmp_path / "new"), "restore", file).stderr


def test_migrations_give_the_tables_that_the_code_expects(database):
    assert compare_metadata(MigrationContext.configure(db.session.connection()), Record.metadata) == []


def test_database_of_a_newer_version_is_refused(database, config):
    db.session.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    db.session.commit()
    with pytest.raises(PolyarmError, match="newer Polyarm"):
        create_app(config)


def test_commits_are_synced(database):
    is_sqlite = db.engine.dialect.name == "sqlite"
    setting = db.session.scalar(text("PRAGMA synchronous" if is_sqlite else "SHOW synchronous_commit"))
    assert setting == (2 if is_sqlite else "on")


def test_restored_run_is_paid_only_on_the_experimenters_word(site, config, tmp_path):
    study = opened()
    name, (_, unpaid) = study.name, [Person(site, study).go_to("finished") for _ in range(2)]
    run(config, "backup", tmp_path / "backup")
    new = Config(tmp_path / "new")
    assert "wait until you check" in run(new, "restore", tmp_path / "backup").output
    with connected(new):
        ada, study = Experimenter(create_app(new)).join(), find_study(name)
        assert total_owed(study, rehearsal=False) == 0
        assert "People still to check 2" in words(ada.get(page_of(study, "payments")))
        assert unpaid.pid in words(ada.get(page_of(study, "restored")))
        ada.post(page_of(study, "restored"), {"person-1": "paid", "person-2": "unpaid"})
        files = batch_files(parts_of(study, False, record_batch(study, False, "ada")))
        assert files["bonus.csv"].decode() == f"{unpaid.pid},0.12\n"

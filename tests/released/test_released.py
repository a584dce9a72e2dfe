"""What each release stored opens whole."""

import io
import shutil
import sqlite3
from contextlib import closing
from hashlib import sha256
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner
from sqlalchemy import MetaData, text

import polyarm
from polyarm import accounts
from polyarm.cli import main
from polyarm.config import DATABASE_FILE, WITHDRAWALS_FILE
from polyarm.design.loading import load_design
from polyarm.store import migration
from polyarm.store.base import db
from polyarm.store.copying import copy_rows
from polyarm.store.engine import connected, database_url, open_engine, sqlite_url
from polyarm.store.studies import Study
from polyarm.study.export import export_files
from polyarm.study.managing.erasure import withdraw
from polyarm.study.managing.revisions import run_design
from polyarm.study.managing.runs import participant_ids
from polyarm.study.managing.sessions import people_of
from polyarm.study.managing.studies import find_study
from polyarm.study.paying.batches import batch_files, parts_of, record_batch
from polyarm.study.taking_part.supervised import Start, start_run
from polyarm.web import create_app
from tests.support.people import PASSWORD, Experimenter, Person, page_of, words
from tests.support.studies import everything_stored, exported

HERE = Path(__file__).parent
EXPORTS = sorted(HERE.glob("*/exports/*"))


def pid(number):
    return f"5f{number:020}aa"


def install_database(config, revision):
    if not config.database_url:
        shutil.copyfile(HERE / revision / DATABASE_FILE, config.file(DATABASE_FILE))
        return
    source = open_engine(
        sqlite_url(shutil.copyfile(HERE / revision / DATABASE_FILE, config.data.parent / "released"))
    )
    target = open_engine(database_url(config))
    with source.connect() as reading, target.begin() as writing:
        migration._upgrade(writing, revision[:4])
        (tables := MetaData()).reflect(reading, only=lambda name, _: name != "alembic_version")
        copy_rows(reading, writing, tables.sorted_tables)
    source.dispose(), target.dispose()


def restore_backup(config, revision):
    command = ["restore", str(HERE / revision / "backup.sqlite3"), "--nothing-paid-since"]
    assert CliRunner(env=config.environment()).invoke(main, command).exit_code == 0


def check_exports(revision):
    for folder in (HERE / revision / "exports").iterdir():
        files = export_files(find_study(folder.name), rehearsal=False)
        for path in folder.iterdir():
            now = b"".join(files[path.name])
            if path.name in ("trials.csv", "participants.csv", "events.csv"):
                then = pd.read_csv(path).drop(columns="status", errors="ignore")  # that goes by the clock
                if "rt_ms" in then:
                    then["rt_ms"] = then["rt_ms"].mask(then["reloads"] > 0)
                if "external_id" in then:  # a person has one spelling, though they came with two
                    then["external_id"] = then["external_id"].replace("mdd017", "MDD017")
                pd.testing.assert_frame_equal(pd.read_csv(io.BytesIO(now))[then.columns], then)
            elif path.name != "datapackage.json":
                assert now == path.read_bytes()


def check_batch(study, revision):
    assert batch_files(parts_of(study, False, 1)) == {
        path.name: path.read_bytes() for path in (HERE / revision / "batch-1").iterdir()
    }


def check_goes_on(site, name):
    under_way = Person(site, find_study(name), participant=pid(2), submission=f"6e{2:020}bb")
    assert under_way.go_to("finished").run.trials == run_design(under_way.run).task.n_trials


@pytest.mark.parametrize("open_up", [install_database, restore_backup])
def test_data_accounts_and_ledger_of_0001_are_whole_and_the_studies_go_on(config, open_up):
    open_up(config, "0001")
    with connected(config):
        check_exports("0001")
        accounts.authenticate("ada", PASSWORD)
        check_batch(gems := find_study("gems"), "0001")
        # The third withdrew after batch 1, and the fifth before any. The sixth returned the submission.
        assert batch_files(parts_of(gems, False, record_batch(gems, False, "ada"))) == {
            "bonus.csv": f"{pid(4)},1.50\n{pid(6)},0.42\n{pid(5)},0.17\n".encode(),
            "approve.txt": pid(5).encode(),
        }
        assert participant_ids(gems) == [pid(number) for number in range(1, 8)]

        site = create_app(config)
        check_goes_on(site, "lines"), check_goes_on(site, "drift")


@pytest.mark.parametrize("open_up", [install_database, restore_backup])
def test_data_pictures_ledger_and_results_of_0006_are_whole_and_the_studies_go_on(config, open_up):
    open_up(config, "0006")
    with connected(config):
        check_exports("0006")
        check_batch(turns := find_study("turns"), "0006")
        assert participant_ids(turns) == [pid(1), pid(2), pid(3)]  # the third withdrew
        site = create_app(config)
        check_goes_on(site, "games"), check_goes_on(site, "gems")
        assert exported(find_study("games"))["mean_1"].tolist() == [40, 40, 55, 55, 55] * 2

        ada = Experimenter(site).join("grace")
        card = words(ada.get(page_of(turns, "analysis")))
        assert "No learner wins." in card
        for option in (
            "--models rw,wsls",
            "--fix rw.alpha=0.3",
            "--by block_type",
            "--example p0001:2",
            "--latents",
        ):
            assert option in card
        assert "--difference rw.alpha=0.1" in words(ada.get(page_of(turns, "plan")))
        assert "The report." in ada.get("/admin/jobs/1/files/report.html").text


def sessions_by_person(name):
    return {
        (person.pseudonym, person.external_id): [
            db.session.get(Study, run.study_id).name for run in person.runs
        ]
        for person in people_of(find_study(name), rehearsal=False)
    }


@pytest.mark.parametrize("open_up", [install_database, restore_backup])
@pytest.mark.parametrize("revision", ["0006-sessions", "0010"])
def test_people_of_linked_sessions_are_joined_and_withdrawn_whole(config, open_up, revision):
    open_up(config, revision)
    with connected(config):
        check_exports(revision)
        check_batch(first := find_study("week-1"), revision)
        # The second withdrew, and so did the third, but only from the first week.
        assert sessions_by_person("week-2") == {
            ("p0001", pid(1)): ["week-1", "week-2"],
            ("p0003", pid(3)): ["week-2"],
            ("p0004", pid(4)): ["week-2", "week-1"],
        }
        site, second = create_app(config), find_study("week-2")
        assert Person(site, second, participant=pid(2)).open_tab().json()["error"] == "not_invited"
        under_way = Person(site, second, participant=pid(1), submission=f"7e{1:020}bb").go_to("finished")
        assert Person(site, second).go_to("consent").run.number > 5  # the fifth was a preview

        withdraw(second, under_way.run.person, "ada")
        assert [
            pid(1) in set(exported(each, "participants")["prolific_pid"]) for each in (first, second)
        ] == [False] * 2
        assert participant_ids(first) == [pid(number) for number in (1, 2, 3, 4)]
        if (
            db.engine.name == "sqlite"
        ):  # whose tables the migration makes anew, with their references unchecked
            assert db.session.execute(text("PRAGMA foreign_key_check")).all() == []
            assert db.session.scalar(text("PRAGMA foreign_keys")) == 1


@pytest.mark.parametrize("open_up", [install_database, restore_backup])
def test_lab_links_ledger_and_results_of_0010_are_whole_and_go_on(config, open_up):
    open_up(config, "0010")
    with connected(config):
        ada = Experimenter(site := create_app(config)).join("grace")
        assert sessions_by_person("visit-1") == {
            ("p0001", "MDD017"): ["visit-1", "visit-2"],
            ("p0002", "HC002"): ["visit-2"],
        }
        # Two patients had withdrawn: MDD018 after being paid, and MDD019 before.
        visit = find_study("visit-1")
        assert "MDD018" not in str(everything_stored())
        assert ada.get(page_of(visit, "bonuses.csv")).text.split()[1:] == ["MDD019,0.12"]
        assert words(ada.get(page_of(visit, "bonuses"))).partition("Ledger")[2].count("£0.12") == 2
        assert start_run(visit, Start("hc002"), "a browser", "ada").condition == "placebo"  # after the drug

        student = Person(site, credit := find_study("credit"), participant="48213")
        assert student.open_tab().json()["error"] == "already_taken"
        student.client.cookies.set("run", "fa0801b1de421dd4b693910e0cc78bd2")  # as that release set it
        assert student.open_tab().json()["page"] == "task"
        assert "nobody would be credited" in words(ada.get(page_of(credit, "recruit")))
        # Zoë took part under two spellings of her ID.
        assert "Their run in credit as p0002" in words(ada.get(page_of(credit, "runs/1/withdraw")))
        assert "fits.csv mentions p0001" in words(ada.get(page_of(visit, "runs/1/withdraw")))

        week = find_study("week-1")
        assert pid(4) in words(ada.get(page_of(week, "payments/1"))).partition("An earlier list")[2]
        assert "p0001" in words(ada.get(page_of(week, "reconcile")))
        assert "costs £105.00" in words(ada.get(page_of(week, "launch")))


@pytest.mark.sqlite_suffices
def test_list_of_withdrawals_from_0010_is_still_followed(config, tmp_path):
    with closing(sqlite3.connect(f"{(HERE / '0010' / DATABASE_FILE).as_uri()}?immutable=1", uri=True)) as old:
        (seed,) = old.execute("SELECT yoke_seed FROM study WHERE name = 'visit-2'").fetchone()
    config.file(WITHDRAWALS_FILE).write_text(sha256(f"{seed} hc002".encode()).hexdigest())
    restore_backup(config, "0010")
    with connected(config):
        assert list(sessions_by_person("visit-2")) == [("p0001", "MDD017")]


def test_people_of_0010_who_were_lost_spelt_twice_or_previewed_keep_their_standing(config):
    shutil.copyfile(HERE / "0010-mishaps" / WITHDRAWALS_FILE, config.file(WITHDRAWALS_FILE))
    restore_backup(config, "0010-mishaps")
    with connected(config):
        site = create_app(config)

        def arrive(name, participant):
            return Person(site, find_study(name), participant=participant).open_tab().json()

        # A restore had lost this person's run, and they were then given a bonus: they did not withdraw.
        assert arrive("lost-2", pid(1))["page"] == "consent"
        # Each did the second session already, under another spelling or in a preview that was accepted.
        assert arrive("spelt-2", "Zoe\u0308")["error"] == "already_taken"
        assert arrive("preview-2", pid(2))["error"] == "taken_part"
        # The list of withdrawals names the third person's preview, and not their run.
        runs = exported(find_study("preview-1"), "participants")
        assert runs[["prolific_pid", "status"]].to_numpy().tolist() == [
            [pid(2), "finished"],
            [pid(3), "finished"],
        ]


@pytest.mark.parametrize("revision", ["0001-yoked", "0006-yoked", "0010-yoked"])
def test_runs_in_mid_game_and_new_arrivals_in_yoked_studies_keep_their_schedule(config, revision):
    def schedules(trials):
        dealt = trials.filter(regex="^(participant|condition|block_type|(mean|draw|offered|amount)_)")
        return {
            rows.drop(columns="participant").to_csv(index=False) for _, rows in dealt.groupby("participant")
        }

    install_database(config, revision)
    with connected(config):
        site = create_app(config)
        for path in (HERE / revision).glob("*.csv"):
            study, then = find_study(path.stem), pd.read_csv(path)
            check_goes_on(site, study.name)
            pd.testing.assert_frame_equal(exported(study)[then.columns], then)
            study.yoke_seed = "ab"  # so that a schedule which is dealt again is another
            db.session.commit()
            for _ in range(3):
                Person(site, study).go_to("finished")
            now = exported(study)[then.columns]
            assert now["participant"].nunique() == then["participant"].nunique() + 3
            assert schedules(now) == schedules(then)


def test_upgrade_first_keeps_a_copy(config):
    install_database(config, "0001")
    with (
        connected(config),
        closing(sqlite3.connect(config.data / "polyarm-before-upgrade-from-0001.sqlite3")) as copy,
    ):
        assert copy.execute("SELECT version_num FROM alembic_version").fetchall() == [("0001",)]
        with closing(
            sqlite3.connect(f"{(HERE / '0001' / DATABASE_FILE).as_uri()}?immutable=1", uri=True)
        ) as released:
            for query in (
                "SELECT id, prolific_pid, arrived_at FROM run",
                "SELECT run_id, position, reward FROM trial",
            ):
                assert sorted(copy.execute(query)) == sorted(released.execute(query))


def altered_release(config, revision, statement):
    install_database(config, revision)
    with closing(sqlite3.connect(config.file(DATABASE_FILE))) as database, database:
        database.execute(statement)
        return list(database.iterdump())


@pytest.mark.sqlite_suffices
def test_upgrade_that_lacks_the_plugin_of_a_study_says_so_and_changes_nothing(config):
    renaming = (
        "UPDATE revision SET settings = json_set(settings, '$.task.kind', 'berries') WHERE study_id = 2"
    )
    before = altered_release(config, "0006", renaming)
    with pytest.raises(polyarm.PolyarmError, match=r"task of games.*POLYARM_PLUGINS"), connected(config):
        pass
    with closing(sqlite3.connect(config.file(DATABASE_FILE))) as database:
        assert list(database.iterdump()) == before


@pytest.mark.sqlite_suffices
def test_result_of_a_file_that_an_early_release_fitted_keeps_its_name(config):
    as_upload = """UPDATE job SET study_id = NULL, kind = 'upload', options = '{"file": "pilot.csv"}'"""
    altered_release(config, "0006", as_upload)
    with connected(config):
        assert "pilot.csv" in words(Experimenter(create_app(config)).join("grace").get("/admin/uploads"))


def test_study_file_is_a_design():
    design = load_design(HERE / "0001" / "study.toml")
    assert (design.under("wild").task.swap_probability, design.task.n_trials, len(design.questions)) == (
        0.2,
        12,
        4,
    )


@pytest.mark.parametrize("folder", EXPORTS, ids=lambda path: f"{path.parent.parent.name}-{path.name}")
def test_every_row_of_an_export_is_read_and_its_study_file_is_followed(folder):
    assert len(polyarm.read_trials(folder)) == len(pd.read_csv(folder / "trials.csv"))
    assert load_design(folder / "study.toml").title

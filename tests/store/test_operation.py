"""What goes wrong around a database, and how that is told."""

import fcntl
import os
import signal
import sqlite3
import subprocess
import sys
from dataclasses import replace

import psycopg
import pytest
from click.testing import CliRunner
from sqlalchemy import event, text

from polyarm.cli import main
from polyarm.config import DATABASE_FILE, SECRET_KEY_FILE, Config
from polyarm.errors import PolyarmError
from polyarm.store.base import db
from polyarm.store.engine import connected, connections_for_each
from polyarm.store.sqlite import TakingTurns
from polyarm.web import create_app
from tests.support.people import Person, connect
from tests.support.studies import opened

on_sqlite = pytest.mark.parametrize("config", ["sqlite"], indirect=True)
on_postgresql = pytest.mark.parametrize("config", ["postgresql"], indirect=True)


def test_health_check_fails_while_nothing_can_be_stored(site):
    assert connect(site).get("/healthz").status_code == 200
    with site.app_context():
        read_only = (
            "PRAGMA query_only=ON" if db.engine.name == "sqlite" else "SET default_transaction_read_only = on"
        )
        event.listen(db.engine, "checkout", lambda connection, *_: connection.execute(read_only))
    assert connect(site).get("/healthz").status_code == 503


def test_empty_secret_key_is_named(tmp_path):
    (config := Config(tmp_path / "data")).file(SECRET_KEY_FILE).touch()
    with pytest.raises(PolyarmError, match="secret-key holds no key"):
        create_app(config)


@pytest.mark.parametrize("spared", [0, 8192])
def test_damaged_database_is_named(tmp_path, spared):
    with connected(config := Config(tmp_path / "data")):
        name = opened().name
    content = (file := config.data / DATABASE_FILE).read_bytes()
    file.write_bytes(content[:spared].ljust(len(content), b"x"))
    assert (
        "The database is damaged"
        in CliRunner(env=config.environment()).invoke(main, ["study", "link", name]).stderr
    )


@on_postgresql
def test_options_in_the_url_are_kept_and_none_is_added_for_pgbouncer_to_refuse(config):
    with connected(config):
        assert not db.session.connection().connection.driver_connection.info.options
        assert db.session.scalar(text("SHOW lock_timeout")) == "5s"
    with connected(replace(config, database_url=f"{config.database_url}?options=-c%20lock_timeout%3D7s")):
        assert db.session.scalar(text("SHOW lock_timeout")) == "7s"


@on_postgresql
def test_pools_fit_within_the_connection_limit(database):
    db.session.execute(text(f"ALTER DATABASE {db.engine.url.database} CONNECTION LIMIT 22"))
    assert [connections_for_each(workers) for workers in (1, 4)] == [10, 3]
    with pytest.raises(PolyarmError, match="allows 22 connections"):
        connections_for_each(13)


def test_on_an_sqlite_with_the_wal_bug_nobody_else_commits_during_a_commit(tmp_path):
    def other_gets_a_turn(statement):
        if statement == "COMMIT":
            try:
                turns.append(fcntl.flock(other, fcntl.LOCK_EX | fcntl.LOCK_NB))
            except BlockingIOError:
                turns.append("refused")

    connection, other, turns = (
        sqlite3.connect(tmp_path / "db", factory=TakingTurns),
        os.open(tmp_path, os.O_RDONLY),
        [],
    )
    connection.execute("CREATE TABLE trial (reward)")
    connection.set_trace_callback(other_gets_a_turn)
    connection.execute("INSERT INTO trial VALUES (1)")
    connection.commit()
    other_gets_a_turn("COMMIT")
    os.close(other)
    assert turns == ["refused", None]


KILLED_ON_READING_TRIALS = """
import os, re, signal, sqlalchemy, polyarm.cli
@sqlalchemy.event.listens_for(sqlalchemy.Engine, "before_cursor_execute")
def kill(connection, cursor, statement, *_):
    if re.search("FROM (source.)?trial( |$)", statement) and not re.search("count|LIMIT|JOIN", statement):
        os.kill(os.getpid(), signal.SIGKILL)
polyarm.cli.main()
"""


@on_sqlite
@pytest.mark.parametrize("command", ["export", "backup", "restore"])
def test_command_that_is_killed_leaves_no_copy(site, config, tmp_path, command):
    person = Person(site, study := opened()).go_to("finished")
    (scratch := tmp_path / "scratch").mkdir()
    CliRunner(env=config.environment()).invoke(main, ["backup", str(tmp_path / "backup")])
    arguments = {
        "export": [study.name, "--out", scratch / "export"],
        "backup": [scratch / "backup"],
        "restore": [tmp_path / "backup"],
    }
    data = Config(scratch / "data") if command == "restore" else config
    killed = subprocess.run(
        [sys.executable, "-c", KILLED_ON_READING_TRIALS, command, *arguments[command]],
        env=os.environ | data.environment() | {"TMPDIR": str(scratch)},
    )
    assert killed.returncode == -signal.SIGKILL
    assert [
        path for path in scratch.rglob("*") if path.is_file() and person.pid.encode() in path.read_bytes()
    ] == []


def test_what_is_rolled_back_is_not_stored(database):
    name = (study := opened()).name
    study.name = "other"
    db.session.flush()
    db.session.rollback()
    assert study.name == name


@on_postgresql
def test_idle_connection_that_the_server_closed_is_replaced(database, postgres, config, monkeypatch):
    monkeypatch.setattr("polyarm.store.postgresql.TRUSTED_FOR_S", 0)
    backend = db.session.scalar(text("SELECT pg_backend_pid()"))
    db.session.close()
    with psycopg.connect(config.database_url) as other:
        other.execute("SELECT pg_terminate_backend(%s, 10000)", [backend])
    assert db.session.scalar(text("SELECT pg_backend_pid()")) != backend

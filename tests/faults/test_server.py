import os
import socket
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from pandas.testing import assert_frame_equal

from polyarm.config import Config
from polyarm.store.engine import connected
from polyarm.study.managing.studies import find_study
from tests.support.bots import Bots
from tests.support.people import Person
from tests.support.programs import eventually
from tests.support.server import Server
from tests.support.studies import exported, opened

KILLS = int(os.environ.get("KILLS", 3))


@pytest.fixture
def server(config, database):
    with Server(config, "--workers", "2") as server:
        yield server


def test_server_killed_again_and_again_under_load_loses_and_doubles_nothing(server, tmp_path):
    with Bots(server.address, opened(task={"trials": 30 * KILLS}), tmp_path, 20) as bots:
        for _ in range(KILLS):
            bots.await_more(100)
            server.kill()
            server.start()
        bots.audit()


def test_two_tabs_racing_store_one_choice_and_both_are_told_the_truth(server):
    person = Person(server.address, opened(task={"trials": 15})).go_to("task")
    with ThreadPoolExecutor(4) as tabs:
        while person.due:
            choices = [person.choice([arm]) for arm in (1, 2, 3, 4)]
            replies = [
                reply.json() for reply in tabs.map(lambda choice: person.post("trial", choice), choices)
            ]
            assert replies == [replies[0]] * 4
            assert exported(person.study)["reward"].iloc[-1] == replies[0]["reward"]
            person.due = replies[0]["next"]
    assert len(exported(person.study)) == 15


def test_two_hundred_arriving_at_once_all_get_in_and_conditions_stay_balanced(server):
    study = opened("contextual-high-noise")
    people = [Person(server.address, study) for _ in range(200)]

    def arrive(person):
        eventually(lambda: person.open_tab().status_code != 503)  # as a browser would

    with ThreadPoolExecutor(200) as crowd:
        list(crowd.map(arrive, people))
    assert Counter(exported(study, "participants")["condition"]) == {"cmab": 100, "mab": 100}


@pytest.mark.sqlite_suffices
def test_half_sent_requests_hold_up_nobody(server):
    study = opened()
    slow = [socket.create_connection(("127.0.0.1", server.port)) for _ in range(100)]
    start = f"POST /play/{study.name}/join HTTP/1.1\r\nHost: x\r\nContent-Type: application/json\r\n"
    for number, connection in enumerate(slow):
        connection.sendall((start + "Content-Length: 99\r\n\r\n{" * (number % 2)).encode())
    assert Person(server.address, study).go_to("finished").run.bonus_pennies == 12
    for connection in slow:
        connection.close()


@pytest.mark.slow
def test_backup_taken_under_load_restores_to_the_same_export(server, tmp_path):
    study = opened(task={"trials": 300})
    name, finished = study.name, Person(server.address, study, rehearsal=True).go_to("finished")
    with Bots(server.address, study, tmp_path, 10, "--think-ms", "120") as bots:
        bots.await_more(200)
        server.run("backup", tmp_path / "backup")
        bots.await_more(1)
    original, restored = exported(study, rehearsal=True), Server(Config(tmp_path / "restored"))
    restored.run("restore", tmp_path / "backup")
    pseudonym = finished.run.pseudonym
    with connected(restored.config):
        trials, people = (
            exported(find_study(name), table, rehearsal=True) for table in ("trials", "participants")
        )
    assert_frame_equal(*(table[table["participant"] == pseudonym] for table in (trials, original)))
    assert trials.groupby("participant").size().tolist() == people["trials"][people["trials"] > 0].tolist()


def test_servers_starting_at_once_on_an_empty_database_migrate_safely(config):
    servers = [Server(config, "--workers", "1") for _ in range(3)]
    try:
        for server in servers:
            server.launch()
        for server in servers:
            eventually(server.is_up)
        assert httpx.get(f"{servers[0].address}/admin/sign-in").is_success
    finally:
        for server in servers:
            server.kill()


def test_waitress_serves_where_gunicorn_cannot(tmp_path):
    config = Config(tmp_path / "data")
    with Server(config, "--server", "waitress") as server, connected(config):
        assert httpx.get(f"{server.address}/healthz").headers["server"] == "waitress"
        with Bots(server.address, opened(task={"trials": 20}), tmp_path, 10) as bots:
            bots.audit()

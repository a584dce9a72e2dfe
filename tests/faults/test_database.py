import resource
import time
from pathlib import Path

import pytest
from sqlalchemy import text

from polyarm.store.base import db
from polyarm.store.engine import LOCK_WAIT_S
from tests.support.bots import Bots
from tests.support.programs import eventually
from tests.support.studies import opened

LONG = {"trials": 100}
UNHURRIED = "--think-ms", "30"


@pytest.mark.slow
def test_locked_database_puts_requests_off_and_loses_nothing(server, tmp_path):
    with Bots(server.address, opened(task=LONG), tmp_path, 10, *UNHURRIED) as bots:
        bots.await_more(100)
        db.session.rollback()
        db.session.execute(
            text("BEGIN IMMEDIATE" if db.engine.dialect.name == "sqlite" else "LOCK TABLE run")
        )
        eventually(lambda: "put off" in server.log.read_text(), patience_s=10 * LOCK_WAIT_S)
        db.session.rollback()
        bots.audit()


@pytest.mark.parametrize("config", ["postgresql"], indirect=True)
def test_database_that_crashes_and_restarts_loses_nothing(server, postgres, tmp_path):
    with Bots(server.address, opened(task=LONG), tmp_path, 10, *UNHURRIED) as bots:
        bots.await_more(100)
        db.session.rollback()
        postgres.crash()
        time.sleep(1)
        postgres.start()
        bots.audit()
    assert "Traceback" not in server.log.read_text()


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="Only Linux can limit another process.")
@pytest.mark.parametrize("config", ["sqlite"], indirect=True)
@pytest.mark.slow
def test_database_that_cannot_grow_acknowledges_nothing_that_it_did_not_store(server, tmp_path):
    def limit_files(size):
        pid = server.process.pid
        for worker in Path(f"/proc/{pid}/task/{pid}/children").read_text().split():
            resource.prlimit(int(worker), resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    with Bots(server.address, opened(task=LONG), tmp_path, 10, *UNHURRIED) as bots:
        bots.await_more(100)
        limit_files(100_000)
        eventually(lambda: "put off" in server.log.read_text())
        limit_files(resource.RLIM_INFINITY)
        bots.audit()

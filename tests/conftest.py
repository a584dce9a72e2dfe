import os
from dataclasses import replace

import pytest
from hypothesis import HealthCheck, settings

from polyarm.config import Config
from polyarm.store.base import db
from polyarm.store.engine import connected
from polyarm.web import create_app
from tests.support.people import Experimenter
from tests.support.postgres import Postgres
from tests.support.prolific import TOKEN, StandIn

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

# Whatever the shell has set, no test touches real data or the real Prolific.
for name in ("POLYARM_DATA", "DATABASE_URL", "POLYARM_URL", "POLYARM_SECRET_KEY", "PROLIFIC_API_TOKEN"):
    os.environ.pop(name, None)
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # the many processes that tests start then start faster
os.environ["PROLIFIC_API_URL"] = "http://127.0.0.1:9"


@pytest.fixture(scope="session")
def postgres():
    server = Postgres()
    yield server
    server.remove()


@pytest.fixture(scope="session")
def stand_in():
    server = StandIn()
    yield server
    server.server.shutdown()


@pytest.fixture
def prolific(stand_in, monkeypatch):
    monkeypatch.setattr("polyarm.prolific.api.WAITS_S", (0, 0, 0))
    stand_in.reset()
    return stand_in


@pytest.fixture(params=["sqlite", "postgresql"])
def config(request, tmp_path, stand_in):
    """An empty database of each kind."""
    config = Config(tmp_path / "data", prolific_token=TOKEN, prolific_url=stand_in.url)
    if request.param == "sqlite":
        return config
    return replace(config, database_url=request.getfixturevalue("postgres").new_database())


@pytest.fixture
def database(config):
    """Lets the test itself call `polyarm.study`."""
    with connected(config):
        yield


@pytest.fixture
def site(config, database):
    app = create_app(config)
    app.testing = True
    yield app
    with app.app_context():
        db.engine.dispose()


@pytest.fixture
def ada(site):
    return Experimenter(site).join()

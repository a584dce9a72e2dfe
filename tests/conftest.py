import gc
import os
import shutil
from dataclasses import replace
from functools import partial

import pytest
from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers
from jinja2 import FileSystemBytecodeCache
from werkzeug.security import generate_password_hash

from polyarm.config import DATABASE_FILE, Config
from polyarm.learners.finding import further_parts
from polyarm.store.base import db
from polyarm.store.engine import connected
from polyarm.web import create_app
from tests.support.manual import save_examples
from tests.support.people import Experimenter
from tests.support.postgres import Postgres
from tests.support.prolific import TOKEN, StandIn
from tests.support.shortcuts import share_compiled_sql, share_url_builders

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
# Even when seeded, it draws on the literals of whichever modules earlier tests imported. It has no switch.
providers._get_local_constants = lambda: providers._local_constants

# Whatever the shell has set, no test touches real data or the real Prolific.
for name in ("POLYARM_DATA", "DATABASE_URL", "POLYARM_URL", "POLYARM_SECRET_KEY", "PROLIFIC_API_TOKEN"):
    os.environ.pop(name, None)
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # the many processes that tests start then start faster
os.environ["PROLIFIC_API_URL"] = "http://127.0.0.1:9"
os.environ["OPENBLAS_NUM_THREADS"] = "1"  # its idle threads spin, on cores that other tests need


def pytest_configure(config):
    share_compiled_sql()
    share_url_builders()
    config.addinivalue_line("markers", "sqlite_suffices: nothing that it tests can differ on PostgreSQL")
    config.addinivalue_line("markers", "slow: runs in CI, and elsewhere only with --slow")


def pytest_addoption(parser):
    parser.addoption("--slow", action="store_true", help="Also run the slowest tests, as CI does.")


def pytest_runtest_setup(item):
    if item.get_closest_marker("slow") and not (item.config.getoption("slow") or os.environ.get("CI")):
        pytest.skip("One of the slowest tests, which CI and `make test ARGS=--slow` run.")


def pytest_collection_modifyitems(items):
    def is_needless(item):
        return item.get_closest_marker("sqlite_suffices") and item.callspec.params["config"] == "postgresql"

    items[:] = [item for item in items if not is_needless(item)]
    # Browser tests mostly wait, so at the end they would leave a core idle.
    items.sort(key=lambda item: item.path.parent.name != "browser")
    gc.freeze()  # all that is imported by now would else be searched for garbage again and again
    gc.set_threshold(100_000)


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


@pytest.fixture(scope="session")
def migrated_sqlite(tmp_path_factory):
    with connected(config := Config(tmp_path_factory.mktemp("migrated") / "data")):
        return config.file(DATABASE_FILE)


@pytest.fixture(scope="session")
def migrated_postgres(postgres, tmp_path_factory):
    with connected(Config(tmp_path_factory.mktemp("migrated") / "data", url := postgres.new_database())):
        return url


@pytest.fixture(params=["sqlite", "postgresql"])
def config(request, tmp_path, stand_in):
    """An empty database of each kind. For a test that opens it at once, its tables are copied in."""
    config = Config(tmp_path / "data", prolific_token=TOKEN, prolific_url=stand_in.url)
    needs_tables, fixture = "database" in request.fixturenames, request.getfixturevalue
    if request.param == "sqlite":
        if needs_tables:
            shutil.copy(fixture("migrated_sqlite"), config.file(DATABASE_FILE))
        yield config
    else:
        url = fixture("postgres").new_database(
            like=fixture("migrated_postgres") if needs_tables else "template1"
        )
        yield replace(config, database_url=url)
        fixture("postgres").drop(url)


@pytest.fixture
def database(config):
    """Lets the test itself call `polyarm.study`."""
    with connected(config):
        yield


@pytest.fixture(scope="session")
def compiled_templates(tmp_path_factory):
    return FileSystemBytecodeCache(tmp_path_factory.mktemp("templates"))


@pytest.fixture
def site(config, database, compiled_templates):
    app = create_app(config)
    app.jinja_env.bytecode_cache = compiled_templates
    app.testing = True
    yield app
    with app.app_context():
        db.engine.dispose()


@pytest.fixture(autouse=True)
def quick_passwords(monkeypatch):
    """A server that runs as a real process still hashes them slowly."""
    quick_hash = partial(generate_password_hash, method="pbkdf2:sha256:1")
    monkeypatch.setattr("polyarm.accounts.generate_password_hash", quick_hash)


@pytest.fixture(scope="module")
def one_rival():
    """A finding is checked against lapses alone, which is far quicker. `test_findings.py` tries all."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            "polyarm.analysis.pooling.rivals.further_parts",
            lambda *arguments: [name for name in further_parts(*arguments) if name == "lapse"],
        )
        yield


@pytest.fixture
def ada(site):
    return Experimenter(site).join()


@pytest.fixture
def no_processes(monkeypatch):
    """Jobs are queued, and nothing runs them."""
    monkeypatch.setattr(
        "polyarm.jobs.queue.subprocess", type("Idle", (), {"Popen": lambda *_, **__: None, "DEVNULL": 0})
    )


@pytest.fixture
def grace(site, ada):
    return Experimenter(site).join("grace")


@pytest.fixture
def plugins(tmp_path, monkeypatch):
    """The folder of the manual's examples of plugins."""
    save_examples("extending", tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("POLYARM_PLUGINS", str(tmp_path / "plugins"))
    return tmp_path / "plugins"

import pytest

from tests.support.server import Server


@pytest.fixture
def server(config, database):
    with Server(config) as server:
        yield server

from contextlib import ExitStack

import pytest
from playwright.sync_api import Error, expect, sync_playwright

from polyarm.config import Config
from polyarm.store.engine import connected
from tests.support.chromium import WITHOUT, system_chromium
from tests.support.programs import leave_out
from tests.support.prolific import TOKEN
from tests.support.server import Server

expect.set_options(timeout=20_000)


@pytest.fixture(scope="package")
def browser():
    """It ends with this folder's tests, since its event loop would be in the way of the bots' own."""
    with sync_playwright() as playwright:
        try:
            browser = playwright.chromium.launch(executable_path=system_chromium())
        except Error as error:
            leave_out(f"{WITHOUT} {error.message.splitlines()[0]}")
        yield browser


def new_server(tmp_path_factory, stand_in):
    config = Config(tmp_path_factory.mktemp("server") / "data")
    return Server(config, "--workers", "1", PROLIFIC_API_TOKEN=TOKEN, PROLIFIC_API_URL=stand_in.url)


@pytest.fixture(scope="session")
def shared_server(tmp_path_factory, stand_in):
    with new_server(tmp_path_factory, stand_in) as server:
        yield server


@pytest.fixture(scope="module")
def server(request, tmp_path_factory, stand_in):
    """Games share one. A module that looks at the whole dashboard sets NEEDS_AN_EMPTY_SERVER."""
    with ExitStack() as stack:
        if getattr(request.module, "NEEDS_AN_EMPTY_SERVER", False):
            server = stack.enter_context(new_server(tmp_path_factory, stand_in))
        else:
            server = request.getfixturevalue("shared_server")
        stack.enter_context(connected(server.config))
        yield server


@pytest.fixture
def new_page(browser):
    """Each in a browser of its own. A script's error or a breach of the security policy fails the test."""
    contexts, errors = [], []

    def make(**options):
        contexts.append(
            context := browser.new_context(**{"viewport": {"width": 1280, "height": 720}} | options)
        )
        context.route("https://app.prolific.com/**", lambda route: route.fulfill(body="Prolific's stand-in"))
        context.on("weberror", lambda error: errors.append(error.error))
        context.on(
            "console", lambda said: "Content Security Policy" in said.text and errors.append(said.text)
        )
        return context.new_page()

    yield make
    for context in contexts:
        context.close()
    assert not errors


@pytest.fixture
def page(new_page):
    return new_page()

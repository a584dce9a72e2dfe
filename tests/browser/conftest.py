import pytest
from playwright.sync_api import expect, sync_playwright

from polyarm.config import Config
from polyarm.store.engine import connected
from tests.support.chromium import system_chromium
from tests.support.prolific import TOKEN
from tests.support.server import Server

expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=system_chromium())


@pytest.fixture(scope="module")
def server(tmp_path_factory, stand_in):
    config = Config(tmp_path_factory.mktemp("server") / "data")
    variables = {"PROLIFIC_API_TOKEN": TOKEN, "PROLIFIC_API_URL": stand_in.url}
    with Server(config, "--workers", "1", **variables) as server, connected(config):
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

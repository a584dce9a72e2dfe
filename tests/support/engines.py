"""Firefox and WebKit as Debian ships them, with a real mouse click and a way to run a script in each."""

import json
import os
import signal
import subprocess
from contextlib import closing, contextmanager, suppress
from itertools import count
from pathlib import Path

import websocket
from selenium import webdriver
from selenium.webdriver.common.actions.action_builder import ActionBuilder
from selenium.webdriver.remote.client_config import ClientConfig

from .programs import eventually, free_port, program


@contextmanager
def running(*command, **options):
    process = subprocess.Popen(command, stderr=subprocess.DEVNULL, start_new_session=True, **options)
    try:
        yield process
    finally:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()


class Firefox:
    """It speaks WebDriver BiDi itself. Debian has no geckodriver, which Selenium would need."""

    def __init__(self, socket):
        self.socket, self.ids = socket, count()
        self.ask("session.new", capabilities={})
        self.context = self.ask("browsingContext.getTree")["contexts"][0]["context"]

    def ask(self, method, **params):
        self.socket.send(json.dumps({"id": next(self.ids), "method": method, "params": params}))
        reply = json.loads(self.socket.recv())
        assert reply["type"] == "success", reply
        return reply["result"]

    def visit(self, url):
        self.ask("browsingContext.navigate", context=self.context, url=url, wait="complete")

    def evaluate(self, script):
        target, expression = {"context": self.context}, f"JSON.stringify(({script}) ?? null)"
        return json.loads(
            self.ask("script.evaluate", expression=expression, target=target, awaitPromise=False)["result"][
                "value"
            ]
        )

    def click_at(self, x, y):
        steps = [
            {"type": "pointerMove", "x": x, "y": y},
            *({"type": f"pointer{way}", "button": 0} for way in ("Down", "Up")),
        ]
        self.ask(
            "input.performActions",
            context=self.context,
            actions=[{"type": "pointer", "id": "mouse", "actions": steps}],
        )

    def type(self, text):
        steps = [{"type": f"key{way}", "value": key} for key in text for way in ("Down", "Up")]
        self.ask(
            "input.performActions",
            context=self.context,
            actions=[{"type": "key", "id": "keys", "actions": steps}],
        )


class WebKit:
    def __init__(self, driver):
        self.driver, self.visit = driver, driver.get

    def evaluate(self, script):
        return self.driver.execute_script(f"return {script}")

    def click_at(self, x, y):
        actions = ActionBuilder(self.driver, duration=0)
        actions.pointer_action.move_to_location(x, y).click()
        actions.perform()

    def type(self, text):
        self.driver.switch_to.active_element.send_keys(text)


@contextmanager
def firefox(folder):
    port = free_port()
    command = program("firefox-esr"), "--headless", "--profile", folder, "--remote-debugging-port", str(port)

    def connection():
        with suppress(OSError, websocket.WebSocketException):
            return websocket.create_connection(f"ws://127.0.0.1:{port}/session", 90, suppress_origin=True)

    with running(*command, env=os.environ | {"HOME": str(folder)}), closing(eventually(connection)) as socket:
        yield Firefox(socket)


@contextmanager
def webkit(folder, waits_for_pages=True):
    """A test that presses Back waits for pages itself, as a page that is being put away never answers."""
    port, options = free_port(), webdriver.WebKitGTKOptions()
    options.page_load_strategy = "normal" if waits_for_pages else "none"
    driver = program("WebKitWebDriver"), f"--port={port}"
    options.binary_location = str(next(Path("/usr/lib").glob("*/webkit2gtk-*/MiniBrowser")))
    options.add_argument("--automation")
    with running(
        program("Xvfb"), "-displayfd", "1", "-screen", "0", "1280x900x24", stdout=subprocess.PIPE
    ) as screen:
        display = f":{int(screen.stdout.readline())}"
        with running(*driver, env=os.environ | {"DISPLAY": display, "HOME": str(folder)}):
            eventually(lambda: webdriver.common.utils.is_connectable(port, "127.0.0.1"))
            client = ClientConfig(f"http://127.0.0.1:{port}", timeout=90)
            with webdriver.Remote(
                client.remote_server_addr, options=options, client_config=client
            ) as session:
                client.timeout = 90 if waits_for_pages else 3
                yield WebKit(session)
                client.timeout = 90

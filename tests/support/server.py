"""`polyarm serve` as a real process, or an app in a thread."""

import os
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress
from threading import Thread

import httpx
from werkzeug.serving import make_server

from .programs import eventually, free_port

POLYARM = [sys.executable, "-m", "polyarm"]


@contextmanager
def served_in_a_thread(site):
    """Gives the address of a Flask app, for as long as the block lasts."""
    server = make_server("127.0.0.1", 0, site, threaded=True)
    Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    try:
        yield f"http://127.0.0.1:{server.port}"
    finally:
        server.shutdown()


class Server:
    def __init__(self, config, *options, **variables):
        self.config, self.options, self.port = config, options, free_port()
        self.address = f"http://127.0.0.1:{self.port}"
        self.environment = os.environ | config.environment() | variables
        self.log = config.data.parent / f"server-{self.port}.log"

    def launch(self):
        with self.log.open("a") as log:
            command = [*POLYARM, "serve", "--port", str(self.port), *self.options]
            self.process = subprocess.Popen(
                command, env=self.environment, stdout=log, stderr=log, start_new_session=True
            )

    def start(self):
        self.launch()
        eventually(self.is_up)
        return self

    def is_up(self):
        assert self.process.poll() is None, self.log.read_text()
        with suppress(httpx.HTTPError):
            return httpx.get(f"{self.address}/healthz", timeout=20, verify=False).is_success

    def kill(self):
        """With its workers, and without warning."""
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def run(self, *arguments):
        """A command on the same data. Gives what it printed."""
        done = subprocess.run(
            [*POLYARM, *map(str, arguments)], env=self.environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.kill()

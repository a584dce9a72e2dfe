"""`polyarm serve`."""

import os
import socket
import subprocess
import sys
from contextlib import suppress
from importlib.util import find_spec
from subprocess import DEVNULL

import click

from ..config import Config
from ..errors import PolyarmError
from .study import WHO

BACKLOG = 2048
CONNECTIONS = 10_000
KEEP_ALIVE_S = 75  # longer than a proxy's or a browser's, so that no request meets a closing connection


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option(
    "--port", type=click.IntRange(0, 65535), default=8000, show_default=True, help="0 picks a free one."
)
@click.option(
    "--workers", type=click.IntRange(1, 64), default=2, show_default=True, help="Processes of gunicorn."
)
@click.option(
    "--server", type=click.Choice(["gunicorn", "waitress"]), help="[default: gunicorn, but not on Windows]"
)
@click.option(
    "--first-study",
    metavar="PRESET",
    help="Add this study if there is none. Until there is an account, compile its fits.",
)
def serve(host: str, port: int, workers: int, server: str | None, first_study: str | None) -> None:
    """Bring the database up to date, and serve studies and the dashboard."""
    config, listener = Config.from_environment(), _listen(host, port)
    own_host = {"0.0.0.0": "127.0.0.1", "::": "[::1]"}.get(host, f"[{host}]" if ":" in host else host)
    served_at = f"http://{own_host}:{listener.getsockname()[1]}"
    config.secret_key()
    config.remember_address(served_at)
    is_waitress = server == "waitress" or not (server or find_spec("gunicorn"))
    _prepare(config, first_study, 1 if is_waitress else workers)
    if is_waitress:
        _run_waitress(listener, served_at)
    else:
        _become_gunicorn(listener, served_at, workers)


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=BACKLOG)
    except OSError as error:
        raise PolyarmError(f"Cannot serve on {host}:{port}: {error.strerror}. Try another --port.") from None


def _prepare(config: Config, first_study: str | None, workers: int) -> None:
    """Migrate the database, add any first study, and print the dashboard's address."""
    from .. import accounts
    from ..design.loading import files_of
    from ..design.presets import preset_source
    from ..jobs.queue import tidy_up
    from ..store.engine import connected, connections_for_each
    from ..study.managing.studies import add_study, all_studies

    with connected(config):
        os.environ["POLYARM_CONNECTIONS"] = str(connections_for_each(workers))
        tidy_up()
        if first_study and not all_studies():
            add_study(first_study, preset_source(first_study), WHO, files=files_of(first_study))
        click.echo(f"\nThe dashboard is at {config.address()}/admin/")
        if not accounts.all_accounts():
            click.echo(f"Make the first account at {accounts.invitation_link(config.address(), None)}")
            if first_study:
                compiling = [sys.executable, "-P", "-m", "polyarm.jobs.compiling", first_study]
                subprocess.Popen(compiling, stdin=DEVNULL, stdout=DEVNULL, stderr=DEVNULL)
        click.echo("Press Ctrl+C to stop.\n")


def proxy_variables() -> dict[str, str]:
    """Return the system's proxy settings as environment variables.

    With any of these set, Python does not ask macOS for its proxies, which can crash a forked worker.
    """
    from urllib.request import getproxies

    return {f"{scheme}_proxy": url for scheme, url in ({"no": "localhost,127.0.0.1"} | getproxies()).items()}


def _become_gunicorn(listener: socket.socket, served_at: str, workers: int) -> None:
    """Replace this process with gunicorn, serving on `listener`.

    A fresh interpreter is needed, since gevent must patch the standard library before anything uses it.
    """
    import resource

    with suppress(ValueError):  # each connection is an open file
        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(CONNECTIONS, hard)), hard))
    listener.set_inheritable(True)
    os.environ.update(proxy_variables())
    options = [
        *("--bind", f"fd://{listener.fileno()}", "--workers", str(workers), "--worker-class", "gevent"),
        *(
            "--worker-connections",
            str(CONNECTIONS),
            "--keep-alive",
            str(KEEP_ALIVE_S),
            "--graceful-timeout",
            "5",
        ),
        *("--log-level", "warning", "--no-control-socket"),
    ]
    app = f"polyarm.web:create_worker_app(served_at={served_at!r})"
    os.execv(sys.executable, [sys.executable, "-P", "-m", "gunicorn", *options, app])


def _run_waitress(listener: socket.socket, served_at: str) -> None:
    import waitress

    from ..web import create_served_app

    waitress.serve(
        create_served_app(served_at=served_at), sockets=[listener], connection_limit=500, backlog=BACKLOG
    )

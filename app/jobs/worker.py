"""The process that does a job's work, when nothing else wants the core. It only reads the database."""

import gc
import logging
import multiprocessing
import os
import signal
import threading
from multiprocessing.connection import Connection
from pkgutil import resolve_name
from typing import NamedTuple

from ..errors import PolyarmError
from ..logs import scrub_logs
from ..store.base import db
from ..store.engine import connected
from ..store.jobs import Job
from .controls import as_control

KINDS = {
    "bots": "bots:play",
    "reading": "reading:read",
    "report": "analyses:report",
    "upload": "analyses:upload",
    "recovery": "analyses:plan",
    "power": "analyses:plan",
}
"""The function for each kind of job. They are slow to import, so only one is, once the priority is low."""


class JobEnd(NamedTuple):
    status: str
    message: str
    files: dict[str, bytes]


def work(job_id: int, to_supervisor: Connection) -> None:
    """Run a job at low priority, sending the supervisor percentages and then a `JobEnd`."""
    if os.name == "posix":
        os.setpgrp()
        os.nice(19)
    gc.set_threshold(100_000)  # as for a command
    threading.Thread(target=_end_with_supervisor, daemon=True).start()
    scrub_logs()
    try:
        with connected():
            job = db.session.get_one(Job, job_id)
            message, files = resolve_name(f"{__package__}.{KINDS[job.kind]}")(
                job, lambda done, total: to_supervisor.send(100 * done // max(total, 1))
            )
        ending = JobEnd("done", message, files)
    except PolyarmError as error:
        ending = JobEnd("failed", error.worded(as_control), {})
    except Exception:
        logging.exception("A job failed.")
        ending = JobEnd(
            "failed", "A fault in Polyarm stopped the work. The server's log has the details.", {}
        )
    to_supervisor.send(ending)


def _end_with_supervisor() -> None:
    """Wait until the supervisor ends, and then kill this process and its children.

    This works even if the supervisor is killed, and so can end nothing itself.
    """
    if supervisor := multiprocessing.parent_process():
        supervisor.join()
        if os.name == "posix":
            os.killpg(0, signal.SIGKILL)  # its own group, with the processes that it started
        os._exit(1)

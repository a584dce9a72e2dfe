"""The supervisor of one job.

It does all the writing, at normal priority: a process of low priority could be kept waiting for a core
while it held the database's lock, and participants would wait with it.
"""

import multiprocessing
import os
import signal
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any

from sqlalchemy.exc import OperationalError

from ..logs import scrub_logs
from ..store.base import db
from ..store.engine import connected
from .queue import end_job, report_progress
from .worker import JobEnd, work

HEARTBEAT_S = 1
WRITE_TRIES = 20


def supervise(job_id: int) -> None:
    from_worker, to_supervisor = multiprocessing.Pipe(duplex=False)
    worker = multiprocessing.Process(target=work, args=(job_id, to_supervisor))
    worker.start()  # before any connection is open, as a fork would share it
    to_supervisor.close()
    try:
        with connected():
            if ending := _follow(job_id, from_worker, worker.is_alive):
                _patiently(end_job, job_id, *ending)
                worker.join(5)
    finally:
        if os.name == "posix":
            with suppress(OSError):
                os.killpg(
                    worker.pid or 0, signal.SIGTERM
                )  # it leads a group with the processes that it started
        worker.kill()


def _follow(job_id: int, from_worker: Connection, is_alive: Callable[[], bool]) -> JobEnd | None:
    """Store the worker's progress, and return its ending, or None if the job is no longer wanted."""
    percent = 0
    while _patiently(report_progress, job_id, percent):
        next_beat, was_alive = time.monotonic() + HEARTBEAT_S, is_alive()
        with suppress(EOFError, OSError):
            while from_worker.poll(max(next_beat - time.monotonic(), 0)):
                if isinstance(news := from_worker.recv(), JobEnd):
                    return news
                percent = news
        if not was_alive:
            return JobEnd("failed", "The work was stopped from outside, perhaps for want of memory.", {})
    return None


def _patiently(write: Callable[..., Any], *arguments: Any) -> Any:
    """Call `write` and return its result, retrying while the database is locked or restarting."""
    for _ in range(WRITE_TRIES):
        with suppress(OperationalError):
            return write(*arguments)
        db.session.rollback()
        time.sleep(HEARTBEAT_S)
    return write(*arguments)


if __name__ == "__main__":
    scrub_logs()
    supervise(int(sys.argv[1]))

"""Doing slow work, such as scaling a picture, without holding up the participants of a gevent worker."""

import sys
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

Result = TypeVar("Result")


def in_a_thread(work: Callable[[], Result]) -> Result:
    """Return the result of `work`, run in a background thread if this is a gevent worker.

    One piece of work runs at a time, which bounds the memory too. Never call this in a write transaction.
    """
    if not _is_gevent_worker():
        return work()

    def attempt() -> Result | Exception:
        try:
            return work()
        except Exception as error:  # gevent would print it, with whatever it says of people's files
            return error

    outcome: Result | Exception = _pool().apply(attempt)
    if isinstance(outcome, Exception):
        raise outcome
    return outcome


def give_way() -> None:
    """Let a gevent worker serve its waiting requests, between two steps of long work."""
    if _is_gevent_worker():
        sys.modules["gevent"].idle()


def _is_gevent_worker() -> bool:
    monkey = sys.modules.get("gevent.monkey")
    return bool(monkey and monkey.is_module_patched("threading"))


@cache
def _pool() -> Any:
    from gevent.threadpool import ThreadPool

    sys.setswitchinterval(0.0002)  # a request waits this long for the interpreter after each call to SQL
    return ThreadPool(1)

"""Serving the requests that arrive together with one query, or with one commit and so with one sync."""

import time
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from threading import Lock
from typing import Any, TypeVar

from flask import current_app

from .base import db

Item = TypeVar("Item")
Result = TypeVar("Result")
Write = Callable[[Sequence[Item]], bool]
"""Adds the changes to the session's transaction. False if one of them no longer applies."""


@dataclass(slots=True)
class _Ticket:
    item: Any
    is_served: bool = False
    result: Any = None
    """An exception here is raised in the request that holds the ticket."""


@dataclass(slots=True)
class _Queue:
    work: Callable[[Sequence[Any]], Sequence[Any]]
    waiting: deque[_Ticket] = field(default_factory=deque)
    turn: Lock = field(default_factory=Lock)

    def result_for(self, item: Any) -> Any:
        if db.session.registry.has():
            db.session.remove()  # whoever waits holds no connection
        self.waiting.append(ticket := _Ticket(item))
        time.sleep(0)  # lets in the requests that have already arrived, and waits for no others
        with self.turn:
            if not ticket.is_served:
                self._serve([self.waiting.popleft() for _ in range(len(self.waiting))])
        if isinstance(ticket.result, BaseException):
            raise ticket.result
        return ticket.result

    def _serve(self, tickets: list[_Ticket]) -> None:
        try:
            for ticket, result in zip(tickets, self.work([ticket.item for ticket in tickets]), strict=True):
                ticket.is_served, ticket.result = True, result
        except BaseException as error:
            for ticket in tickets:
                ticket.is_served, ticket.result = True, error


def read_with_others(read: Callable[[Sequence[Item]], Sequence[Result]], key: Item) -> Result:
    """Return the result of `read` for one key, in one call with the keys of concurrent requests."""
    return _queue(read.__qualname__, read).result_for(key)


def commit_with_others(write: Write[Item], change: Item) -> bool:
    """Commit a change together with those of concurrent requests, and return whether it applied.

    True is returned only once the change is on disk.
    """
    return _queue(write.__qualname__, partial(_commit, write)).result_for(change)


def _queue(name: str, work: Callable[[Sequence[Any]], Sequence[Any]]) -> _Queue:
    queues: dict[str, _Queue] = current_app.extensions
    return queues.get(name) or queues.setdefault(name, _Queue(work))


def _commit(write: Write[Item], changes: Sequence[Item]) -> list[bool | Exception]:
    """Commit all the changes at once or, if one no longer applies, each by itself with its own outcome."""
    try:
        if applies := write(changes):
            db.session.commit()
    except Exception as error:
        return [error] * len(changes)
    finally:
        db.session.rollback()
    if applies or len(changes) == 1:
        return [applies] * len(changes)
    return [_commit(write, [change])[0] for change in changes]

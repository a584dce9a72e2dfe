"""Keeping clear of SQLite's WAL-reset bug (https://sqlite.org/wal.html#walresetbug).

Before 3.51.3, a write by one connection at the very moment of a checkpoint by another can lose commits.
Both happen within a commit, so on such a version commits take turns.
"""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

MENDED_IN = (3, 51, 3)
HAS_FLOCK = os.name == "posix"


class TakingTurns(sqlite3.Connection):
    def __init__(self, database: str, *arguments: Any, **options: Any) -> None:
        super().__init__(database, *arguments, **options)
        self.execute("PRAGMA cache_spill=OFF")  # so that nothing is written before the commit
        self._database = Path(database)

    def commit(self) -> None:
        if self.in_transaction:
            with (_flock if HAS_FLOCK else _lock_file)(self._database):
                super().commit()


@contextmanager
def _flock(database: Path) -> Iterator[None]:
    import fcntl

    # The folder, as closing a second handle on the file itself would drop SQLite's own locks.
    folder = os.open(database.parent, os.O_RDONLY)
    try:
        fcntl.flock(folder, fcntl.LOCK_EX)
        yield
        fcntl.flock(folder, fcntl.LOCK_UN)
    finally:
        os.close(folder)


def _lock_file(database: Path) -> AbstractContextManager[object]:
    """Lock a file beside the database, for Windows. This polls, which is slower than being woken."""
    from filelock import FileLock

    return FileLock(f"{database}-turn").acquire(poll_interval=0.001)


def connection_class() -> type[sqlite3.Connection]:
    return TakingTurns if sqlite3.sqlite_version_info < MENDED_IN else sqlite3.Connection

"""Mapping a function over work, on this machine's cores or on a Dask cluster."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeVar

from ..errors import PolyarmError
from ..progress import Progress, no_progress

Item = TypeVar("Item")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Workers:
    jobs: int | None = None
    """Cores to use on this machine; all of them unless given."""
    scheduler: str | None = None
    """The address of a Dask scheduler, whose workers then do the work."""

    def map(
        self, function: Callable[[Item], Result], items: Sequence[Item], progress: Progress = no_progress
    ) -> list[Result]:
        """Apply the function to every item in parallel, and return the results in the items' order.

        For a cluster, the function and the items must pickle.
        """
        progress(0, len(items))
        with self._executor() as executor:
            futures = [executor.submit(function, item) for item in items]
            try:
                for done, future in enumerate(as_completed(futures), 1):
                    future.result()
                    progress(done, len(items))
            finally:
                for future in futures:
                    future.cancel()
            return [future.result() for future in futures]

    @contextmanager
    def _executor(self) -> Iterator[Executor]:
        if self.scheduler:
            with _cluster(self.scheduler) as executor:
                yield executor
        else:
            # Compiled loops release the GIL, and threads need no `__main__` guard and no start-up.
            with ThreadPoolExecutor(self.jobs or _cores()) as executor:
                yield executor


ALL_CORES = Workers()
ONE_CORE = Workers(jobs=1)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def _cluster(address: str) -> Iterator[Executor]:
    try:
        from distributed import Client
    except ImportError as error:
        raise PolyarmError('A scheduler needs Dask; run: pip install "polyarm[dask]"') from error
    try:
        client = Client(address, set_as_default=False, timeout=10)
    except (OSError, ValueError) as error:
        raise PolyarmError(f"No Dask scheduler answers at {address}; check the address ({error}).") from error
    with client:
        yield client.get_executor(pure=False)

"""Telling how far long work has come, and showing that as a bar."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

Progress = Callable[[int, int], None]
"""Takes the work done and the work in all. It may raise, to cancel what is left."""
STEPS = 1000


def no_progress(done: int, total: int) -> None:
    pass


def stage(progress: Progress, start: float, end: float) -> Progress:
    """Return the progress of a stage that fills the bar from the share `start` to the share `end`."""
    return lambda done, total: progress(round(STEPS * (start + (end - start) * done / (total or 1))), STEPS)


def equal_stages(progress: Progress, count: int) -> list[Progress]:
    return [stage(progress, number / count, (number + 1) / count) for number in range(count)]


@contextmanager
def progress_bar(label: str) -> Iterator[Progress]:
    """Draw a bar in a terminal or a notebook for as long as the block runs. A log file gets none."""
    if not ((sys.stderr and sys.stderr.isatty()) or "ipykernel" in sys.modules):
        yield no_progress
        return
    from tqdm import tqdm

    with tqdm(desc=label, total=STEPS, leave=False, miniters=0, bar_format="{l_bar}{bar}| {elapsed}") as bar:

        def show(done: int, total: int) -> None:
            bar.update(STEPS * done // (total or 1) - bar.n)

        yield show

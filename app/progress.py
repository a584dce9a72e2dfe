"""Telling how far long work has come, and showing that as a bar."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Event, Thread

Progress = Callable[[int, int], None]
"""Takes the work done and the work in all. It may raise, to cancel what is left."""
STEPS = 1000
SHOWN_AFTER_S = 0.5
BAR = "{l_bar}{bar}| {elapsed}"


def no_progress(done: int, total: int) -> None:
    pass


def stage(progress: Progress, start: float, end: float) -> Progress:
    """Return the progress of a stage that fills the bar from the share `start` to the share `end`."""
    return lambda done, total: progress(round(STEPS * (start + (end - start) * done / (total or 1))), STEPS)


def equal_stages(progress: Progress, count: int) -> list[Progress]:
    return [stage(progress, number / count, (number + 1) / count) for number in range(count)]


@contextmanager
def progress_bar(label: str) -> Iterator[Progress]:
    """Draw a bar in a terminal or a notebook while a slow block runs. A log file gets none."""
    if not ((sys.stderr and sys.stderr.isatty()) or "ipykernel" in sys.modules):
        yield no_progress
        return
    from tqdm import tqdm

    bar = tqdm(desc=label, total=STEPS, leave=False, miniters=0, delay=SHOWN_AFTER_S, bar_format=BAR)
    filled, is_over = 0, Event()

    def note(done: int, total: int) -> None:
        nonlocal filled
        filled = STEPS * done // (total or 1)

    def keep_drawing() -> None:  # so that its clock runs through a long step too, such as compiling
        while not is_over.wait(0.2):
            bar.update(filled - bar.n)

    (drawing := Thread(target=keep_drawing, daemon=True)).start()
    try:
        yield note
    finally:
        is_over.set()
        drawing.join()
        bar.close()

"""One progress bar for work that has several stages."""

from .parallel import Progress

STEPS = 1000


def stage(progress: Progress, start: float, end: float) -> Progress:
    """The progress of a stage that fills the bar from the share `start` to the share `end`."""
    return lambda done, total: progress(round(STEPS * (start + (end - start) * done / (total or 1))), STEPS)


def equal_stages(progress: Progress, count: int) -> list[Progress]:
    return [stage(progress, number / count, (number + 1) / count) for number in range(count)]

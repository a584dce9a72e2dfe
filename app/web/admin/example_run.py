"""A design drawn as one example run: what each arm pays over the trials, with blocks, contexts and tests."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import cycle, groupby, islice
from typing import NamedTuple

from numpy.random import default_rng

from ...tasks import stepping
from ...tasks.record import TEST, Cells
from ...tasks.steps import joined
from ...tasks.task import EXAMPLE_SEED, PRACTICE_BLOCK, BlockState, Task
from .curve import COLOURS, DASHES, Axis

MOST_TRIALS, MOST_PANELS = 1000, 6
ACCURACY = 0.9
"""How often the example's player takes the best arm, which matters where the task follows the choices."""
MOST_ARMS = 30
MEASURES = {"chance": "Chance to win", "mean": "Mean reward", "draw": "Reward"}
"""The label of each measure, by column prefix. The first that the run has is drawn."""
LEFT, RIGHT, TOP, BOTTOM = 46, 630, 8, 108
LEAST_ROOM = 7
"""The pixels that each letter of a block's label needs."""

Point = tuple[int, float]


class Stretch(NamedTuple):
    left: float
    right: float
    label: str


class Line(NamedTuple):
    colour: str
    dashes: str
    path: str


class Panel(NamedTuple):
    context: str
    y: Axis
    lines: list[Line]


class Drawing(NamedTuple):
    measure: str
    x: Axis
    panels: list[Panel]
    blocks: list[Stretch]
    tests: list[Stretch]
    trials: int
    is_cut: bool
    """Whether the run has more trials or contexts than are drawn."""
    follows_choices: bool


def example_run(task: Task) -> Drawing:
    played = list(islice(_play(task), MOST_TRIALS + 1))
    rows = played[:MOST_TRIALS]
    column = next(
        name for name in MEASURES if all(row.get(f"{name}_{row['offered_1']}") is not None for row in rows)
    )
    x, courses = Axis.covering([len(rows)], LEFT, RIGHT, least_step=1), _courses(rows, column)
    y = Axis.covering(
        (value for arms in courses.values() for points in arms.values() for _, value in points), BOTTOM, TOP
    )
    panels = [
        Panel(context, y, [
            Line(colour, dashes, _path(points, rows, x, y))
            for points, colour, dashes in zip(arms.values(), cycle(COLOURS), cycle(DASHES))
        ])
        for context, arms in courses.items()
    ]  # fmt: skip
    is_cut = len(played) > MOST_TRIALS or len(panels) > MOST_PANELS or task.n_places > MOST_ARMS
    blocks, tests = _blocks(rows, x), _tests(rows, x)
    return Drawing(
        MEASURES[column], x, panels[:MOST_PANELS], blocks, tests, len(rows), is_cut, task.follows_choices
    )


def _play(task: Task) -> Iterator[Cells]:
    rng = default_rng(EXAMPLE_SEED)
    schedule = [trial for trial in task.deal(rng) if trial.block != PRACTICE_BLOCK]

    def respond(position: int, prompt: stepping.Prompt, state: BlockState) -> stepping.Response:
        offer, means = prompt.offer, task.current(schedule[position].draws, state)["means"]
        if prompt.rating:
            return stepping.Response(rating=next(r.lowest for r in task.ratings if r.name == prompt.rating))
        best = offer.on_offer[0] if prompt.step else max(offer.on_offer, key=lambda arm: means[arm - 1])
        action = [offer.forced_arm or (best if rng.random() < ACCURACY else int(rng.choice(offer.on_offer)))]
        return stepping.Response(action, clicks=task.fewest_clicks(offer, action))

    return joined(step.cells for step in stepping.play(task, schedule, respond))


def _courses(rows: list[Cells], column: str) -> dict[str, dict[int, list[Point]]]:
    """Return each arm's value on each training trial that offers the arm, by context and arm."""
    courses: dict[str, dict[int, list[Point]]] = defaultdict(lambda: defaultdict(list))
    for place, row in enumerate(rows):
        offered = [arm for name, arm in row.items() if re.fullmatch(r"offered_\d+", name)]
        for arm in sorted(offered)[:MOST_ARMS] if row["phase"] != TEST else ():
            courses[row["context"]][arm].append((place, row[f"{column}_{arm}"]))
    return courses or {"": {1: [(0, 0)]}}


def _path(points: list[Point], rows: list[Cells], x: Axis, y: Axis) -> str:
    """Return an SVG step path through the points, with a break where a block begins afresh."""
    path, block = list[str](), None
    for place, value in points:
        goes_on = rows[place]["block"] == block or (path and rows[place].get("carry_on"))
        path.append(f"H{x.at(place)}V{y.at(value)}" if goes_on else f"M{x.at(place)} {y.at(value)}")
        path.append(f"H{x.at(place + 1)}")
        block = rows[place]["block"]
    return "".join(path)


def _stretches(keys: list[object], x: Axis) -> Iterator[tuple[int, float, float]]:
    """Yield the first index and the left and right pixel edges of each stretch of equal keys."""
    for _, alike in groupby(range(len(keys)), keys.__getitem__):
        places = list(alike)
        yield places[0], x.at(places[0]), x.at(places[-1] + 1)


def _blocks(rows: list[Cells], x: Axis) -> list[Stretch]:
    blocks = []
    for first, left, right in _stretches([row["block"] for row in rows], x):
        label = rows[first]["block_type"] or f"Block {rows[first]['block']}"
        blocks.append(Stretch(left, right, label if right - left > LEAST_ROOM * len(label) else ""))
    return blocks


def _tests(rows: list[Cells], x: Axis) -> list[Stretch]:
    stretches = _stretches([row["phase"] for row in rows], x)
    return [Stretch(left, right, TEST) for first, left, right in stretches if rows[first]["phase"] == TEST]

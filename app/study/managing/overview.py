"""How a study is going."""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass
from math import ceil
from statistics import fmean

from sqlalchemy import ColumnElement, and_, func, select

from ...design.schema import Design
from ...store.base import db
from ...store.runs import ENDINGS, Deal, Run, Stage, Trial
from ...store.studies import Study
from ...tasks.task import PRACTICE_BLOCK
from ..taking_part.places import has_left, is_playing
from ..taking_part.stages import stages

POINTS_IN_CURVE = 15
RUNS_IN_CURVE = 50
MAX_BLOCK_ROWS = 10


@dataclass(frozen=True)
class Overview:
    statuses: dict[str, Counter[str]]
    """For each condition, how many runs have each status."""
    dropouts: dict[str, int]
    """How many stopped at each place, in the order of a run."""
    median_duration_s: float | None
    curves: dict[str, list[tuple[int, float]]]
    """For each condition, the mean reward as a block goes on."""

    @property
    def totals(self) -> Counter[str]:
        return sum(self.statuses.values(), Counter())


def overview(study: Study, rehearsal: bool, design: Design) -> Overview:
    runs = Run.of(study.id, rehearsal)
    people = and_(runs, Run.bot.is_(None)) if rehearsal else runs  # a bot takes no time
    return Overview(
        _statuses(runs, design), _dropouts(runs, design), _median_duration_s(people), _curves(runs)
    )


def _statuses(runs: ColumnElement[bool], design: Design) -> dict[str, Counter[str]]:
    statuses: dict[str, Counter[str]] = {name: Counter() for name in design.condition_names}
    having = {"playing": is_playing(design), "left": has_left(design)} | {
        end: Run.stage == end for end in ENDINGS
    }
    for status, has_it in having.items():
        counts = select(Run.condition, func.count()).where(runs, has_it).group_by(Run.condition)
        for condition, count in db.session.execute(counts):
            statuses[condition][status] = count
    return statuses


def _dropouts(runs: ColumnElement[bool], design: Design) -> dict[str, int]:
    dropouts: Counter[str] = Counter()
    due = and_(Deal.schedule_id == Run.schedule_id, Deal.position == Run.position)
    left = select(Run.stage, Deal.block, func.count()).outerjoin(Deal, due).where(runs, has_left(design))
    n_blocks = max(task.n_blocks for task in design.tasks.values())
    together = math.ceil(n_blocks / MAX_BLOCK_ROWS)
    firsts = range(1, n_blocks + 1, together)
    blocks = [f"block {first}" if together == 1 else f"from block {first}" for first in firsts]
    for stage, block, count in db.session.execute(left.group_by(Run.stage, Deal.block)):
        dropouts[blocks[(block - 1) // together] if stage == Stage.TASK else stage] += count
    way = [name for stage in Stage for name in (blocks if stage == Stage.TASK else [stage])]
    return {name: dropouts[name] for name in way if dropouts[name] or name in (*blocks, *stages(design)[:-1])}


def _median_duration_s(runs: ColumnElement[bool]) -> float | None:
    timed = and_(runs, Run.stage == Stage.FINISHED)
    finished = db.session.scalar(select(func.count()).where(timed)) or 0
    durations = select(Run.duration_s).where(timed).order_by(Run.duration_s)
    middle = durations.offset(max(finished - 1, 0) // 2).limit(2 - finished % 2).subquery()
    median: float | None = db.session.scalar(select(func.avg(middle.c.duration_s)))
    return median


def _curves(runs: ColumnElement[bool]) -> dict[str, list[tuple[int, float]]]:
    """Return each condition's mean reward by trial, from a limited sample of runs.

    The sample is the latest finished runs, filled up with runs under way while those are few.
    """
    ids = select(Run.id).where(runs, ~Run.may_have_withdrawn).limit(RUNS_IN_CURVE)
    finished = db.session.scalars(ids.where(Run.stage == Stage.FINISHED).order_by(Run.ended_at.desc()))
    under_way = db.session.scalars(ids.where(Run.stage == Stage.TASK))
    means = (
        select(Run.condition, Trial.trial, func.avg(Trial.reward))
        .join(Trial)
        .where(Run.id.in_([*finished, *under_way][:RUNS_IN_CURVE]))
        .where(Trial.block != PRACTICE_BLOCK, Trial.reward.is_not(None))
        .group_by(Run.condition, Trial.trial)
        .order_by(Run.condition, Trial.trial)
    )
    curves = defaultdict(list)
    for condition, trial, mean in db.session.execute(means):
        curves[condition].append((trial, mean))
    return {condition: _binned(curve) for condition, curve in curves.items()}


def _binned(curve: list[tuple[int, float]]) -> list[tuple[int, float]]:
    """Average a curve over bins of trials, because the means of single trials are too noisy to read.

    Each bin is placed at its middle trial.
    """
    width = ceil(len(curve) / POINTS_IN_CURVE)
    bins = (curve[start : start + width] for start in range(0, len(curve), width))
    return [(points[len(points) // 2][0], fmean(mean for _, mean in points)) for points in bins]

"""Key each yoked schedule by its condition, in place of a digest of its settings, and keep a scan's start.

A digest cannot be read back, so the schedule of a condition is taken to be the one that its latest run plays.
"""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0012"
down_revision = "0011"

SCHEDULE = sa.Table(
    "schedule",
    sa.MetaData(),
    sa.Column("id", sa.Integer, primary_key=True),
    *map(sa.Column, ("study_id", "yoke")),
)
DEAL = sa.table(
    "deal", *map(sa.column, ("schedule_id", "position", "block", "trial")), sa.column("draws", sa.JSON)
)
RUN = sa.table("run", *map(sa.column, ("id", "study_id", "rehearsal", "condition", "version", "schedule_id")))


def upgrade() -> None:
    op.add_column("trial", sa.Column("onset_block", sa.Integer(), nullable=True))
    connection, is_shared = op.get_bind(), SCHEDULE.c.yoke.is_not(None)
    for study in connection.scalars(sa.select(SCHEDULE.c.study_id).where(is_shared).distinct()).all():
        ids = connection.scalars(
            sa.select(SCHEDULE.c.id).where(is_shared, SCHEDULE.c.study_id == study)
        ).all()
        shared, keyed = {_rewards(id): id for id in ids}, set()
        runs = sa.select(RUN).where(RUN.c.study_id == study, RUN.c.schedule_id.is_not(None))
        for run in connection.execute(runs.order_by(RUN.c.id.desc())).all():
            yoke = f"{'rehearsal' if run.rehearsal else 'live'} {run.version} {run.condition}"
            # A run may have a copy with its own pictures. A preview has a schedule that matches none.
            if yoke not in keyed and (source := shared.get(_rewards(run.schedule_id))):
                keyed.add(yoke)
                _copy(source, study, yoke)


def _rewards(schedule: int) -> str:
    deals = sa.select(DEAL.c.draws).where(DEAL.c.schedule_id == schedule).order_by(DEAL.c.position)
    return repr([(draws["means"], draws.get("rewards")) for draws in op.get_bind().scalars(deals)])


def _copy(source: int, study: int, yoke: str) -> None:
    """Several conditions may have shared the source, and each needs a key."""
    added: Any = op.get_bind().execute(SCHEDULE.insert().values(study_id=study, yoke=yoke))
    deals = sa.select(sa.literal(added.inserted_primary_key[0]), *list(DEAL.c)[1:])
    op.get_bind().execute(DEAL.insert().from_select(list(DEAL.c), deals.where(DEAL.c.schedule_id == source)))

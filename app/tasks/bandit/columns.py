"""What the general bandit adds to the trial table."""

from collections.abc import Collection

from .. import record
from ..record import Cells, Column, arm_cells, arm_columns
from .row import Row

NO_GO = 1
LABELS = [
    record.BLOCK_TYPE,
    record.CONTEXT,
    record.PHASE,
    record.CARRY_ON,
    Column("schedule", "string", "Which of the file's schedules the run played"),
    Column("cue", "string", "The text or the picture above the arms"),
    Column("set_size", "integer", "How many pictures take turns in the block"),
    Column("go", "integer", "1 if the participant responded, which is arm 2; 0 if not, which is arm 1"),
]
"""A trial table has each of these columns only if the task uses the feature of that name."""
LOSS = Column("loss", "number", "The loss that was shown; `reward` is what was won less this")
CREDIT = Column("early_end_credit", "number", "Points for the trials that meeting the criterion left out")
PICTURE = Column("picture", "string", "The picture that was responded to")


def own_columns(uses: Collection[str], arms: int, places: int) -> list[Column]:
    def texts(name: str, meaning: str) -> list[Column]:
        return [column._replace(type="string") for column in arm_columns(name, arms, "number", meaning)]

    by_use = {
        "pictures": texts("picture", "its picture, if it was on offer"),
        "labels": texts("label", "the text or the picture on it"),
        "amounts": arm_columns("amount", arms, "number", "the amount on it, which it pays if it wins"),
        "chances": arm_columns("chance", arms, "number", "its chance to win that amount"),
        "losses": [LOSS, *arm_columns("loss", arms, "number", "the loss that its mean and draw are net of")],
        "early_end": [CREDIT],
    }
    return [
        *(column for column in LABELS if column.name in uses),
        record.FORCED,
        *record.offered_columns(places),
        *record.shown_columns(arms),
        *arm_columns("draw", arms, "number", "what it would have paid"),
        *([] if "pictures" in uses else [PICTURE]),
        *(column for use, columns in by_use.items() if use in uses for column in columns),
    ]


def own_cells(row: Row) -> Cells:
    cells = {
        "schedule": row.schedule,
        "context": row.context,
        "carry_on": int(row.carries_on),
        "cue": row.cue_shown or None,
        **arm_cells("draw", row.rewards),
        **arm_cells("label", row.labels),
        **arm_cells("chance", row.chances),
        **arm_cells("loss", row.losses),
    }
    if row.cued:
        cells["picture"] = "".join(row.pictures) or row.cue_shown
    else:
        cells |= {f"picture_{arm}": name for arm, name in zip(row.offered, row.pictures, strict=True)}
    if row.means_are_draws:  # a report must not take them for true means
        cells |= dict.fromkeys(["expected_reward", *arm_cells("mean", row.means)])
    return cells

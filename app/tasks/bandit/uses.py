"""What a task's rows make use of. Its columns, its instructions and its Methods all follow from that."""

from collections.abc import Iterable

from .row import Row

BY_FIELD = {
    **{name: name for name in ("schedule", "block_type", "context", "phase", "labels")},
    **{name: name for name in ("amounts", "chances", "losses", "criterion", "deck")},
    "forced_arm": "forced",
    "cue_shown": "cue",
    "goal": "early_end",
    "cued": "cued",
}
BY_FEEDBACK = {"chosen": "feedback", "all": "full_feedback", "none": "unseen"}


def uses_of(blocks: Iterable[list[Row]]) -> set[str]:
    uses = set()
    for block in blocks:
        fields = dict(zip(Row._fields, zip(*block, strict=True), strict=True))
        uses |= {use for name, use in BY_FIELD.items() if any(fields[name])}
        uses |= {BY_FEEDBACK[each] for each in set(fields["feedback"])}
        if len({(row.context, frozenset(row.offered)) for row in block if not row.phase}) > 1:
            uses.add("turns")
    return uses


def changes_in(block: list[Row]) -> set[str]:
    """Means that change on most trials of a file's block drift, and those that change on some reverse."""
    latest: dict[tuple[str, int], float] = {}
    changes = []
    for row in (each for each in block if not each.phase):
        for arm in row.offered:
            key, mean = (row.context, arm), (row.chances or row.means)[arm - 1]
            if key in latest:
                changes.append(latest[key] != mean)
            latest[key] = mean
    return {"drift" if sum(changes) > len(changes) / 2 else "reversal"} if any(changes) else set()

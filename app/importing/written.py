"""Tables that Polyarm wrote: exports, simulations, and what the reader gave. Nothing in them is guessed."""

import io
from collections.abc import Sequence

import pandas as pd

from ..errors import PolyarmError
from ..tables.facts import has_steps, is_grid
from ..tables.trial_table import COMMON_COLUMNS, arm_prefixes, per_arm
from ..tasks.record import MAX_ARMS, MAX_SECOND_ARMS, MAX_STATES, MAX_TILES, TEST, TRAINING
from .folders import BIDS, BIDS_PEOPLE, File
from .sheets import column_key

OPENING = [column.name for column in COMMON_COLUMNS[:5]]
TEXT = ("participant", "condition", "excluded", "phase", "context", "block_type", "simulated")


def was_written_by_polyarm(header: Sequence[str]) -> bool:
    """Return whether a header is of a table that Polyarm wrote, even if saved again or reordered."""
    keys = [column_key(heading) for heading in header]
    return (keys[:5] == OPENING and "timed_out" in keys) or {"excluded", "expected_reward"} <= set(keys)


def parse_written(content: bytes) -> pd.DataFrame | None:
    """Return the file as a typed table if it is still as Polyarm wrote it, or else None."""
    if not content.removeprefix(b"\xef\xbb\xbf").startswith(",".join(OPENING).encode()):
        return None
    try:
        table = pd.read_csv(
            io.BytesIO(content),
            dtype=dict.fromkeys(TEXT, "str"),
            keep_default_na=False,
            na_values=[""],
            skip_blank_lines=False,
        )
    except ValueError:
        return None
    # pandas fills up a row that was cut short, and renames a heading that comes twice.
    is_whole = content.count(b",") >= (len(table) + 1) * (len(table.columns) - 1)
    is_plain = isinstance(table.index, pd.RangeIndex) and not table.columns.str.contains(r"\.\d+$").any()
    return table.set_axis(table.index + 2) if is_whole and is_plain and is_intact(table) else None


def is_intact(table: pd.DataFrame) -> bool:
    """Return whether a table has the columns of an export, and they keep the trial table's rules."""
    if (
        table.empty
        or list(table)[:5] != OPENING
        or not {"timed_out", "reward", "expected_reward"} <= set(table)
        or not ("mean_2" in table or is_grid(table))
    ):
        return False
    action = per_arm(table, "chosen") or ["choice"]
    flags = [name for name in ("timed_out", "forced", *per_arm(table, "chosen")) if name in table]
    of_arms = [name for prefix in ("offered", *arm_prefixes()) for name in per_arm(table, prefix)]
    numbers = {"block", "trial", "reward", *table.columns.intersection(["rt_ms", "reloads"])}
    if not (
        table.columns.is_unique
        and {*numbers, *flags, *action, *of_arms} <= set(table.select_dtypes("number"))
    ):
        return False
    arms = range(1, (MAX_TILES if is_grid(table) else min(len(per_arm(table, "mean")), MAX_ARMS)) + 1)
    return bool(
        table[["participant", "block", "trial", "timed_out"]].notna().all(axis=None)
        and table[flags].fillna(0).isin([0, 1]).all(axis=None)
        and table.filter(["choice", *per_arm(table, "offered")]).fillna(1).isin(arms).all(axis=None)
        and (table[action].isna().all(axis=1) == (table["timed_out"] == 1)).all()
        and table.filter(["phase"]).isin([TRAINING, TEST]).all(axis=None)
        and not (table["reward"].abs() > 1e15).any()
        and (not has_steps(table) or _are_steps_intact(table[table["timed_out"] == 0]))
    )


def _are_steps_intact(answered: pd.DataFrame) -> bool:
    """Return whether the states and their arms are in range, as compiled learners take on trust."""
    states = answered[["state", "n_states"]].join(answered[per_arm(answered, "common_state")].fillna(1))
    return bool(
        states.isin(range(1, MAX_STATES + 1)).all(axis=None)
        and answered[["second_choice", "second_arms"]].isin(range(1, MAX_SECOND_ARMS + 1)).all(axis=None)
    )


HEADER = b"onset\tduration\ttrial_type\tresponse_time\tblock\ttrial\ttimed_out\t"
OF_A_RUN = ["participant_id", "condition", "excluded", "overruled", "simulated"]


def trials_of_events(files: Sequence[File]) -> File | None:
    """Return the trial table as an export has it, if the files are events that Polyarm wrote."""
    people = [file for file in files if file[0].rpartition("/")[2] == BIDS_PEOPLE]
    events = [file for file in files if file not in people]
    if not events or not all(BIDS.search(name) and content.startswith(HEADER) for name, content in events):
        return None
    table = pd.concat(_cells(*file).assign(participant_id=BIDS.findall(file[0])[0]) for file in events)
    runs = (_cells(*people[0]) if people else table).reindex(columns=OF_A_RUN)
    table = table[table["trial_type"] == "offer"].merge(runs.drop_duplicates("participant_id"), how="left")
    for ours, seconds in ("rt_ms", "response_time"), ("onset_ms", "onset"):
        table[ours] = (1000 * pd.to_numeric(table[seconds], errors="coerce")).round(6)
    table["participant"] = table["participant_id"].str.removeprefix("sub-")
    table = table.drop(columns=["participant_id", "onset", "duration", "trial_type", "response_time"])
    return "The BIDS events", table[[*OPENING, *table.columns.drop(OPENING)]].to_csv(index=False).encode()


def _cells(name: str, content: bytes) -> pd.DataFrame:
    try:
        return pd.read_csv(io.BytesIO(content), sep="\t", dtype=str, keep_default_na=False, na_values=["n/a"])
    except ValueError as error:
        raise PolyarmError(f"{name} is no longer as Polyarm wrote it ({error}); export it again.") from error

"""Each of the trial table's columns, from cells to values."""

import re
from contextlib import suppress

import pandas as pd

from ..errors import Option, PolyarmError
from ..tables.trial_table import arm_prefixes
from ..tasks import all_inputs
from ..tasks.record import TEST, TRAINING
from .cells import FLAGS, MISSING, TableOrigin, as_label, as_text
from .doubts import column
from .numerals import readings
from .written import TEXT

READ_LATER = ("block", "trial", "choice", "reward", "offered", "rt_ms")
NOT_EXCLUDED = MISSING | {"0", "0.0", "false", "no", "n", "f", "nein", "non", "falsch", "faux"}
PHASES = {
    "train": TRAINING,
    "main": TRAINING,
    "experiment": TRAINING,
    "task": TRAINING,
    "learning": TRAINING,
    "transfer": TEST,
}
LONGEST_SECONDS = 30
"""Nobody typically takes longer than this in seconds, or is faster in milliseconds."""
FORCED_LABELS = {"forced": "1", "instructed": "1", "guided": "1", "free": "0"}


def read_column(cells: pd.Series, source: TableOrigin) -> pd.Series:
    """Convert one of the trial table's own columns to its type.

    Columns that later steps read are returned unchanged.
    """
    name = str(cells.name)
    stem = name.rstrip("0123456789").removesuffix("_")
    inputs = all_inputs()
    flags = {"timed_out", "overruled", "chosen", *(f"{input_name}_shown" for input_name in inputs)}
    if name in TEXT:
        return _read_text(name, (as_text if name == "participant" else source.levels)(cells), source)
    if stem in READ_LATER:
        return cells
    if name == "forced":
        labels = as_label(cells).astype("str").str.replace(r"[ _-]?(choice|trial)$", "", regex=True)
        return source.flags(labels.replace(FORCED_LABELS).rename(name)).fillna(0)
    if stem in flags or any(stem in declared.columns for declared in inputs.values() if declared.is_flag):
        return source.flags(cells)
    if re.sub(r"_\d+$", "", name) in ("expected_reward", "clicks", *arm_prefixes()):
        return source.numbers(cells)
    return read_variable(cells, source)


def read_variable(cells: pd.Series, source: TableOrigin) -> pd.Series:
    """Return a user's column as numbers if all its filled cells are numeric, and otherwise as text.

    In text, None is a level and NA is empty.
    """
    if cells.dtype.kind in "iuf":
        return cells.astype(float)
    if re.search(r"_\d+$", str(cells.name)) or not as_label(cells.head(1000)).isin(FLAGS).any():
        with suppress(PolyarmError):
            numbers = source.numbers(cells)
            if numbers.notna().any() or (source.is_written and as_text(cells).eq("").all()):
                return numbers
    levels = source.levels(cells)
    return levels if source.is_written else levels.mask(is_empty(levels), "")


def is_empty(texts: pd.Series) -> pd.Series:
    """Return whether each text stands for a missing value. The word None does not: it can be a level."""
    return as_label(texts).isna() & (texts.str.lower() != "none")


def response_times(trials: pd.DataFrame, source: TableOrigin) -> tuple[pd.Series, list[str]]:
    """Return the response times in milliseconds, and a note if they were converted from seconds.

    A negative code or a word becomes NaN. So does the time of a trial with a reload, which restarts the
    clock.
    """
    cells = trials["rt_ms"]
    if cells.dtype.kind not in "iuf":
        cells = as_text(cells).str.replace(r"\s*m?s$", "", regex=True).rename("rt_ms")
        cells = cells.where(cells.isin(list(filter(readings, cells.unique()))))
    times = source.numbers(cells)
    times = times.where(times >= 0)
    if "reloads" in trials:
        times = times.mask(pd.to_numeric(trials["reloads"], errors="coerce") > 0)
    if source.is_written or not times[times > 0].median() < LONGEST_SECONDS:
        return times, []
    return (1000 * times).round(6), ["The response times are in seconds, and were turned into milliseconds."]


def _read_text(name: str, texts: pd.Series, source: TableOrigin) -> pd.Series:
    if name == "participant":
        _check_names(texts, source)
    if name == "condition" and not source.is_written and as_label(texts).isna().all():
        return texts.where(texts == "", "")
    if name == "excluded":  # a reason, or just a flag
        texts = texts.mask(as_label(texts).isin(["1", "true", "yes", "y", "x"]), "marked in the table")
    if name in ("excluded", "simulated"):
        return texts.mask(as_label(texts).fillna("").isin(NOT_EXCLUDED), "")
    if name == "phase":
        phases = as_label(texts).replace(PHASES).astype("str")
        is_known = phases.isin([TRAINING, TEST])
        answers = {
            "such rows are no trials": [Option("drop", name, text) for text in texts[~is_known].unique()],
            "every row is to be fitted": [column(name)],
        }
        problem = 'phase is "{}", which is neither training nor test.'
        source.refuse(
            ~is_known, problem, texts, lambda _: answers if is_known.any() else dict([*answers.items()][1:])
        )
        return phases
    return texts


def _check_names(participants: pd.Series, source: TableOrigin) -> None:
    """Refuse participant IDs that stand for a missing value, or that are look-alikes of another.

    Such a cell would take a trial from its participant, and make another participant of it.
    """
    names = participants[participants != ""].drop_duplicates()
    spoiled = names.str.lower().isin(MISSING) | names.str.fullmatch(r"#.+[!?]")
    if names[~spoiled].str.isalpha().any():  # among initials, NA is a person
        spoiled &= names != "NA"
    source.refuse(
        spoiled, 'participant is "{}", which stands for no value; fill it in, or rename them.', names
    )
    twins = names.str.normalize("NFKC").duplicated()
    source.refuse(twins, 'participant "{}" looks like an earlier one in other characters; retype it.', names)

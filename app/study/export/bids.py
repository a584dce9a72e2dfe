"""A study's trials as BIDS events: a file for each block or scan, with a row for each offer and outcome."""

import csv
import io
import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from importlib.metadata import version
from itertools import groupby
from operator import itemgetter

from ...errors import PolyarmError
from ...progress import Progress, no_progress
from ...store.runs import Run
from ...store.studies import Study
from ...tables.spreadsheets import defused
from ...tables.trial_table import trial_columns
from ...tasks.record import Cells
from ...tasks.task import Task
from ..managing.revisions import run_design
from .codebook import design_files
from .snapshot import Snapshot, take_snapshot, with_progress
from .trials import run_cells, run_trials

BIDS_VERSION = "1.9.0"
EVENT_COLUMNS = {
    "onset": "Seconds from the start of the block, or from the scanner's key, as painted",
    "duration": "Seconds until the response or the time limit, or for which the outcome was shown",
    "trial_type": "offer or outcome",
    "response_time": "Seconds from the offer to the response",
}
IN_SECONDS = ("onset", "duration", "response_time")
NOT_OF_EVENTS = ("participant", "condition", "excluded", "overruled", "simulated")
TIMES = ("rt_ms", "onset_ms", "outcome_onset_ms")

Latents = Mapping[tuple[str, int, int], Cells]
"""A fitted model's latent variables, by participant, block and trial."""
File = tuple[str, Iterable[bytes]]


def read_latents(text: str, origin: str) -> Latents:
    """Parse the text of a fit's `latents.csv` into latent variables for each trial.

    Each column is prefixed with its model's name, as in `rw_prediction_error`.
    """
    latents: dict[tuple[str, int, int], Cells] = defaultdict(dict)
    try:
        for row in csv.DictReader(io.StringIO(text)):
            of_trial = latents[row["participant"], int(float(row["block"])), int(float(row["trial"]))]
            model, names = re.sub(r"\W", "_", row["model"]), list(row)
            of_trial |= {
                f"{model}_{name}": float(row[name]) for name in names[names.index("trial") + 1 :] if row[name]
            }
    except (KeyError, ValueError, TypeError, csv.Error):
        raise PolyarmError(f"{origin} is not a latents.csv; make one with polyarm fit --latents.") from None
    return latents


def bids_files(
    study: Study, rehearsal: bool, latents: Latents | None = None, progress: Progress = no_progress
) -> dict[str, Iterable[bytes]]:
    """Return the files of a study's BIDS dataset by path, with any `latents` as further columns."""
    (snapshot,) = with_progress([take_snapshot(study, rehearsal, for_publication=True)], 1, progress)
    latents = latents or {}
    task = re.sub(r"[^A-Za-z0-9]", "", study.name)
    meanings = EVENT_COLUMNS | {
        column.name: column.meaning
        for column in trial_columns(snapshot.design.tasks.values())
        if column.name not in (*NOT_OF_EVENTS, *TIMES, *EVENT_COLUMNS)
    }
    meanings |= {
        name: "A fitted learner's, as in latents.csv" for of_trial in latents.values() for name in of_trial
    }
    about = {"Name": snapshot.design.title, "BIDSVersion": BIDS_VERSION, "DatasetType": "raw"}
    about_maker = {"GeneratedBy": [{"Name": "Polyarm", "Version": version("polyarm")}]}
    return {
        "dataset_description.json": _json(about | about_maker),
        "participants.tsv": _tsv(["participant_id", *NOT_OF_EVENTS[1:]], _people(snapshot)),
        **{f"code/{name}": content for name, content in design_files(snapshot).items()},
        f"task-{task}_events.json": _json({"TaskName": task} | _described(meanings)),
        **dict(file for run in snapshot.each_run() for file in _blocks(run, task, list(meanings), latents)),
    }


def _described(meanings: Mapping[str, str]) -> dict[str, object]:
    columns: dict[str, dict[str, object]] = {name: {"Description": text} for name, text in meanings.items()}
    for name, column in columns.items():
        if name in IN_SECONDS or name.endswith("_ms"):
            column["Units"] = "s" if name in IN_SECONDS else "ms"
    columns["trial_type"]["Levels"] = {"offer": "The arms appeared", "outcome": "The reward appeared"}
    return dict(columns)


def _people(snapshot: Snapshot) -> Iterator[Cells]:
    for run in snapshot.runs:
        yield {"participant_id": f"sub-{run.pseudonym}"} | run_cells(run, snapshot)


def _blocks(run: Run, name: str, columns: list[str], latents: Latents) -> Iterator[File]:
    task, subject = run_design(run).task, f"sub-{run.pseudonym}"
    for number, (_, trials) in enumerate(groupby(run_trials(run), itemgetter("onset_block")), 1):
        rows = (trial | latents.get((run.pseudonym, trial["block"], trial["trial"]), {}) for trial in trials)
        events = (event for row in rows for event in _events(row, task))
        folder = f"{subject}/{'func' if task.start_key else 'beh'}"
        yield f"{folder}/{subject}_task-{name}_run-{number:02}_events.tsv", _tsv(columns, events)


def _events(trial: Cells, task: Task) -> Iterator[Cells]:
    rt, onset, outcome_onset = (None if (ms := trial.get(name)) is None else ms / 1000 for name in TIMES)
    is_waited_out = task.withheld or (trial["timed_out"] and not (task.choices > 1 and trial["state"]))
    duration = task.time_limit_s if is_waited_out else rt
    yield trial | {"onset": onset, "duration": duration, "trial_type": "offer", "response_time": rt}
    if trial["reward"] is not None:
        shown = {"onset": outcome_onset, "duration": task.feedback_ms / 1000, "response_time": None}
        yield trial | shown | {"trial_type": "outcome"}


def _tsv(columns: list[str], rows: Iterable[Cells]) -> list[bytes]:
    writer = csv.writer(content := io.StringIO(), delimiter="\t", lineterminator="\n")
    writer.writerows([columns, *([_written(row.get(name)) for name in columns] for row in rows)])
    return [content.getvalue().encode()]


def _written(cell: object) -> str:
    if cell is None or cell == "":
        return "n/a"
    return f"{cell:.10g}" if isinstance(cell, int | float) else defused(str(cell))


def _json(values: Mapping[str, object]) -> list[bytes]:
    return [json.dumps(values, indent=2).encode()]

"""The job that reads an upload and says what it understood, so that the dashboard can offer menus."""

import json
from io import BytesIO
from typing import Any

import pandas as pd

from ..analysis.fitting import FitSettings, Selection, select
from ..analysis.fitting.summary import summarise_table
from ..analysis.options import Fitting, Modelling
from ..analysis.zipped_export import ZippedExport
from ..design.assets import read_asset
from ..design.loading import decode_source, parse_as_stored
from ..design.schema import Design
from ..errors import Option, PolyarmError
from ..importing import covariates
from ..importing.doubts import Doubt, is_complete
from ..importing.files import cells_of_files
from ..importing.folders import is_archive
from ..importing.headings import ALIASES
from ..importing.options import Reading
from ..importing.reading import examine, parse_trials
from ..importing.sheets import column_key
from ..progress import Progress
from ..store.jobs import Job
from ..tables.trial_table import is_ours
from .controls import ROLES, as_control
from .recipes import declaration_of
from .results import READING, Result
from .uploads import scores_file, trial_files, uploaded_file


def read(job: Job, progress: Progress) -> Result:
    """Read an upload, and return a JSON file of its columns, the doubts about it and any problem."""
    asked = declaration_of(job)
    reading = Fitting.of(**asked.model_dump(include=set(Reading.model_fields)))
    found: dict[str, Any] = {"keywords": asked.keywords(), "header": [], "doubts": [], "problem": ""}
    try:
        _describe(job, reading, found)
    except PolyarmError as error:
        found["problem"] = error.worded(as_control)
    return "", {READING: json.dumps(found).encode()}


def _describe(job: Job, asked: Fitting, found: dict[str, Any]) -> None:
    """Add a description of the upload to `found`.

    It is added step by step, so that the page has its menus even if a later step fails.
    """
    cells = cells_of_files(trial_files(job), asked)
    keys = {column_key(heading): heading for heading in cells.header}
    by_heading = {ALIASES[key]: heading for key, heading in keys.items() if key in ALIASES} | keys
    doubts, _, trials, fault = examine(cells, asked)
    found |= {
        "header": cells.header,
        "rows": cells.first_rows(),
        "by_heading": {role: by_heading[role] for role in ROLES if role in by_heading and is_ours(role)},
        "doubts": [_as_question(doubt, keys) for doubt in doubts],
        "reward_words": [
            str(option.value).rpartition("=")[0]
            for doubt in doubts
            for options in doubt.answers.values()
            for option in options
            if option.name == "reward_code" and not is_complete([option])
        ],
        "problem": fault.worded(as_control) if fault else "",
    }
    scores = None
    if file := _scores(job):
        header = list(covariates.covariate_cells(*file))
        found |= {"score_header": header, "id_column": covariates.likely_id_column(header)}
        scores = covariates.parse_covariates(*file, asked.id_column)
    if trials is not None and not doubts:
        found |= _understood(select(trials, FitSettings.of(asked, design_of(job))), scores)


def _as_question(doubt: Doubt, headings: dict[str, str]) -> dict[str, Any]:
    answers = [
        {
            "case": case,
            "label": " and ".join(map(as_control, options)),
            "options": [_as_headed(option, headings) for option in options] if is_complete(options) else [],
            "is_advised": doubt.is_settled and options == doubt.advice,
        }
        for case, options in doubt.answers.items()
    ]
    return {"finding": doubt.finding, "place": doubt.place, "answers": answers}


def _as_headed(option: Option, headings: dict[str, str]) -> Option:
    """Return the option with its columns spelled as in the file, which is how the menus hold them."""
    if option.name in ("keep", "drop"):
        return option._replace(key=headings.get(column_key(option.key), option.key))
    if option.name in ("columns", "by") and option.value not in headings.values():
        parts = [headings.get(column_key(part), part) for part in str(option.value).split(",")]
        return option._replace(value=",".join(parts))
    return option


def selection_of(job: Job, asked: Fitting) -> Selection:
    """Return the trials and settings to fit for a job's upload.

    Any study file and table of participants that came with the upload are used.
    """
    settings, file = FitSettings.of(asked, design_of(job)), _scores(job)
    trials = parse_trials(trial_files(job), asked.with_variables(settings.variables))
    return select(trials, settings, covariates.parse_covariates(*file, asked.id_column) if file else None)


def design_of(job: Job) -> Design | None:
    """Return the design of an uploaded export, whether loose files or an archive, or None."""
    if not (name := job.options["beside"].get("study")):
        return archive.design() if (archive := _archive(job)) else None
    upload = job.options["upload"]
    source = decode_source(uploaded_file(upload, name), name)
    return parse_as_stored(
        source, name, lambda file: read_asset(file, uploaded_file(upload, file.rpartition("/")[2]))
    )


def _archive(job: Job) -> ZippedExport | None:
    name, *others = job.options["inputs"]
    if others or not is_archive(name):
        return None
    return ZippedExport.of(BytesIO(uploaded_file(job.options["upload"], name)), name)


def _scores(job: Job) -> tuple[bytes, str] | None:
    """Return the content and the name of the table of participants, which an export brings along."""
    return scores_file(job) or (archive.people() if (archive := _archive(job)) else None)


def _understood(selection: Selection, scores: pd.DataFrame | None) -> dict[str, Any]:
    trials, summary = selection.trials, summarise_table(selection)
    has_groups = bool(trials["condition"].nunique() > 1 or selection.by)
    of_people = [
        name
        for name in trials
        if not is_ours(name)
        and trials.groupby("participant")[name].nunique().max() == 1 < trials[name].nunique()
    ]
    if scores is not None:
        of_people += [
            name for name, column in scores.items() if column.nunique() > 1 and not is_ours(column_key(name))
        ]
        summary = [*summary, covariates.matches_in_words(scores, pd.Index(trials["participant"].unique()))]
    return {
        "summary": summary,
        "first_trials": selection.first_trials and selection.first_trials._asdict(),
        "provides": sorted(selection.provides),
        "usual": selection.settings.asked.model_dump(
            include={*Modelling.model_fields, "by"}, exclude_defaults=True
        )
        | {"models": [model.name for model in selection.models], "pool": has_groups},
        "columns": [name for name in trials if name not in of_people and _can_be_picked(name, trials[name])],
        "effects": list(dict.fromkeys(filter(None, of_people))),
        "has_groups": has_groups,
    }


def _can_be_picked(name: str, column: pd.Series) -> bool:
    """Return whether a column varies, and is the user's own or one of ours that is known before a choice."""
    return column.nunique() > 1 and (not is_ours(name) or name in ("block", "trial", "block_type", "phase"))

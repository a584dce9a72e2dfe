"""`participants.csv`: one row a run."""

from collections import defaultdict
from decimal import Decimal

from ...design.questions import Question, Questionnaire
from ...design.schema import Design
from ...store.runs import Run
from ...tasks.record import Cells, Column
from ..managing.exclusion import exclusion
from ..managing.revisions import revision_design, run_design
from ..taking_part.places import status
from .snapshot import Snapshot
from .table import ExportedTable

COLUMNS = [
    Column("participant", "string", "The pseudonym"),
    Column("prolific_pid", "string", "The Prolific ID"),
    Column("external_id", "string", "The ID from the link, or the code that the experimenter gave"),
    Column("study_id", "string", "The ID of the Prolific study"),
    Column("session_id", "string", "The ID of the Prolific submission"),
    Column("condition", "string", "The run's condition; empty if the study has none"),
    Column("status", "string", "finished, playing, left, declined or failed_check"),
    Column("stage", "string", "How far the run came"),
    Column("revision", "integer", "The revision of the design that the run saw, consent text included"),
    Column("device", "string", "computer or phone"),
    Column("arrived_at", "datetime", "When the link was first opened"),
    Column("consented_at", "datetime", "When consent was given"),
    Column("ended_at", "datetime", "When the run reached an ending"),
    Column(
        "duration_s", "integer", "Seconds from arrival to the ending; for publication, to the nearest minute"
    ),
    Column("check_tries", "integer", "Tries at the comprehension check"),
    Column("trials", "integer", "Trials answered or timed out, without the practice"),
    Column("timeouts", "integer", "Those that timed out"),
    Column("total_reward", "number", "All that the run earned, in the task's points"),
    Column("clicks_per_trial", "number", "The mean number of clicks on arms, for a trial's first choice"),
    Column("failed_attention_checks", "integer", "Attention checks without their expected answer"),
    Column("excluded", "string", "Why the run is left out of analyses; else empty"),
    Column("overrule_reason", "string", "Why an experimenter overruled the rules of exclusion"),
    Column("bonus", "number", "The bonus earned or set by hand, in the study's currency"),
    Column("bonus_owed", "number", "The part of it that is on no list of payments yet"),
    Column("prolific_status", "string", "The submission's status, as Prolific last reported it"),
]
VERSION = Column("version", "string", "The order of block types, or the schedule, that the run was dealt")
PRIVATE = {
    *("prolific_pid", "study_id", "session_id", "arrived_at", "consented_at", "ended_at"),
    *("external_id", "overrule_reason", "bonus_owed", "prolific_status"),
}
OF_IDS = {"prolific_pid", "external_id"}
OF_SUBMISSIONS = {"study_id", "session_id", "prolific_status"}


def participant_table(snapshot: Snapshot) -> ExportedTable:
    has_versions = any(len(task.versions) > 1 for task in snapshot.design.tasks.values())
    keys = {form.name: form for id in snapshot.revisions for form in revision_design(id).questionnaires}
    source = snapshot.design.source
    lacking = OF_IDS - {source.id_column * source.has_ids} | (set() if source.pays else OF_SUBMISSIONS)
    columns = [column for column in COLUMNS if column.name not in lacking]
    columns += [*([VERSION] if has_versions else []), *_score_columns(keys), *_answer_columns(snapshot)]
    orders = (name for id in snapshot.revisions for name in _orders(revision_design(id), ""))
    columns += [Column(name, "string", "Its items, in the order shown") for name in dict.fromkeys(orders)]
    columns += _bot_columns(snapshot)
    if snapshot.for_publication:
        columns = [column for column in columns if column.name not in PRIVATE]
    else:
        kept = [
            *snapshot.design.enrolment.keep_parameters,
            *(name for run in snapshot.runs for name in run.link),
        ]
        columns += [
            Column(f"link_{name}", "string", "A parameter of the link") for name in dict.fromkeys(kept)
        ]
        names = dict.fromkeys(name for run in snapshot.runs for name in run.demographics)
        columns += [
            Column(f"demographic_{name}", "string", "From Prolific's demographic export") for name in names
        ]
    rows = (_row(run, snapshot) | _scores(run, keys) | _orders_seen(run) for run in snapshot.each_run())
    return ExportedTable(
        "participants", "One row a run", columns, rows, ("participant",), holds_any_language=True
    )


def _bot_columns(snapshot: Snapshot) -> list[Column]:
    bots = [run.bot for run in snapshot.runs if run.bot]
    names = dict.fromkeys(name for bot in bots for name in bot["parameters"])
    return ([Column("bot_learner", "string", "The learner that the bot played")] if bots else []) + [
        Column(f"true_{name}", "number", f"The {name} with which the bot played") for name in names
    ]


def _scores(run: Run, keys: dict[str, Questionnaire]) -> Cells:
    """Return the run's questionnaire scores.

    The latest scoring key is used, so that a corrected key applies to everyone.
    """
    return {
        f"score_{name}": keys[seen.name].scored(run.answers, items)
        for seen in revision_design(run.revision_id).questionnaires
        if keys[seen.name].has_shape_of(seen)
        for name, items in keys[seen.name].scales.items()
    }


def _orders(design: Design, mark: str) -> Cells:
    return {
        f"order_{form.name}": " ".join(
            item.name.removeprefix(f"{form.name}_") for item in form.in_order(mark)
        )
        for form in design.questionnaires
        if form.shuffled
    }


def _orders_seen(run: Run) -> Cells:
    """Return the order of each shuffled questionnaire of which the run has answered an item."""
    orders = _orders(revision_design(run.revision_id), run.mark)
    return {
        name: order
        for name, order in orders.items()
        if any(run.answers.get(f"{name.removeprefix('order_')}_{item}") is not None for item in order.split())
    }


def _score_columns(keys: dict[str, Questionnaire]) -> list[Column]:
    return [
        Column(
            f"score_{name}",
            "number",
            f"The {form.score} of {_listed(items, form)}, "
            f"each scored from {form.lowest_score if form.kind == 'scale' else 0}; "
            f"reversed: {', '.join(map(str, form.reversed)) or 'none'}",
        )
        for form in keys.values()
        for name, items in form.scales.items()
    ]


def _listed(items: list[int], whole: Questionnaire) -> str:
    return f"{len(items)} items" if len(items) == len(whole.items) else f"items {', '.join(map(str, items))}"


def _answer_columns(snapshot: Snapshot) -> list[Column]:
    """Return a column for each question of any revision, described by the wordings that runs saw."""
    asked: dict[str, dict[int, Question]] = defaultdict(dict)
    for revision in snapshot.revisions.values():
        for question in revision_design(revision.id).all_questions:
            asked[question.name][revision.number] = question
    seen = {snapshot.revisions[run.revision_id].number for run in snapshot.runs}
    columns = []
    for name, versions in asked.items():
        shown = sorted(seen & versions.keys()) or [max(versions)]
        kinds, meaning = {versions[number].kind for number in shown}, _wording(versions[shown[-1]])
        earlier = {number: _wording(versions[number]) for number in shown}
        meaning += "".join(
            f" In revision {number}: {wording}" for number, wording in earlier.items() if wording != meaning
        )
        if not (snapshot.for_publication and "text" in kinds):
            columns.append(
                Column(
                    f"answer_{name}",
                    "number" if kinds <= {"scale", "number", "slider"} else "string",
                    meaning,
                )
            )
    return columns


def _wording(question: Question) -> str:
    points = ", ".join(f"{point} = {label}" for point, label in enumerate(question.options, 1))
    return f"{question.text} ({points})" if question.kind == "scale" else question.text


def _row(run: Run, snapshot: Snapshot) -> Cells:
    grain_s = 60 if snapshot.for_publication else 1
    return {
        **{column.name: getattr(run, column.name, None) for column in COLUMNS},
        "participant": run.pseudonym,
        "version": run_design(run).task.versions[run.version] if run.consented_at else None,
        "prolific_pid": run.external_id,
        **{f"link_{name}": value for name, value in run.link.items()},
        "study_id": run.prolific_study_id,
        "status": status(run, snapshot.design),
        "revision": snapshot.revisions[run.revision_id].number,
        "duration_s": run.duration_s and round(run.duration_s / grain_s) * grain_s,
        "check_tries": len(run.check_answers),
        "clicks_per_trial": run.clicks / run.trials if run.trials else None,
        "excluded": exclusion(run, snapshot.design.analysis),
        "bonus": Decimal(run.due_pennies).scaleb(-2),
        "bonus_owed": Decimal(snapshot.owed.get(run.id, 0)).scaleb(-2),
        **{f"answer_{name}": answer for name, answer in run.answers.items()},
        **{f"demographic_{name}": value for name, value in run.demographics.items()},
        "bot_learner": run.bot and run.bot["learner"],
        **{f"true_{name}": value for name, value in (run.bot["parameters"] if run.bot else {}).items()},
    }

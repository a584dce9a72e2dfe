"""What a participant's browser is given to show. The dashboard's preview uses the same."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from flask import render_template, request

from ...design.schema import Design
from ...design.wording import Wording
from ...sources.source import WayBack
from ...store.runs import Hold, Run, Stage
from ...study.managing.links import MOVING_PARAMETER
from ...study.managing.revisions import revision_design, run_design
from ...study.taking_part.stages import stages
from ...study.taking_part.trials import due_trial, unconfirmed_trial
from ...tasks import task_folders
from ...tasks.ratings import Rating
from .files import TASK_FILES, addresses

REHEARSAL_CODE = "REHEARSAL"
# The texts that the script shows by itself. The others reach it inside a page.
SCRIPT_TEXTS = (
    "practice_intro", "task_intro", "rest", "resume", "paused", "other_tab", "problem", "start", "continue",
    "practice", "block", "round", "total", "time_left", "too_slow", "square", "answer_needed", "tick_needed",
    "loading", "scanner", "own_keys", "page_closed", "run_ended", "round_alone", "last_outcome", "any_button",
    "slider_hint",
)  # fmt: skip
TEMPLATES = {
    **{page: page for page in ("ask_id", "consent", "instructions", "check", "questions")},
    "first_questions": "questions",
    **dict.fromkeys(("finished", "declined", "failed_check", "unsuitable_device"), "ending"),
    **dict.fromkeys(("closed", "full", "already_taken", "taken_part", "bad_link", "hand_over"), "notice"),
    **dict.fromkeys(("not_invited", "earlier_needed", "too_early", "too_late"), "notice"),
}
ALIKE_FOR_ALL = (Stage.CONSENT, Stage.INSTRUCTIONS, Stage.PRACTICE, Stage.CHECK, Stage.TASK)
"""Pages that say nothing of a run, but for a check that has been tried."""

View = dict[str, Any]


def shell(design: Design, *, rehearsal: bool, preview: View | None = None) -> str:
    """Render the participant's single HTML page.

    It is the same for everyone, so opening it changes and reveals nothing.
    """
    wording = Wording(design, addresses(design))
    texts = {name: wording.say(name) for name in ("problem", "page_closed", "continue")}
    return render_template(
        "participant/shell.html",
        design=design,
        say=wording.say,
        texts=texts,
        rehearsal=rehearsal,
        has_style=(task_folders()[design.task.kind] / TASK_FILES["css"]).is_file(),
        preview=preview,
        link={
            "fields": design.source.parameters | {"moving_token": MOVING_PARAMETER},
            "kept": design.enrolment.keep_parameters,
            "shared": design.source.shares_browsers and not rehearsal,
        },
        way_back=WayBack() if rehearsal else design.source.for_old_browsers(design.codes),
    )


@lru_cache(maxsize=64)
def common_shell(revision_id: str, rehearsal: bool, root: str) -> str:
    """Return a revision's HTML page, cached so that a crowd needs only one rendering.

    `root` is part of the cache's key because the page's links begin with it.
    """
    return shell(revision_design(revision_id), rehearsal=rehearsal)


@lru_cache(maxsize=256)
def _common_view(revision_id: str, condition: str, page: str, root: str) -> View:
    return page_view(revision_design(revision_id).under(condition), page, Run(check_answers=[]))


def run_view(run: Run) -> View:
    """Return the data that the browser needs to show the run's present stage."""
    design = run_design(run)
    if run.stage in ALIKE_FOR_ALL and not (run.stage == Stage.CHECK and run.check_answers):
        view = _common_view(run.revision_id, run.condition, run.stage, request.script_root) | {"run": run.id}
    else:
        view = page_view(design, run.stage, run) | {"run": run.id}
    if run.stage in (Stage.PRACTICE, Stage.TASK):
        view |= {"next": due_trial(run.id), "total": design.pay.starting_points + run.shown_reward}
    if unconfirmed := unconfirmed_trial(run):
        view |= {"unconfirmed": unconfirmed, "total": design.pay.starting_points + run.shown_reward}
    if run.rehearsal:
        view["rehearsal"] = {"participant": run.pseudonym, "design": f"{run.revision_id} {run.condition}"}
    return view


def page_view(design: Design, page: str, run: Run, blanks: Mapping[str, float] | None = None) -> View:
    files, task = addresses(design), design.task
    wording = Wording(design, files)
    texts = {name: wording.say(name) for name in (*SCRIPT_TEXTS, *design.words)}
    view = {
        "page": page,
        "texts": texts | {name: wording.passage(text) for name, text in task.passages().items()},
        "task": task.for_script() | {"money": _money(design) if task.show_money else None},
        "ratings": {rating.name: _rating(rating, wording) for rating in task.ratings},
        "pictures": {name: files[name] for name in design.task_pictures},
    }
    if page in (Stage.INSTRUCTIONS, Stage.CHECK):
        view["example"] = task.example().as_json()
    if page in TEMPLATES:
        context = {"design": design, "wording": wording, "say": wording.say, "page": page, "run": run}
        view["html"] = render_template(
            f"participant/{TEMPLATES[page]}.html",
            **context,
            blanks=blanks or {},
            **_leaving(design, page, run),
        )
    return view


def _rating(rating: Rating, wording: Wording) -> dict[str, Any]:
    texts = {name: wording.line(getattr(rating, name)) for name in ("question", "low_label", "high_label")}
    return rating.model_dump(exclude={"every"}) | texts


def _money(design: Design) -> dict[str, Any]:
    return {"currency": design.pay.currency, "per_point": design.pay.per_point, "most": design.pay.bonus_max}


def advice(design: Design, mistakes: dict[str, str]) -> dict[str, str]:
    """Return the message to show the participant for each question whose answer was refused."""
    say = Wording(design).say
    return {
        question.name: say(mistakes[question.name], min=question.min, max=question.max, example=2.5)
        for question in design.all_questions
        if question.name in mistakes
    }


def _leaving(design: Design, page: str, run: Run) -> dict[str, Any]:
    source = design.source
    if run.rehearsal:
        return {"way_back": WayBack(REHEARSAL_CODE * source.pays), "made_up": source.rehearsal_query()}
    if TEMPLATES[page] != "ending":
        return {}
    external_id = run.external_id if run.person else ""  # someone who is turned away has no record
    return {"way_back": source.way_back(page, design.codes, external_id, run.hold == Hold.PREVIEW)}


ASIDES = ("declined", "failed_check", "unsuitable_device", "closed", "full", "already_taken", "not_invited")
OF_LATER_SESSIONS = ("earlier_needed", "too_early", "too_late")
INTERLUDES = (
    "practice_intro",
    "task_intro",
    "rest",
    "paused",
    "resume",
    "other_tab",
    "page_closed",
    "run_ended",
    "problem",
)


def page_names(design: Design) -> list[str]:
    way = [stage for stage in stages(design) if stage != Stage.PRACTICE]
    return [
        *way,
        *INTERLUDES,
        *design.task.passages(),
        *(name for name in design.words if name.endswith("_intro")),
        *ASIDES,
        *design.source.asides,
        *(OF_LATER_SESSIONS if design.enrolment.needs_earlier_session else ()),
    ]


def preview(design: Design, page: str) -> View:
    """Return the data for previewing a page, with a made-up run."""
    points = design.pay.points_per_step * 42
    run = Run(
        rehearsal=True,
        check_answers=[],
        total_reward=points,
        shown_reward=points,
        bonus_pennies=design.pay.bonus_pennies(points),
    )
    view = page_view(design, page, run, {"hours": 24})
    return (
        view | {"next": {"block": 1, "trial": 1, "offer": design.task.previewed().as_json()}}
        if page == Stage.TASK
        else view
    )

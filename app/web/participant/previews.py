"""Any page of a study as a participant would see it, with no run behind it."""

from ...design.schema import Design
from ...store.runs import Run, Stage
from ...study.taking_part.stages import stages
from .pages import View, page_view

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
